use domain::Time;
use domain::access::{Actor, AuditAction};

use crate::sql::insert;
use crate::{Result, Transaction};

pub async fn add(tx: &mut Transaction, at: Time, actor: Actor, action: AuditAction, subject: &str) -> Result<()> {
    let row = values![at, actor, action, subject];
    tx.run(insert("audit_log", "at, actor, action, subject", [row], "")).await.map(drop)
}
