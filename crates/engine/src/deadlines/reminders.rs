//! Makes the reminders that have fallen due. Only the one that is true now is made, so a server that is back
//! from downtime sends no stale one. The deadline's lock lets one node make it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use domain::deadline::{Reminder, effective};
use domain::{Period, Time};
use store::Transaction;
use store::deadlines::exceptions::{self, ExceptionRow};
use store::deadlines::{DeadlineRow, DeadlineRowId, Tidings};
use store::expansions::Crowd;
use store::recipients::RecipientRowId;

use super::audience::Exceptions;
use super::own_events::Whom;
use crate::events::{About, PinnedEvent};
use crate::tasks::{Memberships, RECIPIENTS_IN_A_CHUNK, Target};
use crate::{Engine, Result};

const DEADLINES_AT_ONCE: u32 = 256;
/// For a reminder whose template is disabled, or has come to need a variable that the deadline does not give.
const TRY_AGAIN_AFTER: Period = Period::minutes(1);

/// A reminder, before it is known who of its crowd it concerns.
struct Made<'a> {
    deadline: &'a DeadlineRow,
    event: PinnedEvent,
    crowd: Crowd,
}

impl Engine {
    /// Answers whether there was anything to do.
    #[crate::boxed]
    pub(crate) async fn remind(&self) -> Result<bool> {
        let due = store::deadlines::due(&mut self.store.reader(), self.now(), DEADLINES_AT_ONCE).await?;
        if due.is_empty() {
            return Ok(false);
        }
        let due = Vec::from_iter(BTreeSet::from_iter(due));
        self.refresh_catalogue().await?;
        let (unswept, lanes) = transact!(self, |tx| {
            let (rows, now) = (store::deadlines::lock_by_row_ids(tx, &due).await?, self.now());
            let (unswept, deadlines): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| !row.unswept.0.is_empty());
            let mut made = self.remind_the_excepted(tx, &deadlines, now).await?;
            let mut looked_at = Vec::new();
            for deadline in deadlines.iter().filter(|deadline| deadline.remind_at.is_some_and(|at| at <= now)) {
                let (event, remind_at) = self.reminder_of(deadline, deadline.at, now)?;
                made.extend(event.map(|event| Made { deadline, event, crowd: deadline.crowd.0.clone() }));
                looked_at.push(DeadlineRow { remind_at, ..deadline.clone() });
            }
            store::deadlines::update(tx, &looked_at).await?;
            let events = self.address_reminders(tx, made).await?;
            Ok((unswept, self.add_own_events(tx, events, now).await?))
        })?;
        self.wake.ring(lanes);
        self.wake.expander.notify_one();
        for deadline in &unswept {
            self.sweep_after(deadline).await?;
        }
        Ok(true)
    }

    /// The reminder of the time `at` that is true now, and when to look again.
    fn reminder_of(&self, deadline: &DeadlineRow, at: Time, now: Time) -> Result<(Option<PinnedEvent>, Option<Time>)> {
        if deadline.cancelled {
            return Ok((None, None));
        }
        let (reminder, next) = Reminder::at_the_moment(at, &deadline.remind_before.0, now);
        let Some(reminder) = reminder else { return Ok((None, next)) };
        let mut request = self.own_request(deadline, reminder.occasion(), at)?;
        request.expires_at = Some(reminder.expires_at);
        match self.pin_own(deadline.caller, request, None) {
            Ok(mut event) => {
                event.row.deadline_at = Some(at);
                Ok((Some(event), next))
            }
            Err(problem) => {
                self.note_refusal(About::of_deadline(deadline), &problem);
                Ok((None, Some(reminder.expires_at.min(now + TRY_AGAIN_AFTER))))
            }
        }
    }

    /// Learners with one effective deadline share an event.
    async fn remind_the_excepted<'a>(
        &self,
        tx: &mut Transaction,
        deadlines: &'a [DeadlineRow],
        now: Time,
    ) -> Result<Vec<Made<'a>>> {
        let deadlines: HashMap<DeadlineRowId, &DeadlineRow> = deadlines.iter().map(|row| (row.id, row)).collect();
        let mut due = exceptions::due(tx, now, DEADLINES_AT_ONCE).await?;
        due.retain(|exception| deadlines.contains_key(&exception.deadline));
        let memberships = Memberships::of(tx, &Vec::from_iter(due.iter().map(|exception| exception.recipient))).await?;
        let mut by_time = BTreeMap::<(DeadlineRowId, Time), Vec<ExceptionRow>>::new();
        for exception in due {
            let at = effective(deadlines[&exception.deadline].at, exception.at);
            by_time.entry((exception.deadline, at)).or_default().push(exception);
        }

        let (mut made, mut looked_at) = (Vec::new(), Vec::new());
        for ((id, at), learners) in by_time {
            let deadline = deadlines[&id];
            let (event, next) = self.reminder_of(deadline, at, now)?;
            let listed = learners.iter().map(|learner| learner.recipient);
            let listed = listed.filter(|recipient| memberships.is_in(*recipient, &deadline.crowd.0)).collect();
            made.extend(event.map(|event| Made { deadline, event, crowd: Crowd { listed, ..Crowd::default() } }));
            // Without an extension that holds, they are reminded with everybody else from here on.
            let remind_at = next.filter(|_| at > deadline.at);
            looked_at.extend(learners.into_iter().map(|learner| ExceptionRow { remind_at, ..learner }));
        }
        exceptions::save(tx, &looked_at).await?;
        Ok(made)
    }

    /// Short lists get their tasks in this transaction, so that many small deadlines share one commit.
    async fn address_reminders(&self, tx: &mut Transaction, made: Vec<Made<'_>>) -> Result<Vec<(PinnedEvent, Whom)>> {
        let (mut events, mut short, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for Made { deadline, event, crowd } in made {
            if crowd.everyone || !crowd.groups.is_empty() || pairs.len() + crowd.listed.len() > RECIPIENTS_IN_A_CHUNK {
                events.push((event, Whom::Crowd(crowd, deadline.id, Tidings::Reminder)));
            } else {
                pairs.extend(crowd.listed.iter().map(|recipient| (deadline.id, *recipient)));
                short.push(Made { deadline, event, crowd });
            }
        }
        let exceptions = Exceptions::of(tx, &pairs).await?;
        let ids: Vec<RecipientRowId> = pairs.iter().map(|(_, recipient)| *recipient).collect();
        let recipients = self.load_recipients(tx, &ids).await?;
        for Made { deadline, event, crowd } in short {
            let is_theirs =
                |id: &&RecipientRowId| exceptions.effective(deadline.id, **id, deadline.at) == event.row.deadline_at;
            let theirs = crowd.listed.iter().filter(is_theirs).filter_map(|id| recipients.get(id));
            let targets: Vec<Target> = theirs.map(|recipient| Target::new(Some(recipient.clone()), None)).collect();
            if !targets.is_empty() {
                events.push((event, Whom::Known(targets)));
            }
        }
        Ok(events)
    }
}
