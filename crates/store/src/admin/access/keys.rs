use domain::{KeyId, OrganisationId, Scope, Time};

use crate::{Hash, Json, Reader, Result, Transaction, insert_own, sql};

record! {
    pub struct KeyRow {
        pub id: KeyId,
        pub organisation: OrganisationId,
        pub all_organisations: bool,
        pub name: String,
        pub secret_hash: Hash,
        pub prefix: String,
        pub scopes: Json<Vec<Scope>>,
        pub created_at: Time,
        pub last_used_at: Option<Time>,
        pub revoked_at: Option<Time>,
    }
}

const SELECT: &str = "SELECT id, org_id, all_organisations, name, secret_hash, prefix, scopes, created_at, last_used_at, revoked_at FROM api_keys";

pub struct NewKey<'a> {
    pub name: &'a str,
    pub secret_hash: &'a [u8],
    pub prefix: &'a str,
    pub scopes: &'a [Scope],
    pub all_organisations: bool,
}

pub async fn add(tx: &mut Transaction, key: &NewKey<'_>, now: Time) -> Result<KeyId> {
    let row = values![key.name, key.secret_hash, key.prefix, Json(key.scopes), key.all_organisations, now];
    tx.one(insert_own(
        "api_keys",
        "name, secret_hash, prefix, scopes, all_organisations, created_at",
        [row],
        "RETURNING id",
    ))
    .await
}

pub async fn in_force(db: &mut Reader) -> Result<Vec<KeyRow>> {
    db.all(sql(format!("{SELECT} WHERE org_id = $org AND revoked_at IS NULL"), [])).await
}

/// Active keys first, then newest first.
pub async fn all(db: &mut Reader) -> Result<Vec<KeyRow>> {
    db.all(sql(format!("{SELECT} WHERE org_id = $org ORDER BY revoked_at IS NOT NULL, id DESC"), [])).await
}

/// Returns whether the key was active.
pub async fn revoke(tx: &mut Transaction, id: KeyId, now: Time) -> Result<bool> {
    let revoke = "UPDATE api_keys SET revoked_at = $2 WHERE id = $1 AND org_id = $org AND revoked_at IS NULL";
    Ok(tx.run(sql(revoke, values![id, now])).await? > 0)
}

pub async fn note_use(tx: &mut Transaction, id: KeyId, now: Time) -> Result<()> {
    let note = "UPDATE api_keys SET last_used_at = $2 WHERE id = $1 AND COALESCE(last_used_at, 0) < $2";
    tx.run(sql(note, values![id, now])).await.map(drop)
}

pub async fn name(db: &mut Reader, id: KeyId) -> Result<Option<String>> {
    db.optional(sql("SELECT name FROM api_keys WHERE id = $1", values![id])).await
}
