use domain::Time;
use domain::id::Code;

use crate::sql::{insert, sql};
use crate::{Reader, Result, Sealed, Transaction};

record! {
    #[derive(PartialEq)]
    pub struct ProviderRow {
        pub name: Code,
        pub sealed_request: Sealed,
        pub updated_at: Time,
    }
}

pub async fn all(db: &mut Reader) -> Result<Vec<ProviderRow>> {
    db.all(sql("SELECT name, sealed_request, updated_at FROM providers ORDER BY name", [])).await
}

pub async fn save(tx: &mut Transaction, provider: &ProviderRow) -> Result<()> {
    let row = values![provider.name, provider.sealed_request, provider.updated_at];
    let replace =
        "ON CONFLICT (name) DO UPDATE SET sealed_request = excluded.sealed_request, updated_at = excluded.updated_at";
    tx.run(insert("providers", "name, sealed_request, updated_at", [row], replace)).await.map(drop)
}

/// Answers whether there was one.
pub async fn delete(tx: &mut Transaction, name: &Code) -> Result<bool> {
    Ok(tx.run(sql("DELETE FROM providers WHERE name = $1", values![name])).await? == 1)
}
