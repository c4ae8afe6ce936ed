//! Changing a password. This always ends the account's other sessions.

use domain::{Actor, AuditAction, Permission, Phrase, Problem, Secret, StaffId, Time};
use store::Transaction;
use store::access::staff::StaffRow;

use super::sign_in::WINDOW;
use super::{audit_account, find, password};
use crate::{Caller, Engine, Purpose, Result};

/// Stops somebody from guessing the password in a browser that was left signed in.
const CURRENT_PASSWORD_ATTEMPTS: u32 = 5;

impl Engine {
    #[crate::boxed]
    pub async fn change_own_password(&self, caller: &Caller, current: &Secret, password: &Secret) -> Result<()> {
        let id = caller.staff()?;
        let hash = checked_hash(password).await?;
        let account = find(&mut self.store.reader(), id).await?;
        self.check_current_password(&account, current).await?;
        transact!(self, |tx| {
            replace_password(tx, self.now(), Actor::Staff(id), id, (&hash, account.is_unproven), caller.session()).await
        })
    }

    pub(super) async fn check_current_password(&self, account: &StaffRow, current: &Secret) -> Result<()> {
        let tries = self.vault.hash(Purpose::SignInTry, &Actor::Staff(account.id).to_string());
        self.count_try(&[(&tries, CURRENT_PASSWORD_ATTEMPTS)], WINDOW).await?;
        if !password::verify(current, account.password_hash.as_deref()).await {
            tracing::info!(staff = %account.id, "a wrong current password was given");
            return Err(Problem::invalid_at("/current", Phrase::new("fault-password-wrong")));
        }
        transact!(self, |tx| Ok(store::access::staff::forget_tries(tx, std::slice::from_ref(&tries)).await?))
    }

    #[crate::boxed]
    pub async fn set_staff_password(&self, caller: &Caller, email: &str, password: &Secret) -> Result<()> {
        let (actor, account) =
            (self.require(caller, Permission::ManageInstall)?, self.account_with(caller, email).await?);
        let hash = checked_hash(password).await?;
        transact!(self, |tx| replace_password(tx, self.now(), actor, account.id, (&hash, false), None).await)
    }
}

pub(super) async fn checked_hash(password: &Secret) -> Result<String> {
    password::check(password).map_err(|fault| Problem::invalid_at("/password", fault))?;
    Ok(password::hash(password).await)
}

pub(super) async fn replace_password(
    tx: &mut Transaction,
    now: Time,
    actor: Actor,
    id: StaffId,
    (hash, is_unproven): (&str, bool),
    keep_session: Option<&[u8]>,
) -> Result<()> {
    store::access::staff::set_password(tx, id, Some(hash), is_unproven).await?;
    store::access::sessions::end_all_of(tx, id, keep_session).await?;
    audit_account(tx, now, actor, AuditAction::PasswordChanged, id).await
}
