pub mod backlog;
pub mod targets;

use domain::alert::Cause;
use domain::{AlertId, OrganisationId, Time};

use crate::{Json, Reader, Result, Sealed, Transaction, batch, insert, sql};

record! {
    pub struct AlertRow {
        pub id: AlertId,
        pub organisation: OrganisationId,
        pub cause: Json<Cause>,
        pub sealed_detail: Sealed,
        pub occurrences: u64,
        pub began_at: Time,
        pub announced_at: Option<Time>,
        /// When the alert ends, unless its cause occurs again before then.
        pub ends_at: Time,
        pub ended: bool,
    }
}

const COLUMNS: &str = "id, alerts.org_id, cause, sealed_detail, occurrences, began_at, announced_at, ends_at, ended";

pub struct Raised<'a> {
    pub organisation: OrganisationId,
    pub cause: &'a Cause,
    pub sealed_detail: Sealed,
    pub occurrences: u32,
    pub ends_at: Time,
}

/// Opens an alert for each cause, or adds to the open alert. Pass each cause once, in sorted order.
pub async fn raise(tx: &mut Transaction, raised: &[Raised<'_>], now: Time) -> Result<()> {
    let rows = raised
        .iter()
        .map(|one| values![one.organisation, Json(one.cause), one.sealed_detail, one.occurrences, now, one.ends_at]);
    let add_up = "
        ON CONFLICT (org_id, cause) WHERE NOT ended DO UPDATE SET sealed_detail = excluded.sealed_detail,
            occurrences = alerts.occurrences + excluded.occurrences, ends_at = excluded.ends_at";
    tx.run(insert("alerts", "org_id, cause, sealed_detail, occurrences, began_at, ends_at", rows, add_up))
        .await
        .map(drop)
}

/// In every organisation.
pub async fn open(db: &mut Reader) -> Result<Vec<AlertRow>> {
    db.all(sql(format!("SELECT {COLUMNS} FROM alerts WHERE NOT ended"), [])).await
}

/// In every organisation. Skips alerts that another transaction has locked.
pub async fn lock_open(tx: &mut Transaction) -> Result<Vec<AlertRow>> {
    let open = format!("SELECT {COLUMNS} FROM alerts WHERE NOT ended {}", tx.locking("FOR UPDATE SKIP LOCKED"));
    tx.all(sql(open, [])).await
}

/// Stores the progress of locked alerts.
pub async fn advance(tx: &mut Transaction, alerts: &[AlertRow]) -> Result<()> {
    let rows = alerts.iter().map(|alert| values![alert.id, alert.announced_at, alert.ends_at, alert.ended]);
    let advance = "
        UPDATE alerts SET announced_at = b.announced_at, ends_at = b.ends_at, ended = b.ended
        FROM batch b WHERE alerts.id = b.id";
    tx.run(batch("id, announced_at, ends_at, ended", rows, advance)).await.map(drop)
}

/// Newest first.
pub async fn before(db: &mut Reader, cursor: Option<AlertId>, limit: u32) -> Result<Vec<AlertRow>> {
    let own = db.leading("org_id", "$org");
    let find = format!("SELECT {COLUMNS} FROM alerts WHERE {own} AND id < $1 ORDER BY org_id DESC, id DESC LIMIT $2");
    db.all(sql(find, values![cursor.unwrap_or(AlertId(i64::MAX)), limit])).await
}
