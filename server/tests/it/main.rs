//! Belfry as its callers meet it: over HTTP, on both databases.

mod harness;
mod templates;

mod events;
