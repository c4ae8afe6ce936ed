//! The accounts that send on a channel.

mod check;

use std::sync::Arc;

use domain::pause::PauseSubject;
use domain::provider::kind::Kind;
use domain::wire::provider::ProviderRequest;
use domain::wire::{Page, Stored, provider as wire};
use domain::{AuditAction, Channel, Code, Loose, Permission, Phrase, Problem};
use serde_json::json;
use store::Transaction;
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

    pub fn provider_kinds(&self, caller: &Caller) -> Result<Vec<Kind>> {
        self.require(caller, Permission::ManageProviders)?;
        Ok(channels::VENDORS.iter().map(|vendor| vendor.kind.clone()).collect())
    }

    /// Web Push needs no account, so a new install has it from the start, for every organisation.
    pub(super) async fn add_web_push(&self, tx: &mut Transaction) -> Result<()> {
        let request = Loose::parse(json!({"kind": "web_push", "settings": {}, "shared": true, "concurrency": 32}));
        if self.catalogue().providers_on(Channel::Push).next().is_none() {
            let provider = self
                .make_provider(&self.command_line(), &"web-push".parse().expect("it is a valid code"), request, None)
                .await?;
            store::providers::save(tx, &provider.row).await?;
        }
        Ok(())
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
        let (Loose { value: mut request, mut faults }, is_trusted) = (request, caller.manages_install());
        faults.check("/preset", apply_preset(&mut request));
        if let Some(old) = old {
            require_lender(caller, old)?;
            old.copy_secrets_to(&mut request);
        }
        if let Ok(vendor) = channels::vendor(&request.kind) {
            (vendor.generate)(&mut request.settings);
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
        for (field, host) in provider.destinations() {
            if networks(&self.config, is_trusted).refuses(host).await {
                return Err(Problem::invalid_at(format!("/settings/{field}"), Phrase::new("fault-private-address")));
            }
        }
        Ok(provider)
    }
}

/// A lent provider sends other organisations' messages, so only the install's administrators control it.
pub(super) fn require_lender(caller: &Caller, provider: &Provider) -> Result<()> {
    if provider.coverage.shared { caller.require(Permission::ManageInstall).map(drop) } else { Ok(()) }
}

/// Fills in what the request omits. The preset's name is not stored, so a later release changes no provider.
fn apply_preset(request: &mut ProviderRequest) -> std::result::Result<(), Phrase> {
    let (Some(name), Ok(vendor)) = (request.preset.take(), channels::vendor(&request.kind)) else { return Ok(()) };
    let names = || Vec::from_iter(vendor.kind.presets.iter().map(|preset| &*preset.name)).join(", ");
    let preset = vendor.kind.presets.iter().find(|preset| preset.name == name);
    let preset = preset.ok_or_else(|| {
        if vendor.kind.presets.is_empty() {
            Phrase::new("fault-unknown-field")
        } else {
            Phrase::new("fault-one-of").with("words", names())
        }
    })?;
    let preset = Loose::<ProviderRequest>::parse(preset.request.clone()).value;
    preset.settings.into_iter().for_each(|(key, value)| _ = request.settings.entry(key).or_insert(value));
    request.rate = request.rate.or(preset.rate);
    request.daily_quota = request.daily_quota.or(preset.daily_quota);
    request.concurrency = request.concurrency.or(preset.concurrency);
    Ok(())
}
