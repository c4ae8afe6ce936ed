//! Making, changing, listing and deleting connectors.

use domain::wire::connector::{self as wire, ConnectorRequest};
use domain::wire::{Page, Stored};
use domain::{Actor, AuditAction, Code, Faults, Loose, Period, Permission, Phrase, Problem, Time};
use store::connectors::ConnectorRow;
use store::synced::{self, Kind};

use super::connector::Connector;
use super::deadlines::business_key;
use crate::catalogue::networks;
use crate::delivery::resolve_audience;
use crate::intake::check_offsets;
use crate::{Caller, Engine, Purpose, Result, audit};

const MOST_CONNECTORS: usize = 200;
const EVERY: std::ops::RangeInclusive<Period> = Period::seconds(1)..=Period::days(7);
/// Time to make a dry run first, or to correct a slip.
const FIRST_SYNC_AFTER: Period = Period::minutes(1);

/// What a save expects to be stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    Anything,
    Nothing,
    /// The connector as it was saved at this time.
    SavedAt(Time),
}

impl Engine {
    #[crate::boxed]
    pub async fn connectors(&self, caller: &Caller) -> Result<Page<wire::Connector>> {
        self.require(caller, Permission::ManageProviders)?;
        let mut items = Vec::new();
        for row in store::connectors::all(&mut self.store.reader()).await? {
            let connector = self.open_connector(row)?;
            if self.check_access(caller, &connector.request).is_ok() {
                items.push(self.describe_connector(&connector)?);
            }
        }
        Ok(Page { items, next: None })
    }

    #[crate::boxed]
    pub async fn connector(&self, caller: &Caller, name: &Code) -> Result<wire::Connector> {
        self.describe_connector(&self.connector_for(caller, name).await?)
    }

    #[crate::boxed]
    pub async fn save_connector(
        &self,
        caller: &Caller,
        name: &str,
        request: Loose<ConnectorRequest>,
        expected: Expected,
    ) -> Result<Stored<wire::Connector>> {
        let actor = self.require(caller, Permission::ManageProviders)?;
        let Loose { value: mut request, mut faults } = request;
        self.check_access(caller, &request)?;
        let name: Code = faults.check("/name", name.trim().parse()).unwrap_or_default();
        let old = store::connectors::find(&mut self.store.reader(), &name)
            .await?
            .map(|row| self.open_connector(row))
            .transpose()?;
        let saved_at = old.as_ref().map(|old| old.row.updated_at);
        match (&old, expected) {
            (Some(_), Expected::Nothing) => faults.add("/name", Phrase::new("fault-taken")),
            (_, Expected::SavedAt(seen)) if saved_at != Some(seen) => return Err(Problem::changed_meanwhile()),
            (Some(old), _) => self.continue_from(caller, old, &mut request, &mut faults).await?,
            (None, _) => {}
        }
        self.check_connector(caller, &mut request, faults).await?;
        let (created, row) = (
            old.is_none(),
            ConnectorRow { name: name.clone(), is_trusted: caller.manages_install(), ..ConnectorRow::default() },
        );
        self.store_connector(actor, old, Connector { row, request }).await?;
        Ok(Stored { value: self.connector(caller, &name).await?, created })
    }

    /// Of `new.row`, only the name and the trust are used.
    #[crate::boxed]
    async fn store_connector(&self, actor: Actor, old: Option<Connector>, new: Connector) -> Result<()> {
        let (old, now, name) = (old.as_ref(), self.now(), &new.row.name);
        if old.is_some_and(|old| old.request == new.request && old.row.is_trusted == new.row.is_trusted) {
            return Ok(());
        }
        let origin = |one: &Connector| one.url().map(|url| url.origin());
        let news = |Connector { request, .. }: &Connector| (request.settings.tell, request.settings.courses.clone());
        transact!(self, |tx| {
            store::settings::lock(tx).await?;
            let stored = store::connectors::lock(tx, name).await?;
            if stored.as_ref().map(|row| row.updated_at) != old.map(|old| old.row.updated_at) {
                return Err(Problem::changed_meanwhile());
            } else if stored.is_none() && store::connectors::all(tx).await?.len() >= MOST_CONNECTORS {
                return Err(Problem::invalid_at(
                    "/name",
                    Phrase::new("fault-too-many-connectors").count("max", MOST_CONNECTORS),
                ));
            }
            let stored = stored.unwrap_or_default();
            let row = ConnectorRow {
                name: name.clone(),
                sealed_settings: self.vault.seal(Purpose::Connector, &new.request),
                is_trusted: new.row.is_trusted,
                updated_at: now,
                next_at: new.is_scheduled().then_some(now + FIRST_SYNC_AFTER.min(new.every())),
                alert_from: self.alert_from(&new.request, stored.status),
                sealed_lti: stored.sealed_lti.filter(|_| old.and_then(origin) == origin(&new)),
                ..stored
            };
            store::connectors::save(tx, &row).await?;
            // News that came while it was not read must not be told now.
            if old.is_some_and(|old| news(old) != news(&new) || (new.is_scheduled() && !old.is_scheduled())) {
                synced::forget_feeds(tx, row.id).await?;
            }
            audit(tx, now, actor, AuditAction::ConnectorSaved, name).await
        })
    }

    /// Fills in what a request left out, and refuses changes that would mix two sources.
    async fn continue_from(
        &self,
        caller: &Caller,
        old: &Connector,
        request: &mut ConnectorRequest,
        faults: &mut Faults,
    ) -> Result<()> {
        self.check_access(caller, &old.request)?;
        request.enabled = request.enabled.or(old.request.enabled);
        if request.kind != old.request.kind {
            faults.add("/kind", Phrase::new("fault-fixed"));
            return Ok(());
        }
        connectors::keep_secrets(request.kind, &mut request.settings, &old.request.settings);
        let prefix = request.settings.prefix.as_deref().map(str::trim).filter(|prefix| !prefix.is_empty());
        if prefix != old.request.settings.prefix.as_deref() && synced::any(&mut self.store.reader(), old.row.id).await?
        {
            faults.add("/settings/prefix", Phrase::new("fault-fixed"));
        }
        Ok(())
    }

    async fn check_connector(&self, caller: &Caller, request: &mut ConnectorRequest, mut faults: Faults) -> Result<()> {
        connectors::check_settings(request.kind, &mut request.settings, &mut faults);
        check_offsets(
            request.remind_before.as_mut().unwrap_or(&mut Vec::new()),
            &mut request.remind_after,
            &mut faults,
        );
        if !request.remind_after.is_empty() && !request.kind.is_platform() {
            faults.add("/remind_after", Phrase::new("fault-not-for-this-kind"));
        }
        if request.every.is_some_and(|every| !EVERY.contains(&every)) {
            faults.add("/every", Phrase::new("fault-between").with("min", EVERY.start()).with("max", EVERY.end()));
        }
        let (settings, mut of_groups) = (&request.settings, Faults::default());
        for (pointer, url) in [("/settings/url", &settings.url), ("/settings/token_url", &settings.token_url)] {
            if let Some(url) = url.as_ref().filter(|_| !faults.covers(pointer))
                && networks(&self.config, caller.manages_install()).refuses(url).await
            {
                faults.add(pointer, Phrase::new("fault-private-address"));
            }
        }
        resolve_audience(&self.store, &settings.groups, false, &mut of_groups).await?;
        faults.add_all("/settings", of_groups);
        for key in settings.organisations.values() {
            faults.check(
                "/settings/organisations",
                self.catalogue().named(key).map(drop).map_err(|problem| problem.detail),
            );
        }
        faults.into_result()
    }

    /// Starts or stops the schedule.
    #[crate::boxed]
    pub async fn enable_connector(&self, caller: &Caller, name: &Code, enabled: bool) -> Result<()> {
        let (actor, old) =
            (self.require(caller, Permission::ManageProviders)?, self.connector_for(caller, name).await?);
        let enabled = if enabled { old.request.enabled.map(|_| true) } else { Some(false) };
        let new = Connector { row: old.row.clone(), request: ConnectorRequest { enabled, ..old.request.clone() } };
        self.store_connector(actor, Some(old), new).await
    }

    /// Its people and groups stay. Its deadlines would no longer follow the source, so they are cancelled, with no notice.
    #[crate::boxed]
    pub async fn delete_connector(&self, caller: &Caller, name: &Code) -> Result<()> {
        let (actor, Connector { row, .. }) =
            (self.require(caller, Permission::ManageProviders)?, self.connector_for(caller, name).await?);
        // First, so that no sync adds a deadline meanwhile.
        transact!(self, |tx| Ok(store::connectors::save(tx, &ConnectorRow { next_at: None, ..row.clone() }).await?))?;
        let owned = synced::all(&mut self.store.reader(), row.id, Kind::Deadline).await?;
        for key in
            Vec::from_iter(owned.iter().filter(|one| one.row_id.is_some()).filter_map(|one| business_key(&one.key)))
        {
            let cancelled = transact!(self, |tx| {
                let Some(deadline) = store::deadlines::lock(tx, (&key.0, &key.1)).await? else { return Ok(None) };
                let is_over = deadline.at + domain::limits::OVERDUE < self.now();
                if deadline.cancelled || is_over {
                    Ok(None)
                } else {
                    self.store_cancellation(tx, deadline, false).await.map(Some)
                }
            })?;
            if let Some(deadline) = cancelled {
                self.sweep_after(&deadline).await?;
            }
        }
        transact!(self, |tx| {
            store::connectors::delete(tx, row.id).await?;
            audit(tx, self.now(), actor, AuditAction::ConnectorDeleted, name).await
        })
    }
}
