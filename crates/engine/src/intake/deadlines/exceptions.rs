//! Exceptions to a deadline: a learner has an extension, a time of their own or none, or is done.

use std::collections::{BTreeMap, HashMap, HashSet};

use domain::wire::Page;
use domain::wire::deadline::{Exception, ExceptionBulk, ExceptionEntry, ExceptionRequest};
use domain::{EventId, Loose, Permission, Phrase, PlatformId, TaskId, Time};
use store::Transaction;
use store::deadlines::exceptions::{self, ExceptionRow};
use store::deadlines::{DeadlineRow, NoticeKind};
use store::history::objects::Object;
use store::recipients::RecipientRowId;

use super::audience::reminded;
use super::own_events::{Addressees, add_own_events};
use super::{in_force, lock_in_force};
use crate::delivery::{Memberships, cancel_unsent, load_targets, spare_siblings, with_guardians};
use crate::people::{Change, RecipientRef, find_recipient, name_of, note_changes, upsert_recipients};
use crate::{Caller, Engine, Lanes, Result};

pub(crate) struct ExceptionChange {
    pub old: ExceptionRow,
    pub new: ExceptionRow,
    /// A learner who was already reminded is told their new time.
    pub notify: bool,
}

impl Engine {
    #[crate::boxed]
    pub async fn save_exception<'a>(
        &'a self,
        caller: &Caller,
        object: Object<'a>,
        id: &PlatformId,
        request: Loose<ExceptionRequest>,
    ) -> Result<Exception> {
        let value = ExceptionBulk { recipients: vec![ExceptionEntry { id: id.clone(), change: request.value }] };
        Ok(self.save_exceptions(caller, object, Loose { value, faults: request.faults }).await?.items.remove(0))
    }

    #[crate::boxed]
    pub async fn save_exceptions<'a>(
        &'a self,
        caller: &Caller,
        object: Object<'a>,
        bulk: Loose<ExceptionBulk>,
    ) -> Result<Page<Exception>> {
        let actor = self.require(caller, Permission::EditDeadlines)?;
        let (Loose { value: ExceptionBulk { recipients: entries }, mut faults }, mut seen) = (bulk, HashSet::new());
        for (index, _) in entries.iter().enumerate().filter(|(_, entry)| !seen.insert(entry.id.clone())) {
            faults.add(format!("/recipients/{index}/id"), Phrase::new("fault-repeated"));
        }
        faults.into_result()?;
        let (own, zone) = (self.organisation_id(), self.catalogue().settings.zone.clone());
        let references: Vec<RecipientRef<'_>> = entries.iter().map(|entry| ((own, &entry.id), None)).collect();
        let (items, lanes) = transact!(self, |tx| {
            let saved = upsert_recipients(&self.vault, tx, &references, self.now()).await?;
            let (deadline, mut items, mut changes) = (lock_in_force(tx, object).await?, Vec::new(), Vec::new());
            let wanted = Vec::from_iter(entries.iter().map(|entry| (deadline.id, saved.get((own, &entry.id)).id)));
            self.audit_staff(tx, actor, object).await?;
            let mut stored = HashMap::new();
            stored.extend(exceptions::find(tx, &wanted).await?.into_iter().map(|row| (row.recipient, row)));
            for (ExceptionEntry { id, change }, (_, recipient)) in entries.iter().zip(wanted) {
                let blank = ExceptionRow { deadline: deadline.id, recipient, ..ExceptionRow::default() };
                let old = stored.remove(&recipient).unwrap_or(blank);
                let mut new = ExceptionRow { done: change.done.unwrap_or(old.done), ..old };
                change.at.map(|at| at.in_zone(&zone)).apply(&mut new.at);
                change.own_at.map(|at| at.in_zone(&zone)).apply(&mut new.own_at);
                change.applies.apply(&mut new.applies);
                items.push(describe(id, &deadline, &new));
                changes.push(ExceptionChange { old, new, notify: change.notify != Some(false) });
            }
            Ok((items, self.store_exceptions(tx, &deadline, changes).await?))
        })?;
        self.wake.wake_lanes(lanes);
        Ok(Page { items, next: None })
    }

    #[crate::boxed]
    pub async fn exception<'a>(&'a self, caller: &Caller, object: Object<'a>, id: &PlatformId) -> Result<Exception> {
        self.require(caller, Permission::ReadEvents)?;
        let db = &mut self.store.snapshot().await?;
        let deadline = in_force(store::deadlines::find(db, object).await?, object)?;
        let wanted = find_recipient(&self.vault, db, id).await?.map(|recipient| (deadline.id, recipient.id));
        Ok(describe(id, &deadline, &exceptions::find(db, wanted.as_slice()).await?.pop().unwrap_or_default()))
    }

    /// Also cancels the reminders that no longer apply. The transaction must have locked the deadline.
    #[crate::boxed]
    pub(crate) async fn store_exceptions(
        &self,
        tx: &mut Transaction,
        deadline: &DeadlineRow,
        changes: Vec<ExceptionChange>,
    ) -> Result<Lanes> {
        let (now, object) = (self.now(), || name_of(deadline.business_object()));
        let (mut rows, mut stale, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let mut moved = BTreeMap::<(Time, Option<Time>), Vec<RecipientRowId>>::new();
        for ExceptionChange { old, mut new, notify } in changes.into_iter().filter(|one| one.old != one.new) {
            let (was, is) = (old.effective(deadline, deadline.at), new.effective(deadline, deadline.at));
            if (was, old.done) != (is, new.done) {
                new.remind_at = (!new.done).then_some(now);
                stale.push(new.recipient);
            }
            // Only a calendar entry needs to be told that the deadline no longer applies.
            let is_news = |was: &Time| is.map_or(deadline.calendar && *was > now, |is| is != *was && is > now);
            if let Some(was) = was.filter(|was| is_news(was) && notify && !new.done) {
                moved.entry((was, is)).or_default().push(new.recipient);
            }
            let changes = [
                (old.at != new.at).then(|| Change::Extension { object: object(), until: new.at }),
                (old.at == new.at && was != is).then(|| Change::OwnTime { object: object(), at: is }),
                (old.done != new.done).then(|| Change::Done { object: object(), done: new.done }),
            ];
            notes.extend(changes.into_iter().flatten().map(|change| (new.recipient, change)));
            rows.push(ExceptionRow { updated_at: now, ..new });
        }
        let tasks = store::deadlines::tasks::of(tx, deadline.business_object(), &stale).await?;
        let tasks: Vec<TaskId> = tasks.into_iter().map(|(task, _)| task).collect();
        let tasks = spare_siblings(tx, &tasks).await?;
        cancel_unsent(&self.vault, &self.catalogue(), tx, &tasks, now).await?;
        store::cancellations::free_keys(tx, &tasks).await?;
        note_changes(&self.vault, tx, notes, now).await?;
        exceptions::save(tx, &rows).await?;
        let mut deadline = deadline.clone();
        if !stale.is_empty() {
            deadline.sequence = store::deadlines::raise_sequence(tx, deadline.id).await?;
        }
        self.notify_of_own_times(tx, &deadline, moved).await
    }

    /// `moved` has the learners of each pair of an old time and a new one, or none.
    async fn notify_of_own_times(
        &self,
        tx: &mut Transaction,
        deadline: &DeadlineRow,
        moved: BTreeMap<(Time, Option<Time>), Vec<RecipientRowId>>,
    ) -> Result<Lanes> {
        let mut notices = Vec::new();
        for ((was, is), mut ids) in moved {
            let reminded = reminded(tx, deadline, &ids, EventId(i64::MAX)).await?;
            let memberships = Memberships::of(tx, &ids).await?;
            ids.retain(|id| reminded.contains(id) && memberships.is_in(*id, &deadline.audience_spec.0));
            let kind = if is.is_some() { NoticeKind::Moved { from: Some(was) } } else { NoticeKind::Cancelled };
            if !ids.is_empty()
                && let Some(event) = self.notice_of(deadline, kind, is.unwrap_or(was))?
            {
                let learners = load_targets(&self.vault, tx, &ids).await?.into_values().collect();
                let targets = with_guardians(&self.vault, tx, &event, learners).await?;
                notices.push((event, Addressees::Known(targets)));
            }
        }
        add_own_events(&self.vault, &self.catalogue(), tx, notices, self.now()).await
    }
}

fn describe(id: &PlatformId, deadline: &DeadlineRow, row: &ExceptionRow) -> Exception {
    let ExceptionRow { at, own_at, applies, done, .. } = *row;
    Exception { recipient: id.clone(), at, own_at, applies, done, effective_at: row.effective(deadline, deadline.at) }
}
