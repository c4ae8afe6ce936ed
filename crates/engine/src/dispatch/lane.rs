//! One channel's sending through one organisation's providers, on one node. Lanes share nothing, so a stalled mail
//! server delays only the mail that goes through it. The default organisation's lanes also serve those who borrow.
//!
//! A turn is one transaction: it stores the finished jobs' results, renews leases, and claims deliveries for free
//! concurrency slots. No transaction is open during a call to a provider.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use domain::provider::Outcome;
use domain::{Channel, Code, DeliveryId, OrganisationId, Period, Time};
use store::Transaction;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::record::record_results;
use super::routing::Routes;
use super::send::{JobKind, SendResult};
use super::waiting::{LastServed, Waiting};
use crate::catalogue::{Catalogue, Provider};
use crate::delivery::{Changes, ProviderHealth, load_healths, lock_healths, save_healths, settle};
use crate::{BACKOFF_AFTER_FAILURE, Engine, POLL, Result};

/// How long shutdown waits for running sends. The rest are recorded as `unknown` when their leases expire.
const GRACE: Duration = Duration::from_secs(20);

pub(crate) struct Lane {
    engine: Engine,
    channel: Channel,
    jobs: JoinSet<SendResult>,
    /// The lease token of each delivery in `jobs`. For a send, also its provider and the time of its claim.
    running: HashMap<DeliveryId, (i64, Option<(Code, Instant)>)>,
    /// Results that are not stored yet.
    results: Vec<SendResult>,
    /// How many deliveries to claim for each concurrency slot, based on the slowest recent send.
    claims_per_slot: u32,
    renewed_at: Time,
    last_served: LastServed,
    /// Nothing was due or at a gate when it last looked.
    has_nothing_waiting: bool,
}

impl Lane {
    pub fn new(engine: &Engine, owner: OrganisationId, channel: Channel) -> Self {
        let engine = if owner.is_default() { engine.within(owner).spanning() } else { engine.within(owner) };
        let (jobs, running, results, renewed_at, last_served, has_nothing_waiting) = Default::default();
        Self {
            engine,
            channel,
            jobs,
            running,
            results,
            claims_per_slot: 1,
            renewed_at,
            last_served,
            has_nothing_waiting,
        }
    }

    /// Another organisation's lane also ends when it has nothing to do.
    pub async fn run(mut self, stop: CancellationToken) {
        let store = self.engine.store.clone();
        while !stop.is_cancelled() {
            // Only a lane that has work takes a thread, since each thread keeps memory of its own.
            let turned;
            (turned, self) = match self.rest(true).await {
                Ok(None) => store.run_blocking(async move { (self.work(true).await, self) }).await,
                rest => (rest.map(Option::unwrap_or_default), self),
            };
            let pause = match turned {
                Ok(Duration::ZERO) => continue,
                Ok(_) if self.has_nothing_waiting && self.is_idle() && !self.owner().is_default() => return,
                Ok(pause) => pause,
                Err(_) => {
                    stop.run_until_cancelled(tokio::time::sleep(BACKOFF_AFTER_FAILURE)).await;
                    continue;
                }
            };
            stop.run_until_cancelled(self.wait(pause)).await;
            if self.engine.wake.must_lanes_yield() && !self.is_idle() {
                stop.run_until_cancelled(tokio::time::sleep(POLL)).await;
            }
        }
        let deadline = Instant::now() + GRACE;
        while !self.is_idle() && Instant::now() < deadline {
            if self.turn(false).await.is_err() || !self.is_idle() {
                self.wait(POLL).await;
            }
        }
    }

    /// Returns whether there was any work.
    pub async fn drain(mut self) -> Result<bool> {
        let mut worked = false;
        loop {
            let more = self.turn(true).await?.is_zero();
            if !more && self.is_idle() {
                return Ok(worked);
            }
            worked = true;
            if !more {
                self.wait(POLL).await;
            }
        }
    }

    fn owner(&self) -> OrganisationId {
        self.engine.organisation_id()
    }

    fn is_idle(&self) -> bool {
        self.running.is_empty() && self.results.is_empty()
    }

    async fn wait(&mut self, pause: Duration) {
        let is_woken = self.owner().is_default();
        tokio::select! {
            Some(result) = self.jobs.join_next() => self.take_result(result),
            () = self.engine.wake.lane(self.channel).notified(), if is_woken => {}
            () = tokio::time::sleep(pause) => {}
        }
    }

    fn take_results(&mut self) {
        while let Some(result) = self.jobs.try_join_next() {
            self.take_result(result);
        }
    }

    fn take_result(&mut self, result: std::result::Result<SendResult, tokio::task::JoinError>) {
        let result = result.expect("a send job catches its own panics");
        // After a lost lease, the same delivery may be running again with another token.
        if self.running.get(&result.id).is_some_and(|(token, _)| *token == result.token) {
            self.running.remove(&result.id);
        }
        self.results.push(result);
    }

    /// Returns how long the lane may sleep, unless it is woken.
    async fn turn(&mut self, claiming: bool) -> Result<Duration> {
        match self.rest(claiming).await? {
            Some(pause) => Ok(pause),
            None => self.work(claiming).await,
        }
    }

    /// Returns how long the lane may sleep, or `None` if there is something to store, renew or claim.
    async fn rest(&mut self, claiming: bool) -> Result<Option<Duration>> {
        self.take_results();
        let now = self.engine.now();
        if self.running.is_empty() {
            self.renewed_at = now;
        }
        if !self.results.is_empty() || now - self.renewed_at >= self.renew_every() {
            return Ok(None);
        }
        let work_at = if claiming { self.next_work_at(now).await? } else { Time::NEVER };
        Ok((work_at > now).then(|| POLL.min(self.renew_every().duration()).min((work_at - now).duration())))
    }

    fn renew_every(&self) -> Period {
        Period::from_millis(self.engine.config.lease.millis() / 3)
    }

    async fn work(&mut self, claiming: bool) -> Result<Duration> {
        self.take_results();
        self.claims_per_slot =
            self.results.iter().map(SendResult::claims_per_slot).min().unwrap_or(self.claims_per_slot);
        let (engine, now) = (self.engine.clone(), self.engine.now());
        let (renewing, pause) = (now - self.renewed_at >= self.renew_every(), POLL.min(self.renew_every().duration()));
        engine.apply_side_effects(&self.results).await?;
        let catalogue = engine.refresh_catalogue().await?;

        let (jobs, changed, next_token_at, lanes) = transact!(engine, |tx| {
            let healths = self.read_healths(tx, &catalogue).await?;
            let (now, mut changes) = (engine.now(), Changes::default());
            let mut routes = self.routes(&catalogue, healths, now);
            record_results(&engine.vault, tx, &catalogue, &self.results, &mut routes, &mut changes, now).await?;
            if renewing {
                self.renew(tx, now).await?;
            }
            let jobs = match claiming {
                true => {
                    let waiting =
                        Waiting::read(tx, self.channel).await?.of_lane(&catalogue, self.owner(), self.channel);
                    let rows = waiting.lock(tx, self.channel, &routes, &mut self.last_served, now).await?;
                    engine.claim(tx, self.channel, &rows, &mut routes, &mut changes, now).await?
                }
                false => Vec::new(),
            };
            save_healths(&engine.vault, tx, &routes.healths).await?;
            Ok((
                jobs,
                !changes.is_empty(),
                routes.next_token_at(),
                settle(&engine.vault, &engine.catalogue(), tx, changes, now).await?,
            ))
        })?;
        self.results.clear();
        if renewing {
            self.renewed_at = now;
        }
        engine.wake.wake_lanes(lanes);
        let launched = !jobs.is_empty();
        for job in jobs {
            let slot = matches!(job.kind, JobKind::Send(_)).then(|| (job.provider.name().clone(), job.claimed_at));
            self.running.insert(job.id, (job.token, slot));
            self.jobs.spawn(job.run(engine.clone()));
        }
        // A finished job triggers the next turn. If rows changed but no job started, run again at once.
        let until_next_token = next_token_at.map_or(pause, |at| (at - now).duration());
        Ok(if changed && !launched { Duration::ZERO } else { pause.min(until_next_token) })
    }

    /// Returns when a turn could next claim something. Only reads, so an idle lane never blocks a writer.
    async fn next_work_at(&mut self, now: Time) -> Result<Time> {
        let (engine, db) = (&self.engine, &mut self.engine.store.reader());
        let waiting = Waiting::read(db, self.channel).await?;
        self.has_nothing_waiting = waiting.busy(now).is_empty();
        if self.has_nothing_waiting {
            return Ok(waiting.next_due());
        }
        let catalogue = engine.refresh_catalogue().await?;
        let waiting = waiting.of_lane(&catalogue, self.owner(), self.channel);
        self.has_nothing_waiting = waiting.busy(now).is_empty();
        let (next_due, gates) = (waiting.next_due(), &waiting.gates);
        let healths = load_healths(&engine.vault, &engine.clock, db, &catalogue, &self.providers(&catalogue)).await?;
        let routes = self.routes(&catalogue, healths, now);
        if (next_due <= now && routes.claim_limit() > 0) || gates.iter().any(|gate| routes.capacity_at(gate) > 0) {
            return Ok(now);
        }
        let later = [Some(next_due), routes.next_token_at()].into_iter().flatten().filter(|at| *at > now);
        Ok(later.min().unwrap_or(Time::NEVER))
    }

    /// Locks the rows only if the turn may change them, so nodes with healthy, unlimited providers never contend.
    async fn read_healths(&self, tx: &mut Transaction, catalogue: &Catalogue) -> Result<Vec<ProviderHealth>> {
        let providers = self.providers(catalogue);
        let any_failed = self.results.iter().any(|result| {
            result.refused_in.is_some() || result.reply().is_some_and(|reply| reply.outcome != Outcome::Sent)
        });
        if !any_failed && !providers.iter().any(|provider| provider.is_limited()) {
            let healths = load_healths(&self.engine.vault, &self.engine.clock, tx, catalogue, &providers).await?;
            if healths.iter().all(ProviderHealth::is_stable) {
                return Ok(healths);
            }
        }
        lock_healths(&self.engine.vault, &self.engine.clock, tx, catalogue, &providers).await
    }

    fn providers(&self, catalogue: &Catalogue) -> Vec<Arc<Provider>> {
        catalogue.own_providers().iter().filter(|provider| provider.channel == self.channel).cloned().collect()
    }

    fn routes(&self, catalogue: &Catalogue, healths: Vec<ProviderHealth>, now: Time) -> Routes {
        let running = self.running.values().filter_map(|(_, slot)| slot.as_ref());
        Routes::new(healths, running, self.claims_per_slot, catalogue.clone(), now)
    }

    async fn renew(&self, tx: &mut Transaction, now: Time) -> Result<()> {
        let leases: Vec<(DeliveryId, i64)> = self.running.iter().map(|(id, (token, _))| (*id, *token)).collect();
        let held = store::queue::lock_leased(tx, &leases).await?;
        Ok(store::queue::lease(tx, &held, now + self.engine.config.lease).await?)
    }
}
