use domain::access::Role;
use domain::id::StaffId;
use domain::{Period, Time};

use crate::sql::{batch, insert, sql};
use crate::{Hash, Json, Reader, Result, Sealed, Transaction};

record! {
    pub struct StaffRow {
        pub id: StaffId,
        pub sealed_email: Sealed,
        pub password_hash: Option<String>,
        pub roles: Json<Vec<Role>>,
        pub created_at: Time,
        pub deactivated_at: Option<Time>,
    }
}

const SELECT: &str = "SELECT id, sealed_email, password_hash, roles, created_at, deactivated_at FROM staff";

pub struct NewStaff {
    pub email_hash: Hash,
    pub sealed_email: Sealed,
    pub password_hash: Option<String>,
    pub roles: Vec<Role>,
}

/// `None` when the address already has an account.
pub async fn add(tx: &mut Transaction, staff: &NewStaff, now: Time) -> Result<Option<StaffId>> {
    let columns = "email_hash, sealed_email, password_hash, roles, created_at";
    let row = values![staff.email_hash, staff.sealed_email, staff.password_hash, Json(&staff.roles), now];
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

pub async fn set_password(tx: &mut Transaction, id: StaffId, password_hash: &str) -> Result<()> {
    tx.run(sql("UPDATE staff SET password_hash = $2 WHERE id = $1", values![id, password_hash])).await.map(drop)
}

/// Counts one more try at signing in. Answers the tries so far, and when they will be forgotten.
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

pub async fn forget_old_tries(tx: &mut Transaction, now: Time) -> Result<()> {
    tx.run(sql("DELETE FROM sign_in_tries WHERE forgotten_at <= $1", values![now])).await.map(drop)
}
