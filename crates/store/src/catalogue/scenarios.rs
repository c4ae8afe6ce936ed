use domain::scenario::Scenario;
use domain::{Actor, Code, OrganisationId, Time};

use crate::{Json, Reader, Result, Transaction, sql};

record! {
    pub struct ScenarioRow {
        pub code: Code,
        pub revision: u32,
        pub policy: Json<Scenario>,
        pub author: Actor,
        pub created_at: Time,
    }
}

const SELECT: &str = "SELECT scenario, revision, policy, author, created_at FROM scenario_revisions s";

pub async fn in_force(db: &mut Reader) -> Result<Vec<ScenarioRow>> {
    let latest =
        "revision = (SELECT max(revision) FROM scenario_revisions WHERE org_id = $org AND scenario = s.scenario)";
    db.all(sql(format!("{SELECT} WHERE org_id = $org AND {latest} ORDER BY scenario"), [])).await
}

pub async fn revision(db: &mut Reader, owner: OrganisationId, code: &Code, revision: u32) -> Result<ScenarioRow> {
    db.one(sql(
        format!("{SELECT} WHERE org_id = $3 AND scenario = $1 AND revision = $2"),
        values![code, revision, owner],
    ))
    .await
}

/// Newest first.
pub async fn latest(db: &mut Reader, code: &Code, most: u32) -> Result<Vec<ScenarioRow>> {
    db.all(sql(
        format!("{SELECT} WHERE org_id = $org AND scenario = $1 ORDER BY revision DESC LIMIT $2"),
        values![code, most],
    ))
    .await
}

/// Returns the new revision's number. An organisation's first follows the one that it inherited.
pub async fn revise(tx: &mut Transaction, code: &Code, policy: &Scenario, author: Actor, now: Time) -> Result<u32> {
    let add = "
        INSERT INTO scenario_revisions (org_id, scenario, revision, policy, author, created_at)
        SELECT $org, $1, coalesce(max(revision), (SELECT max(revision) FROM scenario_revisions WHERE org_id = 1 AND scenario = $1), 0) + 1,
            $2, $3, $4
        FROM scenario_revisions WHERE org_id = $org AND scenario = $1
        RETURNING revision";
    tx.one(sql(add, values![code, Json(policy), author, now])).await
}
