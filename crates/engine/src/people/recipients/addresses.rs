//! A recipient's addresses, and their conversion to and from encrypted rows.

use std::collections::BTreeMap;

use domain::address::{AddressState, Source};
use domain::{Channel, OrganisationId, Time};
use serde::{Deserialize, Serialize};
use store::Hash;
use store::recipients::addresses::AddressRow;

use crate::{Purpose, Result, Vault};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Address {
    /// Optional, because a platform may send the WeChat follow status before it sends the openid.
    pub value: Option<String>,
    pub source: Source,
    /// Whether they follow the WeChat account, and when we learned it.
    pub following: Option<(bool, Time)>,
}

/// An address that is not in one of the recipient's fields, such as a device.
#[derive(Clone, PartialEq)]
pub(crate) struct Added {
    pub channel: Channel,
    pub value: String,
    pub source: Source,
    pub details: Details,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Details {
    pub label: Option<String>,
    pub added_at: Time,
    /// If it was added in a session that began with a code: the address to which the code went. It ends with that.
    pub through: Option<Hash>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Addresses {
    fields: BTreeMap<Channel, Address>,
    /// Oldest first.
    pub added: Vec<Added>,
}

impl Addresses {
    pub fn unseal(vault: &Vault, rows: &[AddressRow]) -> Result<Self> {
        let mut all = Self::default();
        for row @ &AddressRow { channel, source, .. } in rows {
            let following = row.state.map(|state| state == AddressState::Following).zip(row.state_at);
            match (
                vault.unseal(Purpose::Addresses, &row.sealed_value)?,
                vault.unseal_optional(Purpose::AddressDetails, &row.sealed_details)?,
            ) {
                (Some(value), Some(details)) => all.added.push(Added { channel, value, source, details }),
                (value, _) => _ = all.fields.insert(channel, Address { value, source, following }),
            }
        }
        all.added.sort_by(|a, b| (a.details.added_at, &a.value).cmp(&(b.details.added_at, &b.value)));
        Ok(all)
    }

    pub fn seal(&self, vault: &Vault, organisation: OrganisationId) -> Vec<AddressRow> {
        let state = |follows| if follows { AddressState::Following } else { AddressState::NotFollowing };
        let row = |channel, value: Option<&String>, source| AddressRow {
            channel,
            hash: value.map(|value| vault.hash_address(organisation, value)).unwrap_or_default(),
            sealed_value: vault.seal(Purpose::Addresses, &value),
            state: None,
            state_at: None,
            source,
            sealed_details: None,
        };
        let field = |(&channel, Address { value, source, following }): (&Channel, &Address)| AddressRow {
            state: following.map(|(follows, _)| state(follows)),
            state_at: following.map(|(_, at)| at),
            ..row(channel, value.as_ref(), *source)
        };
        let mut rows = Vec::from_iter(self.fields.iter().map(field));
        for Added { channel, value, source, details } in &self.added {
            let is_held = |through: &Hash| {
                rows.iter().any(|row| row.hash == *through)
                    || self.added.iter().any(|one| vault.hash_address(organisation, &one.value) == *through)
            };
            if details.through.as_ref().is_none_or(is_held) {
                rows.push(AddressRow {
                    sealed_details: Some(vault.seal(Purpose::AddressDetails, details)),
                    ..row(*channel, Some(value), *source)
                });
            }
        }
        rows
    }

    pub fn get(&self, channel: Channel) -> Option<&Address> {
        self.fields.get(&channel)
    }

    pub fn change(&mut self, channel: Channel, change: impl FnOnce(&mut Address)) {
        let mut address = self.fields.remove(&channel).unwrap_or_default();
        change(&mut address);
        self.added.retain(|one| {
            one.channel != channel || !address.value.as_ref().is_some_and(|value| is_same(value, &one.value))
        });
        if address.value.is_some() || address.following.is_some() {
            self.fields.insert(channel, address);
        }
    }
}

/// Agrees with [`Vault::hash_address`].
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    one == other || (one.contains('@') && one.to_lowercase() == other.to_lowercase())
}
