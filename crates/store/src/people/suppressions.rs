use domain::wire::suppression::SuppressionCause;
use domain::{OrganisationId, SuppressionId, Time};

use crate::{Hash, Reader, Result, Sealed, Transaction, batch, insert, sql};

record! {
    pub struct SuppressionRow {
        pub id: SuppressionId,
        pub organisation: OrganisationId,
        pub address_hash: Hash,
        pub sealed_address: Sealed,
        pub cause: SuppressionCause,
        pub sealed_detail: Option<Sealed>,
        pub created_at: Time,
    }
}

const COLUMNS: &str = "org_id, address_hash, sealed_address, cause, sealed_detail, created_at";

/// Returns the number added. The database assigns the ids. An address that is already listed keeps its first cause.
pub async fn add(tx: &mut Transaction, new: &[SuppressionRow]) -> Result<u64> {
    let rows = new.iter().map(|row| {
        values![row.organisation, row.address_hash, row.sealed_address, row.cause, row.sealed_detail, row.created_at]
    });
    tx.run(insert("suppressions", COLUMNS, rows, "ON CONFLICT DO NOTHING")).await
}

pub async fn of(db: &mut Reader, addresses: &[Hash]) -> Result<Vec<SuppressionRow>> {
    let find = format!("SELECT id, {COLUMNS} FROM batch CROSS JOIN suppressions WHERE address_hash = wanted");
    db.all(batch("wanted", addresses.iter().map(|hash| values![hash]), find)).await
}

/// Newest first.
pub async fn before(db: &mut Reader, cursor: Option<SuppressionId>, limit: u32) -> Result<Vec<SuppressionRow>> {
    let own = db.leading("org_id", "$org");
    let find = format!(
        "SELECT id, {COLUMNS} FROM suppressions WHERE {own} AND id < $1 ORDER BY org_id DESC, id DESC LIMIT $2"
    );
    db.all(sql(find, values![cursor.unwrap_or(SuppressionId(i64::MAX)), limit])).await
}

/// Returns whether the suppression existed.
pub async fn lift(tx: &mut Transaction, id: SuppressionId) -> Result<bool> {
    Ok(tx.run(sql("DELETE FROM suppressions WHERE id = $1 AND org_id = $org", values![id])).await? == 1)
}
