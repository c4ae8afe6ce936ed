//! Argon2id password hashing, on blocking threads.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use domain::{Phrase, Secret, limits};
use tokio::sync::Semaphore;

/// Digits and signs around one of these do not make a password.
const OBVIOUS_WORDS: [&str; 8] =
    ["belfry", "password", "admin", "administrator", "school", "teacher", "office", "support"];
/// Each hash uses 19 MB and a whole core.
static AT_ONCE: Semaphore = Semaphore::const_new(2);

pub(super) fn check(password: &Secret) -> Result<(), Phrase> {
    let (min, max) = limits::PASSWORD_CHARS.into_inner();
    if !limits::PASSWORD_CHARS.contains(&password.expose().chars().count()) {
        return Err(Phrase::new("fault-password-length").count("min", min).count("max", max));
    }
    let lower = password.expose().to_lowercase();
    let letters = lower.replace(|c: char| !c.is_alphabetic(), "");
    let is_common = [password.expose(), &lower].into_iter().any(passwords::analyzer::is_common_password);
    if is_common || OBVIOUS_WORDS.contains(&&*letters) { Err(Phrase::new("fault-password-common")) } else { Ok(()) }
}

pub(super) async fn hash(password: &Secret) -> String {
    let password = password.clone();
    let hash = run_limited(move || Argon2::default().hash_password(password.expose().as_bytes())).await;
    hash.expect("the default parameters take any password").to_string()
}

/// Takes the same time when there is no stored hash, so that timing does not reveal who has an account.
pub(super) async fn verify(password: &Secret, stored: Option<&str>) -> bool {
    let Some(stored) = stored.and_then(|stored| PasswordHash::new(stored).ok()) else {
        hash(password).await;
        return false;
    };
    let password = password.clone();
    run_limited(move || Argon2::default().verify_password(password.expose().as_bytes(), &stored).is_ok()).await
}

async fn run_limited<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let permit = AT_ONCE.acquire().await;
    let work = move || {
        let _permit = permit;
        work()
    };
    tokio::task::spawn_blocking(work).await.expect("hashing does not panic")
}
