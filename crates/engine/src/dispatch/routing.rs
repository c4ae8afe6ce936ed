//! Chooses the provider for a delivery, and decides how many deliveries one turn may claim.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Instant;

use domain::history::Reason;
use domain::scenario::Priority;
use domain::{Code, DeliveryId, Time};
use store::queue::gates::{Gate, StoredGate};

use crate::catalogue::{Catalogue, Provider};
use crate::delivery::{Availability, Permit, ProviderHealth, Situation};

/// The batch size when slots do not limit a turn: for the inbox, and for deliveries that may have to wait at a gate.
const BATCH_SIZE: u32 = 256;

/// The state of one channel's providers during one turn.
pub(super) struct Routes {
    pub healths: Vec<ProviderHealth>,
    /// For each provider, how many more deliveries this node may claim.
    slots: Vec<u32>,
    /// For each provider, whether all its slots hold sends older than its timeout. This can happen with SMTP.
    stalled: Vec<bool>,
    /// The number of this node's running sends, across all these providers.
    pub in_flight: usize,
    pub catalogue: Catalogue,
    now: Time,
}

enum Choice {
    To { index: usize, limit: u32 },
    Wait(Option<Reason>),
}

impl Routes {
    pub fn new<'a>(
        healths: Vec<ProviderHealth>,
        running: impl Iterator<Item = &'a (Code, Instant)> + Clone,
        claims_per_slot: u32,
        catalogue: Catalogue,
        now: Time,
    ) -> Self {
        let slots_of = |ProviderHealth { provider, stored, .. }: &ProviderHealth| {
            let sends = running.clone().filter(|(name, _)| name == provider.name());
            let allowed = match stored.throttle.concurrency(now).filter(|limit| *limit < provider.concurrency()) {
                Some(limit) => u32::from(limit),
                None => u32::from(provider.concurrency()) * claims_per_slot,
            };
            let overdue = sends.clone().filter(|(_, since)| since.elapsed() > provider.timeout().duration());
            let stalled = overdue.count() as u32 >= allowed;
            (allowed.saturating_sub(sends.count() as u32), stalled)
        };
        let (slots, stalled) = healths.iter().map(slots_of).unzip();
        Self { healths, slots, stalled, in_flight: running.count(), catalogue, now }
    }

    /// Returns how many due deliveries to load, apart from those at gates.
    pub fn claim_limit(&self) -> u32 {
        let is_usable = |health: &ProviderHealth| {
            !matches!(health.availability(Priority::Urgent, self.now), Availability::Closed(_))
        };
        let usable = || self.healths.iter().zip(&self.slots).filter(|(health, _)| is_usable(health));
        match (&self.healths[..], usable().map(|(_, slots)| *slots).max()) {
            (_, Some(0)) => 0,
            ([only], Some(slots)) if !only.provider.is_limited() && only.stored.breaker.open.is_none() => slots,
            _ => BATCH_SIZE,
        }
    }

    /// Returns how many deliveries to load from a gate, either to send them or to move them to another gate.
    pub fn capacity_at(&self, StoredGate { organisation, gate, .. }: &StoredGate) -> u32 {
        let revision = self.catalogue.of(*organisation).revision;
        match self.choose(&gate.providers, gate.priority) {
            _ if gate.revision < revision => BATCH_SIZE,
            _ if gate.providers.is_empty() || gate.revision > revision => 0,
            Choice::To { limit, .. } => limit,
            Choice::Wait(reason) if reason.is_some() && reason != gate.reason => BATCH_SIZE,
            Choice::Wait(_) => 0,
        }
    }

    pub fn has_a_probe(&self) -> bool {
        self.healths.iter().any(|health| health.availability(Priority::Urgent, self.now) == Availability::Probe)
    }

    /// Whether this gate's next delivery goes to a provider whose breaker was opened by refusals.
    pub fn probes_refusals(&self, gate: &Gate) -> bool {
        let Choice::To { index, .. } = self.choose(&gate.providers, gate.priority) else { return false };
        self.healths[index].stored.breaker.open.is_some_and(|open| open.refuses)
    }

    /// Returns when a rate limit next frees a token.
    pub fn next_token_at(&self) -> Option<Time> {
        self.healths.iter().filter_map(|health| health.stored.meter.next_token_at()).min()
    }

    /// Takes a slot and a rate-limit token from the first working provider in `wanted`, or returns the gate to wait at.
    pub fn take(&mut self, wanted: Vec<Code>, situation: &Situation<'_>) -> Result<(Arc<Provider>, Permit), Gate> {
        let priority = situation.event.scenario.priority;
        let Choice::To { index, .. } = self.choose(&wanted, priority) else { return Err(self.gate(wanted, situation)) };
        self.slots[index] -= 1;
        let health = &mut self.healths[index];
        Ok((health.provider.clone(), health.take(self.now)))
    }

    pub fn gate(&self, providers: Vec<Code>, situation: &Situation<'_>) -> Gate {
        let priority = situation.event.scenario.priority;
        let reason = if let Choice::Wait(reason) = self.choose(&providers, priority) { reason } else { None };
        Gate { priority, providers, reason, revision: situation.organisation.revision }
    }

    pub fn is_working(&self, name: &Code, priority: Priority) -> bool {
        self.index_of(name)
            .is_some_and(|index| matches!(self.healths[index].availability(priority, self.now), Availability::Free(_)))
    }

    pub fn health_of(&mut self, name: &Code) -> Option<&mut ProviderHealth> {
        self.index_of(name).map(|index| &mut self.healths[index])
    }

    fn index_of(&self, name: &Code) -> Option<usize> {
        self.healths.iter().position(|health| health.provider.name() == name)
    }

    /// Waits for a provider that is only busy. Moves to the next provider only if it is unavailable or stalled.
    fn choose(&self, wanted: &[Code], priority: Priority) -> Choice {
        let (mut closed, mut any_stalled) = (Vec::new(), false);
        for index in wanted.iter().filter_map(|name| self.index_of(name)) {
            let (health, slots) = (&self.healths[index], self.slots[index]);
            match health.availability(priority, self.now) {
                Availability::Free(_) if slots == 0 && self.stalled[index] => any_stalled = true,
                Availability::Free(0) => return Choice::Wait(Some(Reason::RateLimited)),
                Availability::Free(_) if slots == 0 => return Choice::Wait(None),
                Availability::Free(places) => return Choice::To { index, limit: places.min(slots) },
                Availability::Probe if slots > 0 && self.may_probe(health, wanted, priority) => {
                    return Choice::To { index, limit: 1 };
                }
                Availability::Probe => closed.push(Reason::ProviderDown),
                Availability::Closed(reason) => closed.push(reason),
            }
        }
        Choice::Wait((!any_stalled).then(|| closed.into_iter().min().unwrap_or(Reason::ProviderDown)))
    }

    /// A probe may time out, so an urgent message with another working provider is not used as a probe. The exception
    /// is a provider that refuses messages: it replies quickly, and only a real message shows that it has recovered.
    fn may_probe(&self, health: &ProviderHealth, wanted: &[Code], priority: Priority) -> bool {
        priority != Priority::Urgent
            || health.stored.breaker.open.is_some_and(|open| open.refuses)
            || !wanted.iter().any(|name| self.is_working(name, priority))
    }
}

/// Returns the providers that can send a delivery, sorted by their order and then by a deterministic weighted draw.
/// Providers in `tried`, which have already failed in this pass, come last.
pub(super) fn ranked_providers(situation: &Situation<'_>, id: DeliveryId, tried: &[Code]) -> Vec<Code> {
    let sort_key = |provider: &Arc<Provider>| {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((id, provider.name()));
        let draw = -((hash as f64 + 1.0) / 2f64.powi(64)).ln() / f64::from(provider.weight());
        // A non-negative float's bits sort in the same order as its value.
        (tried.contains(provider.name()), provider.order(), draw.abs().to_bits())
    };
    let mut candidates: Vec<&Arc<Provider>> = situation.eligible_providers(id.channel).collect();
    candidates.sort_by_cached_key(|provider| sort_key(provider));
    candidates.into_iter().map(|provider| provider.name().clone()).collect()
}

/// This gate opens only when the organisation's catalogue changes, for example when a pause is lifted.
pub(super) fn pause_gate(reason: Reason, situation: &Situation<'_>) -> Gate {
    let (priority, revision) = (situation.event.scenario.priority, situation.organisation.revision);
    Gate { priority, providers: Vec::new(), reason: Some(reason), revision }
}
