//! An invitation offers roles in one organisation. It sets the password only of an account that nobody has used.

use domain::view::access::{Assignment, PasswordLink};
use domain::{Actor, AuditAction, Faults, Period, Permission, Phrase, Problem, Secret, Time};
use store::access::roles::{self, RolesRow};
use store::access::staff::{self, StaffRow};
use store::{Reader, Transaction};

use super::password_links::{Token, dead_link};
use super::{has_joined, new_staff, no_staff, roles_here};
use crate::admin::authentication::digest;
use crate::{Caller, Engine, Result, audit, forbidden};

pub(super) const INVITATION_LIFE: Period = Period::days(7);

impl Engine {
    #[crate::boxed]
    pub async fn invite_staff(&self, caller: &Caller, email: &str, assignment: &Assignment) -> Result<PasswordLink> {
        let (actor, now, mut faults) = (self.require(caller, Permission::ManageAccess)?, self.now(), Faults::default());
        let row = self.assign(&mut self.store.reader(), caller, RolesRow::default(), assignment, &mut faults).await?;
        let (new, token) = (new_staff(&self.vault, email, None, faults).await?, Token::shown_to(caller));
        let account = transact!(self, |tx| {
            store::settings::lock(tx).await?;
            staff::add(tx, &new, now).await?;
            let account = staff::by_email(tx, &new.email_hash).await?.ok_or_else(no_staff)?;
            if roles_here(tx, account.id).await?.is_some() {
                return Err(Problem::invalid_at("/email", Phrase::new("fault-staff-here")));
            }
            invite(tx, RolesRow { staff: account.id, ..row.clone() }, &token, now).await?;
            audit(tx, now, actor, AuditAction::StaffInvited, account.id).await?;
            Ok(account)
        })?;
        self.mail_invitation(caller, &account, token.link(&self.config, now + INVITATION_LIFE)).await
    }

    /// For somebody who is already signed in, perhaps through the identity provider.
    #[crate::boxed]
    pub async fn accept_invitation(&self, caller: &Caller, token: &Secret) -> Result<()> {
        let (id, now) = (caller.staff()?, self.now());
        transact!(self, |tx| {
            let row = lock_invitation(tx, token, now).await?;
            if row.staff != id {
                return Err(forbidden(Phrase::new("problem-invitation-of-another")));
            }
            accept(tx, row, now).await
        })
    }
}

/// Replaces any earlier invitation to this organisation.
pub(super) async fn invite(tx: &mut Transaction, row: RolesRow, token: &Token, now: Time) -> Result<()> {
    let row = RolesRow { invited_until: Some(now + INVITATION_LIFE), invitation_hash: Some(token.hash()), ..row };
    Ok(roles::save(tx, &row).await?)
}

pub(super) async fn lock_invitation(tx: &mut Transaction, token: &Secret, now: Time) -> Result<RolesRow> {
    store::settings::lock(tx).await?;
    roles::by_invitation(tx, &digest(token.expose()), now).await?.ok_or_else(dead_link)
}

/// Also ends the account's password link, which an administrator of another organisation may hold.
pub(super) async fn accept(tx: &mut Transaction, row: RolesRow, now: Time) -> Result<()> {
    let row = RolesRow { invited_until: None, invitation_hash: None, ..row };
    roles::save(tx, &row).await?;
    staff::remove_link(tx, row.staff).await?;
    tx.switch_to(row.organisation);
    audit(tx, now, Actor::Staff(row.staff), AuditAction::InvitationAccepted, row.staff).await
}

/// Nobody has entered the account, and it opens nothing.
pub(super) async fn is_unused(db: &mut Reader, account: &StaffRow) -> Result<bool> {
    Ok(!has_joined(account) && roles::of_account(db, account.id).await?.iter().all(|row| row.invited_until.is_some()))
}
