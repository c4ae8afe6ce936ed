use domain::Time;
use domain::access::Scope;
use domain::id::KeyId;

use crate::sql::{insert, sql};
use crate::{Hash, Json, Reader, Result, Transaction};

record! {
    pub struct KeyRow {
        pub id: KeyId,
        pub secret_hash: Hash,
        pub scopes: Json<Vec<Scope>>,
    }
}

pub struct NewKey<'a> {
    pub name: &'a str,
    pub secret_hash: &'a [u8],
    pub prefix: &'a str,
    pub scopes: &'a [Scope],
}

pub async fn add(tx: &mut Transaction, key: &NewKey<'_>, now: Time) -> Result<KeyId> {
    let row = values![key.name, key.secret_hash, key.prefix, Json(key.scopes), now];
    tx.one(insert("api_keys", "name, secret_hash, prefix, scopes, created_at", [row], "RETURNING id")).await
}

pub async fn in_force(db: &mut Reader) -> Result<Vec<KeyRow>> {
    db.all(sql("SELECT id, secret_hash, scopes FROM api_keys WHERE revoked_at IS NULL", [])).await
}

pub async fn name(db: &mut Reader, id: KeyId) -> Result<Option<String>> {
    db.optional(sql("SELECT name FROM api_keys WHERE id = $1", values![id])).await
}
