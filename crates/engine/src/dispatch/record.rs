//! Turns providers' replies into changes for `settle`: the attempt, and the next step for each class of failure.

use std::collections::HashMap;
use std::sync::Arc;

use channels::Reply;
use domain::alert::Cause;
use domain::backoff::next_retry;
use domain::history::{DeliveryStatus, Reason};
use domain::provider::breaker::FAILURES_TO_OPEN;
use domain::provider::{Outcome, Scope};
use domain::{DeliveryId, Period, Time};
use store::deliveries::AttemptRow;
use store::queue::QueueRow;
use store::{Json, Transaction};

use super::doubt::{self, Answers};
use super::routing::{Routes, pause_gate, ranked_providers};
use super::send::{Attempt, Ending, JobKind, SendResult};
use crate::catalogue::{Catalogue, region_of};
use crate::delivery::{Changes, Next, Quotas, SendAttempt, Situation};
use crate::{Incident, Purpose, Result, Vault};

/// A long outage causes many attempts. After this many, attempts that use no retry are counted but not stored.
const FREE_ATTEMPTS_STORED: u32 = 10;
/// Shorter than the quiet period that ends the alert, so the alert stays open.
const COUNTRY_QUOTA_WAIT: Period = Period::minutes(10);
/// Vendors limit each phone number per minute, hour and day, and do not say which limit was reached.
const RECIPIENT_WAITS: [Period; 4] = [Period::minutes(1), Period::minutes(5), Period::minutes(15), Period::hours(1)];

pub(super) async fn record_results(
    vault: &Vault,
    tx: &mut Transaction,
    catalogue: &Catalogue,
    results: &[SendResult],
    routes: &mut Routes,
    changes: &mut Changes,
    now: Time,
) -> Result<()> {
    let leases: Vec<(DeliveryId, i64)> = results.iter().map(|result| (result.id, result.token)).collect();
    let held = store::queue::lock_leased(tx, &leases).await?.into_iter();
    let mut held: HashMap<_, QueueRow> = held.map(|row| ((row.id, row.lease_token), row)).collect();
    let mut with_rows = Vec::new();
    for result in results {
        match held.remove(&(result.id, Some(result.token))) {
            Some(row) => with_rows.push((result, row)),
            None => {
                tracing::warn!(delivery = %result.id, "an outcome came after its lease was lost, and is dropped")
            }
        }
    }
    // Update provider health first, so that all the failures that open a breaker wait for it and use no retry.
    with_rows.iter_mut().for_each(|(result, row)| update_provider_health(result, row, routes, now));

    refund_quotas(tx, catalogue, with_rows.iter().map(|(result, _)| *result).collect(), now).await?;
    let is_busy = routes.in_flight + results.len() >= FAILURES_TO_OPEN as usize;
    let mut answers = Answers::of(tx, results).await?;
    for (result, row) in with_rows {
        let situation = Situation::new(catalogue, &result.event, &result.target);
        match &result.ending {
            Ending::Released => {
                let place = Next::Wait(row.due_at.min(now), None);
                changes.add(row, place, false);
            }
            Ending::Unrenderable(error) => {
                changes.fail_to_render(vault, &result.event.row, &row, error.clone(), now);
            }
            Ending::Attempted(attempt) => {
                FollowUp { vault, result, situation, routes, is_busy, changes, row, now }.follow(attempt);
            }
            Ending::StatusReply { at, answer } => match answers.find(answer) {
                Some(found) => {
                    changes.usage.push(result.usage());
                    doubt::confirm(row, found, vault, changes);
                }
                None => doubt::go_on(row, &situation, *at, changes, now),
            },
        }
    }
    Ok(())
}

/// Gives an organisation back the quota of each message that its provider did not take.
async fn refund_quotas(
    tx: &mut Transaction,
    catalogue: &Catalogue,
    mut results: Vec<&SendResult>,
    now: Time,
) -> Result<()> {
    results.retain(|result| {
        !result.reply().is_some_and(|reply| matches!(reply.outcome, Outcome::Sent | Outcome::Unknown))
    });
    let Some(channel) = results.first().map(|result| result.id.channel) else { return Ok(()) };
    let mut quotas =
        Quotas::lock(tx, catalogue, channel, results.iter().map(|one| one.event.row.organisation).collect(), now)
            .await?;
    for result in results {
        if let JobKind::Send(permit) = result.kind {
            quotas.refund(result.event.row.organisation, permit.taken_at);
        }
    }
    quotas.save(tx).await
}

fn update_provider_health(result: &SendResult, row: &mut QueueRow, routes: &mut Routes, now: Time) {
    let (JobKind::Send(permit), Some(health)) = (result.kind, routes.health_of(result.provider.name())) else {
        return;
    };
    health.count_result(permit.taken_at, result.reply().map(|reply| reply.outcome), now);
    // Ignore the reply if the provider's settings have changed since the send.
    if let Some(reply) = result.reply().filter(|_| Arc::ptr_eq(&health.provider, &result.provider)) {
        let (address, refused_in) = (&result.envelope.address, result.refused_in);
        let tried = SendAttempt { permit, address, is_first: row.attempts == 0, refused_in };
        if let Some(round) = health.record_reply(reply, &tried, now) {
            row.refused_by.get_or_insert_default().0.insert(result.provider.name().clone(), round);
        }
    }
}

fn log(result: &SendResult, outcome: Outcome) {
    let (task, channel, provider) = (result.id.task, result.id.channel, result.provider.name());
    if outcome == Outcome::Sent {
        tracing::debug!(event = %task.event(), %task, %channel, %provider, "a message was sent");
    } else {
        tracing::info!(event = %task.event(), %task, %channel, %provider, %outcome, "an attempt did not get through");
    }
}

/// Decides the next step after one attempt.
struct FollowUp<'a> {
    vault: &'a Vault,
    result: &'a SendResult,
    /// Uses the current catalogue, which may have changed since the claim.
    situation: Situation<'a>,
    routes: &'a Routes,
    /// Whether there are enough sends for the breaker to show that a refusal affects the whole account.
    is_busy: bool,
    changes: &'a mut Changes,
    row: QueueRow,
    now: Time,
}

impl FollowUp<'_> {
    fn follow(mut self, attempt: &Attempt) {
        let (reply, provider) = (&attempt.reply, &self.result.provider);
        log(self.result, reply.outcome);
        if !matches!((reply.outcome, reply.scope), (Outcome::Throttled | Outcome::QuotaSpent, Scope::Account)) {
            self.row.attempts += 1;
            self.add_attempt(attempt);
        }
        let skip = |reason| Next::End(DeliveryStatus::Skipped, Some(reason));
        let next = match reply.outcome {
            Outcome::Sent => {
                self.changes.usage.push(self.result.usage());
                Next::End(DeliveryStatus::Sent, None)
            }
            Outcome::Unknown => {
                self.row.tried.0.push(provider.name().clone());
                if !provider.adapter.supports_status_query() {
                    return doubt::resend_or_end(self.row, &self.situation, self.now, self.changes, self.now);
                }
                doubt::begin(&mut self.row, provider.name(), attempt.at, self.now)
            }
            Outcome::Throttled | Outcome::QuotaSpent if reply.scope == Scope::Account => self.wait_for_a_provider(),
            Outcome::Throttled | Outcome::QuotaSpent | Outcome::Temporary | Outcome::ProviderMisconfigured => {
                self.fail_over(reply)
            }
            _ if reply.is_worth_another_provider() => self.fail_over(reply),
            Outcome::RecipientThrottled => {
                let usual = RECIPIENT_WAITS[(self.row.attempts as usize - 1).min(RECIPIENT_WAITS.len() - 1)];
                self.wait(reply.retry_after.unwrap_or(usual), Reason::RateLimited)
            }
            Outcome::Unreachable | Outcome::BadAddress => skip(Reason::Unreachable),
            Outcome::NotFollowing => skip(Reason::NotFollowing),
            Outcome::ContentRefused => self.give_up(DeliveryStatus::Failed, Some(Reason::ContentRefused), reply),
            Outcome::TemplateMisconfigured => self.wait_for_the_template(reply),
        };
        self.changes.add(self.row, next, attempt.shortened);
    }

    fn add_attempt(&mut self, Attempt { at, took, reply, .. }: &Attempt) {
        let Self { vault, result, row, .. } = self;
        let failed_probe = matches!(result.kind, JobKind::Send(permit) if permit.probe)
            && reply.outcome != Outcome::Unknown
            && matches!(reply.scope, Scope::Account | Scope::Unclear);
        if (failed_probe || reply.outcome == Outcome::QuotaSpent) && row.attempts > FREE_ATTEMPTS_STORED {
            return;
        }
        // The vendor's message id was lost with the reply. Store our id, which the receipt also contains.
        let in_doubt = reply.outcome == Outcome::Unknown && result.provider.adapter.supports_status_query();
        let own_id = || in_doubt.then(|| result.message_id.clone());
        self.changes.attempts.push(AttemptRow {
            delivery: row.id,
            number: row.attempts,
            at: *at,
            provider: Some(result.provider.name().clone()),
            sandbox: result.provider.is_sandbox(),
            outcome: reply.outcome,
            provider_message_id: reply.provider_message_id.clone().or_else(own_id),
            sealed_error: reply.error.as_ref().map(|error| vault.seal(Purpose::AttemptError, error)),
            duration_ms: took.as_millis().try_into().unwrap_or(u32::MAX),
            sealed_address: row.progress.as_ref().map(|_| vault.seal(Purpose::Envelope, &result.envelope.address)),
        });
    }

    /// One pass over all working providers uses one retry. An outage uses no retry.
    fn fail_over(&mut self, reply: &Reply) -> Next {
        let (provider, priority) = (&self.result.provider, self.result.event.scenario.priority);
        self.row.tried.0.push(provider.name().clone());
        let wanted = ranked_providers(&self.situation, self.row.id, &self.row.tried.0);
        let untried: Vec<_> = wanted.iter().filter(|name| !self.row.tried.0.contains(name)).collect();
        if untried.iter().any(|name| self.routes.is_working(name, priority)) {
            return self.wait_for_a_provider();
        }
        self.row.tried.0.clear();
        let Some(health) = self.routes.healths.iter().find(|one| Arc::ptr_eq(&one.provider, provider)) else {
            // The provider was changed or deleted during the send.
            return self.wait_for_a_provider();
        };
        let is_outage = matches!(reply.scope, Scope::Account | Scope::Unclear)
            && !wanted.iter().any(|name| self.routes.is_working(name, priority));
        let refused_in = self.row.refused_by.as_ref().and_then(|Json(rounds)| rounds.get(provider.name()).copied());
        // With no other sends to compare, a first refusal is blamed on the message. It still becomes a dead letter.
        let is_message_error = reply.scope == Scope::Country
            || (!self.is_busy && health.stored.breaker.has_at_most_one_failure())
            || (refused_in == self.result.refused_in && health.stored.refusals.blames_message(refused_in));
        let is_final = is_message_error && untried.is_empty();
        match reply.outcome {
            _ if is_outage => self.wait_for_a_provider(),
            Outcome::QuotaSpent => self.wait_for_the_country(reply),
            // Failed rather than skipped, because the provider did not say that the address is invalid.
            Outcome::Unreachable if is_final => self.give_up(DeliveryStatus::Failed, Some(Reason::Unreachable), reply),
            Outcome::ContentRefused if is_final => {
                self.give_up(DeliveryStatus::Failed, Some(Reason::ContentRefused), reply)
            }
            _ => self.retry(reply),
        }
    }

    fn wait_for_the_country(&mut self, reply: &Reply) -> Next {
        let (channel, provider) = (self.row.id.channel, self.result.provider.name().clone());
        let country = region_of(&self.result.envelope.address).unwrap_or_default();
        let cause = Cause::CountryQuota { channel, provider, country };
        self.changes.incidents.push(Incident {
            organisation: self.result.provider.row.organisation,
            cause,
            detail: reply.clone().into_error(),
        });
        self.wait(COUNTRY_QUOTA_WAIT, Reason::RateLimited)
    }

    fn wait_for_a_provider(&self) -> Next {
        let wanted = ranked_providers(&self.situation, self.row.id, &self.row.tried.0);
        if wanted.is_empty() {
            return Next::Wait(self.now, None);
        }
        Next::Park(self.routes.gate(wanted, &self.situation), self.situation.expires_at())
    }

    /// Waits for the paused template, or sends again at once if the failed binding is no longer the live binding.
    fn wait_for_the_template(&mut self, reply: &Reply) -> Next {
        let (event, channel) = (&self.result.event, self.row.id.channel);
        if let Some(reason) = self.situation.organisation.pause_of(&event.row, channel) {
            Next::Park(pause_gate(reason, &self.situation), self.situation.expires_at())
        } else if self.situation.bound_version(channel) != self.result.situation().bound_version(channel) {
            Next::Wait(self.now, None)
        } else {
            self.retry(reply)
        }
    }

    fn retry(&mut self, reply: &Reply) -> Next {
        let Some(wait) = next_retry(&self.result.event.scenario.retry, self.row.retries, rand::random()) else {
            return self.give_up(DeliveryStatus::Dead, None, reply);
        };
        self.row.retries += 1;
        self.wait(wait, Reason::Retry)
    }

    /// Never waits past the expiry, so that the delivery is marked as expired on time.
    fn wait(&self, period: Period, reason: Reason) -> Next {
        Next::Wait((self.now + period).min(self.situation.expires_at().unwrap_or(Time::NEVER)), Some(reason))
    }

    fn give_up(&mut self, status: DeliveryStatus, reason: Option<Reason>, reply: &Reply) -> Next {
        let error = reply.clone().into_error();
        self.changes.incidents.push(Incident::dead_letter(self.row.id, &self.result.event.row, reply.outcome, error));
        Next::End(status, reason)
    }
}
