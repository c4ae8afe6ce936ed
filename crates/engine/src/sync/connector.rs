//! A stored connector with its settings decrypted.

use connectors::Source;
use domain::alert::Cause;
use domain::wire::connector::{self as wire, ConnectorRequest, SyncStatus};
use domain::{Code, Period, Permission, Phrase, Problem, Time};
use store::connectors::ConnectorRow;

use super::lti::Lti;
use crate::catalogue::networks;
use crate::{Caller, Engine, Incident, Purpose, Result};

const EVERY: Period = Period::minutes(30);
const REMIND_BEFORE: [Period; 2] = [Period::hours(24), Period::hours(2)];
/// Long enough to find the person who can make a new token.
const WARN_OF_EXPIRY: Period = Period::days(14);

pub(super) struct Connector {
    pub row: ConnectorRow,
    pub request: ConnectorRequest,
}

impl Connector {
    pub fn every(&self) -> Period {
        self.request.every.unwrap_or(EVERY)
    }

    pub fn remind_before(&self) -> &[Period] {
        self.request.remind_before.as_deref().unwrap_or(&REMIND_BEFORE)
    }

    pub fn is_scheduled(&self) -> bool {
        self.request.enabled != Some(false) && self.request.settings.url.is_some()
    }

    pub fn url(&self) -> Option<url::Url> {
        self.request.settings.url.as_ref()?.parse().ok()
    }
}

pub(super) fn no_connector(name: &str) -> Problem {
    Problem::not_found(Phrase::new("problem-no-connector").with("name", name))
}

impl Engine {
    pub(super) fn open_connector(&self, row: ConnectorRow) -> Result<Connector> {
        Ok(Connector { request: self.vault.unseal(Purpose::Connector, &row.sealed_settings)?, row })
    }

    /// One that fills other organisations is only for the install's administrators.
    pub(super) fn check_access(&self, caller: &Caller, request: &ConnectorRequest) -> Result<()> {
        if request.settings.organisations.is_empty() {
            Ok(())
        } else {
            self.require(caller, Permission::ManageInstall).map(drop)
        }
    }

    pub(super) async fn connector_for(&self, caller: &Caller, name: &Code) -> Result<Connector> {
        self.require(caller, Permission::ManageProviders)?;
        let row = store::connectors::find(&mut self.store.reader(), name).await?;
        let connector = self.open_connector(row.ok_or_else(|| no_connector(name))?)?;
        self.check_access(caller, &connector.request).map(|()| connector)
    }

    pub(super) fn source_of(&self, Connector { row, request }: &Connector) -> Source {
        Source::new(request.kind, request.settings.clone(), networks(&self.config, row.is_trusted))
    }

    pub(super) fn describe_connector(&self, connector: &Connector) -> Result<wire::Connector> {
        let Connector { row, request } = connector;
        let lti: Option<Lti> = self.vault.unseal_optional(Purpose::Lti, &row.sealed_lti)?;
        Ok(wire::Connector {
            name: row.name.clone(),
            kind: request.kind,
            settings: connectors::without_secrets(request.kind, &request.settings),
            host: connector.url().and_then(|url| url.host_str().map(str::to_owned)),
            every: connector.every(),
            remind_before: connector.remind_before().to_vec(),
            remind_after: request.remind_after.clone(),
            enabled: request.enabled != Some(false),
            status: row.status,
            next_sync_at: row.next_at,
            lti: lti.is_some_and(|lti| lti.platform.is_some()),
            updated_at: row.updated_at,
        })
    }

    fn expiry_warned_from(&self, request: &ConnectorRequest) -> Option<Time> {
        request.settings.token_expires.map(|day| day.in_zone(&self.catalogue().settings.zone) - WARN_OF_EXPIRY)
    }

    /// When the connector next has an alert, given how its latest sync ended.
    pub(super) fn alert_from(&self, request: &ConnectorRequest, status: Option<SyncStatus>) -> Option<Time> {
        let is_well = status.is_none_or(|status| status == SyncStatus::Done);
        if is_well { self.expiry_warned_from(request) } else { Some(self.now()) }
    }

    /// The alert conditions of every organisation's connectors.
    pub(crate) async fn connector_troubles(&self, now: Time) -> Result<Vec<Incident>> {
        let (catalogue, mut incidents) = (self.catalogue(), Vec::new());
        for row in store::connectors::in_trouble(&mut self.store.reader(), now).await? {
            let (organisation, connector) = (row.organisation, row.name.clone());
            if catalogue.get(organisation).is_none_or(|owner| owner.is_suspended()) {
                continue;
            }
            let error = self.vault.unseal_optional(Purpose::SyncReport, &row.sealed_error).ok().flatten();
            let cause = match row.status {
                Some(SyncStatus::Failed) => Some(Cause::SyncFailed { connector: connector.clone() }),
                Some(SyncStatus::Held) => Some(Cause::SyncHeld { connector: connector.clone() }),
                Some(SyncStatus::Done) | None => None,
            };
            incidents.extend(cause.zip(error).map(|(cause, detail)| Incident { organisation, cause, detail }));
            if let Ok(Connector { request, .. }) = self.open_connector(row)
                && let Some(day) = request.settings.token_expires
                && self.within(organisation).expiry_warned_from(&request) <= Some(now)
            {
                let detail = Phrase::new("alert-token-expires-detail").with("day", day);
                incidents.push(Incident { organisation, cause: Cause::TokenExpires { connector }, detail });
            }
        }
        Ok(incidents)
    }
}
