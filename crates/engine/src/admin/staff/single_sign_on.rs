//! Single sign-on through the school's identity provider, which decides who is staff and in which roles.

use std::collections::BTreeMap;

use domain::view::access::SignInRefusal;
use domain::{Actor, AuditAction, OrganisationId, Problem, Role, StaffId, Time};
use store::access::roles::{self, RolesRow};
use store::access::sessions;
use store::access::staff::{self, NewStaff, StaffRow};
use store::{Json, Transaction};

use super::audit_account;
use super::roles::{in_order, write_roles};
use super::sign_in::note_sign_in;
use crate::admin::SessionOwner;
use crate::admin::authentication::named_or_default;
use crate::catalogue::Catalogue;
use crate::people::normalise;
use crate::{Engine, Purpose, Result, Vault};

/// The identity provider's claims about a user. The code that builds this must verify the provider's signature.
pub struct ProviderClaims {
    pub issuer: String,
    pub subject: String,
    pub email: Option<String>,
    pub email_verified: bool,
    /// `None` if the user is in too many groups for the provider to list.
    pub roles: Option<Vec<ProviderRole>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProviderRole {
    /// Without one, the role is in the default organisation, and `admin` is for the whole install.
    pub organisation: Option<String>,
    pub role: Role,
}

type Admitted<T> = std::result::Result<T, SignInRefusal>;
/// For each organisation: the roles, and whether they include the whole install.
type Wanted = BTreeMap<OrganisationId, (Vec<Role>, bool)>;

impl Engine {
    #[crate::boxed]
    pub async fn sign_in_with_provider(&self, claims: &ProviderClaims) -> Result<Admitted<SessionOwner>> {
        let subject = self.vault.hash(Purpose::Subject, &format!("{} {}", claims.issuer, claims.subject));
        let (now, Some(given)) = (self.now(), &claims.roles) else { return Ok(Err(SignInRefusal::TooManyGroups)) };
        let wanted = by_organisation(&self.refresh_catalogue().await?, given);
        transact!(self, |tx| {
            store::settings::lock(tx).await?;
            let found = match staff::by_subject(tx, &subject).await? {
                Some(known) if wanted.is_empty() => {
                    sessions::end_all_of(tx, known.id, None).await?;
                    Err(SignInRefusal::NoRole)
                }
                None if wanted.is_empty() => Err(SignInRefusal::NoRole),
                Some(known) => Ok((known, false)),
                None => account_for(&self.vault, tx, claims, now).await?,
            };
            let (account, is_new) = match found {
                Ok(found) => found,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let held = roles::of_account(tx, account.id).await?;
            if wanted.keys().all(|id| held.iter().any(|row| row.organisation == *id && row.deactivated_at.is_some())) {
                return Ok(Err(SignInRefusal::Deactivated));
            }
            // The address has passed to another person, so nothing that the earlier one holds may open the account.
            if staff::replace_subject(tx, account.id, &subject).await? {
                remove_credentials(tx, account.id).await?;
            }
            replace_roles(tx, &account, is_new, &held, &wanted, now).await?;
            if is_new {
                audit_account(tx, now, Actor::Belfry, AuditAction::StaffCreated, account.id).await?;
            }
            note_sign_in(tx, account.id, now).await?;
            Ok(Ok(SessionOwner::staff(account.id, true)))
        })
    }
}

/// Leaves out the roles in organisations that do not exist.
fn by_organisation(catalogue: &Catalogue, given: &[ProviderRole]) -> Wanted {
    let mut wanted = Wanted::new();
    for ProviderRole { organisation, role } in given {
        if let Ok(id) = named_or_default(catalogue, organisation.as_deref()) {
            let (roles, whole_install) = wanted.entry(id).or_default();
            roles.push(*role);
            *whole_install |= organisation.is_none() && *role == Role::Admin;
        }
    }
    wanted
}

/// A deactivation, an open invitation and a teacher's groups are Belfry's own, and stay.
async fn replace_roles(
    tx: &mut Transaction,
    account: &StaffRow,
    is_new: bool,
    held: &[RolesRow],
    wanted: &Wanted,
    now: Time,
) -> Result<()> {
    for row in held.iter().filter(|row| row.is_in_force() && !wanted.contains_key(&row.organisation)) {
        tx.switch_to(row.organisation);
        write_roles(
            tx,
            Actor::Belfry,
            &RolesRow { roles: Json(Vec::new()), groups: Json::default(), ..row.clone() },
            now,
        )
        .await?;
        roles::remove(tx, row).await?;
    }
    let mut opens_more = false;
    for (&organisation, (given, whole_install)) in wanted {
        let before = held.iter().find(|row| row.organisation == organisation);
        opens_more |= before.is_none_or(|row| row.invited_until.is_some() || (*whole_install && !row.whole_install));
        let (roles, whole_install, kept) = (Json(in_order(given)), *whole_install, before.cloned().unwrap_or_default());
        let row = RolesRow {
            organisation,
            staff: account.id,
            roles,
            whole_install,
            invited_until: None,
            invitation_hash: None,
            ..kept
        };
        tx.switch_to(organisation);
        if is_new {
            roles::save(tx, &row).await?;
        } else if before != Some(&row) {
            write_roles(tx, Actor::Belfry, &row, now).await?;
        }
    }
    // An organisation's own administrator may hold a link to the account, or may have chosen its password.
    if opens_more {
        staff::remove_link(tx, account.id).await?;
    }
    if opens_more && account.is_unproven {
        remove_credentials(tx, account.id).await?;
    }
    Ok(())
}

async fn remove_credentials(tx: &mut Transaction, id: StaffId) -> Result<()> {
    staff::set_password(tx, id, None, false).await?;
    staff::set_second_factor(tx, id, None).await?;
    Ok(sessions::end_all_of(tx, id, None).await?)
}

/// Finds or creates the account, and returns whether it is new. Users can claim any address, so an existing account
/// needs a verified address.
async fn account_for(
    vault: &Vault,
    tx: &mut Transaction,
    claims: &ProviderClaims,
    now: Time,
) -> Result<Admitted<(StaffRow, bool)>> {
    let Some(email) = claims.email.as_deref().and_then(|email| normalise::email(email).ok()) else {
        return Ok(Err(SignInRefusal::NoEmail));
    };
    let (email_hash, sealed_email) = (vault.hash_staff_email(&email), vault.seal(Purpose::StaffEmail, &email));
    let new = NewStaff { email_hash, sealed_email, password_hash: None };
    let is_new = staff::add(tx, &new, now).await?.is_some();
    if !is_new && !claims.email_verified {
        return Ok(Err(SignInRefusal::UnverifiedEmail));
    }
    Ok(Ok((staff::by_email(tx, &new.email_hash).await?.ok_or_else(Problem::internal)?, is_new)))
}
