//! Where alerts go.

use domain::wire::alert::{AlertTarget, AlertTargetRequest, AlertTest};
use domain::wire::{Page, Stored};
use domain::{AuditAction, Code, Faults, Loose, Permission, Phrase, Problem};
use i18n::say;
use store::Store;
use store::alerts::targets::{self, TargetRow};

use super::destination::Destination;
use super::wording::Notice;
use crate::catalogue::{networks, no_longer_valid};
use crate::{Caller, Engine, Purpose, Result, Vault, audit};

impl Engine {
    #[crate::boxed]
    pub async fn alert_targets(&self, caller: &Caller) -> Result<Page<AlertTarget>> {
        self.require(caller, Permission::ManageProviders)?;
        let rows = targets::all(&mut self.store.reader()).await?;
        Ok(Page { items: rows.iter().map(|row| self.describe_target(row, caller)).collect::<Result<_>>()?, next: None })
    }

    #[crate::boxed]
    pub async fn alert_target(&self, caller: &Caller, name: &Code) -> Result<AlertTarget> {
        self.require(caller, Permission::ManageProviders)?;
        self.describe_target(&find_target(&self.store, name).await?, caller)
    }

    #[crate::boxed]
    pub async fn save_alert_target(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<AlertTargetRequest>,
    ) -> Result<Stored<AlertTarget>> {
        self.write_alert_target(caller, name, request, false).await
    }

    /// For the console's form, where an existing name is an error and must not replace that target.
    #[crate::boxed]
    pub async fn add_alert_target(
        &self,
        caller: &Caller,
        name: &str,
        mut request: Loose<AlertTargetRequest>,
    ) -> Result<()> {
        self.require(caller, Permission::ManageProviders)?;
        let name: Code = request.faults.check("/name", name.trim().parse()).unwrap_or_default();
        if targets::find(&mut self.store.reader(), &name).await?.is_some() {
            request.faults.add("/name", Phrase::new("fault-taken"));
        }
        self.write_alert_target(caller, &name, request, true).await.map(drop)
    }

    async fn write_alert_target(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<AlertTargetRequest>,
        must_be_new: bool,
    ) -> Result<Stored<AlertTarget>> {
        let (actor, now) = (self.require(caller, Permission::ManageProviders)?, self.now());
        let Loose { value: mut request, faults } = request;
        let old = targets::find(&mut self.store.reader(), name).await?;
        if let Some(old) = old.as_ref().filter(|_| request.settings.url.is_none()) {
            let old = target_request(&self.vault, old)?;
            if old.kind == request.kind {
                request.settings.url = old.settings.url;
                request.settings.secret = request.settings.secret.or(old.settings.secret);
            }
        }
        let (is_trusted, url) = (caller.manages_install(), request.settings.url.as_ref());
        Destination::new(&request, &networks(&self.config, is_trusted), faults)?;
        if let Some(url) = url
            && networks(&self.config, is_trusted).refuses(url.expose().trim()).await
        {
            return Err(Problem::invalid_at("/settings/url", Phrase::new("fault-private-address")));
        }
        let sealed_request = self.vault.seal(Purpose::AlertTarget, &request);
        let unchanged = old.filter(|old| target_request(&self.vault, old).is_ok_and(|old| old == request));
        let updated_at = unchanged.map_or(now, |old| old.updated_at);
        let row = TargetRow { name: name.clone(), sealed_request, updated_at, sealed_error: None, is_trusted };
        let created = transact!(self, |tx| {
            let created = targets::add(tx, &row).await?;
            if must_be_new && !created {
                return Err(Problem::invalid_at("/name", Phrase::new("fault-taken")));
            }
            if !created {
                targets::replace(tx, &row).await?;
            }
            audit(tx, now, actor, AuditAction::AlertTargetSaved, name).await?;
            Ok(created)
        })?;
        Ok(Stored { value: self.describe_target(&row, caller)?, created })
    }

    #[crate::boxed]
    pub async fn delete_alert_target(&self, caller: &Caller, name: &Code) -> Result<()> {
        let actor = self.require(caller, Permission::ManageProviders)?;
        transact!(self, |tx| {
            if !targets::delete(tx, name).await? {
                return Err(no_target(name));
            }
            audit(tx, self.now(), actor, AuditAction::AlertTargetDeleted, name).await
        })
    }

    #[crate::boxed]
    pub async fn test_alert_target(&self, caller: &Caller, name: &Code) -> Result<AlertTest> {
        self.require(caller, Permission::ManageProviders)?;
        let (destination, language) =
            (self.destination_of(&find_target(&self.store, name).await?)?, self.default_language());
        let notice = Notice {
            heading: say(language, &Phrase::new("alert-test")),
            text: format!(
                "{}\n{}",
                say(language, &Phrase::new("alert-test-text")),
                self.catalogue().console_link(&self.config, "/console/alerts")
            ),
        };
        let (sent, error) = self.send_notices(name, &destination, &[notice], &[]).await?;
        Ok(AlertTest { sent, error: error.map(|error| say(caller.language(), &error)) })
    }

    pub(super) fn destination_of(&self, row: &TargetRow) -> Result<Destination> {
        let (request, networks) = (target_request(&self.vault, row)?, networks(&self.config, row.is_trusted));
        Destination::new(&request, &networks, Faults::default()).map_err(|_| no_longer_valid("alert target", &row.name))
    }

    fn describe_target(&self, row: &TargetRow, caller: &Caller) -> Result<AlertTarget> {
        let error: Option<Phrase> = self.vault.unseal_optional(Purpose::AttemptError, &row.sealed_error)?;
        Ok(AlertTarget {
            name: row.name.clone(),
            kind: target_request(&self.vault, row)?.kind,
            destination: self.destination_of(row)?.masked(),
            last_error: error.map(|error| say(caller.language(), &error)),
            updated_at: row.updated_at,
        })
    }
}

fn target_request(vault: &Vault, row: &TargetRow) -> Result<AlertTargetRequest> {
    vault.unseal(Purpose::AlertTarget, &row.sealed_request)
}

async fn find_target(store: &Store, name: &Code) -> Result<TargetRow> {
    targets::find(&mut store.reader(), name).await?.ok_or_else(|| no_target(name))
}

fn no_target(name: &Code) -> Problem {
    Problem::not_found(Phrase::new("problem-no-alert-target").with("name", name))
}
