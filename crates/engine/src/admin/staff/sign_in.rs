//! Signing in with a password. Attempts are counted in the database before the password is checked, so the
//! limits apply across nodes and to parallel guesses.

use domain::view::access::SignIn;
use std::net::IpAddr;
use store::access::staff::StaffRow;

use domain::{Actor, AuditAction, Period, Phrase, Problem, ProblemCode, Secret, StaffId, Time};
use store::{Hash, Transaction};

use super::{audit_account, password, roles_in_force};
use crate::admin::SessionOwner;
use crate::people::normalise;
use crate::{Engine, Purpose, Result, Vault, unauthorized};

pub(super) const WINDOW: Period = Period::minutes(15);
const ATTEMPTS_PER_ACCOUNT_AND_CLIENT: u32 = 5;
/// Higher than the limit for one client, so that an attacker at one IP address cannot lock the owner out.
const ATTEMPTS_PER_ACCOUNT: u32 = 30;
/// A whole school may share one IP address.
const ATTEMPTS_PER_CLIENT: u32 = 300;

impl Engine {
    #[crate::boxed]
    pub async fn sign_in(&self, email: &str, form: &SignIn, client: IpAddr) -> Result<SessionOwner> {
        let email = normalise::email(email).unwrap_or_default();
        let checked = async {
            let account = self.check_password(&email, &form.password, client).await?;
            if roles_in_force(&mut self.store.reader(), account.id).await?.is_empty() {
                return Err(wrong_password());
            }
            self.check_second_factor(&account, &form.code).await.map(|()| account)
        };
        let account = checked.await.inspect_err(|problem| log_refusal(&email, client, problem))?;
        transact!(self, |tx| complete_sign_in(&self.vault, tx, account.id, &email, client, self.now()).await)
    }

    pub(super) async fn check_password(&self, email: &str, password: &Secret, client: IpAddr) -> Result<StaffRow> {
        let [from_client, account] = attempt_subjects(&self.vault, email, client);
        let client = self.vault.hash(Purpose::SignInTry, &client.to_string());
        let limits = [
            (&from_client, ATTEMPTS_PER_ACCOUNT_AND_CLIENT),
            (&account, ATTEMPTS_PER_ACCOUNT),
            (&client, ATTEMPTS_PER_CLIENT),
        ];
        self.count_try(&limits, WINDOW).await?;

        let staff =
            store::access::staff::by_email(&mut self.store.reader(), &self.vault.hash_staff_email(email)).await?;
        let right = password::verify(password, staff.as_ref().and_then(|staff| staff.password_hash.as_deref())).await;
        staff.filter(|_| right).ok_or_else(wrong_password)
    }

    /// Counts an attempt against each subject. Fails, and counts nothing, if any has reached its limit.
    pub(crate) async fn count_try(&self, limits: &[(&Hash, u32)], window: Period) -> Result<()> {
        let now = self.now();
        transact!(self, |tx| {
            for &(subject, limit) in limits {
                count_try(tx, subject, (limit, window), now).await?;
            }
            Ok(())
        })
    }
}

pub(super) fn log_refusal(email: &str, client: IpAddr, problem: &Problem) {
    let cause = &problem.faults.first().map_or(&problem.detail, |fault| &fault.detail).code;
    tracing::info!(method = "password", account = domain::mask::email(email), %client, %cause, "a sign-in was refused");
}

/// Fails once the subject has reached its limit.
pub(crate) async fn count_try(
    tx: &mut Transaction,
    subject: &Hash,
    (limit, window): (u32, Period),
    now: Time,
) -> Result<()> {
    let (tries, forgotten_at) = store::access::staff::count_try(tx, subject, now, window).await?;
    if tries <= limit {
        return Ok(());
    }
    let wait = forgotten_at - now;
    let detail =
        Phrase::new("problem-sign-in-throttled").count("minutes", wait.millis().unsigned_abs().div_ceil(60_000));
    Err(Problem::new(ProblemCode::TooManyRequests, detail).retry_after(wait))
}

/// Records a sign-in, and clears the account's count of failed attempts.
pub(super) async fn complete_sign_in(
    vault: &Vault,
    tx: &mut Transaction,
    id: StaffId,
    email: &str,
    client: IpAddr,
    now: Time,
) -> Result<SessionOwner> {
    store::access::staff::forget_tries(tx, &attempt_subjects(vault, email, client)).await?;
    note_sign_in(tx, id, now).await?;
    Ok(SessionOwner::staff(id, false))
}

/// Returns the keys that count attempts on an account: from this client, and from all clients.
fn attempt_subjects(vault: &Vault, email: &str, client: IpAddr) -> [Hash; 2] {
    let email = email.to_lowercase();
    [format!("{client} {email}"), email].map(|subject| vault.hash(Purpose::SignInTry, &subject))
}

pub(super) async fn note_sign_in(tx: &mut Transaction, id: StaffId, now: Time) -> Result<()> {
    store::access::staff::note_sign_in(tx, id, now).await?;
    audit_account(tx, now, Actor::Staff(id), AuditAction::StaffSignedIn, id).await
}

fn wrong_password() -> Problem {
    unauthorized(Phrase::new("problem-sign-in-wrong"))
}
