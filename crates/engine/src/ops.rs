//! Alerts, metrics, retention, maintenance, and the registry of chores.

mod alerts;
mod analyser;
mod chores;
pub mod maintenance;
mod metrics;
mod nodes;
mod organisations;
mod overview;
mod retention;
mod sweeper;

pub(crate) use metrics::Metrics;
pub(crate) use retention::PruneCursor;

mod home;
