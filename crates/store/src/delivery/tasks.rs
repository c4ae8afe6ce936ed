use domain::history::TaskStatus;
use domain::{Code, EventId, TaskId, Time};

use crate::recipients::RecipientRowId;
use crate::{Hash, Reader, Result, Sealed, Transaction, batch, eras, sql};

record! {
    pub struct TaskRow {
        pub id: TaskId,
        pub recipient: Option<RecipientRowId>,
        pub status: TaskStatus,
        pub unique_key: Option<String>,
        pub held_until: Option<Time>,
        pub expires_at: Option<Time>,
        pub sealed_personal: Option<Sealed>,
        /// Set for a guardian's task. It is the recipient too if the task only records that they have no guardian.
        pub subject: Option<RecipientRowId>,
        pub combined_into: Option<TaskId>,
    }
}

impl TaskRow {
    /// The learner whom it is about.
    pub fn learner(&self) -> Option<RecipientRowId> {
        self.subject.or(self.recipient)
    }
}

pub(crate) const COLUMNS: &str =
    "id, recipient_id, status, unique_key, held_until, expires_at, sealed_personal, subject_id, combined_into";

/// Skips a task whose unique key is already used. Returns the number of tasks added.
pub async fn add(tx: &mut Transaction, tasks: &[&TaskRow], expects_new_keys: bool) -> Result<u64> {
    let rows = tasks.iter().map(|task| {
        values![
            task.id,
            task.recipient,
            task.status,
            task.unique_key,
            task.held_until,
            task.expires_at,
            task.sealed_personal,
            task.subject,
            task.combined_into
        ]
    });
    let unless_taken = "ON CONFLICT (unique_key) WHERE unique_key IS NOT NULL DO NOTHING";
    tx.insert_new("tasks", COLUMNS, rows.collect(), unless_taken, expects_new_keys).await
}

pub async fn find(db: &mut Reader, ids: &[TaskId]) -> Result<Vec<TaskRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN tasks WHERE id = wanted");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// The tasks within each range of ids.
pub async fn within(db: &mut Reader, ranges: &[(TaskId, TaskId)]) -> Result<Vec<TaskId>> {
    let find = "SELECT id FROM batch CROSS JOIN tasks WHERE id BETWEEN low AND high";
    db.all(batch("low, high", ranges.iter().map(|(low, high)| values![low, high]), find)).await
}

/// The first tasks after `after`, up to and including `last`.
pub async fn page(
    db: &mut Reader,
    (after, last): (TaskId, TaskId),
    with_succeeded: bool,
    limit: usize,
) -> Result<Vec<TaskId>> {
    let first = |condition: &str, order: &str| {
        format!(
            "SELECT id FROM (SELECT id FROM tasks WHERE {condition} AND id > $1 AND id <= $2 ORDER BY {order} LIMIT {limit}) first"
        )
    };
    let of_status = |status: &TaskStatus| {
        first(&format!("{} AND status <> 'succeeded'", db.leading("status", &format!("'{status}'"))), "status, id")
    };
    let others = TaskStatus::ALL.iter().filter(|status| **status != TaskStatus::Succeeded).map(of_status);
    let find = if with_succeeded { first("TRUE", "id") } else { Vec::from_iter(others).join(" UNION ALL ") };
    let mut ids: Vec<TaskId> = db.all(sql(find, values![after, last]).in_index_order()).await?;
    ids.sort();
    ids.truncate(limit);
    Ok(ids)
}

/// Returns the given keys that are in use, each with its task.
pub async fn holding(db: &mut Reader, unique_keys: &[&str]) -> Result<Vec<(String, TaskId)>> {
    let find = "SELECT unique_key, id FROM batch CROSS JOIN tasks WHERE unique_key = wanted";
    db.all(batch("wanted", unique_keys.iter().map(|key| values![key]), find)).await
}

/// Call this before changing a delivery, so that the task's status is calculated from committed deliveries.
pub async fn lock(tx: &mut Transaction, ids: &[TaskId]) -> Result<()> {
    if tx.is_postgres() {
        let lock = "SELECT id FROM batch CROSS JOIN tasks WHERE id = wanted ORDER BY id FOR UPDATE OF tasks";
        tx.all::<TaskId>(batch("wanted", ids.iter().map(|id| values![id]), lock)).await?;
    }
    Ok(())
}

pub async fn set_statuses(tx: &mut Transaction, statuses: &[(TaskId, TaskStatus)]) -> Result<()> {
    let set = "UPDATE tasks SET status = b.status FROM batch b WHERE tasks.id = b.id AND tasks.status <> b.status";
    tx.defer("tasks", batch("id, status", statuses.iter().map(|(id, status)| values![id, status]), set)).await
}

pub async fn pending_for(db: &mut Reader, recipient: RecipientRowId) -> Result<Vec<TaskId>> {
    let any_era = eras::OF_QUEUED_TASKS.any(db, "id");
    let find =
        format!("SELECT id FROM tasks WHERE {any_era} AND recipient_id = $1 AND @no_text_index(status) = 'pending'");
    db.all(sql(find, values![recipient])).await
}

/// Newest first.
pub async fn latest_for(db: &mut Reader, recipient: RecipientRowId, limit: u32) -> Result<Vec<TaskRow>> {
    let (any_era, era) = (eras::OF_TASKS.any(db, "id"), eras::OF_TASKS.of("id"));
    let find = format!(
        "SELECT {COLUMNS} FROM tasks WHERE {any_era} AND recipient_id = $1 ORDER BY {era} DESC, id DESC LIMIT @any_limit($2)"
    );
    db.all(sql(find, values![recipient, limit]).in_index_order()).await
}

/// The scenario's tasks before `newer` that still have a delivery queued for one of the addresses.
pub async fn queued_to(db: &mut Reader, addresses: &[Hash], scenario: &Code, newer: TaskId) -> Result<Vec<TaskId>> {
    let find = format!(
        "SELECT d.task_id FROM batch b CROSS JOIN deliveries d CROSS JOIN events e
         WHERE {} AND d.address_hash = b.hash AND d.task_id < b.newer AND d.status = 'queued'
            AND e.id = @event_of(d.task_id) AND e.scenario = b.scenario",
        eras::OF_QUEUED_TASKS.any(db, "d.task_id")
    );
    db.all(batch("hash, scenario, newer", addresses.iter().map(|hash| values![hash, scenario, newer]), find)).await
}

/// Like [`queued_to`], but by recipient, because the address may have changed.
pub async fn queued_for(
    db: &mut Reader,
    recipient: RecipientRowId,
    scenario: &Code,
    newer: TaskId,
) -> Result<Vec<TaskId>> {
    let find = format!(
        "SELECT t.id FROM tasks t WHERE {} AND t.recipient_id = $1 AND @no_text_index(t.status) = 'pending' AND @no_index(t.id) < $3
            AND (SELECT scenario FROM events e WHERE e.id = @event_of(t.id)) = $2",
        eras::OF_QUEUED_TASKS.any(db, "t.id")
    );
    db.all(sql(find, values![recipient, scenario, newer])).await
}

/// Counts an event's tasks by stored status, except `succeeded`, which is not indexed. The caller derives that count.
pub async fn count_unsucceeded(db: &mut Reader, event: EventId) -> Result<Vec<(TaskStatus, u64)>> {
    let statuses = TaskStatus::ALL.iter().filter(|status| **status != TaskStatus::Succeeded);
    let statuses = Vec::from_iter(statuses.map(|status| format!("'{}'", status.as_str()))).join(", ");
    // `ORDER BY status` makes PostgreSQL use `tasks_by_status`. With many pending tasks it would scan the whole event.
    let count = format!(
        "SELECT status, count(*) FROM tasks WHERE status IN ({statuses}) AND status <> 'succeeded' AND id BETWEEN $1 AND $2
         GROUP BY status ORDER BY status"
    );
    db.all(sql(count, values![event.tasks().start(), event.tasks().end()]).in_index_order()).await
}
