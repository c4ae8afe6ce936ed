//! Tests the connection of a provider that is down when no queued message can probe it. Its breaker can then
//! close, and its alert end, before the next message arrives.

use std::sync::Arc;

use domain::provider::breaker::Failure;
use domain::{Period, Time};

use crate::catalogue::Provider;
use crate::delivery::{ProviderHealth, change_health, load_healths};
use crate::{Engine, Result};

/// A real message is a better probe, so the connection test waits this long for one.
const HEAD_START: Period = Period::seconds(5);

impl Engine {
    /// Returns whether any provider has recovered.
    pub(crate) async fn probe_idle_providers(&self) -> Result<bool> {
        let catalogue = self.refresh_catalogue().await?;
        let healths =
            load_healths(&self.vault, &self.clock, &mut self.store.reader(), &catalogue, &catalogue.every_provider())
                .await?;
        let idle = healths.iter().filter(|health| awaits_a_probe(health, self.now()));
        let probes: Vec<_> = idle.map(|health| self.probe(&health.provider)).collect();
        Ok(futures::future::try_join_all(probes).await?.contains(&true))
    }

    async fn probe(&self, provider: &Arc<Provider>) -> Result<bool> {
        let begin = |health: &mut ProviderHealth| {
            awaits_a_probe(health, self.now()).then(|| health.stored.breaker.begin_probe(self.now()))
        };
        if transact!(self, |tx| change_health(&self.vault, &self.catalogue(), &self.clock, tx, provider, begin).await)?
            .flatten()
            .is_none()
        {
            return Ok(false);
        }
        let works = provider.adapter.check().await.is_ok();
        let end = |health: &mut ProviderHealth| match &mut health.stored.breaker {
            breaker if works => breaker.close(),
            breaker if breaker.open.is_some() => breaker.fail(Failure::OfTheProvider, true, self.now()),
            _ => {}
        };
        transact!(self, |tx| change_health(&self.vault, &self.catalogue(), &self.clock, tx, provider, end).await)?;
        Ok(works)
    }
}

fn awaits_a_probe(health: &ProviderHealth, now: Time) -> bool {
    let open = health.stored.breaker.open;
    !health.paused && open.is_some_and(|open| !open.refuses && now >= open.probe_at + HEAD_START)
}
