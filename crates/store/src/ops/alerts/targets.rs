//! Alert targets, and the messages queued for each target.

use domain::alert::AlertStage;
use domain::{AlertId, Code, OrganisationId, Time};

use super::AlertRow;
use crate::{Reader, Result, Sealed, Transaction, batch, insert_own, sql};

record! {
    pub struct TargetRow {
        pub name: Code,
        pub sealed_request: Sealed,
        pub updated_at: Time,
        pub sealed_error: Option<Sealed>,
        /// It may connect to a private address.
        pub is_trusted: bool,
    }
}

const COLUMNS: &str = "name, sealed_request, updated_at, sealed_error, is_trusted";
const HAS_MESSAGES: &str =
    "EXISTS (SELECT 1 FROM alert_messages m WHERE m.org_id = alert_targets.org_id AND target = name)";

pub async fn all(db: &mut Reader) -> Result<Vec<TargetRow>> {
    db.all(sql(format!("SELECT {COLUMNS} FROM alert_targets WHERE org_id = $org ORDER BY name"), [])).await
}

pub async fn find(db: &mut Reader, name: &Code) -> Result<Option<TargetRow>> {
    db.optional(sql(format!("SELECT {COLUMNS} FROM alert_targets WHERE org_id = $org AND name = $1"), values![name]))
        .await
}

/// Returns whether the name was unused.
pub async fn add(tx: &mut Transaction, target: &TargetRow) -> Result<bool> {
    let row = values![target.name, target.sealed_request, target.updated_at, target.sealed_error, target.is_trusted];
    Ok(tx.run(insert_own("alert_targets", COLUMNS, [row], "ON CONFLICT DO NOTHING")).await? == 1)
}

/// A target that was failing is tried again at once.
pub async fn replace(tx: &mut Transaction, target: &TargetRow) -> Result<()> {
    let replace = "
        UPDATE alert_targets SET sealed_request = $2, updated_at = $3, is_trusted = $4, sealed_error = NULL, next_at = CASE WHEN sealed_error IS NULL THEN next_at ELSE 0 END
        WHERE org_id = $org AND name = $1";
    tx.run(sql(replace, values![target.name, target.sealed_request, target.updated_at, target.is_trusted]))
        .await
        .map(drop)
}

/// Returns whether the target existed.
pub async fn delete(tx: &mut Transaction, name: &Code) -> Result<bool> {
    Ok(tx.run(sql("DELETE FROM alert_targets WHERE org_id = $org AND name = $1", values![name])).await? == 1)
}

/// For the targets of each alert's organisation.
pub async fn queue_for_all_targets(tx: &mut Transaction, news: &[(AlertId, AlertStage)], now: Time) -> Result<()> {
    let tell = "
        INSERT INTO alert_messages (org_id, target, alert_id, stage, created_at)
        SELECT org_id, name, batch.* FROM batch CROSS JOIN alert_targets
        WHERE org_id = (SELECT org_id FROM alerts WHERE id = alert) ON CONFLICT DO NOTHING";
    tx.run(batch("alert, said, at", news.iter().map(|(id, stage)| values![id, stage, now]), tell)).await.map(drop)
}

/// The targets of any organisation that have queued messages and may be sent to now.
pub async fn due(db: &mut Reader, now: Time) -> Result<Vec<(OrganisationId, Code)>> {
    db.all(sql(format!("SELECT org_id, name FROM alert_targets WHERE next_at <= $1 AND {HAS_MESSAGES}"), values![now]))
        .await
}

/// Leases the target until `until`. `None` if it is not available `now`.
pub async fn take(tx: &mut Transaction, name: &Code, now: Time, until: Time) -> Result<Option<TargetRow>> {
    let take = format!(
        "UPDATE alert_targets SET next_at = $3 WHERE org_id = $org AND name = $1 AND next_at <= $2 RETURNING {COLUMNS}"
    );
    tx.optional(sql(take, values![name, now, until])).await
}

pub async fn give_back(tx: &mut Transaction, name: &Code, next_at: Time, error: Option<Sealed>) -> Result<()> {
    let give_back = "UPDATE alert_targets SET next_at = $2, sealed_error = $3 WHERE org_id = $org AND name = $1";
    tx.run(sql(give_back, values![name, next_at, error])).await.map(drop)
}

/// Oldest first.
pub async fn news(db: &mut Reader, name: &Code, limit: u32) -> Result<Vec<(AlertStage, AlertRow)>> {
    let news = format!(
        "SELECT stage, {} FROM alert_messages JOIN alerts ON id = alert_id WHERE alert_messages.org_id = $org AND target = $1
         ORDER BY created_at, id, stage LIMIT $2",
        super::COLUMNS
    );
    db.all(sql(news, values![name, limit])).await
}

pub async fn remove_sent_messages(tx: &mut Transaction, name: &Code, told: &[(AlertId, AlertStage)]) -> Result<()> {
    let remove =
        "DELETE FROM alert_messages WHERE org_id = $org AND (target, alert_id, stage) IN (SELECT * FROM batch)";
    tx.run(batch("whom, alert, said", told.iter().map(|(id, stage)| values![name, id, stage]), remove)).await.map(drop)
}

/// Deletes the unsent messages of alerts that ended before `ended_before`.
pub async fn forget_old_notices(tx: &mut Transaction, ended_before: Time) -> Result<()> {
    let forget = "DELETE FROM alert_messages WHERE EXISTS (SELECT 1 FROM alerts WHERE id = alert_id AND ends_at < $1)";
    tx.run(sql(forget, values![ended_before])).await.map(drop)
}
