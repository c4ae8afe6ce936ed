//! Learners who have a time of their own, or none, or are done. A new group member has a blank row, until they are reminded.
//! A transaction must lock the deadline before changing its exceptions.

use domain::Time;

use super::{DeadlineRow, DeadlineRowId};
use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Transaction, batch, insert, sql};
use domain::wire::connector::ConnectorKind;

record! {
    #[derive(Copy, Default, PartialEq)]
    pub struct ExceptionRow {
        pub deadline: DeadlineRowId,
        pub recipient: RecipientRowId,
        /// An extension.
        pub at: Option<Time>,
        pub done: bool,
        /// When this learner must next be checked for a reminder, separately from the rest of the audience.
        pub remind_at: Option<Time>,
        pub updated_at: Time,
        pub own_at: Option<Time>,
        pub applies: Option<bool>,
        /// Set while a connector's source says that they have handed in, even if staff have cleared `done` since.
        pub handed_in_on: Option<ConnectorKind>,
        pub handed_in_at: Option<Time>,
    }
}

impl ExceptionRow {
    /// The learner's deadline when the common time is `at`. An extension applies only while it is later.
    pub fn effective(&self, deadline: &DeadlineRow, at: Time) -> Option<Time> {
        let applies = self.applies.unwrap_or(self.own_at.is_some() || !deadline.only_some);
        applies.then(|| self.own_at.unwrap_or(at).max(self.at.unwrap_or_default()))
    }

    /// Whether it says nothing about the learner.
    pub fn is_blank(&self) -> bool {
        self.at.or(self.own_at).is_none() && self.applies.is_none() && !self.done && self.handed_in_on.is_none()
    }
}

const COLUMNS: &str =
    "deadline_id, recipient_id, at, done, remind_at, updated_at, own_at, applies, handed_in_on, handed_in_at";

pub async fn save(tx: &mut Transaction, rows: &[ExceptionRow]) -> Result<()> {
    let rows = rows.iter().map(|row| {
        values![
            row.deadline,
            row.recipient,
            row.at,
            row.done,
            row.remind_at,
            row.updated_at,
            row.own_at,
            row.applies,
            row.handed_in_on,
            row.handed_in_at
        ]
    });
    let replace = "
        ON CONFLICT (deadline_id, recipient_id) DO UPDATE SET at = excluded.at, done = excluded.done,
            remind_at = excluded.remind_at, updated_at = excluded.updated_at,
            own_at = excluded.own_at, applies = excluded.applies, handed_in_on = excluded.handed_in_on,
            handed_in_at = excluded.handed_in_at";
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

/// The recipients' extensions and own times that have not passed.
pub async fn extensions_of(db: &mut Reader, recipients: &[RecipientRowId], now: Time) -> Result<Vec<ExceptionRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN deadline_exceptions WHERE recipient_id = who AND (at > now OR own_at > now)"
    );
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
    let rows = recipients.iter().map(|recipient| values![deadline, recipient, false, now, now]);
    let unless_done = "ON CONFLICT (deadline_id, recipient_id) DO UPDATE SET remind_at = excluded.remind_at
                       WHERE NOT deadline_exceptions.done";
    tx.run(insert("deadline_exceptions", "deadline_id, recipient_id, done, remind_at, updated_at", rows, unless_done))
        .await
        .map(drop)
}

pub async fn remove(tx: &mut Transaction, rows: &[ExceptionRow]) -> Result<()> {
    let remove = "DELETE FROM deadline_exceptions WHERE (deadline_id, recipient_id) IN (SELECT whose, who FROM batch)";
    tx.run(batch("whose, who", rows.iter().map(|row| values![row.deadline, row.recipient]), remove)).await.map(drop)
}

/// After the deadline changes to `at`, schedules a new check for each learner whose time is still not `at`.
pub async fn recheck_extensions(tx: &mut Transaction, deadline: DeadlineRowId, at: Time, now: Time) -> Result<()> {
    let again = "UPDATE deadline_exceptions SET remind_at = CASE WHEN at > $2 OR own_at IS NOT NULL THEN $3 END WHERE deadline_id = $1 AND NOT done";
    tx.run(sql(again, values![deadline, at, now])).await.map(drop)
}

pub async fn clear(tx: &mut Transaction, deadline: DeadlineRowId) -> Result<()> {
    tx.run(sql("DELETE FROM deadline_exceptions WHERE deadline_id = $1", values![deadline])).await.map(drop)
}

/// How many have an extension or an own time past `at`, and how many are done.
pub async fn count(db: &mut Reader, deadline: DeadlineRowId, at: Time) -> Result<(u64, u64)> {
    let count = "SELECT count(*) FILTER (WHERE at > $2 OR own_at > $2), count(*) FILTER (WHERE done)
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
