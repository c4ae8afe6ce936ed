use domain::template::{Category, TemplateSource, VersionStatus};
use domain::{Actor, Code, OrganisationId, Time};

use crate::{Json, Reader, Result, Transaction, insert_own, sql};

record! {
    pub struct LiveVersion {
        pub template: Code,
        pub version: u32,
        pub disabled: bool,
    }

    /// A version without its source.
    pub struct VersionRow {
        pub template: Code,
        pub version: u32,
        pub status: VersionStatus,
        pub name: String,
        pub category: Category,
        pub revision: u32,
        /// Everybody who has saved this version. The most recent author is last.
        pub authors: Json<Vec<Actor>>,
        pub created_at: Time,
        pub updated_at: Time,
        pub reviewer: Option<Actor>,
        pub reviewed_at: Option<Time>,
        pub comment: Option<String>,
        /// The version that was live when this draft was created, or 0.
        pub based_on: u32,
    }
}

const SELECT: &str = "
    SELECT template, version, status, name, category, revision, authors, created_at, updated_at, reviewer,
        reviewed_at, comment, based_on
    FROM template_versions v";

pub async fn live(db: &mut Reader) -> Result<Vec<LiveVersion>> {
    let live = "SELECT template, version, disabled FROM template_versions v CROSS JOIN templates t
        WHERE v.org_id = $org AND status = 'live' AND t.org_id = $org AND code = template";
    db.all(sql(live, [])).await
}

pub async fn disabled(db: &mut Reader) -> Result<Vec<Code>> {
    db.all(sql("SELECT code FROM templates WHERE org_id = $org AND disabled", [])).await
}

pub async fn set_disabled(tx: &mut Transaction, code: &Code, disabled: bool) -> Result<()> {
    tx.run(sql("UPDATE templates SET disabled = $2 WHERE org_id = $org AND code = $1", values![code, disabled]))
        .await
        .map(drop)
}

/// Each template's newest version, and its versions that are drafts, in review or live.
pub async fn current_versions(db: &mut Reader) -> Result<Vec<VersionRow>> {
    let current = format!(
        "{SELECT} WHERE org_id = $org AND (status IN ('draft', 'in_review', 'live')
            OR version = (SELECT max(version) FROM template_versions WHERE org_id = $org AND template = v.template))
         ORDER BY template, version DESC"
    );
    db.all(sql(current, [])).await
}

/// Newest first.
pub async fn versions(db: &mut Reader, template: &Code) -> Result<Vec<VersionRow>> {
    db.all(sql(format!("{SELECT} WHERE org_id = $org AND template = $1 ORDER BY version DESC"), values![template]))
        .await
}

/// The longest-waiting version first.
pub async fn in_review(db: &mut Reader) -> Result<Vec<VersionRow>> {
    db.all(sql(
        format!("{SELECT} WHERE org_id = $org AND status = 'in_review' ORDER BY updated_at, template, version"),
        [],
    ))
    .await
}

pub async fn version(db: &mut Reader, template: &Code, version: u32) -> Result<Option<VersionRow>> {
    db.optional(sql(
        format!("{SELECT} WHERE org_id = $org AND template = $1 AND version = $2"),
        values![template, version],
    ))
    .await
}

pub async fn live_version(db: &mut Reader, template: &Code) -> Result<Option<VersionRow>> {
    db.optional(sql(format!("{SELECT} WHERE org_id = $org AND template = $1 AND status = 'live'"), values![template]))
        .await
}

pub async fn source(db: &mut Reader, template: &Code, version: u32) -> Result<TemplateSource> {
    source_of(db, db.organisation(), template, version).await
}

/// For a version that an event has pinned, which its organisation may have inherited.
pub async fn source_of(
    db: &mut Reader,
    owner: OrganisationId,
    template: &Code,
    version: u32,
) -> Result<TemplateSource> {
    let find = "SELECT source FROM template_versions WHERE org_id = $1 AND template = $2 AND version = $3";
    db.one(sql(find, values![owner, template, version])).await.map(|Json(source)| source)
}

/// Returns whether the template is new.
pub async fn add(tx: &mut Transaction, code: &Code) -> Result<bool> {
    Ok(tx.run(insert_own("templates", "code", [values![code]], "ON CONFLICT DO NOTHING")).await? == 1)
}

/// Call this before changing a template's versions.
pub async fn lock(tx: &mut Transaction, code: &Code) -> Result<()> {
    let lock = format!("SELECT code FROM templates WHERE org_id = $org AND code = $1 {}", tx.locking("FOR UPDATE"));
    tx.all::<Code>(sql(lock, values![code])).await.map(drop)
}

/// Returns the new version's number.
pub async fn add_version(
    tx: &mut Transaction,
    template: &Code,
    source: &TemplateSource,
    status: VersionStatus,
    author: Actor,
    now: Time,
) -> Result<u32> {
    let draw =
        "UPDATE templates SET last_version = last_version + 1 WHERE org_id = $org AND code = $1 RETURNING last_version";
    let version: u32 = tx.one(sql(draw, values![template])).await?;
    let columns = "template, version, status, name, category, source, authors, created_at, updated_at";
    let row = values![template, version, status, source.name, source.category, Json(source), Json([author]), now, now];
    tx.run(insert_own("template_versions", columns, [row], "")).await?;
    Ok(version)
}

/// Stores a version's status, revision, authors and review. Use [`set_source`] for its source.
pub async fn update(tx: &mut Transaction, row: &VersionRow) -> Result<()> {
    let update = "
        UPDATE template_versions SET status = $3, revision = $4, authors = $5, updated_at = $6, reviewer = $7,
            reviewed_at = $8, comment = $9
        WHERE org_id = $org AND template = $1 AND version = $2";
    let VersionRow { template, version, status, revision, authors, updated_at, reviewer, reviewed_at, comment, .. } =
        row;
    let values = values![template, version, status, revision, authors, updated_at, reviewer, reviewed_at, comment];
    tx.run(sql(update, values)).await.map(drop)
}

pub async fn set_base(tx: &mut Transaction, template: &Code, version: u32, based_on: u32) -> Result<()> {
    let set = "UPDATE template_versions SET based_on = $3 WHERE org_id = $org AND template = $1 AND version = $2";
    tx.run(sql(set, values![template, version, based_on])).await.map(drop)
}

pub async fn set_source(tx: &mut Transaction, template: &Code, version: u32, source: &TemplateSource) -> Result<()> {
    let set = "UPDATE template_versions SET name = $3, category = $4, source = $5 WHERE org_id = $org AND template = $1 AND version = $2";
    tx.run(sql(set, values![template, version, source.name, source.category, Json(source)])).await.map(drop)
}

pub async fn delete_version(tx: &mut Transaction, template: &Code, version: u32) -> Result<()> {
    let delete = "DELETE FROM template_versions WHERE org_id = $org AND template = $1 AND version = $2";
    tx.run(sql(delete, values![template, version])).await.map(drop)
}
