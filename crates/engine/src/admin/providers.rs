//! The accounts that send on a channel.

mod check;

use std::sync::Arc;

use domain::pause::PauseSubject;
use domain::wire::provider::ProviderRequest;
use domain::wire::{Page, Stored, provider as wire};
use domain::{AuditAction, Code, Loose, Permission, Phrase, Problem};
use store::providers::ProviderRow;

use crate::catalogue::{Provider, find_provider, networks, no_provider};
use crate::delivery::{ProviderHealth, change_health};
use crate::{Caller, Engine, Purpose, Result, audit};

impl Engine {
    #[crate::boxed]
    pub async fn save_provider(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<ProviderRequest>,
    ) -> Result<Stored<wire::Provider>> {
        self.write_provider(caller, name, request, false).await
    }

    /// For the console's form, where an existing name is an error and must not replace that provider.
    #[crate::boxed]
    pub async fn add_provider(
        &self,
        caller: &Caller,
        name: &str,
        mut request: Loose<ProviderRequest>,
    ) -> Result<wire::Provider> {
        self.require(caller, Permission::ManageProviders)?;
        let name: Code = request.faults.check("/name", name.trim().parse()).unwrap_or_default();
        if find_provider(&self.catalogue(), &name).is_ok() {
            request.faults.add("/name", Phrase::new("fault-taken"));
        }
        Ok(self.write_provider(caller, &name, request, true).await?.value)
    }

    async fn write_provider(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<ProviderRequest>,
        must_be_new: bool,
    ) -> Result<Stored<wire::Provider>> {
        let actor = self.require(caller, Permission::ManageProviders)?;
        let old = find_provider(&self.catalogue(), name).ok();
        let provider = Arc::new(self.make_provider(caller, name, request, old.as_deref()).await?);
        let now = self.now();
        let created = transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let created = store::providers::all(tx).await?.iter().all(|row| row.name != *name);
            if must_be_new && !created {
                return Err(Problem::invalid_at("/name", Phrase::new("fault-taken")));
            }
            if let Some(old) = old.as_ref().filter(|old| old.coverage != provider.coverage) {
                store::providers::add_former(tx, &old.coverage).await?;
            }
            store::providers::save(tx, &provider.row).await?;
            change_health(&self.vault, &self.catalogue(), &self.clock, tx, &provider, ProviderHealth::reset).await?;
            audit(tx, now, actor, AuditAction::ProviderSaved, name).await?;
            Ok(created)
        })?;
        self.refresh_catalogue().await?;
        Ok(Stored { value: provider.to_wire(&self.config, &self.catalogue()), created })
    }

    /// Returns the providers in the order in which they are tried.
    pub fn providers(&self, caller: &Caller) -> Result<Page<wire::Provider>> {
        self.require(caller, Permission::ManageProviders)?;
        let catalogue = self.catalogue();
        Ok(Page {
            items: catalogue.providers.iter().map(|provider| provider.to_wire(&self.config, &catalogue)).collect(),
            next: None,
        })
    }

    pub fn provider(&self, caller: &Caller, name: &Code) -> Result<wire::Provider> {
        self.providers(caller)?.items.into_iter().find(|one| one.name == *name).ok_or_else(|| no_provider(name))
    }

    #[crate::boxed]
    pub async fn delete_provider(&self, caller: &Caller, name: &Code) -> Result<()> {
        let (actor, now) = (self.require(caller, Permission::ManageProviders)?, self.now());
        let provider = find_provider(&self.catalogue(), name)?;
        require_lender(caller, &provider)?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            if !store::providers::delete(tx, name).await? {
                return Err(no_provider(name));
            }
            store::providers::add_former(tx, &provider.coverage).await?;
            store::pauses::lift(tx, &[PauseSubject::Provider(name.clone())]).await?;
            audit(tx, now, actor, AuditAction::ProviderDeleted, name).await
        })
    }

    /// Only a provider that an administrator of the whole install saves may connect to a private address.
    async fn make_provider(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<ProviderRequest>,
        old: Option<&Provider>,
    ) -> Result<Provider> {
        let (Loose { value: mut request, faults }, is_trusted) = (request, caller.manages_install());
        if let Some(old) = old {
            require_lender(caller, old)?;
            old.copy_secrets_to(&mut request);
        }
        let sealed_request = self.vault.seal(Purpose::Provider, &request);
        let stored = |old: &Provider| self.vault.unseal(Purpose::Provider, &old.row.sealed_request).ok();
        let unchanged = old.filter(|old| stored(old).as_ref() == Some(&request));
        let updated_at = unchanged.map_or(self.now(), |old| old.row.updated_at);
        let row = ProviderRow {
            organisation: self.organisation_id(),
            name: name.clone(),
            sealed_request,
            updated_at,
            is_trusted,
        };
        let provider = Provider::new(&self.config, row, request, faults)?;
        require_lender(caller, &provider)?;
        if let Some((field, host)) = provider.destination()
            && networks(&self.config, is_trusted).refuses(host).await
        {
            return Err(Problem::invalid_at(format!("/settings/{field}"), Phrase::new("fault-private-address")));
        }
        Ok(provider)
    }
}

/// A lent provider sends other organisations' messages, so only the install's administrators control it.
pub(super) fn require_lender(caller: &Caller, provider: &Provider) -> Result<()> {
    if provider.coverage.shared { caller.require(Permission::ManageInstall).map(drop) } else { Ok(()) }
}
