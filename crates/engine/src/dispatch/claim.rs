//! Takes what is due, decides on each delivery again, and leases those that are to be sent.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use domain::cap::CapVerdict;
use domain::decide::Decision;
use domain::history::{DeliveryStatus, Reason};
use domain::id::{EventId, TaskId};
use domain::scenario::When;
use domain::{Channel, Period, Time};
use store::deliveries::DeliveryRow;
use store::queue::QueueRow;
use store::tasks::TaskRow;
use store::{Reader, Transaction};

use super::flight::Flight;
use super::routes::{Route, Routes};
use crate::catalogue::Catalogue;
use crate::deliveries::{Changes, InboxWriter, Next, render_failure};
use crate::events::PinnedEvent;
use crate::tasks::{Envelope, Personal, Situation, Target};
use crate::vault::Purpose;
use crate::{Engine, Result};

/// How long a delivery steps aside when the one provider that can take it is full.
const WAIT_FOR_A_SLOT: Period = Period::seconds(1);

/// A due delivery, with everything about it as it stands now.
struct Due {
    row: QueueRow,
    event: Arc<PinnedEvent>,
    task: TaskRow,
    target: Target,
    deliveries: Vec<DeliveryRow>,
    inbox_item_read: bool,
}

impl Due {
    fn decide(&self, situation: &Situation<'_>, now: Time) -> Decision {
        let step = self.event.scenario.step(self.row.id.channel).expect("a delivery is made from a step");
        let others: Vec<_> = self.deliveries.iter().map(|delivery| (delivery.id.channel, delivery.status)).collect();
        let cap = self.task.held_until.map_or(CapVerdict::Under, CapVerdict::Delay);
        situation.decide(step, cap, &others, self.inbox_item_read, now)
    }
}

impl Engine {
    /// What needs no provider is added to `changes`. The flights may start once the transaction has committed.
    pub(super) async fn claim(
        &self,
        tx: &mut Transaction,
        catalogue: &Catalogue,
        routes: &mut Routes,
        changes: &mut Changes,
        now: Time,
    ) -> Result<Vec<Flight>> {
        let rows = store::queue::lock_due(tx, routes.channel, now, routes.room()).await?;
        let (token, lease_until): (i64, _) = (rand::random(), now + self.config.lease);
        let mut inbox = InboxWriter::new(&self.vault);
        let (mut flights, mut leased, mut readdressed) = (Vec::new(), Vec::new(), Vec::new());
        for due in self.look_into(tx, rows).await? {
            let situation = Situation::new(catalogue, &due.event, &due.target);
            let (id, mut row) = (due.row.id, due.row.clone());
            let mut fail = |row: &QueueRow, error| {
                changes.attempts.push(render_failure(&self.vault, id, row.attempts + 1, error, now));
                Next::End(DeliveryStatus::Failed, Some(Reason::RenderFailed))
            };
            let mut shortened = false;
            let next = match due.decide(&situation, now) {
                Decision::Wait { until, reason } => Next::Wait(until, Some(reason)),
                Decision::Skip(reason) => Next::End(DeliveryStatus::Skipped, Some(reason)),
                Decision::Expire => Next::End(DeliveryStatus::Expired, None),
                Decision::Send if id.channel == Channel::InApp => match inbox.write(id.task, &situation) {
                    Ok((item, cut)) => {
                        changes.inbox.push(item);
                        shortened = cut;
                        Next::End(DeliveryStatus::Sent, None)
                    }
                    Err(error) => fail(&row, error),
                },
                Decision::Send => match situation.render(id.channel) {
                    Err(error) => fail(&row, error),
                    Ok(rendered) => match routes.route(&rendered.message, &mut row.tried.0) {
                        Route::Nowhere => Next::End(DeliveryStatus::Skipped, Some(Reason::NotConfigured)),
                        Route::Busy => Next::Wait(now + WAIT_FOR_A_SLOT, Some(Reason::RateLimited)),
                        Route::To { provider, last } => {
                            let envelope = situation.envelope(id.channel).expect("without an address it is skipped");
                            if self.stored_envelope(&due)?.as_ref() != Some(&envelope) {
                                let sealed = self.vault.seal(Purpose::Envelope, &envelope);
                                readdressed.push((id, sealed, self.vault.hash_address(&envelope.address)));
                            }
                            (row.lease_token, row.lease_provider) = (Some(token), Some(provider.name().clone()));
                            leased.push(row);
                            flights.push(Flight {
                                id,
                                token,
                                lease_until,
                                claimed_at: Instant::now(),
                                provider,
                                last_in_pass: last,
                                scenario: due.event.scenario.clone(),
                                expires_at: situation.expires_at(),
                                envelope,
                                rendered,
                            });
                            continue;
                        }
                    },
                },
            };
            changes.add(row, next, shortened);
        }
        store::queue::lease(tx, &leased, lease_until).await?;
        store::deliveries::readdress(tx, &readdressed).await?;
        Ok(flights)
    }

    fn stored_envelope(&self, due: &Due) -> Result<Option<Envelope>> {
        let delivery = due.deliveries.iter().find(|delivery| delivery.id == due.row.id);
        delivery.map_or(Ok(None), |delivery| self.vault.unseal_optional(Purpose::Envelope, &delivery.sealed_envelope))
    }

    async fn look_into(&self, db: &mut Reader, rows: Vec<QueueRow>) -> Result<Vec<Due>> {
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
        let escalating: Vec<TaskId> = ids.into_iter().filter(escalates).collect();
        let read: HashMap<TaskId, Time> = store::inbox::read_times(db, &escalating).await?.into_iter().collect();

        let due = |row: QueueRow| {
            let (id, event) = (row.id.task, events[&row.id.task.event()].clone());
            let task = tasks.remove(&id).expect("a lane has one delivery of a task, and it has its task");
            let target = Target {
                recipient: task.recipient.and_then(|id| recipients.get(&id).cloned()),
                personal: Personal::of_task(&self.vault, &event.template, &task)?,
            };
            let deliveries = deliveries.remove(&id).unwrap_or_default();
            Ok(Due { row, event, task, target, deliveries, inbox_item_read: read.contains_key(&id) })
        };
        rows.into_iter().map(due).collect()
    }
}
