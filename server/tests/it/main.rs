//! Belfry as its callers meet it: over HTTP, on both databases.

mod harness;
mod templates;

mod built_ins;
mod decisions;
mod events;
mod history;
mod inbox;
mod lanes;
mod locales;
mod mail;
mod openapi;
mod provider_settings;
mod recipients;
mod scopes;
