//! Starting syncs, by a call or by the schedule, and reading how they went.

use std::fs::File;
use std::time::Duration;

use connectors::Scope;
use domain::view::connector::ConnectorPage;
use domain::wire::Page;
use domain::wire::connector::{ConnectorKind, ConnectorTest, SyncRequest, SyncResult};
use domain::{Actor, Code, Language, Loose, Period, Permission, Phrase, Problem};
use store::connectors::{ConnectorRow, ConnectorRowId};

use super::connector::{Connector, no_connector};
use super::review::Report;
use super::run::{Input, Run};
use crate::{Caller, Engine, Purpose, Result};

/// On one node. More than one, so that a slow source delays no other organisation's.
const SYNCS_AT_ONCE: usize = 4;
const READ_WHOLE_EVERY: Period = Period::hours(24);
const LOOK_AGAIN_EVERY: Duration = Duration::from_millis(200);
/// How long a call waits for another sync to end.
const MOST_LOOKS: u32 = 3_000;

impl Engine {
    /// Reads the whole source, and answers when the sync has ended.
    #[crate::boxed]
    pub async fn sync_connector(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<SyncRequest>,
    ) -> Result<SyncResult> {
        let (actor, connector) = self.to_sync(caller, name).await?;
        self.sync_now(caller, actor, connector, Input::Source(Scope::Whole), request.checked()?).await
    }

    /// `file` is a OneRoster ZIP. It is awaited only after the permission check.
    pub async fn upload_to_connector(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<SyncRequest>,
        file: impl Future<Output = Result<File>>,
    ) -> Result<SyncResult> {
        let (actor, connector) = self.to_sync(caller, name).await?;
        let (file, request) = (file.await?, request.checked()?);
        if connector.request.kind != ConnectorKind::Oneroster {
            return Err(Problem::conflict(Phrase::new("problem-takes-no-uploads")));
        }
        self.sync_now(caller, actor, connector, Input::Upload(file), request).await
    }

    async fn to_sync(&self, caller: &Caller, name: &Code) -> Result<(Actor, Connector)> {
        let found = (self.require(caller, Permission::ManageProviders)?, self.connector_for(caller, name).await?);
        self.require_not_suspended().map(|()| found)
    }

    #[crate::boxed]
    async fn sync_now(
        &self,
        caller: &Caller,
        actor: Actor,
        connector: Connector,
        input: Input,
        request: SyncRequest,
    ) -> Result<SyncResult> {
        if matches!(input, Input::Source(_)) && connector.url().is_none() {
            return Err(Problem::conflict(Phrase::new("sync-only-uploads")));
        } else if request.dry_run {
            return Ok(Run::new(self, connector, None).sync(input, &request, actor).await?.in_words(caller.language()));
        }
        for _ in 0..MOST_LOOKS {
            if let Some(run) = self.take_lease(connector.row.id).await? {
                self.check_access(caller, &run.connector.request)?;
                return Ok(run.sync(input, &request, actor).await?.in_words(caller.language()));
            }
            store::connectors::by_row_id(&mut self.store.reader(), connector.row.id)
                .await?
                .ok_or_else(|| no_connector(&connector.row.name))?;
            tokio::time::sleep(LOOK_AGAIN_EVERY).await;
        }
        Err(is_running())
    }

    /// For the console, which shows the progress and then the log. So a dry run is logged too.
    #[crate::boxed]
    pub async fn start_sync(&self, caller: &Caller, name: &Code, request: SyncRequest) -> Result<()> {
        let (actor, connector) = self.to_sync(caller, name).await?;
        let run = self.take_lease(connector.row.id).await?.ok_or_else(is_running)?;
        self.syncs.spawn(async move { run.sync(Input::Source(Scope::Whole), &request, actor).await });
        Ok(())
    }

    async fn take_lease(&self, id: ConnectorRowId) -> Result<Option<Run>> {
        let (token, now) = (rand::random(), self.now());
        let row =
            transact!(self, |tx| Ok(store::connectors::lease(tx, id, token, now, now + self.config.lease).await?))?;
        row.map(|row| Ok(Run::new(self, self.open_connector(row)?, Some(token)))).transpose()
    }

    /// Returns whether one was due. It runs in a task of its own.
    #[crate::boxed]
    pub(crate) async fn start_due_sync(&self) -> Result<bool> {
        let due = store::connectors::due(&mut self.store.reader(), self.now()).await?;
        let Some(ConnectorRow { id, organisation, .. }) = due.filter(|_| self.syncs.len() < SYNCS_AT_ONCE) else {
            return Ok(false);
        };
        self.refresh_catalogue().await?;
        let (engine, token, now) = (self.within(organisation), rand::random(), self.now());
        let leased = transact!(engine, |tx| {
            // Another node may have run it meanwhile. The lease of a suspended organisation's is left to lapse.
            let is_due =
                store::connectors::by_row_id(tx, id).await?.is_some_and(|row| row.next_at.is_some_and(|at| at <= now));
            Ok(if is_due { store::connectors::lease(tx, id, token, now, now + self.config.lease).await? } else { None })
        })?;
        if let Some(row) = leased.filter(|_| !engine.catalogue().is_suspended()) {
            let is_whole_recent = row.read_whole_at.is_some_and(|at| now < at + READ_WHOLE_EVERY);
            let scope = row.read_at.filter(|_| is_whole_recent).map_or(Scope::Whole, Scope::ChangesSince);
            let run = Run::new(&engine, engine.open_connector(row)?, Some(token));
            self.syncs
                .spawn(async move { run.sync(Input::Source(scope), &SyncRequest::default(), Actor::Belfry).await });
        }
        Ok(true)
    }

    /// Reads a little of everything, and stores nothing.
    #[crate::boxed]
    pub async fn test_connector(&self, caller: &Caller, name: &Code) -> Result<ConnectorTest> {
        let run = Run::new(self, self.connector_for(caller, name).await?, None);
        let (errors, warnings, courses) = match run.source.read(&run.blank_request(Scope::Sample)).await {
            Ok(model) => (model.errors, model.warnings, model.courses),
            Err(failure) => (vec![failure.detail], Vec::new(), Vec::new()),
        };
        let language = caller.language();
        Ok(ConnectorTest {
            works: errors.is_empty(),
            errors: say_all(language, &errors),
            warnings: say_all(language, &warnings),
            courses,
        })
    }

    /// Newest first.
    #[crate::boxed]
    pub async fn syncs_of(&self, caller: &Caller, name: &Code) -> Result<Page<SyncResult>> {
        Ok(Page { items: self.connector_page(caller, name).await?.syncs, next: None })
    }

    #[crate::boxed]
    pub async fn connector_page(&self, caller: &Caller, name: &Code) -> Result<ConnectorPage> {
        let connector = self.connector_for(caller, name).await?;
        let (row, mut syncs) = (&connector.row, Vec::new());
        for sealed in store::connectors::reports(&mut self.store.reader(), row.id).await? {
            syncs.push(self.vault.unseal::<Report>(Purpose::SyncReport, &sealed)?.in_words(caller.language()));
        }
        let progress = (row.lease_until > Some(self.now())).then(|| row.progress.clone().unwrap_or_default().0);
        Ok(ConnectorPage { connector: self.describe_connector(&connector)?, progress, syncs })
    }
}

fn is_running() -> Problem {
    Problem::conflict(Phrase::new("problem-sync-running"))
}

pub(super) fn say_all(language: Language, phrases: &[Phrase]) -> Vec<String> {
    phrases.iter().map(|phrase| i18n::say(language, phrase)).collect()
}
