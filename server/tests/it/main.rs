//! Belfry as its callers meet it: over HTTP, on both databases.

mod browser;
mod harness;
mod vendors;

mod access_rules;
mod alerts;
mod brand;
mod built_ins;
mod callbacks;
mod cancellations;
mod caps;
mod deadline_model;
mod deadlines;
mod decisions;
mod doubt;
mod events;
mod failover;
mod groups;
mod history;
mod inbox;
mod keys;
mod lanes;
mod limits;
mod locales;
mod mail;
mod openapi;
mod provider_settings;
mod recipients;
mod rosters;
mod scenarios;
mod scopes;
mod settings;
mod staff;
mod templates;
mod transfer;
mod verification_codes;
