//! What vendors report by callback.

use domain::Time;
use domain::id::Code;

use crate::sql::{batch, insert, sql};
use crate::{Reader, Result, Sealed, Transaction};

record! {
    pub struct ReceiptRow {
        pub provider_message_id: String,
        /// `None` for a bounce, which may concern any mail provider.
        pub provider: Option<Code>,
        /// Belfry's own id, where the vendor gives it back.
        pub message_id: Option<String>,
        /// `None` when the message was delivered.
        pub sealed_failure: Option<Sealed>,
        pub received_at: Time,
        pub due_at: Time,
    }
}

const COLUMNS: &str = "provider_message_id, provider, message_id, sealed_failure, received_at, due_at";

/// Of two receipts for one message, the first is kept.
pub async fn add(tx: &mut Transaction, receipts: &[ReceiptRow]) -> Result<()> {
    let rows = receipts.iter().map(|row| {
        values![row.provider_message_id, row.provider, row.message_id, row.sealed_failure, row.received_at, row.due_at]
    });
    tx.run(insert("receipts", COLUMNS, rows, "ON CONFLICT DO NOTHING")).await.map(drop)
}

pub async fn any_due(db: &mut Reader, now: Time) -> Result<bool> {
    db.one(sql("SELECT EXISTS (SELECT 1 FROM receipts WHERE due_at <= $1)", values![now])).await
}

pub async fn lock_due(tx: &mut Transaction, now: Time, limit: u32) -> Result<Vec<ReceiptRow>> {
    let due = format!(
        "SELECT {COLUMNS} FROM receipts WHERE due_at <= $1 ORDER BY due_at LIMIT $2 + 0 {}",
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.all(sql(due, values![now, limit])).await
}

pub async fn put_off(tx: &mut Transaction, receipts: &[(&ReceiptRow, Time)]) -> Result<()> {
    let put_off = "UPDATE receipts SET due_at = b.due FROM batch b
                   WHERE provider_message_id = b.id AND coalesce(provider, '') = coalesce(b.whose, '')";
    let rows = receipts.iter().map(|(receipt, due)| values![receipt.provider_message_id, receipt.provider, due]);
    tx.run(batch("id, whose, due", rows, put_off)).await.map(drop)
}

pub async fn remove(tx: &mut Transaction, receipts: &[&ReceiptRow]) -> Result<()> {
    let remove = "DELETE FROM receipts
                  WHERE (provider_message_id, coalesce(provider, '')) IN (SELECT id, coalesce(whose, '') FROM batch)";
    let rows = receipts.iter().map(|receipt| values![receipt.provider_message_id, receipt.provider]);
    tx.run(batch("id, whose", rows, remove)).await.map(drop)
}

/// Answers `false` for a nonce that has been used.
pub async fn use_nonce(tx: &mut Transaction, nonce: &str, expires_at: Time) -> Result<bool> {
    let row = values![nonce, expires_at];
    Ok(tx.run(insert("callback_nonces", "nonce, expires_at", [row], "ON CONFLICT DO NOTHING")).await? == 1)
}

pub async fn forget_nonces(tx: &mut Transaction, expired_before: Time) -> Result<()> {
    tx.run(sql("DELETE FROM callback_nonces WHERE expires_at < $1", values![expired_before])).await.map(drop)
}
