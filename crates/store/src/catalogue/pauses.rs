//! Pauses are part of the catalogue, so a change to them must also call `settings::revise`.

use domain::Code;
use domain::pause::PauseSubject;
use domain::{Actor, OrganisationId, Time};

use crate::{Reader, Result, Sealed, Transaction, batch, insert_own, sql};

record! {
    pub struct PauseRow {
        pub subject: PauseSubject,
        pub since: Time,
        pub actor: Actor,
        pub sealed_error: Option<Sealed>,
    }
}

const COLUMNS: &str = "subject, since, actor, sealed_error";

pub async fn all(db: &mut Reader) -> Result<Vec<PauseRow>> {
    db.all(sql(format!("SELECT {COLUMNS} FROM pauses WHERE org_id = $org"), [])).await
}

/// Returns whether the pause is new. An existing pause is not changed.
pub async fn add(tx: &mut Transaction, pause: &PauseRow) -> Result<bool> {
    let row = values![pause.subject, pause.since, pause.actor, pause.sealed_error];
    Ok(tx.run(insert_own("pauses", COLUMNS, [row], "ON CONFLICT DO NOTHING")).await? == 1)
}

/// Returns whether any of the subjects was paused.
pub async fn lift(tx: &mut Transaction, subjects: &[PauseSubject]) -> Result<bool> {
    let lift = "DELETE FROM pauses WHERE org_id = $org AND subject IN (SELECT wanted FROM batch)";
    Ok(tx.run(batch("wanted", subjects.iter().map(|subject| values![subject]), lift)).await? > 0)
}

/// Lifts Belfry's own pauses of a template in the organisations that inherit it. Call `settings::revise` first.
pub async fn lift_where_inherited(tx: &mut Transaction, template: &Code, subjects: &[PauseSubject]) -> Result<()> {
    let lift = "
        DELETE FROM pauses WHERE subject IN (SELECT wanted FROM batch) AND actor = 'belfry' AND NOT EXISTS (
            SELECT 1 FROM template_versions v
            WHERE v.org_id = pauses.org_id AND v.template = (SELECT min(code) FROM batch) AND status = 'live')
        RETURNING org_id";
    let rows = subjects.iter().map(|subject| values![subject, template]);
    let lifted: Vec<OrganisationId> = tx.all(batch("wanted, code", rows, lift)).await?;
    crate::settings::mark_revised(tx, &lifted).await
}
