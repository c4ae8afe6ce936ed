use std::sync::atomic::Ordering;
use store::Reader;

use domain::view::access::ApiKey;
use domain::{AuditAction, Faults, KeyId, Period, Permission, Phrase, Problem, Scope, Secret, check_name};
use store::access::keys::{KeyRow, NewKey};

use super::authentication::{caller_in, confined_to, digest, named_or_default};
use crate::catalogue::Catalogue;
use crate::{Caller, Engine, Identity, Result, audit, random_token, unknown_credential};

/// Distinguishes an API key from a recipient token, and lets secret scanners find leaked keys.
pub(super) const PREFIX: &str = "belfry_";
const SHOWN_CHARS: usize = PREFIX.len() + 4;
/// How often each node updates a key's last-used time.
const NOTE_USE_EVERY: Period = Period::minutes(1);

impl Engine {
    pub(super) async fn key_caller(&self, catalogue: &Catalogue, secret: &str, named: Option<&str>) -> Result<Caller> {
        let key = catalogue.key(&digest(secret)).ok_or_else(unknown_credential)?;
        let now = self.now();
        let due = |noted_at| (now.millis() - noted_at >= NOTE_USE_EVERY.millis()).then_some(now.millis());
        if key.noted_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, due).is_ok() {
            // The store has logged any error. Reads may still work while writes fail, so the request continues.
            _ = transact!(self, |tx| Ok(store::access::keys::note_use(tx, key.id, now).await?));
        }
        let organisation = match key.all_organisations {
            true => named_or_default(catalogue, named)?,
            false => confined_to(catalogue, key.organisation, named)?,
        };
        Ok(caller_in(catalogue, organisation, Identity::Key(key.id, key.scopes.clone()), key.all_organisations))
    }

    #[crate::boxed]
    pub async fn keys(&self, caller: &Caller) -> Result<Vec<ApiKey>> {
        self.require(caller, Permission::ManageAccess)?;
        let shown = |row: KeyRow| ApiKey {
            id: row.id,
            name: row.name,
            prefix: row.prefix,
            scopes: row.scopes.0,
            all_organisations: row.all_organisations,
            created_at: row.created_at,
            last_used_at: row.last_used_at,
            revoked: row.revoked_at.is_some(),
        };
        Ok(keys_for(&mut self.store.reader(), caller).await?.into_iter().map(shown).collect())
    }

    /// Every node rejects the key from the next request onwards.
    #[crate::boxed]
    pub async fn revoke_key(&self, caller: &Caller, id: KeyId) -> Result<()> {
        let (actor, now) = (self.require(caller, Permission::ManageAccess)?, self.now());
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let is_theirs = keys_for(tx, caller).await?.iter().any(|key| key.id == id);
            if !is_theirs || !store::access::keys::revoke(tx, id, now).await? {
                return Err(Problem::not_found(Phrase::new("problem-no-key")));
            }
            audit(tx, now, actor, AuditAction::KeyRevoked, id).await
        })
    }

    /// Returns the key itself, which cannot be read again later. A key for all organisations belongs to the default one.
    /// Unless told, an `admin` key is for all while there is only one.
    #[crate::boxed]
    pub async fn create_key(
        &self,
        caller: &Caller,
        name: &str,
        scopes: &[Scope],
        all_organisations: Option<bool>,
    ) -> Result<Secret> {
        let actor = self.require(caller, Permission::ManageAccess)?;
        let mut faults = Faults::default();
        let usual = scopes.contains(&Scope::Admin) && self.catalogue().is_alone() && caller.manages_install();
        let all_organisations = all_organisations.unwrap_or(usual);
        if all_organisations {
            self.require(caller, Permission::ManageInstall)?;
            faults.check("/all_organisations", only_in_default(caller));
        }
        faults.check("/name", check_name(name));
        if scopes.is_empty() {
            faults.add("/scopes", Phrase::new("fault-choose-one"));
        }
        faults.into_result()?;

        let (secret, now) = (format!("{PREFIX}{}", random_token()), self.now());
        let key = NewKey {
            name: name.trim(),
            secret_hash: &digest(&secret),
            prefix: &secret[..SHOWN_CHARS],
            scopes,
            all_organisations,
        };
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let id = store::access::keys::add(tx, &key, now).await?;
            audit(tx, now, actor, AuditAction::KeyCreated, id).await
        })?;
        Ok(secret.into())
    }
}

/// Only the install's administrators see the keys for all organisations.
async fn keys_for(db: &mut Reader, caller: &Caller) -> Result<Vec<KeyRow>> {
    let mut rows = store::access::keys::all(db).await?;
    rows.retain(|row| !row.all_organisations || caller.manages_install());
    Ok(rows)
}

/// What is valid in every organisation is given in the default one.
pub(super) fn only_in_default(caller: &Caller) -> std::result::Result<(), Phrase> {
    caller.organisation.is_default().then_some(()).ok_or_else(|| Phrase::new("fault-only-in-default"))
}
