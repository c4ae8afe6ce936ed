//! Removes data that is past its retention period, in small batches.

use domain::view::logs::CallResult;
use domain::{EventId, TaskId, Time};

use crate::deadlines::DeadlineRowId;
use crate::{Reader, Result, Transaction, batch, sql};

/// The oldest events after `last` that were accepted and due before `cutoff`, and have nothing left to send.
pub async fn old_events(db: &mut Reader, cutoff: Time, last: EventId, limit: u32) -> Result<Vec<EventId>> {
    let find = format!(
        "SELECT id FROM events WHERE {} AND id > $3 AND @no_index(created_at) < $1 AND @no_index(send_at) < $1
         AND id <= (SELECT id FROM events WHERE created_at < $1 ORDER BY created_at DESC, id DESC LIMIT 1)
         AND (SELECT 1 FROM expansions WHERE event_id = events.id LIMIT 1) IS NULL
         AND (SELECT 1 FROM queue WHERE task_id BETWEEN @first_task(events.id) AND @last_task(events.id) LIMIT 1) IS NULL
         ORDER BY org_id, id LIMIT @any_limit($2)",
        db.leading("org_id", "$org")
    );
    db.all(sql(find, values![cutoff, limit, last]).in_index_order()).await
}

/// Up to `limit` of the events' tasks. SQLite runs a batch in parts, and may return `limit` tasks for each part.
pub async fn some_tasks(db: &mut Reader, events: &[EventId], limit: u32) -> Result<Vec<TaskId>> {
    let find = format!(
        "SELECT id FROM batch CROSS JOIN tasks WHERE id BETWEEN @first_task(wanted) AND @last_task(wanted) LIMIT {limit}"
    );
    db.all(batch("wanted", events.iter().map(|event| values![event]), find)).await
}

/// The transaction must have locked the tasks, and checked that none has a queued delivery.
pub async fn remove_tasks(tx: &mut Transaction, tasks: &[TaskId]) -> Result<()> {
    crate::inbox::remove(tx, tasks).await?;
    crate::files::end_uses(tx, tasks).await?;
    let keyed = ["attempts", "deliveries", "dead_letters", "cap_uses"].map(|table| (table, "task_id"));
    for (table, key) in keyed.into_iter().chain([("digest_items", "member"), ("tasks", "id")]) {
        let remove = format!("DELETE FROM {table} WHERE {key} IN (SELECT wanted FROM batch)");
        tx.run(batch("wanted", tasks.iter().map(|task| values![task]), remove)).await?;
    }
    Ok(())
}

/// Skips events that still have a task. Returns the number of events removed.
pub async fn remove_events(tx: &mut Transaction, events: &[EventId]) -> Result<usize> {
    let empty = "SELECT wanted FROM batch
                 WHERE (SELECT 1 FROM tasks WHERE id BETWEEN @first_task(wanted) AND @last_task(wanted) LIMIT 1) IS NULL";
    let empty: Vec<EventId> = tx.all(batch("wanted", events.iter().map(|event| values![event]), empty)).await?;
    crate::files::end_uses(tx, &Vec::from_iter(empty.iter().copied().map(crate::files::whole))).await?;
    let keyed = ["inbox_wordings", "audiences", "announcements", "answers", "question_reminders"]
        .map(|table| (table, "event_id"));
    for (table, key) in keyed.into_iter().chain([("events", "id")]) {
        let remove = format!("DELETE FROM {table} WHERE {key} IN (SELECT wanted FROM batch)");
        tx.run(batch("wanted", empty.iter().map(|event| values![event]), remove)).await?;
    }
    Ok(empty.len())
}

/// Rows to remove from one table.
pub struct ExpiredRows {
    table: &'static str,
    ids: Vec<i64>,
}

impl ExpiredRows {
    fn if_any(table: &'static str, ids: Vec<i64>) -> Option<Self> {
        (!ids.is_empty()).then_some(Self { table, ids })
    }
}

/// Up to `limit` rows of each table that are older than `cutoff`.
pub async fn old_rows(db: &mut Reader, cutoff: Time, limit: u32) -> Result<Vec<ExpiredRows>> {
    let mut lapsed = Vec::new();
    for (table, condition) in [
        ("notes", "at < $1"),
        ("past_members", "removed_at < $1"),
        ("refusals", "at < $1"),
        ("calls", "at < $1"),
        ("alerts", "ended AND ends_at < $1"),
        // The others go with their events.
        (
            "announcements",
            &*format!(
                "created_at < $1 AND event_id IS NULL AND (next_at = {} OR (next_at IS NULL AND decided_by IS NOT NULL))",
                Time::NEVER.millis()
            ),
        ),
    ] {
        let ids = db
            .all(sql(
                format!("SELECT id FROM {table} WHERE org_id = $org AND {condition} LIMIT {limit}"),
                values![cutoff],
            ))
            .await?;
        lapsed.extend(ExpiredRows::if_any(table, ids));
    }
    Ok(lapsed)
}

pub async fn old_actions(db: &mut Reader, now: Time, limit: u32) -> Result<Option<ExpiredRows>> {
    let find = format!("SELECT id FROM actions WHERE expires_at <= $1 LIMIT {limit}");
    Ok(ExpiredRows::if_any("actions", db.all(sql(find, values![now])).await?))
}

/// Up to `limit` calls with this result, excluding the newest `kept`.
pub async fn surplus_calls(db: &mut Reader, result: CallResult, kept: u32, limit: u32) -> Result<Option<ExpiredRows>> {
    let find = format!("SELECT id FROM calls WHERE result = $1 ORDER BY id DESC LIMIT {limit} OFFSET {kept}");
    Ok(ExpiredRows::if_any("calls", db.all(sql(find, values![result])).await?))
}

pub async fn old_webhook_messages(db: &mut Reader, cutoff: Time, limit: u32) -> Result<Option<ExpiredRows>> {
    let find = format!("SELECT id FROM webhook_messages WHERE created_at < $1 LIMIT {limit}");
    Ok(ExpiredRows::if_any("webhook_messages", db.all(sql(find, values![cutoff])).await?))
}

pub async fn surplus_refusals(db: &mut Reader, kept: u32, limit: u32) -> Result<Option<ExpiredRows>> {
    let find = format!("SELECT id FROM refusals ORDER BY at DESC LIMIT {limit} OFFSET {kept}");
    Ok(ExpiredRows::if_any("refusals", db.all(sql(find, [])).await?))
}

pub async fn remove_rows(tx: &mut Transaction, ExpiredRows { table, ids }: &ExpiredRows) -> Result<()> {
    let remove = format!("DELETE FROM {table} WHERE id IN (SELECT wanted FROM batch)");
    tx.run(batch("wanted", ids.iter().map(|id| values![id]), remove)).await.map(drop)
}

/// SQL condition: one of the exception's times is not before `cutoff`.
fn is_recent(cutoff: &str) -> String {
    format!("(x.at >= {cutoff} OR x.own_at >= {cutoff} OR x.remind_at >= {cutoff})")
}

/// Deadlines that have no change or extension after `cutoff`, and no check scheduled.
pub async fn old_deadlines(db: &mut Reader, cutoff: Time, limit: u32) -> Result<Vec<DeadlineRowId>> {
    let find = format!(
        "SELECT id FROM deadlines WHERE org_id = $org AND at < $1 AND updated_at < $1 AND remind_at IS NULL
         AND (SELECT 1 FROM deadline_exceptions x WHERE deadline_id = deadlines.id AND {} LIMIT 1) IS NULL
         ORDER BY at LIMIT {limit}",
        is_recent("$1")
    );
    db.all(sql(find, values![cutoff])).await
}

/// Removes up to `limit` of the deadlines' exceptions, and the deadlines once no exception is left. Skips a deadline
/// or an exception that has been set again in the meantime. Returns whether exceptions may be left.
pub async fn remove_deadlines(tx: &mut Transaction, ids: &[DeadlineRowId], cutoff: Time, limit: u32) -> Result<bool> {
    let with_cutoff =
        |ids: &[DeadlineRowId], text| batch("wanted, cutoff", ids.iter().map(|id| values![id, cutoff]), text);
    let lock = format!(
        "SELECT id FROM batch CROSS JOIN deadlines
         WHERE id = wanted AND @no_index(at) < cutoff AND updated_at < cutoff AND remind_at IS NULL ORDER BY id {}",
        tx.locking("FOR UPDATE OF deadlines")
    );
    let ids: Vec<DeadlineRowId> = tx.all(with_cutoff(ids, lock)).await?;
    let exceptions = format!(
        "DELETE FROM deadline_exceptions WHERE (deadline_id, recipient_id) IN
            (SELECT deadline_id, recipient_id FROM batch CROSS JOIN deadline_exceptions x
             WHERE deadline_id = wanted AND {} IS NOT TRUE LIMIT {limit})",
        is_recent("cutoff")
    );
    if tx.run(with_cutoff(&ids, exceptions)).await? >= limit.into() {
        return Ok(true);
    }
    let deadlines = "DELETE FROM deadlines WHERE id IN (SELECT wanted FROM batch
        WHERE (SELECT 1 FROM deadline_exceptions WHERE deadline_id = wanted LIMIT 1) IS NULL)";
    tx.run(batch("wanted", ids.iter().map(|id| values![id]), deadlines)).await.map(|_| false)
}
