//! What a node keeps in memory, for every organisation.
//!
//! A caller never sees stale data. Every change increments a revision in the database, and each request reads that
//! revision first. Requests that arrive together share one read. Only the organisations that changed are read again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use domain::{Code, OrganisationId, Problem};
use store::Hash;

use super::organisation::Own;
use super::pinned::Pinned;
use super::{Key, Organisation, Provider, no_organisation};
use crate::{Engine, Result, is_permanent_error};

/// Every request reads the revision first, so this is how soon a request fails when the database is unreachable.
const REVISION_WITHIN: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Snapshot {
    revision: i64,
    /// A deleted organisation stays here, with nothing of its own.
    organisations: BTreeMap<OrganisationId, Arc<Organisation>>,
    by_key: HashMap<Code, OrganisationId>,
    /// By the hash of the key's secret.
    keys: HashMap<Hash, Arc<Key>>,
    origins: HashSet<String>,
    pinned: Arc<Pinned>,
}

/// A snapshot, which reads as the organisation of the handle that gave it.
#[derive(Clone)]
pub(crate) struct Catalogue {
    all: Arc<Snapshot>,
    own: Arc<Organisation>,
}

impl std::ops::Deref for Catalogue {
    type Target = Organisation;

    fn deref(&self) -> &Organisation {
        &self.own
    }
}

impl Catalogue {
    /// `None` for an organisation that is newer than this snapshot.
    pub fn get(&self, id: OrganisationId) -> Option<&Organisation> {
        self.all.organisations.get(&id).map(|organisation| &**organisation)
    }

    /// For the organisation of a caller or of a loaded event, which this snapshot is known to have.
    pub fn of(&self, id: OrganisationId) -> &Organisation {
        self.get(id).expect("no organisation leaves the snapshot")
    }

    pub fn named(&self, key: &str) -> Result<&Organisation> {
        self.all.by_key.get(key).map(|id| self.of(*id)).ok_or_else(|| no_organisation(key))
    }

    /// Oldest first, without the deleted ones.
    pub fn organisations(&self) -> impl Iterator<Item = &Organisation> {
        self.with_deleted().filter(|organisation| organisation.row.deleted_at.is_none())
    }

    pub fn with_deleted(&self) -> impl Iterator<Item = &Organisation> {
        self.all.organisations.values().map(|organisation| &**organisation)
    }

    /// The providers of all organisations, each once.
    pub fn every_provider(&self) -> Vec<Arc<Provider>> {
        self.organisations().flat_map(|organisation| organisation.own_providers()).cloned().collect()
    }

    pub fn is_alone(&self) -> bool {
        self.all.by_key.len() == 1
    }

    pub fn key(&self, secret_hash: &Hash) -> Option<&Key> {
        self.all.keys.get(secret_hash).map(|key| &**key)
    }

    pub fn any_allows_origin(&self, origin: &str) -> bool {
        self.all.origins.contains(origin)
    }

    pub fn pinned(&self) -> &Pinned {
        &self.all.pinned
    }
}

#[derive(Default)]
pub(crate) struct CatalogueCache {
    current: RwLock<Arc<Snapshot>>,
    /// The result of the last revision check. Requests that began before the instant reuse it.
    last_check: tokio::sync::Mutex<Option<(Instant, Result<()>)>>,
}

impl Engine {
    /// Returns the catalogue as of the last refresh. Authenticating a caller refreshes it.
    pub(crate) fn catalogue(&self) -> Catalogue {
        let all = self.snapshot();
        Catalogue { own: all.organisations[&self.organisation_id()].clone(), all }
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        self.catalogue.current.read().expect("no holder panics").clone()
    }

    #[crate::boxed]
    pub(crate) async fn refresh_catalogue(&self) -> Result<Catalogue> {
        let asked_at = Instant::now();
        let mut last_check = self.catalogue.last_check.lock().await;
        let outcome = match last_check.as_ref().filter(|(valid_until, _)| asked_at < *valid_until) {
            Some((_, outcome)) => outcome.clone(),
            None => {
                let began_at = Instant::now();
                let outcome = self.follow_revision().await;
                // A failure is shared with all waiting requests. Otherwise each would wait for its own timeout in turn.
                *last_check = Some((if outcome.is_ok() { began_at } else { Instant::now() }, outcome.clone()));
                outcome
            }
        };
        outcome.map(|()| self.catalogue())
    }

    #[crate::boxed]
    async fn follow_revision(&self) -> Result<()> {
        let db = &mut self.store.reader();
        let revision = tokio::time::timeout(REVISION_WITHIN, store::settings::revision(db)).await;
        let (revision, old) = (revision.map_err(|_| store::Error::Silence)??, self.snapshot());
        if old.revision != revision {
            let new = self.load_snapshot(&old).await?;
            *self.catalogue.current.write().expect("no holder panics") = Arc::new(new);
        }
        Ok(())
    }

    async fn load_snapshot(&self, old: &Snapshot) -> Result<Snapshot> {
        let (db, mut changed) = (&mut self.store.snapshot().await?, BTreeMap::new());
        let revision = store::settings::revision(db).await?;
        // The revision goes back if the database has been restored under a running node.
        let since = if revision > old.revision { old.revision } else { 0 };
        for mut row in store::organisations::changed_after(db, since).await? {
            db.switch_to(row.id);
            let before = old.organisations.get(&row.id).map(|before| &*before.own);
            let own = match row.deleted_at {
                Some(_) => Ok(Own::default()),
                None => Own::load(&self.vault, &self.config, &old.pinned, db, before).await,
            };
            // One organisation's damaged data holds its own messages, and nobody else's.
            let is_damaged = !row.id.is_default() && own.as_ref().is_err_and(is_permanent_error);
            row.suspended |= is_damaged;
            changed.insert(row.id, (row, Arc::new(if is_damaged { Own::default() } else { own? })));
        }
        if changed.contains_key(&OrganisationId::DEFAULT) {
            for (id, heir) in &old.organisations {
                changed.entry(*id).or_insert_with(|| (heir.row.clone(), heir.own.clone()));
            }
        }
        let mut organisations = old.organisations.clone();
        for (id, (row, own)) in changed {
            let default = organisations.get(&OrganisationId::DEFAULT).filter(|_| !id.is_default());
            organisations.insert(id, Arc::new(Organisation::new(&self.config, row, own, default.map(|one| &**one))));
        }
        let all = || organisations.values().filter(|one| one.row.deleted_at.is_none());
        Ok(Snapshot {
            revision,
            by_key: all().map(|one| (one.row.key.clone(), one.id())).collect(),
            keys: all().flat_map(|one| &one.own.keys).map(|key| (key.secret_hash.clone(), key.clone())).collect(),
            origins: all().flat_map(|one| &one.settings.embedding.origins).cloned().collect(),
            pinned: old.pinned.clone(),
            organisations,
        })
    }
}

/// The error for stored data that was valid when it was saved, but now fails validation.
pub(crate) fn no_longer_valid(what: &str, name: &str) -> Problem {
    tracing::error!("the stored {what} {name} is no longer valid");
    Problem::internal()
}
