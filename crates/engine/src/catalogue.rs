//! A node's read-only snapshot of each organisation's keys, scenarios, templates, providers and settings,
//! and the code that loads it.

mod coverage;
mod embedding;
mod keys;
mod organisation;
mod permissions;
mod pinned;
mod place;
mod provider;
mod settings;
mod snapshot;
mod webhook;

pub(crate) use coverage::{FormerProvider, region_of};
pub(crate) use embedding::{Embedding, ORIGINS, PREVIOUS_WORKS_FOR, SIGNING, Signing, load_signing};
pub(crate) use keys::Key;
pub(crate) use organisation::{Organisation, inherited, no_organisation};
pub(crate) use provider::{Provider, find_provider, networks, no_provider};
pub use settings::Overrides;
pub(crate) use settings::{
    BRAND, CATEGORIES, CHOICES, DEMO, INBOX_SIGN_IN, QUOTAS, Settings, brand_named, mail_layout, uploaded_logo,
};
pub(crate) use snapshot::{Catalogue, CatalogueCache, no_longer_valid};
pub(crate) use webhook::{Webhook, WebhookSettings};
