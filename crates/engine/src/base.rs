//! What every other module uses: the caller, the clock, the vault, the journal and wake-ups.

mod caller;
mod clock;
pub(crate) mod csv_file;
pub(crate) mod cursor;
mod incidents;
mod isolation;
mod journal;
pub(crate) mod paging;
mod rates;
mod regions;
pub(crate) mod spreadsheets;
pub(crate) mod vault;
mod wake;

pub use caller::{Caller, unknown_credential};
pub(crate) use caller::{Grant, Identity, actor_names, audit, forbidden, unauthorized};
pub use clock::TimeSource;
pub(crate) use clock::{Clock, machine_time};
pub(crate) use incidents::{Incident, Tally, count_incidents, raise_alerts};
pub(crate) use isolation::{RETRY_AFTER, is_permanent_error, isolate, unless_unreadable};
pub(crate) use journal::Journal;
pub use journal::calls::Exchange;
pub(crate) use journal::refusals::{RefusalContext, UNKNOWN};
pub(crate) use journal::sums::{Sums, start_of};
pub use rates::RequestRates;
pub(crate) use rates::Requests;
pub(crate) use regions::zone_name;
pub use regions::{phone_region, time_zone, time_zones};
pub use vault::SecretKey;
pub(crate) use vault::{Purpose, Resealed, Vault, random_token};
pub(crate) use wake::{BACKOFF_AFTER_FAILURE, Lanes, POLL, Wakers};
