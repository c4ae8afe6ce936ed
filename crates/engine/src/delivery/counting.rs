//! Updates the statistics and the dead letters when deliveries change.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;
use store::usage::UsageKey;
use store::webhooks::messages::WebhookEvent;

use domain::history::DeliveryStatus;
use domain::statistics::{Observation, Observed};
use domain::view::support::DeadLetterCause;
use domain::{Code, DeliveryId, EventId, OrganisationId, Period, TaskId, Time, usage};
use store::Transaction;
use store::dead_letters::DeadLetter;
use store::deliveries::{AttemptRow, DeliveryRow, DeliveryState};
use store::events::EventRow;
use store::statistics::Origin;

use super::Changes;
use crate::Result;

/// The previous final status of each delivery that is changing again.
type Reopened = HashMap<DeliveryId, DeliveryStatus>;

impl Changes {
    /// Call this before writing the changes. Only `revive` or a vendor's later report changes a finished delivery.
    pub(super) async fn reopened(&self, tx: &mut Transaction) -> Result<Reopened> {
        let ids = self.revived.iter().map(|entry| entry.id).chain(self.confirmations.iter().map(|one| one.delivery));
        let tasks: BTreeSet<TaskId> = ids.map(|id| id.task).collect();
        let states = store::deliveries::states(tx, &Vec::from_iter(tasks)).await?.into_iter();
        let ended: Reopened =
            states.filter(|state| state.status.is_final()).map(|state| (state.id, state.status)).collect();
        Ok(self.states.iter().filter_map(|state| Some((state.id, *ended.get(&state.id)?))).collect())
    }

    /// Returns what the webhooks are to be told.
    pub(super) async fn count_changes(
        &self,
        tx: &mut Transaction,
        reopened: &Reopened,
        now: Time,
    ) -> Result<Vec<(OrganisationId, WebhookEvent)>> {
        let ended: Vec<&DeliveryState> = self.states.iter().filter(|state| state.status.is_final()).collect();
        let attempts: HashMap<DeliveryId, &AttemptRow> = self.attempts.iter().map(|one| (one.delivery, one)).collect();
        let ids = ended.iter().map(|state| &state.id).chain(attempts.keys()).chain(reopened.keys());
        let events: BTreeSet<EventId> = ids.map(|id| id.task.event()).collect();
        let origins = store::statistics::origins(tx, events).await?;

        let took = |attempt: &AttemptRow| Period::from_millis(attempt.duration_ms.into());
        let mut observe = |id: DeliveryId, what| tx.observe([origins[&id.task.event()].observation(what)]);
        reopened.iter().for_each(|(id, status)| observe(*id, Observed::TakenBack(id.channel, *status)));
        for (id, attempt) in &attempts {
            if let Some(provider) = attempt.provider.clone() {
                observe(*id, Observed::Attempt(id.channel, provider, attempt.outcome, took(attempt)));
            }
        }
        for &&DeliveryState { id, status, reason, .. } in &ended {
            observe(id, Observed::Ended(id.channel, status, reason));
            if status.got_through() && !reopened.get(&id).is_some_and(|before| before.got_through()) {
                let (provider, at) =
                    attempts.get(&id).map_or((None, now), |one| (one.provider.clone(), one.at + took(one)));
                observe(id, Observed::Arrived(id.channel, provider, at - origins[&id.task.event()].send_at));
            }
        }

        let to_event = |&&DeliveryState { id, status, reason, .. }| {
            (origins[&id.task.event()].organisation, WebhookEvent::Ended(id, status, reason))
        };
        let webhook_events = ended.iter().map(to_event).collect();
        let no_longer_dead = reopened.iter().filter(|(_, status)| status.is_dead_letter());
        let no_longer_dead: Vec<DeliveryId> = no_longer_dead.map(|(id, _)| *id).collect();
        store::dead_letters::remove(tx, &no_longer_dead).await?;
        let dead: Vec<_> =
            ended.into_iter().filter(|state| state.id.channel.is_external() && state.status.is_dead_letter()).collect();
        list_dead_letters(tx, &dead, &origins, now).await?;
        Ok(webhook_events)
    }
}

/// The messages that providers have accepted, each with its number of parts.
pub(crate) async fn count_usage(tx: &mut Transaction, sent: &[(UsageKey, u32)], now: Time) -> Result<()> {
    static SHARD: LazyLock<u8> = LazyLock::new(|| rand::random_range(0..16));
    let mut counts = BTreeMap::<UsageKey, (u32, u32)>::new();
    for (key, parts) in sent {
        let count = counts.entry(*key).or_default();
        *count = (count.0 + 1, count.1 + parts);
    }
    Ok(store::usage::add(tx, &Vec::from_iter(counts), now.floor(usage::STEP), *SHARD).await?)
}

async fn list_dead_letters(
    tx: &mut Transaction,
    dead: &[&DeliveryState],
    origins: &HashMap<EventId, Origin>,
    now: Time,
) -> Result<()> {
    let ids: Vec<TaskId> = dead.iter().map(|state| state.id.task).collect();
    let last: HashMap<DeliveryId, AttemptRow> =
        store::deliveries::attempts(tx, &ids).await?.into_iter().map(|attempt| (attempt.delivery, attempt)).collect();
    let expiries: HashMap<TaskId, Option<Time>> =
        store::tasks::find(tx, &ids).await?.into_iter().map(|task| (task.id, task.expires_at)).collect();
    let letter = |&&DeliveryState { id, status, reason, .. }: &&DeliveryState| {
        let (origin, last) = (&origins[&id.task.event()], last.get(&id));
        let cause = DeadLetterCause {
            channel: id.channel,
            status,
            reason,
            template: origin.template.clone(),
            provider: last.and_then(|attempt| attempt.provider.clone()),
            outcome: last.map(|attempt| attempt.outcome),
        };
        DeadLetter {
            organisation: origin.organisation,
            id,
            cause,
            expires_at: expiries[&id.task].or(origin.expires_at),
        }
    };
    let letters: Vec<DeadLetter> = dead.iter().map(letter).collect();
    Ok(store::dead_letters::add(tx, &letters, now).await?)
}

/// In every time zone, a day begins on a quarter hour.
const QUARTER_HOUR: Period = Period::minutes(15);

/// Groups similar new tasks, so that a whole chunk produces only a few observations.
#[derive(Default)]
pub(crate) struct NewTaskCounts<'a>(BTreeMap<(OrganisationId, &'a Code, Time, Observed), u32>);

impl<'a> NewTaskCounts<'a> {
    pub fn add(&mut self, event: &'a EventRow, deliveries: &[DeliveryRow], now: Time) {
        let accepted_at = event.created_at.floor(QUARTER_HOUR);
        let mut count =
            |what| *self.0.entry((event.organisation, &event.template, accepted_at, what)).or_default() += 1;
        count(Observed::Task);
        for row in deliveries.iter().filter(|row| row.status.is_final()) {
            count(Observed::Ended(row.id.channel, row.status, row.reason));
            if row.status == DeliveryStatus::Sent {
                count(Observed::Arrived(row.id.channel, None, now - event.send_at));
            }
        }
    }

    pub fn into_observations(self) -> impl Iterator<Item = Observation> {
        self.0.into_iter().map(|((organisation, template, accepted_at, what), times)| Observation {
            organisation,
            template: template.clone(),
            accepted_at,
            what,
            times,
        })
    }
}
