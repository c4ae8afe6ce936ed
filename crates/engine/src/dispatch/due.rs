//! Finds the deliveries that a turn looks at, with everything about them as it stands now.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use domain::cap::CapVerdict;
use domain::decide::Decision;
use domain::id::{EventId, TaskId};
use domain::scenario::{ChannelStep, When};
use domain::{Channel, Time};
use store::deliveries::DeliveryRow;
use store::queue::QueueRow;
use store::tasks::TaskRow;
use store::{Reader, Transaction};

use super::digests::Digest;
use super::routes::Routes;
use crate::events::PinnedEvent;
use crate::tasks::{Envelope, Personal, Situation, Target};
use crate::vault::{Purpose, Vault};
use crate::{Engine, Result};

pub(super) struct Due {
    pub row: QueueRow,
    pub event: Arc<PinnedEvent>,
    pub target: Target,
    /// What it carries, if it sends a digest.
    pub digest: Option<Digest>,
    task: TaskRow,
    deliveries: Vec<DeliveryRow>,
    inbox_item_read: bool,
}

impl Due {
    pub fn decide(&self, situation: &Situation<'_>, now: Time) -> Decision {
        let others: Vec<_> = self.deliveries.iter().map(|delivery| (delivery.id.channel, delivery.status)).collect();
        situation.decide(&self.step(), self.cap(), &others, self.inbox_item_read, now)
    }

    pub fn is_for_a_digest(&self, situation: &Situation<'_>, now: Time) -> bool {
        situation.digest_time(&self.step(), self.cap(), now).is_some()
    }

    fn step(&self) -> ChannelStep {
        let step = self.event.scenario.step(self.row.id.channel).expect("a delivery is made from a step");
        ChannelStep { when: if self.row.resend.is_some() { When::Always } else { step.when }, ..step.clone() }
    }

    fn cap(&self) -> CapVerdict {
        self.task.held_until.map_or(CapVerdict::Under, CapVerdict::Delay)
    }

    pub fn stored_envelope(&self, vault: &Vault) -> Result<Option<Envelope>> {
        let delivery = self.deliveries.iter().find(|delivery| delivery.id == self.row.id);
        delivery.map_or(Ok(None), |delivery| vault.unseal_optional(Purpose::Envelope, &delivery.sealed_envelope))
    }
}

impl Engine {
    /// Most urgent first, and within one priority those that have waited at a gate.
    pub(super) async fn lock_due(
        &self,
        tx: &mut Transaction,
        channel: Channel,
        routes: &Routes,
        now: Time,
    ) -> Result<Vec<Due>> {
        let mut rows = Vec::new();
        for gate in store::queue::gates::on(tx, channel).await? {
            if let room @ 1.. = routes.room_at(&gate) {
                rows.extend(store::queue::gates::lock_first(tx, channel, &gate, room).await?);
            }
        }
        if let room @ 1.. = routes.room() {
            rows.extend(store::queue::lock_due(tx, channel, now, room).await?);
        }
        // One that expires at a gate is found both ways.
        let mut seen = HashSet::new();
        rows.retain(|row| seen.insert(row.id));

        let mut due = self.look_into(tx, rows).await?;
        due.sort_by_key(|due| due.event.scenario.priority.rank());
        Ok(due)
    }

    pub(super) async fn look_into(&self, db: &mut Reader, rows: Vec<QueueRow>) -> Result<Vec<Due>> {
        let ids: Vec<TaskId> = rows.iter().map(|row| row.id.task).collect();
        let events: HashMap<EventId, _> = self.load_events(db, ids.iter().map(|id| id.event()).collect()).await?;
        let mut tasks: HashMap<TaskId, _> =
            store::tasks::find(db, &ids).await?.into_iter().map(|task| (task.id, task)).collect();
        let recipients: Vec<_> = tasks.values().filter_map(|task| task.recipient).collect();
        let recipients = self.load_recipients(db, &recipients).await?;
        let mut deliveries = HashMap::<TaskId, Vec<DeliveryRow>>::new();
        for delivery in store::deliveries::of_tasks(db, &ids).await? {
            deliveries.entry(delivery.id.task).or_default().push(delivery);
        }
        let escalates = |id: &TaskId| events[&id.event()].steps().any(|step| step.when == When::Unread);
        let takes_digests = |id: &TaskId| {
            let recipient = tasks[id].recipient.and_then(|id| recipients.get(&id));
            recipient.is_some_and(|recipient| !recipient.preferences.digests.is_empty())
        };
        let unless_read: Vec<TaskId> = ids.into_iter().filter(|id| escalates(id) || takes_digests(id)).collect();
        let read: HashMap<TaskId, Time> = store::inbox::read_times(db, &unless_read).await?.into_iter().collect();

        let due = |row: QueueRow| {
            let (id, event) = (row.id.task, events[&row.id.task.event()].clone());
            let task = tasks.remove(&id).expect("a lane has one delivery of a task, and it has its task");
            let recipient = task.recipient.and_then(|id| recipients.get(&id).cloned());
            let personal = Personal::of_task(&self.vault, &event.template, &task)?;
            let target = Target { resent: row.resend.is_some(), ..Target::new(recipient, personal) };
            let deliveries = deliveries.remove(&id).unwrap_or_default();
            Ok(Due { row, event, task, target, digest: None, deliveries, inbox_item_read: read.contains_key(&id) })
        };
        let mut due = rows.into_iter().map(due).collect::<Result<Vec<Due>>>()?;
        let is_mail = |due: &&mut Due| due.row.id.channel == Channel::Email;
        let mailed: Vec<&mut Target> = due.iter_mut().filter(is_mail).map(|due| &mut due.target).collect();
        self.mark_suppressed(db, mailed).await?;
        Ok(due)
    }
}
