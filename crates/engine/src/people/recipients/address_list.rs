//! Lists, adds and removes single addresses, on any channel.

use domain::address::Source;
use domain::wire::address::{Address, NewAddress};
use domain::wire::recipient::RecipientChange;
use domain::wire::{Page, Stored};
use domain::{
    Actor, AddressKind, AuditAction, Channel, Loose, Patch, Permission, Phrase, PlatformId, Problem, Time, check_name,
    mask,
};
use store::recipients::RecipientRowId;
use store::{Hash, Transaction};

use super::addresses::{Added, Details, is_same};
use super::known_recipient;
use crate::people::{Change, Recipient, lock_recipient, normalise, note_changes, upsert_from};
use crate::{Caller, Engine, Result, Vault, audit};

impl Engine {
    /// An `admin` key gets unmasked addresses, and the read is audited.
    #[crate::boxed]
    pub async fn addresses(&self, caller: &Caller, id: &PlatformId) -> Result<Page<Address>> {
        self.require(caller, Permission::ReadRecipients)?;
        let recipient = known_recipient(&self.store, &self.vault, id).await?;
        let reader = self.require(caller, Permission::RevealAddresses).ok().filter(|_| caller.key().is_some());
        if let Some(actor) = reader {
            transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::AddressesRevealed, id).await)?;
        }
        Ok(Page { items: recipient.list_addresses(&self.vault, reader.is_some()), next: None })
    }

    /// Creates the recipient if the id is unknown.
    #[crate::boxed]
    pub async fn add_address(
        &self,
        caller: &Caller,
        id: &PlatformId,
        request: Loose<NewAddress>,
    ) -> Result<Stored<Address>> {
        let actor = self.require(caller, Permission::WriteRecipients)?;
        let new = self.check_address(request, source_of(actor), None)?;
        let recipient = self.find_or_create_recipient(id).await?;
        transact!(self, |tx| {
            audit_staff(tx, actor, id, self.now()).await?;
            store_address(&self.vault, tx, recipient.id, &new).await
        })
    }

    /// `address` is its id, or the address itself.
    #[crate::boxed]
    pub async fn remove_address(&self, caller: &Caller, id: &PlatformId, address: &str) -> Result<()> {
        let actor = self.require(caller, Permission::WriteRecipients)?;
        let recipient = known_recipient(&self.store, &self.vault, id).await?;
        transact!(self, |tx| {
            audit_staff(tx, actor, id, self.now()).await?;
            let is_meant = |one: &Address| one.id == address || is_same(&one.value, address);
            remove_own(&self.vault, tx, recipient.id, is_meant, source_of(actor), self.now()).await
        })
    }

    pub(crate) fn check_address(
        &self,
        request: Loose<NewAddress>,
        source: Source,
        through: Option<Hash>,
    ) -> Result<Added> {
        let (Loose { value: NewAddress { channel, value, label }, mut faults }, catalogue) =
            (request, self.catalogue());
        if !channel.is_external() && !faults.covers("/channel") {
            faults.add("/channel", Phrase::new("fault-inbox-has-no-address"));
        }
        faults.check("/label", label.as_deref().map(check_name).transpose());
        faults.into_result()?;
        let invalid = |fault| Problem::invalid_at("/value", fault);
        let value = normalise::address(channel, &value, catalogue.settings.phone_region).map_err(invalid)?;
        let real = catalogue.providers_on(channel).filter(|one| !one.is_sandbox() && one.coverage.takes(None, &value));
        let verdict = real.map(|provider| provider.adapter.check_address(&value)).reduce(std::result::Result::or);
        verdict.transpose().map_err(invalid)?;
        Ok(Added { channel, value, source, details: Details { label, added_at: self.now(), through } })
    }
}

impl Recipient {
    pub fn list_addresses(&self, vault: &Vault, whole: bool) -> Vec<Address> {
        let describe = |channel, value: &str| {
            let details =
                self.added().iter().find(|one| (one.channel, &*one.value) == (channel, value)).map(|one| &one.details);
            Address {
                id: address_id(channel, &vault.hash_address(self.organisation, value)),
                channel,
                value: if whole { value.to_owned() } else { mask::address(channel, value) },
                label: details.and_then(|details| details.label.clone()),
                added_at: details.map(|details| details.added_at),
            }
        };
        Channel::EXTERNAL
            .iter()
            .flat_map(|&channel| self.addresses(channel).map(move |value| describe(channel, value)))
            .collect()
    }
}

pub(crate) fn address_id(channel: Channel, hash: &Hash) -> String {
    format!("{channel}-{}", hex::encode(&hash[..8]))
}

fn source_of(actor: Actor) -> Source {
    if matches!(actor, Actor::Staff(_)) { Source::Staff } else { Source::Platform }
}

async fn audit_staff(tx: &mut Transaction, actor: Actor, id: &PlatformId, now: Time) -> Result<()> {
    if source_of(actor) == Source::Staff {
        audit(tx, now, actor, AuditAction::RecipientSaved, id).await
    } else {
        Ok(())
    }
}

/// `None` for a channel whose address is not one of the recipient's fields.
pub(crate) fn field_change(channel: Channel, value: Patch<String>) -> Option<RecipientChange> {
    match channel {
        Channel::Email => Some(RecipientChange { email: value, ..Default::default() }),
        Channel::Sms => Some(RecipientChange { phone: value, ..Default::default() }),
        Channel::Wechat => Some(RecipientChange { wechat_openid: value, ..Default::default() }),
        _ => None,
    }
}

/// A device leaves whoever had it before, unless both came by the same address, as a parent of two learners does.
#[crate::boxed]
pub(crate) async fn store_address(
    vault: &Vault,
    tx: &mut Transaction,
    id: RecipientRowId,
    new: &Added,
) -> Result<Stored<Address>> {
    let (&Added { channel, source, ref value, ref details }, traits) = (new, new.channel.traits());
    let is_device = traits.address == AddressKind::Device;
    if is_device {
        let is_kept = |holder, old: &Details| holder == id || (old.through.is_some() && old.through == details.through);
        let hash = vault.hash_address(tx.organisation(), value);
        remove_everywhere(vault, tx, &hash, is_kept, details.added_at).await?;
    }
    let before = lock_recipient(vault, tx, id).await?;
    let is_own = |one: &Added| one.channel == channel && is_same(&one.value, value);
    let (created, is_full) = (
        !before.addresses(channel).any(|own| is_same(own, value)),
        before.addresses(channel).count() >= traits.most_addresses,
    );
    let for_the_field = before.address(channel).is_none_or(|own| is_same(own, value)) || traits.most_addresses == 1;
    if let Some(change) = field_change(channel, Patch::Set(value.clone())).filter(|_| for_the_field) {
        upsert_from(
            vault,
            tx,
            &[((before.organisation, &before.platform_id), Some(&change))],
            source,
            details.added_at,
        )
        .await?;
    } else if created && is_full && !is_device && traits.most_addresses > 1 {
        return Err(Problem::invalid_at(
            "/value",
            Phrase::new("fault-too-many-addresses").count("max", traits.most_addresses),
        ));
    } else {
        let mut after = before.clone();
        let replaced =
            before.added().iter().position(|one| is_own(one) || (created && is_full && one.channel == channel));
        let old = replaced.map(|index| after.added_mut().remove(index)).filter(is_own);
        let label = details.label.clone().or(old.and_then(|old| old.details.label));
        after.added_mut().push(Added { details: Details { label, ..details.clone() }, ..new.clone() });
        save(vault, tx, &before, &after, details.added_at).await?;
    }
    let mut all = lock_recipient(vault, tx, id).await?.list_addresses(vault, true).into_iter();
    let stored = all.find(|one| one.channel == channel && is_same(&one.value, value));
    let stored = stored.ok_or_else(|| Problem::conflict(Phrase::new("problem-address-corrected")))?;
    Ok(Stored { value: Address { value: mask::address(channel, value), ..stored }, created })
}

/// `is_meant` sees whole addresses.
pub(crate) async fn remove_own(
    vault: &Vault,
    tx: &mut Transaction,
    id: RecipientRowId,
    is_meant: impl Fn(&Address) -> bool,
    source: Source,
    now: Time,
) -> Result<()> {
    let before = lock_recipient(vault, tx, id).await?;
    let mut after = before.clone();
    let meant = Vec::from_iter(before.list_addresses(vault, true).into_iter().filter(is_meant));
    if meant.is_empty() {
        return Err(Problem::not_found(Phrase::new("problem-nothing-named")));
    }
    for Address { channel, value, added_at, .. } in meant {
        match field_change(channel, Patch::Clear).filter(|_| added_at.is_none()) {
            Some(change) => after.apply(&change, source, now),
            None => after.added_mut().retain(|one| (one.channel, &one.value) != (channel, &value)),
        }
        if after.addresses(channel).any(|own| own == value) {
            return Err(Problem::conflict(Phrase::new("problem-address-corrected")));
        }
    }
    save(vault, tx, &before, &after, now).await
}

/// Takes a device from each of its holders, except those for whom it `is_kept`.
pub(crate) async fn remove_everywhere(
    vault: &Vault,
    tx: &mut Transaction,
    device: &Hash,
    is_kept: impl Fn(RecipientRowId, &Details) -> bool,
    now: Time,
) -> Result<()> {
    for row in store::recipients::lock_by_address(tx, std::slice::from_ref(device)).await? {
        let before = Recipient::unseal(vault, row)?;
        let mut after = before.clone();
        after.added_mut().retain(|one| {
            vault.hash_address(before.organisation, &one.value) != *device || is_kept(before.id, &one.details)
        });
        if after != before {
            save(vault, tx, &before, &after, now).await?;
        }
    }
    Ok(())
}

async fn save(vault: &Vault, tx: &mut Transaction, before: &Recipient, after: &Recipient, now: Time) -> Result<()> {
    store::recipients::update(tx, &[after.seal(vault)]).await?;
    note_changes(vault, tx, Vec::from_iter(Change::of_addresses(before, after)), now).await?;
    Ok(store::inbox::state::touch(tx, after.id).await?)
}
