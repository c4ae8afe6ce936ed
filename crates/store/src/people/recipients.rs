pub mod addresses;
pub mod names;
pub mod search;
pub mod unmoved;

use std::collections::HashMap;

use addresses::AddressRow;
use domain::preferences::Preferences;
use domain::{Locale, OrganisationId, PlatformId, Time};
use serde::{Deserialize, Serialize};

use crate::{Columns, FromRow, Hash, Json, Reader, Result, Sealed, Statement, Transaction, batch, insert, sql};

/// Belfry's internal id for a recipient. It keeps the busiest indexes small, and is never exposed outside the engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecipientRowId(pub i64);

impl RecipientRowId {
    pub const LAST: Self = Self(i64::MAX);
}

record! {
    pub struct RecipientRow {
        pub id: RecipientRowId,
        pub organisation: OrganisationId,
        pub platform_id: PlatformId,
        pub name: Option<String>,
        pub locale: Option<Locale>,
        pub time_zone: Option<String>,
        pub sealed_overridden: Option<Sealed>,
        pub preferences: Option<Json<Preferences>>,
        pub created_at: Time,
        pub deleted: bool,
        /// These two are only read. Each has a function of its own that changes it.
        pub only_guardian: bool,
        pub inbox_opened: bool,
        pub addresses: Vec<AddressRow>,
    }
}

/// One row of a join holds one address, or none.
impl FromRow for Vec<AddressRow> {
    fn from_row(columns: &mut Columns<'_>) -> Result<Self> {
        let has_one = bool::from_row(columns)?;
        has_one.then(|| AddressRow::from_row(columns)).into_iter().collect()
    }
}

/// A recipient as a caller names it.
pub type RecipientKey<'a> = (OrganisationId, &'a PlatformId);

#[derive(Clone, Copy)]
enum Wanted<'a> {
    Ids(&'a [RecipientRowId]),
    Keys(&'a [RecipientKey<'a>]),
}

impl Wanted<'_> {
    /// Selects from the wanted recipients, as `r`.
    fn select(self, columns: &str, join: &str, locking: &str) -> Statement {
        let text = |condition| {
            format!("SELECT {columns} FROM batch CROSS JOIN recipients r {join} WHERE {condition} {locking}")
        };
        match self {
            Self::Ids(ids) => batch("wanted", ids.iter().map(|id| values![id]), text("r.id = wanted")),
            Self::Keys(keys) => {
                let rows = keys.iter().map(|(whose, id)| values![whose, id]);
                batch("whose, wanted", rows, text("r.platform_id = wanted AND r.org_id = whose"))
            }
        }
    }
}

/// Returns each recipient once.
async fn read(db: &mut Reader, wanted: Wanted<'_>) -> Result<Vec<RecipientRow>> {
    let columns = format!(
        "r.id, org_id, platform_id, {}, locale, time_zone, sealed_overridden, preferences, created_at, deleted, only_guardian, inbox_opened,
         a.channel IS NOT NULL, {}",
        names::of("r.id"),
        addresses::COLUMNS
    );
    let find = wanted.select(&columns, "LEFT JOIN addresses a ON a.recipient_id = r.id", "");
    let (mut rows, mut places) = (Vec::<RecipientRow>::new(), HashMap::new());
    for row in db.all::<RecipientRow>(find.by_key().independent()).await? {
        let place = *places.entry(row.id).or_insert(rows.len());
        match rows.get_mut(place) {
            None => rows.push(row),
            Some(first) if row.addresses.iter().all(|address| first.addresses.contains(address)) => {}
            Some(first) => first.addresses.extend(row.addresses),
        }
    }
    Ok(rows)
}

/// Locks first and reads in a second statement: a statement that had waited for a lock would see stale addresses.
async fn lock_and_read(tx: &mut Transaction, wanted: Wanted<'_>) -> Result<Vec<RecipientRow>> {
    if !tx.is_postgres() {
        return read(tx, wanted).await;
    }
    let locked: Vec<RecipientRowId> = tx.all(wanted.select("id", "", "FOR UPDATE OF r")).await?;
    by_row_ids(tx, &locked).await
}

/// Deleted recipients are included.
pub async fn find(db: &mut Reader, ids: &[&PlatformId]) -> Result<Vec<RecipientRow>> {
    let keys = Vec::from_iter(ids.iter().map(|id| (db.organisation(), *id)));
    by_keys(db, &keys).await
}

/// Like [`find`], for a commit that several organisations share.
pub async fn by_keys(db: &mut Reader, keys: &[RecipientKey<'_>]) -> Result<Vec<RecipientRow>> {
    read(db, Wanted::Keys(keys)).await
}

/// Like [`by_keys`], but locks the recipients, in the order given.
pub async fn lock(tx: &mut Transaction, keys: &[RecipientKey<'_>]) -> Result<Vec<RecipientRow>> {
    lock_and_read(tx, Wanted::Keys(keys)).await
}

/// Deleted recipients are included.
pub async fn by_row_ids(db: &mut Reader, ids: &[RecipientRowId]) -> Result<Vec<RecipientRow>> {
    read(db, Wanted::Ids(ids)).await
}

pub async fn owner(db: &mut Reader, id: RecipientRowId) -> Result<Option<OrganisationId>> {
    db.optional(sql("SELECT org_id FROM recipients WHERE id = $1", values![id]).by_key()).await
}

/// Each recipient's platform id and name, which can be read even if the rest of the row is damaged.
pub async fn labels(
    db: &mut Reader,
    ids: &[RecipientRowId],
) -> Result<HashMap<RecipientRowId, (PlatformId, Option<String>)>> {
    let find =
        format!("SELECT id, platform_id, {} FROM batch CROSS JOIN recipients WHERE id = wanted", names::of("wanted"));
    Ok(db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await?.into_iter().collect())
}

/// Locks a recipient. `None` if the recipient is missing or deleted.
pub async fn lock_one(tx: &mut Transaction, id: RecipientRowId) -> Result<Option<RecipientRow>> {
    Ok(lock_and_read(tx, Wanted::Ids(&[id])).await?.pop().filter(|row| !row.deleted))
}

/// Several recipients may share an address, such as siblings who use a parent's.
pub async fn lock_by_address(tx: &mut Transaction, hashes: &[Hash]) -> Result<Vec<RecipientRow>> {
    let find = "SELECT org_id, platform_id FROM batch CROSS JOIN addresses CROSS JOIN recipients
                WHERE hash = wanted AND id = recipient_id";
    let mut ids: Vec<(OrganisationId, PlatformId)> =
        tx.all(batch("wanted", hashes.iter().map(|hash| values![hash]), find)).await?;
    ids.sort();
    lock(tx, &Vec::from_iter(ids.iter().map(|(whose, id)| (*whose, id)))).await
}

/// The row ids after `last`, excluding deleted recipients.
pub async fn after(db: &mut Reader, last: RecipientRowId, limit: u32) -> Result<Vec<RecipientRowId>> {
    let find =
        "SELECT id FROM recipients WHERE org_id = $org AND id > $1 AND NOT deleted ORDER BY id LIMIT @any_limit($2)";
    db.all(sql(find, values![last, limit])).await
}

/// Returns the ids of the recipients added. Skips any that another transaction added first.
pub async fn add(
    tx: &mut Transaction,
    new: Vec<RecipientRow>,
) -> Result<HashMap<(OrganisationId, PlatformId), RecipientRowId>> {
    let rows = new.iter().map(|row| {
        values![
            row.organisation,
            row.platform_id,
            row.locale,
            row.time_zone,
            row.sealed_overridden,
            row.preferences,
            row.created_at
        ]
    });
    let columns = "org_id, platform_id, locale, time_zone, sealed_overridden, preferences, created_at";
    let add = insert("recipients", columns, rows, "ON CONFLICT DO NOTHING RETURNING org_id, platform_id, id");
    let ids: HashMap<_, RecipientRowId> = tx.all(add).await?.into_iter().collect();
    let with_id =
        |row: RecipientRow| Some(RecipientRow { id: *ids.get(&(row.organisation, row.platform_id.clone()))?, ..row });
    let added: Vec<RecipientRow> = new.into_iter().filter_map(with_id).collect();
    names::add(tx, names::of_rows(&added)).await?;
    addresses::add(tx, added.iter().map(|row| (row.id, &row.addresses[..]))).await?;
    Ok(ids)
}

pub async fn update(tx: &mut Transaction, changed: &[RecipientRow]) -> Result<()> {
    let rows = changed.iter().map(|row| {
        values![row.id, row.locale, row.time_zone, row.sealed_overridden, row.preferences, row.created_at, row.deleted]
    });
    let update = "
        UPDATE recipients SET locale = b.locale, time_zone = b.zone, sealed_overridden = b.overridden,
            preferences = b.chosen, created_at = b.created, deleted = b.deleted
        FROM batch b WHERE recipients.id = b.id";
    tx.run(batch("id, locale, zone, overridden, chosen, created, deleted", rows, update)).await?;
    names::replace(tx, changed.iter().map(|row| (row.id, row.name.as_deref())).collect()).await?;
    let remove = "DELETE FROM addresses WHERE recipient_id IN (SELECT who FROM batch)";
    tx.run(batch("who", changed.iter().map(|row| values![row.id]), remove)).await?;
    addresses::add(tx, changed.iter().map(|row| (row.id, &row.addresses[..]))).await
}

pub async fn note_inbox_opened(tx: &mut Transaction, id: RecipientRowId) -> Result<()> {
    tx.run(sql("UPDATE recipients SET inbox_opened = TRUE WHERE id = $1 AND NOT inbox_opened", values![id]))
        .await
        .map(drop)
}

pub async fn erased_among(db: &mut Reader, ids: &[RecipientRowId]) -> Result<Vec<RecipientRowId>> {
    let find = "SELECT id FROM batch CROSS JOIN recipients WHERE id = wanted AND deleted";
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}
