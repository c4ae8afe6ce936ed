//! The unsubscribe link in optional mail. Its token only turns mail of its categories off or on, and gives no other
//! access. It never expires, because old mail stays in mailboxes.

use std::collections::BTreeSet;

use domain::preferences::{OptOut, Preferences};
use domain::template::Category;
use domain::view::inbox::UnsubscribePage;
use domain::{Channel, Language, OrganisationId};
use store::Hash;
use store::recipients::{RecipientRowId, addresses};

use crate::delivery::{Claims, opt_outs_at};
use crate::people::{Recipient, load_recipients};
use crate::{Engine, Purpose, Result, unknown_credential};

impl Engine {
    /// Takes no `Caller`: the token is the credential. Changes nothing if `unsubscribe` is `None`.
    #[crate::boxed]
    pub async fn follow_unsubscribe_link(
        &self,
        token: &str,
        unsubscribe: Option<bool>,
        language: Language,
    ) -> Result<UnsubscribePage> {
        let claims: Claims = self.vault.read_token(Purpose::Unsubscribe, token).ok_or_else(unknown_credential)?;
        self.existing(claims.4.unwrap_or(OrganisationId::DEFAULT))
            .await?
            .follow_claims(claims, unsubscribe, language)
            .await
    }

    async fn follow_claims(
        &self,
        claims: Claims,
        unsubscribe: Option<bool>,
        language: Language,
    ) -> Result<UnsubscribePage> {
        let (Claims(id, created_at, categories, hash, _), settings) = (claims, &self.catalogue().settings);
        let (db, hash) = (&mut self.store.reader(), hash.and_then(|hash| hex::decode(hash).ok()));
        let found = load_recipients(&self.vault, db, id.as_slice()).await?.into_values().next();
        let mut recipient = found.filter(|found| found.created_at.millis() == created_at);
        // The recipient may have been erased, or lost in a restore. The link still works if anyone has the address.
        if id.is_some() && recipient.is_none() && addresses::holders(db, hash.as_slice()).await?.is_empty() {
            return Err(unknown_credential());
        }
        if let Some((known, unsubscribe)) = recipient.as_ref().zip(unsubscribe) {
            recipient = Some(self.unsubscribe_recipient(known.id, &categories, unsubscribe).await?.into());
        }
        let mut off =
            recipient.as_ref().map_or_else(|| categories.clone(), |known| off_in(&known.preferences, &categories));
        let own = recipient.as_ref().and_then(|known| known.address_hash(&self.vault, Channel::Email));
        if let Some(one_off) = hash.filter(|hash| Some(hash) != own.as_ref()) {
            let chosen = self.unsubscribe_address(one_off, &categories, unsubscribe).await?;
            off.retain(|&category| chosen.contains(&mail_of(category)));
        }
        let language = recipient.as_ref().and_then(|known| known.locale()).map_or(language, |locale| locale.language());
        let restorable = recipient.map_or_else(|| off.clone(), |known| restorable(&known.preferences, &categories));
        Ok(UnsubscribePage {
            brand: settings.brand.clone(),
            names: settings.categories.clone(),
            language,
            categories,
            off,
            restorable,
        })
    }

    async fn unsubscribe_recipient(
        &self,
        id: RecipientRowId,
        categories: &[Category],
        unsubscribe: bool,
    ) -> Result<Recipient> {
        let change = |recipient: &mut Recipient| {
            let chosen = &mut recipient.preferences;
            if !unsubscribe {
                for category in restorable(chosen, categories) {
                    chosen.opt_outs.remove(&mail_of(category));
                }
                return;
            }
            let newly_off = categories.iter().copied().filter(|&category| chosen.opt_outs.insert(mail_of(category)));
            let newly_off: BTreeSet<Category> = newly_off.collect();
            if !newly_off.is_empty() {
                chosen.last_unsubscribed = newly_off;
            }
        };
        self.change_preferences(id, change).await
    }

    /// Also applies to every recipient who has the address. Returns the address's current opt-outs.
    async fn unsubscribe_address(
        &self,
        hash: Hash,
        categories: &[Category],
        unsubscribe: Option<bool>,
    ) -> Result<BTreeSet<OptOut>> {
        let (db, hashes) = (&mut self.store.reader(), [hash.clone()]);
        if let Some(unsubscribe) = unsubscribe {
            let rows: Vec<(Hash, Category)> = categories.iter().map(|category| (hash.clone(), *category)).collect();
            transact!(self, |tx| Ok(addresses::set_opt_outs(tx, &rows, unsubscribe).await?))?;
            for holder in addresses::holders(db, &hashes).await? {
                self.unsubscribe_recipient(holder, categories, unsubscribe).await?;
            }
        }
        Ok(opt_outs_at(db, &hashes).await?.remove(&hash).unwrap_or_default())
    }
}

fn mail_of(category: Category) -> OptOut {
    OptOut { category, channel: Channel::Email }
}

fn off_in(chosen: &Preferences, categories: &[Category]) -> Vec<Category> {
    categories.iter().copied().filter(|&category| chosen.opt_outs.contains(&mail_of(category))).collect()
}

/// Returns the categories that a link last turned off, or all of them if all were turned off in another way.
fn restorable(chosen: &Preferences, categories: &[Category]) -> Vec<Category> {
    let by_link = Vec::from_iter(categories.iter().copied().filter(|one| chosen.last_unsubscribed.contains(one)));
    if by_link.is_empty() && off_in(chosen, categories) == categories { categories.to_vec() } else { by_link }
}
