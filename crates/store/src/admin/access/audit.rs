use domain::view::logs::AuditFilter;
use domain::{Actor, AuditAction, AuditId, Time};

use crate::{Conditions, Reader, Result, Transaction, insert_own};

record! {
    pub struct AuditRow {
        pub id: AuditId,
        pub at: Time,
        pub actor: Actor,
        pub action: AuditAction,
        pub subject: String,
    }
}

pub async fn add(tx: &mut Transaction, at: Time, actor: Actor, action: AuditAction, subject: &str) -> Result<()> {
    let row = values![at, actor, action, subject];
    tx.run(insert_own("audit_log", "at, actor, action, subject", [row], "")).await.map(drop)
}

/// Newest first.
pub async fn search(db: &mut Reader, filter: &AuditFilter, limit: u32) -> Result<Vec<AuditRow>> {
    let mut conditions = Conditions::default();
    conditions.add("org_id = $org");
    conditions.given("action = ?", &filter.action);
    conditions.given("actor = ?", &filter.actor);
    conditions.given("subject = ?", &filter.subject);
    conditions.given("at >= ?", &filter.from);
    conditions.given("at < ?", &filter.to);
    conditions.given("id < ?", &filter.cursor);
    let select = "SELECT id, at, actor, action, subject FROM audit_log";
    db.all(conditions.between(select, &format!("ORDER BY id DESC LIMIT {limit}"))).await
}
