//! How a provider stands, on all nodes together: its breaker, and its counts against its limits.

use std::collections::HashMap;
use std::sync::Arc;

use channels::Reply;
use domain::history::Reason;
use domain::id::{Code, DeliveryId};
use domain::pause::PauseSubject;
use domain::provider::Outcome;
use domain::provider::breaker::{Breaker, Failure};
use domain::provider::meter::Meter;
use domain::scenario::Priority;
use domain::{Period, Phrase, Time};
use serde::{Deserialize, Serialize};
use store::{Reader, Sealed, Transaction};

use super::Provider;
use crate::catalogue::Catalogue;
use crate::vault::Purpose;
use crate::{Engine, Result};

/// For vendors that do not say how long to stay away.
const SLOW_DOWN_FOR: Period = Period::seconds(2);
/// Vendors' days begin at different hours, and a quota can be raised, so it is asked again this often.
const OUT_OF_QUOTA_FOR: Period = Period::minutes(15);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stored {
    pub breaker: Breaker,
    pub meter: Meter,
    /// The vendor's own refusal to take more, as `throttled` or `quota_spent`, and until when.
    pub hold: Option<(Outcome, Time)>,
    pub last_error: Option<(Time, Outcome, Phrase)>,
    /// Sends in flight that have no lease to be counted by, each with when it is surely over.
    pub unleased: Vec<Time>,
}

pub(crate) struct Standing {
    pub provider: Arc<Provider>,
    pub stored: Stored,
    as_loaded: Stored,
    pub paused: bool,
    /// Counted only for a provider with a rate limit.
    pub in_flight: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Room {
    /// It is working, and its limits allow this many now. With none, it is worth waiting for.
    Free(u32),
    /// Its breaker is open, and lets one message through.
    Probe,
    Shut(Reason),
}

/// A message that was given to a provider.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub taken_at: Time,
    pub probe: bool,
}

impl Standing {
    pub fn room(&self, priority: Priority, now: Time) -> Room {
        match (self.room_if_working(priority), self.stored.breaker.open) {
            (room @ Room::Shut(Reason::Paused), _) | (room, None) => room,
            (Room::Free(1..), Some(open)) if now >= open.probe_at => Room::Probe,
            (_, Some(_)) => Room::Shut(Reason::ProviderDown),
        }
    }

    pub fn room_if_working(&self, priority: Priority) -> Room {
        let Stored { meter, hold, .. } = &self.stored;
        let in_rate = self.provider.rate().map_or(u32::MAX, |rate| meter.room_in_rate(rate, self.in_flight, priority));
        let in_quota = self.provider.daily_quota().map_or(u32::MAX, |quota| meter.room_in_quota(quota, priority));
        if self.paused {
            Room::Shut(Reason::Paused)
        } else if hold.is_some() || in_quota == 0 {
            Room::Shut(Reason::RateLimited)
        } else {
            Room::Free(in_rate.min(in_quota))
        }
    }

    /// Nothing about it changes unless a send fails, so it need not be locked.
    pub fn is_calm(&self) -> bool {
        !self.provider.is_limited() && !self.stored.breaker.has_failures() && self.stored.hold.is_none()
    }

    /// For when somebody says that it is mended.
    pub fn forgive(&mut self) {
        self.stored.breaker.close();
        self.stored.hold = None;
    }

    pub fn take(&mut self, now: Time) -> Ticket {
        self.in_flight += 1;
        if self.provider.daily_quota().is_some() {
            self.stored.meter.charge();
        }
        self.stored.breaker.begin_probe(now);
        Ticket { taken_at: now, probe: self.stored.breaker.open.is_some() }
    }

    /// Counts the end of a send. `outcome` is `None` when the vendor was never spoken to.
    pub fn count_landing(&mut self, taken_at: Time, outcome: Option<Outcome>, now: Time) {
        self.in_flight = self.in_flight.saturating_sub(1);
        if let Some(rate) = self.provider.rate().filter(|_| outcome.is_some()) {
            self.stored.meter.hold_place(rate, now);
        }
        if !matches!(outcome, Some(Outcome::Sent | Outcome::Unknown)) {
            self.stored.meter.refund(taken_at);
        }
    }

    /// Takes in what a reply says of the provider. Any answer about the message itself shows that it works.
    pub fn hear(&mut self, reply: &Reply, delivery: Option<DeliveryId>, ticket: Ticket, now: Time) {
        let stored = &mut self.stored;
        if !reply.is_about_the_provider() {
            return stored.breaker.close();
        }
        stored.last_error = reply.error.clone().map(|error| (now, reply.outcome, error));
        let failure = match reply.outcome {
            Outcome::Throttled | Outcome::QuotaSpent => {
                let usual = if reply.outcome == Outcome::Throttled { SLOW_DOWN_FOR } else { OUT_OF_QUOTA_FOR };
                let until = now + reply.retry_after.unwrap_or(usual).max(Period::seconds(1));
                stored.hold = stored.hold.filter(|(_, held)| *held > until).or(Some((reply.outcome, until)));
                return stored.breaker.close();
            }
            Outcome::ProviderMisconfigured => Failure::Misconfigured,
            _ => delivery.filter(|_| reply.is_refusal()).map_or(Failure::OfTheProvider, Failure::Refusing),
        };
        stored.breaker.fail(failure, ticket.probe, now);
    }
}

impl Engine {
    /// In the order given, without those that have been deleted since.
    #[crate::boxed]
    pub(crate) async fn standings(
        &self,
        db: &mut Reader,
        catalogue: &Catalogue,
        providers: &[Arc<Provider>],
    ) -> Result<Vec<Standing>> {
        let rows = store::providers::standings(db, &names(providers)).await?;
        self.open_standings(db, catalogue, providers, rows).await
    }

    /// For changing them. Lock these before any row of the queue.
    #[crate::boxed]
    pub(crate) async fn lock_standings(
        &self,
        tx: &mut Transaction,
        catalogue: &Catalogue,
        providers: &[Arc<Provider>],
    ) -> Result<Vec<Standing>> {
        let rows = store::providers::lock_standings(tx, &names(providers)).await?;
        self.open_standings(tx, catalogue, providers, rows).await
    }

    pub(crate) async fn change_standing<T>(
        &self,
        tx: &mut Transaction,
        provider: &Arc<Provider>,
        change: impl FnOnce(&mut Standing) -> T,
    ) -> Result<Option<T>> {
        let mut standings = self.lock_standings(tx, &self.catalogue(), std::slice::from_ref(provider)).await?;
        let changed = standings.first_mut().map(change);
        self.save_standings(tx, &standings).await?;
        Ok(changed)
    }

    #[crate::boxed]
    pub(crate) async fn save_standings(&self, tx: &mut Transaction, standings: &[Standing]) -> Result<()> {
        let changed = standings.iter().filter(|standing| standing.stored != standing.as_loaded);
        let sealed: Vec<_> =
            changed.map(|one| (one.provider.name(), self.vault.seal(Purpose::Standing, &one.stored))).collect();
        Ok(store::providers::save_standings(tx, &sealed).await?)
    }

    async fn open_standings(
        &self,
        db: &mut Reader,
        catalogue: &Catalogue,
        providers: &[Arc<Provider>],
        rows: Vec<(Code, Option<Sealed>)>,
    ) -> Result<Vec<Standing>> {
        let rows: HashMap<Code, Option<Sealed>> = rows.into_iter().collect();
        let mut leased = HashMap::new();
        if providers.iter().any(|provider| provider.rate().is_some()) {
            leased.extend(store::queue::count_in_flight(db).await?);
        }
        // Read after the lock was won, so that no other node has counted a later instant.
        let now = self.now();
        let mut standings = Vec::new();
        for provider in providers {
            let Some(sealed) = rows.get(provider.name()) else { continue };
            let mut stored: Stored = self.vault.unseal_optional(Purpose::Standing, sealed)?.unwrap_or_default();
            stored.meter.catch_up(now, &catalogue.install.zone);
            stored.hold.take_if(|(_, until)| *until <= now);
            stored.unleased.retain(|over_at| *over_at > now);
            standings.push(Standing {
                provider: provider.clone(),
                paused: catalogue.pauses.contains_key(&PauseSubject::Provider(provider.name().clone())),
                in_flight: leased.get(provider.name()).copied().unwrap_or(0) + stored.unleased.len() as u32,
                as_loaded: stored.clone(),
                stored,
            });
        }
        Ok(standings)
    }
}

fn names(providers: &[Arc<Provider>]) -> Vec<&Code> {
    providers.iter().map(|provider| provider.name()).collect()
}
