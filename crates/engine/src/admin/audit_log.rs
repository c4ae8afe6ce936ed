use domain::view::logs::{AuditEntry, AuditFilter};
use domain::wire::{DEFAULT_PAGE_SIZE, Page};
use domain::{Actor, AuditAction, Loose, Permission};
use store::access::audit::AuditRow;

use crate::{Caller, Engine, Result, actor_names};

impl Engine {
    #[crate::boxed]
    pub async fn audit_log(&self, caller: &Caller, filter: Loose<AuditFilter>) -> Result<Page<AuditEntry>> {
        self.require(caller, Permission::ReadAudit)?;
        let db = &mut self.store.reader();
        let rows = store::access::audit::search(db, &filter.checked()?, DEFAULT_PAGE_SIZE + 1).await?;
        let subjects = rows.iter().filter_map(|row| Some(account_in(row)?.0));
        let actors: Vec<Actor> = rows.iter().map(|row| row.actor).chain(subjects).collect();
        let names = actor_names(&self.vault, db, caller, &actors).await?;
        let entry = |row: AuditRow| {
            let named = account_in(&row).map(|(account, rest)| format!("{}{rest}", names[&account]));
            let AuditRow { id, at, actor, action, subject } = row;
            let (actor_name, subject_name) = (names[&actor].clone(), named.unwrap_or_else(|| subject.clone()));
            AuditEntry { id, at, actor: actor.to_string(), actor_name, action, subject, subject_name }
        };
        Ok(Page::cut(rows.into_iter().map(entry).collect(), DEFAULT_PAGE_SIZE, |entry| entry.id.to_string()))
    }
}

/// Returns the staff member or API key whose id starts the subject, and the rest of the subject.
fn account_in(row: &AuditRow) -> Option<(Actor, &str)> {
    use AuditAction as Action;
    let (id, rest) = row.subject.split_at(row.subject.find(' ').unwrap_or(row.subject.len()));
    let account = match row.action {
        Action::KeyCreated | Action::KeyRevoked => Actor::Key(id.parse().ok()?),
        Action::StaffCreated
        | Action::StaffInvited
        | Action::StaffRolesChanged
        | Action::StaffDeactivated
        | Action::StaffReactivated
        | Action::StaffSignedIn
        | Action::PasswordLinkIssued
        | Action::InvitationAccepted
        | Action::SecondFactorAdded
        | Action::SecondFactorRemoved
        | Action::SessionsEnded
        | Action::PasswordChanged => Actor::Staff(id.parse().ok()?),
        _ => return None,
    };
    Some((account, rest))
}
