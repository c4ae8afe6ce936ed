//! A learner's own devices, which get their pushes.

use domain::address::Source;
use domain::wire::Stored;
use domain::wire::address::{Address, Devices, NewAddress, NewDevice};
use domain::{Channel, Loose};
use store::Hash;

use crate::people::{Details, address_id, own_recipient, remove_everywhere, remove_own, store_address};
use crate::{Caller, Engine, Purpose, Result, SessionOwner};

impl Engine {
    #[crate::boxed]
    pub async fn devices(&self, caller: &Caller) -> Result<Devices> {
        let mut items = own_recipient(&self.store, &self.vault, caller).await?.list_addresses(&self.vault, false);
        items.retain(|address| address.channel == Channel::Push);
        let browser_key =
            self.catalogue().providers_on(Channel::Push).find_map(|provider| provider.adapter.browser_key());
        Ok(Devices { items, browser_key })
    }

    /// Also returns a token for [`Self::end_push`], which the browser keeps.
    #[crate::boxed]
    pub async fn add_device(&self, caller: &Caller, request: Loose<NewDevice>) -> Result<(Stored<Address>, String)> {
        let (recipient, Loose { value: NewDevice { value, label }, faults }) = (caller.recipient()?, request);
        let request = Loose { value: NewAddress { channel: Channel::Push, value, label }, faults };
        let new = self.check_address(request, Source::Recipient, caller.address.clone())?;
        let token =
            self.vault.token(Purpose::AddressDetails, &self.vault.hash_address(self.organisation_id(), &new.value));
        Ok((transact!(self, |tx| store_address(&self.vault, tx, recipient, &new).await)?, token))
    }

    /// The id of the device whose token this is.
    pub fn device_id(&self, token: &str) -> Option<String> {
        Some(address_id(Channel::Push, &self.vault.read_token(Purpose::AddressDetails, token)?))
    }

    #[crate::boxed]
    pub async fn remove_device(&self, caller: &Caller, id: &str) -> Result<()> {
        let (recipient, is_meant) = (caller.recipient()?, |one: &Address| one.channel == Channel::Push && one.id == id);
        transact!(self, |tx| remove_own(&self.vault, tx, recipient, is_meant, Source::Recipient, self.now()).await)
    }

    /// Ends the pushes to a browser when its user signs out, or when `next` signs in and is somebody else.
    #[crate::boxed]
    pub async fn end_push<'a>(&'a self, token: &str, next: Option<&'a SessionOwner>) -> Result<()> {
        let Some(device) = self.vault.read_token::<Hash>(Purpose::AddressDetails, token) else { return Ok(()) };
        let is_kept =
            |holder, details: &Details| next.is_some_and(|next| next.continues(holder, details.through.as_ref()));
        transact!(self, |tx| remove_everywhere(&self.vault, tx, &device, is_kept, self.now()).await)
    }
}
