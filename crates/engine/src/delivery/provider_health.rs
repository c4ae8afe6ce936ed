//! A provider's health, shared by all nodes: its circuit breaker, and its usage of its rate limit and quota.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use store::providers::{ProviderKey, ProviderRow};

use channels::Reply;
use domain::history::Reason;
use domain::pause::PauseSubject;
use domain::provider::breaker::{Breaker, Failure};
use domain::provider::meter::Meter;
use domain::provider::refusals::{Refusals, Round};
use domain::provider::throttle::Throttle;
use domain::provider::{Outcome, Scope};
use domain::scenario::Priority;
use domain::{Period, Phrase, Time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use store::{Reader, Sealed, Transaction};

use crate::catalogue::{Catalogue, Provider};
use crate::{Clock, Purpose, Result, Vault};

/// How often a provider with no quota left is retried. Vendors reset quotas at different hours, and may raise them.
const OUT_OF_QUOTA_FOR: Period = Period::minutes(15);
/// If nothing is sent to test it, a used-up quota is assumed to be reset after this long.
const QUOTA_RENEWED_AFTER: Period = Period::days(1);
/// Throttling and refused addresses are forgotten after this long without an error. No retry waits this long.
const REFUSALS_FORGOTTEN_AFTER: Period = Period::hours(2);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stored {
    pub breaker: Breaker,
    pub meter: Meter,
    pub refusals: Refusals,
    pub throttle: Throttle,
    /// The vendor reported that the quota is used up, and no send has succeeded since.
    pub out_of_quota: bool,
    /// Sending is suspended until this time, because the vendor replied `throttled` or `quota_spent`.
    pub hold: Option<(Outcome, Time)>,
    pub last_error: Option<(Time, Outcome, Phrase)>,
    /// Sends in progress that have no lease, and so are counted here. Each entry is the latest time the send can end.
    pub unleased: Vec<Time>,
    pub mailbox: Mailbox,
}

/// How far the provider's mailbox has been read for bounces.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mailbox {
    pub cursor: String,
    pub next_at: Time,
    /// How many readings in a row have failed, and why the last one did.
    pub failures: Option<(u32, Phrase)>,
}

impl Mailbox {
    pub fn lasting_error(&self) -> Option<&Phrase> {
        self.failures.as_ref().filter(|(count, _)| *count >= 3).map(|(_, error)| error)
    }
}

impl Stored {
    fn catch_up(&mut self, now: Time, zone: &TimeZone) {
        self.meter.catch_up(now, zone);
        self.hold.take_if(|(_, until)| *until <= now);
        self.unleased.retain(|over_at| *over_at > now);
        let Some(quiet_for) = self.last_error.as_ref().map(|(at, ..)| now - *at) else { return };
        self.out_of_quota &= quiet_for < QUOTA_RENEWED_AFTER;
        if quiet_for >= REFUSALS_FORGOTTEN_AFTER && self.rejects_everything() {
            self.throttle.forget_pauses();
            self.refusals.forget_addresses();
        }
    }

    /// True if the provider has been throttled for a long time or refuses every address, even with a closed breaker.
    pub fn rejects_everything(&self) -> bool {
        self.throttle.rejects_everything() || self.refusals.refuses_every_address()
    }
}

pub(crate) struct ProviderHealth {
    pub provider: Arc<Provider>,
    pub stored: Stored,
    as_loaded: Stored,
    pub paused: bool,
    /// Counted only for a provider with a rate limit.
    pub in_flight: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Availability {
    /// The provider works, and its limits allow this many sends now. At 0, deliveries should wait for it.
    Free(u32),
    /// The breaker is open, and allows one test message.
    Probe,
    Closed(Reason),
}

/// Permission to send one message through a provider.
#[derive(Clone, Copy)]
pub(crate) struct Permit {
    pub taken_at: Time,
    pub probe: bool,
}

/// The attempt that a reply belongs to.
pub(crate) struct SendAttempt<'a> {
    pub permit: Permit,
    pub address: &'a str,
    pub is_first: bool,
    /// The round in which this provider first refused the message, if it has refused it.
    pub refused_in: Option<Round>,
}

impl ProviderHealth {
    pub fn availability(&self, priority: Priority, now: Time) -> Availability {
        match (self.availability_if_working(priority), self.stored.breaker.open) {
            (availability @ Availability::Closed(Reason::Paused), _) | (availability, None) => availability,
            (Availability::Free(1..), Some(open)) if now >= open.probe_at => Availability::Probe,
            (_, Some(_)) => Availability::Closed(Reason::ProviderDown),
        }
    }

    pub fn availability_if_working(&self, priority: Priority) -> Availability {
        let Stored { meter, hold, .. } = &self.stored;
        let in_rate = self.provider.rate().map_or(u32::MAX, |rate| meter.room_in_rate(rate, self.in_flight, priority));
        let in_quota = self.provider.daily_quota().map_or(u32::MAX, |quota| meter.room_in_quota(quota, priority));
        if self.paused {
            Availability::Closed(Reason::Paused)
        } else if hold.is_some() || in_quota == 0 {
            Availability::Closed(Reason::RateLimited)
        } else {
            Availability::Free(in_rate.min(in_quota))
        }
    }

    /// True if the health changes only when a send fails, so its row need not be locked.
    pub fn is_stable(&self) -> bool {
        let Stored { breaker, refusals, throttle, out_of_quota, hold, .. } = &self.stored;
        let has_errors = breaker.has_failures() || refusals.is_pending() || throttle.has_paused() || *out_of_quota;
        !self.provider.is_limited() && !has_errors && hold.is_none()
    }

    /// Clears the failures, for when an operator says that the provider is fixed.
    pub fn reset(&mut self) {
        self.stored.breaker.close();
        self.stored.refusals.forget_addresses();
        (self.stored.mailbox.next_at, self.stored.mailbox.failures) = Default::default();
        (self.stored.hold, self.stored.out_of_quota, self.stored.throttle) = Default::default();
    }

    pub fn take(&mut self, now: Time) -> Permit {
        self.in_flight += 1;
        if self.provider.daily_quota().is_some() {
            self.stored.meter.charge();
        }
        self.stored.breaker.begin_probe(now);
        Permit { taken_at: now, probe: self.stored.breaker.open.is_some() }
    }

    /// Counts the end of a send. `outcome` is `None` if the vendor was never contacted.
    pub fn count_result(&mut self, taken_at: Time, outcome: Option<Outcome>, now: Time) {
        self.in_flight = self.in_flight.saturating_sub(1);
        if let Some(rate) = self.provider.rate().filter(|_| outcome.is_some()) {
            self.stored.meter.hold_place(rate, now);
        }
        if !matches!(outcome, Some(Outcome::Sent | Outcome::Unknown)) {
            self.stored.meter.refund(taken_at);
        }
    }

    /// Updates the health from a reply. For a refusal that may later prove to be caused by the message itself,
    /// returns the round in which the message was first refused.
    pub fn record_reply(&mut self, reply: &Reply, tried: &SendAttempt<'_>, now: Time) -> Option<Round> {
        let (stored, was_probe) = (&mut self.stored, tried.permit.probe);
        match (reply.outcome, reply.scope) {
            (Outcome::Sent, _) => {
                stored.breaker.close();
                stored.refusals.count_sent(tried.refused_in.is_some());
                stored.throttle.forget_pauses();
                stored.out_of_quota = false;
            }
            (Outcome::Throttled | Outcome::QuotaSpent, Scope::Account) => self.hold(reply, was_probe, now),
            (Outcome::ProviderMisconfigured, Scope::Account) | (_, Scope::Unclear) => {
                return self.count_refusal(reply, tried, now);
            }
            (_, Scope::Account) => {
                stored.breaker.fail(Failure::OfTheProvider, was_probe, now);
                self.keep_error(reply, now);
            }
            (outcome, scope) => {
                stored.breaker.record_reply_without_send(was_probe, now);
                // It is normal for many learners not to follow a WeChat account.
                if scope == Scope::Address && outcome != Outcome::NotFollowing && tried.is_first {
                    stored.refusals.count_refused_address();
                }
                if stored.refusals.refuses_every_address() {
                    self.keep_error(reply, now);
                }
            }
        }
        None
    }

    fn hold(&mut self, reply: &Reply, was_probe: bool, now: Time) {
        self.keep_error(reply, now);
        let stored = &mut self.stored;
        stored.breaker.record_reply_without_send(was_probe, now);
        stored.out_of_quota |= reply.outcome == Outcome::QuotaSpent;
        let usual = match reply.outcome {
            Outcome::QuotaSpent => OUT_OF_QUOTA_FOR,
            // Concurrent sends that are all throttled count as one slow-down.
            _ if stored.hold.is_some() => Period::ZERO,
            _ => stored.throttle.slow_down(self.provider.concurrency(), now),
        };
        let until = now + reply.retry_after.unwrap_or(usual).max(Period::seconds(1));
        stored.hold = stored.hold.filter(|(_, held)| *held > until).or(Some((reply.outcome, until)));
    }

    /// Even "relay access denied" may apply to only some recipients, so the message may be the cause of any refusal.
    fn count_refusal(&mut self, reply: &Reply, tried: &SendAttempt<'_>, now: Time) -> Option<Round> {
        let is_own = self.stored.refusals.blames_message(tried.refused_in);
        if !is_own || tried.permit.probe {
            let failure = match reply.scope {
                Scope::Account => Failure::Misconfigured,
                _ => Failure::Refusing(BuildHasherDefault::<DefaultHasher>::default().hash_one(tried.address)),
            };
            self.stored.breaker.fail(failure, tried.permit.probe, now);
            self.keep_error(reply, now);
        }
        if is_own { tried.refused_in } else { Some(self.stored.refusals.blame_provider()) }
    }

    fn keep_error(&mut self, reply: &Reply, now: Time) {
        self.stored.last_error = reply.error.clone().map(|error| (now, reply.outcome, error));
    }
}

/// Returns the healths in the order of `providers`, skipping providers that have since been deleted.
#[crate::boxed]
pub(crate) async fn load_healths(
    vault: &Vault,
    clock: &Clock,
    db: &mut Reader,
    catalogue: &Catalogue,
    providers: &[Arc<Provider>],
) -> Result<Vec<ProviderHealth>> {
    let rows = store::providers::healths(db, &rows_of(providers)).await?;
    open_healths(vault, clock, db, catalogue, providers, rows).await
}

/// Loads the healths for update. Lock them before locking any queue row.
#[crate::boxed]
pub(crate) async fn lock_healths(
    vault: &Vault,
    clock: &Clock,
    tx: &mut Transaction,
    catalogue: &Catalogue,
    providers: &[Arc<Provider>],
) -> Result<Vec<ProviderHealth>> {
    let rows = store::providers::lock_healths(tx, &rows_of(providers)).await?;
    open_healths(vault, clock, tx, catalogue, providers, rows).await
}

pub(crate) async fn change_health<T>(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    tx: &mut Transaction,
    provider: &Arc<Provider>,
    change: impl FnOnce(&mut ProviderHealth) -> T,
) -> Result<Option<T>> {
    let mut healths = lock_healths(vault, clock, tx, catalogue, std::slice::from_ref(provider)).await?;
    let changed = healths.first_mut().map(change);
    save_healths(vault, tx, &healths).await?;
    Ok(changed)
}

#[crate::boxed]
pub(crate) async fn save_healths(vault: &Vault, tx: &mut Transaction, healths: &[ProviderHealth]) -> Result<()> {
    let changed = healths.iter().filter(|health| health.stored != health.as_loaded);
    let sealed: Vec<_> = changed.map(|one| (&one.provider.row, vault.seal(Purpose::Standing, &one.stored))).collect();
    Ok(store::providers::save_healths(tx, &sealed).await?)
}

async fn open_healths(
    vault: &Vault,
    clock: &Clock,
    db: &mut Reader,
    catalogue: &Catalogue,
    providers: &[Arc<Provider>],
    rows: Vec<(ProviderKey, Option<Sealed>)>,
) -> Result<Vec<ProviderHealth>> {
    let rows: HashMap<ProviderKey, Option<Sealed>> = rows.into_iter().collect();
    let mut leased = HashMap::new();
    if providers.iter().any(|provider| provider.rate().is_some()) {
        leased.extend(store::queue::count_in_flight(db, true).await?);
    }
    // Read after the lock is taken, so that no other node can have stored a later time.
    let now = clock.now();
    let mut healths = Vec::new();
    for provider in providers {
        let (key, owner) = (provider.key(), catalogue.of(provider.row.organisation));
        let Some(sealed) = rows.get(&key) else { continue };
        // Unreadable health is reset to the default, so that it does not stop sending.
        let mut stored: Stored = vault.unseal_optional(Purpose::Standing, sealed).ok().flatten().unwrap_or_default();
        stored.catch_up(now, &owner.settings.zone);
        healths.push(ProviderHealth {
            provider: provider.clone(),
            paused: owner.pauses.contains_key(&PauseSubject::Provider(provider.name().clone())),
            in_flight: leased.get(&key).copied().unwrap_or(0) + stored.unleased.len() as u32,
            as_loaded: stored.clone(),
            stored,
        });
    }
    Ok(healths)
}

fn rows_of(providers: &[Arc<Provider>]) -> Vec<&ProviderRow> {
    providers.iter().map(|provider| &provider.row).collect()
}
