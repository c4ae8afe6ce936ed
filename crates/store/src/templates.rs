use domain::Time;
use domain::access::Actor;
use domain::id::Code;
use domain::template::{TemplateSource, VersionStatus};

use crate::sql::{insert, sql};
use crate::{Json, Reader, Result, Transaction};

record! {
    pub struct LiveVersion {
        pub template: Code,
        pub version: u32,
    }
}

pub async fn live(db: &mut Reader) -> Result<Vec<LiveVersion>> {
    db.all(sql("SELECT template, version FROM template_versions WHERE status = 'live'", [])).await
}

pub async fn source(db: &mut Reader, template: &Code, version: u32) -> Result<TemplateSource> {
    let find = "SELECT source FROM template_versions WHERE template = $1 AND version = $2";
    db.one(sql(find, values![template, version])).await.map(|Json(source)| source)
}

/// Answers whether the template is new.
pub async fn add(tx: &mut Transaction, code: &Code) -> Result<bool> {
    Ok(tx.run(insert("templates", "code", [values![code]], "ON CONFLICT DO NOTHING")).await? == 1)
}

/// Answers the new version's number.
pub async fn add_version(
    tx: &mut Transaction,
    template: &Code,
    source: &TemplateSource,
    status: VersionStatus,
    author: Actor,
    now: Time,
) -> Result<u32> {
    let add = "
        INSERT INTO template_versions (template, version, status, source, author, created_at)
        SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4, $5 FROM template_versions WHERE template = $1
        RETURNING version";
    tx.one(sql(add, values![template, status, Json(source), author, now])).await
}
