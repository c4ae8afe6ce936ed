//! Staff accounts. An account belongs to the install, and each of its roles to one organisation.

mod approvers;
mod invitations;
mod mail;
mod password;
mod password_change;
mod password_links;
pub(super) mod roles;
mod second_factor;
pub(super) mod sign_in;
pub(super) mod single_sign_on;

use domain::view::access::{Assignment, StaffMember, StaffStatus, Viewer};
use domain::{Actor, AuditAction, Faults, OrganisationId, Permission, Phrase, Problem, Secret, StaffId, Time};
use store::access::roles::RolesRow;
use store::access::staff::{NewStaff, StaffRow};
use store::{Reader, Transaction};

use crate::people::normalise;
use crate::{Caller, Engine, Identity, Purpose, Result, Vault, audit, forbidden};

impl Engine {
    /// For the command line. In the console, people choose their own password through an invitation.
    #[crate::boxed]
    pub async fn create_staff(
        &self,
        caller: &Caller,
        email: &str,
        password: &Secret,
        assignment: &Assignment,
    ) -> Result<StaffId> {
        let (actor, now, mut faults) =
            (self.require(caller, Permission::ManageInstall)?, self.now(), Faults::default());
        let row = self.assign(&mut self.store.reader(), caller, RolesRow::default(), assignment, &mut faults).await?;
        let staff = new_staff(&self.vault, email, Some(password), faults).await?;
        transact!(self, |tx| {
            let id = store::access::staff::add(tx, &staff, now).await?.ok_or_else(staff_exists)?;
            store::access::roles::save(tx, &RolesRow { staff: id, ..row.clone() }).await?;
            audit(tx, now, actor, AuditAction::StaffCreated, id).await?;
            Ok(id)
        })
    }

    #[crate::boxed]
    pub async fn viewer(&self, caller: &Caller) -> Result<Viewer> {
        let Identity::Staff { id, roles, needs_second_factor, .. } = caller.identity.clone() else {
            return Err(forbidden(Phrase::new("problem-role")));
        };
        let (db, catalogue) = (&mut self.store.reader(), self.of(caller).catalogue());
        let account = find(db, id).await?;
        Ok(Viewer {
            id,
            email: self.email_of(&account)?,
            roles,
            place: catalogue.place(),
            whole_install: caller.spans_install,
            can_switch: !catalogue.is_alone() && (caller.spans_install || roles_in_force(db, id).await?.len() > 1),
            has_second_factor: account.sealed_second_factor.is_some(),
            needs_second_factor,
            has_password: account.password_hash.is_some(),
            demo: catalogue.settings.demo,
        })
    }

    #[crate::boxed]
    pub async fn staff(&self, caller: &Caller) -> Result<Vec<StaffMember>> {
        self.require(caller, Permission::ManageAccess)?;
        let (db, mut members) = (&mut self.store.snapshot().await?, Vec::new());
        for row in store::access::roles::all(db).await? {
            members.push(self.describe_member(db, caller, row).await?);
        }
        Ok(members)
    }

    #[crate::boxed]
    pub async fn staff_member(&self, caller: &Caller, id: StaffId) -> Result<StaffMember> {
        self.require(caller, Permission::ManageAccess)?;
        let db = &mut self.store.snapshot().await?;
        let row = roles_here(db, id).await?.ok_or_else(no_staff)?;
        self.describe_member(db, caller, row).await
    }

    /// Until an invitation is accepted, nothing shows whether its address already has an account.
    async fn describe_member(&self, db: &mut Reader, caller: &Caller, row: RolesRow) -> Result<StaffMember> {
        let (account, is_accepted) = (find(db, row.staff).await?, row.invited_until.is_none());
        let status = match row.invited_until.or(account.link_expires_at) {
            _ if row.deactivated_at.is_some() => StaffStatus::Deactivated,
            _ if is_accepted && has_joined(&account) => StaffStatus::Active,
            Some(expires_at) if expires_at > self.now() => StaffStatus::Invited,
            _ => StaffStatus::InvitationExpired,
        };
        let groups = store::groups::by_row_ids(db, &Vec::from_iter(row.groups.0)).await?;
        Ok(StaffMember {
            id: row.staff,
            email: self.email_of(&account)?,
            roles: row.roles.0,
            groups: groups.into_iter().map(|group| group.key).collect(),
            whole_install: row.whole_install,
            has_second_factor: is_accepted && account.sealed_second_factor.is_some(),
            can_be_reset: is_accepted && may_reset(db, caller, row.staff).await?,
            status,
            signed_in_at: account.signed_in_at.filter(|_| is_accepted),
        })
    }

    fn email_of(&self, account: &StaffRow) -> Result<String> {
        self.vault.unseal(Purpose::StaffEmail, &account.sealed_email)
    }

    /// For the command line, which names an account by its address.
    async fn account_with(&self, caller: &Caller, email: &str) -> Result<StaffRow> {
        self.require(caller, Permission::ManageInstall)?;
        let email = normalise::email(email).map_err(|fault| Problem::invalid_at("/email", fault))?;
        let found =
            store::access::staff::by_email(&mut self.store.reader(), &self.vault.hash_staff_email(&email)).await?;
        found.ok_or_else(no_staff)
    }
}

/// Validates an account's fields. Any error also includes `faults`, which come from the rest of the form.
#[crate::boxed]
pub(super) async fn new_staff(
    vault: &Vault,
    email: &str,
    password: Option<&Secret>,
    mut faults: Faults,
) -> Result<NewStaff> {
    let email = faults.check("/email", normalise::email(email)).unwrap_or_default();
    faults.check("/password", password.map_or(Ok(()), password::check));
    faults.into_result()?;
    Ok(NewStaff {
        email_hash: vault.hash_staff_email(&email),
        sealed_email: vault.seal(Purpose::StaffEmail, &email),
        password_hash: futures::future::OptionFuture::from(password.map(password::hash)).await,
    })
}

async fn find(db: &mut Reader, id: StaffId) -> Result<StaffRow> {
    store::access::staff::by_id(db, id).await?.ok_or_else(no_staff)
}

/// Oldest organisation first.
pub(super) async fn roles_in_force(db: &mut Reader, id: StaffId) -> Result<Vec<RolesRow>> {
    Ok(store::access::roles::of_account(db, id).await?.into_iter().filter(RolesRow::is_in_force).collect())
}

async fn roles_here(db: &mut Reader, id: StaffId) -> Result<Option<RolesRow>> {
    let here = db.organisation();
    Ok(store::access::roles::of_account(db, id).await?.into_iter().find(|row| row.organisation == here))
}

/// Reads a member's roles under the catalogue's lock, so that two administrators cannot remove each other at once.
async fn lock_member(tx: &mut Transaction, caller: &Caller, id: StaffId) -> Result<RolesRow> {
    store::settings::lock(tx).await?;
    let row = roles_here(tx, id).await?.ok_or_else(no_staff)?;
    if row.whole_install {
        caller.require(Permission::ManageInstall)?;
    }
    Ok(row)
}

/// Whoever resets an account can enter it. So an organisation's own administrator may reset only an account that
/// opens nothing else, even after a reactivation.
async fn may_reset(db: &mut Reader, caller: &Caller, id: StaffId) -> Result<bool> {
    let is_elsewhere =
        |row: &RolesRow| row.invited_until.is_none() && (row.whole_install || row.organisation != caller.organisation);
    Ok(caller.manages_install() || !store::access::roles::of_account(db, id).await?.iter().any(is_elsewhere))
}

async fn require_may_reset(db: &mut Reader, caller: &Caller, row: &RolesRow) -> Result<()> {
    let may = row.invited_until.is_none() && may_reset(db, caller, row.staff).await?;
    may.then_some(()).ok_or_else(|| forbidden(Phrase::new("problem-reset-elsewhere")))
}

/// A change to an account is in the audit log of each organisation in which it has a role.
async fn audit_account(tx: &mut Transaction, now: Time, actor: Actor, action: AuditAction, id: StaffId) -> Result<()> {
    let here = tx.organisation();
    let all: Vec<OrganisationId> = roles_in_force(tx, id).await?.iter().map(|row| row.organisation).collect();
    for organisation in all.iter().copied().chain(all.is_empty().then_some(here)) {
        tx.switch_to(organisation);
        audit(tx, now, actor, action, id).await?;
    }
    tx.switch_to(here);
    Ok(())
}

fn has_joined(staff: &StaffRow) -> bool {
    staff.password_hash.is_some() || staff.signed_in_at.is_some()
}

fn no_staff() -> Problem {
    Problem::not_found(Phrase::new("problem-no-staff"))
}

fn staff_exists() -> Problem {
    Problem::invalid_at("/email", Phrase::new("fault-staff-exists"))
}
