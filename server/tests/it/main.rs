//! Belfry as its callers meet it: over HTTP, on both databases.

mod browser;
mod harness;

mod access_rules;
mod brand;
mod built_ins;
mod decisions;
mod events;
mod history;
mod inbox;
mod keys;
mod lanes;
mod locales;
mod mail;
mod openapi;
mod provider_settings;
mod recipients;
mod scenarios;
mod scopes;
mod settings;
mod staff;
mod templates;
mod transfer;
