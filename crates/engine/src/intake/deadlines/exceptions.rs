//! Exceptions to a deadline: one learner has an extension, or is marked as done.

use std::sync::Arc;

use domain::deadline::effective;
use domain::wire::deadline::{Exception, ExceptionRequest};
use domain::{EventId, Loose, Permission, PlatformId, TaskId, Time};
use store::Transaction;
use store::deadlines::exceptions::{self, ExceptionRow};
use store::deadlines::{DeadlineRow, NoticeKind};
use store::history::objects::Object;

use super::audience::reminded;
use super::own_events::{Addressees, add_own_events};
use super::{in_force, lock_in_force};
use crate::catalogue::Catalogue;
use crate::delivery::{Memberships, Target, cancel_unsent, spare_siblings, with_guardians};
use crate::people::{Change, Recipient, find_recipient, name_of, note_changes};
use crate::{Caller, Engine, Lanes, Result, Vault};

impl Engine {
    #[crate::boxed]
    pub async fn save_exception<'a>(
        &'a self,
        caller: &Caller,
        object: Object<'a>,
        id: &PlatformId,
        request: Loose<ExceptionRequest>,
    ) -> Result<Exception> {
        self.require(caller, Permission::PostEvents)?;
        let request = request.checked()?;
        in_force(store::deadlines::find(&mut self.store.reader(), object).await?, object)?;
        let recipient = self.find_or_create_recipient(id).await?;
        let (answer, lanes) = transact!(self, |tx| {
            let (deadline, now) = (lock_in_force(tx, object).await?, self.now());
            let old = exceptions::find(tx, &[(deadline.id, recipient.id)]).await?.pop().unwrap_or_default();
            let done = request.done.unwrap_or(old.done);
            let mut new = ExceptionRow { deadline: deadline.id, recipient: recipient.id, done, ..old };
            request.at.apply(&mut new.at);

            let (was, is) = (effective(deadline.at, old.at), effective(deadline.at, new.at));
            let mut lanes = Lanes::default();
            if (was, old.done) != (is, done) {
                new.remind_at = (!done).then_some(now);
                cancel_reminders_of(&self.vault, &self.catalogue(), tx, &deadline, &recipient, now).await?;
            }
            if was != is && !done && request.notify != Some(false) {
                lanes = self.notify_of_extension(tx, &deadline, &recipient, (was, is), now).await?;
            }
            let changes = [
                (old.at != new.at).then(|| Change::Extension { object: name_of(object), until: new.at }),
                (old.done != done).then(|| Change::Done { object: name_of(object), done }),
            ];
            let changes: Vec<_> = changes.into_iter().flatten().map(|change| (recipient.id, change)).collect();
            if !changes.is_empty() {
                note_changes(&self.vault, tx, changes, now).await?;
                exceptions::save(tx, &[ExceptionRow { updated_at: now, ..new }]).await?;
            }
            Ok((Exception { recipient: id.clone(), at: new.at, done, effective_at: is }, lanes))
        })?;
        self.wake.wake_lanes(lanes);
        Ok(answer)
    }

    #[crate::boxed]
    pub async fn exception<'a>(&'a self, caller: &Caller, object: Object<'a>, id: &PlatformId) -> Result<Exception> {
        self.require(caller, Permission::ReadEvents)?;
        let db = &mut self.store.snapshot().await?;
        let deadline = in_force(store::deadlines::find(db, object).await?, object)?;
        let wanted = find_recipient(&self.vault, db, id).await?.map(|recipient| (deadline.id, recipient.id));
        let ExceptionRow { at, done, .. } = exceptions::find(db, wanted.as_slice()).await?.pop().unwrap_or_default();
        Ok(Exception { recipient: id.clone(), at, done, effective_at: effective(deadline.at, at) })
    }

    async fn notify_of_extension(
        &self,
        tx: &mut Transaction,
        deadline: &DeadlineRow,
        recipient: &Arc<Recipient>,
        (was, is): (Time, Time),
        now: Time,
    ) -> Result<Lanes> {
        let ids = [recipient.id];
        let concerns_them = is > now
            && !reminded(tx, deadline, &ids, EventId(i64::MAX)).await?.is_empty()
            && Memberships::of(tx, &ids).await?.is_in(recipient.id, &deadline.audience_spec.0);
        if !concerns_them {
            return Ok(Lanes::default());
        }
        let Some(event) = self.notice_of(deadline, NoticeKind::Moved { from: Some(was) }, is)? else {
            return Ok(Lanes::default());
        };
        let targets = with_guardians(&self.vault, tx, &event, vec![Target::new(Some(recipient.clone()), None)]).await?;
        add_own_events(&self.vault, &self.catalogue(), tx, vec![(event, Addressees::Known(targets))], now).await
    }
}

async fn cancel_reminders_of(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    deadline: &DeadlineRow,
    recipient: &Recipient,
    now: Time,
) -> Result<()> {
    let tasks = store::deadlines::tasks::of(tx, deadline.business_object(), &[recipient.id]).await?;
    let tasks: Vec<TaskId> = tasks.into_iter().map(|(task, _)| task).collect();
    let tasks = spare_siblings(tx, &tasks).await?;
    cancel_unsent(vault, catalogue, tx, &tasks, now).await?;
    Ok(store::cancellations::free_keys(tx, &tasks).await?)
}
