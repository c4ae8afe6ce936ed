use domain::access::{AuditAction, Permission, Role};
use domain::id::StaffId;
use domain::request::Faults;
use domain::view::access::Viewer;
use domain::{Phrase, Problem, Secret};
use store::access::staff::NewStaff;

use super::{Caller, audit, password, unknown_credential};
use crate::recipients::normalise;
use crate::vault::Purpose;
use crate::{Engine, Result};

impl Engine {
    pub async fn create_staff(
        &self,
        caller: &Caller,
        email: &str,
        password: &Secret,
        roles: &[Role],
    ) -> Result<StaffId> {
        let actor = caller.require(Permission::ManageAccess)?;
        let (staff, now) = (self.new_staff(email, password, roles, Faults::default()).await?, self.now());
        transact!(self, |tx| {
            let added = store::access::staff::add(tx, &staff, now).await?;
            let id = added.ok_or_else(|| Problem::invalid_at("/email", Phrase::new("fault-staff-exists")))?;
            audit(tx, now, actor, AuditAction::StaffCreated, id).await?;
            Ok(id)
        })
    }

    /// Checks an account's fields, and refuses it together with the `faults` of the rest of its form.
    pub(crate) async fn new_staff(
        &self,
        email: &str,
        password: &Secret,
        roles: &[Role],
        mut faults: Faults,
    ) -> Result<NewStaff> {
        let email = faults.check("/email", normalise::email(email)).unwrap_or_default();
        faults.check("/password", password::check(password));
        if roles.is_empty() {
            faults.add("/roles", Phrase::new("fault-empty"));
        }
        faults.into_result()?;
        Ok(NewStaff {
            email_hash: self.vault.hash_address(&email),
            sealed_email: self.vault.seal(Purpose::StaffEmail, &email),
            password_hash: Some(password::hash(password).await),
            roles: roles.to_vec(),
        })
    }

    pub async fn set_staff_password(&self, caller: &Caller, email: &str, password: &Secret) -> Result<()> {
        let actor = caller.require(Permission::ManageAccess)?;
        let new = self.new_staff(email, password, Role::ALL, Faults::default()).await?;
        let (hash, now) = (new.password_hash.unwrap_or_default(), self.now());
        transact!(self, |tx| {
            let staff = store::access::staff::by_email(tx, &new.email_hash).await?;
            let staff = staff.ok_or_else(|| Problem::not_found(Phrase::new("problem-no-staff")))?;
            store::access::staff::set_password(tx, staff.id, &hash).await?;
            audit(tx, now, actor, AuditAction::PasswordChanged, staff.id).await
        })
    }

    pub async fn viewer(&self, caller: &Caller) -> Result<Viewer> {
        let staff = store::access::staff::by_id(&mut self.store.reader(), caller.staff()?).await?;
        let staff = staff.ok_or_else(unknown_credential)?;
        Ok(Viewer {
            id: staff.id,
            email: self.vault.unseal(Purpose::StaffEmail, &staff.sealed_email)?,
            roles: staff.roles.0,
            demo: self.catalogue().install.demo,
        })
    }
}
