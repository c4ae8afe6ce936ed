//! The platform's endpoints that receive delivery results.

pub mod messages;

use domain::{Code, Time};

use crate::{Reader, Result, Sealed, Transaction, insert_own, sql};

/// A webhook that is created again with an old name gets a new id, so it does not get the old webhook's messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WebhookRowId(pub i64);

record! {
    pub struct WebhookRow {
        pub id: WebhookRowId,
        pub name: Code,
        pub sealed_settings: Sealed,
        pub enabled: bool,
        pub updated_at: Time,
    }
}

const COLUMNS: &str = "name, sealed_settings, enabled, updated_at";

pub async fn all(db: &mut Reader) -> Result<Vec<WebhookRow>> {
    db.all(sql(format!("SELECT id, {COLUMNS} FROM webhooks WHERE org_id = $org ORDER BY name"), [])).await
}

pub async fn save(tx: &mut Transaction, name: &Code, settings: &Sealed, enabled: bool, now: Time) -> Result<()> {
    let replace = "ON CONFLICT (org_id, name) DO UPDATE SET
        sealed_settings = excluded.sealed_settings, enabled = excluded.enabled, updated_at = excluded.updated_at";
    tx.run(insert_own("webhooks", COLUMNS, [values![name, settings, enabled, now]], replace)).await.map(drop)
}

/// Returns whether the webhook was enabled.
pub async fn disable(tx: &mut Transaction, id: WebhookRowId, now: Time) -> Result<bool> {
    let disable = "UPDATE webhooks SET enabled = FALSE, updated_at = $2 WHERE id = $1 AND enabled";
    Ok(tx.run(sql(disable, values![id, now])).await? == 1)
}

pub async fn delete(tx: &mut Transaction, id: WebhookRowId) -> Result<()> {
    tx.run(sql("DELETE FROM webhooks WHERE id = $1", values![id])).await.map(drop)
}
