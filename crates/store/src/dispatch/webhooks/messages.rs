//! Each webhook's sent and queued messages. Storing an outcome requires the lease token.

use domain::history::{DeliveryStatus, Reason};
use domain::preferences::OptOut;
use domain::wire::webhook::{WebhookMessageFilter, WebhookMessageStatus};
use domain::{DeliveryId, PlatformId, TaskId, Time, WebhookMessageId};
use serde::{Deserialize, Serialize};

use super::WebhookRowId;
use crate::{Conditions, Json, Reader, Result, Sealed, Transaction, batch, insert, sql};

/// The redundant `status <> 'sent'` lets the partial index `webhook_messages_unsent` be used.
const DUE: &str = "webhook_id = $1 AND status <> 'sent' AND status = 'queued' AND due_at <= $2";
const QUEUE_AGAIN: &str = "UPDATE webhook_messages SET status = 'queued', due_at = $2, retries = 0, lease_token = NULL";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WebhookEvent {
    Ended(DeliveryId, DeliveryStatus, Option<Reason>),
    Read(TaskId),
    /// The event that asked, the learner, who answered, and their choice.
    Answered(domain::EventId, PlatformId, PlatformId, String),
    Unsubscribed(PlatformId, OptOut),
}

record! {
    pub struct MessageRow {
        pub id: WebhookMessageId,
        pub news: Json<WebhookEvent>,
        pub created_at: Time,
        pub status: WebhookMessageStatus,
        pub due_at: Time,
        pub attempts: u32,
        pub retries: u32,
        pub tried_at: Option<Time>,
        pub sealed_error: Option<Sealed>,
    }
}

const COLUMNS: &str = "id, news, created_at, status, due_at, attempts, retries, tried_at, sealed_error";

pub async fn add(tx: &mut Transaction, news: &[(WebhookRowId, WebhookEvent)], now: Time) -> Result<()> {
    let rows = news.iter().map(|(webhook, news)| values![webhook, Json(news), now, WebhookMessageStatus::Queued, now]);
    tx.run(insert("webhook_messages", "webhook_id, news, created_at, status, due_at", rows, "")).await.map(drop)
}

/// Returns the given webhooks that have a message due.
pub async fn any_due(db: &mut Reader, webhooks: &[WebhookRowId], now: Time) -> Result<Vec<WebhookRowId>> {
    let due = DUE.replace("$1", "wanted").replace("$2", "now");
    let find =
        format!("SELECT wanted FROM batch WHERE (SELECT 1 FROM webhook_messages WHERE {due} LIMIT 1) IS NOT NULL");
    db.all(batch("wanted, now", webhooks.iter().map(|webhook| values![webhook, now]), find)).await
}

/// Leases the due messages, and counts an attempt for each. They are due again when the lease expires.
pub async fn claim(
    tx: &mut Transaction,
    webhook: WebhookRowId,
    token: i64,
    until: Time,
    now: Time,
    limit: u32,
) -> Result<Vec<WebhookMessageId>> {
    let claim = format!(
        "WITH due (wanted) AS MATERIALIZED
            (SELECT id FROM webhook_messages WHERE {DUE} ORDER BY due_at, id LIMIT {limit} {})
         UPDATE webhook_messages SET lease_token = $3, due_at = $4, attempts = attempts + 1, tried_at = $2
         WHERE id IN (SELECT wanted FROM due) RETURNING id",
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.all(sql(claim, values![webhook, now, token, until])).await
}

pub async fn find(db: &mut Reader, ids: &[WebhookMessageId]) -> Result<Vec<MessageRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN webhook_messages WHERE id = wanted");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// The platform's id of each task's recipient, if it has one.
pub async fn recipients_of(
    db: &mut Reader,
    tasks: &[TaskId],
) -> Result<Vec<(TaskId, (Option<PlatformId>, Option<PlatformId>))>> {
    let find = "
        SELECT wanted, (SELECT platform_id FROM recipients WHERE id = (SELECT recipient_id FROM tasks WHERE id = wanted)),
            (SELECT platform_id FROM recipients WHERE id = (SELECT subject_id FROM tasks WHERE id = wanted))
        FROM batch";
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

/// Marks claimed messages as dead, when they cannot be sent at all.
pub async fn give_up(
    tx: &mut Transaction,
    ids: &[WebhookMessageId],
    token: i64,
    sealed_error: &Sealed,
    now: Time,
) -> Result<()> {
    let give_up = "
        UPDATE webhook_messages SET status = 'dead', due_at = b.now, sealed_error = b.error, lease_token = NULL
        FROM batch b WHERE id = b.message AND lease_token = b.token";
    let rows = ids.iter().map(|id| values![id, token, now, sealed_error]);
    tx.run(batch("message, token, now, error", rows, give_up)).await.map(drop)
}

pub async fn record(tx: &mut Transaction, rows: &[MessageRow], token: i64) -> Result<()> {
    let rows = rows.iter().map(|row| values![row.id, token, row.status, row.due_at, row.retries, row.sealed_error]);
    let record = "
        UPDATE webhook_messages SET status = b.outcome, due_at = b.due, retries = b.spent, sealed_error = b.error,
            lease_token = NULL
        FROM batch b WHERE id = b.message AND lease_token = b.token";
    tx.run(batch("message, token, outcome, due, spent, error", rows, record)).await.map(drop)
}

/// Queues a message again, whatever its status, and resets its retries.
pub async fn replay(
    tx: &mut Transaction,
    webhook: WebhookRowId,
    id: WebhookMessageId,
    now: Time,
) -> Result<Option<MessageRow>> {
    let replay = format!("{QUEUE_AGAIN} WHERE id = $3 AND @no_index(webhook_id) = $1 RETURNING {COLUMNS}");
    tx.optional(sql(replay, values![webhook, now, id])).await
}

/// Like [`replay`], for up to `limit` messages that were dead by `now`. Returns how many were queued.
pub async fn replay_dead(tx: &mut Transaction, webhook: WebhookRowId, now: Time, limit: u32) -> Result<u64> {
    let dead = "webhook_id = $1 AND status <> 'sent' AND status = 'dead' AND due_at <= $2";
    let replay = format!("{QUEUE_AGAIN} WHERE id IN (SELECT id FROM webhook_messages WHERE {dead} LIMIT {limit})");
    tx.run(sql(replay, values![webhook, now])).await
}

pub async fn count_unsent(db: &mut Reader, webhook: WebhookRowId) -> Result<Vec<(WebhookMessageStatus, u64)>> {
    let count =
        "SELECT status, count(*) FROM webhook_messages WHERE webhook_id = $1 AND status <> 'sent' GROUP BY status";
    db.all(sql(count, values![webhook])).await
}

/// Newest first.
pub async fn page(
    db: &mut Reader,
    webhook: WebhookRowId,
    filter: &WebhookMessageFilter,
    limit: u32,
) -> Result<Vec<MessageRow>> {
    let mut conditions = Conditions::default();
    conditions.given("webhook_id = ?", &Some(webhook));
    conditions.given("status = ?", &filter.status);
    conditions.given("id < ?", &filter.cursor);
    if filter.status.is_some_and(|status| status != WebhookMessageStatus::Sent) {
        conditions.add("status <> 'sent'");
    }
    let select = format!("SELECT {COLUMNS} FROM webhook_messages");
    db.all(conditions.between(&select, &format!("ORDER BY id DESC LIMIT {limit}"))).await
}
