//! Matches receipts to attempts. One that comes before its send's reply is kept until that is stored.

use std::collections::{BTreeSet, HashMap, HashSet};

use domain::history::{DeliveryStatus, Reason};
use domain::id::{DeliveryId, TaskId};
use domain::{Period, Time};
use store::Transaction;
use store::deliveries::{AttemptRow, Confirmation};
use store::receipts::ReceiptRow;

use super::Changes;
use crate::wake::Lanes;
use crate::{Engine, Result};

const RECEIPTS_AT_ONCE: u32 = 256;
/// After this long a receipt is taken to be for another system that shares the account.
const UNMATCHED_KEPT_FOR: Period = Period::hours(1);
const FIRST_LOOK_AGAIN: Period = Period::seconds(1);

impl Engine {
    /// Answers whether there was anything to do.
    #[crate::boxed]
    pub(crate) async fn apply_receipts(&self) -> Result<bool> {
        if !store::receipts::any_due(&mut self.store.reader(), self.now()).await? {
            return Ok(false);
        }
        let (worked, lanes) = transact!(self, |tx| {
            let now = self.now();
            let receipts = store::receipts::lock_due(tx, now, RECEIPTS_AT_ONCE).await?;
            Ok((!receipts.is_empty(), self.apply(tx, &receipts, now).await?))
        })?;
        self.wake.ring(lanes);
        Ok(worked)
    }

    async fn apply(&self, tx: &mut Transaction, receipts: &[ReceiptRow], now: Time) -> Result<Lanes> {
        let ids: Vec<&str> = receipts.iter().flat_map(ids_of).collect();
        let mut by_id = HashMap::<String, Vec<AttemptRow>>::new();
        for attempt in store::deliveries::attempts_with(tx, &ids).await? {
            by_id.entry(attempt.provider_message_id.clone().unwrap_or_default()).or_default().push(attempt);
        }
        let tasks: BTreeSet<TaskId> = by_id.values().flatten().map(|attempt| attempt.delivery.task).collect();
        let tasks = Vec::from_iter(tasks);
        let queued = store::queue::lock_of_tasks(tx, &tasks).await?.into_iter();
        let mut busy: HashSet<DeliveryId> = queued.filter(|row| row.lease_token.is_some()).map(|row| row.id).collect();
        store::tasks::lock(tx, &tasks).await?;
        let states = store::deliveries::states(tx, &tasks).await?.into_iter();
        let states: HashMap<DeliveryId, _> = states.map(|state| (state.id, state)).collect();
        let attempts = store::deliveries::attempts(tx, &tasks).await?.into_iter();
        let latest: HashMap<DeliveryId, u32> = attempts.map(|attempt| (attempt.delivery, attempt.number)).collect();

        let (mut changes, mut done, mut later) = (Changes::default(), Vec::new(), Vec::new());
        for receipt in receipts {
            let (id, age) = (receipt.provider_message_id.as_str(), now - receipt.received_at);
            let by_its_provider = |attempt: &&AttemptRow| match &receipt.provider {
                Some(_) => attempt.provider == receipt.provider,
                None => attempt.delivery.channel == domain::Channel::Email,
            };
            let attempt = ids_of(receipt)
                .find_map(|id| by_id.get(id)?.iter().filter(by_its_provider).max_by_key(|attempt| attempt.number));
            // A delivery changes once in a round.
            let Some(attempt) = attempt.filter(|attempt| busy.insert(attempt.delivery)) else {
                if age < UNMATCHED_KEPT_FOR {
                    later.push((receipt, now + Period::from_millis(age.millis() / 2).max(FIRST_LOOK_AGAIN)));
                } else {
                    done.push(receipt);
                }
                continue;
            };
            done.push(receipt);
            let (delivery, state) = (attempt.delivery, &states[&attempt.delivery]);
            let is_latest = latest[&delivery] == attempt.number;
            // The first word on an attempt stands, so a replayed receipt changes nothing.
            if state.status == DeliveryStatus::Delivered || (is_latest && state.reason == Some(Reason::Undelivered)) {
                continue;
            }
            let (provider_message_id, sealed_failure) = (Some(id.to_owned()), receipt.sealed_failure.clone());
            match sealed_failure {
                None => changes.end(delivery, DeliveryStatus::Delivered, None),
                Some(_) if is_latest => changes.end(delivery, DeliveryStatus::Failed, Some(Reason::Undelivered)),
                Some(_) => {}
            }
            changes.confirmations.push(Confirmation {
                delivery,
                number: attempt.number,
                provider_message_id,
                sealed_failure,
            });
        }
        store::receipts::remove(tx, &done).await?;
        store::receipts::put_off(tx, &later).await?;
        self.settle(tx, changes, now).await
    }
}

/// An attempt that got no reply is stored under Belfry's own id.
fn ids_of(receipt: &ReceiptRow) -> impl Iterator<Item = &str> {
    [Some(receipt.provider_message_id.as_str()), receipt.message_id.as_deref()].into_iter().flatten()
}
