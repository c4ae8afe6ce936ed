//! Learners who have an extension or are done. A new group member has a row with neither, until they are reminded.
//! A transaction must lock the deadline before changing its exceptions.

use domain::Time;

use super::DeadlineRowId;
use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Transaction, batch, insert, sql};

record! {
    #[derive(Default, PartialEq)]
    pub struct ExceptionRow {
        pub deadline: DeadlineRowId,
        pub recipient: RecipientRowId,
        pub at: Option<Time>,
        pub done: bool,
        /// When this learner must next be checked for a reminder, separately from the rest of the audience.
        pub remind_at: Option<Time>,
        pub updated_at: Time,
    }
}

const COLUMNS: &str = "deadline_id, recipient_id, at, done, remind_at, updated_at";

pub async fn save(tx: &mut Transaction, rows: &[ExceptionRow]) -> Result<()> {
    let rows =
        rows.iter().map(|row| values![row.deadline, row.recipient, row.at, row.done, row.remind_at, row.updated_at]);
    let replace = "
        ON CONFLICT (deadline_id, recipient_id) DO UPDATE SET at = excluded.at, done = excluded.done,
            remind_at = excluded.remind_at, updated_at = excluded.updated_at";
    tx.run(insert("deadline_exceptions", COLUMNS, rows, replace)).await.map(drop)
}

pub async fn find(db: &mut Reader, wanted: &[(DeadlineRowId, RecipientRowId)]) -> Result<Vec<ExceptionRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN deadline_exceptions WHERE deadline_id = whose AND recipient_id = who"
    );
    db.all(batch("whose, who", wanted.iter().map(|(deadline, recipient)| values![deadline, recipient]), find)).await
}

/// The due exceptions of all ready deadlines, longest-waiting first.
pub async fn due(db: &mut Reader, now: Time, limit: u32) -> Result<Vec<ExceptionRow>> {
    let due = format!(
        "SELECT {COLUMNS} FROM deadline_exceptions WHERE remind_at <= $1 AND {}
         ORDER BY remind_at, deadline_id LIMIT @any_limit($2)",
        super::is_ready("deadline_exceptions.deadline_id", "$1")
    );
    db.all(sql(due, values![now, limit])).await
}

/// The recipients' extensions that have not passed.
pub async fn extensions_of(db: &mut Reader, recipients: &[RecipientRowId], now: Time) -> Result<Vec<ExceptionRow>> {
    let find =
        format!("SELECT {COLUMNS} FROM batch CROSS JOIN deadline_exceptions WHERE recipient_id = who AND at > now");
    db.all(batch("who, now", recipients.iter().map(|who| values![who, now]), find)).await
}

/// Schedules an immediate reminder check for these learners only. It locks the deadline itself.
pub async fn make_due(
    tx: &mut Transaction,
    deadline: DeadlineRowId,
    recipients: &[RecipientRowId],
    now: Time,
) -> Result<()> {
    if super::lock_undecoded(tx, deadline).await?.is_none() {
        return Ok(());
    }
    let rows = recipients.iter().map(|recipient| values![deadline, recipient, None::<Time>, false, now, now]);
    let unless_done = "ON CONFLICT (deadline_id, recipient_id) DO UPDATE SET remind_at = excluded.remind_at
                       WHERE NOT deadline_exceptions.done";
    tx.run(insert("deadline_exceptions", COLUMNS, rows, unless_done)).await.map(drop)
}

pub async fn remove(tx: &mut Transaction, rows: &[ExceptionRow]) -> Result<()> {
    let remove = "DELETE FROM deadline_exceptions WHERE (deadline_id, recipient_id) IN (SELECT whose, who FROM batch)";
    tx.run(batch("whose, who", rows.iter().map(|row| values![row.deadline, row.recipient]), remove)).await.map(drop)
}

/// After the deadline changes to `at`, schedules a new check for each extension that is still later than `at`.
pub async fn recheck_extensions(tx: &mut Transaction, deadline: DeadlineRowId, at: Time, now: Time) -> Result<()> {
    let again =
        "UPDATE deadline_exceptions SET remind_at = CASE WHEN at > $2 THEN $3 END WHERE deadline_id = $1 AND NOT done";
    tx.run(sql(again, values![deadline, at, now])).await.map(drop)
}

pub async fn clear(tx: &mut Transaction, deadline: DeadlineRowId) -> Result<()> {
    tx.run(sql("DELETE FROM deadline_exceptions WHERE deadline_id = $1", values![deadline])).await.map(drop)
}

/// How many have an extension past `at`, and how many are done.
pub async fn count(db: &mut Reader, deadline: DeadlineRowId, at: Time) -> Result<(u64, u64)> {
    let count = "SELECT count(*) FILTER (WHERE at > $2), count(*) FILTER (WHERE done)
                 FROM deadline_exceptions WHERE deadline_id = $1";
    db.one(sql(count, values![deadline, at])).await
}

/// In the order of the recipients' ids, after `last`.
pub async fn page(
    db: &mut Reader,
    deadline: DeadlineRowId,
    last: RecipientRowId,
    limit: u32,
) -> Result<Vec<ExceptionRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM deadline_exceptions WHERE deadline_id = $1 AND recipient_id > $2
         ORDER BY recipient_id LIMIT @any_limit($3)"
    );
    db.all(sql(find, values![deadline, last, limit])).await
}
