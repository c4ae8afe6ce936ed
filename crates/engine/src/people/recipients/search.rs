use domain::text::clean;
use domain::wire::recipient::RecipientFilter;
use domain::wire::{Page, page_size, recipient as wire};
use domain::{Loose, Permission, PlatformId};
use store::recipients::RecipientRowId;
use store::recipients::search::Match;
use store::{Hash, Reader};

use crate::catalogue::Catalogue;
use crate::people::{Recipient, normalise};
use crate::{Caller, Engine, Result, Vault};

impl Engine {
    #[crate::boxed]
    pub async fn count_recipients(&self, caller: &Caller) -> Result<u64> {
        self.require(caller, Permission::ReadRecipients)?;
        Ok(store::recipients::search::count(&mut self.store.reader()).await?)
    }

    /// Addresses are masked for every caller.
    #[crate::boxed]
    pub async fn recipients(&self, caller: &Caller, filter: Loose<RecipientFilter>) -> Result<Page<wire::Recipient>> {
        self.require(caller, Permission::ReadRecipients)?;
        let Loose { value: RecipientFilter { search, group, limit, cursor }, mut faults } = filter;
        let size = faults.check("/limit", page_size(limit)).unwrap_or_default();
        faults.into_result()?;

        let db = &mut self.store.snapshot().await?;
        let mut wanted = Match::All;
        if let Some(text) = search.as_deref().map(str::trim) {
            wanted = Match::Among(recipients_with(&self.vault, &self.catalogue(), db, text).await?.0);
            if store::recipients::search::page(db, &wanted, group.as_ref(), None, 1).await?.is_empty() {
                wanted = Match::Part(text);
            }
        }
        let rows = store::recipients::search::page(db, &wanted, group.as_ref(), cursor.as_ref(), size + 1).await?;
        let found = rows.into_iter().map(|row| Ok(Recipient::unseal(&self.vault, row)?.to_wire(false)));
        Ok(Page::cut(found.collect::<Result<_>>()?, size, |recipient| recipient.id.to_string()))
    }
}

/// Returns the recipients whose full id or address is `text`, in any format, and the address hashes that were tried.
pub(crate) async fn recipients_with(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    text: &str,
) -> Result<(Vec<RecipientRowId>, Vec<Hash>)> {
    let forms = normalise::address_forms(text, catalogue.settings.phone_region);
    let hashes: Vec<Hash> = forms.iter().map(|address| vault.hash_address(catalogue.id(), address)).collect();
    let ids: Vec<PlatformId> = [text, &clean(text)].iter().filter_map(|id| id.parse().ok()).collect();
    let mut found = Vec::from_iter(store::recipients::find(db, &Vec::from_iter(&ids)).await?.iter().map(|row| row.id));
    found.extend(store::recipients::addresses::holders(db, &hashes).await?);
    Ok((found, hashes))
}
