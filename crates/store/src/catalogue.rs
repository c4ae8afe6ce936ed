//! What a node keeps in memory: organisations, settings, templates, scenarios and providers.

pub mod logos;
pub mod organisations;
pub mod pauses;
pub mod providers;
pub mod scenarios;
pub mod settings;
pub mod templates;
