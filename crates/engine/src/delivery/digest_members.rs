//! Updates a digest's members when the delivery that carries the digest ends.

use std::collections::{BTreeSet, HashMap, HashSet};

use domain::history::{DeliveryStatus, Reason};
use domain::{Channel, TaskId, Time};
use store::Transaction;
use store::deliveries::DeliveryState;

use super::{Changes, Next};
use crate::Result;

/// Members get the carrier's final status. If it was skipped, cancelled or expired, they become due again instead.
pub(super) async fn follow_digests(tx: &mut Transaction, changes: &mut Changes, now: Time) -> Result<()> {
    let mail = || changes.states.iter().filter(|state| state.id.channel == Channel::Email);
    let changed: HashSet<TaskId> = mail().map(|state| state.id.task).collect();
    let ended: HashMap<TaskId, DeliveryState> =
        mail().filter(|state| state.status.is_final()).map(|state| (state.id.task, state.clone())).collect();
    let carriers: Vec<TaskId> = ended.keys().copied().collect();
    let mut members: HashMap<TaskId, TaskId> = store::digests::members(tx, &carriers).await?.into_iter().collect();
    members.retain(|member, _| !changed.contains(member));
    let tasks: Vec<TaskId> = members.keys().copied().collect();
    for row in store::queue::lock_of_tasks(tx, &tasks).await? {
        if row.id.channel != Channel::Email || row.lease_token.is_some() {
            continue;
        }
        let next = match ended[&members[&row.id.task]] {
            DeliveryState { status, .. } if status.was_dropped() => Next::Wait(now, Some(Reason::Digest)),
            DeliveryState { status, reason, .. } => Next::End(status, reason),
        };
        changes.add(row, next, false);
    }
    let has_receipt =
        |state: &DeliveryState| state.status == DeliveryStatus::Delivered || state.reason == Some(Reason::Undelivered);
    members.retain(|member, carrier| has_receipt(&ended[carrier]) && !changes.has(member.on(Channel::Email)));
    follow_receipts(tx, changes, members, &ended).await
}

/// A receipt or a bounce comes after the members have ended as `sent`.
async fn follow_receipts(
    tx: &mut Transaction,
    changes: &mut Changes,
    mut members: HashMap<TaskId, TaskId>,
    ended: &HashMap<TaskId, DeliveryState>,
) -> Result<()> {
    // A carrier that was sent again alone has left its digest.
    let carriers = store::digests::carriers(tx, &Vec::from_iter(members.values().copied())).await?;
    let carriers: HashSet<TaskId> = carriers.into_iter().map(|(carrier, _)| carrier).collect();
    members.retain(|_, carrier| carriers.contains(carrier));
    let tasks = Vec::from_iter(BTreeSet::from_iter(members.keys().copied()));
    store::tasks::lock(tx, &tasks).await?;
    for member in store::deliveries::states(tx, &tasks).await? {
        if member.id.channel == Channel::Email && member.status == DeliveryStatus::Sent {
            let carrier = &ended[&members[&member.id.task]];
            changes.end(member.id, carrier.status, carrier.reason);
        }
    }
    Ok(())
}
