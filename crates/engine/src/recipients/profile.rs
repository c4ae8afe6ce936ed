use std::collections::HashMap;
use std::sync::Arc;

use domain::id::PlatformId;
use domain::preferences::Preferences;
use domain::request::Patch;
use domain::wire::recipient::{self as wire, RecipientChange};
use domain::{Channel, Locale, Period, Time, mask};
use serde::{Deserialize, Serialize};
use store::recipients::{Indexed, RecipientRow, RecipientRowId};
use store::{Json, Reader, Transaction};

use crate::access::{Caller, unknown_credential};
use crate::vault::{Purpose, Vault};
use crate::{Engine, Result};

/// WeChat tells only the owner of the callback when somebody follows again, so after this long we try anyway.
const NOT_FOLLOWING_HOLDS_FOR: Period = Period::days(7);

/// A recipient in the clear. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Recipient {
    pub id: RecipientRowId,
    pub platform_id: PlatformId,
    pub name: Option<String>,
    pub locale: Option<Locale>,
    pub time_zone: Option<String>,
    addresses: Addresses,
    pub preferences: Preferences,
    pub created_at: Time,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Addresses {
    #[serde(skip_serializing_if = "Option::is_none")]
    email: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    openid: Option<String>,
    /// Whether they follow the WeChat account, and when we learned it.
    #[serde(skip_serializing_if = "Option::is_none")]
    following: Option<(bool, Time)>,
}

impl Recipient {
    pub(super) fn new(platform_id: &PlatformId, id: RecipientRowId, now: Time) -> Self {
        Self { id, platform_id: platform_id.clone(), created_at: now, ..Self::default() }
    }

    pub fn unseal(vault: &Vault, row: RecipientRow) -> Result<Self> {
        let addresses = vault.unseal_optional(Purpose::Addresses, &row.sealed_addresses)?.unwrap_or_default();
        let RecipientRow { id, platform_id, name, locale, time_zone, preferences, created_at, .. } = row;
        let Json(preferences) = preferences.unwrap_or_default();
        Ok(Self { id, platform_id, name, locale, time_zone, addresses, preferences, created_at })
    }

    pub fn seal(&self, vault: &Vault) -> Indexed {
        let Self { id, platform_id, name, locale, time_zone, addresses, preferences, created_at } = self.clone();
        let sealed_addresses = (addresses != Addresses::default()).then(|| vault.seal(Purpose::Addresses, &addresses));
        let hash = |channel| self.address(channel).map(|address| vault.hash_address(address));
        Indexed {
            row: RecipientRow {
                id,
                platform_id,
                name,
                locale,
                time_zone,
                sealed_addresses,
                preferences: (preferences != Preferences::default()).then_some(Json(preferences)),
                created_at,
                deleted: false,
            },
            email_hash: hash(Channel::Email),
            phone_hash: hash(Channel::Sms),
            wechat_hash: hash(Channel::Wechat),
        }
    }

    /// `change` has been normalised.
    pub fn apply(&mut self, change: &RecipientChange, now: Time) {
        change.name.apply(&mut self.name);
        change.locale.apply(&mut self.locale);
        change.time_zone.apply(&mut self.time_zone);
        let addresses = &mut self.addresses;
        change.email.apply(&mut addresses.email);
        change.phone.apply(&mut addresses.phone);
        if !change.wechat_openid.is_keep() && change.wechat_openid.given() != addresses.openid.as_ref() {
            addresses.following = None;
        }
        change.wechat_openid.apply(&mut addresses.openid);
        match change.wechat_following {
            Patch::Keep => {}
            Patch::Clear => addresses.following = None,
            Patch::Set(true) if matches!(addresses.following, Some((true, _))) => {}
            Patch::Set(following) => addresses.following = Some((following, now)),
        }
    }

    pub fn address(&self, channel: Channel) -> Option<&str> {
        match channel {
            Channel::InApp => None,
            Channel::Email => self.addresses.email.as_deref(),
            Channel::Wechat => self.addresses.openid.as_deref(),
            Channel::Sms => self.addresses.phone.as_deref(),
        }
    }

    /// News that is older than what is known is ignored. WeChat's times are whole seconds.
    pub(super) fn note_following(&mut self, follows: bool, at: Time) {
        if self.addresses.following.is_none_or(|(_, known_at)| known_at - at < Period::seconds(1)) {
            self.addresses.following = Some((follows, at));
        }
    }

    pub fn is_not_following(&self, now: Time) -> bool {
        matches!(self.addresses.following, Some((false, since)) if now < since + NOT_FOLLOWING_HOLDS_FOR)
    }

    pub fn to_wire(&self, whole: bool) -> wire::Recipient {
        let shown = |channel| {
            self.address(channel).map(
                |address| {
                    if whole { address.to_owned() } else { mask::address(channel, address) }
                },
            )
        };
        wire::Recipient {
            id: self.platform_id.clone(),
            name: self.name.clone(),
            email: shown(Channel::Email),
            phone: shown(Channel::Sms),
            wechat_openid: shown(Channel::Wechat),
            wechat_following: self.addresses.following.map(|(following, _)| following),
            locale: self.locale.clone(),
            time_zone: self.time_zone.clone(),
            created_at: self.created_at,
        }
    }
}

impl Engine {
    /// For changing the recipient whom a credential names.
    #[crate::boxed]
    pub(crate) async fn lock_recipient(&self, tx: &mut Transaction, id: RecipientRowId) -> Result<Recipient> {
        Recipient::unseal(&self.vault, store::recipients::lock_one(tx, id).await?.ok_or_else(unknown_credential)?)
    }

    /// The learner who is calling.
    #[crate::boxed]
    pub(crate) async fn own_recipient(&self, caller: &Caller) -> Result<Arc<Recipient>> {
        let found = self.load_recipients(&mut self.store.reader(), &[caller.recipient()?]).await?;
        found.into_values().next().ok_or_else(unknown_credential)
    }

    /// Leaves out those who were deleted.
    #[crate::boxed]
    pub(crate) async fn load_recipients(
        &self,
        db: &mut Reader,
        ids: &[RecipientRowId],
    ) -> Result<HashMap<RecipientRowId, Arc<Recipient>>> {
        let rows = store::recipients::by_row_ids(db, ids).await?.into_iter().filter(|row| !row.deleted);
        rows.map(|row| Ok((row.id, Arc::new(Recipient::unseal(&self.vault, row)?)))).collect()
    }
}
