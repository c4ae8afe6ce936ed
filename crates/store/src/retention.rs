//! Removes what has been kept for long enough, a little at a time.

use domain::Time;
use domain::id::{EventId, TaskId};
use domain::view::logs::CallResult;

use crate::sql::{batch, sql};
use crate::{Reader, Result, Transaction};

/// The oldest events that were accepted and fell due before `cutoff`, and of which nothing is still to be sent.
pub async fn old_events(db: &mut Reader, cutoff: Time, limit: u32) -> Result<Vec<EventId>> {
    let find = "
        SELECT id FROM events WHERE created_at < $1 AND send_at < $1
            AND (SELECT 1 FROM expansions WHERE event_id = events.id) IS NULL
            AND (SELECT 1 FROM queue WHERE task_id BETWEEN events.id << 24 AND (events.id << 24) + 16777215 LIMIT 1) IS NULL
        ORDER BY created_at, id LIMIT $2 + 0";
    db.all(sql(find, values![cutoff, limit])).await
}

/// Up to `limit` of the events' tasks. SQLite, which takes a batch in parts, may give that many of each part.
pub async fn some_tasks(db: &mut Reader, events: &[EventId], limit: u32) -> Result<Vec<TaskId>> {
    let find = format!(
        "SELECT id FROM batch CROSS JOIN tasks WHERE id BETWEEN wanted << 24 AND (wanted << 24) + 16777215 LIMIT {limit}"
    );
    db.all(batch("wanted", events.iter().map(|event| values![event]), find)).await
}

/// The transaction must have locked them, and found nothing of them queued.
pub async fn remove_tasks(tx: &mut Transaction, tasks: &[TaskId]) -> Result<()> {
    crate::inbox::remove(tx, tasks).await?;
    let keyed = ["attempts", "deliveries", "dead_letters", "cap_uses"].map(|table| (table, "task_id"));
    for (table, key) in keyed.into_iter().chain([("digest_items", "member"), ("tasks", "id")]) {
        let remove = format!("DELETE FROM {table} WHERE {key} IN (SELECT wanted FROM batch)");
        tx.run(batch("wanted", tasks.iter().map(|task| values![task]), remove)).await?;
    }
    Ok(())
}

/// Passes over those that still have a task.
pub async fn remove_events(tx: &mut Transaction, events: &[EventId]) -> Result<()> {
    let empty = "SELECT wanted FROM batch
                 WHERE (SELECT 1 FROM tasks WHERE id BETWEEN wanted << 24 AND (wanted << 24) + 16777215 LIMIT 1) IS NULL";
    let empty: Vec<EventId> = tx.all(batch("wanted", events.iter().map(|event| values![event]), empty)).await?;
    let keyed = ["inbox_wordings", "audiences", "announcements"].map(|table| (table, "event_id"));
    for (table, key) in keyed.into_iter().chain([("events", "id")]) {
        let remove = format!("DELETE FROM {table} WHERE {key} IN (SELECT wanted FROM batch)");
        tx.run(batch("wanted", empty.iter().map(|event| values![event]), remove)).await?;
    }
    Ok(())
}

/// Rows of one table that are to go.
pub struct Lapsed {
    table: &'static str,
    ids: Vec<i64>,
}

impl Lapsed {
    fn if_any(table: &'static str, ids: Vec<i64>) -> Option<Self> {
        (!ids.is_empty()).then_some(Self { table, ids })
    }
}

/// Up to `limit` rows of each table that are older than `cutoff`.
pub async fn old_rows(db: &mut Reader, cutoff: Time, limit: u32) -> Result<Vec<Lapsed>> {
    let ended_deadline = "at < $1 AND updated_at < $1 AND remind_at IS NULL
        AND (SELECT 1 FROM deadline_exceptions x WHERE deadline_id = deadlines.id AND x.at >= $1 LIMIT 1) IS NULL";
    let mut lapsed = Vec::new();
    for (table, condition) in [
        ("notes", "at < $1"),
        ("past_members", "removed_at < $1"),
        ("refusals", "at < $1"),
        ("calls", "at < $1"),
        ("alerts", "ended AND ends_at < $1"),
        ("deadlines", ended_deadline),
    ] {
        let ids =
            db.all(sql(format!("SELECT id FROM {table} WHERE {condition} LIMIT {limit}"), values![cutoff])).await?;
        lapsed.extend(Lapsed::if_any(table, ids));
    }
    Ok(lapsed)
}

/// Up to `limit` of the calls with this result, past the newest `kept`.
pub async fn surplus_calls(db: &mut Reader, result: CallResult, kept: u32, limit: u32) -> Result<Option<Lapsed>> {
    let find = format!("SELECT id FROM calls WHERE result = $1 ORDER BY id DESC LIMIT {limit} OFFSET {kept}");
    Ok(Lapsed::if_any("calls", db.all(sql(find, values![result])).await?))
}

pub async fn old_webhook_messages(db: &mut Reader, cutoff: Time, limit: u32) -> Result<Option<Lapsed>> {
    let find = format!("SELECT id FROM webhook_messages WHERE created_at < $1 LIMIT {limit}");
    Ok(Lapsed::if_any("webhook_messages", db.all(sql(find, values![cutoff])).await?))
}

pub async fn surplus_refusals(db: &mut Reader, kept: u32, limit: u32) -> Result<Option<Lapsed>> {
    let find = format!("SELECT id FROM refusals ORDER BY at DESC LIMIT {limit} OFFSET {kept}");
    Ok(Lapsed::if_any("refusals", db.all(sql(find, [])).await?))
}

pub async fn remove_rows(tx: &mut Transaction, Lapsed { table, ids }: &Lapsed) -> Result<()> {
    let children = (*table == "deadlines").then_some(("deadline_exceptions", "deadline_id"));
    for (table, key) in children.into_iter().chain([(*table, "id")]) {
        let remove = format!("DELETE FROM {table} WHERE {key} IN (SELECT wanted FROM batch)");
        tx.run(batch("wanted", ids.iter().map(|id| values![id]), remove)).await?;
    }
    Ok(())
}
