//! An organisation's settings, the install's data keys, and the revision counter that tells nodes when to reload.

use domain::OrganisationId;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Json, Reader, Result, Sealed, Transaction, batch, insert, insert_own, sql};

pub async fn revision(db: &mut Reader) -> Result<i64> {
    db.one(sql("SELECT value FROM counters WHERE name = 'catalogue'", []).by_key()).await
}

/// Changes to the catalogue, and to staff roles, happen one at a time.
pub async fn lock(tx: &mut Transaction) -> Result<()> {
    tx.run(sql("UPDATE counters SET value = value + 1 WHERE name = 'catalogue'", [])).await.map(drop)
}

/// Locks the catalogue, and makes every node reload this organisation.
pub async fn revise(tx: &mut Transaction) -> Result<()> {
    lock(tx).await?;
    let own = [tx.organisation()];
    mark_revised(tx, &own).await
}

pub(crate) async fn mark_revised(tx: &mut Transaction, organisations: &[OrganisationId]) -> Result<()> {
    let mark = "UPDATE organisations SET revision = (SELECT value FROM counters WHERE name = 'catalogue')
        WHERE id IN (SELECT wanted FROM batch)";
    tx.run(batch("wanted", organisations.iter().map(|id| values![id]), mark)).await.map(drop)
}

pub async fn setting<T: DeserializeOwned>(db: &mut Reader, name: &str) -> Result<Option<T>> {
    let value: Option<Json<T>> =
        db.optional(sql("SELECT value FROM settings WHERE org_id = $org AND name = $1", values![name])).await?;
    Ok(value.map(|Json(value)| value))
}

pub async fn set<T: Serialize>(tx: &mut Transaction, name: &str, value: &T) -> Result<()> {
    let replace = "ON CONFLICT (org_id, name) DO UPDATE SET value = excluded.value";
    tx.run(insert_own("settings", "name, value", [values![name, Json(value)]], replace)).await.map(drop)
}

pub async fn data_keys(db: &mut Reader) -> Result<Vec<(u32, Sealed)>> {
    db.all(sql("SELECT id, sealed_key FROM data_keys ORDER BY id", [])).await
}

/// If another process stored its keys first, those keys are kept.
pub async fn offer_data_keys(tx: &mut Transaction, keys: &[(u32, Sealed)]) -> Result<()> {
    let rows = keys.iter().map(|(id, key)| values![id, key]);
    tx.run(insert("data_keys", "id, sealed_key", rows, "ON CONFLICT DO NOTHING")).await.map(drop)
}

pub async fn replace_data_keys(tx: &mut Transaction, keys: &[(u32, Sealed)]) -> Result<()> {
    tx.run(sql("DELETE FROM data_keys", [])).await?;
    offer_data_keys(tx, keys).await
}

/// Whether the install has any staff, API keys, providers, recipients or events.
pub async fn is_in_use(db: &mut Reader) -> Result<bool> {
    let used =
        ["staff", "api_keys", "providers", "recipients", "events"].map(|t| format!("EXISTS (SELECT 1 FROM {t})"));
    db.one(sql(format!("SELECT {}", used.join(" OR ")), [])).await
}
