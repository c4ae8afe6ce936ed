pub mod exceptions;
pub mod groups;
pub mod tasks;

use crate::connectors::ConnectorRowId;
use domain::deadline::Schedule;
use domain::scenario::DeliverTo;
use domain::{Actor, Channel, Code, EventId, OrganisationId, Period, PlatformId, Time};
use serde::{Deserialize, Serialize};

use crate::expansions::AudienceSpec;
use crate::{Json, Reader, Result, Sealed, Transaction, batch, insert_own, sql};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DeadlineRowId(pub i64);

/// The kind of a deadline's event, which decides who in the audience gets it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Reminder,
    /// `from` is `None` if the deadline had been cancelled.
    Moved {
        from: Option<Time>,
    },
    Cancelled,
}

record! {
    pub struct DeadlineRow {
        pub id: DeadlineRowId,
        pub biz_type: PlatformId,
        pub biz_id: PlatformId,
        pub scenario: Code,
        pub at: Time,
        /// The longest first.
        pub remind_before: Json<Vec<Period>>,
        pub audience_spec: Json<AudienceSpec>,
        pub channels: Option<Json<Vec<Channel>>>,
        pub sealed_variables: Sealed,
        pub caller: Actor,
        pub updated_at: Time,
        pub cancelled: bool,
        /// When the deadline must next be checked for a due reminder.
        pub remind_at: Option<Time>,
        /// Events that a change has cancelled, but whose tasks are not cancelled yet.
        pub unswept: Json<Vec<EventId>>,
        pub deliver_to: Option<DeliverTo>,
        pub only_some: bool,
        /// The shortest first.
        pub remind_after: Json<Vec<Period>>,
        pub remind_after_to: Option<DeliverTo>,
        pub hand_ins: HandIns,
        pub calendar: bool,
        /// Of its calendar entry. Only [`raise_sequence`] changes it.
        pub sequence: u32,
    }

    /// For a deadline whose connector is asked who has handed in, before each reminder.
    #[derive(Copy, Default)]
    pub struct HandIns {
        pub connector: Option<ConnectorRowId>,
        pub checked_at: Option<Time>,
        pub check_failed: bool,
        /// Set while a reminder waits for a check: the time from which a node may begin it.
        pub check_at: Option<Time>,
    }
}

impl DeadlineRow {
    pub fn business_object(&self) -> (&PlatformId, &PlatformId) {
        (&self.biz_type, &self.biz_id)
    }

    pub fn schedule(&self) -> Schedule<'_> {
        Schedule { before: &self.remind_before.0, after: &self.remind_after.0 }
    }
}

const COLUMNS: &str = "biz_type, biz_id, scenario, at, remind_before, crowd, channels, sealed_variables, caller, \
    updated_at, cancelled, remind_at, unswept, deliver_to, only_some, remind_after, remind_after_to, connector_id, \
    checked_at, check_failed, check_at, calendar, sequence";

fn values_of(row: &DeadlineRow) -> [crate::Value; 23] {
    let DeadlineRow {
        biz_type, biz_id, scenario, at, remind_before, audience_spec, channels, sealed_variables, ..
    } = row;
    let DeadlineRow { caller, updated_at, cancelled, remind_at, unswept, .. } = row;
    values![
        biz_type,
        biz_id,
        scenario,
        at,
        remind_before,
        audience_spec,
        channels,
        sealed_variables,
        caller,
        updated_at,
        cancelled,
        remind_at,
        unswept,
        row.deliver_to,
        row.only_some,
        row.remind_after,
        row.remind_after_to,
        row.hand_ins.connector,
        row.hand_ins.checked_at,
        row.hand_ins.check_failed,
        row.hand_ins.check_at,
        row.calendar,
        row.sequence
    ]
}

/// `None` if the business object already has a deadline.
pub async fn add(tx: &mut Transaction, row: &DeadlineRow) -> Result<Option<DeadlineRowId>> {
    tx.optional(insert_own("deadlines", COLUMNS, [values_of(row)], "ON CONFLICT DO NOTHING RETURNING id")).await
}

/// The transaction must have locked the rows.
pub async fn update(tx: &mut Transaction, rows: &[DeadlineRow]) -> Result<()> {
    let update = "
        UPDATE deadlines SET scenario = b.scenario, at = b.at, remind_before = b.remind_before, crowd = b.crowd,
            channels = b.channels, sealed_variables = b.sealed_variables, caller = b.caller, updated_at = b.updated_at,
            cancelled = b.cancelled, remind_at = b.remind_at, unswept = b.unswept, deliver_to = b.deliver_to, only_some = b.only_some,
            remind_after = b.remind_after, remind_after_to = b.remind_after_to, connector_id = b.connector_id,
            checked_at = b.checked_at, check_failed = b.check_failed, check_at = b.check_at,
            calendar = b.calendar
        FROM batch b WHERE org_id = $org AND deadlines.biz_id = b.biz_id AND deadlines.biz_type = b.biz_type";
    tx.run(batch(COLUMNS, rows.iter().map(values_of), update)).await.map(drop)
}

/// Call it when anybody's time changes. The transaction must have locked the row.
pub async fn raise_sequence(tx: &mut Transaction, id: DeadlineRowId) -> Result<u32> {
    tx.one(sql("UPDATE deadlines SET sequence = sequence + 1 WHERE id = $1 RETURNING sequence", values![id])).await
}

fn of((biz_type, biz_id): (&PlatformId, &PlatformId), locking: &str) -> crate::Statement {
    let find =
        format!("SELECT id, {COLUMNS} FROM deadlines WHERE biz_type = $1 AND biz_id = $2 AND org_id = $org {locking}");
    sql(find, values![biz_type, biz_id])
}

pub async fn find(db: &mut Reader, object: (&PlatformId, &PlatformId)) -> Result<Option<DeadlineRow>> {
    db.optional(of(object, "")).await
}

/// Call this before changing a deadline or its exceptions, or creating its tasks.
pub async fn lock(tx: &mut Transaction, object: (&PlatformId, &PlatformId)) -> Result<Option<DeadlineRow>> {
    let statement = of(object, tx.locking("FOR UPDATE"));
    tx.optional(statement).await
}

pub async fn lock_by_row_ids(tx: &mut Transaction, ids: &[DeadlineRowId]) -> Result<Vec<DeadlineRow>> {
    let find = format!(
        "SELECT id, {COLUMNS} FROM batch CROSS JOIN deadlines WHERE id = wanted ORDER BY id {}",
        tx.locking("FOR UPDATE OF deadlines")
    );
    tx.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// SQL condition: deadline `id` may create a reminder at `now`. First, a change's old tasks must be cancelled, as they
/// hold the business keys. Also, its due events must be expanded, so that a notice comes before the next reminder.
/// Last, it must not be waiting for its connector.
fn is_ready(id: &str, now: &str) -> String {
    format!(
        "(SELECT d.unswept = '[]' AND d.check_at IS NULL FROM deadlines d WHERE d.id = {id})
            AND (SELECT 1 FROM expansions x WHERE x.deadline_id = {id} AND @no_index(x.due_at) <= {now} LIMIT 1) IS NULL"
    )
}

/// Returns the given deadlines that may create a reminder.
pub async fn ready(db: &mut Reader, ids: &[DeadlineRowId], now: Time) -> Result<Vec<DeadlineRowId>> {
    let find = format!("SELECT wanted FROM batch WHERE {}", is_ready("wanted", "now"));
    db.all(batch("wanted, now", ids.iter().map(|id| values![id, now]), find)).await
}

/// The ready deadlines that are due to be checked for their whole audience, in any organisation.
pub async fn due(db: &mut Reader, now: Time, limit: u32) -> Result<Vec<DeadlineRowId>> {
    let due = format!(
        "SELECT id FROM deadlines WHERE remind_at <= $1 AND {} ORDER BY remind_at LIMIT @any_limit($2)",
        is_ready("deadlines.id", "$1")
    );
    db.all(sql(due, values![now, limit])).await
}

/// The deadline of any organisation that has waited longest for a change's old tasks to be cancelled.
pub async fn unswept(db: &mut Reader, now: Time) -> Result<Option<(OrganisationId, DeadlineRowId)>> {
    let find = "SELECT org_id, id FROM deadlines WHERE unswept <> '[]' AND remind_at <= $1 ORDER BY remind_at LIMIT 1";
    db.optional(sql(find, values![now])).await
}

/// Locks a deadline without decoding its row. Returns its time and whether it chases overdue work, if it still exists.
async fn lock_undecoded(tx: &mut Transaction, id: DeadlineRowId) -> Result<Option<(Time, bool)>> {
    let lock = format!("SELECT at, remind_after <> '[]' FROM deadlines WHERE id = $1 {}", tx.locking("FOR UPDATE"));
    tx.optional(sql(lock, values![id])).await
}

/// Postpones all due checks of a deadline and its exceptions. Drops a check that can lead to no more reminders.
pub async fn postpone(tx: &mut Transaction, id: DeadlineRowId, now: Time, until: Time) -> Result<()> {
    let Some((at, chases)) = lock_undecoded(tx, id).await? else { return Ok(()) };
    let over = if chases { now - domain::limits::OVERDUE } else { now };
    let own = "UPDATE deadlines SET remind_at = CASE WHEN at > $4 OR unswept <> '[]' THEN $3 END
               WHERE id = $1 AND @no_index(remind_at) <= $2";
    tx.run(sql(own, values![id, now, until, over])).await?;
    let personal =
        "UPDATE deadline_exceptions SET remind_at = CASE WHEN at > $4 OR coalesce(own_at, $5) > $4 THEN $3 END
                    WHERE deadline_id = $1 AND @no_index(remind_at) <= $2";
    tx.run(sql(personal, values![id, now, until, over, at])).await.map(drop)
}

pub async fn any_check_is_due(db: &mut Reader, now: Time) -> Result<bool> {
    let first: Option<Time> = db.one(sql("SELECT min(check_at) FROM deadlines WHERE check_at IS NOT NULL", [])).await?;
    Ok(first.is_some_and(|first| first <= now))
}

/// Takes the deadlines of any organisation that wait for a check, so that no other node makes it before `until`.
pub async fn claim_checks(
    tx: &mut Transaction,
    now: Time,
    until: Time,
) -> Result<Vec<((OrganisationId, Option<ConnectorRowId>), DeadlineRowId)>> {
    let claim = format!(
        "UPDATE deadlines SET check_at = $2 WHERE id IN (SELECT id FROM deadlines WHERE check_at <= $1 ORDER BY check_at LIMIT 1000 {})
         RETURNING org_id, connector_id, id",
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.all(sql(claim, values![now, until])).await
}

/// Lets the deadline's reminders go on.
pub async fn end_check(tx: &mut Transaction, id: DeadlineRowId, failed: bool, now: Time) -> Result<()> {
    let end = "UPDATE deadlines SET checked_at = $3, check_failed = $2, check_at = NULL WHERE id = $1";
    tx.run(sql(end, values![id, failed, now])).await.map(drop)
}

/// The times and ids, soonest first, from just after this time and id.
pub async fn upcoming(
    db: &mut Reader,
    (at, id): (Time, DeadlineRowId),
    limit: u32,
) -> Result<Vec<(Time, DeadlineRowId)>> {
    let find = "SELECT at, id FROM deadlines WHERE org_id = $org AND NOT cancelled AND (at, id) > ($1, $2)
        ORDER BY at, id LIMIT @any_limit($3)";
    db.all(sql(find, values![at, id, limit])).await
}

pub async fn by_row_id(db: &mut Reader, id: DeadlineRowId) -> Result<DeadlineRow> {
    db.one(sql(format!("SELECT id, {COLUMNS} FROM deadlines WHERE id = $1"), values![id])).await
}

pub async fn owners(db: &mut Reader, ids: &[DeadlineRowId]) -> Result<Vec<(OrganisationId, DeadlineRowId)>> {
    let find = "SELECT org_id, id FROM batch CROSS JOIN deadlines WHERE id = wanted";
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// The deadline's reminder and notice events, each with the deadline time that it announced.
pub async fn events(db: &mut Reader, deadline: &DeadlineRow) -> Result<Vec<(EventId, Time)>> {
    let find = "SELECT id, deadline_at FROM events WHERE biz_id = $2 AND org_id = $org AND @no_text_index(biz_type) = $1 AND deadline_at IS NOT NULL";
    db.all(sql(find, values![deadline.biz_type, deadline.biz_id])).await
}

/// For a sync that has read the deadline's hand-ins, beginning at `at`.
pub async fn note_read(tx: &mut Transaction, id: DeadlineRowId, at: Time) -> Result<()> {
    tx.run(sql("UPDATE deadlines SET checked_at = $2, check_failed = FALSE WHERE id = $1", values![id, at]))
        .await
        .map(drop)
}

/// The deadlines that have passed, but of which somebody will still be reminded, each with the next such time.
pub async fn still_reminding(db: &mut Reader, now: Time, limit: u32) -> Result<Vec<(Time, DeadlineRowId)>> {
    let find = format!(
        "SELECT min(next), id FROM (
            SELECT id AS wanted, remind_at AS next FROM deadlines WHERE org_id = $org AND remind_at > at AND remind_at > $1
            UNION ALL SELECT deadline_id, remind_at FROM deadline_exceptions WHERE remind_at > $1
         ) pending CROSS JOIN deadlines WHERE id = wanted AND @no_index(org_id) = $org AND @no_index(at) <= $1 AND NOT cancelled
         GROUP BY id ORDER BY 1 LIMIT {limit}"
    );
    db.all(sql(find, values![now])).await
}
