//! Totals a dry run: how many recipients each channel reaches, and the load on its providers.

use std::collections::{BTreeMap, HashMap, HashSet};

use domain::cap::CapVerdict;
use domain::decide::{Decision, Others};
use domain::history::Reason;
use domain::provider::meter::Meter;
use domain::scenario::{DeliverTo, Priority, When};
use domain::wire::event::{DryRun, DryRunDecision, DryRunDelivery};
use domain::{Channel, Code, Locale, OrganisationId, Period, Time};
use store::recipients::RecipientRowId;

use crate::delivery::{FirstTasks, ProviderHealth, Situation};

/// What a dry run carries from one chunk to the next.
#[derive(Default)]
pub(super) struct Load {
    /// How many messages each provider would be the first choice for. Weights can make the count fractional.
    messages: HashMap<Code, f64>,
    pub first_tasks: FirstTasks,
    pub people: People,
    /// Kept only if guardians get it, since only then can one person have several tasks.
    counted: HashSet<RecipientRowId>,
}

/// How many people it is for, by the language in which they would read it.
pub(crate) type People = BTreeMap<Locale, u64>;

impl Load {
    pub fn count_person(&mut self, situation: &Situation<'_>) {
        let may_repeat =
            situation.target.recipient.as_ref().filter(|_| situation.event.row.deliver_to != DeliverTo::Learner);
        if situation.target.barred.is_none() && may_repeat.is_none_or(|one| self.counted.insert(one.id)) {
            *self.people.entry(situation.summary_locale()).or_default() += 1;
        }
    }

    /// Assumes that every send succeeds, so a fallback counts only if no earlier channel can be used.
    pub fn add(&mut self, situation: &Situation<'_>, cap: CapVerdict, deliveries: &[DryRunDelivery], run: &mut DryRun) {
        let (mut got_through, mut in_inbox, mut leaves) = (false, false, false);
        for &DryRunDelivery { channel, decision, reason, until, .. } in deliveries {
            let is_fallback = situation.event.scenario.step(channel).is_some_and(|step| step.when == When::Fallback);
            let reach = run.reach.entry(channel).or_default();
            match (decision, reason) {
                (DryRunDecision::Expire, _) => reach.expired += 1,
                (DryRunDecision::Skip | DryRunDecision::Fail, Some(reason)) => {
                    *reach.missed.entry(reason).or_default() += 1
                }
                _ if is_fallback && got_through => *reach.missed.entry(Reason::NotNeeded).or_default() += 1,
                _ => {
                    reach.reached += 1;
                    let has_a_sandbox =
                        situation.organisation.providers_on(channel).any(|provider| provider.is_sandbox());
                    if has_a_sandbox
                        && situation.eligible_providers(channel).next().is_some_and(|first| first.is_sandbox())
                    {
                        *reach.sandbox.get_or_insert(0) += 1;
                    } else {
                        leaves |= channel.is_external();
                    }
                    in_inbox |= !channel.is_external();
                    got_through |= channel.is_external();
                    let held = match reason {
                        Some(Reason::Scheduled) => until.and_then(|due| held_when_due(situation, channel, cap, due)),
                        _ => reason,
                    };
                    if let Some(reason) = held {
                        *reach.held.entry(reason).or_default() += 1;
                    }
                    if let Some(parts) = self.route(situation, channel) {
                        *reach.parts.get_or_insert(0) += u64::from(parts);
                    }
                }
            }
        }
        if in_inbox && !leaves && situation.target.recipient.as_ref().is_some_and(|one| !one.inbox_opened) {
            *run.reach.entry(Channel::InApp).or_default().unopened.get_or_insert(0) += 1;
        }
    }

    /// Adds the message to its providers' load. For an SMS, returns the number of parts.
    fn route(&mut self, situation: &Situation<'_>, channel: Channel) -> Option<u32> {
        let eligible_providers: Vec<_> = situation.eligible_providers(channel).collect();
        let first = eligible_providers.first()?;
        let sharing = || eligible_providers.iter().filter(|provider| provider.order() == first.order());
        let weights: f64 = sharing().map(|provider| f64::from(provider.weight())).sum();
        for provider in sharing() {
            *self.messages.entry(provider.name().clone()).or_default() += f64::from(provider.weight()) / weights;
        }
        Some(first.parts_of(&(channel == Channel::Sms).then(|| situation.render(channel).ok())??.message))
    }

    pub fn estimate(&self, healths: &[ProviderHealth], own: OrganisationId, priority: Priority, run: &mut DryRun) {
        for ProviderHealth { provider, stored, .. } in healths {
            let Some((messages, reach)) = self.messages.get(provider.name()).zip(run.reach.get_mut(&provider.channel))
            else {
                continue;
            };
            let messages = messages.round() as u64;
            if let Some(rate) = provider.rate() {
                let windows = messages.div_ceil(Meter::default().room_in_rate(rate, 0, priority).into());
                reach.takes = reach.takes.max(Some(Period::from_millis(rate.per.millis() * windows as i64)));
            }
            // What is left of a lent provider's quota would tell how much the others have sent.
            let quota = provider.daily_quota().filter(|_| provider.row.organisation == own);
            let room = quota.map(|quota| stored.meter.room_in_quota(quota, priority));
            if let Some(over @ 1..) = room.map(|room| messages.saturating_sub(room.into())) {
                *reach.over_quota.get_or_insert(0) += over;
            }
        }
    }
}

/// Returns what will delay a scheduled delivery once it is due. Recurses, as a channel's wait follows `send_at`.
fn held_when_due(situation: &Situation<'_>, channel: Channel, cap: CapVerdict, due: Time) -> Option<Reason> {
    match situation.decide(&situation.event.step(channel)?, cap, Others::default(), due) {
        Decision::Wait { until, reason: Reason::Scheduled } => held_when_due(situation, channel, cap, until),
        Decision::Wait { reason, .. } => Some(reason),
        _ => None,
    }
}
