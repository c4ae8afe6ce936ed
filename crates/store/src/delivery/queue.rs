//! The deliveries that are not final. A transaction must lock a row before changing it, and must also have the
//! lease token if the row is leased.

pub mod census;
pub mod gates;

use crate::providers::ProviderKey;
use std::collections::BTreeMap;

use domain::progress::Progress;
use domain::provider::refusals::Round;
use domain::{Channel, Code, DeliveryId, EventId, OrganisationId, TaskId, Time};
use gates::Gate;
use serde::{Deserialize, Serialize};

use crate::{Columns, FromRow, Json, Reader, Result, Transaction, batch, insert, sql};

/// Listing the ranks lets the index skip rows that are not due: 0.02 ms instead of 16 ms, with 300,000 rows waiting.
const EVERY_RANK: &str = "rank IN (0, 1, 2)";

/// SQL condition: the delivery that must go before this row (`after_task`) is neither being sent nor `next_in_line`
/// for its first attempt. A delivery that is waiting for a retry blocks nothing.
fn is_in_turn(next_in_line: &str) -> String {
    format!(
        "(after_task IS NULL OR (SELECT e.lease_token IS NOT NULL OR (e.attempts = 0 AND {next_in_line})
            FROM queue e WHERE e.task_id = queue.after_task AND e.channel = queue.channel) IS NOT TRUE)"
    )
}

#[derive(Clone, Debug)]
pub struct QueueRow {
    pub id: DeliveryId,
    pub organisation: OrganisationId,
    pub due_at: Time,
    pub attempts: u32,
    pub retries: u32,
    /// The providers that have failed in the current pass through the provider list.
    pub tried: Json<Vec<Code>>,
    /// The providers that have refused the message, each with the round of its first refusal.
    pub refused_by: Option<Json<BTreeMap<Code, Round>>>,
    /// Since when the delivery has been waiting only for a provider.
    pub ready_at: Option<Time>,
    pub gate: Option<Json<Gate>>,
    pub doubt: Option<Json<Doubt>>,
    /// Cancelled while being sent or while its result was unknown, so it gets no further attempt.
    pub cancelled: bool,
    /// Set for a requested resend: how many times the delivery had been sent before the request.
    pub resend: Option<u32>,
    pub leased_at: Option<Time>,
    pub lease_token: Option<i64>,
    pub lease_provider: Option<Code>,
    /// Set for a delivery to several addresses.
    pub progress: Option<Json<Progress>>,
}

/// What a row remembers of earlier attempts only guides the next one, so a damaged value counts as nothing remembered.
/// A damaged `doubt` is still a doubt, about which no vendor can be asked.
impl FromRow for QueueRow {
    fn from_row(columns: &mut Columns<'_>) -> Result<Self> {
        Ok(Self {
            id: FromRow::from_row(columns)?,
            organisation: FromRow::from_row(columns)?,
            due_at: FromRow::from_row(columns)?,
            attempts: FromRow::from_row(columns).unwrap_or_default(),
            retries: FromRow::from_row(columns).unwrap_or_default(),
            tried: FromRow::from_row(columns).unwrap_or_default(),
            refused_by: FromRow::from_row(columns).unwrap_or_default(),
            ready_at: FromRow::from_row(columns).unwrap_or_default(),
            gate: FromRow::from_row(columns).unwrap_or_default(),
            doubt: FromRow::from_row(columns).unwrap_or_else(|_| Some(Json::default())),
            cancelled: FromRow::from_row(columns)?,
            resend: FromRow::from_row(columns).unwrap_or_default(),
            leased_at: FromRow::from_row(columns).unwrap_or_default(),
            lease_token: FromRow::from_row(columns)?,
            lease_provider: FromRow::from_row(columns).unwrap_or_default(),
            progress: FromRow::from_row(columns).unwrap_or_default(),
        })
    }
}

const COLUMNS: &str = "task_id, channel, org_id, due_at, attempts, retries, tried, refused_by, ready_at, gate, doubt, \
    cancelled, resend, leased_at, lease_token, lease_provider, progress";

/// The last attempt got no reply, so Belfry is asking the vendor whether it accepted the message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    pub provider: Code,
    pub sent_at: Time,
    pub ask_until: Time,
}

pub struct Entry {
    pub organisation: OrganisationId,
    pub id: DeliveryId,
    pub rank: u8,
    pub due_at: Time,
}

pub async fn add(tx: &mut Transaction, entries: &[Entry]) -> Result<()> {
    let rows = entries
        .iter()
        .map(|entry| values![entry.id.task, entry.id.channel, entry.rank, entry.due_at, entry.organisation]);
    tx.defer("queue", insert("queue", "task_id, channel, rank, due_at, org_id", rows, "")).await
}

/// Queues deliveries that had ended, continuing from their last attempt number.
pub async fn add_again(tx: &mut Transaction, entries: &[Entry]) -> Result<()> {
    let rows = entries
        .iter()
        .map(|entry| values![entry.id.task, entry.id.channel, entry.rank, entry.due_at, entry.organisation]);
    let add = "
        INSERT INTO queue (task_id, channel, rank, due_at, org_id, attempts)
        SELECT b.*, (SELECT coalesce(max(number), 0) FROM attempts WHERE task_id = b.task AND channel = b.lane)
        FROM batch b";
    tx.run(batch("task, lane, place, due, whose", rows, add)).await.map(drop)
}

pub async fn mark_resent(tx: &mut Transaction, ids: &[DeliveryId]) -> Result<()> {
    let mark = "
        UPDATE queue SET resend =
            (SELECT count(*) FROM attempts a WHERE a.task_id = queue.task_id AND a.channel = queue.channel AND outcome = 'sent')
        WHERE (task_id, channel) IN (SELECT task, lane FROM batch)";
    tx.run(batch("task, lane", ids.iter().map(|id| values![id.task, id.channel]), mark)).await.map(drop)
}

record! {
    /// When an organisation's next delivery of each rank is due, which may be in the past.
    pub struct NextDue {
        pub organisation: OrganisationId,
        pub urgent: Option<Time>,
        pub normal: Option<Time>,
        pub bulk: Option<Time>,
    }
}

impl NextDue {
    pub fn by_rank(&self) -> [Option<Time>; 3] {
        [self.urgent, self.normal, self.bulk]
    }
}

/// The table `owners (org)`: this organisation or, if the handle spans all, each that has a row meeting `condition`.
fn owners(db: &Reader, condition: &str) -> String {
    match db.spans_organisations() {
        true => crate::sql::owners("queue", condition),
        false => "owners (org) AS (SELECT CAST($org AS BIGINT))".to_owned(),
    }
}

/// For each organisation that the handle spans.
pub async fn next_due(db: &mut Reader, channel: Channel) -> Result<Vec<NextDue>> {
    // With a parameter, SQLite would prepare the statement again for each call.
    let waiting = format!("channel = '{channel}' AND lease_token IS NULL");
    let [urgent, normal, bulk] = [0, 1, 2]
        .map(|rank| format!("(SELECT min(due_at) FROM queue WHERE {waiting} AND org_id = org AND rank = {rank})"));
    let find = format!(
        "WITH RECURSIVE {} SELECT org, {urgent}, {normal}, {bulk} FROM owners WHERE org IS NOT NULL",
        owners(db, &waiting)
    );
    db.all(sql(find, [])).await
}

/// Locks an organisation's due deliveries of one rank. Skips rows that another transaction has locked.
pub async fn lock_due(
    tx: &mut Transaction,
    channel: Channel,
    (organisation, rank): (OrganisationId, u8),
    now: Time,
    limit: u32,
) -> Result<Vec<QueueRow>> {
    let due = format!(
        "SELECT {COLUMNS} FROM queue
         WHERE channel = $1 AND org_id = $4 AND rank = $5 AND due_at <= $2 AND lease_token IS NULL AND {}
         ORDER BY due_at, task_id LIMIT @any_limit($3) {}",
        is_in_turn("e.due_at <= $2"),
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.all(sql(due, values![channel, now, limit, organisation, rank])).await
}

/// Locks only the rows that still have these lease tokens, so a node that lost its lease changes nothing.
pub async fn lock_leased(tx: &mut Transaction, leases: &[(DeliveryId, i64)]) -> Result<Vec<QueueRow>> {
    let held = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN queue WHERE task_id = task AND channel = lane AND lease_token = token {}",
        tx.locking("FOR UPDATE OF queue")
    );
    tx.all(batch("task, lane, token", leases.iter().map(|(id, token)| values![id.task, id.channel, token]), held)).await
}

/// The owner of a provider whose lease has expired, in any organisation.
pub async fn owner_of_an_expired_lease(db: &mut Reader, now: Time) -> Result<Option<OrganisationId>> {
    let any = "SELECT lease_org_id FROM queue WHERE lease_token IS NOT NULL AND lease_until <= $1 LIMIT 1";
    db.optional(sql(any, values![now])).await
}

/// The expired leases for this organisation's providers.
pub async fn lock_expired_leases(tx: &mut Transaction, now: Time, limit: u32) -> Result<Vec<QueueRow>> {
    let lapsed = format!(
        "SELECT {COLUMNS} FROM queue WHERE lease_token IS NOT NULL AND lease_until <= $1 AND lease_org_id = $org
         LIMIT $2 {}",
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.all(sql(lapsed, values![now, limit])).await
}

fn of(tasks: &[TaskId], locking: &str) -> crate::Statement {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN queue WHERE task_id = wanted {locking}");
    batch("wanted", tasks.iter().map(|task| values![task]), find)
}

pub async fn of_tasks(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<QueueRow>> {
    db.all(of(tasks, "")).await
}

pub async fn lock_of_tasks(tx: &mut Transaction, tasks: &[TaskId]) -> Result<Vec<QueueRow>> {
    let statement = of(tasks, tx.locking("FOR UPDATE OF queue"));
    tx.all(statement).await
}

/// Skips leased and locked rows. For a caller that holds the tasks' locks, and so must not wait for a queue row.
pub async fn lock_idle_of_tasks(tx: &mut Transaction, tasks: &[TaskId]) -> Result<Vec<QueueRow>> {
    let statement = of(tasks, &format!("AND lease_token IS NULL {}", tx.locking("FOR UPDATE OF queue SKIP LOCKED")));
    tx.all(statement).await
}

/// Takes or renews the leases of locked rows, for this organisation's providers.
pub async fn lease(tx: &mut Transaction, rows: &[QueueRow], until: Time) -> Result<()> {
    let rows = rows.iter().map(|row| {
        let QueueRow { id, tried, ready_at, leased_at, lease_token, lease_provider, progress, .. } = row;
        values![id.task, id.channel, tried, ready_at, leased_at, lease_token, lease_provider, until, progress]
    });
    let lease = "
        UPDATE queue SET tried = b.tried, ready_at = b.ready_at, gate = NULL, leased_at = b.at, lease_token = b.token,
            lease_provider = b.provider,
            lease_org_id = $org, lease_until = b.until, progress = b.progress
        FROM batch b WHERE queue.task_id = b.task_id AND queue.channel = b.channel";
    tx.defer("queue", batch("task_id, channel, tried, ready_at, at, token, provider, until, progress", rows, lease))
        .await
}

/// Returns locked rows to the queue, without a lease.
pub async fn put_back(tx: &mut Transaction, rows: &[QueueRow]) -> Result<()> {
    let rows = rows.iter().map(|row| {
        let QueueRow { id, due_at, attempts, retries, tried, refused_by, ready_at, gate, doubt, progress, .. } = row;
        values![id.task, id.channel, due_at, attempts, retries, tried, refused_by, ready_at, gate, doubt, progress]
    });
    let put_back = "
        UPDATE queue SET due_at = b.due_at, attempts = b.attempts, retries = b.retries, tried = b.tried, gate = b.gate,
            refused_by = b.refused_by, ready_at = b.ready_at, doubt = b.doubt, progress = b.progress,
            leased_at = NULL, lease_token = NULL, lease_until = NULL, lease_provider = NULL
        FROM batch b WHERE queue.task_id = b.task_id AND queue.channel = b.channel";
    let columns = "task_id, channel, due_at, attempts, retries, tried, refused_by, ready_at, gate, doubt, progress";
    tx.defer("queue", batch(columns, rows, put_back)).await
}

pub async fn mark_cancelled(tx: &mut Transaction, ids: &[DeliveryId]) -> Result<()> {
    let mark = "UPDATE queue SET cancelled = TRUE WHERE (task_id, channel) IN (SELECT task, lane FROM batch)";
    tx.run(batch("task, lane", ids.iter().map(|id| values![id.task, id.channel]), mark)).await.map(drop)
}

/// How many messages each provider has in flight, on all nodes: for everybody, or for this organisation.
pub async fn count_in_flight(db: &mut Reader, for_everybody: bool) -> Result<Vec<(ProviderKey, u32)>> {
    let count = "
        SELECT lease_org_id, lease_provider, count(*) FROM queue
        WHERE lease_token IS NOT NULL AND lease_until >= 0 AND doubt IS NULL AND ($1 OR @no_index(org_id) = $org)
        GROUP BY 1, 2";
    db.all(sql(count, values![for_everybody])).await
}

/// How many deliveries are due and not yet claimed.
pub async fn count_due(db: &mut Reader, channel: Channel, now: Time) -> Result<u64> {
    let count = format!(
        "SELECT count(*) FROM queue
         WHERE channel = $1 AND org_id = $org AND {EVERY_RANK} AND due_at <= $2 AND lease_token IS NULL"
    );
    db.one(sql(count, values![channel, now])).await
}

pub async fn remove(tx: &mut Transaction, ids: &[DeliveryId]) -> Result<()> {
    let remove = "DELETE FROM queue WHERE (task_id, channel) IN (SELECT task, lane FROM batch)";
    tx.defer("queue", batch("task, lane", ids.iter().map(|id| values![id.task, id.channel]), remove)).await
}

/// How many of an event's tasks have a delivery in flight.
pub async fn count_sending(db: &mut Reader, event: EventId) -> Result<u64> {
    // Scanning the few leased rows is faster than scanning the event's whole backlog.
    let count = "SELECT count(DISTINCT @no_index(task_id)) FROM queue
                 WHERE lease_token IS NOT NULL AND lease_until >= 0 AND @no_index(task_id) BETWEEN $1 AND $2";
    db.one(sql(count, values![event.tasks().start(), event.tasks().end()])).await
}
