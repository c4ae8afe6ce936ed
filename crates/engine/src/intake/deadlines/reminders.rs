//! Creates the reminders that are due. Only the reminder that applies now is created, so a server sends no stale
//! reminders after downtime. The lock on the deadline ensures that only one node creates it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use domain::{OrganisationId, Period, Phrase, Time};
use store::deadlines::exceptions::{self, ExceptionRow};
use store::deadlines::{DeadlineRow, DeadlineRowId, HandIns, NoticeKind};
use store::expansions::AudienceSpec;
use store::recipients::RecipientRowId;
use store::{Reader, Transaction};

use super::audience::Exceptions;
use super::notices::add_name;
use super::own_events::{Addressees, add_own_events, own_request, tie_to};
use crate::delivery::{Memberships, PinnedEvent, Target, load_targets, unique_key, with_guardians};
use crate::intake::events::check::pin_deadline_event;
use crate::people::RECIPIENTS_IN_A_CHUNK;
use crate::{Engine, Incident, RETRY_AFTER, RefusalContext, Result, Vault, count_incidents, isolate};

const DEADLINES_AT_ONCE: u32 = 256;
/// For a reminder whose template is disabled, or now needs a variable that the deadline does not have.
const TRY_AGAIN_AFTER: Period = Period::minutes(1);

/// A connector is asked for hand-ins again if its last answer is older than this.
const CHECK_HOLDS_FOR: Period = Period::minutes(2);
/// Nobody is told that work is overdue while the connector cannot say whether it was handed in.
const ASK_AGAIN_AFTER: Period = Period::minutes(10);

/// A reminder whose audience has not been filtered yet.
struct NewReminder<'a> {
    deadline: &'a DeadlineRow,
    event: PinnedEvent,
    audience_spec: AudienceSpec,
}

impl Engine {
    /// Returns whether any progress was made.
    #[crate::boxed]
    pub(crate) async fn remind(&self) -> Result<bool> {
        let (db, now) = (&mut self.store.reader(), self.now());
        let mut due = BTreeSet::from_iter(store::deadlines::due(db, now, DEADLINES_AT_ONCE).await?);
        due.extend(exceptions::due(db, now, DEADLINES_AT_ONCE).await?.iter().map(|exception| exception.deadline));
        if due.is_empty() {
            return Ok(false);
        }
        self.refresh_catalogue().await?;
        let mut by_owner = BTreeMap::<OrganisationId, Vec<DeadlineRowId>>::new();
        for (owner, id) in store::deadlines::owners(db, &Vec::from_iter(due)).await? {
            by_owner.entry(owner).or_default().push(id);
        }
        let mut any_progress = false;
        for (owner, due) in by_owner {
            let engine = self.within(owner);
            let (progress, failed) = isolate!(due, |ids| engine.remind_of(ids).await)?;
            for id in &failed {
                engine.postpone_deadline(*id).await?;
            }
            any_progress |= progress.contains(&true) || !failed.is_empty();
        }
        Ok(any_progress)
    }

    /// Returns whether any of the deadlines was still due.
    async fn remind_of(&self, ids: &[DeadlineRowId]) -> Result<bool> {
        let (progress, lanes) = transact!(self, |tx| {
            let (mut deadlines, now) = (store::deadlines::lock_by_row_ids(tx, ids).await?, self.now());
            // Checks again under the lock, since a deadline may have moved in the meantime.
            let ready = HashSet::<DeadlineRowId>::from_iter(store::deadlines::ready(tx, ids, now).await?);
            deadlines.retain(|deadline| ready.contains(&deadline.id));
            let mut learners = exceptions::due(tx, now, DEADLINES_AT_ONCE).await?;
            learners.retain(|exception| ready.contains(&exception.deadline));
            let any_learners = !learners.is_empty();
            let waiting = Vec::from_iter(deadlines.extract_if(.., |deadline| needs_check(deadline, &learners, now)));
            learners.retain(|exception| waiting.iter().all(|deadline| deadline.id != exception.deadline));
            let wait =
                |row: DeadlineRow| DeadlineRow { hand_ins: HandIns { check_at: Some(now), ..row.hand_ins }, ..row };
            let mut made = self.remind_exceptions(tx, &deadlines, learners, now).await?;
            let mut checked = Vec::from_iter(waiting.into_iter().map(wait));
            for deadline in deadlines.iter().filter(|deadline| deadline.remind_at.is_some_and(|at| at <= now)) {
                let (event, remind_at) = self.reminder_of(deadline, deadline.at, now)?;
                made.extend(event.map(|event| NewReminder {
                    deadline,
                    event,
                    audience_spec: deadline.audience_spec.0.clone(),
                }));
                checked.push(DeadlineRow { remind_at, ..deadline.clone() });
            }
            store::deadlines::update(tx, &checked).await?;
            let events = address_reminders(&self.vault, tx, made).await?;
            Ok((
                any_learners || !checked.is_empty(),
                add_own_events(&self.vault, &self.catalogue(), tx, events, now).await?,
            ))
        })?;
        self.wake.wake_lanes(lanes);
        self.wake.expanders();
        Ok(progress)
    }

    pub(super) async fn postpone_deadline(&self, id: DeadlineRowId) -> Result<()> {
        tracing::error!(deadline = id.0, "a deadline cannot be read, and is put off");
        let incidents = [Incident::unreadable(self.organisation_id(), Phrase::new("alert-unreadable-deadline"))];
        transact!(self, |tx| {
            let now = self.now();
            store::deadlines::postpone(tx, id, now, now + RETRY_AFTER).await?;
            count_incidents(&self.vault, tx, &incidents, now).await
        })
    }

    /// Returns the reminder that applies now for the deadline time `at`, and when to check again.
    fn reminder_of(&self, deadline: &DeadlineRow, at: Time, now: Time) -> Result<(Option<PinnedEvent>, Option<Time>)> {
        if deadline.cancelled {
            return Ok((None, None));
        }
        let (reminder, next) = deadline.schedule().current_and_next(at, now);
        let Some(reminder) = reminder else { return Ok((None, next)) };
        let mut request = own_request(&self.vault, deadline, reminder.occasion(), at)?;
        request.expires_at = Some(reminder.expires_at);
        let template = reminder.is_overdue.then_some(render::DEADLINE_OVERDUE);
        if reminder.is_overdue {
            // A sync announces nothing that happened before it.
            let came_before = deadline.hand_ins.connector.is_some() && reminder.due_at() < deadline.updated_at;
            if came_before || !self.catalogue().templates.contains_key(render::DEADLINE_OVERDUE) {
                return Ok((None, next));
            } else if deadline.hand_ins.check_failed {
                return Ok((None, Some(reminder.expires_at.min(now + ASK_AGAIN_AFTER))));
            }
            request.deliver_to = deadline.remind_after_to.or(deadline.deliver_to);
            add_name(&self.catalogue(), deadline, &mut request.variables);
        }
        match pin_deadline_event(&self.vault, &self.catalogue(), &self.clock, deadline.caller, request, template) {
            Ok(mut event) => {
                tie_to(&mut event, deadline, at);
                Ok((Some(event), next))
            }
            Err(problem) => {
                self.note_refusal(RefusalContext::of_deadline(deadline), &problem);
                Ok((None, Some(reminder.expires_at.min(now + TRY_AGAIN_AFTER))))
            }
        }
    }

    /// Learners with the same effective deadline share an event.
    async fn remind_exceptions<'a>(
        &self,
        tx: &mut Transaction,
        deadlines: &'a [DeadlineRow],
        due: Vec<ExceptionRow>,
        now: Time,
    ) -> Result<Vec<NewReminder<'a>>> {
        let deadlines: HashMap<DeadlineRowId, &DeadlineRow> = deadlines.iter().map(|row| (row.id, row)).collect();
        let memberships = Memberships::of(tx, &Vec::from_iter(due.iter().map(|exception| exception.recipient))).await?;
        let mut by_time = BTreeMap::<(DeadlineRowId, Time), Vec<ExceptionRow>>::new();
        let (mut made, mut checked) = (Vec::new(), Vec::new());
        for exception in due {
            let deadline = deadlines[&exception.deadline];
            match exception.effective(deadline, deadline.at) {
                Some(at) => by_time.entry((deadline.id, at)).or_default().push(exception),
                None => checked.push(ExceptionRow { remind_at: None, ..exception }),
            }
        }
        for ((id, at), learners) in by_time {
            let deadline = deadlines[&id];
            let (event, next) = self.reminder_of(deadline, at, now)?;
            let listed = learners.iter().map(|learner| learner.recipient);
            let listed = listed.filter(|recipient| memberships.is_in(*recipient, &deadline.audience_spec.0)).collect();
            made.extend(event.map(|event| NewReminder {
                deadline,
                event,
                audience_spec: AudienceSpec { listed, ..AudienceSpec::default() },
            }));
            // Learners with the common time use the common reminders, so only a retry before the next one is kept.
            let remind_at = next.filter(|next| at != deadline.at || deadline.remind_at.is_none_or(|all| *next < all));
            checked.extend(learners.into_iter().map(|learner| ExceptionRow { remind_at, ..learner }));
        }
        let (kept, empty): (Vec<_>, Vec<_>) =
            checked.into_iter().partition(|row| !row.is_blank() || row.remind_at.is_some());
        exceptions::save(tx, &kept).await?;
        exceptions::remove(tx, &empty).await?;
        Ok(made)
    }
}

/// Whether a reminder is due, and the deadline's connector has not been asked for hand-ins since it fell due.
fn needs_check(deadline: &DeadlineRow, due: &[ExceptionRow], now: Time) -> bool {
    let HandIns { connector, checked_at, .. } = deadline.hand_ins;
    let common = deadline.remind_at.filter(|at| *at <= now).map(|_| deadline.at);
    let own =
        due.iter().filter(|row| row.deadline == deadline.id).filter_map(|row| row.effective(deadline, deadline.at));
    let mut current = own.chain(common).filter_map(|at| deadline.schedule().current_and_next(at, now).0);
    let is_stale = |due_at: Time| checked_at.is_none_or(|at| at < due_at.max(now - CHECK_HOLDS_FOR));
    connector.is_some() && !deadline.cancelled && current.any(|reminder| is_stale(reminder.due_at()))
}

/// Short lists get their tasks in this transaction, so that many small deadlines share one commit.
async fn address_reminders(
    vault: &Vault,
    tx: &mut Transaction,
    made: Vec<NewReminder<'_>>,
) -> Result<Vec<(PinnedEvent, Addressees)>> {
    let (mut events, mut short, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
    for NewReminder { deadline, event, audience_spec } in made {
        if audience_spec.everyone
            || !audience_spec.groups.is_empty()
            || pairs.len() + audience_spec.listed.len() > RECIPIENTS_IN_A_CHUNK
        {
            events.push((event, Addressees::AudienceSpec(audience_spec, deadline.id, NoticeKind::Reminder)));
        } else {
            pairs.extend(audience_spec.listed.iter().map(|recipient| (deadline.id, *recipient)));
            short.push(NewReminder { deadline, event, audience_spec });
        }
    }
    let exceptions = Exceptions::of(tx, &pairs).await?;
    let ids: Vec<RecipientRowId> = pairs.iter().map(|(_, recipient)| *recipient).collect();
    let loaded = load_targets(vault, tx, &ids).await?;
    let mut addressed = Vec::new();
    for NewReminder { deadline, event, audience_spec } in short {
        let is_theirs =
            |id: &&RecipientRowId| exceptions.effective(deadline, **id, deadline.at) == event.row.deadline_at;
        let targets = audience_spec.listed.iter().filter(is_theirs).filter_map(|id| loaded.get(id).cloned()).collect();
        let targets = with_guardians(vault, tx, &event, targets).await?;
        addressed.push((event, targets));
    }
    skip_already_reminded(vault, tx, &mut addressed).await?;
    let wanted = addressed.into_iter().filter(|(_, targets)| !targets.is_empty());
    events.extend(wanted.map(|(event, targets)| (event, Addressees::Known(targets))));
    Ok(events)
}

/// Unique keys would stop the repeats anyway. This avoids storing an event that has only duplicates.
async fn skip_already_reminded(
    vault: &Vault,
    db: &mut Reader,
    events: &mut [(PinnedEvent, Vec<Target>)],
) -> Result<()> {
    let mut keys = Vec::new();
    for (event, targets) in events.iter() {
        keys.extend(targets.iter().filter_map(|target| unique_key::of(vault, event, target)));
    }
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    let mut taken: HashSet<String> = store::tasks::holding(db, &keys).await?.into_iter().map(|(key, _)| key).collect();
    for (event, targets) in events {
        targets.retain(|target| unique_key::of(vault, event, target).is_none_or(|key| taken.insert(key)));
    }
    Ok(())
}
