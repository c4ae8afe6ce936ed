//! Connectors, their leases and the log of their syncs.

use domain::view::connector::SyncProgress;
use domain::wire::connector::SyncStatus;
use domain::{Code, OrganisationId, Time};
use serde::{Deserialize, Serialize};

use crate::{Json, Reader, Result, Sealed, Transaction, insert_own, sql};

const SYNCS_KEPT: u32 = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConnectorRowId(pub i64);

record! {
    #[derive(Default)]
    pub struct ConnectorRow {
        pub id: ConnectorRowId,
        pub organisation: OrganisationId,
        pub name: Code,
        pub sealed_settings: Sealed,
        pub is_trusted: bool,
        pub updated_at: Time,
        pub next_at: Option<Time>,
        pub lease_until: Option<Time>,
        pub progress: Option<Json<SyncProgress>>,
        pub read_at: Option<Time>,
        pub read_whole_at: Option<Time>,
        pub status: Option<SyncStatus>,
        pub sealed_error: Option<Sealed>,
        pub alert_from: Option<Time>,
        pub sealed_lti: Option<Sealed>,
    }
}

const SELECT: &str = "SELECT id, org_id, name, sealed_settings, is_trusted, updated_at, next_at, lease_until, progress, \
    read_at, read_whole_at, status, sealed_error, alert_from, sealed_lti FROM connectors";

pub async fn all(db: &mut Reader) -> Result<Vec<ConnectorRow>> {
    db.all(sql(format!("{SELECT} WHERE org_id = $org ORDER BY name"), [])).await
}

pub async fn find(db: &mut Reader, name: &Code) -> Result<Option<ConnectorRow>> {
    db.optional(sql(format!("{SELECT} WHERE org_id = $org AND name = $1"), values![name])).await
}

/// In any organisation.
pub async fn by_row_id(db: &mut Reader, id: ConnectorRowId) -> Result<Option<ConnectorRow>> {
    db.optional(sql(format!("{SELECT} WHERE id = $1"), values![id])).await
}

pub async fn lock(tx: &mut Transaction, name: &Code) -> Result<Option<ConnectorRow>> {
    let lock = format!("{SELECT} WHERE org_id = $org AND name = $1 {}", tx.locking("FOR NO KEY UPDATE"));
    tx.optional(sql(lock, values![name])).await
}

/// Ends the lease of a sync that is running, so that it stores no more. The next one reads everything.
pub async fn save(tx: &mut Transaction, row: &ConnectorRow) -> Result<()> {
    let values = values![
        row.name,
        row.sealed_settings,
        row.is_trusted,
        row.updated_at,
        row.next_at,
        row.alert_from,
        row.sealed_lti
    ];
    let replace = "
        ON CONFLICT (org_id, name) DO UPDATE SET sealed_settings = excluded.sealed_settings,
            is_trusted = excluded.is_trusted, updated_at = excluded.updated_at, next_at = excluded.next_at,
            alert_from = excluded.alert_from, sealed_lti = excluded.sealed_lti, read_whole_at = NULL,
            lease_token = NULL, lease_until = NULL, progress = NULL";
    let columns = "name, sealed_settings, is_trusted, updated_at, next_at, alert_from, sealed_lti";
    tx.run(insert_own("connectors", columns, [values], replace)).await.map(drop)
}

pub async fn set_lti(tx: &mut Transaction, id: ConnectorRowId, sealed: &Option<Sealed>) -> Result<()> {
    tx.run(sql("UPDATE connectors SET sealed_lti = $2 WHERE id = $1", values![id, sealed])).await.map(drop)
}

/// Also removes its log, and what it remembers of its source.
pub async fn delete(tx: &mut Transaction, id: ConnectorRowId) -> Result<()> {
    tx.run(sql("DELETE FROM connectors WHERE id = $1", values![id])).await.map(drop)
}

/// The connector of any organisation whose sync has been due for longest, and is not running.
pub async fn due(db: &mut Reader, now: Time) -> Result<Option<ConnectorRow>> {
    let find = format!("{SELECT} WHERE next_at <= $1 AND coalesce(lease_until <= $1, TRUE) ORDER BY next_at LIMIT 1");
    db.optional(sql(find, values![now])).await
}

/// In any organisation.
pub async fn in_trouble(db: &mut Reader, now: Time) -> Result<Vec<ConnectorRow>> {
    db.all(sql(format!("{SELECT} WHERE alert_from <= $1"), values![now])).await
}

/// Returns the row, unless another sync holds the lease.
pub async fn lease(
    tx: &mut Transaction,
    id: ConnectorRowId,
    token: i64,
    now: Time,
    until: Time,
) -> Result<Option<ConnectorRow>> {
    let take = "UPDATE connectors SET lease_token = $2, lease_until = $4, progress = NULL
                WHERE id = $1 AND coalesce(lease_until <= $3, TRUE)";
    if tx.run(sql(take, values![id, token, now, until])).await? == 1 { by_row_id(tx, id).await } else { Ok(None) }
}

/// Returns whether the lease is still held. If so, it stays held until the transaction ends.
pub async fn renew(
    tx: &mut Transaction,
    id: ConnectorRowId,
    token: i64,
    until: Time,
    progress: SyncProgress,
) -> Result<bool> {
    let renew = "UPDATE connectors SET lease_until = $3, progress = $4 WHERE id = $1 AND lease_token = $2";
    Ok(tx.run(sql(renew, values![id, token, until, Json(progress)])).await? == 1)
}

/// Stores how a sync ended. The transaction must have renewed the lease.
pub async fn release(tx: &mut Transaction, row: &ConnectorRow, report: &Sealed) -> Result<()> {
    let release =
        "UPDATE connectors SET next_at = $2, read_at = $3, read_whole_at = $4, status = $5, sealed_error = $6,
                   alert_from = $7, lease_token = NULL, lease_until = NULL, progress = NULL WHERE id = $1";
    let values =
        values![row.id, row.next_at, row.read_at, row.read_whole_at, row.status, row.sealed_error, row.alert_from];
    tx.run(sql(release, values)).await?;
    tx.run(insert_own("syncs", "connector_id, sealed_report", [values![row.id, report]], "")).await?;
    let forget = format!(
        "DELETE FROM syncs WHERE connector_id = $1
         AND id <= (SELECT id FROM syncs WHERE connector_id = $1 ORDER BY id DESC LIMIT 1 OFFSET {SYNCS_KEPT})"
    );
    tx.run(sql(forget, values![row.id])).await.map(drop)
}

/// Newest first.
pub async fn reports(db: &mut Reader, id: ConnectorRowId) -> Result<Vec<Sealed>> {
    db.all(sql("SELECT sealed_report FROM syncs WHERE connector_id = $1 ORDER BY id DESC", values![id])).await
}
