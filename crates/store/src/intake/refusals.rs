//! Rejected events: who they were for, and what they were about.

use domain::{Code, OrganisationId, PlatformId, Time};

use crate::history::objects::Object;
use crate::{Reader, Result, Sealed, Transaction, batch, insert, sql};

pub const EVERYONE: &str = "everyone";

pub fn group_audience(key: &PlatformId) -> String {
    format!("group:{key}")
}

/// An empty field means absent. If both `recipient` and `audience` are empty, the event's audience is unknown.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub organisation: OrganisationId,
    pub biz_id: PlatformId,
    pub biz_type: PlatformId,
    pub recipient: PlatformId,
    pub audience: String,
}

record! {
    pub struct RefusalRow {
        pub at: Time,
        /// The event named the recipient directly.
        pub named: bool,
        pub audience: Option<String>,
        pub biz_type: Option<PlatformId>,
        pub biz_id: Option<PlatformId>,
        /// The code that the caller sent. The scenario may not exist.
        pub scenario: String,
        pub sealed_cause: Sealed,
    }
}

const COLUMNS: &str =
    "at, recipient <> '', nullif(audience, ''), nullif(biz_type, ''), nullif(biz_id, ''), scenario, sealed_cause";

/// Pass each subject once, in sorted order.
pub async fn save(tx: &mut Transaction, refusals: &[(&Subject, Time, &Code, Sealed)]) -> Result<()> {
    let rows = refusals.iter().map(|(of, at, scenario, cause)| {
        values![of.organisation, of.biz_id, of.biz_type, of.recipient, of.audience, at, scenario, cause]
    });
    let columns = "org_id, biz_id, biz_type, recipient, audience, at, scenario, sealed_cause";
    let replace = "ON CONFLICT (biz_id, org_id, biz_type, recipient, audience)
        DO UPDATE SET at = excluded.at, scenario = excluded.scenario, sealed_cause = excluded.sealed_cause";
    tx.run(insert("refusals", columns, rows, replace)).await.map(drop)
}

/// The refusals about the object, except those that named other recipients. Newest first.
pub async fn about(db: &mut Reader, (biz_type, biz_id): Object<'_>, recipient: &PlatformId) -> Result<Vec<RefusalRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM refusals WHERE biz_id = $2 AND org_id = $org AND biz_type = $1 AND recipient IN ($3, '')
         ORDER BY @no_index(at) DESC, 2 DESC"
    );
    db.all(sql(find, values![biz_type, biz_id, recipient])).await
}

/// The latest refusals that named the recipient, and the latest for any of the audiences. Newest first.
pub async fn latest_for(
    db: &mut Reader,
    recipient: &PlatformId,
    audiences: &[String],
    limit: u32,
) -> Result<Vec<RefusalRow>> {
    let named =
        format!("SELECT {COLUMNS} FROM refusals WHERE recipient = $1 AND org_id = $org ORDER BY at DESC LIMIT {limit}");
    let mut rows: Vec<RefusalRow> = db.all(sql(named, values![recipient])).await?;
    let unnamed = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN refusals WHERE audience = wanted AND org_id = $org AND audience <> ''
         ORDER BY @no_index(at) DESC LIMIT {limit}"
    );
    rows.extend(db.all::<RefusalRow>(batch("wanted", audiences.iter().map(|one| values![one]), unnamed)).await?);
    rows.sort_by_key(|row| std::cmp::Reverse(row.at));
    Ok(rows)
}

pub async fn latest_about(db: &mut Reader, (biz_type, biz_id): Object<'_>) -> Result<Option<RefusalRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM refusals WHERE biz_id = $2 AND org_id = $org AND biz_type = $1 ORDER BY @no_index(at) DESC LIMIT 1"
    );
    db.optional(sql(find, values![biz_type, biz_id])).await
}
