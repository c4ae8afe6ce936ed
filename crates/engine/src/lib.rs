//! The operations that the API and the console share, and the dispatcher that sends what they accept.
//!
//! Every public operation is a method of [`Engine`] that takes a [`access::Caller`], checks its permission, and
//! owns its transaction. Nothing here knows HTTP.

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
            if runs == 5 || !result.as_ref().is_err_and(store::Error::lost_deadlock) {
                break result;
            }
        }
    }};
}

pub mod access;
mod alerts;
mod announcements;
pub mod calls;
mod cancellations;
mod catalogue;
mod deadlines;
mod deliveries;
mod dispatch;
mod events;
mod explanations;
mod groups;
mod history;
mod inbox;
mod install;
mod journal;
mod mending;
mod metrics;
mod pauses;
mod preferences;
mod providers;
mod reach;
mod recipients;
mod retention;
mod scenarios;
mod statistics;
mod suppressions;
mod tasks;
mod templates;
mod timeline;
pub mod transfer;
mod upcoming;
mod vault;
mod wake;

use std::sync::Arc;

// An optimised build compiles an `async fn` again in every unit that awaits it, and a boxed one only once.
use async_recursion::async_recursion as boxed;
use domain::{Period, Problem, Time};
pub use inbox::InboxStream;
pub use install::Overrides;
pub use phonenumber::country::Id as PhoneRegion;
pub use providers::VendorRequest;
pub use recipients::OpenRoster;
pub use recipients::normalise::{phone_region, time_zone, time_zones};
pub use render::page_theme;
pub use store::Location;
use store::Store;
use url::Url;
pub use vault::SecretKey;

pub type Result<T> = std::result::Result<T, Problem>;

/// The time is an input everywhere, so that tests jump ahead instead of sleeping.
pub type Clock = Arc<dyn Fn() -> Time + Send + Sync>;

#[derive(Clone)]
pub struct Config {
    pub database: Location,
    pub secret_key: SecretKey,
    pub public_url: Url,
    /// How long a claim holds without being renewed.
    pub lease: Period,
    pub overrides: Overrides,
    pub clock: Clock,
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

/// A cheap handle.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

pub struct Parts {
    config: Config,
    store: Store,
    vault: vault::Vault,
    catalogue: catalogue::Keeper,
    intake: events::Intake,
    journal: journal::Journal,
    metrics: metrics::Metrics,
    wake: wake::Bells,
    streams: inbox::Streams,
}

impl std::ops::Deref for Engine {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Engine {
    /// Migrates the database, and installs the built-in scenarios that it lacks.
    #[crate::boxed]
    pub async fn open(config: Config) -> std::result::Result<Self, StartError> {
        let store = Store::open(&config.database).await?;
        let vault = vault::Vault::open(&store, &config.secret_key).await?;
        let (catalogue, intake, journal, metrics, wake, streams) = Default::default();
        let engine = Self(Arc::new(Parts { config, store, vault, catalogue, intake, journal, metrics, wake, streams }));
        engine.install_built_ins().await?;
        engine.refresh_catalogue().await?;
        Ok(engine)
    }

    #[crate::boxed]
    pub async fn close(&self) {
        self.store_journal().await;
        self.store.close().await;
    }

    /// Whether the database answers.
    #[crate::boxed]
    pub async fn is_ready(&self) -> bool {
        self.refresh_catalogue().await.is_ok()
    }

    pub fn now(&self) -> Time {
        (self.config.clock)()
    }

    pub fn public_url(&self) -> &Url {
        &self.config.public_url
    }

    /// The address of one of Belfry's own pages. `path` starts with a slash.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url().as_str().trim_end_matches('/'))
    }
}

/// Runs pure work that is long enough to hold up an async thread.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Problem::internal())
}
