//! Stores a group of events in one transaction, with the tasks of the recipients that they name.

use domain::{EventId, Phrase, Problem, ProblemCode, Time};
use store::Transaction;
use store::events::EventRow;
use store::expansions::AudienceSpec;
use store::notes::NoteRow;

use super::check::Submission;
use super::idempotency::add_unless_repeated;
use crate::catalogue::Catalogue;
use crate::delivery::{Audience, fan_out, files, with_guardians};
use crate::people::{RecipientRef, upsert_recipients};
use crate::{Clock, Engine, Lanes, Result, Vault};

impl Engine {
    /// Returns one result for each submission, in order, after the commit is on disk.
    pub(super) async fn accept(&self, submissions: &mut [Submission]) -> Result<Vec<Result<EventId>>> {
        let (answers, lanes) = transact!(self, |tx| {
            let ids = store::events::draw_ids(tx, submissions.len()).await?;
            submissions.iter_mut().zip(ids).for_each(|(submission, id)| submission.event.row.id = id);
            store_events(&self.vault, &self.catalogue(), tx, submissions, self.now()).await
        })?;
        self.wake.wake_lanes(lanes);
        if submissions.iter().any(|submission| !submission.audience_spec.is_empty()) {
            self.wake.expanders();
        }
        Ok(answers)
    }
}

/// Stores an event in the caller's transaction, and leaves its audience to the expander.
#[crate::boxed]
pub(crate) async fn store_event(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    tx: &mut Transaction,
    submission: &mut Submission,
) -> Result<EventId> {
    submission.event.row.id = store::events::draw_ids(tx, 1).await?[0];
    store_events(vault, catalogue, tx, std::slice::from_ref(submission), clock.now()).await?.0.remove(0)
}

async fn store_events(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    submissions: &[Submission],
    now: Time,
) -> Result<(Vec<Result<EventId>>, Lanes)> {
    let rows: Vec<_> = submissions.iter().map(|submission| &submission.event.row).collect();
    let repeats = add_unless_repeated(tx, &rows, now).await?;
    let new: Vec<usize> = (0..submissions.len()).filter(|&index| repeats[index].is_none()).collect();
    let mut answers: Vec<_> = repeats.into_iter().zip(rows).map(|(repeat, row)| repeat.unwrap_or(Ok(row.id))).collect();

    let references: Vec<RecipientRef<'_>> = new.iter().flat_map(|&index| submissions[index].references()).collect();
    let recipients = upsert_recipients(vault, tx, &references, now).await?;
    let (mut audiences, mut checks) = (Vec::new(), Vec::new());
    for submission in new.iter().map(|&index| &submissions[index]) {
        let (event, row) = (&submission.event, &submission.event.row);
        let targets = with_guardians(vault, tx, event, submission.targets(&recipients)).await?;
        if let guardians @ 1.. = targets.len() as u32 - row.reached {
            store::events::count(tx, row.id, guardians, 0).await?;
        }
        let reminder = row.question.as_ref().and_then(|question| question.0.reminder_after(row.send_at));
        checks.extend(reminder.map(|at| (row.id, row.organisation, at)));
        audiences.push(Audience::named(event, targets, &submission.audience_spec));
    }
    store::questions::schedule(tx, &checks).await?;
    let (mut tallies, mut lanes) = (Vec::new(), Lanes::default());
    // An event may replace an earlier event in this same group, whose tasks must be written first.
    for run in audiences.chunk_by(|_, next| !next.event.row.replaces) {
        let (more_tallies, more_lanes) = fan_out(vault, catalogue, tx, run, now).await?;
        tallies.extend(more_tallies);
        lanes |= more_lanes;
    }

    let mut repeats = Vec::new();
    for ((index, audience), tally) in new.into_iter().zip(&audiences).zip(tallies) {
        let row = &audience.event.row;
        if let Some(until) = tally.rejected_until {
            store::events::take_back(tx, row.id).await?;
            // A repeated request in this same group was given the id of the deleted event, so it fails too.
            answers
                .iter_mut()
                .filter(|answer| **answer == Ok(row.id))
                .for_each(|answer| *answer = Err(over_cap(until, now)));
        } else if tally.duplicates > 0 {
            store::events::count(tx, row.id, 0, tally.duplicates).await?;
            let note = |recipient| NoteRow { recipient, at: now, repeat: Some(row.id), sealed_change: None };
            repeats.extend(tally.repeated.into_iter().map(note));
        }
        if !submissions[index].audience_spec.is_empty() {
            if row.replaces {
                tx.switch_to(row.organisation);
                stop_replaced_expansions(tx, row, &submissions[index].audience_spec).await?;
            }
            // A replacement is expanded at once, so that the messages which it replaces are not sent meanwhile.
            let due_at = if row.replaces { now } else { row.send_at };
            audience.expand_later(tx, &submissions[index].audience_spec, None, due_at).await?;
        }
    }
    store::notes::add(tx, &repeats).await?;
    let kept = audiences
        .iter()
        .map(|audience| &audience.event.row)
        .filter(|row| !row.attachments().is_empty() && answers.contains(&Ok(row.id)));
    let kept = Vec::from_iter(kept);
    files::keep_for(tx, &kept).await?;
    Ok((answers, lanes))
}

/// Stops expanding an earlier event with the same key if the new event would replace all its remaining tasks.
async fn stop_replaced_expansions(tx: &mut Transaction, new: &EventRow, audience_spec: &AudienceSpec) -> Result<()> {
    let Some(object) = new.biz_type.as_ref().zip(new.biz_id.as_ref()) else { return Ok(()) };
    for earlier in store::expansions::lock_of_business_object(tx, object).await? {
        let same_key = |old: &EventRow| (&old.scenario, &old.occasion) == (&new.scenario, &new.occasion);
        let events = [earlier.event];
        if audience_spec.covers(&earlier.audience_spec.0)
            && store::events::find(tx, &events).await?.iter().any(same_key)
        {
            store::expansions::finish(tx, &events).await?;
            if audience_spec.everyone || earlier.passed_over.0.is_empty() {
                store::cancellations::mark_events(tx, &events).await?;
            }
        }
    }
    Ok(())
}

fn over_cap(until: Time, now: Time) -> Problem {
    Problem::new(ProblemCode::TooManyRequests, Phrase::new("problem-over-cap").with("until", until))
        .retry_after(until - now)
}
