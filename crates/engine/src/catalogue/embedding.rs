//! The origins that may embed the inbox, and the secret that signs JWTs.

use domain::{Period, Secret, Time};
use serde::{Deserialize, Serialize};
use store::Reader;

use super::no_longer_valid;
use crate::{Purpose, Result, Vault};

pub(crate) const ORIGINS: &str = "origins";

pub(crate) const SIGNING: &str = "signing";

/// Time for the platform to deploy a new secret.
pub(crate) const PREVIOUS_WORKS_FOR: Period = Period::days(1);

#[derive(Default)]
pub(crate) struct Embedding {
    pub origins: Vec<String>,
    pub signing: Option<Signing>,
}

impl Embedding {
    pub fn secrets(&self, now: Time) -> impl Iterator<Item = &Secret> {
        self.signing.iter().flat_map(move |signing| std::iter::once(&signing.secret).chain(signing.previous_at(now)))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Signing {
    pub secret: Secret,
    pub since: Time,
    pub previous: Option<Secret>,
}

impl Signing {
    pub fn previous_at(&self, now: Time) -> Option<&Secret> {
        self.previous.as_ref().filter(|_| now < self.since + PREVIOUS_WORKS_FOR)
    }
}

pub(super) async fn load_embedding(vault: &Vault, db: &mut Reader) -> Result<Embedding> {
    let origins = store::settings::setting(db, ORIGINS).await?.unwrap_or_default();
    Ok(Embedding { origins, signing: load_signing(vault, db).await? })
}

pub(crate) async fn load_signing(vault: &Vault, db: &mut Reader) -> Result<Option<Signing>> {
    let sealed: Option<String> = store::settings::setting(db, SIGNING).await?.flatten();
    let read = |sealed: String| vault.read_token(Purpose::SigningSecret, &sealed);
    sealed.map(|sealed| read(sealed).ok_or_else(|| no_longer_valid("setting", SIGNING))).transpose()
}
