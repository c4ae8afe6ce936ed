//! Takes back the deliveries of a node that died or froze. Nobody can say whether they went out, and the
//! history says so.

use domain::Phrase;
use domain::history::{DeliveryStatus, Reason};
use domain::provider::Outcome;
use domain::scenario::OnUnknown;
use store::deliveries::AttemptRow;

use crate::deliveries::{Changes, Next};
use crate::vault::Purpose;
use crate::{Engine, Result};

const RESCUED_AT_ONCE: u32 = 256;

impl Engine {
    /// Answers whether there was anything to do.
    pub(super) async fn rescue_lapsed(&self) -> Result<bool> {
        if !store::queue::any_lapsed(&mut self.store.reader(), self.now()).await? {
            return Ok(false);
        }
        let (rescued, lanes) = transact!(self, |tx| {
            let now = self.now();
            let rows = store::queue::lock_lapsed(tx, now, RESCUED_AT_ONCE).await?;
            let events = self.load_events(tx, rows.iter().map(|row| row.id.task.event()).collect()).await?;
            let (rescued, mut changes) = (rows.len(), Changes::default());
            for mut row in rows {
                row.attempts += 1;
                changes.attempts.push(AttemptRow {
                    delivery: row.id,
                    number: row.attempts,
                    at: now,
                    provider: row.lease_provider.clone(),
                    sandbox: false,
                    outcome: Outcome::Unknown,
                    provider_message_id: None,
                    sealed_error: Some(self.vault.seal(Purpose::AttemptError, &Phrase::new("attempt-lease-lapsed"))),
                    duration_ms: 0,
                });
                // The fault was ours and not the provider's, so it spends no retry.
                let next = match events[&row.id.task.event()].scenario.on_unknown {
                    OnUnknown::Resend => Next::Wait(now, Some(Reason::Retry)),
                    OnUnknown::Hold => Next::End(DeliveryStatus::Unknown, None),
                };
                changes.add(row, next, false);
            }
            Ok((rescued, self.settle(tx, changes, now).await?))
        })?;
        self.wake.ring(lanes);
        if rescued > 0 {
            tracing::warn!(deliveries = rescued, "leases lapsed, so their outcomes are unknown");
        }
        Ok(rescued > 0)
    }
}
