//! The link in optional mail. Its token turns the mail of its categories off or on, and opens nothing.

use domain::preferences::OptOut;
use domain::template::Category;
use domain::view::inbox::UnsubscribePage;
use domain::{Channel, Language};
use store::recipients::RecipientRowId;

use crate::access::unknown_credential;
use crate::recipients::Recipient;
use crate::vault::Purpose;
use crate::{Engine, Result};

/// The recipient, when they were created, and the categories. It never expires, since old mail stays in mailboxes.
type Claims = (RecipientRowId, i64, Vec<Category>);

impl Engine {
    pub(crate) fn unsubscribe_url(&self, recipient: &Recipient, categories: Vec<Category>) -> String {
        let claims: Claims = (recipient.id, recipient.created_at.millis(), categories);
        self.link(&format!("/unsubscribe/{}", self.vault.token(Purpose::Unsubscribe, &claims)))
    }

    /// There is no caller: the token is the credential. Without `unsubscribe` it changes nothing.
    #[crate::boxed]
    pub async fn follow_unsubscribe_link(
        &self,
        token: &str,
        unsubscribe: Option<bool>,
        language: Language,
    ) -> Result<UnsubscribePage> {
        let (id, created_at, categories): Claims =
            self.vault.read_token(Purpose::Unsubscribe, token).ok_or_else(unknown_credential)?;
        let catalogue = self.refresh_catalogue().await?;
        let found = self.load_recipients(&mut self.store.reader(), &[id]).await?.remove(&id);
        let found = found.filter(|found| found.created_at.millis() == created_at).ok_or_else(unknown_credential)?;
        let opt_outs = Vec::from_iter(categories.iter().map(|&category| OptOut { category, channel: Channel::Email }));
        let change = |recipient: &mut Recipient| match unsubscribe {
            Some(true) => recipient.preferences.opt_outs.extend(&opt_outs),
            _ => recipient.preferences.opt_outs.retain(|opt_out| !opt_outs.contains(opt_out)),
        };
        let recipient = if unsubscribe.is_some() { self.change_preferences(id, change).await?.into() } else { found };
        Ok(UnsubscribePage {
            brand: catalogue.install.brand.clone(),
            language: recipient.locale.as_ref().map_or(language, |locale| locale.language()),
            unsubscribed: opt_outs.iter().all(|opt_out| recipient.preferences.opt_outs.contains(opt_out)),
            categories,
        })
    }
}
