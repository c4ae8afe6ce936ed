//! What staff manage: organisations, templates, scenarios, providers, staff, keys and settings.

mod actions;
mod audit_log;
mod authentication;
mod built_ins;
mod install;
mod jwt;
mod keys;
mod organisations;
mod pauses;
mod providers;
mod scenarios;
mod sending;
mod sessions;
mod staff;
mod templates;
mod test_letter;
mod tokens;
pub mod transfer;
mod webhooks;

pub use authentication::Credential;
pub(crate) use install::embedding::reseal_signing_secret;
pub(crate) use sending::Backlog;
pub use sessions::SessionOwner;
pub(crate) use staff::roles::write_roles;
pub(crate) use staff::sign_in::count_try;
pub use staff::single_sign_on::{ProviderClaims, ProviderRole};
