//! Accounts. They belong to the install, and their roles to organisations.

use domain::{Period, StaffId, Time};

use crate::{Hash, Reader, Result, Sealed, Transaction, batch, insert, sql};

record! {
    pub struct StaffRow {
        pub id: StaffId,
        pub sealed_email: Sealed,
        pub password_hash: Option<String>,
        pub signed_in_at: Option<Time>,
        pub link_expires_at: Option<Time>,
        pub sealed_second_factor: Option<Sealed>,
        /// An organisation's own administrator saw the link through which the password was chosen.
        pub is_unproven: bool,
    }
}

const SELECT: &str = "SELECT id, sealed_email, password_hash, signed_in_at, link_expires_at, sealed_second_factor, is_unproven FROM staff";

pub struct NewStaff {
    pub email_hash: Hash,
    pub sealed_email: Sealed,
    pub password_hash: Option<String>,
}

/// `None` when the address already has an account.
pub async fn add(tx: &mut Transaction, staff: &NewStaff, now: Time) -> Result<Option<StaffId>> {
    let columns = "email_hash, sealed_email, password_hash, created_at";
    let row = values![staff.email_hash, staff.sealed_email, staff.password_hash, now];
    tx.optional(insert("staff", columns, [row], "ON CONFLICT DO NOTHING RETURNING id")).await
}

pub async fn any(db: &mut Reader) -> Result<bool> {
    db.one(sql("SELECT EXISTS (SELECT 1 FROM staff)", [])).await
}

pub async fn by_id(db: &mut Reader, id: StaffId) -> Result<Option<StaffRow>> {
    db.optional(sql(format!("{SELECT} WHERE id = $1"), values![id])).await
}

pub async fn by_email(db: &mut Reader, email_hash: &[u8]) -> Result<Option<StaffRow>> {
    db.optional(sql(format!("{SELECT} WHERE email_hash = $1"), values![email_hash])).await
}

pub async fn by_subject(db: &mut Reader, subject_hash: &[u8]) -> Result<Option<StaffRow>> {
    db.optional(sql(format!("{SELECT} WHERE subject_hash = $1"), values![subject_hash])).await
}

pub async fn by_link(db: &mut Reader, link_hash: &[u8], now: Time) -> Result<Option<StaffRow>> {
    db.optional(sql(format!("{SELECT} WHERE link_hash = $1 AND link_expires_at > $2"), values![link_hash, now])).await
}

pub async fn lock(tx: &mut Transaction, id: StaffId) -> Result<Option<StaffRow>> {
    let lock = format!("{SELECT} WHERE id = $1 {}", tx.locking("FOR UPDATE"));
    tx.optional(sql(lock, values![id])).await
}

/// Also invalidates the account's password link.
pub async fn set_password(tx: &mut Transaction, id: StaffId, hash: Option<&str>, is_unproven: bool) -> Result<()> {
    tx.run(sql("UPDATE staff SET password_hash = $2, is_unproven = $3 WHERE id = $1", values![id, hash, is_unproven]))
        .await?;
    remove_link(tx, id).await
}

pub async fn remove_link(tx: &mut Transaction, id: StaffId) -> Result<()> {
    tx.run(sql("UPDATE staff SET link_hash = NULL, link_expires_at = NULL WHERE id = $1", values![id])).await.map(drop)
}

/// Replaces the account's password link.
pub async fn set_link(tx: &mut Transaction, id: StaffId, link_hash: &[u8], expires_at: Time) -> Result<()> {
    let set = "UPDATE staff SET link_hash = $2, link_expires_at = $3 WHERE id = $1";
    tx.run(sql(set, values![id, link_hash, expires_at])).await.map(drop)
}

/// Uses up a link, and returns its account. If several requests use it at once, only one gets the account.
pub async fn spend_link(tx: &mut Transaction, link_hash: &[u8], now: Time) -> Result<Option<StaffId>> {
    let spend = "UPDATE staff SET link_hash = NULL WHERE link_hash = $1 AND link_expires_at > $2 RETURNING id";
    tx.optional(sql(spend, values![link_hash, now])).await
}

/// Returns whether the account had another subject.
pub async fn replace_subject(tx: &mut Transaction, id: StaffId, subject_hash: &[u8]) -> Result<bool> {
    let before: Option<Hash> = tx.one(sql("SELECT subject_hash FROM staff WHERE id = $1", values![id])).await?;
    tx.run(sql("UPDATE staff SET subject_hash = $2 WHERE id = $1", values![id, subject_hash])).await?;
    Ok(before.is_some_and(|before| before != subject_hash))
}

pub async fn set_second_factor(tx: &mut Transaction, id: StaffId, sealed: Option<Sealed>) -> Result<()> {
    tx.run(sql("UPDATE staff SET sealed_second_factor = $2 WHERE id = $1", values![id, sealed])).await.map(drop)
}

/// Erases an account that has no role or invitation left. The row stays, because audit logs may hold its id.
pub async fn erase_if_unused(tx: &mut Transaction, id: StaffId, no_email: &Sealed) -> Result<()> {
    let blank = "
        UPDATE staff SET email_hash = $2, sealed_email = $3, password_hash = NULL, subject_hash = NULL,
            link_hash = NULL, sealed_second_factor = NULL
        WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM staff_roles WHERE staff_id = $1)";
    tx.run(sql(blank, values![id, id.0.to_be_bytes().to_vec(), no_email])).await.map(drop)
}

pub async fn note_sign_in(tx: &mut Transaction, id: StaffId, now: Time) -> Result<()> {
    tx.run(sql("UPDATE staff SET signed_in_at = $2 WHERE id = $1", values![id, now])).await.map(drop)
}

/// Counts one sign-in attempt. Returns the number of attempts so far, and when the count resets.
pub async fn count_try(tx: &mut Transaction, subject: &[u8], now: Time, window: Period) -> Result<(u32, Time)> {
    let count = "
        INSERT INTO sign_in_tries AS old (subject_hash, tries, forgotten_at) VALUES ($1, 1, $3)
        ON CONFLICT (subject_hash) DO UPDATE SET
            tries = CASE WHEN old.forgotten_at <= $2 THEN 1 ELSE old.tries + 1 END,
            forgotten_at = CASE WHEN old.forgotten_at <= $2 THEN $3 ELSE old.forgotten_at END
        RETURNING tries, forgotten_at";
    tx.one(sql(count, values![subject, now, now + window])).await
}

pub async fn forget_tries(tx: &mut Transaction, subjects: &[Hash]) -> Result<()> {
    let forget = "DELETE FROM sign_in_tries WHERE subject_hash IN (SELECT hash FROM batch)";
    tx.run(batch("hash", subjects.iter().map(|subject| values![subject]), forget)).await.map(drop)
}

/// Returns the number of rows removed.
pub async fn forget_old_tries(tx: &mut Transaction, now: Time, limit: u32) -> Result<u64> {
    // The time is checked twice, because a new attempt may renew the row during the statement.
    let forget = "DELETE FROM sign_in_tries WHERE @no_index(forgotten_at) <= $1 AND subject_hash IN
                  (SELECT subject_hash FROM sign_in_tries WHERE forgotten_at <= $1 ORDER BY forgotten_at LIMIT @any_limit($2))";
    tx.run(sql(forget, values![now, limit])).await
}
