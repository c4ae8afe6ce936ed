//! Gauges for the queue, dead letters and providers, read from the database at each scrape.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use domain::history::Reason;
use domain::{Channel, OrganisationId, Period};
use prometheus::{GaugeVec, Opts, Registry};
use store::queue::census;

use super::{ORGANISATION, label_of, name_in, registered};
use crate::admin::Backlog;
use crate::catalogue::{Catalogue, Organisation};
use crate::delivery::load_healths;
use crate::{Engine, Result};

const HOLDS: [Reason; 5] =
    [Reason::RateLimited, Reason::ProviderDown, Reason::NoProvider, Reason::TemplatePaused, Reason::Paused];

impl Engine {
    /// Another organisation has the queue's series only while it has something queued, or dead letters.
    pub(super) async fn gauges(&self, catalogue: &Catalogue, shown: &[&Organisation]) -> Result<Registry> {
        let registry = Registry::new();
        let gauge = |name: &str, labels: &[&str], help: &str| {
            registered(
                &registry,
                GaugeVec::new(Opts::new(format!("belfry_{name}"), help), &[&[ORGANISATION], labels].concat()),
            )
        };
        let depth = gauge("queue_depth", &["channel", "state"], "Deliveries that wait, by what they wait for.");
        let age = gauge("queue_age_seconds", &["channel"], "How long the oldest delivery that is due has waited.");
        let dead = gauge("dead_letters", &["channel"], "Dead letters that nobody has retried or dismissed.");
        let up = gauge("provider_up", &["channel", "provider"], "0 while a provider's breaker is open.");

        let (now, active) = (self.now(), self.organisations_with_messages().await?);
        for id in
            Vec::from_iter(shown.iter().map(|one| one.id()).filter(|id| *id == catalogue.id() || active.contains(id)))
        {
            let (whose, db) = (label_of(catalogue, id), &mut self.store.within(id).snapshot().await?);
            let later: HashMap<Channel, u64> = census::later(db, now).await?.into_iter().collect();
            let tried = census::tried(db, now).await?;
            let causes = store::dead_letters::by_cause(db, now).await?;
            for &channel in Channel::ALL.iter().filter(|channel| catalogue.of(id).reports_on(**channel)) {
                let (backlog, name) = (Backlog::of(db, channel, now).await?.counts, channel.as_str());
                let all = later.get(&channel).copied().unwrap_or_default();
                let [retries, rate_limited] = [Reason::Retry, Reason::RateLimited].map(|reason| {
                    tried
                        .iter()
                        .find(|row| (row.channel, row.reason) == (channel, Some(reason)))
                        .map_or(0, |row| row.count)
                });
                let own = [("ready", backlog.ready), ("retry", retries), ("scheduled", all - retries - rate_limited)];
                let held = HOLDS
                    .map(|reason| (reason, 0))
                    .into_iter()
                    .chain(backlog.held)
                    .chain([(Reason::RateLimited, rate_limited)]);
                for (state, count) in own.into_iter().chain(held.map(|(reason, count)| (reason.as_str(), count))) {
                    depth.with_label_values(&[whose, name, state]).add(count as f64);
                }
                let waited = census::oldest_due(db, channel, now).await?.map_or(Period::ZERO, |due| now - due);
                let oldest = age.with_label_values(&[whose, name]);
                oldest.set(waited.duration().as_secs_f64().max(oldest.get()));
                let letters: u64 =
                    causes.iter().filter(|one| one.cause.0.channel == channel).map(|one| one.count).sum();
                dead.with_label_values(&[whose, name]).add(letters as f64);
            }
        }

        let providers = Vec::from_iter(shown.iter().flat_map(|one| one.own_providers()).cloned());
        let (healths, mut all_up) = (
            load_healths(&self.vault, &self.clock, &mut self.store.reader(), catalogue, &providers).await?,
            BTreeMap::new(),
        );
        for health in &healths {
            let (provider, owner) = (&health.provider, health.provider.row.organisation);
            let labels = [label_of(catalogue, owner), provider.channel.as_str(), name_in(owner, provider.name())];
            *all_up.entry(labels).or_insert(true) &= health.paused || health.stored.breaker.open.is_none();
        }
        all_up.iter().for_each(|(labels, works)| up.with_label_values(labels).set(f64::from(*works)));
        Ok(registry)
    }

    async fn organisations_with_messages(&self) -> Result<BTreeSet<OrganisationId>> {
        let db = &mut self.store.spanning().reader();
        let mut found = BTreeSet::from_iter(store::dead_letters::owners(db).await?);
        for &channel in Channel::ALL {
            found.extend(store::queue::next_due(db, channel).await?.iter().map(|one| one.organisation));
        }
        Ok(found)
    }
}
