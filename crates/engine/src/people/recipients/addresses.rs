//! A recipient's addresses, and their conversion to and from encrypted rows.

use std::collections::BTreeMap;

use domain::address::{AddressState, Source};
use domain::{Channel, OrganisationId, Time};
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

#[derive(Clone, Default, PartialEq)]
pub(super) struct Addresses(BTreeMap<Channel, Address>);

impl Addresses {
    pub fn unseal(vault: &Vault, rows: &[AddressRow]) -> Result<Self> {
        let read = |row: &AddressRow| {
            let following = row.state.map(|state| state == AddressState::Following).zip(row.state_at);
            let value = vault.unseal(Purpose::Addresses, &row.sealed_value)?;
            Ok((row.channel, Address { value, source: row.source, following }))
        };
        rows.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn seal(&self, vault: &Vault, organisation: OrganisationId) -> Vec<AddressRow> {
        let state = |follows| if follows { AddressState::Following } else { AddressState::NotFollowing };
        let row = |(&channel, Address { value, source, following }): (&Channel, &Address)| AddressRow {
            channel,
            hash: value.as_ref().map(|value| vault.hash_address(organisation, value)).unwrap_or_default(),
            sealed_value: vault.seal(Purpose::Addresses, value),
            state: following.map(|(follows, _)| state(follows)),
            state_at: following.map(|(_, at)| at),
            source: *source,
        };
        self.0.iter().map(row).collect()
    }

    pub fn get(&self, channel: Channel) -> Option<&Address> {
        self.0.get(&channel)
    }

    pub fn change(&mut self, channel: Channel, change: impl FnOnce(&mut Address)) {
        let mut address = self.0.remove(&channel).unwrap_or_default();
        change(&mut address);
        if address.value.is_some() || address.following.is_some() {
            self.0.insert(channel, address);
        }
    }
}
