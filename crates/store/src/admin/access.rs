//! Staff accounts, API keys, sessions and the audit log.

pub mod audit;
pub mod keys;
pub mod roles;
pub mod sessions;
pub mod staff;
