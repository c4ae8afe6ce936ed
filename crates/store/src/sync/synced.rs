//! What each connector's source said last of each person, group, link, teacher, deadline and feed.

use crate::connectors::ConnectorRowId;
use crate::recipients::RecipientRowId;
use crate::{Hash, Reader, Result, Sealed, Transaction, batch, insert_own, sql};

const ROWS_AT_ONCE: u32 = 1_000;

#[derive(Clone, Copy)]
pub enum Kind {
    Person,
    Group,
    Link,
    Teacher,
    Deadline,
    Feed,
}

impl Kind {
    fn name(self) -> &'static str {
        ["person", "group", "link", "teacher", "deadline", "feed"][self as usize]
    }

    fn select(self) -> String {
        let is_missing = match self {
            Self::Person => "coalesce((SELECT deleted FROM recipients r WHERE r.id = row_id), TRUE)",
            Self::Group => "(SELECT 1 FROM groups g WHERE g.id = row_id) IS NULL",
            Self::Deadline => "row_id IS NOT NULL AND (SELECT 1 FROM deadlines d WHERE d.id = row_id) IS NULL",
            Self::Link | Self::Teacher | Self::Feed => "FALSE",
        };
        format!("SELECT key, source_id, row_id, is_own, digest, sealed_state, {is_missing}")
    }
}

record! {
    #[derive(Default)]
    pub struct SyncedRow {
        pub key: String,
        pub source_id: Option<String>,
        pub row_id: Option<i64>,
        pub is_own: bool,
        pub digest: Option<Hash>,
        pub sealed_state: Option<Sealed>,
        /// The row that `row_id` names has been erased or deleted. This is only read.
        pub is_missing: bool,
    }
}

pub async fn all(db: &mut Reader, connector: ConnectorRowId, kind: Kind) -> Result<Vec<SyncedRow>> {
    let (mut rows, mut cursor) = (Vec::new(), Some(String::new()));
    while cursor.is_some() {
        rows.extend(page(db, connector, kind, &mut cursor).await?);
    }
    Ok(rows)
}

/// `cursor` begins empty, and is `None` after the last page.
pub async fn page(
    db: &mut Reader,
    connector: ConnectorRowId,
    kind: Kind,
    cursor: &mut Option<String>,
) -> Result<Vec<SyncedRow>> {
    let find = format!(
        "{} FROM synced WHERE connector_id = $1 AND org_id = $org AND kind = $2 AND key > $3 ORDER BY key LIMIT {ROWS_AT_ONCE}",
        kind.select()
    );
    let rows: Vec<SyncedRow> =
        db.all(sql(find, values![connector, kind.name(), cursor.take().unwrap_or_default()])).await?;
    *cursor = rows.get(ROWS_AT_ONCE as usize - 1).map(|last| last.key.clone());
    Ok(rows)
}

pub async fn any(db: &mut Reader, connector: ConnectorRowId) -> Result<bool> {
    db.one(sql("SELECT EXISTS (SELECT 1 FROM synced WHERE connector_id = $1)", values![connector])).await
}

pub async fn find(db: &mut Reader, connector: ConnectorRowId, kind: Kind, keys: &[&str]) -> Result<Vec<SyncedRow>> {
    let find = format!(
        "{} FROM batch CROSS JOIN synced WHERE connector_id = whose AND org_id = $org AND kind = what AND key = wanted",
        kind.select()
    );
    db.all(batch("whose, what, wanted", keys.iter().map(|key| values![connector, kind.name(), key]), find)).await
}

/// Returns the given keys of groups or deadlines that another connector has.
pub async fn of_others(db: &mut Reader, connector: ConnectorRowId, kind: Kind, keys: &[&str]) -> Result<Vec<String>> {
    let find = "SELECT key FROM batch CROSS JOIN synced
                WHERE key = wanted AND org_id = $org AND kind <> 'link' AND kind = what AND @no_index(connector_id) <> whose";
    db.all(batch("whose, what, wanted", keys.iter().map(|key| values![connector, kind.name(), key]), find)).await
}

/// The recipients of these ids of the source, unless they have been erased.
pub async fn people(db: &mut Reader, connector: ConnectorRowId, ids: &[&str]) -> Result<Vec<(String, RecipientRowId)>> {
    let find = "SELECT source_id, row_id FROM batch CROSS JOIN synced
                WHERE connector_id = whose AND source_id = wanted AND kind = 'person' AND @no_index(org_id) = $org
                AND (SELECT NOT deleted FROM recipients r WHERE r.id = row_id)";
    db.all(batch("whose, wanted", ids.iter().map(|id| values![connector, id]), find)).await
}

pub async fn save(tx: &mut Transaction, connector: ConnectorRowId, kind: Kind, rows: &[SyncedRow]) -> Result<()> {
    let rows = rows.iter().map(|row| {
        values![connector, kind.name(), row.key, row.source_id, row.row_id, row.is_own, row.digest, row.sealed_state]
    });
    let replace = "
        ON CONFLICT (connector_id, org_id, kind, key) DO UPDATE SET source_id = excluded.source_id,
            row_id = coalesce(excluded.row_id, synced.row_id), is_own = excluded.is_own, digest = excluded.digest,
            sealed_state = excluded.sealed_state";
    let columns = "connector_id, kind, key, source_id, row_id, is_own, digest, sealed_state";
    tx.run(insert_own("synced", columns, rows, replace)).await.map(drop)
}

pub async fn remove(tx: &mut Transaction, connector: ConnectorRowId, kind: Kind, keys: &[&str]) -> Result<()> {
    let remove = "DELETE FROM synced WHERE id IN (SELECT id FROM batch CROSS JOIN synced
                  WHERE connector_id = whose AND org_id = $org AND kind = what AND key = wanted)";
    tx.run(batch("whose, what, wanted", keys.iter().map(|key| values![connector, kind.name(), key]), remove))
        .await
        .map(drop)
}

pub async fn forget_feeds(tx: &mut Transaction, connector: ConnectorRowId) -> Result<()> {
    let remove = "DELETE FROM synced WHERE connector_id = $1 AND org_id = $org AND kind = 'feed'";
    tx.run(sql(remove, values![connector])).await.map(drop)
}

/// The teachers of any connector, after the id `last`.
pub async fn teachers(db: &mut Reader, last: i64, limit: u32) -> Result<Vec<(i64, Sealed)>> {
    let find = format!(
        "SELECT id, sealed_state FROM synced WHERE org_id = $org AND kind = 'teacher' AND id > $1 ORDER BY id LIMIT {limit}"
    );
    db.all(sql(find, values![last])).await
}

/// From then on, the account's groups follow the teacher's classes.
pub async fn link_teacher(tx: &mut Transaction, id: i64, staff: domain::StaffId) -> Result<()> {
    let link = "UPDATE synced SET row_id = $2 WHERE id = $1 AND @no_index(org_id) = $org";
    tx.run(sql(link, values![id, staff])).await.map(drop)
}

/// Ids cannot contain control characters, so a key of two ids is unambiguous.
pub const SEPARATOR: &str = "\u{1f}";

pub fn deadline_key((biz_type, biz_id): crate::history::objects::Object<'_>) -> String {
    format!("{biz_type}{SEPARATOR}{biz_id}")
}
