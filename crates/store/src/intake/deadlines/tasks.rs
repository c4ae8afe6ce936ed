//! The tasks of a deadline's reminders and notices.

use std::collections::{BTreeSet, HashMap};

use domain::{EventId, OrganisationId, PlatformId, TaskId};

use crate::cancellations::{is_guardians_task_about, is_task_about};
use crate::history::objects::Object;
use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Transaction, batch};

const OF_A_DEADLINE: &str = "deadline_at IS NOT NULL";

/// A task that has just been queued.
pub struct NewTask<'a> {
    pub organisation: OrganisationId,
    pub id: TaskId,
    pub recipient: RecipientRowId,
    pub object: Object<'a>,
}

/// Returns the deadline's tasks about these learners. Each comes with its learner, and the task that carries its words.
pub async fn of(
    db: &mut Reader,
    (biz_type, biz_id): Object<'_>,
    recipients: &[RecipientRowId],
) -> Result<Vec<(TaskId, (RecipientRowId, TaskId))>> {
    let own = [(db.organisation(), biz_id)].into();
    let Some(first) = first_events(db, own).await?.into_values().next() else { return Ok(Vec::new()) };
    let select = "SELECT t.id, who, coalesce(t.combined_into, t.id) FROM batch CROSS JOIN tasks t WHERE";
    let (own, guardians) = (is_task_about(db, OF_A_DEADLINE), is_guardians_task_about(OF_A_DEADLINE));
    let find = format!("{select} t.subject_id IS NULL AND {own} UNION ALL {select} {guardians}");
    let rows = recipients.iter().map(|who| values![who, biz_type, biz_id, first]);
    db.all(batch("who, kind, object, first_event", rows, find)).await
}

/// Queues each task's deliveries behind those of its recipient's previous unfinished task about the same deadline.
pub async fn keep_in_order(tx: &mut Transaction, new: &[NewTask<'_>]) -> Result<()> {
    let firsts = first_events(tx, new.iter().map(|task| (task.organisation, task.object.1)).collect()).await?;
    let row = |NewTask { organisation, id, recipient, object: (biz_type, biz_id) }: &NewTask<'_>| {
        let first = firsts.get(&(*organisation, (*biz_id).clone())).filter(|first| **first < id.event())?;
        Some(values![id, recipient, biz_type, biz_id, first])
    };
    let rows: Vec<_> = new.iter().filter_map(row).collect();
    let find = format!(
        "SELECT later, (SELECT max(@no_index(t.id)) FROM tasks t WHERE @no_index(t.id) < later AND @no_text_index(t.status) = 'pending' AND {})
         FROM batch",
        is_task_about(tx, OF_A_DEADLINE)
    );
    let pairs: Vec<(TaskId, Option<TaskId>)> =
        tx.all(batch("later, who, kind, object, first_event", rows, find)).await?;
    let rows: Vec<_> = pairs.iter().filter_map(|(later, earlier)| Some(values![later, (*earlier)?])).collect();
    let set = "UPDATE queue SET after_task = b.earlier FROM batch b WHERE task_id = b.later";
    tx.run(batch("later, earlier", rows, set)).await.map(drop)
}

/// For each business id, the first event that a deadline created, if any. Older tasks need not be read.
async fn first_events(
    db: &mut Reader,
    biz_ids: BTreeSet<(OrganisationId, &PlatformId)>,
) -> Result<HashMap<(OrganisationId, PlatformId), EventId>> {
    let find = format!(
        "SELECT whose, object,
             (SELECT id FROM events WHERE {} AND org_id = whose AND {OF_A_DEADLINE} ORDER BY biz_id, id LIMIT 1) FROM batch",
        db.leading("biz_id", "object")
    );
    let firsts: Vec<(_, Option<EventId>)> =
        db.all(batch("whose, object", biz_ids.iter().map(|(whose, id)| values![whose, id]), find)).await?;
    Ok(firsts.into_iter().filter_map(|(id, first)| Some((id, first?))).collect())
}
