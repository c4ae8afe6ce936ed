//! The organisations of an install. A change to one must also call `settings::revise`.

use domain::{Code, OrganisationId, Time};

use crate::{Reader, Result, Transaction, insert, sql};

record! {
    pub struct OrganisationRow {
        pub id: OrganisationId,
        pub key: Code,
        /// Empty for the default organisation until it is renamed.
        pub name: String,
        pub revision: i64,
        pub suspended: bool,
        pub created_at: Time,
        pub deleted_at: Option<Time>,
        pub purged: bool,
    }
}

const SELECT: &str = "SELECT id, key, name, revision, suspended, created_at, deleted_at, purged FROM organisations";

/// Deleted organisations are included.
pub async fn changed_after(db: &mut Reader, revision: i64) -> Result<Vec<OrganisationRow>> {
    db.all(sql(format!("{SELECT} WHERE revision > $1"), values![revision])).await
}

pub async fn find(db: &mut Reader, key: &Code) -> Result<Option<OrganisationRow>> {
    db.optional(sql(format!("{SELECT} WHERE key = $1 AND deleted_at IS NULL"), values![key])).await
}

pub async fn add(tx: &mut Transaction, key: &Code, now: Time) -> Result<()> {
    tx.run(insert("organisations", "key, name, created_at", [values![key, "", now]], "")).await.map(drop)
}

pub async fn update(tx: &mut Transaction, row: &OrganisationRow) -> Result<()> {
    let update = "UPDATE organisations SET name = $2, suspended = $3, deleted_at = $4, purged = $5 WHERE id = $1";
    tx.run(sql(update, values![row.id, row.name, row.suspended, row.deleted_at, row.purged])).await.map(drop)
}

/// The migration that adds the default organisation cannot know the time of a new install.
pub async fn date_default(tx: &mut Transaction, now: Time) -> Result<()> {
    tx.run(sql("UPDATE organisations SET created_at = $1 WHERE id = 1 AND created_at = 0", values![now]))
        .await
        .map(drop)
}
