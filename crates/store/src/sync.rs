//! Connectors, and what each has read from its source.

pub mod connectors;
pub mod synced;
