//! Learners, under the platform's own ids.

pub(super) mod address_list;
pub(super) mod addresses;
pub(super) mod following;
mod migration;
mod overridden;
pub(super) mod profile;
pub(super) mod search;
pub(super) mod upsert;

use std::sync::Arc;

use domain::address::Source;
use domain::wire::recipient::{BulkCounts, RecipientBulk, RecipientChange, RecipientEntry};
use domain::wire::{Stored, recipient as wire};
use domain::{Actor, AuditAction, Faults, Loose, Permission, Phrase, PlatformId, Problem};
use store::{Reader, Store};

use self::profile::Recipient;
use self::upsert::{RecipientRef, upsert_from, upsert_recipients};
use super::normalise;
use crate::{Caller, Engine, Result, Vault, audit};

impl Engine {
    #[crate::boxed]
    pub async fn save_recipient(
        &self,
        caller: &Caller,
        id: &PlatformId,
        change: Loose<RecipientChange>,
    ) -> Result<Stored<wire::Recipient>> {
        self.write_recipient(caller, id, change, false).await
    }

    /// Fails if the id is already in use.
    #[crate::boxed]
    pub async fn add_recipient(&self, caller: &Caller, entry: Loose<RecipientEntry>) -> Result<wire::Recipient> {
        let Loose { value: RecipientEntry { id, change }, faults } = entry;
        Ok(self.write_recipient(caller, &id, Loose { value: change, faults }, true).await?.value)
    }

    async fn write_recipient(
        &self,
        caller: &Caller,
        id: &PlatformId,
        change: Loose<RecipientChange>,
        must_be_new: bool,
    ) -> Result<Stored<wire::Recipient>> {
        let actor = self.require(caller, Permission::WriteRecipients)?;
        let Loose { value: mut change, mut faults } = change;
        normalise::change(&mut change, self.catalogue().settings.phone_region, "", &mut faults);
        faults.into_result()?;
        let key = (self.organisation_id(), id);
        let (now, source) =
            (self.now(), if matches!(actor, Actor::Staff(_)) { Source::Staff } else { Source::Platform });
        let saved = transact!(self, |tx| {
            let saved = upsert_from(&self.vault, tx, &[(key, Some(&change))], source, now).await?;
            if must_be_new && saved.created == 0 {
                return Err(Problem::invalid_at("/id", Phrase::new("fault-taken")));
            }
            if source == Source::Staff {
                refuse_over_own_choice(&change, saved.get(key))?;
                audit(tx, now, actor, AuditAction::RecipientSaved, id).await?;
            }
            Ok(saved)
        })?;
        Ok(Stored { value: saved.get(key).to_wire(false), created: saved.created == 1 })
    }

    #[crate::boxed]
    pub async fn save_recipients(&self, caller: &Caller, bulk: Loose<RecipientBulk>) -> Result<BulkCounts> {
        self.require(caller, Permission::WriteRecipients)?;
        let Loose { value: mut bulk, mut faults } = bulk;
        let catalogue = self.catalogue();
        for (index, entry) in bulk.recipients.iter_mut().enumerate() {
            normalise::change(
                &mut entry.change,
                catalogue.settings.phone_region,
                &format!("/recipients/{index}"),
                &mut faults,
            );
        }
        faults.into_result()?;
        let references: Vec<RecipientRef<'_>> =
            bulk.recipients.iter().map(|entry| ((catalogue.id(), &entry.id), Some(&entry.change))).collect();
        let now = self.now();
        let saved = transact!(self, |tx| upsert_recipients(&self.vault, tx, &references, now).await)?;
        Ok(BulkCounts { created: saved.created, updated: saved.recipients.len() as u32 - saved.created })
    }

    /// An `admin` key gets unmasked addresses, and the read is audited.
    #[crate::boxed]
    pub async fn recipient(&self, caller: &Caller, id: &PlatformId) -> Result<wire::Recipient> {
        self.require(caller, Permission::ReadRecipients)?;
        if let Ok(Actor::Key(_)) = self.require(caller, Permission::RevealAddresses) {
            return self.reveal_recipient(caller, id).await;
        }
        Ok(known_recipient(&self.store, &self.vault, id).await?.to_wire(false))
    }

    #[crate::boxed]
    pub async fn reveal_recipient(&self, caller: &Caller, id: &PlatformId) -> Result<wire::Recipient> {
        let actor = self.require(caller, Permission::RevealAddresses)?;
        let recipient = known_recipient(&self.store, &self.vault, id).await?;
        transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::AddressesRevealed, id).await)?;
        Ok(recipient.to_wire(true))
    }

    /// Returns unmasked addresses, to compare with those that the form revealed. Never send the result to the browser.
    #[crate::boxed]
    pub async fn recipient_being_edited(&self, caller: &Caller, id: &PlatformId) -> Result<wire::Recipient> {
        self.require(caller, Permission::RevealAddresses)?;
        Ok(known_recipient(&self.store, &self.vault, id).await?.to_wire(true))
    }

    #[crate::boxed]
    pub(crate) async fn find_or_create_recipient(&self, id: &PlatformId) -> Result<Arc<Recipient>> {
        if let Some(known) = find_recipient(&self.vault, &mut self.store.reader(), id).await? {
            return Ok(Arc::new(known));
        }
        let key = (self.organisation_id(), id);
        let saved = transact!(self, |tx| upsert_recipients(&self.vault, tx, &[(key, None)], self.now()).await)?;
        Ok(saved.get(key).clone())
    }
}

#[crate::boxed]
pub(crate) async fn known_recipient(store: &Store, vault: &Vault, id: &PlatformId) -> Result<Recipient> {
    find_recipient(vault, &mut store.reader(), id).await?.ok_or_else(|| no_recipient(id))
}

#[crate::boxed]
pub(crate) async fn find_recipient(vault: &Vault, db: &mut Reader, id: &PlatformId) -> Result<Option<Recipient>> {
    let row = store::recipients::find(db, &[id]).await?.pop().filter(|row| !row.deleted);
    row.map(|row| Recipient::unseal(vault, row)).transpose()
}

/// The learner's own choice overrides these fields, so a change by staff would be saved but have no effect.
fn refuse_over_own_choice(change: &RecipientChange, recipient: &Recipient) -> Result<()> {
    let (chosen, mut faults) = (&recipient.preferences, Faults::default());
    if chosen.locale.is_some() && !change.locale.is_keep() {
        faults.add("/locale", Phrase::new("fault-own-choice"));
    }
    if chosen.time_zone.is_some() && !change.time_zone.is_keep() {
        faults.add("/time_zone", Phrase::new("fault-own-choice"));
    }
    faults.into_result()
}

pub(crate) fn no_recipient(id: &PlatformId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-recipient").with("id", id))
}
