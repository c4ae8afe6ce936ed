//! The link in optional mail.

use domain::OrganisationId;
use domain::template::Category;
use serde::{Deserialize, Serialize};
use store::recipients::RecipientRowId;

use super::Target;
use crate::{Config, Purpose, Vault};

/// The recipient's id (if any) and creation time, the categories, the hash of the email address in hexadecimal,
/// and the organisation. Links from version 0.1 lack the last two.
#[derive(Serialize, Deserialize)]
pub(crate) struct Claims(
    pub Option<RecipientRowId>,
    pub i64,
    pub Vec<Category>,
    #[serde(default)] pub Option<String>,
    #[serde(default)] pub Option<OrganisationId>,
);

pub(crate) fn make_unsubscribe_url(
    vault: &Vault,
    config: &Config,
    organisation: OrganisationId,
    target: &Target,
    address: &str,
    categories: Vec<Category>,
) -> String {
    let (id, created_at) = target.recipient.as_ref().map(|one| (one.id, one.created_at.millis())).unzip();
    let hash = hex::encode(vault.hash_address(organisation, address));
    let claims = Claims(id, created_at.unwrap_or_default(), categories, Some(hash), Some(organisation));
    config.link(&format!("/unsubscribe/{}", vault.token(Purpose::Unsubscribe, &claims)))
}
