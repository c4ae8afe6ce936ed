//! Learners, under the platform's own ids.

mod following;
pub(crate) mod normalise;
mod profile;
mod upsert;

use std::sync::Arc;

use domain::access::{Actor, AuditAction, Permission};
use domain::id::PlatformId;
use domain::request::Loose;
use domain::wire::Stored;
use domain::wire::recipient::{self as wire, BulkCounts, RecipientBulk, RecipientChange};
use domain::{Phrase, Problem};
pub(crate) use profile::Recipient;
use store::Reader;
pub(crate) use upsert::{Mention, Saved};

use crate::access::{Caller, audit};
use crate::{Engine, Result};

impl Engine {
    pub async fn save_recipient(
        &self,
        caller: &Caller,
        id: &PlatformId,
        change: Loose<RecipientChange>,
    ) -> Result<Stored<wire::Recipient>> {
        caller.require(Permission::WriteRecipients)?;
        let Loose { value: mut change, mut faults } = change;
        normalise::change(&mut change, &self.catalogue().install, "", &mut faults);
        faults.into_result()?;
        let now = self.now();
        let saved = transact!(self, |tx| self.upsert_recipients(tx, &[(id, Some(&change))], now).await)?;
        Ok(Stored { value: saved.recipients[id].to_wire(false), created: saved.created == 1 })
    }

    pub async fn save_recipients(&self, caller: &Caller, bulk: Loose<RecipientBulk>) -> Result<BulkCounts> {
        caller.require(Permission::WriteRecipients)?;
        let Loose { value: mut bulk, mut faults } = bulk;
        let catalogue = self.catalogue();
        for (index, entry) in bulk.recipients.iter_mut().enumerate() {
            normalise::change(&mut entry.change, &catalogue.install, &format!("/recipients/{index}"), &mut faults);
        }
        faults.into_result()?;
        let mentions: Vec<Mention<'_>> = bulk.recipients.iter().map(|entry| (&entry.id, Some(&entry.change))).collect();
        let now = self.now();
        let saved = transact!(self, |tx| self.upsert_recipients(tx, &mentions, now).await)?;
        Ok(BulkCounts { created: saved.created, updated: saved.recipients.len() as u32 - saved.created })
    }

    /// An `admin` key gets the addresses whole, and the audit log says so.
    pub async fn recipient(&self, caller: &Caller, id: &PlatformId) -> Result<wire::Recipient> {
        caller.require(Permission::ReadRecipients)?;
        let recipient = self.find_recipient(&mut self.store.reader(), id).await?.ok_or_else(|| no_recipient(id))?;
        let Ok(actor @ Actor::Key(_)) = caller.require(Permission::RevealAddresses) else {
            return Ok(recipient.to_wire(false));
        };
        transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::AddressesRevealed, id).await)?;
        Ok(recipient.to_wire(true))
    }

    /// Erases what is personal and cancels what is unsent. The history keeps its bare facts.
    pub async fn delete_recipient(&self, caller: &Caller, id: &PlatformId) -> Result<()> {
        let (actor, now) = (caller.require(Permission::DeleteRecipients)?, self.now());
        transact!(self, |tx| {
            let row = store::recipients::lock(tx, &[id]).await?.pop().filter(|row| !row.deleted);
            let row = row.ok_or_else(|| no_recipient(id))?;
            let pending = store::tasks::pending_for(tx, row.id).await?;
            self.cancel_unsent(tx, &pending, now).await?;
            store::recipients::erase(tx, row.id).await?;
            audit(tx, now, actor, AuditAction::RecipientDeleted, id).await
        })
    }

    pub(crate) async fn find_or_create_recipient(&self, id: &PlatformId) -> Result<Arc<Recipient>> {
        if let Some(known) = self.find_recipient(&mut self.store.reader(), id).await? {
            return Ok(Arc::new(known));
        }
        let saved = transact!(self, |tx| self.upsert_recipients(tx, &[(id, None)], self.now()).await)?;
        Ok(saved.recipients[id].clone())
    }

    pub(crate) async fn find_recipient(&self, db: &mut Reader, id: &PlatformId) -> Result<Option<Recipient>> {
        let row = store::recipients::find(db, &[id]).await?.pop().filter(|row| !row.deleted);
        row.map(|row| Recipient::unseal(&self.vault, row)).transpose()
    }
}

fn no_recipient(id: &PlatformId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-recipient").with("id", id))
}
