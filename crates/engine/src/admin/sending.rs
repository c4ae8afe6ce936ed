//! The current state of sending: backlogs, provider health and pauses.

use std::collections::{BTreeMap, HashMap};

use domain::provider::{Outcome, ProviderState};
use domain::scenario::Priority;
use domain::wire::sending as wire;
use domain::wire::sending::{ChannelBacklog, ProviderError, Sending};
use domain::{Channel, Code, Language, Permission, Time};
use store::Reader;

use super::pauses::describe_pauses;
use crate::delivery::{Availability, ProviderHealth, load_healths, used_of_quota};
use crate::{Caller, Engine, Result};

/// The deliveries that are due on one channel.
pub(crate) struct Backlog {
    pub counts: ChannelBacklog,
    /// Counts by first-choice provider. `None` counts the deliveries that no lane has routed yet.
    by_provider: HashMap<Option<Code>, u64>,
}

impl Backlog {
    pub async fn of(db: &mut Reader, channel: Channel, now: Time) -> Result<Self> {
        let due = store::queue::count_due(db, channel, now).await?;
        let mut counts = ChannelBacklog { channel, ready: due, held: BTreeMap::new() };
        let mut by_provider = HashMap::from([(None, due)]);
        for (gate, waiting) in store::queue::gates::count(db, channel).await? {
            *gate.reason.map_or(&mut counts.ready, |reason| counts.held.entry(reason).or_default()) += waiting;
            if let Some(first) = gate.providers.into_iter().next() {
                *by_provider.entry(Some(first)).or_default() += waiting;
            }
        }
        Ok(Self { counts, by_provider })
    }
}

impl Engine {
    #[crate::boxed]
    pub async fn sending(&self, caller: &Caller) -> Result<Sending> {
        self.require(caller, Permission::ReadHistory)?;
        let (catalogue, now) = (self.catalogue(), self.now());
        let db = &mut self.store.snapshot().await?;
        let in_flight: HashMap<_, u32> = store::queue::count_in_flight(db, false).await?.into_iter().collect();
        let healths = load_healths(&self.vault, &self.clock, db, &catalogue, &catalogue.providers).await?;
        let (mut channels, mut providers) = (Vec::new(), Vec::new());
        for &channel in Channel::ALL.iter().filter(|channel| catalogue.reports_on(**channel)) {
            let Backlog { counts, mut by_provider } = Backlog::of(db, channel, now).await?;
            for health in healths.iter().filter(|health| health.provider.channel == channel) {
                let name = health.provider.name();
                let mut backlog = by_provider.remove(&Some(name.clone())).unwrap_or(0);
                if let Availability::Free(_) = health.availability(Priority::Normal, now) {
                    backlog += by_provider.remove(&None).unwrap_or(0);
                }
                let in_flight = in_flight.get(&health.provider.key()).copied().unwrap_or(0);
                let shown = describe_health(health, in_flight, backlog, caller.language());
                providers.push(match health.provider.row.organisation == catalogue.id() {
                    true => shown,
                    false => {
                        as_lent(shown, catalogue.quota_on(channel), used_of_quota(db, &catalogue, channel, now).await?)
                    }
                });
            }
            channels.push(counts);
        }
        Ok(Sending { channels, providers, pauses: describe_pauses(&self.vault, &self.catalogue(), db, caller).await? })
    }
}

fn describe_health(health: &ProviderHealth, in_flight: u32, backlog: u64, language: Language) -> wire::ProviderHealth {
    let ProviderHealth { provider, stored, paused, .. } = health;
    let (quota, used_today, open) = (provider.daily_quota(), stored.meter.used_today(), stored.breaker.open);
    let state = match stored.hold {
        _ if *paused => ProviderState::Paused,
        _ if open.is_some() => ProviderState::Down,
        _ if stored.out_of_quota || quota.is_some_and(|quota| used_today >= quota) => ProviderState::QuotaSpent,
        Some(_) => ProviderState::Throttled,
        None if stored.throttle.rejects_everything() => ProviderState::Throttled,
        None if stored.breaker.has_failures() || stored.rejects_everything() => ProviderState::Failing,
        None => ProviderState::Healthy,
    };
    let error = |(at, outcome, error): &(Time, Outcome, _)| ProviderError {
        at: *at,
        outcome: *outcome,
        detail: i18n::say(language, error),
    };
    wire::ProviderHealth {
        name: provider.name().clone(),
        kind: provider.kind.name.clone(),
        channel: provider.channel,
        sandbox: provider.is_sandbox(),
        inherited: false,
        state,
        down_since: open.map(|open| open.since),
        next_try_at: open.map(|open| open.probe_at).or(stored.hold.map(|(_, until)| until)),
        rate: provider.rate(),
        daily_quota: quota,
        used_today: quota.map(|_| used_today),
        in_flight,
        backlog,
        last_error: stored.last_error.as_ref().map(error),
    }
}

/// A borrower sees whether the provider works, and its own quota. The limits and errors concern other organisations.
fn as_lent(health: wire::ProviderHealth, daily_quota: Option<u32>, used: u32) -> wire::ProviderHealth {
    let state = if daily_quota.is_some_and(|quota| used >= quota) { ProviderState::QuotaSpent } else { health.state };
    let used_today = daily_quota.map(|_| used);
    wire::ProviderHealth { inherited: true, state, rate: None, daily_quota, used_today, last_error: None, ..health }
}
