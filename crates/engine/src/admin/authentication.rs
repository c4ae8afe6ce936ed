//! The only place where a key, a session or a token becomes a [`Caller`].

use domain::{Language, OrganisationId, Phrase};
use sha2::{Digest, Sha256};
use store::Hash;

use super::keys::PREFIX;
use crate::catalogue::Catalogue;
use crate::{Caller, Engine, Identity, Result, forbidden};

#[derive(Clone, Copy)]
pub enum Credential<'a> {
    /// An API key or a recipient token.
    Bearer(&'a str),
    Session(&'a str),
}

impl Engine {
    /// `organisation` is the key of the organisation that the request named, and `language` the one that it asked for.
    #[crate::boxed]
    pub async fn authenticate<'a>(
        &'a self,
        credential: Credential<'a>,
        organisation: Option<&'a str>,
        language: Option<Language>,
    ) -> Result<Caller> {
        let catalogue = self.refresh_catalogue().await?;
        let caller = match credential {
            Credential::Bearer(key) if key.starts_with(PREFIX) => {
                self.key_caller(&catalogue, key, organisation).await?
            }
            Credential::Bearer(token) => self.token_caller(token, organisation).await?,
            Credential::Session(id) => self.session_caller(id, organisation).await?,
        };
        Ok(Caller { language: language.unwrap_or(caller.language), ..caller })
    }

    /// Returns the caller for one broker message. Refreshes the catalogue first, so that all earlier changes apply.
    #[crate::boxed]
    pub async fn broker<'a>(&'a self, organisation: Option<&'a str>) -> Result<Caller> {
        let catalogue = self.refresh_catalogue().await?;
        Ok(caller_in(&catalogue, named_or_default(&catalogue, organisation)?, Identity::Broker, false))
    }

    pub fn command_line(&self) -> Caller {
        caller_in(&self.catalogue(), self.organisation_id(), Identity::CommandLine, true)
    }

    pub fn has_one_organisation(&self) -> bool {
        self.catalogue().is_alone()
    }

    /// The handle for a command that was given an organisation's key.
    pub fn for_command(&self, organisation: Option<&str>) -> Result<Self> {
        Ok(self.within(named_or_default(&self.catalogue(), organisation)?))
    }
}

pub(super) fn caller_in(
    catalogue: &Catalogue,
    organisation: OrganisationId,
    identity: Identity,
    spans_install: bool,
) -> Caller {
    Caller {
        identity,
        organisation,
        spans_install,
        address: None,
        language: catalogue.of(organisation).settings.locale.language(),
    }
}

pub(super) fn named_or_default(catalogue: &Catalogue, key: Option<&str>) -> Result<OrganisationId> {
    key.map_or(Ok(OrganisationId::DEFAULT), |key| Ok(catalogue.named(key)?.id()))
}

/// For a credential of one organisation. The error is the same whether or not the other organisation exists.
pub(super) fn confined_to(catalogue: &Catalogue, own: OrganisationId, named: Option<&str>) -> Result<OrganisationId> {
    let is_own = named.is_none_or(|key| *catalogue.of(own).row.key == *key);
    is_own.then_some(own).ok_or_else(|| forbidden(Phrase::new("problem-other-organisation")))
}

/// API keys and session ids are random, so a fast, unkeyed hash is safe for storing them.
pub(super) fn digest(secret: &str) -> Hash {
    Sha256::digest(secret).to_vec()
}
