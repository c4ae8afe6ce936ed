//! Reads each mail provider's mailbox for bounces and complaints. One node at a time reads a mailbox.

use std::sync::Arc;

use domain::Period;

use crate::catalogue::Provider;
use crate::delivery::{ProviderHealth, change_health, load_healths};
use crate::people::add_bounces;
use crate::{Engine, Result};

const READ_EVERY: Period = Period::minutes(1);
/// Longer than any reading.
const CLAIMED_FOR: Period = Period::minutes(2);

impl Engine {
    /// Returns whether it read any.
    #[crate::boxed]
    pub(crate) async fn read_mailboxes(&self) -> Result<bool> {
        let catalogue = self.catalogue();
        let mut providers = catalogue.every_provider();
        providers.retain(|provider| provider.adapter.has_mailbox());
        let healths = load_healths(&self.vault, &self.clock, &mut self.store.reader(), &catalogue, &providers).await?;
        let due = healths.iter().filter(|health| health.stored.mailbox.next_at <= self.now());
        let readings = Vec::from_iter(due.map(|health| self.read_mailbox(&health.provider)));
        Ok(futures::future::try_join_all(readings).await?.contains(&true))
    }

    async fn read_mailbox(&self, provider: &Arc<Provider>) -> Result<bool> {
        let (catalogue, now) = (self.catalogue(), self.now());
        let claim = |health: &mut ProviderHealth| {
            let mailbox = Some(&mut health.stored.mailbox).filter(|mailbox| mailbox.next_at <= now)?;
            mailbox.next_at = now + CLAIMED_FOR;
            Some(mailbox.cursor.clone())
        };
        let cursor =
            transact!(self, |tx| change_health(&self.vault, &catalogue, &self.clock, tx, provider, claim).await)?;
        let Some(cursor) = cursor.flatten() else { return Ok(false) };
        let reading = provider.adapter.read_mailbox(&cursor, now).await.map_err(|reply| reply.into_error());
        let record = |health: &mut ProviderHealth| {
            let (mailbox, has_more) = (&mut health.stored.mailbox, reading.as_ref().is_ok_and(|read| read.has_more));
            mailbox.next_at = if has_more { now } else { now + READ_EVERY };
            match &reading {
                Ok(read) => (mailbox.cursor, mailbox.failures) = (read.cursor.clone(), None),
                Err(error) => {
                    mailbox.failures =
                        Some((mailbox.failures.as_ref().map_or(1, |(count, _)| count + 1), error.clone()))
                }
            }
        };
        let bounces = Vec::from_iter(reading.iter().flat_map(|read| &read.bounces));
        transact!(self.within(provider.row.organisation), |tx| {
            change_health(&self.vault, &catalogue, &self.clock, tx, provider, record).await?;
            add_bounces(&self.vault, tx, provider.name(), &bounces, self.now()).await
        })?;
        self.wake.receipts.notify_one();
        Ok(true)
    }
}
