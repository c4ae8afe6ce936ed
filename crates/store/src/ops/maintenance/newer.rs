//! Reads preferences and revocations from the database that a restore replaces, so that they can be applied again.
//!
//! That database is not migrated, so these statements must work on the schema of every release.

use domain::preferences::Preferences;
use domain::template::Category;
use domain::{Code, OrganisationId, PlatformId, SuppressionId, Time};

use crate::access::roles::{self, RolesRow};
use crate::recipients::RecipientRowId;
use crate::suppressions::SuppressionRow;
use crate::{Hash, Json, Reader, Result, Sealed, Transaction, batch, sql};

/// The last migration of version 0.1, which had no organisations and no table of addresses.
const LAST_OF_0_1: i64 = 10;

record! {
    pub struct Choices {
        pub id: RecipientRowId,
        pub organisation: OrganisationId,
        pub platform_id: PlatformId,
        pub preferences: Option<Json<Preferences>>,
        pub created_at: Time,
        pub deleted: bool,
    }

    pub struct Account {
        pub email_hash: Hash,
        pub password_hash: Option<String>,
        pub is_unproven: bool,
        pub sealed_second_factor: Option<Sealed>,
    }
}

/// When the install was first started. This identifies the install.
pub async fn installed_at(db: &mut Reader) -> Result<Option<Time>> {
    db.one(sql("SELECT min(created_at) FROM scenario_revisions", [])).await
}

/// When a learner or a member of staff last changed something.
pub async fn changed_at(db: &mut Reader) -> Result<Option<Time>> {
    let latest =
        "SELECT max(at) FROM (SELECT max(at) AS at FROM notes UNION ALL SELECT max(at) FROM audit_log) both_logs";
    db.one(sql(latest, [])).await
}

pub async fn is_after_0_1(db: &mut Reader) -> Result<bool> {
    db.one(sql("SELECT max(version) > $1 FROM _sqlx_migrations", values![LAST_OF_0_1])).await
}

pub async fn last_recipient(db: &mut Reader) -> Result<RecipientRowId> {
    db.one(sql("SELECT coalesce(max(id), 0) FROM recipients", [])).await
}

/// The value of `org_id`.
async fn owner(db: &mut Reader) -> Result<&'static str> {
    Ok(if is_after_0_1(db).await? { "org_id" } else { "CAST(1 AS BIGINT)" })
}

pub async fn choices(db: &mut Reader, ids: &[RecipientRowId]) -> Result<Vec<Choices>> {
    let find = format!(
        "SELECT id, {}, platform_id, preferences, created_at, deleted FROM batch CROSS JOIN recipients WHERE id = wanted",
        owner(db).await?
    );
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// Newest first, before `last`.
pub async fn suppressions(db: &mut Reader, last: SuppressionId, limit: u32) -> Result<Vec<SuppressionRow>> {
    let find = format!(
        "SELECT id, {}, address_hash, sealed_address, cause, sealed_detail, created_at FROM suppressions
         WHERE id < $1 ORDER BY id DESC LIMIT $2",
        owner(db).await?
    );
    db.all(sql(find, values![last, limit])).await
}

pub async fn address_opt_outs(db: &mut Reader) -> Result<Vec<(OrganisationId, (Hash, Category))>> {
    db.all(sql("SELECT org_id, hash, category FROM address_opt_outs", [])).await
}

pub async fn revoked_keys(db: &mut Reader) -> Result<Vec<Hash>> {
    db.all(sql("SELECT secret_hash FROM api_keys WHERE revoked_at IS NOT NULL", [])).await
}

pub async fn accounts(db: &mut Reader) -> Result<Vec<Account>> {
    let rest = if is_after_0_1(db).await? {
        "is_unproven, sealed_second_factor"
    } else {
        "FALSE, nullif(email_hash, email_hash)"
    };
    db.all(sql(format!("SELECT email_hash, password_hash, {rest} FROM staff"), [])).await
}

/// Each with the hash of its account's address.
pub async fn roles(db: &mut Reader) -> Result<Vec<(Hash, RolesRow)>> {
    const IN_0_1: &str = r#"
        SELECT email_hash, CAST(1 AS BIGINT), id, roles, '[]', roles LIKE '%"admin"%', deactivated_at,
            nullif(id, id), nullif(email_hash, email_hash)
        FROM staff"#;
    let find = format!("SELECT email_hash, {} FROM staff_roles CROSS JOIN staff WHERE id = staff_id", roles::COLUMNS);
    let find = if is_after_0_1(db).await? { find } else { IN_0_1.to_owned() };
    db.all(sql(find, [])).await
}

/// Also invalidates the accounts' password links, which may have been used since the backup.
pub async fn update_accounts(tx: &mut Transaction, accounts: &[Account]) -> Result<()> {
    let rows = accounts
        .iter()
        .map(|one| values![one.email_hash, one.password_hash, one.is_unproven, one.sealed_second_factor]);
    let update = "
        UPDATE staff SET password_hash = b.password, is_unproven = b.unproven, sealed_second_factor = b.factor,
            link_hash = NULL, link_expires_at = NULL
        FROM batch b WHERE email_hash = b.email";
    tx.run(batch("email, password, unproven, factor", rows, update)).await.map(drop)
}

pub async fn webhooks(db: &mut Reader) -> Result<Vec<(OrganisationId, Code)>> {
    let find = format!("SELECT {}, name FROM webhooks", owner(db).await?);
    db.all(sql(find, [])).await
}

/// Version 0.1 had none.
pub async fn connectors(db: &mut Reader) -> Result<Vec<(OrganisationId, Code)>> {
    if is_after_0_1(db).await? { db.all(sql("SELECT org_id, name FROM connectors", [])).await } else { Ok(Vec::new()) }
}

pub async fn alert_targets(db: &mut Reader) -> Result<Vec<(OrganisationId, Code)>> {
    let find = format!("SELECT {}, name FROM alert_targets", owner(db).await?);
    db.all(sql(find, [])).await
}

/// Each organisation's value of a setting that is a text or null.
pub async fn settings(db: &mut Reader, name: &str) -> Result<Vec<(OrganisationId, Json<Option<String>>)>> {
    let find = format!("SELECT {}, value FROM settings WHERE name = $1", owner(db).await?);
    db.all(sql(find, values![name])).await
}

pub async fn sessions(db: &mut Reader) -> Result<Vec<Hash>> {
    db.all(sql("SELECT id_hash FROM sessions", [])).await
}

/// Each added address, such as a device, and each calendar feed, with its recipient. Version 0.1 had none.
pub async fn added_addresses_and_feeds(db: &mut Reader) -> Result<Vec<(RecipientRowId, Hash)>> {
    let find = "SELECT recipient_id, hash FROM addresses WHERE sealed_details IS NOT NULL
        UNION ALL SELECT recipient_id, token_hash FROM calendar_feeds";
    if is_after_0_1(db).await? { db.all(sql(find, [])).await } else { Ok(Vec::new()) }
}

pub async fn remove_addresses_and_feeds(tx: &mut Transaction, removed: &[(RecipientRowId, Hash)]) -> Result<()> {
    for (table, hash) in [("addresses", "hash"), ("calendar_feeds", "token_hash")] {
        let remove = format!("DELETE FROM {table} WHERE (recipient_id, {hash}) IN (SELECT who, wanted FROM batch)");
        tx.run(batch("who, wanted", removed.iter().map(|(who, hash)| values![who, hash]), remove)).await?;
    }
    Ok(())
}
