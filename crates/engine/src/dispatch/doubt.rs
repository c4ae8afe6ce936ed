//! Handles an attempt whose outcome is unknown. A vendor that supports status queries is queried for two minutes,
//! with no failover in that time. After that, the scenario decides whether to resend or hold.

use std::collections::HashSet;

use channels::{CarrierOutcome, Found, StatusReply};
use domain::backoff::next_retry;
use domain::history::{DeliveryStatus, Reason};
use domain::provider::Outcome;
use domain::scenario::OnUnknown;
use domain::{Code, Period, Phrase, Time};
use store::deliveries::Confirmation;
use store::queue::{Doubt, QueueRow};
use store::{Json, Reader};

use super::send::{Ending, SendResult};
use crate::delivery::{Changes, Next, PinnedEvent, Situation};
use crate::{Incident, Purpose, Result, Vault};

const FIRST_QUERY_AFTER: Period = Period::seconds(2);
const QUERY_EVERY: Period = Period::seconds(10);
/// Vendors' records lag by up to about this long.
const QUERY_FOR: Period = Period::minutes(2);

pub(super) fn begin(row: &mut QueueRow, provider: &Code, sent_at: Time, now: Time) -> Next {
    row.doubt = Some(Json(Doubt { provider: provider.clone(), sent_at, ask_until: now + QUERY_FOR }));
    Next::Wait(now + FIRST_QUERY_AFTER, Some(Reason::Retry))
}

/// Accepts that the outcome will stay unknown. Resends at the scenario's next retry after `since`, or holds.
pub(super) fn resend_or_end(
    mut row: QueueRow,
    situation: &Situation<'_>,
    since: Time,
    changes: &mut Changes,
    now: Time,
) {
    row.doubt = None;
    let resend_at = next_retry(&situation.event.scenario.retry, row.retries, rand::random())
        .map(|wait| now.max(since + wait))
        .filter(|at| may_resend(&row, situation.event, situation.expires_at(), *at));
    match resend_at {
        Some(at) => {
            row.retries += 1;
            changes.add(row, Next::Wait(at, Some(Reason::Retry)), false);
        }
        None => hold(row, situation.event, changes),
    }
}

pub(super) fn may_resend(row: &QueueRow, event: &PinnedEvent, expires_at: Option<Time>, at: Time) -> bool {
    event.scenario.on_unknown == OnUnknown::Resend && !row.cancelled && at < expires_at.unwrap_or(Time::NEVER)
}

pub(super) fn hold(row: QueueRow, event: &PinnedEvent, changes: &mut Changes) {
    changes.incidents.push(Incident::dead_letter(
        row.id,
        &event.row,
        Outcome::Unknown,
        Phrase::new("alert-held-unknown"),
    ));
    changes.add(row, Next::End(DeliveryStatus::Unknown, None), false);
}

/// Matches the results of status queries to attempts. Each message in a vendor's records matches at most one attempt.
pub(super) struct Answers {
    accounted_for: HashSet<String>,
}

impl Answers {
    pub async fn of(db: &mut Reader, results: &[SendResult]) -> Result<Self> {
        let answers = results.iter().filter_map(|result| match &result.ending {
            Ending::StatusReply { answer, .. } => Some(answer),
            _ => None,
        });
        let ids: Vec<&str> = answers.flat_map(messages).filter_map(|one| one.provider_message_id.as_deref()).collect();
        let attempts = store::deliveries::attempts_with(db, &ids).await?;
        Ok(Self { accounted_for: attempts.into_iter().filter_map(|attempt| attempt.provider_message_id).collect() })
    }

    pub fn find<'a>(&mut self, answer: &'a StatusReply) -> Option<&'a Found> {
        let mut is_new = |id: &String| self.accounted_for.insert(id.clone());
        messages(answer).iter().find(|found| found.provider_message_id.as_ref().is_none_or(&mut is_new))
    }
}

fn messages(answer: &StatusReply) -> &[Found] {
    match answer {
        StatusReply::Found(found) => std::slice::from_ref(found),
        StatusReply::Candidates(candidates) => candidates,
        StatusReply::NothingYet => &[],
    }
}

/// Records that the vendor did accept the message.
pub(super) fn confirm(row: QueueRow, found: &Found, vault: &Vault, changes: &mut Changes) {
    let (status, reason, sealed_failure) = match &found.carrier_outcome {
        None => (DeliveryStatus::Sent, None, None),
        Some(CarrierOutcome::Delivered) => (DeliveryStatus::Delivered, None, None),
        Some(CarrierOutcome::Failed(error)) => {
            (DeliveryStatus::Failed, Some(Reason::Undelivered), Some(vault.seal(Purpose::AttemptError, error)))
        }
    };
    let (delivery, provider_message_id) = (row.id, found.provider_message_id.clone());
    changes.confirmations.push(Confirmation { delivery, number: row.attempts, provider_message_id, sealed_failure });
    changes.add(row, Next::End(status, reason), false);
}

/// Handles a query at `asked_at` that found nothing: schedules another query, or gives up.
pub(super) fn go_on(row: QueueRow, situation: &Situation<'_>, asked_at: Time, changes: &mut Changes, now: Time) {
    let Json(doubt) = row.doubt.clone().expect("only a delivery in doubt is asked after");
    if asked_at < doubt.ask_until {
        changes.add(row, Next::Wait(doubt.ask_until.min(now + QUERY_EVERY), Some(Reason::Retry)), false);
    } else {
        resend_or_end(row, situation, doubt.sent_at, changes, now);
    }
}
