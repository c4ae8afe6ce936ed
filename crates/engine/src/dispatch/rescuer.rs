//! Recovers deliveries whose lease expired because a node died or froze. Their attempts are recorded as `unknown`.

use std::collections::HashMap;

use domain::history::Reason;
use domain::provider::Outcome;
use domain::{Phrase, TaskId, Time};
use store::deliveries::AttemptRow;
use store::queue::QueueRow;

use super::doubt;
use super::send::message_id_of;
use crate::delivery::{
    Changes, Next, PinnedEvent, ProviderHealth, load_readable_events, lock_healths, save_healths, settle,
};
use crate::{Engine, Purpose, Result, Vault};

const RESCUED_AT_ONCE: u32 = 256;

impl Engine {
    /// Returns whether there was any work.
    pub(crate) async fn rescue_lapsed(&self) -> Result<bool> {
        let owner = store::queue::owner_of_an_expired_lease(&mut self.store.reader(), self.now()).await?;
        let Some(owner) = owner else { return Ok(false) };
        self.refresh_catalogue().await?;
        self.within(owner).spanning().rescue_own().await
    }

    /// Rescues the deliveries that were leased for this organisation's providers.
    async fn rescue_own(&self) -> Result<bool> {
        let catalogue = self.catalogue();
        let (rescued, lanes) = transact!(self, |tx| {
            let mut healths = lock_healths(&self.vault, &self.clock, tx, &catalogue, catalogue.own_providers()).await?;
            let now = self.now();
            let rows = store::queue::lock_expired_leases(tx, now, RESCUED_AT_ONCE).await?;
            let ids: Vec<TaskId> = rows.iter().map(|row| row.id.task).collect();
            let events =
                load_readable_events(&self.vault, &self.catalogue(), tx, ids.iter().map(|id| id.event()).collect())
                    .await?;
            let tasks = store::tasks::find(tx, &ids).await?.into_iter();
            let expiries: HashMap<TaskId, Option<Time>> = tasks.map(|task| (task.id, task.expires_at)).collect();
            let mut changes = Changes::default();
            for row in rows {
                let Some(event) = events.get(&row.id.task.event()) else {
                    changes.fail_to_read(row.organisation, row.id);
                    continue;
                };
                let expires_at = expiries[&row.id.task].or(event.row.expires_at);
                let health = healths.iter_mut().find(|one| Some(one.provider.name()) == row.lease_provider.as_ref());
                rescue_delivery(&self.vault, row, event, expires_at, health, &mut changes, now);
            }
            save_healths(&self.vault, tx, &healths).await?;
            Ok((ids.len(), settle(&self.vault, &self.catalogue(), tx, changes, now).await?))
        })?;
        self.wake.wake_lanes(lanes);
        if rescued > 0 {
            tracing::warn!(deliveries = rescued, "leases lapsed, so their outcomes are unknown");
        }
        Ok(rescued > 0)
    }
}

fn rescue_delivery(
    vault: &Vault,
    mut row: QueueRow,
    event: &PinnedEvent,
    expires_at: Option<Time>,
    health: Option<&mut ProviderHealth>,
    changes: &mut Changes,
    now: Time,
) {
    let at_once = Next::Wait(now, Some(Reason::Retry));
    if row.doubt.is_some() {
        // The lost job was only a status query.
        return changes.add(row, at_once, false);
    }
    let leased_at = row.leased_at.unwrap_or(now);
    let askable = health.and_then(|health| {
        health.count_result(leased_at, Some(Outcome::Unknown), now);
        health.provider.adapter.supports_status_query().then(|| health.provider.name().clone())
    });
    row.attempts += 1;
    changes.attempts.push(AttemptRow {
        delivery: row.id,
        number: row.attempts,
        at: leased_at,
        provider: row.lease_provider.clone(),
        sandbox: false,
        outcome: Outcome::Unknown,
        provider_message_id: askable.as_ref().map(|_| message_id_of(vault, &row, event)),
        sealed_error: Some(vault.seal(Purpose::AttemptError, &Phrase::new("attempt-lease-lapsed"))),
        duration_ms: 0,
        sealed_address: None,
    });
    if let Some(provider) = askable {
        let next = doubt::begin(&mut row, &provider, leased_at, now);
        changes.add(row, next, false);
    } else if doubt::may_resend(&row, event, expires_at, now) {
        // Belfry failed, not the provider, so this uses no retry.
        changes.add(row, at_once, false);
    } else {
        doubt::hold(row, event, changes);
    }
}
