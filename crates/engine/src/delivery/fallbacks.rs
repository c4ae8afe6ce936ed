//! Releases a fallback once the channels before it have ended, and skips it if one of them succeeded.

use domain::decide::Earlier;
use domain::history::{DeliveryStatus, Reason};
use domain::scenario::When;
use domain::{Channel, DeliveryId, TaskId, Time};
use store::Transaction;
use store::deliveries::DeliveryState;

use super::settle::ByTask;
use super::{Changes, Next, PinnedEvent, load_readable_events};
use crate::catalogue::Catalogue;
use crate::{Result, Vault};

/// Skips a fallback that another transaction has locked, because that transaction will run this function too.
pub(super) async fn follow_fallbacks(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    by_task: &ByTask,
    now: Time,
) -> Result<Changes> {
    let tasks = by_task.iter().filter(|(_, states)| may_concern_a_fallback(states));
    let mut tasks: Vec<TaskId> = tasks.map(|(task, _)| *task).collect();
    let events = load_readable_events(vault, catalogue, tx, tasks.iter().map(|task| task.event()).collect()).await?;
    let has_fallback = |event: &PinnedEvent| event.steps().any(|step| step.when == When::Fallback);
    tasks.retain(|task| events.get(&task.event()).is_some_and(|event| has_fallback(event)));
    let earlier = |id: DeliveryId| {
        let scenario = &events[&id.task.event()].scenario;
        let statuses: Vec<(Channel, DeliveryStatus)> =
            by_task[&id.task].iter().map(|state| (state.id.channel, state.status)).collect();
        let is_fallback = scenario.step(id.channel).is_some_and(|step| step.when == When::Fallback);
        is_fallback.then(|| Earlier::of(scenario, id.channel, &statuses))
    };

    let mut changes = Changes::default();
    for row in store::queue::lock_idle_of_tasks(tx, &tasks).await? {
        let awaits_its_turn = events[&row.id.task.event()].row.send_at <= now
            && by_task[&row.id.task].iter().any(|state| state.id == row.id && state.reason == Some(Reason::Scheduled));
        match earlier(row.id).filter(|_| row.doubt.is_none() && row.resend.is_none()) {
            Some(Earlier::GotThrough) => {
                changes.add(row, Next::End(DeliveryStatus::Skipped, Some(Reason::NotNeeded)), false)
            }
            Some(Earlier::AllEnded) if awaits_its_turn => changes.add(row, Next::Wait(now, None), false),
            _ => {}
        }
    }
    // A receipt can report that a sent message was not delivered. A skipped fallback is then needed after all.
    let undelivered = tasks.iter().map(|task| &by_task[task]).filter(|states| any_undelivered(states));
    for dropped in undelivered.flatten().filter(|state| was_not_needed(state)) {
        if earlier(dropped.id).is_some_and(|earlier| earlier != Earlier::GotThrough) {
            changes.revive(events[&dropped.id.task.event()].entry(dropped.id, now));
        }
    }
    Ok(changes)
}

/// A cheap check that avoids loading the event for most tasks.
fn may_concern_a_fallback(states: &[DeliveryState]) -> bool {
    let external = |ended: bool| states.iter().any(|s| s.id.channel.is_external() && s.status.is_final() == ended);
    external(true) && (external(false) || any_undelivered(states))
}

fn any_undelivered(states: &[DeliveryState]) -> bool {
    states.iter().any(|state| state.reason == Some(Reason::Undelivered))
}

fn was_not_needed(state: &DeliveryState) -> bool {
    state.status == DeliveryStatus::Skipped && state.reason == Some(Reason::NotNeeded)
}
