//! Finds the events and tasks that a cancellation applies to, and their state.

use domain::{Code, EventId, PlatformId, TaskId};

use crate::history::objects::Object;
use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Transaction, batch, eras, sql};

/// SQL condition: the task belongs to the current row of `events`.
const OF_THE_EVENT: &str = "tasks.id BETWEEN @first_task(events.id) AND @last_task(events.id)";

/// Oldest first.
pub async fn events_about(
    db: &mut Reader,
    (biz_type, biz_id): (&PlatformId, &PlatformId),
    scenario: Option<&Code>,
    after: EventId,
    limit: u32,
) -> Result<Vec<EventId>> {
    let find = "SELECT id FROM events WHERE biz_id = $2 AND org_id = $org
        AND @no_text_index(biz_type) = $1 AND coalesce(scenario = $3, TRUE) AND id > $4
                ORDER BY id LIMIT @any_limit($5)";
    db.all(sql(find, values![biz_type, biz_id, scenario, after, limit])).await
}

/// The tasks about a business object that are for these recipients or for their guardians, each with its scenario.
pub async fn tasks_about(
    db: &mut Reader,
    object: Object<'_>,
    recipients: &[RecipientRowId],
) -> Result<Vec<(TaskId, Code)>> {
    let first = format!(
        "SELECT id FROM events WHERE {} AND org_id = $org ORDER BY biz_id, id LIMIT 1",
        db.leading("biz_id", "$1")
    );
    let Some(first) = db.optional::<EventId>(sql(first, values![object.1])).await? else { return Ok(Vec::new()) };
    let select =
        "SELECT t.id, (SELECT scenario FROM events WHERE id = @event_of(t.id)) FROM batch CROSS JOIN tasks t WHERE";
    let find = format!("{select} {} UNION {select} {}", is_task_about(db, "TRUE"), is_guardians_task_about("TRUE"));
    let rows = recipients.iter().map(|who| values![who, object.0, object.1, first]);
    db.all(batch("who, kind, object, first_event", rows, find)).await
}

/// SQL condition: task `t` is for `who`, and its event is about `kind` and `object`, is not before `first_event` and
/// meets `condition`. With a join, PostgreSQL would read all of the object's events for each recipient.
pub(crate) fn is_task_about(db: &Reader, condition: &str) -> String {
    format!(
        "{} AND t.recipient_id = who AND t.id >= @first_task(first_event)
            AND (SELECT biz_type = kind AND biz_id = object AND {condition} FROM events WHERE id = @event_of(t.id))",
        eras::OF_TASKS.any(db, "t.id")
    )
}

/// Like [`is_task_about`], for the tasks of the guardians of `who`.
pub(crate) fn is_guardians_task_about(condition: &str) -> String {
    format!(
        "t.subject_id = who AND t.subject_id IS NOT NULL AND @no_index(t.id) >= @first_task(first_event)
        AND (SELECT biz_type = kind AND biz_id = object AND {condition} FROM events WHERE id = @event_of(t.id))"
    )
}

/// Returns the given events that are still being expanded, or that have a pending task.
pub async fn unfinished(db: &mut Reader, events: &[EventId]) -> Result<Vec<EventId>> {
    let find = format!(
        "SELECT events.id FROM batch CROSS JOIN events WHERE events.id = wanted
            AND (EXISTS (SELECT 1 FROM expansions WHERE event_id = wanted)
                OR EXISTS (SELECT 1 FROM tasks WHERE status = 'pending' AND status <> 'succeeded' AND {OF_THE_EVENT}))"
    );
    db.all(batch("wanted", events.iter().map(|event| values![event]), find)).await
}

pub async fn count_cancelled_tasks(db: &mut Reader, events: &[EventId]) -> Result<u64> {
    let count = format!(
        "SELECT (SELECT count(*) FROM tasks WHERE status = 'cancelled' AND status <> 'succeeded' AND {OF_THE_EVENT})
         FROM batch CROSS JOIN events WHERE events.id = wanted"
    );
    let counts: Vec<u64> = db.all(batch("wanted", events.iter().map(|event| values![event]), count)).await?;
    Ok(counts.into_iter().sum())
}

/// Marks events as cancelled. After the commit, they are not expanded further and their deliveries are not claimed.
pub async fn mark_events(tx: &mut Transaction, events: &[EventId]) -> Result<()> {
    let mark = "UPDATE events SET cancelled = TRUE WHERE id IN (SELECT wanted FROM batch)";
    tx.run(batch("wanted", events.iter().map(|event| values![event]), mark)).await.map(drop)
}

/// Returns the given tasks with a delivery that was sent, is being sent or may have been sent.
pub async fn possibly_sent(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<TaskId>> {
    let find = "
        SELECT wanted FROM batch
        WHERE EXISTS (SELECT 1 FROM deliveries WHERE task_id = wanted AND status IN ('sent', 'delivered', 'unknown'))
            OR EXISTS (SELECT 1 FROM attempts WHERE task_id = wanted AND outcome = 'unknown')
            OR EXISTS (SELECT 1 FROM queue WHERE task_id = wanted AND (lease_token IS NOT NULL OR doubt IS NOT NULL))";
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

/// Frees the business keys for reuse, unless a task is pending or something was or may have been sent.
pub async fn free_keys(tx: &mut Transaction, tasks: &[TaskId]) -> Result<()> {
    let free = "
        UPDATE tasks SET unique_key = NULL WHERE id IN (SELECT wanted FROM batch) AND unique_key IS NOT NULL
            AND status NOT IN ('pending', 'succeeded', 'partial')
            AND NOT EXISTS (SELECT 1 FROM attempts WHERE task_id = tasks.id AND outcome IN ('sent', 'unknown'))";
    tx.run(batch("wanted", tasks.iter().map(|task| values![task]), free)).await.map(drop)
}

/// Frees the keys of replaced tasks, so that the new tasks can use them.
pub async fn free_replaced_keys(tx: &mut Transaction, tasks: &[TaskId]) -> Result<()> {
    let free = "UPDATE tasks SET unique_key = NULL WHERE id IN (SELECT wanted FROM batch)";
    tx.run(batch("wanted", tasks.iter().map(|task| values![task]), free)).await.map(drop)
}
