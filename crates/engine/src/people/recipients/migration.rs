//! Moves the names and addresses that version 0.1 stored into their own rows.
//!
//! Each step moves a batch in one transaction, so the migration resumes after a crash and can run on several nodes.

use domain::address::Source;
use domain::{Channel, OrganisationId, Time};
use serde::Deserialize;
use store::Sealed;
use store::recipients::addresses::{self, AddressRow};
use store::recipients::{RecipientRowId, names, unmoved};

use super::addresses::Addresses;
use crate::people::normalise;
use crate::{Engine, Purpose, Result, Vault};

const RECIPIENTS_AT_ONCE: u32 = 5_000;

#[derive(Deserialize)]
struct Unmoved {
    email: Option<String>,
    phone: Option<String>,
    openid: Option<String>,
    following: Option<(bool, Time)>,
}

impl Engine {
    #[crate::boxed]
    pub(crate) async fn move_addresses(&self) -> Result<()> {
        if !unmoved::any(&mut self.store.reader()).await? {
            return Ok(());
        }
        tracing::info!("moving names and addresses into their own tables, which may take a minute");
        let mut after = Some(RecipientRowId::default());
        while let Some(last) = after {
            after = transact!(self, |tx| {
                let rows = unmoved::take(tx, last, RECIPIENTS_AT_ONCE).await?;
                names::add(tx, rows.iter().filter_map(|row| Some((row.id, row.name.as_deref()?))).collect()).await?;
                let last = rows.last().map(|row| row.id);
                let sealed = rows.into_iter().filter_map(|row| Some((row.id, row.sealed_addresses?)));
                let moved: Vec<_> = sealed.map(|(id, sealed)| (id, rows_of(&self.vault, sealed))).collect();
                addresses::add(tx, moved.iter().map(|(id, rows)| (*id, &rows[..]))).await?;
                Ok(last)
            })?;
        }
        Ok(())
    }
}

fn rows_of(vault: &Vault, sealed: Sealed) -> Vec<AddressRow> {
    let Ok(Unmoved { email, phone, openid, following }) = vault.unseal(Purpose::Addresses, &sealed) else {
        // Keeps the corrupt value, so that messages fail as unreadable instead of being skipped as having no address.
        let (channel, source) = (Channel::Email, Source::Platform);
        return vec![AddressRow {
            channel,
            hash: Vec::new(),
            sealed_value: sealed,
            state: None,
            state_at: None,
            source,
            sealed_details: None,
        }];
    };
    // Version 0.1 kept invisible characters, which make an address undeliverable.
    let email = email.map(|email| if email.is_ascii() { email } else { normalise::email(&email).unwrap_or(email) });
    let mut addresses = Addresses::default();
    addresses.change(Channel::Email, |address| address.value = email);
    addresses.change(Channel::Sms, |address| address.value = phone);
    addresses.change(Channel::Wechat, |address| (address.value, address.following) = (openid, following));
    addresses.seal(vault, OrganisationId::DEFAULT)
}
