use std::collections::HashMap;
use std::sync::Arc;

use domain::address::Source;
use domain::preferences::Preferences;
use domain::wire::recipient as wire;
use domain::wire::recipient::RecipientChange;
use domain::wire::roster::RosterField;
use domain::{Channel, Locale, OrganisationId, Patch, Period, PlatformId, Time, mask};
use store::recipients::{RecipientKey, RecipientRow, RecipientRowId};
use store::{Hash, Json, Reader, Store, Transaction};

use super::addresses::{Added, Addresses, is_same};
use super::overridden::Overridden;
use crate::{Caller, Purpose, Result, Vault, unknown_credential};

/// WeChat reports a new follow only to the callback URL, which may not be ours. After this long we send anyway.
const NOT_FOLLOWING_HOLDS_FOR: Period = Period::days(7);

/// A decrypted recipient. It does not implement `Debug`, so that it cannot be logged.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Recipient {
    pub id: RecipientRowId,
    pub organisation: OrganisationId,
    pub platform_id: PlatformId,
    pub name: Option<String>,
    /// `locale` and `school_zone` apply unless the recipient has chosen their own in `preferences`.
    locale: Option<Locale>,
    pub school_zone: Option<String>,
    addresses: Addresses,
    overridden: Overridden,
    pub preferences: Preferences,
    pub created_at: Time,
    /// They are not among `everyone`.
    pub only_guardian: bool,
    pub inbox_opened: bool,
}

impl Recipient {
    pub(super) fn new((organisation, platform_id): RecipientKey<'_>, id: RecipientRowId, now: Time) -> Self {
        Self { id, organisation, platform_id: platform_id.clone(), created_at: now, ..Self::default() }
    }

    pub fn unseal(vault: &Vault, row: RecipientRow) -> Result<Self> {
        let addresses = Addresses::unseal(vault, &row.addresses)?;
        let overridden = vault.unseal_optional(Purpose::Overridden, &row.sealed_overridden)?.unwrap_or_default();
        let RecipientRow {
            id,
            organisation,
            platform_id,
            name,
            locale,
            time_zone: school_zone,
            preferences,
            created_at,
            only_guardian,
            inbox_opened,
            ..
        } = row;
        let Json(preferences) = preferences.unwrap_or_default();
        Ok(Self {
            id,
            organisation,
            platform_id,
            name,
            locale,
            school_zone,
            addresses,
            overridden,
            preferences,
            created_at,
            only_guardian,
            inbox_opened,
        })
    }

    pub fn seal(&self, vault: &Vault) -> RecipientRow {
        let Self { overridden, preferences, .. } = self;
        RecipientRow {
            id: self.id,
            organisation: self.organisation,
            platform_id: self.platform_id.clone(),
            name: self.name.clone(),
            locale: self.locale.clone(),
            time_zone: self.school_zone.clone(),
            sealed_overridden: (*overridden != Overridden::default())
                .then(|| vault.seal(Purpose::Overridden, overridden)),
            preferences: (*preferences != Preferences::default()).then(|| Json(preferences.clone())),
            created_at: self.created_at,
            deleted: false,
            only_guardian: self.only_guardian,
            inbox_opened: self.inbox_opened,
            addresses: self.addresses.seal(vault, self.organisation),
        }
    }

    pub fn locale(&self) -> Option<&Locale> {
        self.preferences.locale.as_ref().or(self.locale.as_ref())
    }

    pub fn time_zone(&self) -> Option<&str> {
        self.preferences.time_zone.as_deref().or(self.school_zone.as_deref())
    }

    /// `change` must already be normalised.
    pub fn apply(&mut self, change: &RecipientChange, source: Source, now: Time) {
        self.overridden.apply(RosterField::Name, &change.name, source, &mut self.name);
        self.overridden.apply(RosterField::Locale, &change.locale, source, &mut self.locale);
        self.overridden.apply(RosterField::TimeZone, &change.time_zone, source, &mut self.school_zone);
        self.apply_address(Channel::Email, RosterField::Email, &change.email, source);
        self.apply_address(Channel::Sms, RosterField::Phone, &change.phone, source);
        self.apply_address(Channel::Wechat, RosterField::WechatOpenid, &change.wechat_openid, source);

        // If the new openid was ignored, its follow status is ignored too: it does not describe the stored openid.
        let openid = &change.wechat_openid;
        if openid.is_keep() || openid.given().map(String::as_str) == self.address(Channel::Wechat) {
            self.addresses.change(Channel::Wechat, |address| match change.wechat_following {
                Patch::Keep => {}
                Patch::Clear => address.following = None,
                Patch::Set(true) if matches!(address.following, Some((true, _))) => {}
                Patch::Set(following) => address.following = Some((following, now)),
            });
        }
    }

    fn apply_address(&mut self, channel: Channel, field: RosterField, patch: &Patch<String>, source: Source) {
        self.addresses.change(channel, |address| {
            if address.source == Source::Recipient && source == Source::Platform {
                return self.overridden.note(field, patch);
            }
            let before = address.value.clone();
            if self.overridden.apply(field, patch, source, &mut address.value) {
                address.source = source;
                address.following.take_if(|_| address.value != before);
            }
        });
    }

    /// Copies the addresses and other fields that staff or the recipient have changed in `newer`.
    pub fn adopt_corrections(&mut self, newer: &Self) {
        for field in newer.overridden.fields() {
            let mut adopt = |channel| {
                let theirs = newer.addresses.get(channel).cloned().unwrap_or_default();
                self.addresses.change(channel, |address| *address = theirs);
            };
            match field {
                RosterField::Email => adopt(Channel::Email),
                RosterField::Phone => adopt(Channel::Sms),
                RosterField::WechatOpenid => adopt(Channel::Wechat),
                RosterField::Name => self.name = newer.name.clone(),
                RosterField::Locale => self.locale = newer.locale.clone(),
                RosterField::TimeZone => self.school_zone = newer.school_zone.clone(),
                _ => {}
            }
        }
        self.overridden = newer.overridden.clone();
    }

    /// The address in the field `email`, `phone` or `wechat_openid`.
    pub fn address(&self, channel: Channel) -> Option<&str> {
        self.addresses.get(channel)?.value.as_deref()
    }

    /// The field's address comes first.
    pub fn addresses(&self, channel: Channel) -> impl Iterator<Item = &str> {
        let added = self.added().iter().filter(move |one| one.channel == channel);
        self.address(channel).into_iter().chain(added.map(|one| &*one.value))
    }

    pub fn added(&self) -> &[Added] {
        &self.addresses.added
    }

    pub fn added_mut(&mut self) -> &mut Vec<Added> {
        &mut self.addresses.added
    }

    pub fn address_hash(&self, vault: &Vault, channel: Channel) -> Option<Hash> {
        Some(vault.hash_address(self.organisation, self.address(channel)?))
    }

    /// The channels on which both have the same address.
    pub fn channels_shared_with(&self, other: &Self) -> Vec<Channel> {
        let is_shared = |&channel: &Channel| {
            self.addresses(channel).any(|own| other.addresses(channel).any(|theirs| is_same(own, theirs)))
        };
        Channel::EXTERNAL.iter().copied().filter(is_shared).collect()
    }

    pub fn holds(&self, vault: &Vault, address: &Hash) -> bool {
        let mut all = Channel::EXTERNAL.iter().flat_map(|channel| self.addresses(*channel));
        all.any(|one| vault.hash_address(self.organisation, one) == *address)
    }

    pub fn person(&self) -> wire::Person {
        wire::Person { id: self.platform_id.clone(), name: self.name.clone() }
    }

    fn following(&self) -> Option<(bool, Time)> {
        self.addresses.get(Channel::Wechat)?.following
    }

    /// Ignores an update that is older than the stored status. WeChat's times are in whole seconds.
    pub(super) fn note_following(&mut self, follows: bool, at: Time) {
        if self.following().is_none_or(|(_, known_at)| known_at - at < Period::seconds(1)) {
            self.addresses.change(Channel::Wechat, |address| address.following = Some((follows, at)));
        }
    }

    pub fn is_not_following(&self, now: Time) -> bool {
        matches!(self.following(), Some((false, since)) if now < since + NOT_FOLLOWING_HOLDS_FOR)
    }

    pub fn to_wire(&self, whole: bool) -> wire::Recipient {
        let shown = |channel| {
            let address = self.address(channel)?;
            Some(if whole { address.to_owned() } else { mask::address(channel, address) })
        };
        wire::Recipient {
            id: self.platform_id.clone(),
            name: self.name.clone(),
            email: shown(Channel::Email),
            phone: shown(Channel::Sms),
            wechat_openid: shown(Channel::Wechat),
            wechat_following: self.following().map(|(following, _)| following),
            locale: self.locale().cloned(),
            time_zone: self.time_zone().map(str::to_owned),
            created_at: self.created_at,
        }
    }
}

/// Locks the recipient that a credential belongs to, before a change.
#[crate::boxed]
pub(crate) async fn lock_recipient(vault: &Vault, tx: &mut Transaction, id: RecipientRowId) -> Result<Recipient> {
    Recipient::unseal(vault, store::recipients::lock_one(tx, id).await?.ok_or_else(unknown_credential)?)
}

/// The learner who is calling.
#[crate::boxed]
pub(crate) async fn own_recipient(store: &Store, vault: &Vault, caller: &Caller) -> Result<Arc<Recipient>> {
    let found = load_recipients(vault, &mut store.reader(), &[caller.recipient()?]).await?;
    found.into_values().next().ok_or_else(unknown_credential)
}

/// Skips deleted recipients.
#[crate::boxed]
pub(crate) async fn load_recipients(
    vault: &Vault,
    db: &mut Reader,
    ids: &[RecipientRowId],
) -> Result<HashMap<RecipientRowId, Arc<Recipient>>> {
    let rows = store::recipients::by_row_ids(db, ids).await?.into_iter().filter(|row| !row.deleted);
    rows.map(|row| Ok((row.id, Arc::new(Recipient::unseal(vault, row)?)))).collect()
}

/// Their ids and names, which can be read even if the rest of a row is damaged.
#[crate::boxed]
pub(crate) async fn load_people(
    db: &mut Reader,
    ids: &[RecipientRowId],
) -> Result<HashMap<RecipientRowId, wire::Person>> {
    let labels = store::recipients::labels(db, ids).await?.into_iter();
    Ok(labels.map(|(row, (id, name))| (row, wire::Person { id, name })).collect())
}
