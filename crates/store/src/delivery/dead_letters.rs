//! External deliveries that failed or have an unknown result, until they are retried or dismissed.

use domain::view::support::DeadLetterCause;
use domain::{DeliveryId, OrganisationId, TaskId, Time};

use crate::{Json, Reader, Result, Transaction, batch, insert, sql};

pub struct DeadLetter {
    pub organisation: OrganisationId,
    pub id: DeliveryId,
    pub cause: DeadLetterCause,
    pub expires_at: Option<Time>,
}

record! {
    pub struct CauseRow {
        pub cause: Json<DeadLetterCause>,
        pub count: u64,
        pub expired: u64,
        pub latest: TaskId,
        pub latest_at: Time,
    }
}

pub async fn add(tx: &mut Transaction, letters: &[DeadLetter], now: Time) -> Result<()> {
    let rows = letters
        .iter()
        .map(|one| values![one.id.task, one.id.channel, Json(&one.cause), now, one.expires_at, one.organisation]);
    tx.run(insert("dead_letters", "task_id, channel, cause, at, expires_at, org_id", rows, "ON CONFLICT DO NOTHING"))
        .await
        .map(drop)
}

/// Returns the number of rows removed.
pub async fn remove(tx: &mut Transaction, ids: &[DeliveryId]) -> Result<u64> {
    let remove = "DELETE FROM dead_letters WHERE (task_id, channel) IN (SELECT task, lane FROM batch)";
    tx.run(batch("task, lane", ids.iter().map(|id| values![id.task, id.channel]), remove)).await
}

/// The most common first.
pub async fn by_cause(db: &mut Reader, now: Time) -> Result<Vec<CauseRow>> {
    let count = "SELECT cause, count(*), count(*) FILTER (WHERE expires_at <= $1), max(task_id), max(at)
                 FROM dead_letters WHERE org_id = $org GROUP BY cause ORDER BY 2 DESC, 4 DESC";
    db.all(sql(count, values![now])).await
}

/// Newest first, starting at the task `from`.
pub async fn of_cause(db: &mut Reader, cause: &DeadLetterCause, from: TaskId, limit: u32) -> Result<Vec<TaskId>> {
    let find = "SELECT task_id FROM dead_letters WHERE org_id = $org AND cause = $1 AND task_id <= $2 ORDER BY task_id DESC LIMIT @any_limit($3)";
    db.all(sql(find, values![Json(cause), from, limit]).in_index_order()).await
}

/// Returns the given deliveries that are still dead letters.
pub async fn among(db: &mut Reader, ids: &[DeliveryId]) -> Result<Vec<DeliveryId>> {
    let find = "SELECT task_id, channel FROM batch CROSS JOIN dead_letters WHERE task_id = task AND channel = lane";
    db.all(batch("task, lane", ids.iter().map(|id| values![id.task, id.channel]), find)).await
}

/// The organisations that have any.
pub async fn owners(db: &mut Reader) -> Result<Vec<OrganisationId>> {
    let owners = crate::sql::owners("dead_letters", "TRUE");
    db.all(sql(format!("WITH RECURSIVE {owners} SELECT org FROM owners WHERE org IS NOT NULL"), [])).await
}
