//! Every change to a delivery goes through here, which keeps the queue, task statuses and fallbacks consistent.

use std::collections::{BTreeMap, BTreeSet};

use domain::history::{DeliveryStatus, Reason, TaskStatus};
use domain::progress::Step;
use domain::{Channel, DeliveryId, OrganisationId, Phrase, TaskId, Time};
use render::RenderError;
use store::deliveries::{AttemptRow, Confirmation, DeliveryState};
use store::events::EventRow;
use store::inbox::NewItem;
use store::queue::gates::Gate;
use store::queue::{Entry, QueueRow};
use store::usage::UsageKey;
use store::{Json, Transaction};

use super::attempts::render_failure;
use super::digest_members::follow_digests;
use super::fallbacks::follow_fallbacks;
use super::{count_usage, queue_webhook_events};
use crate::catalogue::Catalogue;
use crate::{Incident, Lanes, Result, Vault, count_incidents};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Next {
    End(DeliveryStatus, Option<Reason>),
    Wait(Time, Option<Reason>),
    /// Waits until the gate opens or the delivery expires.
    Park(Gate, Option<Time>),
}

#[derive(Default)]
pub(crate) struct Changes {
    pub(super) states: Vec<DeliveryState>,
    waiting: Vec<QueueRow>,
    pub(super) revived: Vec<Entry>,
    resent: Vec<DeliveryId>,
    pub attempts: Vec<AttemptRow>,
    pub confirmations: Vec<Confirmation>,
    pub inbox: Vec<NewItem>,
    pub incidents: Vec<Incident>,
    /// Each message that a provider has accepted, with its number of parts.
    pub usage: Vec<(UsageKey, u32)>,
}

impl Changes {
    /// The transaction must have locked `row`.
    pub fn add(&mut self, mut row: QueueRow, next: Next, shortened: bool) {
        let (id, next) = (row.id, over_all_addresses(&mut row, next));
        let (due_at, reason, gate) = match next {
            Next::End(status, reason) => return self.states.push(DeliveryState { id, status, reason, shortened }),
            _ if row.cancelled && row.doubt.is_none() => {
                row.progress.iter_mut().for_each(|progress| progress.0.put_back());
                return self.add(row, Next::End(DeliveryStatus::Cancelled, None), shortened);
            }
            Next::Wait(until, reason) => (until, reason, None),
            Next::Park(gate, expires_at) => (expires_at.unwrap_or(Time::NEVER), gate.reason, Some(Json(gate))),
        };
        (row.due_at, row.gate) = (due_at, gate);
        self.waiting.push(row);
        self.states.push(DeliveryState { id, status: DeliveryStatus::Queued, reason, shortened });
    }

    /// If the delivery is queued, the transaction must have locked its row.
    pub fn end(&mut self, id: DeliveryId, status: DeliveryStatus, reason: Option<Reason>) {
        self.states.push(DeliveryState { id, status, reason, shortened: false });
    }

    /// Queues a delivery that had ended.
    pub fn revive(&mut self, entry: Entry) {
        self.states.push(DeliveryState {
            id: entry.id,
            status: DeliveryStatus::Queued,
            reason: None,
            shortened: false,
        });
        self.revived.push(entry);
    }

    /// Like [`Self::revive`], for a manual resend: the delivery is sent regardless of the other channels' results.
    pub fn resend(&mut self, entry: Entry) {
        self.resent.push(entry.id);
        self.revive(entry);
    }

    pub fn fail_to_render(&mut self, vault: &Vault, event: &EventRow, row: &QueueRow, error: RenderError, now: Time) {
        let (attempt, incident) = render_failure(vault, event, row.id, row.attempts + 1, error, now);
        self.attempts.push(attempt);
        self.incidents.push(incident);
        self.end(row.id, DeliveryStatus::Failed, Some(Reason::RenderFailed));
    }

    pub fn fail_to_read(&mut self, organisation: OrganisationId, id: DeliveryId) {
        self.incidents
            .push(Incident::unreadable(organisation, Phrase::new("alert-unreadable-task").with("task", id.task)));
        self.end(id, DeliveryStatus::Failed, Some(Reason::Unreadable));
    }

    pub fn has(&self, id: DeliveryId) -> bool {
        self.states.iter().any(|state| state.id == id)
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    async fn write(&self, catalogue: &Catalogue, tx: &mut Transaction, lanes: &mut Lanes, now: Time) -> Result<()> {
        let ended: Vec<_> = self.states.iter().filter(|state| state.status.is_final()).map(|state| state.id).collect();
        let reopened = self.reopened(tx).await?;
        store::queue::remove(tx, &ended).await?;
        store::queue::put_back(tx, &self.waiting).await?;
        store::queue::add_again(tx, &self.revived).await?;
        store::queue::mark_resent(tx, &self.resent).await?;
        store::digests::take_out(tx, &self.resent).await?;
        store::deliveries::change(tx, &self.states, now).await?;
        store::deliveries::add_attempts(tx, &self.attempts).await?;
        store::deliveries::confirm_attempts(tx, &self.confirmations).await?;
        store::inbox::add(tx, &self.inbox, now).await?;
        let webhook_events = self.count_changes(tx, &reopened, now).await?;
        queue_webhook_events(catalogue, tx, webhook_events.into_iter(), now).await?;
        let may_go = self.waiting.iter().filter(|row| row.due_at <= now || row.gate.is_some()).map(|row| row.id);
        may_go.chain(self.revived.iter().map(|entry| entry.id)).for_each(|id| lanes.add(id.channel));
        Ok(())
    }
}

/// For a delivery to several addresses, `next` is only about the one that was tried.
fn over_all_addresses(row: &mut QueueRow, next: Next) -> Next {
    let Some(Json(progress)) = row.progress.as_mut().filter(|_| row.doubt.is_none() || matches!(next, Next::End(..)))
    else {
        return next;
    };
    let (at_once, was_tried) = (row.leased_at.unwrap_or_default(), progress.current().is_some());
    let step = match next {
        Next::End(status, reason) => Step::End((status, reason)),
        Next::Wait(until, reason @ Some(_)) => Step::Wait(until, reason),
        // One provider's outage must not hold up a device that another provider serves.
        Next::Park(Gate { reason: Some(_), .. }, _) if was_tried && !progress.has_one_left() => {
            Step::Wait(at_once, None)
        }
        Next::Wait(..) | Next::Park(..) => {
            progress.put_back();
            return next;
        }
    };
    if was_tried {
        (row.tried, row.refused_by, row.doubt) = Default::default();
    }
    match progress.advance(step, &mut row.retries, at_once) {
        Step::End((status, reason)) => Next::End(status, reason),
        Step::Wait(until, reason) => Next::Wait(until, reason),
    }
}

pub(super) type ByTask = BTreeMap<TaskId, Vec<DeliveryState>>;

/// Writes the changes, and returns the lanes to wake after the commit.
#[crate::boxed]
pub(crate) async fn settle(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    mut changes: Changes,
    now: Time,
) -> Result<Lanes> {
    follow_digests(tx, &mut changes, now).await?;
    let tasks: BTreeSet<TaskId> = changes.states.iter().map(|state| state.id.task).collect();
    let tasks = Vec::from_iter(tasks);
    let mut lanes = Lanes::default();
    store::tasks::lock(tx, &tasks).await?;
    changes.write(catalogue, tx, &mut lanes, now).await?;

    let mut by_task = ByTask::new();
    for state in store::deliveries::states(tx, &tasks).await? {
        by_task.entry(state.id.task).or_default().push(state);
    }
    let fallbacks = match changes.resent.is_empty() {
        true => follow_fallbacks(vault, catalogue, tx, &by_task, now).await?,
        false => Changes::default(),
    };
    fallbacks.write(catalogue, tx, &mut lanes, now).await?;
    for changed in fallbacks.states {
        let states = by_task.entry(changed.id.task).or_default();
        states.retain(|state| state.id != changed.id);
        states.push(changed);
    }
    let status =
        |states: &[DeliveryState]| TaskStatus::of(&states.iter().map(|state| state.status).collect::<Vec<_>>());
    let statuses: Vec<_> = by_task.iter().map(|(task, states)| (*task, status(states))).collect();
    store::tasks::set_statuses(tx, &statuses).await?;
    count_incidents(vault, tx, &changes.incidents, now).await?;
    count_usage(tx, &changes.usage, now).await?;
    Ok(lanes)
}

/// Cancels the unsent deliveries of these tasks. Returns those that are being sent or have an unknown outcome:
/// they cannot be cancelled now, but will not be retried.
#[crate::boxed]
pub(crate) async fn cancel_unsent(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    tasks: &[TaskId],
    now: Time,
) -> Result<Vec<DeliveryId>> {
    let tasks = Vec::from_iter(BTreeSet::from_iter(tasks.iter().copied()));
    let (mut changes, mut uncancellable) = (Changes::default(), Vec::new());
    for row in store::queue::lock_of_tasks(tx, &tasks).await? {
        if row.lease_token.is_some() || row.doubt.is_some() {
            uncancellable.push(row.id);
        } else {
            changes.add(row, Next::End(DeliveryStatus::Cancelled, None), false);
        }
    }
    store::queue::mark_cancelled(tx, &uncancellable).await?;
    settle(vault, catalogue, tx, changes, now).await?;
    // Otherwise a bulk retry of dead letters would send cancelled messages.
    let ids = tasks.iter().flat_map(|task| Channel::EXTERNAL.iter().map(|channel| task.on(*channel)));
    store::dead_letters::remove(tx, &Vec::from_iter(ids)).await?;
    Ok(uncancellable)
}
