//! Events, deadlines and announcements.

pub mod announcements;
pub mod cancellations;
pub mod deadlines;
pub mod events;
pub mod expansions;
pub mod questions;
pub mod refusals;
pub mod refused_messages;

pub mod drafts;
