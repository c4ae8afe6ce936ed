//! Settings for embedding the inbox in a platform's pages: the allowed origins and the JWT signing secret.

use domain::view::install::EmbeddingPage;
use domain::{AuditAction, Faults, Permission, Phrase, Secret};
use store::Transaction;
use url::Url;

use crate::catalogue::{Embedding, ORIGINS, PREVIOUS_WORKS_FOR, SIGNING, Signing, load_signing};
use crate::{Caller, Engine, Purpose, Result, Vault, audit, random_token};

const MOST_ORIGINS: usize = 100;

impl Engine {
    /// For a restore, so that a replaced or removed secret stays invalid. Removes the secret if this database's keys
    /// cannot decrypt the newer one.
    pub(crate) async fn adopt_signing_secret(&self, sealed: Option<&str>) -> Result<()> {
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let signing = sealed.and_then(|sealed| self.vault.read_token(Purpose::SigningSecret, sealed));
            store_signing(&self.vault, tx, signing).await
        })
    }

    /// Whether pages of this origin may call the inbox's routes. A preflight has no token, so any organisation's list counts.
    #[crate::boxed]
    pub async fn allows_origin(&self, origin: &str) -> bool {
        let catalogue = self.refresh_catalogue().await.unwrap_or_else(|_| self.catalogue());
        catalogue.any_allows_origin(origin)
    }

    pub fn embedding(&self, caller: &Caller) -> Result<EmbeddingPage> {
        self.require(caller, Permission::ManageSettings)?;
        let Embedding { origins, signing } = &*self.catalogue().settings.embedding;
        let with_previous = signing.as_ref().filter(|signing| signing.previous_at(self.now()).is_some());
        Ok(EmbeddingPage {
            public_url: self.link(""),
            origins: origins.clone(),
            secret_since: signing.as_ref().map(|signing| signing.since),
            previous_until: with_previous.map(|signing| signing.since + PREVIOUS_WORKS_FOR),
        })
    }

    /// `text` holds URLs separated by white space or commas. Only the origin of each URL is kept.
    #[crate::boxed]
    pub async fn save_origins(&self, caller: &Caller, text: &str) -> Result<()> {
        let actor = self.require(caller, Permission::ManageSettings)?;
        let typed = text.split(|c: char| c.is_whitespace() || c == ',').filter(|each| !each.is_empty());
        let (typed, mut faults) = (Vec::from_iter(typed.take(MOST_ORIGINS + 1)), Faults::default());
        if typed.len() > MOST_ORIGINS {
            faults.add("/origins", Phrase::new("fault-too-many").count("max", MOST_ORIGINS));
        }
        let mut origins: Vec<String> = typed.iter().filter_map(|each| faults.check("/origins", origin(each))).collect();
        faults.into_result()?;
        origins.sort();
        origins.dedup();
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            store::settings::set(tx, ORIGINS, &origins).await?;
            audit(tx, self.now(), actor, AuditAction::OriginsChanged, origins.join(" ")).await
        })
    }

    /// The new secret is shown only once. The previous secret works for one more day.
    #[crate::boxed]
    pub async fn make_signing_secret(&self, caller: &Caller) -> Result<Secret> {
        let (actor, now) = (self.require(caller, Permission::ManageAccess)?, self.now());
        let secret = Secret::from(random_token());
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let previous = load_signing(&self.vault, tx).await?.map(|signing| signing.secret);
            store_signing(&self.vault, tx, Some(Signing { secret: secret.clone(), since: now, previous })).await?;
            audit(tx, now, actor, AuditAction::SigningSecretMade, "").await
        })?;
        Ok(secret)
    }

    /// All JWTs are rejected from the next request onwards. The secret may have leaked, so sessions from tokens end too.
    #[crate::boxed]
    pub async fn remove_signing_secret(&self, caller: &Caller) -> Result<()> {
        let actor = self.require(caller, Permission::ManageAccess)?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            store_signing(&self.vault, tx, None).await?;
            store::access::sessions::end_all_from_tokens(tx).await?;
            audit(tx, self.now(), actor, AuditAction::SigningSecretRemoved, "").await
        })
    }
}

async fn store_signing(vault: &Vault, tx: &mut Transaction, signing: Option<Signing>) -> Result<()> {
    let sealed = signing.map(|signing| vault.token(Purpose::SigningSecret, &signing));
    Ok(store::settings::set(tx, SIGNING, &sealed).await?)
}

pub(crate) async fn reseal_signing_secret(vault: &Vault, tx: &mut Transaction) -> Result<()> {
    let signing = load_signing(vault, tx).await?;
    store_signing(vault, tx, signing).await
}

fn origin(typed: &str) -> std::result::Result<String, Phrase> {
    let is_plain = |url: &Url| url.host_str().is_some_and(|host| host.len() < 256 && !host.contains('*'));
    let url = Url::parse(typed).ok().filter(|url| ["http", "https"].contains(&url.scheme())).filter(is_plain);
    let refusal = || Phrase::new("fault-origin").with("typed", String::from_iter(typed.chars().take(80)));
    url.map(|url| url.origin().ascii_serialization()).ok_or_else(refusal)
}
