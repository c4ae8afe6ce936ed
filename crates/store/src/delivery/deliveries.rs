//! Deliveries and their attempts.

use domain::history::{DeliveryStatus, Reason};
use domain::provider::Outcome;
use domain::{Channel, Code, DeliveryId, EventId, TaskId, Time};

use crate::history::WENT_TO_A_SANDBOX;
use crate::{Hash, Reader, Result, Sealed, Transaction, batch, insert, sql};

record! {
    pub struct DeliveryRow {
        pub id: DeliveryId,
        pub status: DeliveryStatus,
        pub reason: Option<Reason>,
        pub shortened: bool,
        pub sealed_envelope: Option<Sealed>,
        pub address_hash: Option<Hash>,
        pub updated_at: Time,
    }

    pub struct DeliveryState {
        pub id: DeliveryId,
        pub status: DeliveryStatus,
        pub reason: Option<Reason>,
        pub shortened: bool,
    }

    pub struct AttemptRow {
        pub delivery: DeliveryId,
        pub number: u32,
        pub at: Time,
        pub provider: Option<Code>,
        pub sandbox: bool,
        pub outcome: Outcome,
        pub provider_message_id: Option<String>,
        pub sealed_error: Option<Sealed>,
        pub duration_ms: u32,
        /// Set if the delivery goes to several addresses.
        pub sealed_address: Option<Sealed>,
    }
}

const COLUMNS: &str = "task_id, channel, status, reason, shortened, sealed_envelope, address_hash, updated_at";
const ATTEMPT_COLUMNS: &str = "task_id, channel, number, at, provider, sandbox, outcome, provider_message_id, sealed_error, duration_ms, sealed_address";

pub async fn add(tx: &mut Transaction, deliveries: &[DeliveryRow]) -> Result<()> {
    let rows = deliveries.iter().map(|row| {
        let DeliveryRow { id, status, reason, shortened, sealed_envelope, address_hash, updated_at } = row;
        values![id.task, id.channel, status, reason, shortened, sealed_envelope, address_hash, updated_at]
    });
    tx.defer("deliveries", insert("deliveries", COLUMNS, rows, "")).await
}

pub async fn of_tasks(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<DeliveryRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN deliveries WHERE task_id = wanted");
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

pub async fn states(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<DeliveryState>> {
    let find =
        "SELECT task_id, channel, status, reason, shortened FROM batch CROSS JOIN deliveries WHERE task_id = wanted";
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

pub async fn change(tx: &mut Transaction, changes: &[DeliveryState], now: Time) -> Result<()> {
    let rows = changes.iter().map(|c| values![c.id.task, c.id.channel, c.status, c.reason, c.shortened, now]);
    let change = "
        UPDATE deliveries SET status = b.status, reason = b.reason, shortened = deliveries.shortened OR b.shortened,
            updated_at = b.at
        FROM batch b WHERE deliveries.task_id = b.task_id AND deliveries.channel = b.channel";
    tx.defer("deliveries", batch("task_id, channel, status, reason, shortened, at", rows, change)).await
}

/// Records that a delivery's address or name has changed since it was created.
pub async fn readdress(tx: &mut Transaction, envelopes: &[(DeliveryId, Sealed, Hash)]) -> Result<()> {
    let rows = envelopes.iter().map(|(id, envelope, hash)| values![id.task, id.channel, envelope, hash]);
    let readdress = "
        UPDATE deliveries SET sealed_envelope = b.envelope, address_hash = b.hash
        FROM batch b WHERE deliveries.task_id = b.task_id AND deliveries.channel = b.channel";
    tx.defer("deliveries", batch("task_id, channel, envelope, hash", rows, readdress)).await
}

pub async fn add_attempts(tx: &mut Transaction, attempts: &[AttemptRow]) -> Result<()> {
    let rows = attempts.iter().map(|attempt| {
        values![
            attempt.delivery.task,
            attempt.delivery.channel,
            attempt.number,
            attempt.at,
            attempt.provider,
            attempt.sandbox,
            attempt.outcome,
            attempt.provider_message_id,
            attempt.sealed_error,
            attempt.duration_ms,
            attempt.sealed_address,
        ]
    });
    tx.defer("attempts", insert("attempts", ATTEMPT_COLUMNS, rows, "")).await
}

/// A delivery's attempts come oldest first.
pub async fn attempts(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<AttemptRow>> {
    let find =
        format!("SELECT {ATTEMPT_COLUMNS} FROM batch CROSS JOIN attempts WHERE task_id = wanted ORDER BY number");
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

pub async fn attempts_with(db: &mut Reader, provider_message_ids: &[&str]) -> Result<Vec<AttemptRow>> {
    let find = format!("SELECT {ATTEMPT_COLUMNS} FROM batch CROSS JOIN attempts WHERE provider_message_id = wanted");
    db.all(batch("wanted", provider_message_ids.iter().map(|id| values![id]), find)).await
}

/// A vendor's later report about an attempt that it accepted.
pub struct Confirmation {
    pub delivery: DeliveryId,
    pub number: u32,
    pub provider_message_id: Option<String>,
    /// Why the message did not arrive, if it failed.
    pub sealed_failure: Option<Sealed>,
}

/// An `unknown` attempt becomes `sent`, and keeps the error that explains why it was unknown.
pub async fn confirm_attempts(tx: &mut Transaction, confirmations: &[Confirmation]) -> Result<()> {
    let rows = confirmations
        .iter()
        .map(|c| values![c.delivery.task, c.delivery.channel, c.number, c.provider_message_id, c.sealed_failure]);
    let confirm = "
        UPDATE attempts SET outcome = 'sent', provider_message_id = coalesce(b.id, provider_message_id),
            sealed_error = coalesce(b.failure, sealed_error)
        FROM batch b WHERE task_id = b.task AND channel = b.lane AND number = b.attempt";
    tx.run(batch("task, lane, attempt, id, failure", rows, confirm)).await.map(drop)
}

record! {
    pub struct CountRow {
        pub channel: Channel,
        pub status: DeliveryStatus,
        pub reason: Option<Reason>,
        pub is_sandbox: bool,
        pub is_unopened: bool,
        pub count: u64,
    }
}

/// SQL condition: delivery `d` is an item in an inbox that was never opened, and nothing else of its task has left.
fn is_unopened() -> String {
    format!(
        "CASE WHEN d.channel = 'in_app' AND d.status = 'sent' THEN
            (SELECT NOT inbox_opened FROM recipients WHERE id = (SELECT recipient_id FROM tasks WHERE id = d.task_id))
            AND NOT EXISTS (SELECT 1 FROM deliveries o WHERE o.task_id = d.task_id
                AND o.channel <> 'in_app' AND o.status IN ('sent', 'delivered') AND NOT ({}))
        ELSE FALSE END",
        WENT_TO_A_SANDBOX.replace("d.", "o.")
    )
}

/// Returns the given tasks that reached only an inbox that was never opened.
pub async fn unopened(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<TaskId>> {
    let find =
        format!("SELECT wanted FROM batch CROSS JOIN deliveries d WHERE d.task_id = wanted AND {}", is_unopened());
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

pub async fn count_of_event(db: &mut Reader, event: EventId) -> Result<Vec<CountRow>> {
    let count = format!(
        "SELECT channel, status, reason, {WENT_TO_A_SANDBOX}, {}, count(*) FROM deliveries d WHERE task_id BETWEEN $1 AND $2
         GROUP BY 1, 2, 3, 4, 5", is_unopened()
    );
    db.all(sql(count, values![event.tasks().start(), event.tasks().end()])).await
}

/// Whether a real (not sandbox) provider accepted any of the latest 1,000 attempts for this organisation.
pub async fn any_really_sent_lately(db: &mut Reader) -> Result<bool> {
    let any =
        "SELECT EXISTS (SELECT 1 FROM (SELECT task_id, outcome, sandbox FROM attempts ORDER BY task_id DESC LIMIT 1000) latest
               WHERE outcome = 'sent' AND NOT sandbox AND (SELECT org_id FROM events WHERE id = @event_of(task_id)) = $org)";
    db.one(sql(any, [])).await
}
