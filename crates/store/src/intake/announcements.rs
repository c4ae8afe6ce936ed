use domain::view::announcement::Forecast;
use domain::{Actor, AnnouncementId, EventId, OrganisationId, Time};

use crate::groups::GroupRowId;
use crate::{Conditions, Json, Reader, Result, Sealed, Transaction, batch, insert_own, sql};

record! {
    pub struct AnnouncementRow {
        pub id: AnnouncementId,
        pub sealed_request: Sealed,
        pub forecast: Json<Forecast>,
        pub author: Actor,
        pub created_at: Time,
        /// Who approved or declined the announcement.
        pub decided_by: Option<Actor>,
        pub event: Option<EventId>,
        /// The highest group id in the audience. A higher id at approval means that a group was deleted and recreated.
        pub last_group: GroupRowId,
/// For a repeating one that needs no approval, or has it: when it next goes out. [`Time::NEVER`] after its end.
pub next_at: Option<Time>,
    }
}

const COLUMNS: &str = "sealed_request, forecast, author, created_at, decided_by, event_id, last_group_id, next_at";

pub async fn add(tx: &mut Transaction, row: &AnnouncementRow) -> Result<AnnouncementId> {
    let row = values![
        row.sealed_request,
        row.forecast,
        row.author,
        row.created_at,
        row.decided_by,
        row.event,
        row.last_group,
        row.next_at
    ];
    tx.one(insert_own("announcements", COLUMNS, [row], "RETURNING id")).await
}

/// Returns whether the announcement was still waiting for a decision.
pub async fn decide(tx: &mut Transaction, row: &AnnouncementRow) -> Result<bool> {
    let decide =
        "UPDATE announcements SET forecast = $2, decided_by = $3, event_id = $4, sealed_request = $5, next_at = $6
                  WHERE id = $1 AND decided_by IS NULL AND event_id IS NULL AND next_at IS NULL";
    Ok(tx
        .run(sql(decide, values![row.id, row.forecast, row.decided_by, row.event, row.sealed_request, row.next_at]))
        .await?
        == 1)
}

/// The announcement of this event, if nobody has approved it.
pub async fn unapproved(db: &mut Reader, event: EventId) -> Result<Option<AnnouncementId>> {
    db.optional(sql("SELECT id FROM announcements WHERE event_id = $1 AND decided_by IS NULL", values![event])).await
}

/// Makes the announcement wait for approval again.
pub async fn reopen(tx: &mut Transaction, id: AnnouncementId, last_group: GroupRowId) -> Result<()> {
    let reopen = "UPDATE announcements SET event_id = NULL, last_group_id = $2 WHERE id = $1";
    tx.run(sql(reopen, values![id, last_group])).await.map(drop)
}

pub async fn find(db: &mut Reader, id: AnnouncementId) -> Result<Option<AnnouncementRow>> {
    db.optional(sql(
        format!("SELECT id, {COLUMNS} FROM announcements WHERE id = $1 AND @no_index(org_id) = $org"),
        values![id],
    ))
    .await
}

/// Newest first.
pub async fn before(
    db: &mut Reader,
    author: Option<Actor>,
    cursor: Option<AnnouncementId>,
    limit: u32,
) -> Result<Vec<AnnouncementRow>> {
    let mut conditions = Conditions::default();
    conditions.add("org_id = $org");
    conditions.given("author = ?", &author);
    conditions.given("id < ?", &cursor);
    let select = format!("SELECT id, {COLUMNS} FROM announcements");
    db.all(conditions.between(&select, &format!("ORDER BY id DESC LIMIT {limit}"))).await
}

pub async fn of_events(db: &mut Reader, events: &[EventId]) -> Result<Vec<(EventId, AnnouncementId)>> {
    let find = "SELECT event_id, id FROM announcements WHERE event_id IN (SELECT wanted FROM batch)";
    db.all(batch("wanted", events.iter().map(|event| values![event]), find)).await
}

/// Those that wait for a decision, oldest first.
pub async fn undecided(db: &mut Reader) -> Result<Vec<AnnouncementRow>> {
    let find = format!(
        "SELECT id, {COLUMNS} FROM announcements WHERE event_id IS NULL AND decided_by IS NULL
         AND @no_index(next_at) IS NULL AND @no_index(org_id) = $org
        ORDER BY @no_index(id)"
    );
    db.all(sql(find, [])).await
}

pub async fn count(db: &mut Reader, author: Option<Actor>) -> Result<u64> {
    let mut conditions = Conditions::default();
    conditions.add("org_id = $org");
    conditions.given("author = ?", &author);
    db.one(conditions.between("SELECT count(*) FROM announcements", "")).await
}

/// Call this before changing a repeating one.
pub async fn lock(tx: &mut Transaction, id: AnnouncementId) -> Result<Option<AnnouncementRow>> {
    let lock = format!(
        "SELECT id, {COLUMNS} FROM announcements WHERE id = $1 AND @no_index(org_id) = $org {}",
        tx.locking("FOR UPDATE")
    );
    tx.optional(sql(lock, values![id])).await
}

pub async fn set_repeat(tx: &mut Transaction, row: &AnnouncementRow) -> Result<()> {
    let set = "UPDATE announcements SET sealed_request = $2, next_at = $3 WHERE id = $1";
    tx.run(sql(set, values![row.id, row.sealed_request, row.next_at])).await.map(drop)
}

/// In any organisation.
pub async fn due(db: &mut Reader, now: Time) -> Result<Vec<(OrganisationId, AnnouncementId)>> {
    db.all(sql("SELECT org_id, id FROM announcements WHERE next_at <= $1 ORDER BY next_at LIMIT 16", values![now]))
        .await
}

/// Those that will go out again.
pub async fn repeating(db: &mut Reader) -> Result<Vec<AnnouncementRow>> {
    let find = format!(
        "SELECT id, {COLUMNS} FROM announcements WHERE next_at < $1 AND @no_index(org_id) = $org ORDER BY next_at"
    );
    db.all(sql(find, values![Time::NEVER])).await
}
