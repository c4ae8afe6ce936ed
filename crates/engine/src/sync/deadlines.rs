//! The deadlines of a source, with each learner's own time and whether they have handed in.

use std::collections::{BTreeMap, HashMap};

use connectors::{BusinessKey, Deadline, Due, Learner, Memo, State, Work};
use domain::deadline::Schedule;
use domain::time::TimeOrDate;
use domain::wire::connector::{ComingReminder, SyncChange};
use domain::wire::deadline::DeadlineRequest;
use domain::{Actor, Period, Phrase, Problem, ProblemCode, Time};
use store::deadlines::exceptions::{self, ExceptionRow};
use store::deadlines::{DeadlineRow, DeadlineRowId};
use store::recipients::RecipientRowId;
use store::synced::{self, Kind, SyncedRow};
use store::{Reader, Transaction};

use super::people::People;
use super::review::{Owned, Review};
use super::run::Run;
use crate::intake::{ExceptionChange, causes};
use crate::{Lanes, Purpose, Result};

/// A deadline that passed before this is not added.
const OLDEST: Period = Period::days(14);
const PREVIEWED: Period = Period::days(7);

pub(super) fn key_of((biz_type, biz_id): &BusinessKey) -> String {
    synced::deadline_key((biz_type, biz_id))
}

pub(super) fn business_key(key: &str) -> Option<BusinessKey> {
    key.split_once(synced::SEPARATOR).and_then(|(biz_type, biz_id)| biz_type.parse().ok().zip(biz_id.parse().ok()))
}

/// Finds the recipient of one of the source's ids.
pub(super) type Rows<'a> = &'a (dyn Fn(&str) -> Option<RecipientRowId> + Sync);

/// Each with what is stored of it.
pub(super) struct Deadlines(Vec<(Deadline, Option<SyncedRow>)>);

impl Deadlines {
    #[crate::boxed]
    pub async fn plan(run: &Run, listed: Vec<Deadline>, review: &mut Review) -> Result<Self> {
        let (mut stored, mut plan) = (HashMap::new(), Vec::new());
        for row in run.synced(Kind::Deadline).await? {
            let is_to_come =
                row.row_id.is_some() && run.state_of::<Memo>(&row)?.times.is_some_and(|(_, last)| last > run.began_at);
            review.owns(Owned::Deadlines, is_to_come.into());
            stored.insert(row.key.clone(), (row, is_to_come));
        }
        for deadline in listed {
            let (old, is_to_come) = stored.remove(&key_of(&deadline.key)).unzip();
            match deadline.state {
                State::Deleted if !review.may_remove => continue,
                State::Deleted | State::Hidden if is_to_come == Some(true) => {
                    review.loses(Owned::Deadlines, &deadline.memo.name)
                }
                _ => {}
            }
            plan.push((deadline, old));
        }
        Ok(Self(plan))
    }

    pub fn new_keys(&self) -> Vec<String> {
        self.0.iter().filter(|(_, old)| old.is_none()).map(|(deadline, _)| key_of(&deadline.key)).collect()
    }

    #[crate::boxed]
    pub async fn follow(self, run: &Run, people: &People, review: &mut Review, stores: bool) -> Result<()> {
        // A dry run has not stored its new people, and must still count their dates.
        let rows = |id: &str| {
            people.row_of(id).or_else(|| people.id_of(id).filter(|_| !stores).map(|_| RecipientRowId::default()))
        };
        for (deadline, old) in &self.0 {
            if let (State::Due(due), false) = (&deadline.state, stores) {
                review.reminders.extend(coming_reminders(run, &deadline.memo.name, due, people));
            }
            match run.follow_deadline(deadline, old.as_ref(), &rows, review, stores).await {
                Err(problem) if problem.code == ProblemCode::ValidationFailed => {
                    review.fail(refusal(&deadline.memo.name, &problem))
                }
                followed => followed?,
            }
        }
        Ok(())
    }
}

/// For something of the source that Belfry's own checks refuse, as when its template is disabled.
pub(super) fn refusal(name: &str, problem: &Problem) -> Phrase {
    Phrase::new("sync-part-failed")
        .with("part", name)
        .nest("cause", causes(problem).next().unwrap_or_else(|| problem.detail.clone()))
}

/// What to store for one deadline.
#[derive(Default)]
struct Step<'a> {
    /// A new definition.
    row: Option<DeadlineRow>,
    /// The common time, whether only some have one, and each learner. With no learners, nobody has a time.
    times: Option<(Time, bool, &'a [Learner])>,
    cancels: bool,
    /// `None` forgets the deadline.
    memory: Option<SyncedRow>,
}

impl Run {
    fn request_for(&self, due: &Due) -> DeadlineRequest {
        let (request, tell) = (&self.connector.request, self.connector.request.settings.tell);
        let (deliver_to, remind_after_to) =
            (tell.deadlines.deliver_to(), tell.overdue.deliver_to().filter(|_| due.can_hand_in));
        DeadlineRequest {
            scenario: due.scenario.parse().expect("it is a valid code"),
            at: TimeOrDate::Time(due.at),
            remind_before: deliver_to.map_or_else(Vec::new, |_| self.connector.remind_before().to_vec()),
            remind_after: remind_after_to.map_or_else(Vec::new, |_| request.remind_after.clone()),
            remind_after_to,
            only_some: due.only_some,
            groups: due.groups.clone(),
            variables: due.variables.clone(),
            deliver_to,
            ..DeadlineRequest::default()
        }
    }

    /// Writes only if something differs.
    #[crate::boxed]
    pub(super) async fn follow_deadline<'a>(
        &self,
        deadline: &Deadline,
        old: Option<&'a SyncedRow>,
        rows: Rows<'a>,
        review: &mut Review,
        stores: bool,
    ) -> Result<()> {
        let (engine, db) = (&self.engine, &mut self.engine.store.reader());
        let (Deadline { key, memo, state }, old_digest) = (deadline, old.and_then(|old| old.digest.clone()));
        let stored = store::deadlines::find(db, (&key.0, &key.1)).await?;
        let own = stored.as_ref().filter(|row| !row.cancelled && old.is_some_and(|old| old.row_id == Some(row.id.0)));
        let mut memory = SyncedRow {
            key: key_of(key),
            is_own: true,
            sealed_state: Some(engine.vault.seal(Purpose::Synced, memo)),
            ..SyncedRow::default()
        };
        let (mut step, mut change) = (Step::default(), None);
        match state {
            State::Passed => {}
            State::Hidden if old.is_some_and(|old| old.is_missing) => {}
            State::Deleted | State::Cancelled => {
                (step.cancels, change) = (own.is_some(), own.map(|_| SyncChange::DeadlinesRemoved))
            }
            State::Hidden => {
                step.row = own.filter(|row| !row.only_some).map(|row| DeadlineRow { only_some: true, ..row.clone() });
                (step.times, step.memory) = (own.map(|row| (row.at, true, &[][..])), Some(memory));
                change = own.and(old_digest.as_ref()).map(|_| SyncChange::DeadlinesRemoved);
            }
            State::Due(_) if stored.is_none() && memo.times.is_some_and(|(_, last)| last + OLDEST < self.began_at) => {
                step.memory = Some(memory)
            }
            State::Due(due) => {
                let request = self.request_for(due);
                memory.digest = Some(engine.vault.hash(Purpose::Synced, &serde_json::json!(request).to_string()));
                if memory.digest != old_digest || !has_its_groups(db, own).await? {
                    change =
                        Some(if own.is_some() { SyncChange::DeadlinesChanged } else { SyncChange::DeadlinesAdded });
                    // A dry run has not made the groups that the check would look for.
                    if stores {
                        let mut row = engine.check_deadline(Actor::Belfry, (&key.0, &key.1), request.into()).await?;
                        row.hand_ins.connector = due.learners.as_ref().map(|_| self.id());
                        step.row = Some(row);
                    }
                }
                step.times = due
                    .learners
                    .as_deref()
                    .filter(|_| own.is_some() || change.is_some())
                    .map(|learners| (due.at, due.only_some, learners));
                step.memory = Some(memory);
            }
        }
        let exceptions = self.changed_exceptions(db, own, step.times, rows).await?.len();
        change.into_iter().for_each(|change| review.count(change, 1));
        review.count(SyncChange::ExceptionsChanged, exceptions);
        let remembered = old.map(|old| Ok::<_, Problem>((self.state_of::<Memo>(old)?, old_digest))).transpose()?;
        let is_remembered = remembered == step.memory.as_ref().map(|new| (memo.clone(), new.digest.clone()));
        if stores && (change.is_some() || step.row.is_some() || exceptions > 0 || !is_remembered) {
            let (changed, lanes) = transact!(engine, |tx| self.store_step(tx, key, &step, rows).await)?;
            engine.wake.wake_lanes(lanes);
            engine.wake.expanders();
            if let Some(row) = changed {
                engine.sweep_after(&row).await?;
            }
        }
        Ok(())
    }

    /// Exceptions come before a move, so that nobody is told both of their own new time and of the common one.
    async fn store_step(
        &self,
        tx: &mut Transaction,
        key: &BusinessKey,
        step: &Step<'_>,
        rows: Rows<'_>,
    ) -> Result<(Option<DeadlineRow>, Lanes)> {
        self.hold_lease(tx, 1).await?;
        let (engine, mut lanes, mut changed) = (&self.engine, Lanes::default(), None);
        let stored = store::deadlines::lock(tx, (&key.0, &key.1)).await?;
        if stored
            .as_ref()
            .is_some_and(|row| !row.hand_ins.check_failed && row.hand_ins.checked_at > Some(self.began_at))
            && !step.cancels
        {
            // A check for hand-ins has stored something newer than this sync has read.
            return Ok((None, lanes));
        }
        let stored = stored.filter(|row| !row.cancelled);
        let exceptions = self.changed_exceptions(tx, stored.as_ref(), step.times, rows).await?;
        let mut of_a_new_one = Vec::new();
        match &stored {
            Some(row) if step.cancels => changed = Some(engine.store_cancellation(tx, row.clone(), true).await?),
            Some(row) => lanes = engine.store_exceptions(tx, row, exceptions).await?,
            None => of_a_new_one = exceptions,
        }
        if let Some(row) = &step.row {
            let (row, now) = (engine.store_deadline(tx, row, true).await?.0, engine.now());
            let exception = |ExceptionChange { new, .. }| ExceptionRow {
                deadline: row.id,
                remind_at: (new.own_at.is_some() && !new.done).then_some(now),
                updated_at: now,
                ..new
            };
            exceptions::save(tx, &Vec::from_iter(of_a_new_one.into_iter().map(exception))).await?;
            changed = Some(row);
        }
        let row_id = changed
            .as_ref()
            .or(stored.as_ref())
            .map(|row| row.id)
            .filter(|_| step.times.is_some() || step.row.is_some());
        if let Some(id) = row_id.filter(|_| step.times.is_some() && self.connector.request.kind.is_platform()) {
            store::deadlines::note_read(tx, id, self.began_at).await?;
        }
        match &step.memory {
            Some(memory) => {
                synced::save(
                    tx,
                    self.id(),
                    Kind::Deadline,
                    &[SyncedRow { row_id: row_id.map(|id| id.0), ..memory.clone() }],
                )
                .await?
            }
            None => synced::remove(tx, self.id(), Kind::Deadline, &[&key_of(key)]).await?,
        }
        Ok((changed, lanes))
    }

    /// It leaves extensions alone, and undoes `done` only if the source had set it. Both are then for staff to use.
    async fn changed_exceptions(
        &self,
        db: &mut Reader,
        stored: Option<&DeadlineRow>,
        times: Option<(Time, bool, &[Learner])>,
        rows: Rows<'_>,
    ) -> Result<Vec<ExceptionChange>> {
        let Some((at, only_some, learners)) = times else { return Ok(Vec::new()) };
        let (deadline, mut changes) = (stored.map_or(DeadlineRowId::default(), |row| row.id), Vec::new());
        let known = exceptions::page(db, deadline, RecipientRowId::default(), u32::MAX).await?;
        let mut known = HashMap::<_, _>::from_iter(known.into_iter().map(|row| (row.recipient, row)));
        let is_for_all = !only_some && stored.is_none_or(|row| !row.only_some);
        for (recipient, learner) in learners.iter().filter_map(|learner| Some((rows(&learner.id)?, learner))) {
            let old =
                known.remove(&recipient).unwrap_or(ExceptionRow { deadline, recipient, ..ExceptionRow::default() });
            // Whoever has had a time of their own keeps one, so that a move of the common time tells them nothing wrong.
            let has_common_time = learner.at == Some(at) && is_for_all && old.own_at.is_none() && old.applies.is_none();
            let mut new = ExceptionRow {
                own_at: learner.at.filter(|_| !has_common_time),
                applies: learner.at.is_none().then_some(false),
                ..old
            };
            match (learner.work, old.handed_in_on) {
                (Work::HandedIn(at), None) => {
                    (new.done, new.handed_in_on, new.handed_in_at) = (true, Some(self.connector.request.kind), at)
                }
                (Work::HandedIn(at), Some(_)) => new.handed_in_at = at.or(old.handed_in_at),
                (Work::Open, Some(_)) => (new.done, new.handed_in_on, new.handed_in_at) = (false, None, None),
                (Work::Open | Work::Unknown, _) => {}
            }
            changes.push(ExceptionChange { old, new, notify: true });
        }
        let nobodys = |old: ExceptionRow| ExceptionChange {
            new: ExceptionRow { own_at: None, applies: Some(false), ..old },
            old,
            notify: false,
        };
        changes.extend(known.into_values().filter(|_| learners.is_empty()).map(nobodys));
        changes.retain(|change| change.old != change.new);
        Ok(changes)
    }
}

/// A group that is deleted and made again has a new id.
async fn has_its_groups(db: &mut Reader, deadline: Option<&DeadlineRow>) -> Result<bool> {
    let groups = Vec::from_iter(deadline.iter().flat_map(|row| &row.audience_spec.0.groups).copied());
    Ok(store::groups::by_row_ids(db, &groups).await?.len() == groups.len())
}

fn coming_reminders(run: &Run, name: &str, due: &Due, people: &People) -> Vec<ComingReminder> {
    let mut times = BTreeMap::from_iter(due.learners.is_none().then_some((due.at, None)));
    for learner in due
        .learners
        .iter()
        .flatten()
        .filter(|one| !matches!(one.work, Work::HandedIn(_)) && people.id_of(&one.id).is_some())
    {
        learner.at.into_iter().for_each(|at| *times.entry(at).or_default().get_or_insert(0) += 1);
    }
    let (request, now, mut coming) = (run.request_for(due), run.began_at, Vec::new());
    let course = due.variables.get("course_name").and_then(|name| name.as_str());
    for (at, learners) in times {
        for reminder in (Schedule { before: &request.remind_before, after: &request.remind_after }).reminders(at) {
            let is_over = if reminder.is_overdue { reminder.due_at() < now } else { reminder.expires_at <= now };
            if !is_over && reminder.due_at() < now + PREVIEWED {
                coming.push(ComingReminder {
                    due_at: reminder.due_at().max(now),
                    name: name.to_owned(),
                    course: course.map(str::to_owned),
                    at,
                    learners,
                });
            }
        }
    }
    coming
}
