//! Selects the members of a deadline's audience who should get a reminder or a notice.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use domain::{EventId, Object, TaskId, Time};
use store::Reader;
use store::deadlines::exceptions::ExceptionRow;
use store::deadlines::{DeadlineRow, DeadlineRowId, NoticeKind};
use store::recipients::RecipientRowId;

use crate::Result;
use crate::delivery::{Personal, PinnedEvent, Target};

pub(super) struct Exceptions(HashMap<(DeadlineRowId, RecipientRowId), ExceptionRow>);

impl Exceptions {
    pub async fn of(db: &mut Reader, wanted: &[(DeadlineRowId, RecipientRowId)]) -> Result<Self> {
        let rows = store::deadlines::exceptions::find(db, wanted).await?;
        Ok(Self(rows.into_iter().map(|row| ((row.deadline, row.recipient), row)).collect()))
    }

    /// Returns the learner's own deadline when the common deadline is `at`, or `None` if they have none or are done.
    pub fn effective(&self, deadline: &DeadlineRow, recipient: RecipientRowId, at: Time) -> Option<Time> {
        let blank = ExceptionRow::default();
        let own = self.0.get(&(deadline.id, recipient)).unwrap_or(&blank);
        own.effective(deadline, at).filter(|_| !own.done)
    }
}

/// Returns the targets who should get the event. The transaction must have locked the deadline.
pub(crate) async fn filter_affected(
    db: &mut Reader,
    deadline: &DeadlineRow,
    notice_kind: NoticeKind,
    event: &PinnedEvent,
    targets: Vec<Target>,
    now: Time,
) -> Result<Vec<Target>> {
    let id_of = |target: &Target| target.recipient.as_ref().expect("an audience has only recipients").id;
    let ids: Vec<RecipientRowId> = targets.iter().map(id_of).collect();
    let exceptions = Exceptions::of(db, &Vec::from_iter(ids.iter().map(|id| (deadline.id, *id)))).await?;
    let stated = event.row.deadline_at.unwrap_or(deadline.at);
    let from = match notice_kind {
        NoticeKind::Reminder => {
            let is_theirs =
                |target: &Target| exceptions.effective(deadline, id_of(target), deadline.at) == Some(stated);
            return Ok(targets.into_iter().filter(is_theirs).collect());
        }
        NoticeKind::Moved { from } => from,
        NoticeKind::Cancelled => None,
    };
    let reminded = reminded(db, deadline, &ids, event.row.id).await?;
    let notified = |target: Target| {
        let id = Some(id_of(&target)).filter(|id| reminded.contains(id))?;
        let at = exceptions.effective(deadline, id, stated).filter(|at| *at > now)?;
        let previous_at = from.and_then(|from| exceptions.effective(deadline, id, from));
        let personal = ((at, previous_at) != (stated, from)).then(|| {
            let (personal, _) = Personal::new(&event.template, times(at, previous_at), Default::default());
            Arc::new(Personal { expires_at: Some(at), ..personal })
        });
        (previous_at != Some(at)).then(|| Target { personal, ..target })
    };
    Ok(targets.into_iter().filter_map(notified).collect())
}

/// A notice's variables.
pub(super) fn times(at: Time, previous_at: Option<Time>) -> Object {
    let times = [("at", Some(at)), ("previous_at", previous_at)];
    times.into_iter().filter_map(|(name, time)| Some((name.to_owned(), time?.to_string().into()))).collect()
}

/// Returns the recipients who were, or may have been, sent a message about the deadline by an event before `before`.
pub(super) async fn reminded(
    db: &mut Reader,
    deadline: &DeadlineRow,
    recipients: &[RecipientRowId],
    before: EventId,
) -> Result<HashSet<RecipientRowId>> {
    let tasks = store::deadlines::tasks::of(db, deadline.business_object(), recipients).await?.into_iter();
    let whose = Vec::from_iter(tasks.filter(|(task, _)| task.event() < before).map(|(_, whose)| whose));
    let carriers = Vec::from_iter(whose.iter().map(|(_, carrier)| *carrier));
    let possibly_sent = HashSet::<TaskId>::from_iter(store::cancellations::possibly_sent(db, &carriers).await?);
    Ok(whose.into_iter().filter(|(_, carrier)| possibly_sent.contains(carrier)).map(|(learner, _)| learner).collect())
}
