use domain::access::{Actor, Permission};
use domain::request::Loose;
use domain::view::logs::{AuditEntry, AuditFilter};
use domain::wire::{DEFAULT_PAGE_SIZE, Page};
use store::access::audit::AuditRow;

use super::Caller;
use crate::{Engine, Result};

impl Engine {
    #[crate::boxed]
    pub async fn audit_log(&self, caller: &Caller, filter: Loose<AuditFilter>) -> Result<Page<AuditEntry>> {
        caller.require(Permission::ReadAudit)?;
        let db = &mut self.store.reader();
        let rows = store::access::audit::search(db, &filter.checked()?, DEFAULT_PAGE_SIZE + 1).await?;
        let actors: Vec<Actor> = rows.iter().map(|row| row.actor).collect();
        let names = self.names(db, caller, &actors).await?;
        let entry = |AuditRow { id, at, actor, action, subject }| AuditEntry {
            id,
            at,
            actor: actor.to_string(),
            actor_name: names[&actor].clone(),
            action,
            subject,
        };
        Ok(Page::cut(rows.into_iter().map(entry).collect(), DEFAULT_PAGE_SIZE, |entry| entry.id.to_string()))
    }
}
