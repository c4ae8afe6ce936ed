//! Matches receipts to attempts. A receipt that arrives early is kept until its attempt is stored.

use channels::Bounce;
use domain::provider::Outcome;
use domain::usage::Source;
use domain::wire::suppression::{BounceKind, SuppressionCause};
use std::collections::{BTreeSet, HashMap, HashSet};
use store::usage::UsageKey;

use domain::history::{DeliveryStatus, Reason};
use domain::{Channel, DeliveryId, OrganisationId, Period, Phrase, TaskId, Time};
use store::Transaction;
use store::deliveries::{AttemptRow, Confirmation};
use store::receipts::{Pending, ReceiptRow};

use crate::catalogue::Catalogue;
use crate::delivery::{Changes, Envelope, settle};
use crate::people::{is_same, suppression_row};
use crate::{Engine, Incident, Lanes, Purpose, Result, Vault, count_incidents, isolate};

const RECEIPTS_AT_ONCE: u32 = 256;
/// After this long, an unmatched receipt is assumed to belong to another system that shares the account.
const UNMATCHED_KEPT_FOR: Period = Period::hours(1);
const HELD_FOR: Period = Period::seconds(30);
const SHORTEST_RETRY: Period = Period::seconds(1);

impl Engine {
    /// Returns whether it made progress.
    #[crate::boxed]
    pub(crate) async fn apply_receipts(&self) -> Result<bool> {
        let due = store::receipts::due(&mut self.store.reader(), self.now(), RECEIPTS_AT_ONCE).await?;
        if due.is_empty() {
            return Ok(false);
        }
        self.refresh_catalogue().await?;
        let engine = self.spanning();
        let (progress, failed) = isolate!(due, |part| engine.apply_if_due(part).await)?;
        if !failed.is_empty() {
            let unreadable =
                |one: &Pending| Incident::unreadable(one.organisation, Phrase::new("alert-unreadable-receipt"));
            let incidents = Vec::from_iter(failed.iter().map(unreadable));
            transact!(self, |tx| {
                let now = self.now();
                retry_later(tx, failed.clone(), now).await?;
                count_incidents(&self.vault, tx, &incidents, now).await
            })?;
        }
        Ok(progress.contains(&true) || !failed.is_empty())
    }

    async fn apply_if_due(&self, due: &[Pending]) -> Result<bool> {
        let (worked, lanes) = transact!(self, |tx| {
            let now = self.now();
            let receipts = store::receipts::lock_due(tx, due, now).await?;
            Ok((!receipts.is_empty(), apply_changes(&self.vault, &self.catalogue(), tx, &receipts, now).await?))
        })?;
        self.wake.wake_lanes(lanes);
        Ok(worked)
    }
}

async fn apply_changes(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    receipts: &[ReceiptRow],
    now: Time,
) -> Result<Lanes> {
    let ids: Vec<&str> = receipts.iter().flat_map(ids_of).collect();
    let mut by_id = HashMap::<String, Vec<AttemptRow>>::new();
    for attempt in store::deliveries::attempts_with(tx, &ids).await? {
        by_id.entry(attempt.provider_message_id.clone().unwrap_or_default()).or_default().push(attempt);
    }
    let tasks: BTreeSet<TaskId> = by_id.values().flatten().map(|attempt| attempt.delivery.task).collect();
    let tasks = Vec::from_iter(tasks);
    let origins = store::statistics::origins(tx, tasks.iter().map(|task| task.event()).collect()).await?;
    let owner_of = |attempt: &AttemptRow| origins[&attempt.delivery.task.event()].organisation;
    let queued = store::queue::lock_of_tasks(tx, &tasks).await?;
    let unfinished: HashSet<DeliveryId> =
        queued.iter().filter(|row| row.progress.is_some()).map(|row| row.id).collect();
    let mut busy: HashSet<DeliveryId> =
        queued.iter().filter(|row| row.lease_token.is_some()).map(|row| row.id).collect();
    store::tasks::lock(tx, &tasks).await?;
    let states = store::deliveries::states(tx, &tasks).await?.into_iter();
    let states: HashMap<DeliveryId, _> = states.map(|state| (state.id, state)).collect();
    let mut attempts = HashMap::<DeliveryId, Vec<AttemptRow>>::new();
    store::deliveries::attempts(tx, &tasks)
        .await?
        .into_iter()
        .for_each(|one| attempts.entry(one.delivery).or_default().push(one));

    let (mut changes, mut done, mut later, mut held) = (Changes::default(), Vec::new(), Vec::new(), Vec::new());
    for receipt in receipts {
        let id = receipt.provider_message_id.as_str();
        let by_its_provider = |attempt: &&AttemptRow| match &receipt.provider {
            // Only the default organisation's providers send for others.
            Some(_) => {
                (attempt.provider == receipt.provider
                    || (receipt.sealed_bounce.is_some() && attempt.delivery.channel == Channel::Email))
                    && (receipt.organisation.is_default() || owner_of(attempt) == receipt.organisation)
            }
            None => attempt.delivery.channel == Channel::Email && owner_of(attempt) == receipt.organisation,
        };
        let attempt = ids_of(receipt)
            .find_map(|id| by_id.get(id)?.iter().filter(by_its_provider).max_by_key(|attempt| attempt.number));
        // Each delivery changes at most once per round, and never while it is leased.
        let Some(attempt) = attempt.filter(|attempt| busy.insert(attempt.delivery)) else {
            later.push(receipt.pending());
            continue;
        };
        let (delivery, state, all) = (attempt.delivery, &states[&attempt.delivery], &attempts[&attempt.delivery]);
        if let Some(bounce) = vault.unseal_optional(Purpose::Bounce, &receipt.sealed_bounce)?
            && !apply_bounce(vault, tx, &bounce, attempt, owner_of(attempt), now).await?
        {
            done.push(receipt.pending());
            continue;
        }

        /// Suppresses the address if the report calls for it. Returns whether the report shows that the mail did not arrive.
        ///
        /// Anybody can mail a report, so it must name the mail's id and no other address than the one to which that went.
        async fn apply_bounce(
            vault: &Vault,
            tx: &mut Transaction,
            bounce: &Bounce,
            attempt: &AttemptRow,
            organisation: OrganisationId,
            now: Time,
        ) -> Result<bool> {
            let delivery = store::deliveries::of_tasks(tx, &[attempt.delivery.task])
                .await?
                .into_iter()
                .find(|one| one.id == attempt.delivery);
            let envelope: Option<Envelope> =
                vault.unseal_optional(Purpose::Envelope, &delivery.and_then(|one| one.sealed_envelope))?;
            let own: Option<String> = vault.unseal_optional(Purpose::Envelope, &attempt.sealed_address)?;
            let Some(address) = own.or(envelope.map(|envelope| envelope.address)) else { return Ok(false) };
            let names =
                |reported: &Option<String>| reported.as_ref().is_some_and(|reported| is_same(&address, reported));
            let cause = match bounce.kind {
                BounceKind::Hard if names(&bounce.address) => Some(SuppressionCause::Bounced),
                BounceKind::Complaint if bounce.address.is_none() || names(&bounce.address) => {
                    Some(SuppressionCause::Complained)
                }
                _ => None,
            };
            let row =
                cause.map(|cause| suppression_row(vault, now, organisation, &address, cause, Some(&bounce.detail)));
            store::suppressions::add(tx, row.as_slice()).await?;
            Ok(bounce.kind != BounceKind::Complaint && (names(&bounce.address) || names(&bounce.original_address)))
        }
        // Its other addresses decide too what becomes of the delivery.
        if unfinished.contains(&delivery) {
            held.push((receipt.pending(), now + HELD_FOR));
            continue;
        }
        done.push(receipt.pending());

        let is_latest = match attempt.sealed_address {
            Some(_) => !all.iter().any(|one| {
                one.number != attempt.number
                    && one.sealed_address.is_some()
                    && one.outcome == Outcome::Sent
                    && one.sealed_error.is_none()
            }),
            None => all.iter().all(|one| one.number <= attempt.number),
        };
        // The first receipt for an attempt is final, so a replayed receipt changes nothing.
        if state.status == DeliveryStatus::Delivered || (is_latest && state.reason == Some(Reason::Undelivered)) {
            continue;
        }
        if attempt.outcome == Outcome::Unknown {
            let (organisation, channel) = (owner_of(attempt), delivery.channel);
            let source = if organisation == receipt.organisation { Source::Own } else { Source::Lent };
            // The text is not at hand, so the fewest parts are counted.
            changes.usage.push((UsageKey { organisation, channel, source }, u32::from(channel == Channel::Sms)));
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
    store::receipts::postpone(tx, &held).await?;
    retry_later(tx, later, now).await?;
    settle(vault, catalogue, tx, changes, now).await
}

/// The older a receipt is, the longer it waits, until it is dropped.
async fn retry_later(tx: &mut Transaction, receipts: Vec<Pending>, now: Time) -> Result<()> {
    let (mut later, mut too_old) = (Vec::new(), Vec::new());
    for receipt in receipts {
        let age = now - receipt.received_at;
        if age < UNMATCHED_KEPT_FOR {
            later.push((receipt, now + Period::from_millis(age.millis() / 2).max(SHORTEST_RETRY)));
        } else {
            too_old.push(receipt);
        }
    }
    store::receipts::remove(tx, &too_old).await?;
    Ok(store::receipts::postpone(tx, &later).await?)
}

/// Includes Belfry's own message id, because an attempt that got no reply is stored under that id.
fn ids_of(receipt: &ReceiptRow) -> impl Iterator<Item = &str> {
    [Some(receipt.provider_message_id.as_str()), receipt.message_id.as_deref()].into_iter().flatten()
}
