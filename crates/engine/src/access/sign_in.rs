//! Signing in with a password. Tries are counted in the database before the password is looked at, so the
//! limits hold across nodes and against guesses made in parallel.

use std::net::IpAddr;

use domain::access::{Actor, AuditAction};
use domain::{Period, Phrase, Problem, ProblemCode, Secret};

use super::{SessionOwner, audit, password, unauthorized};
use crate::recipients::normalise;
use crate::vault::Purpose;
use crate::{Engine, Result};

const WINDOW: Period = Period::minutes(15);
const TRIES_AT_AN_ACCOUNT_FROM_ONE_CLIENT: u32 = 5;
/// Higher, so that a stranger at one address cannot lock its owner out.
const TRIES_AT_AN_ACCOUNT: u32 = 30;
/// A whole school may share one address.
const TRIES_FROM_ONE_CLIENT: u32 = 300;

impl Engine {
    pub async fn sign_in(&self, email: &str, password: &Secret, client: IpAddr) -> Result<SessionOwner> {
        let email = normalise::email(email).unwrap_or_default().to_lowercase();
        let subjects = [format!("{client} {email}"), email.clone(), client.to_string()];
        let subjects = subjects.map(|subject| self.vault.hash(Purpose::SignInTry, &subject));
        let limits = [TRIES_AT_AN_ACCOUNT_FROM_ONE_CLIENT, TRIES_AT_AN_ACCOUNT, TRIES_FROM_ONE_CLIENT];
        let now = self.now();
        transact!(self, |tx| {
            for (subject, limit) in subjects.iter().zip(limits) {
                let (tries, forgotten_at) = store::access::staff::count_try(tx, subject, now, WINDOW).await?;
                if tries > limit {
                    let wait = forgotten_at - now;
                    let minutes = wait.millis().unsigned_abs().div_ceil(60_000);
                    let detail = Phrase::new("problem-sign-in-throttled").count("minutes", minutes);
                    return Err(Problem::new(ProblemCode::TooManyRequests, detail).retry_after(wait));
                }
            }
            Ok(())
        })?;

        let staff = store::access::staff::by_email(&mut self.store.reader(), &self.vault.hash_address(&email)).await?;
        let staff = staff.filter(|staff| staff.deactivated_at.is_none());
        let right = password::verify(password, staff.as_ref().and_then(|staff| staff.password_hash.as_deref())).await;
        let staff = staff.filter(|_| right).ok_or_else(|| unauthorized(Phrase::new("problem-sign-in-wrong")))?;
        transact!(self, |tx| {
            store::access::staff::forget_tries(tx, &subjects[..2]).await?;
            audit(tx, now, Actor::Staff(staff.id), AuditAction::StaffSignedIn, staff.id).await
        })?;
        Ok(SessionOwner::staff(staff.id))
    }
}
