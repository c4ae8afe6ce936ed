//! The pure rules that decide what happens to a delivery, and its statuses.

pub mod backoff;
pub mod cap;
pub mod decide;
pub mod history;
pub mod progress;
pub mod usage;
