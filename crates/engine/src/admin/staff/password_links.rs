//! Single-use links: invitations, and links for choosing a new password. An account has at most one of the latter.

use std::net::IpAddr;

use domain::view::access::{LinkHolder, PasswordLink, SignIn};
use domain::{
    Actor, AuditAction, Language, OrganisationId, Period, Permission, Phrase, Problem, Secret, StaffId, Time,
};
use store::access::roles;
use store::access::staff::{self, StaffRow};
use store::{Hash, Reader};

use super::invitations::{INVITATION_LIFE, accept, invite, is_unused, lock_invitation};
use super::password_change::{checked_hash, replace_password};
use super::sign_in::{WINDOW, complete_sign_in};
use super::{audit_account, find, has_joined, lock_member, require_may_reset, roles_in_force};
use crate::admin::SessionOwner;
use crate::admin::authentication::digest;
use crate::people::normalise;
use crate::{Caller, Config, Engine, Purpose, Result, audit, forbidden, random_token};

/// Shorter than an invitation, because the account is in use and its owner is waiting for the link.
const RESET_LIFE: Period = Period::hours(24);
const MAILED_RESET_LIFE: Period = Period::hours(1);
const RESET_MAILS_PER_ACCOUNT: u32 = 3;
const RESET_MAILS_PER_CLIENT: u32 = 30;
/// Ends a token that an organisation's own administrator saw. It is hashed too, so it cannot be removed.
const UNPROVEN: &str = ".o";

pub(super) struct Token(String);

impl Token {
    pub fn shown_to(caller: &Caller) -> Self {
        Self(random_token() + if caller.manages_install() { "" } else { UNPROVEN })
    }

    pub fn hash(&self) -> Hash {
        digest(&self.0)
    }

    pub fn link(&self, config: &Config, expires_at: Time) -> PasswordLink {
        let url = config.link(&format!("/console/password?token={}", self.0));
        PasswordLink { url: url.into(), expires_at, mailed: false }
    }
}

/// What a link is for.
struct Opened {
    account: StaffRow,
    organisation: OrganisationId,
    is_invitation: bool,
    sets_password: bool,
}

impl Engine {
    /// Renews an invitation, or makes a link for a new password. The current password works until the link is used.
    #[crate::boxed]
    pub async fn issue_password_link(&self, caller: &Caller, id: StaffId) -> Result<PasswordLink> {
        let (actor, now, token) =
            (self.require(caller, Permission::ManageAccess)?, self.now(), Token::shown_to(caller));
        let (account, is_invitation) = transact!(self, |tx| {
            let (row, account) = (lock_member(tx, caller, id).await?, find(tx, id).await?);
            if row.deactivated_at.is_some() {
                return Err(Problem::conflict(Phrase::new("problem-staff-deactivated")));
            }
            let is_invitation = row.invited_until.is_some() || !has_joined(&account);
            if row.invited_until.is_some() {
                invite(tx, row, &token, now).await?;
            } else {
                require_may_reset(tx, caller, &row).await?;
                staff::set_link(tx, id, &token.hash(), now + life_of(is_invitation)).await?;
            }
            audit(tx, now, actor, AuditAction::PasswordLinkIssued, id).await?;
            Ok((account, is_invitation))
        })?;
        let link = token.link(&self.config, now + life_of(is_invitation));
        if is_invitation { self.mail_invitation(caller, &account, link).await } else { Ok(link) }
    }

    /// Answers alike, and as quickly, whether or not the address has an account.
    #[crate::boxed]
    pub async fn forgot_password(&self, email: &str, client: IpAddr, language: Language) -> Result<()> {
        let email = normalise::email(email).map_err(|fault| Problem::invalid_at("/email", fault))?;
        self.refresh_catalogue().await?;
        if !self.can_mail_a_reset() {
            return Err(Problem::conflict(Phrase::new("problem-cannot-mail-reset")));
        }
        let subject = |whose: String| self.vault.hash(Purpose::SignInTry, &format!("forgot {whose}"));
        let (account, client) = (subject(email.to_lowercase()), subject(client.to_string()));
        self.count_try(&[(&account, RESET_MAILS_PER_ACCOUNT), (&client, RESET_MAILS_PER_CLIENT)], WINDOW).await?;
        let engine = self.clone();
        tokio::spawn(async move { engine.send_reset(&email, language).await });
        Ok(())
    }

    /// An account without a password signs in through the identity provider, which a link must not bypass.
    async fn send_reset(&self, email: &str, language: Language) -> Result<()> {
        let (token, now) = (Token(random_token()), self.now());
        let account = transact!(self, |tx| {
            let account = staff::by_email(tx, &self.vault.hash_staff_email(email)).await?;
            let Some(account) = account.filter(|account| account.password_hash.is_some()) else { return Ok(None) };
            if roles_in_force(tx, account.id).await?.is_empty() {
                return Ok(None);
            }
            staff::set_link(tx, account.id, &token.hash(), now + MAILED_RESET_LIFE).await?;
            audit_account(tx, now, Actor::Belfry, AuditAction::PasswordLinkIssued, account.id).await?;
            Ok(Some(account))
        })?;
        let Some(account) = account else { return Ok(()) };
        self.mail_reset(&account, &token.link(&self.config, now + MAILED_RESET_LIFE), language).await
    }

    /// Does not use up the link, because chat apps and mail scanners open every link that they receive.
    #[crate::boxed]
    pub async fn link_holder(&self, token: &Secret) -> Result<LinkHolder> {
        let Opened { account, organisation, is_invitation, sets_password } =
            open(&mut self.store.reader(), token, self.now()).await?;
        let catalogue = self.existing(organisation).await?.catalogue();
        Ok(LinkHolder {
            email: self.email_of(&account)?,
            invited: is_invitation || !has_joined(&account),
            signs_in: !sets_password,
            has_second_factor: sets_password && account.sealed_second_factor.is_some(),
            organisation: catalogue.name().to_owned(),
            organisation_key: catalogue.row.key.clone(),
        })
    }

    /// Signs the link's owner in. `form` has their new password or, if the link sets none, their present one.
    #[crate::boxed]
    pub async fn use_password_link(&self, token: &Secret, form: &SignIn, client: IpAddr) -> Result<SessionOwner> {
        // Check the link first, so that nobody can trigger an expensive hash without a valid link.
        let Opened { account, is_invitation, sets_password, .. } =
            open(&mut self.store.reader(), token, self.now()).await?;
        let (id, email, now) = (account.id, self.email_of(&account)?, self.now());
        let log = |problem: &Problem| super::sign_in::log_refusal(&email, client, problem);
        let hash = match sets_password {
            true => Some(checked_hash(&form.password).await?),
            false => self.check_password(&email, &form.password, client).await.inspect_err(log).map(|_| None)?,
        };
        self.check_second_factor(&account, &form.code).await.inspect_err(log)?;
        transact!(self, |tx| {
            if is_invitation {
                let row = lock_invitation(tx, token, now).await?;
                if sets_password && !open(tx, token, now).await?.sets_password {
                    return Err(Problem::changed_meanwhile());
                }
                accept(tx, row, now).await?;
            } else {
                staff::spend_link(tx, &digest(token.expose()), now).await?.ok_or_else(dead_link)?;
            }
            if let Some(hash) = &hash {
                replace_password(tx, now, Actor::Staff(id), id, (hash, token.expose().ends_with(UNPROVEN)), None)
                    .await?;
            }
            complete_sign_in(&self.vault, tx, id, &email, client, now).await
        })
    }
}

fn life_of(is_invitation: bool) -> Period {
    if is_invitation { INVITATION_LIFE } else { RESET_LIFE }
}

async fn open(db: &mut Reader, token: &Secret, now: Time) -> Result<Opened> {
    let hash = digest(token.expose());
    if let Some(row) = roles::by_invitation(db, &hash, now).await? {
        let account = find(db, row.staff).await?;
        let sets_password = is_unused(db, &account).await?;
        return Ok(Opened { account, organisation: row.organisation, is_invitation: true, sets_password });
    }
    let account = staff::by_link(db, &hash, now).await?.ok_or_else(dead_link)?;
    let organisation = roles_in_force(db, account.id).await?.first().ok_or_else(dead_link)?.organisation;
    Ok(Opened { account, organisation, is_invitation: false, sets_password: true })
}

pub(super) fn dead_link() -> Problem {
    forbidden(Phrase::new("problem-link-dead"))
}
