pub mod search;

use domain::id::PlatformId;
use domain::preferences::Preferences;
use domain::{Locale, Time};
use serde::{Deserialize, Serialize};

use crate::sql::{Statement, batch, insert, sql};
use crate::{Hash, Json, Reader, Result, Sealed, Transaction, eras};

/// Belfry's own number for a recipient. It keeps the hot indexes narrow, and never leaves the engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecipientRowId(pub i64);

impl RecipientRowId {
    pub const LAST: Self = Self(i64::MAX);
}

record! {
    pub struct RecipientRow {
        pub id: RecipientRowId,
        pub platform_id: PlatformId,
        pub name: Option<String>,
        pub locale: Option<Locale>,
        pub time_zone: Option<String>,
        pub sealed_addresses: Option<Sealed>,
        pub preferences: Option<Json<Preferences>>,
        pub created_at: Time,
        pub deleted: bool,
    }
}

const COLUMNS: &str = "id, platform_id, name, locale, time_zone, sealed_addresses, preferences, created_at, deleted";

/// A row to write, with the hashes by which its addresses are found.
pub struct Indexed {
    pub row: RecipientRow,
    pub email_hash: Option<Hash>,
    pub phone_hash: Option<Hash>,
    pub wechat_hash: Option<Hash>,
}

fn named(ids: &[&PlatformId], locking: &str) -> Statement {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN recipients WHERE platform_id = wanted {locking}");
    batch("wanted", ids.iter().map(|id| values![id]), find)
}

/// Deleted recipients are included.
pub async fn find(db: &mut Reader, ids: &[&PlatformId]) -> Result<Vec<RecipientRow>> {
    db.all(named(ids, "")).await
}

/// As [`find`], for changing them. They are locked in the order given.
pub async fn lock(tx: &mut Transaction, ids: &[&PlatformId]) -> Result<Vec<RecipientRow>> {
    let statement = named(ids, tx.locking("FOR UPDATE OF recipients"));
    tx.all(statement).await
}

/// Deleted recipients are included.
pub async fn by_row_ids(db: &mut Reader, ids: &[RecipientRowId]) -> Result<Vec<RecipientRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN recipients WHERE id = wanted");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find).by_key()).await
}

/// For changing one who has not been deleted.
pub async fn lock_one(tx: &mut Transaction, id: RecipientRowId) -> Result<Option<RecipientRow>> {
    let find = format!("SELECT {COLUMNS} FROM recipients WHERE id = $1 AND NOT deleted {}", tx.locking("FOR UPDATE"));
    tx.optional(sql(find, values![id])).await
}

/// Selects the ids of those who have an address with this hash, on any channel. `tables` end with `recipients`.
pub(crate) fn at_address(db: &Reader, tables: &str, hash: &str) -> String {
    let any_era = eras::OF_RECIPIENTS.any(db, "id");
    let columns = ["email_hash", "phone_hash", "wechat_hash"];
    columns.map(|column| format!("SELECT id FROM {tables} WHERE {any_era} AND {column} = {hash}")).join(" UNION ")
}

/// Several may share one WeChat account, as siblings do a parent's.
pub async fn lock_by_openid(tx: &mut Transaction, hashes: &[Hash]) -> Result<Vec<RecipientRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN recipients WHERE {} AND wechat_hash = wanted ORDER BY platform_id {}",
        eras::OF_RECIPIENTS.any(tx, "id"),
        tx.locking("FOR UPDATE OF recipients")
    );
    tx.all(batch("wanted", hashes.iter().map(|hash| values![hash]), find)).await
}

/// The next recipients in the order of their row ids.
pub async fn after(db: &mut Reader, last: RecipientRowId, limit: u32) -> Result<Vec<RecipientRow>> {
    let find = format!("SELECT {COLUMNS} FROM recipients WHERE id > $1 AND NOT deleted ORDER BY id LIMIT $2 + 0");
    db.all(sql(find, values![last, limit])).await
}

/// Answers the ids of those that it added. It passes over any that another transaction added first.
pub async fn add(tx: &mut Transaction, new: &[Indexed]) -> Result<Vec<(PlatformId, RecipientRowId)>> {
    let columns =
        "platform_id, name, locale, time_zone, sealed_addresses, email_hash, phone_hash, wechat_hash, created_at";
    let rows = new.iter().map(|Indexed { row, email_hash, phone_hash, wechat_hash }| {
        let RecipientRow { platform_id, name, locale, time_zone, sealed_addresses, created_at, .. } = row;
        values![platform_id, name, locale, time_zone, sealed_addresses, email_hash, phone_hash, wechat_hash, created_at]
    });
    tx.all(insert("recipients", columns, rows, "ON CONFLICT DO NOTHING RETURNING platform_id, id")).await
}

pub async fn update(tx: &mut Transaction, changed: &[Indexed]) -> Result<()> {
    let rows = changed.iter().map(|Indexed { row, email_hash, phone_hash, wechat_hash }| {
        let RecipientRow { id, name, locale, time_zone: zone, sealed_addresses, preferences, created_at, .. } = row;
        values![id, name, locale, zone, sealed_addresses, email_hash, phone_hash, wechat_hash, preferences, created_at]
    });
    let update = "
        UPDATE recipients SET name = b.name, locale = b.locale, time_zone = b.zone, sealed_addresses = b.addresses,
            email_hash = b.email, phone_hash = b.phone, wechat_hash = b.wechat, preferences = b.chosen,
            created_at = b.created, deleted = FALSE
        FROM batch b WHERE recipients.id = b.id";
    tx.run(batch("id, name, locale, zone, addresses, email, phone, wechat, chosen, created", rows, update))
        .await
        .map(drop)
}
