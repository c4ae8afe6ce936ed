//! The active API keys.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use domain::{KeyId, OrganisationId, Scope};
use store::access::keys::KeyRow;
use store::{Hash, Reader};

use crate::Result;

pub(crate) struct Key {
    pub id: KeyId,
    pub secret_hash: Hash,
    pub organisation: OrganisationId,
    pub all_organisations: bool,
    pub scopes: Arc<[Scope]>,
    /// When the key's last use was recorded in the database, in milliseconds.
    pub noted_at: AtomicI64,
}

pub(super) async fn load_keys(db: &mut Reader) -> Result<Vec<Arc<Key>>> {
    let key = |KeyRow { id, secret_hash, organisation, all_organisations, scopes, last_used_at, .. }| {
        let noted_at = last_used_at.map_or(0, |at| at.millis()).into();
        Arc::new(Key { id, secret_hash, organisation, all_organisations, scopes: scopes.0.into(), noted_at })
    };
    Ok(store::access::keys::in_force(db).await?.into_iter().map(key).collect())
}
