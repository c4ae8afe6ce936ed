use domain::{StaffId, Time};

use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Transaction, insert, sql};

record! {
    /// A session belongs to either a staff member or a recipient.
    pub struct SessionRow {
        pub staff: Option<StaffId>,
        pub recipient: Option<RecipientRowId>,
        pub by_provider: bool,
        pub expires_at: Time,
        /// The hash of the address to which a code went, if the session began with one.
        pub address: Option<crate::Hash>,
        pub is_remembered: bool,
/// `None` for one that has not been used since the sign-in, or since version 0.1. [`note_use`] stores it.
pub used_at: Option<Time>,
    }
}

pub async fn save(tx: &mut Transaction, id_hash: &[u8], session: &SessionRow) -> Result<()> {
    let row = values![
        id_hash,
        session.staff,
        session.recipient,
        session.by_provider,
        session.expires_at,
        session.address,
        session.is_remembered
    ];
    let replace = "ON CONFLICT (id_hash) DO UPDATE SET
        staff_id = excluded.staff_id, recipient_id = excluded.recipient_id, by_provider = excluded.by_provider, expires_at = excluded.expires_at,
        address_hash = excluded.address_hash, is_remembered = excluded.is_remembered";
    tx.run(insert(
        "sessions",
        "id_hash, staff_id, recipient_id, by_provider, expires_at, address_hash, is_remembered",
        [row],
        replace,
    ))
    .await
    .map(drop)
}

pub async fn find(db: &mut Reader, id_hash: &[u8], now: Time) -> Result<Option<SessionRow>> {
    let find =
        "SELECT staff_id, recipient_id, by_provider, expires_at, address_hash, is_remembered, used_at FROM sessions
        WHERE id_hash = $1 AND expires_at > $2";
    db.optional(sql(find, values![id_hash, now])).await
}

pub async fn end(tx: &mut Transaction, id_hash: &[u8]) -> Result<()> {
    tx.run(sql("DELETE FROM sessions WHERE id_hash = $1", values![id_hash])).await.map(drop)
}

/// Ends all of a staff member's sessions except `keep`.
pub async fn end_all_of(tx: &mut Transaction, staff: StaffId, keep: Option<&[u8]>) -> Result<()> {
    let end = "DELETE FROM sessions WHERE staff_id = $1 AND id_hash <> $2";
    tx.run(sql(end, values![staff, keep.unwrap_or_default()])).await.map(drop)
}

pub async fn end_all_of_recipient(tx: &mut Transaction, recipient: RecipientRowId) -> Result<()> {
    tx.run(sql("DELETE FROM sessions WHERE recipient_id = $1", values![recipient])).await.map(drop)
}

/// Ends the organisation's inbox sessions that began with a token.
pub async fn end_all_from_tokens(tx: &mut Transaction) -> Result<()> {
    let end = "DELETE FROM sessions WHERE address_hash IS NULL
        AND EXISTS (SELECT 1 FROM recipients r WHERE r.id = sessions.recipient_id AND r.org_id = $org)";
    tx.run(sql(end, values![])).await.map(drop)
}

pub async fn end_expired(tx: &mut Transaction, now: Time, limit: u32) -> Result<u64> {
    let end = "DELETE FROM sessions WHERE id_hash IN (SELECT id_hash FROM sessions WHERE expires_at <= $1 LIMIT $2)";
    tx.run(sql(end, values![now, limit])).await
}

pub async fn note_use(tx: &mut Transaction, id_hash: &[u8], now: Time) -> Result<()> {
    tx.run(sql("UPDATE sessions SET used_at = $2 WHERE id_hash = $1", values![id_hash, now])).await.map(drop)
}

/// When each of the other sessions that was used after `since` was last used, the latest first.
pub async fn others_of(db: &mut Reader, staff: StaffId, own: &[u8], (since, now): (Time, Time)) -> Result<Vec<Time>> {
    let find = "SELECT used_at FROM sessions WHERE staff_id = $1 AND id_hash <> $2 AND used_at > $3 AND @no_index(expires_at) > $4
        ORDER BY used_at DESC";
    db.all(sql(find, values![staff, own, since, now])).await
}
