use domain::{Code, EventId, OrganisationId, Time};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Json, Reader, Result, Sealed, Statement, Transaction, batch, insert_own, sql};

record! {
    #[derive(PartialEq)]
    pub struct ProviderRow {
        pub organisation: OrganisationId,
        pub name: Code,
        pub sealed_request: Sealed,
        pub updated_at: Time,
        /// It may connect to a private address.
        pub is_trusted: bool,
    }
}

pub async fn all(db: &mut Reader) -> Result<Vec<ProviderRow>> {
    db.all(sql(
        "SELECT org_id, name, sealed_request, updated_at, is_trusted FROM providers WHERE org_id = $org ORDER BY name",
        [],
    ))
    .await
}

pub async fn save(tx: &mut Transaction, provider: &ProviderRow) -> Result<()> {
    let row = values![provider.name, provider.sealed_request, provider.updated_at, provider.is_trusted];
    let replace =
        "ON CONFLICT (org_id, name) DO UPDATE
        SET sealed_request = excluded.sealed_request, updated_at = excluded.updated_at, is_trusted = excluded.is_trusted";
    tx.run(insert_own("providers", "name, sealed_request, updated_at, is_trusted", [row], replace)).await.map(drop)
}

/// Returns whether the provider existed.
pub async fn delete(tx: &mut Transaction, name: &Code) -> Result<bool> {
    Ok(tx.run(sql("DELETE FROM providers WHERE org_id = $org AND name = $1", values![name])).await? == 1)
}

/// Records the coverage of a deleted or changed provider, with the latest event id at this moment.
pub async fn add_former(tx: &mut Transaction, coverage: &(impl Serialize + Sync)) -> Result<()> {
    let add = "
        INSERT INTO former_providers (org_id, coverage, last_event)
        VALUES ($org, $1, coalesce((SELECT max(id) FROM events), 0))
        ON CONFLICT (org_id, coverage) DO UPDATE SET last_event = excluded.last_event";
    tx.run(sql(add, values![Json(coverage)])).await.map(drop)
}

pub async fn former<T: DeserializeOwned + Send>(db: &mut Reader) -> Result<Vec<(Json<T>, EventId)>> {
    db.all(sql("SELECT coverage, last_event FROM former_providers WHERE org_id = $org", [])).await
}

/// A provider's owner and name. Healths are found by it, because an organisation may use another's provider.
pub type ProviderKey = (OrganisationId, Code);

fn healths_of(providers: &[&ProviderRow], locking: &str) -> Statement {
    let find = format!(
        "SELECT org_id, name, sealed_standing FROM batch CROSS JOIN providers WHERE org_id = whose AND name = wanted
         ORDER BY org_id, name {locking}"
    );
    batch("whose, wanted", providers.iter().map(|row| values![row.organisation, row.name]), find)
}

pub async fn healths(db: &mut Reader, providers: &[&ProviderRow]) -> Result<Vec<(ProviderKey, Option<Sealed>)>> {
    db.all(healths_of(providers, "")).await
}

/// Lock these rows before any queue row.
pub async fn lock_healths(
    tx: &mut Transaction,
    providers: &[&ProviderRow],
) -> Result<Vec<(ProviderKey, Option<Sealed>)>> {
    let statement = healths_of(providers, tx.locking("FOR UPDATE OF providers"));
    tx.all(statement).await
}

pub async fn save_healths(tx: &mut Transaction, healths: &[(&ProviderRow, Sealed)]) -> Result<()> {
    let save =
        "UPDATE providers SET sealed_standing = b.standing FROM batch b WHERE org_id = b.whose AND name = b.provider";
    let rows = healths.iter().map(|(row, health)| values![row.organisation, row.name, health]);
    tx.run(batch("whose, provider, standing", rows, save)).await.map(drop)
}
