//! One sync: read, plan, review, and store in short transactions.
//!
//! Each transaction first renews the lease, so a sync that has lost it stores nothing more. It also records what it
//! applied, so the next sync goes on where an interrupted one stopped.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use connectors::{Failure, Model, Request, Scope, Source};
use domain::view::connector::SyncProgress;
use domain::wire::connector::{SyncRequest, SyncStatus};
use domain::{Actor, AuditAction, OrganisationId, Period, Phrase, Problem, ProblemCode, Time};
use serde::de::DeserializeOwned;
use store::Transaction;
use store::connectors::{ConnectorRow, ConnectorRowId};
use store::synced::{self, Kind, SyncedRow};

use super::connector::Connector;
use super::deadlines::business_key;
use super::news::FeedState;
use super::plan::Plan;
use super::review::{Report, Review};
use super::schools;
use crate::{Engine, Purpose, Result, audit};

const LONGEST_READ: Period = Period::hours(2);
const REPORT_EVERY: Duration = Duration::from_secs(2);
/// A deadline is near for this long before its first reminder, so that an earlier personal time is seen in time.
const MARGIN: Period = Period::days(1);
/// A held sync reads everything again, which is not worth doing often.
const HELD_RESTS_FOR: Period = Period::hours(2);

pub(super) enum Input {
    Source(Scope),
    Upload(File),
}

#[derive(Clone)]
pub(super) struct Run {
    pub engine: Engine,
    pub connector: Arc<Connector>,
    pub source: Arc<Source>,
    /// `None` for a dry run, and for a check of hand-ins.
    lease: Option<i64>,
    /// The number of things stored so far.
    stored: Arc<AtomicU32>,
    pub began_at: Time,
}

impl Run {
    pub fn new(engine: &Engine, connector: Connector, lease: Option<i64>) -> Self {
        let (source, connector) = (Arc::new(engine.source_of(&connector)), Arc::new(connector));
        Self { engine: engine.clone(), connector, source, lease, stored: Arc::default(), began_at: engine.now() }
    }

    pub fn id(&self) -> ConnectorRowId {
        self.connector.row.id
    }

    fn within(&self, organisation: OrganisationId) -> Self {
        Self { engine: self.engine.within(organisation), ..self.clone() }
    }

    pub async fn synced(&self, kind: Kind) -> Result<Vec<SyncedRow>> {
        Ok(synced::all(&mut self.engine.store.reader(), self.id(), kind).await?)
    }

    pub fn state_of<T: DeserializeOwned + Default>(&self, row: &SyncedRow) -> Result<T> {
        Ok(self.engine.vault.unseal_optional(Purpose::Synced, &row.sealed_state)?.unwrap_or_default())
    }

    /// Call it first in each transaction, which is about to store `count` things.
    pub async fn hold_lease(&self, tx: &mut Transaction, count: usize) -> Result<()> {
        let Some(token) = self.lease else { return Ok(()) };
        let stored = self.stored.fetch_add(count as u32, Ordering::Relaxed);
        let progress =
            SyncProgress { is_storing: stored > 0, count: if stored > 0 { stored } else { self.source.calls() } };
        let is_held =
            store::connectors::renew(tx, self.id(), token, self.engine.now() + self.engine.config.lease, progress)
                .await?;
        is_held.then_some(()).ok_or_else(|| Problem::conflict(Phrase::new("problem-sync-stopped")))
    }

    /// A request that knows nothing of earlier syncs.
    pub fn blank_request(&self, scope: Scope) -> Request {
        let longest = |offsets: &[Period]| {
            Period::from_millis(offsets.iter().max().map_or(0, |one| one.millis()) + MARGIN.millis())
        };
        let near = (longest(self.connector.remind_before()), longest(&self.connector.request.remind_after));
        let (known, known_groups, known_feeds) = Default::default();
        Request {
            now: self.began_at,
            zone: self.engine.catalogue().settings.zone.clone(),
            scope,
            is_scheduled: false,
            near,
            known,
            known_groups,
            known_feeds,
        }
    }

    #[crate::boxed]
    pub async fn sync(&self, input: Input, request: &SyncRequest, actor: Actor) -> Result<Report> {
        let is_whole = !matches!(input, Input::Source(Scope::ChangesSince(_)));
        let work = async {
            Ok(match self.read(input, actor == Actor::Belfry).await? {
                Ok(model) => (self.follow(model, request, actor).await?, None),
                Err(failure) => (Review::failed(failure.detail), Some(failure.retry_after.unwrap_or_default())),
            })
        };
        let outcome: Result<_> = tokio::select! {
            outcome = work => outcome,
            lost = self.keep_lease() => Err(lost),
        };
        // `rest` is set if nothing could be read.
        let (review, rest) = match outcome {
            Err(problem) if problem.code == ProblemCode::Conflict => return Err(problem),
            outcome => outcome.unwrap_or_else(|problem| (Review::failed(problem.detail), Some(Period::ZERO))),
        };
        let report = review.report(request.dry_run, self.source.calls(), (self.began_at, self.engine.now()));
        if self.lease.is_some() {
            self.release(&report, is_whole && rest.is_none(), rest.unwrap_or_default()).await?;
        }
        Ok(report)
    }

    /// Returns only when the lease is lost.
    async fn keep_lease(&self) -> Problem {
        loop {
            tokio::time::sleep(REPORT_EVERY.min(self.engine.config.lease.duration() / 3)).await;
            if self.lease.is_some()
                && let Err(lost @ Problem { code: ProblemCode::Conflict, .. }) =
                    transact!(self.engine, |tx| self.hold_lease(tx, 0).await)
            {
                return lost;
            }
        }
    }

    async fn read(&self, input: Input, is_scheduled: bool) -> Result<std::result::Result<Model, Failure>> {
        let mut request = match input {
            Input::Upload(file) => return Ok(self.source.read_upload(file, &self.blank_request(Scope::Whole)).await),
            Input::Source(scope) => Request { is_scheduled, ..self.blank_request(scope) },
        };
        for row in self.synced(Kind::Deadline).await? {
            request.known.extend(business_key(&row.key).zip(Some(self.state_of(&row)?)));
        }
        for row in self.synced(Kind::Feed).await? {
            request.known_feeds.insert(row.key.clone(), self.state_of::<FeedState>(&row)?.stamp);
        }
        if self.connector.request.kind.is_platform() {
            request.known_groups.extend(self.synced(Kind::Group).await?.iter().filter_map(|row| row.key.parse().ok()));
        }
        let read = tokio::time::timeout(LONGEST_READ.duration(), self.source.read(&request)).await;
        Ok(read.unwrap_or_else(|_| Err(Phrase::new("sync-too-slow").with("timeout", LONGEST_READ).into())))
    }

    #[crate::boxed]
    async fn follow(&self, mut model: Model, request: &SyncRequest, actor: Actor) -> Result<Review> {
        let (mut review, mut plans) = (Review::of(&mut model), Vec::new());
        for (organisation, model) in
            schools::split(model, &self.connector.request.settings, &self.engine.refresh_catalogue().await?)?
        {
            plans.push(Plan::make(self.within(organisation), model, &mut review).await?);
        }
        let is_accepted = review.decide(request.accept.as_deref());
        let stores = !request.dry_run && !review.is_held() && !review.is_refused;
        if is_accepted && stores {
            let engine = &self.engine;
            transact!(engine, |tx| audit(
                tx,
                engine.now(),
                actor,
                AuditAction::SyncAccepted,
                &self.connector.row.name
            )
            .await)?;
        }
        for plan in plans {
            plan.finish(&mut review, stores).await?;
        }
        Ok(review)
    }

    /// `rest` is how long the source asked to be left alone.
    async fn release(&self, report: &Report, has_read_whole: bool, rest: Period) -> Result<()> {
        let (Self { engine, connector, .. }, status) = (self, report.status);
        let mut row: ConnectorRow = connector.row.clone();
        if !report.dry_run {
            let is_held = status == SyncStatus::Held;
            let pause = connector.every().max(rest).max(if is_held { HELD_RESTS_FOR } else { Period::ZERO });
            row.next_at = connector.is_scheduled().then(|| engine.now() + pause);
            let has_read_whole = has_read_whole && !is_held;
            row.read_whole_at =
                if has_read_whole { Some(self.began_at) } else { row.read_whole_at.filter(|_| !is_held) };
            row.read_at = if has_read_whole || status == SyncStatus::Done { Some(self.began_at) } else { row.read_at };
            (row.status, row.alert_from) = (Some(status), engine.alert_from(&connector.request, Some(status)));
            row.sealed_error = report.errors.first().map(|error| engine.vault.seal(Purpose::SyncReport, error));
            if status != SyncStatus::Done {
                tracing::warn!(connector = %row.name, %status, "a sync did not end well");
            }
        }
        transact!(engine, |tx| {
            self.hold_lease(tx, 0).await?;
            Ok(store::connectors::release(tx, &row, &engine.vault.seal(Purpose::SyncReport, report)).await?)
        })
    }
}
