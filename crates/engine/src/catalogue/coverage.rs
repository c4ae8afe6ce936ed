//! Which messages a provider can send. The coverage is kept when the provider is deleted or changed, so that
//! messages which were already accepted wait for a replacement provider.

use domain::message::Message;

use domain::{Channel, EventId};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub channel: Channel,
    pub kind: String,
    /// Empty for every country.
    pub regions: Vec<String>,
    /// It is lent to the other organisations.
    pub shared: bool,
}

impl Coverage {
    /// Without a message, only the address is checked.
    pub fn takes(&self, message: Option<&Message>, address: &str) -> bool {
        channels::vendor(&self.kind).is_ok_and(|vendor| (vendor.takes)(address, message))
            && (self.regions.is_empty() || region_of(address).is_some_and(|region| self.regions.contains(&region)))
    }
}

#[derive(Clone)]
pub(crate) struct FormerProvider {
    pub coverage: Coverage,
    /// The last event that was accepted while the provider had this coverage.
    pub last_event: EventId,
}

/// The country of a phone number, such as `HK`.
pub(crate) fn region_of(number: &str) -> Option<String> {
    Some(phonenumber::parse(None, number).ok()?.country().id()?.as_ref().to_owned())
}
