//! The console's server functions and the learner's pages: over HTTP, on both databases.

mod browser;
#[allow(dead_code, reason = "the API's tests use the rest")]
#[path = "../../../crates/api/tests/it/families.rs"]
mod families;
#[allow(dead_code, reason = "the API's tests use the rest")]
#[path = "../../../crates/api/tests/it/harness.rs"]
mod harness;
#[allow(dead_code, reason = "the API's tests use the rest")]
#[path = "../../../crates/api/tests/it/learners.rs"]
mod learners;
#[allow(dead_code, reason = "the API's tests use the rest")]
#[path = "../../../crates/api/tests/it/vendors.rs"]
mod vendors;

mod access_rules;
mod accounts;
mod addresses;
mod answers;
mod approvals;
mod attachments;
mod bounces;
mod brand;
mod call_log;
mod choices;
mod digests;
mod embedding;
mod emergencies;
mod erasure;
mod explanations;
mod family_rosters;
mod inbox;
mod inbox_pages;
mod inbox_sign_in;
mod invitations;
mod isolation;
mod item_links;
mod keys;
mod letters;
mod lookup;
mod monitoring;
mod plans;
mod preferences;
mod provider_settings;
mod push;
mod reach;
mod repeats;
mod resending;
mod rosters;
mod settings;
mod staff;
mod support_topics;
mod teachers;
mod templates;
mod transfer;
mod unreadable;
mod unsubscribing;

use belfry::router;
