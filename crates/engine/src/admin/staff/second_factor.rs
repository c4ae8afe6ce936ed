//! Codes from an authenticator app (TOTP, RFC 6238), and single-use recovery codes for when the phone is lost.

use domain::text::clean;
use domain::view::access::NewSecondFactor;
use domain::{Actor, AuditAction, Period, Permission, Phrase, Problem, Secret, StaffId, Time};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use store::access::sessions;
use store::access::staff::{self, StaffRow};
use store::{Hash, Transaction};
use totp_rs::Totp;

use super::{audit_account, find, lock_member, no_staff, require_may_reset};
use crate::{Caller, Engine, Purpose, Result};

const TIME_TO_SCAN: Period = Period::hours(1);
const RECOVERY_CODES: usize = 10;
/// Without the characters that are easily mistaken for each other.
const RECOVERY_ALPHABET: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
/// Three codes of a million are right at any time, so somebody who has the password needs decades.
const WRONG_CODES_IN_A_DAY: u32 = 20;

type Key = [u8; 20];

#[derive(Serialize, Deserialize)]
struct SecondFactor {
    key: Key,
    /// The time step of the latest code that was used. A code works only once.
    last_step: u64,
    recovery_hashes: Vec<Hash>,
}

impl Engine {
    /// It needs the password, or somebody at a browser that was left signed in could lock the owner out.
    #[crate::boxed]
    pub async fn begin_second_factor(&self, caller: &Caller, current: &Secret) -> Result<NewSecondFactor> {
        let (account, key): (_, Key) = (find(&mut self.store.reader(), caller.staff()?).await?, rand::random());
        self.check_current_password(&account, current).await?;
        // A colon separates the issuer from the account's name in the URL.
        let totp = totp_of(key, &self.email_of(&account)?.replace(':', ""));
        Ok(NewSecondFactor {
            secret: totp.secret().to_base32().into(),
            url: totp.to_url().map_err(|_| Problem::internal())?.into(),
            token: self.vault.token(Purpose::NewSecondFactor, &(account.id, key, self.now() + TIME_TO_SCAN)).into(),
        })
    }

    /// Returns the recovery codes, which cannot be read again. Ends the account's other sessions.
    #[crate::boxed]
    pub async fn add_second_factor(&self, caller: &Caller, token: &Secret, code: &Secret) -> Result<Vec<Secret>> {
        let (id, now) = (caller.staff()?, self.now());
        let begun: Option<(StaffId, Key, Time)> = self.vault.read_token(Purpose::NewSecondFactor, token.expose());
        let begun = begun.filter(|(whose, _, until)| *whose == id && *until > now);
        let (_, key, _) = begun.ok_or_else(|| Problem::conflict(Phrase::new("problem-second-factor-late")))?;
        let last_step = step_of(key, &as_typed(code), now).ok_or_else(wrong_code)?;
        let codes = Vec::from_iter((0..RECOVERY_CODES).map(|_| recovery_code()));
        let recovery_hashes =
            codes.iter().map(|code| self.vault.hash(Purpose::SecondFactor, &as_typed(code))).collect();
        let sealed = self.vault.seal(Purpose::SecondFactor, &SecondFactor { key, last_step, recovery_hashes });
        transact!(self, |tx| {
            if staff::lock(tx, id).await?.ok_or_else(no_staff)?.sealed_second_factor.is_some() {
                return Err(Problem::conflict(Phrase::new("problem-second-factor-exists")));
            }
            staff::set_second_factor(tx, id, Some(sealed.clone())).await?;
            sessions::end_all_of(tx, id, caller.session()).await?;
            audit_account(tx, now, Actor::Staff(id), AuditAction::SecondFactorAdded, id).await
        })?;
        Ok(codes)
    }

    #[crate::boxed]
    pub async fn remove_own_second_factor(&self, caller: &Caller, code: &Secret) -> Result<()> {
        let account = find(&mut self.store.reader(), caller.staff()?).await?;
        self.check_second_factor(&account, code).await?;
        transact!(self, |tx| remove(tx, self.now(), Actor::Staff(account.id), account.id, caller.session()).await)
    }

    /// For a member who has lost both the phone and the recovery codes.
    #[crate::boxed]
    pub async fn reset_second_factor(&self, caller: &Caller, id: StaffId) -> Result<()> {
        let actor = self.require(caller, Permission::ManageAccess)?;
        // Their own needs a code, or a browser that was left signed in would be enough.
        if actor == Actor::Staff(id) {
            return Err(Problem::conflict(Phrase::new("problem-own-second-factor")));
        }
        transact!(self, |tx| {
            let row = lock_member(tx, caller, id).await?;
            require_may_reset(tx, caller, &row).await?;
            remove(tx, self.now(), actor, id, None).await
        })
    }

    #[crate::boxed]
    pub async fn reset_second_factor_of(&self, caller: &Caller, email: &str) -> Result<()> {
        let (actor, account) =
            (self.require(caller, Permission::ManageInstall)?, self.account_with(caller, email).await?);
        transact!(self, |tx| remove(tx, self.now(), actor, account.id, None).await)
    }

    /// Uses up the code. Succeeds at once for an account that has no second factor.
    pub(super) async fn check_second_factor(&self, account: &StaffRow, code: &Secret) -> Result<()> {
        let (code, now) = (as_typed(code), self.now());
        if account.sealed_second_factor.is_none() {
            return Ok(());
        }
        if code.is_empty() {
            return Err(Problem::invalid_at("/code", Phrase::new("fault-code-needed")));
        }
        let tries = self.vault.hash(Purpose::SignInTry, &format!("code {}", account.id));
        self.count_try(&[(&tries, WRONG_CODES_IN_A_DAY)], Period::days(1)).await?;
        transact!(self, |tx| {
            let sealed = staff::lock(tx, account.id).await?.and_then(|account| account.sealed_second_factor);
            let mut factor: SecondFactor =
                self.vault.unseal_optional(Purpose::SecondFactor, &sealed)?.ok_or_else(wrong_code)?;
            let recovery =
                factor.recovery_hashes.iter().position(|hash| *hash == self.vault.hash(Purpose::SecondFactor, &code));
            match (step_of(factor.key, &code, now), recovery) {
                (Some(step), _) if step > factor.last_step => factor.last_step = step,
                (Some(_), _) => return Err(Problem::invalid_at("/code", Phrase::new("fault-code-used"))),
                (None, Some(index)) => drop(factor.recovery_hashes.remove(index)),
                (None, None) => return Err(wrong_code()),
            }
            staff::set_second_factor(tx, account.id, Some(self.vault.seal(Purpose::SecondFactor, &factor))).await?;
            Ok(staff::forget_tries(tx, std::slice::from_ref(&tries)).await?)
        })
    }
}

async fn remove(tx: &mut Transaction, now: Time, actor: Actor, id: StaffId, keep_session: Option<&[u8]>) -> Result<()> {
    if staff::lock(tx, id).await?.ok_or_else(no_staff)?.sealed_second_factor.is_none() {
        return Ok(());
    }
    staff::set_second_factor(tx, id, None).await?;
    sessions::end_all_of(tx, id, keep_session).await?;
    audit_account(tx, now, actor, AuditAction::SecondFactorRemoved, id).await
}

/// Six digits, SHA-1 and 30 seconds, which is what every app supports. The steps before and after also count.
fn totp_of(key: Key, account: &str) -> Totp {
    let totp = totp_rs::Builder::new().with_secret(key).with_account_name(account).with_issuer(Some("Belfry"));
    totp.build().expect("the key is long enough, and no name has a colon")
}

fn step_of(key: Key, code: &str, now: Time) -> Option<u64> {
    totp_of(key, "staff").check(code, now.millis().unsigned_abs() / 1_000)
}

/// Apps show a space in the middle of a code, and a Chinese keyboard may type full-width digits.
fn as_typed(code: &Secret) -> String {
    domain::text::search_key(&clean(code.expose())).chars().filter(char::is_ascii_alphanumeric).collect()
}

fn recovery_code() -> Secret {
    let half = || {
        String::from_iter(
            RECOVERY_ALPHABET.choose_iter(&mut rand::rng()).into_iter().flatten().take(5).map(|c| char::from(*c)),
        )
    };
    format!("{}-{}", half(), half()).into()
}

fn wrong_code() -> Problem {
    Problem::invalid_at("/code", Phrase::new("fault-code-wrong"))
}
