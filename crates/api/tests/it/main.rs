//! Belfry's API as its callers meet it: over HTTP, on both databases.

#[allow(dead_code, reason = "the server's tests use the rest")]
mod families;
#[allow(dead_code, reason = "the server's tests use the rest")]
mod harness;
#[allow(dead_code, reason = "the server's tests use the rest")]
mod learners;
#[allow(dead_code, reason = "the server's tests use the rest")]
mod vendors;

mod alerts;
mod announcements;
mod broadcasts;
mod built_ins;
mod calendars;
mod callbacks;
mod cancellations;
mod canvas;
mod caps;
mod connectors;
mod deadline_changes;
mod deadline_model;
mod deadline_times;
mod deadlines;
mod decisions;
mod doubt;
mod eras;
mod events;
mod examples;
mod failover;
mod fallback_timing;
mod faults;
mod groups;
mod guardian_model;
mod guardians;
mod history;
mod inbox;
mod inbox_model;
mod inbox_streams;
mod lanes;
mod large_answers;
mod limits;
mod locales;
mod mail;
mod moodle;
mod oneroster;
mod openapi;
mod organisation_model;
mod organisations;
mod preferences;
mod provider_settings;
mod questions;
mod rates;
mod recipients;
mod refusal_model;
mod refusals;
mod retention;
mod scenarios;
mod scopes;
mod sources;
mod sync_model;
mod verification_codes;
mod webhooks;

fn router(engine: engine::Engine) -> axum::Router {
    api::router(engine, axum::Router::new())
}
