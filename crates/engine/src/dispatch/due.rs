//! Loads the current details of the deliveries that a lane has locked.

use std::collections::HashMap;
use std::sync::Arc;

use domain::cap::CapVerdict;
use domain::decide::{Decision, Others};
use domain::history::DeliveryStatus;
use domain::scenario::{ChannelStep, When};
use domain::wire::file::File;
use domain::{Channel, EventId, TaskId, Time};
use store::Reader;
use store::deliveries::DeliveryRow;
use store::queue::QueueRow;
use store::tasks::TaskRow;

use super::digests::Digest;
use crate::catalogue::Catalogue;
use crate::delivery::{
    Changes, Envelope, Personal, PinnedEvent, Situation, Target, files, load_events, load_subjects, mark_suppressed,
    mark_unsubscribed,
};
use crate::people::load_recipients;
use crate::{Purpose, Result, Vault, isolate};

pub(super) struct Due {
    pub row: QueueRow,
    pub event: Arc<PinnedEvent>,
    pub target: Target,
    /// Set if this delivery is a digest's carrier.
    pub digest: Option<Digest>,
    pub extras: Extras,
    task: TaskRow,
    deliveries: Vec<DeliveryRow>,
    /// For a fallback with a delay: the task's earlier outside deliveries that are still queued.
    earlier: Vec<QueueRow>,
    inbox_item_read: bool,
}

/// What only some channels send.
#[derive(Default)]
pub(super) struct Extras {
    /// For mail. A file that is gone is left out.
    pub files: Vec<File>,
    /// For a device: the number of unread items in the inbox.
    pub unread: Option<u64>,
}

impl Due {
    pub fn decide(&self, situation: &Situation<'_>, now: Time) -> Decision {
        let reached_one_address = |id| {
            self.earlier
                .iter()
                .any(|row| row.id == id && row.progress.as_ref().is_some_and(|progress| progress.0.got_through()))
        };
        let status = |one: &DeliveryRow| if reached_one_address(one.id) { DeliveryStatus::Sent } else { one.status };
        let statuses: Vec<_> = self.deliveries.iter().map(|delivery| (delivery.id.channel, status(delivery))).collect();
        let (step, inbox_item_read) = (self.step(), self.inbox_item_read);
        let ready_at = if step.when == When::Unread { self.in_inbox_at(now) } else { self.earlier_ready_at(now) };
        situation.decide(&step, self.cap(), Others { statuses: &statuses, inbox_item_read, ready_at }, now)
    }

    fn in_inbox_at(&self, now: Time) -> Time {
        let item = self.deliveries.iter().find(|delivery| delivery.id.channel == Channel::InApp);
        item.map_or_else(
            Time::default,
            |item| if item.status == DeliveryStatus::Queued { now } else { item.updated_at },
        )
    }

    fn earlier_ready_at(&self, now: Time) -> Time {
        let ready_at = |earlier: &QueueRow| match earlier.ready_at {
            Some(at) => at,
            None if is_overdue(earlier, now) => self.row.ready_at.unwrap_or(now),
            None if earlier.gate.is_some() || earlier.due_at == Time::NEVER => now,
            None => earlier.due_at,
        };
        self.earlier.iter().map(ready_at).min().unwrap_or_default()
    }

    /// Whether an earlier delivery of this fallback is due but no lane has processed it. Either Belfry has just
    /// started or that lane is stuck, so the fallback's delay starts when this is first noticed.
    pub fn follows_an_overdue_delivery(&self, now: Time) -> bool {
        self.earlier.iter().any(|earlier| is_overdue(earlier, now))
    }

    pub fn is_for_a_digest(&self, situation: &Situation<'_>, now: Time) -> bool {
        situation.digest_time(&self.step(), self.cap(), now).is_some()
    }

    fn step(&self) -> ChannelStep {
        let step = self.event.step(self.row.id.channel).expect("a delivery is made from a step");
        ChannelStep { when: if self.row.resend.is_some() { When::Always } else { step.when }, ..step }
    }

    fn cap(&self) -> CapVerdict {
        self.task.held_until.map_or(CapVerdict::Under, CapVerdict::Delay)
    }

    /// Also returns `None` if the envelope cannot be decrypted, so that a new envelope replaces it.
    pub fn stored_envelope(&self, vault: &Vault) -> Option<Envelope> {
        let delivery = self.deliveries.iter().find(|delivery| delivery.id == self.row.id)?;
        vault.unseal_optional(Purpose::Envelope, &delivery.sealed_envelope).ok()?
    }
}

fn is_overdue(row: &QueueRow, now: Time) -> bool {
    row.ready_at.is_none() && row.gate.is_none() && row.due_at <= now
}

/// A delivery whose event, task or recipient cannot be read fails, without blocking the others.
pub(super) async fn load_details(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    rows: &[QueueRow],
    changes: &mut Changes,
) -> Result<Vec<Due>> {
    let (due, unreadable) = isolate!(rows, |rows| load_due(vault, catalogue, db, rows).await)?;
    unreadable.iter().for_each(|row| changes.fail_to_read(row.organisation, row.id));
    Ok(due.into_iter().flatten().collect())
}

async fn load_due(vault: &Vault, catalogue: &Catalogue, db: &mut Reader, rows: &[QueueRow]) -> Result<Vec<Due>> {
    let ids: Vec<TaskId> = rows.iter().map(|row| row.id.task).collect();
    let events: HashMap<EventId, _> =
        load_events(vault, catalogue, db, ids.iter().map(|id| id.event()).collect()).await?;
    let mut tasks: HashMap<TaskId, _> =
        store::tasks::find(db, &ids).await?.into_iter().map(|task| (task.id, task)).collect();
    let recipients: Vec<_> = tasks.values().filter_map(|task| task.recipient).collect();
    let recipients = load_recipients(vault, db, &recipients).await?;
    let waits_for_earlier = |row: &&QueueRow| {
        let step = events[&row.id.task.event()].scenario.step(row.id.channel);
        step.is_some_and(|step| step.when == When::Fallback && step.after.is_some())
    };
    let fallbacks: Vec<TaskId> = rows.iter().filter(waits_for_earlier).map(|row| row.id.task).collect();
    // Before the statuses are read. Otherwise a delivery that another lane ends in between would seem to be queued
    // since long ago, and its fallback would be sent.
    let mut queued = HashMap::<TaskId, Vec<QueueRow>>::new();
    for row in store::queue::of_tasks(db, &fallbacks).await? {
        queued.entry(row.id.task).or_default().push(row);
    }
    let mut deliveries = HashMap::<TaskId, Vec<DeliveryRow>>::new();
    for delivery in store::deliveries::of_tasks(db, &ids).await? {
        deliveries.entry(delivery.id.task).or_default().push(delivery);
    }
    let channel = rows.first().map(|row| row.id.channel);
    let escalates = |id: &TaskId| {
        channel == Some(Channel::Push) || events[&id.event()].steps().any(|step| step.when == When::Unread)
    };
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
        let personal = Personal::of_task(vault, &event.template, &task)?;
        let target = Target { resent: row.resend.is_some(), ..Target::new(recipient, personal) };
        let deliveries = deliveries.remove(&id).unwrap_or_default();
        let mut earlier = queued.remove(&id).unwrap_or_default();
        earlier.retain(|other| event.scenario.outside_before(row.id.channel).any(|before| before == other.id.channel));
        let inbox_item_read = read.contains_key(&id);
        Ok(Due {
            row,
            event,
            task,
            target,
            digest: None,
            extras: Extras::default(),
            deliveries,
            earlier,
            inbox_item_read,
        })
    };
    let mut due = rows.iter().cloned().map(due).collect::<Result<Vec<Due>>>()?;
    load_subjects(vault, db, due.iter_mut().map(|due| (&due.task, &mut due.target)).collect()).await?;
    if let Some(channel) = channel {
        load_extras(vault, db, channel, &mut due).await?;
        let targets: Vec<_> = due.iter_mut().map(|due| (due.row.organisation, &mut due.target)).collect();
        mark_suppressed(vault, db, channel, targets).await?;
    }
    let optional = due.iter_mut().filter(|due| !due.event.scenario.mandatory);
    let optional: Vec<_> = optional.map(|due| (due.row.organisation, &mut due.target)).collect();
    mark_unsubscribed(vault, db, optional).await?;
    Ok(due)
}

async fn load_extras(vault: &Vault, db: &mut Reader, channel: Channel, due: &mut [Due]) -> Result<()> {
    if channel == Channel::Email {
        let (tasks, events): (Vec<_>, Vec<_>) = due.iter().map(|due| (&due.task, &due.event.row)).unzip();
        let mut files = files::of_tasks(vault, db, tasks, events).await?;
        due.iter_mut().for_each(|due| due.extras.files = files.remove(&due.task.id).unwrap_or_default());
    } else if channel == Channel::Push {
        let recipients = Vec::from_iter(due.iter().filter_map(|due| due.task.recipient));
        let inboxes = HashMap::<_, _>::from_iter(store::inbox::state::of_many(db, &recipients).await?);
        due.iter_mut()
            .for_each(|due| due.extras.unread = due.task.recipient.and_then(|id| Some(inboxes.get(&id)?.unread)));
    }
    Ok(())
}
