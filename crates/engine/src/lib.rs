//! The operations that the API and the console share, and the dispatcher that sends the accepted messages.
//!
//! Every public operation is a method of [`Engine`] that takes a [`Caller`], checks its permission, and owns its
//! transaction. Code inside a transaction is a function that takes its dependencies as arguments. No HTTP is here.

/// Runs a body in a transaction, and commits if it succeeds. The body may be run again after a deadlock,
/// so it must do nothing but SQL and pure work, and never begin another write.
macro_rules! transact {
    ($engine:expr, |$tx:ident| $body:expr) => {{
        let mut runs = 0;
        loop {
            runs += 1;
            let result: $crate::Result<_> = async {
                let mut transaction = $engine.store.begin().await?;
                let $tx = &mut transaction;
                let result: $crate::Result<_> = async { $body }.await;
                let value = result?;
                $engine.count(transaction.commit().await?);
                Ok(value)
            }
            .await;
            if runs == 5 || !result.as_ref().is_err_and(store::Error::is_contention) {
                break result;
            }
        }
    }};
}

// Each module imports only from the modules above it, which `tests/imports.rs` checks.
mod base;

mod catalogue;

mod people;

mod delivery;

mod intake;

mod dispatch;

mod admin;

mod learner;
mod sync;

mod support;

mod ops;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::time::Duration;

// An optimised build compiles an `async fn` again in every unit that awaits it, and a boxed one only once.
use async_recursion::async_recursion as boxed;
use domain::{OrganisationId, Period, Problem, Time};
pub use phonenumber::country::Id as PhoneRegion;
pub use render::page_theme;
pub use store::Location;
use store::Store;
use url::Url;

pub use admin::{Credential, ProviderClaims, ProviderRole, SessionOwner, transfer};
use base::*;
pub use base::{
    Caller, Exchange, RequestRates, SecretKey, TimeSource, phone_region, time_zone, time_zones, unknown_credential,
};
use catalogue::CatalogueCache;
pub use catalogue::Overrides;
pub use delivery::files::Download;
use dispatch::AttachmentCache;
pub use dispatch::VendorRequest;
use intake::Intake;
pub use intake::RefusedMessage;
pub use learner::InboxStream;
use learner::Streams;
pub use ops::maintenance;
use ops::{Metrics, PruneCursor};
pub use people::OpenRoster;
pub use support::FAULTS_KEPT;
pub use sync::{Expected, LtiLogin};

pub type Result<T> = std::result::Result<T, Problem>;

/// Shorter than a load balancer's own timeout, so that it gets a response even when the database connection hangs.
const READY_WITHIN: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Config {
    pub database: Location,
    pub secret_key: SecretKey,
    pub public_url: Url,
    /// How long a claim stays valid without being renewed.
    pub lease: Period,
    pub overrides: Overrides,
    /// How many inbox streams may be open on this node.
    pub most_streams: usize,
    pub rates: RequestRates,
    /// The private networks that webhooks may be sent to, and the providers that an organisation adds itself.
    pub webhook_networks: Vec<ipnet::IpNet>,
    /// `None` uses the database's time.
    pub clock: Option<TimeSource>,
}

impl Config {
    /// Returns the full URL of a Belfry page. `path` starts with a slash.
    fn link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.as_str().trim_end_matches('/'))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Open(#[from] store::OpenError),
    #[error("cannot read the database")]
    Read(#[from] store::Error),
    #[error("cannot load what the database holds")]
    Load(#[from] Problem),
    #[error("the secret key is not the one that this database was encrypted with")]
    WrongKey,
}

/// A handle that is cheap to clone. It works for one organisation: the default one, until [`Engine::of`] gives another.
#[derive(Clone)]
pub struct Engine {
    parts: Arc<Parts>,
    store: Store,
}

pub struct Parts {
    config: Config,
    vault: Vault,
    clock: Clock,
    catalogue: CatalogueCache,
    intake: Intake,
    journal: Journal,
    metrics: Metrics,
    prune_cursor: std::sync::Mutex<PruneCursor>,
    /// The organisation that each expander served last: the urgent one, and the other.
    last_expanded: [AtomicI64; 2],
    log_is_clean: AtomicBool,
    wake: Wakers,
    streams: Streams,
    requests: Requests,
    attachments: AttachmentCache,
    /// The syncs and the checks for hand-ins that this node is running.
    syncs: tokio_util::task::TaskTracker,
    checks: tokio_util::task::TaskTracker,
}

impl std::ops::Deref for Engine {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

impl Engine {
    /// Migrates the database, and installs any missing built-in scenarios.
    #[crate::boxed]
    pub async fn open(config: Config) -> std::result::Result<Self, StartError> {
        let store = Store::open(&config.database).await?;
        let (vault, clock) = (Vault::open(&store, &config.secret_key).await?, Clock::new(config.clock.clone()));
        clock.follow_database(&store).await?;
        let streams = Streams::with_limit(config.most_streams);
        let (catalogue, intake, journal, metrics, prune_cursor, last_expanded, log_is_clean, wake, syncs, checks) =
            Default::default();
        let parts = Parts {
            config,
            vault,
            clock,
            catalogue,
            intake,
            journal,
            metrics,
            prune_cursor,
            last_expanded,
            log_is_clean,
            wake,
            streams,
            requests: Requests::default(),
            attachments: AttachmentCache::default(),
            syncs,
            checks,
        };
        let engine = Self { parts: Arc::new(parts), store };
        engine.move_addresses().await?;
        engine.install_built_ins().await?;
        engine.refresh_catalogue().await?;
        Ok(engine)
    }

    /// The handle for the caller's organisation. An operation refuses a caller of any other.
    pub fn of(&self, caller: &Caller) -> Self {
        self.within(caller.organisation)
    }

    fn within(&self, organisation: OrganisationId) -> Self {
        Self { parts: self.parts.clone(), store: self.store.within(organisation) }
    }

    /// For a transaction that holds the events of several organisations.
    fn spanning(&self) -> Self {
        Self { parts: self.parts.clone(), store: self.store.spanning() }
    }

    fn organisation_id(&self) -> OrganisationId {
        self.store.organisation()
    }

    #[crate::boxed]
    pub async fn close(&self) {
        self.store_journal().await;
        self.store.close().await;
    }

    /// Whether the database responds.
    #[crate::boxed]
    pub async fn is_ready(&self) -> bool {
        matches!(tokio::time::timeout(READY_WITHIN, self.refresh_catalogue()).await, Ok(Ok(_)))
    }

    pub fn public_url(&self) -> &Url {
        &self.config.public_url
    }

    pub fn link(&self, path: &str) -> String {
        self.config.link(path)
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }
}
