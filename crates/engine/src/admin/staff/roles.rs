//! Changing somebody's roles in one organisation, and deactivating them there.

use domain::view::access::Assignment;
use domain::{Actor, AuditAction, Faults, Permission, Phrase, Problem, Role, StaffId, Time};
use store::access::roles::{self, RolesRow};
use store::access::{sessions, staff};
use store::{Json, Reader, Transaction};

use super::{find, has_joined, lock_member, roles_in_force};
use crate::admin::keys::only_in_default;
use crate::{Caller, Engine, Purpose, Result, audit};

impl Engine {
    #[crate::boxed]
    pub async fn set_staff_roles(&self, caller: &Caller, id: StaffId, assignment: &Assignment) -> Result<()> {
        let (actor, now) = (self.require(caller, Permission::ManageAccess)?, self.now());
        transact!(self, |tx| {
            let (before, mut faults) = (lock_member(tx, caller, id).await?, Faults::default());
            let mut row = self.assign(tx, caller, before.clone(), assignment, &mut faults).await?;
            faults.into_result()?;
            // A lesser administrator may hold a link that was made before the promotion.
            if row.whole_install && !before.whole_install {
                row.invitation_hash = None;
                row.invited_until = row.invited_until.map(|_| now);
                staff::remove_link(tx, id).await?;
            }
            write_roles(tx, actor, &row, now).await?;
            require_an_admin(tx, caller, &before).await
        })
    }

    /// Deactivating ends the invitation. With the account's last role it also ends the sessions and the password link,
    /// so that reactivating restores none of them.
    #[crate::boxed]
    pub async fn set_staff_active(&self, caller: &Caller, id: StaffId, active: bool) -> Result<()> {
        let (actor, now) = (self.require(caller, Permission::ManageAccess)?, self.now());
        transact!(self, |tx| {
            let before = lock_member(tx, caller, id).await?;
            if before.deactivated_at.is_none() == active {
                return Ok(());
            }
            let (deactivated_at, invited_until) = ((!active).then_some(now), before.invited_until.map(|_| now));
            roles::save(tx, &RolesRow { deactivated_at, invited_until, invitation_hash: None, ..before.clone() })
                .await?;
            if roles_in_force(tx, id).await?.is_empty() {
                sessions::end_all_of(tx, id, None).await?;
                staff::remove_link(tx, id).await?;
            }
            require_an_admin(tx, caller, &before).await?;
            let action = if active { AuditAction::StaffReactivated } else { AuditAction::StaffDeactivated };
            audit(tx, now, actor, action, id).await
        })
    }

    #[crate::boxed]
    pub async fn end_sessions_of(&self, caller: &Caller, id: StaffId) -> Result<()> {
        let actor = self.require(caller, Permission::ManageAccess)?;
        transact!(self, |tx| {
            let row = lock_member(tx, caller, id).await?;
            super::require_may_reset(tx, caller, &row).await?;
            sessions::end_all_of(tx, id, caller.session()).await?;
            audit(tx, self.now(), actor, AuditAction::SessionsEnded, id).await
        })
    }

    /// For an organisation that is deleted. An account that has no role left is erased.
    pub(crate) async fn remove_all_roles(&self, tx: &mut Transaction) -> Result<()> {
        for row in roles::all(tx).await? {
            roles::remove(tx, &row).await?;
            staff::erase_if_unused(tx, row.staff, &self.vault.seal(Purpose::StaffEmail, &"")).await?;
        }
        Ok(())
    }

    /// Returns `before` with the assignment applied. Errors in the assignment go into `faults`.
    pub(super) async fn assign(
        &self,
        db: &mut Reader,
        caller: &Caller,
        before: RolesRow,
        assignment: &Assignment,
        faults: &mut Faults,
    ) -> Result<RolesRow> {
        let roles = in_order(&assignment.roles);
        if roles.is_empty() {
            faults.add("/roles", Phrase::new("fault-choose-one"));
        }
        let keys = if roles.contains(&Role::Teacher) { &assignment.groups[..] } else { &[] };
        let groups = store::groups::find(db, &Vec::from_iter(keys)).await?;
        for key in keys.iter().filter(|key| groups.iter().all(|group| group.key != **key)) {
            faults.add("/groups", Phrase::new("fault-no-group").with("key", key));
        }
        let usual = before.whole_install || (self.catalogue().is_alone() && caller.manages_install());
        let whole_install = assignment.whole_install.unwrap_or(usual) && roles.contains(&Role::Admin);
        if whole_install {
            self.require(caller, Permission::ManageInstall)?;
            faults.check("/whole_install", only_in_default(caller));
        }
        let groups = Json(groups.iter().map(|group| group.id).collect());
        Ok(RolesRow { organisation: self.organisation_id(), roles: Json(roles), groups, whole_install, ..before })
    }
}

/// Each role once, in the order of [`Role::ALL`].
pub(super) fn in_order(given: &[Role]) -> Vec<Role> {
    Role::ALL.iter().copied().filter(|role| given.contains(role)).collect()
}

pub(crate) async fn write_roles(tx: &mut Transaction, actor: Actor, row: &RolesRow, now: Time) -> Result<()> {
    roles::save(tx, row).await?;
    let words = Vec::from_iter(row.roles.0.iter().map(|role| role.as_str())).join(",");
    let groups = store::groups::by_row_ids(tx, &Vec::from_iter(row.groups.0.iter().copied())).await?;
    let groups = String::from_iter(groups.iter().map(|group| format!(" {}", group.key)));
    audit(tx, now, actor, AuditAction::StaffRolesChanged, format!("{} {words}{groups}", row.staff)).await
}

/// Fails if the change just made removed the last administrator of the install, or an organisation removed its own
/// last one. An invited administrator does not count, because they may never join.
async fn require_an_admin(tx: &mut Transaction, caller: &Caller, before: &RolesRow) -> Result<()> {
    let is_admin = |row: &RolesRow| {
        row.roles.0.contains(&Role::Admin) && row.is_in_force() && (row.whole_install || !before.whole_install)
    };
    let is_needed = before.whole_install || !caller.manages_install();
    if !is_needed || !is_admin(before) || !has_joined(&find(tx, before.staff).await?) {
        return Ok(());
    }
    for row in roles::all(tx).await?.into_iter().filter(is_admin) {
        if has_joined(&find(tx, row.staff).await?) {
            return Ok(());
        }
    }
    Err(Problem::conflict(Phrase::new("problem-last-admin")))
}
