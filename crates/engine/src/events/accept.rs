//! Stores a group of events in one transaction, with the tasks of the recipients that they name.

use domain::id::EventId;
use domain::{Phrase, Problem, ProblemCode, Time};
use store::expansions::ExpansionRow;
use store::recipients::RecipientRowId;
use store::{Json, Transaction};

use super::check::Submission;
use super::idempotency::add_unless_repeated;
use crate::recipients::Mention;
use crate::tasks::Audience;
use crate::wake::Lanes;
use crate::{Engine, Result};

impl Engine {
    /// Answers each submission in turn, once the commit is on disk.
    pub(super) async fn accept(&self, submissions: &mut [Submission]) -> Result<Vec<Result<EventId>>> {
        let (answers, lanes) = transact!(self, |tx| {
            let ids = store::events::draw_ids(tx, submissions.len()).await?;
            submissions.iter_mut().zip(ids).for_each(|(submission, id)| submission.event.row.id = id);
            self.store_events(tx, submissions, self.now()).await
        })?;
        self.wake.ring(lanes);
        if submissions.iter().any(|submission| submission.everyone) {
            self.wake.expander.notify_one();
        }
        Ok(answers)
    }

    async fn store_events(
        &self,
        tx: &mut Transaction,
        submissions: &[Submission],
        now: Time,
    ) -> Result<(Vec<Result<EventId>>, Lanes)> {
        let rows: Vec<_> = submissions.iter().map(|submission| &submission.event.row).collect();
        let repeats = add_unless_repeated(tx, &rows, now).await?;
        let new: Vec<usize> = (0..submissions.len()).filter(|&index| repeats[index].is_none()).collect();
        let mut answers: Vec<_> =
            repeats.into_iter().zip(rows).map(|(repeat, row)| repeat.unwrap_or(Ok(row.id))).collect();

        let mentions: Vec<Mention<'_>> = new.iter().flat_map(|&index| submissions[index].mentions()).collect();
        let recipients = self.upsert_recipients(tx, &mentions, now).await?;
        let audience = |&index: &usize| {
            let submission: &Submission = &submissions[index];
            let alone = submission.named.len() == 1 && !submission.everyone;
            Audience { event: &submission.event, first_number: 1, targets: submission.targets(&recipients), alone }
        };
        let audiences: Vec<Audience<'_>> = new.iter().map(audience).collect();
        let (tallies, lanes) = self.fan_out(tx, &audiences, now).await?;

        for ((index, audience), tally) in new.into_iter().zip(&audiences).zip(tallies) {
            let row = &audience.event.row;
            if let Some(until) = tally.rejected_until {
                store::events::take_back(tx, row.id).await?;
                // A repeat in this same group was promised the id that is now gone.
                answers
                    .iter_mut()
                    .filter(|answer| **answer == Ok(row.id))
                    .for_each(|answer| *answer = Err(over_cap(until, now)));
            } else if tally.duplicates > 0 {
                store::events::count(tx, row.id, 0, tally.duplicates).await?;
            }
            if submissions[index].everyone {
                let named = audience.targets.iter().filter_map(|target| Some(target.recipient.as_ref()?.id)).collect();
                let expansion =
                    ExpansionRow { event: row.id, named: Json(named), last_recipient: RecipientRowId::default() };
                store::expansions::add(tx, &expansion, audience.event.scenario.priority.rank(), row.send_at).await?;
            }
        }
        Ok((answers, lanes))
    }
}

fn over_cap(until: Time, now: Time) -> Problem {
    Problem::new(ProblemCode::TooManyRequests, Phrase::new("problem-over-cap").with("until", until))
        .retry_after(until - now)
}
