use domain::access::{AuditAction, Permission, Scope};
use domain::id::check_name;
use domain::request::Faults;
use domain::{Phrase, Secret};
use store::access::keys::NewKey;

use super::{Caller, audit, digest};
use crate::vault::random_token;
use crate::{Engine, Result};

/// Tells a key from a recipient token, and lets secret scanners find one.
pub(super) const PREFIX: &str = "belfry_";
const SHOWN_CHARS: usize = PREFIX.len() + 4;

impl Engine {
    /// The only time that the key itself can be seen.
    pub async fn create_key(&self, caller: &Caller, name: &str, scopes: &[Scope]) -> Result<Secret> {
        let actor = caller.require(Permission::ManageAccess)?;
        let mut faults = Faults::default();
        faults.check("/name", check_name(name));
        if scopes.is_empty() {
            faults.add("/scopes", Phrase::new("fault-empty"));
        }
        faults.into_result()?;

        let (secret, now) = (format!("{PREFIX}{}", random_token()), self.now());
        let key = NewKey { name: name.trim(), secret_hash: &digest(&secret), prefix: &secret[..SHOWN_CHARS], scopes };
        transact!(self, |tx| {
            store::catalogue::revise(tx).await?;
            let id = store::access::keys::add(tx, &key, now).await?;
            audit(tx, now, actor, AuditAction::KeyCreated, id).await
        })?;
        Ok(secret.into())
    }
}
