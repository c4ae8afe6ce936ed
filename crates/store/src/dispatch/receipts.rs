//! What vendors report by callback.

use domain::{Code, OrganisationId, Time};

use crate::{Reader, Result, Sealed, Transaction, batch, insert, sql};

record! {
    pub struct ReceiptRow {
        /// The provider's owner, or the organisation that reported a bounce.
        pub organisation: OrganisationId,
        pub provider_message_id: String,
        /// `None` for a bounce, which may concern any mail provider.
        pub provider: Option<Code>,
        /// Belfry's own id for the message, if the vendor returns it.
        pub message_id: Option<String>,
        /// `None` when the message was delivered.
        pub sealed_failure: Option<Sealed>,
        pub received_at: Time,
        pub due_at: Time,
        /// Set for a report that counts only if it names the address to which the mail went.
        pub sealed_bounce: Option<Sealed>,
    }

    /// A receipt's key and age, which can be read even if the rest of the row is damaged.
    pub struct Pending {
        pub organisation: OrganisationId,
        pub provider_message_id: String,
        /// Empty for a bounce.
        pub provider: String,
        pub received_at: Time,
    }
}

impl ReceiptRow {
    pub fn pending(&self) -> Pending {
        let provider = self.provider.as_deref().unwrap_or_default().to_owned();
        Pending {
            organisation: self.organisation,
            provider_message_id: self.provider_message_id.clone(),
            provider,
            received_at: self.received_at,
        }
    }
}

const COLUMNS: &str =
    "org_id, provider_message_id, provider, message_id, sealed_failure, received_at, due_at, sealed_bounce";
const IS_THE_RECEIPT: &str = "provider_message_id = b.id AND coalesce(provider, '') = b.whose AND org_id = b.org";

/// If a message gets two receipts, the first is kept.
pub async fn add(tx: &mut Transaction, receipts: &[ReceiptRow]) -> Result<()> {
    let rows = receipts.iter().map(|row| {
        values![
            row.organisation,
            row.provider_message_id,
            row.provider,
            row.message_id,
            row.sealed_failure,
            row.received_at,
            row.due_at,
            row.sealed_bounce
        ]
    });
    tx.run(insert("receipts", COLUMNS, rows, "ON CONFLICT DO NOTHING")).await.map(drop)
}

/// Oldest first.
pub async fn due(db: &mut Reader, now: Time, limit: u32) -> Result<Vec<Pending>> {
    let due = "SELECT org_id, provider_message_id, coalesce(provider, ''), received_at FROM receipts WHERE due_at <= $1
               ORDER BY due_at LIMIT @any_limit($2)";
    db.all(sql(due, values![now, limit])).await
}

/// Locks the given receipts that are still due. Skips rows that another transaction has locked.
pub async fn lock_due(tx: &mut Transaction, receipts: &[Pending], now: Time) -> Result<Vec<ReceiptRow>> {
    let lock = format!(
        "SELECT {COLUMNS} FROM batch b CROSS JOIN receipts WHERE {IS_THE_RECEIPT} AND @no_index(due_at) <= b.now {}",
        tx.locking("FOR UPDATE OF receipts SKIP LOCKED")
    );
    let rows = receipts
        .iter()
        .map(|receipt| values![receipt.provider_message_id, receipt.provider, now, receipt.organisation]);
    tx.all(batch("id, whose, now, org", rows, lock)).await
}

pub async fn postpone(tx: &mut Transaction, receipts: &[(Pending, Time)]) -> Result<()> {
    let put_off = format!("UPDATE receipts SET due_at = b.due FROM batch b WHERE {IS_THE_RECEIPT}");
    let rows = receipts
        .iter()
        .map(|(receipt, due)| values![receipt.provider_message_id, receipt.provider, due, receipt.organisation]);
    tx.run(batch("id, whose, due, org", rows, put_off)).await.map(drop)
}

pub async fn remove(tx: &mut Transaction, receipts: &[Pending]) -> Result<()> {
    let remove = "DELETE FROM receipts WHERE (provider_message_id, coalesce(provider, ''), org_id)
        IN (SELECT id, whose, org FROM batch)";
    let rows =
        receipts.iter().map(|receipt| values![receipt.provider_message_id, receipt.provider, receipt.organisation]);
    tx.run(batch("id, whose, org", rows, remove)).await.map(drop)
}

/// Returns `false` if the nonce was already used.
pub async fn use_nonce(tx: &mut Transaction, nonce: &str, expires_at: Time) -> Result<bool> {
    let row = values![nonce, expires_at];
    Ok(tx.run(insert("callback_nonces", "nonce, expires_at", [row], "ON CONFLICT DO NOTHING")).await? == 1)
}

/// Returns the number of rows removed.
pub async fn forget_nonces(tx: &mut Transaction, expired_before: Time, limit: u32) -> Result<u64> {
    let forget = "DELETE FROM callback_nonces WHERE nonce IN
                  (SELECT nonce FROM callback_nonces WHERE expires_at < $1 ORDER BY expires_at LIMIT @any_limit($2))";
    tx.run(sql(forget, values![expired_before, limit])).await
}
