//! Stores what providers answered, and decides what follows from each class of failure.

use std::collections::HashMap;

use channels::Reply;
use domain::backoff::next_retry;
use domain::history::{DeliveryStatus, Reason};
use domain::id::DeliveryId;
use domain::provider::Outcome;
use domain::scenario::OnUnknown;
use domain::{Period, Time};
use store::Transaction;
use store::deliveries::AttemptRow;
use store::queue::QueueRow;

use super::flight::{Flight, Landing};
use crate::deliveries::{Changes, Next};
use crate::vault::Purpose;
use crate::{Engine, Result};

/// For waits that spend no retry, when the vendor does not say how long.
const LOOK_AGAIN_AFTER: Period = Period::minutes(1);

impl Engine {
    pub(super) async fn record(
        &self,
        tx: &mut Transaction,
        landed: &[Landing],
        changes: &mut Changes,
        now: Time,
    ) -> Result<()> {
        let leases: Vec<(DeliveryId, i64)> = landed.iter().map(|landing| (landing.id, landing.token)).collect();
        let held = store::queue::lock_leased(tx, &leases).await?.into_iter();
        let mut held: HashMap<_, QueueRow> = held.map(|row| ((row.id, row.lease_token), row)).collect();
        for landing in landed {
            let Some(mut row) = held.remove(&(landing.id, Some(landing.token))) else {
                tracing::warn!(delivery = %landing.id, "an outcome came after its lease was lost, and is dropped");
                continue;
            };
            let Some(attempt) = &landing.attempt else {
                let place = Next::Wait(row.due_at, None);
                changes.add(row, place, false);
                continue;
            };
            row.attempts += 1;
            changes.attempts.push(AttemptRow {
                delivery: row.id,
                number: row.attempts,
                at: attempt.at,
                provider: Some(landing.provider.name().clone()),
                sandbox: landing.provider.is_sandbox(),
                outcome: attempt.reply.outcome,
                provider_message_id: attempt.reply.provider_message_id.clone(),
                sealed_error: attempt.reply.error.as_ref().map(|error| self.vault.seal(Purpose::AttemptError, error)),
                duration_ms: attempt.took.as_millis().try_into().unwrap_or(u32::MAX),
            });
            let next = match what_follows(landing, &attempt.reply, &mut row, now) {
                // Claimed at its expiry, it is marked as expired on time.
                Next::Wait(until, reason) => Next::Wait(until.min(landing.expires_at.unwrap_or(Time::NEVER)), reason),
                end => end,
            };
            changes.add(row, next, landing.rendered.shortened);
        }
        Ok(())
    }
}

fn what_follows(flight: &Flight, reply: &Reply, row: &mut QueueRow, now: Time) -> Next {
    let wait = |reason| Next::Wait(now + reply.retry_after.unwrap_or(LOOK_AGAIN_AFTER), Some(reason));
    let skip = |reason| Next::End(DeliveryStatus::Skipped, Some(reason));
    let retry_or = |row: &mut QueueRow, last_status| {
        row.tried.0.clear();
        let Some(wait) = next_retry(&flight.scenario.retry, row.retries, rand::random()) else {
            return Next::End(last_status, None);
        };
        row.retries += 1;
        Next::Wait(now + wait, Some(Reason::Retry))
    };
    match reply.outcome {
        Outcome::Sent => Next::End(DeliveryStatus::Sent, None),
        Outcome::Temporary | Outcome::ProviderMisconfigured if !flight.last_in_pass => {
            row.tried.0.push(flight.provider.name().clone());
            Next::Wait(row.due_at, Some(Reason::Retry))
        }
        Outcome::Temporary => retry_or(row, DeliveryStatus::Dead),
        Outcome::Unknown => match flight.scenario.on_unknown {
            OnUnknown::Resend => retry_or(row, DeliveryStatus::Unknown),
            OnUnknown::Hold => Next::End(DeliveryStatus::Unknown, None),
        },
        Outcome::Throttled | Outcome::QuotaSpent | Outcome::RecipientThrottled => wait(Reason::RateLimited),
        Outcome::Unreachable | Outcome::BadAddress => skip(Reason::Unreachable),
        Outcome::NotFollowing => skip(Reason::NotFollowing),
        Outcome::ContentRefused => Next::End(DeliveryStatus::Failed, Some(Reason::ContentRefused)),
        Outcome::TemplateMisconfigured => wait(Reason::TemplatePaused),
        Outcome::ProviderMisconfigured => {
            row.tried.0.clear();
            wait(Reason::ProviderDown)
        }
    }
}
