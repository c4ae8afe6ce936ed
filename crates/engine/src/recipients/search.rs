use domain::access::Permission;
use domain::request::Loose;
use domain::wire::recipient::{self as wire, RecipientFilter};
use domain::wire::{Page, page_size};
use store::recipients::search::Match;

use super::{Recipient, normalise};
use crate::access::Caller;
use crate::{Engine, Result};

impl Engine {
    /// Addresses are masked for everybody.
    #[crate::boxed]
    pub async fn recipients(&self, caller: &Caller, filter: Loose<RecipientFilter>) -> Result<Page<wire::Recipient>> {
        caller.require(Permission::ReadRecipients)?;
        let Loose { value: RecipientFilter { search, group, limit, cursor }, mut faults } = filter;
        let size = faults.check("/limit", page_size(limit)).unwrap_or_default();
        faults.into_result()?;

        let db = &mut self.store.snapshot().await?;
        let mut wanted = Match::All;
        if let Some(text) = search.as_deref().map(str::trim) {
            let phone = || normalise::phone(text, self.catalogue().install.phone_region);
            let address = normalise::email(text).or_else(|_| phone()).unwrap_or_else(|_| text.to_owned());
            wanted = Match::Whole { id: text, address: self.vault.hash_address(&address) };
            if store::recipients::search::page(db, &wanted, group.as_ref(), None, 1).await?.is_empty() {
                wanted = Match::Part(text);
            }
        }
        let rows = store::recipients::search::page(db, &wanted, group.as_ref(), cursor.as_ref(), size + 1).await?;
        let found = rows.into_iter().map(|row| Ok(Recipient::unseal(&self.vault, row)?.to_wire(false)));
        Ok(Page::cut(found.collect::<Result<_>>()?, size, |recipient| recipient.id.to_string()))
    }
}
