//! Each account's roles in each organisation, and invitations to hold them.

use std::collections::BTreeSet;

use domain::{OrganisationId, Role, StaffId, Time};

use crate::groups::GroupRowId;
use crate::{Hash, Json, Reader, Result, Transaction, insert, sql};

record! {
    #[derive(Default, PartialEq)]
    pub struct RolesRow {
        pub organisation: OrganisationId,
        pub staff: StaffId,
        pub roles: Json<Vec<Role>>,
        /// The groups of a teacher.
        pub groups: Json<BTreeSet<GroupRowId>>,
        /// Only in the default organisation: an administrator of every organisation.
        pub whole_install: bool,
        pub deactivated_at: Option<Time>,
        /// Set until the invitation is accepted.
        pub invited_until: Option<Time>,
        pub invitation_hash: Option<Hash>,
    }
}

impl RolesRow {
    pub fn is_in_force(&self) -> bool {
        self.deactivated_at.is_none() && self.invited_until.is_none()
    }
}

pub(crate) const COLUMNS: &str =
    "org_id, staff_id, roles, group_ids, whole_install, deactivated_at, invited_until, invitation_hash";

pub async fn save(tx: &mut Transaction, row: &RolesRow) -> Result<()> {
    let RolesRow { organisation, staff, roles, groups, whole_install, deactivated_at, invited_until, .. } = row;
    let row =
        values![organisation, staff, roles, groups, whole_install, deactivated_at, invited_until, row.invitation_hash];
    let replace = "
        ON CONFLICT (org_id, staff_id) DO UPDATE
        SET roles = excluded.roles, group_ids = excluded.group_ids, whole_install = excluded.whole_install,
            deactivated_at = excluded.deactivated_at, invited_until = excluded.invited_until,
            invitation_hash = excluded.invitation_hash";
    tx.run(insert("staff_roles", COLUMNS, [row], replace)).await.map(drop)
}

pub async fn remove(tx: &mut Transaction, row: &RolesRow) -> Result<()> {
    let remove = "DELETE FROM staff_roles WHERE org_id = $1 AND staff_id = $2";
    tx.run(sql(remove, values![row.organisation, row.staff])).await.map(drop)
}

/// Active accounts first, then oldest first.
pub async fn all(db: &mut Reader) -> Result<Vec<RolesRow>> {
    let all =
        format!("SELECT {COLUMNS} FROM staff_roles WHERE org_id = $org ORDER BY deactivated_at IS NOT NULL, staff_id");
    db.all(sql(all, [])).await
}

/// In every organisation, oldest organisation first.
pub async fn of_account(db: &mut Reader, staff: StaffId) -> Result<Vec<RolesRow>> {
    let all = format!("SELECT {COLUMNS} FROM staff_roles WHERE staff_id = $1 ORDER BY @no_index(org_id)");
    db.all(sql(all, values![staff])).await
}

/// In any organisation.
pub async fn by_invitation(db: &mut Reader, hash: &[u8], now: Time) -> Result<Option<RolesRow>> {
    let find = format!("SELECT {COLUMNS} FROM staff_roles WHERE invitation_hash = $1 AND invited_until > $2");
    db.optional(sql(find, values![hash, now])).await
}
