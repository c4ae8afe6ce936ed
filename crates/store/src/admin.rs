//! Staff, API keys and console actions.

pub mod access;
pub mod actions;
pub mod approval_notices;
