//! An organisation's settings.

use domain::brand::{Brand, LOGOS};
use domain::category::Categories;
use domain::view::install::Choices;
use domain::{Channel, Fault, Language, Locale, Period};
use jiff::tz::TimeZone;
use phonenumber::country;
use render::Layout;
use std::collections::BTreeMap;
use std::sync::Arc;
use store::Reader;

use super::embedding::load_embedding;
use super::{Embedding, no_longer_valid};
use crate::{Config, Engine, Result, Vault, phone_region, time_zone, zone_name};

pub(crate) const CHOICES: &str = "choices";

pub(crate) const BRAND: &str = "brand";

pub(crate) const CATEGORIES: &str = "categories";
pub(crate) const QUOTAS: &str = "daily_quotas";
pub(crate) const INBOX_SIGN_IN: &str = "inbox_sign_in";
pub(crate) const DEMO: &str = "demo";

/// One school year, plus a margin for looking back at its start.
const HISTORY_KEPT_FOR: Period = Period::days(400);

/// Settings given to the process. They override the default organisation's.
#[derive(Clone, Default)]
pub struct Overrides {
    pub locale: Option<Locale>,
    pub time_zone: Option<TimeZone>,
    pub phone_region: Option<country::Id>,
    pub self_approval: Option<bool>,
    /// How long the history is kept. It also applies to each other organisation that has not chosen its own.
    pub retention: Option<Period>,
}

pub(crate) struct Settings {
    /// The default for recipients who have no locale. `zone` is the default time zone.
    pub locale: Locale,
    pub zone: TimeZone,
    /// For phones without a country code.
    pub phone_region: Option<country::Id>,
    /// An author may approve their own version.
    pub self_approval: bool,
    /// The languages in which it writes. Empty if it has not chosen.
    pub languages: Vec<Locale>,
    pub retention: Period,
    pub requires_second_factor: bool,
    pub categories: Categories,
    pub quotas: BTreeMap<Channel, u32>,
    pub brand: Brand,
    pub inherits_brand: bool,
    pub layout: Arc<Layout>,
    pub embedding: Arc<Embedding>,
    pub demo: bool,
    /// A code that is sent to an address opens the inbox.
    pub inbox_sign_in: bool,
    /// Stands for a message's link in what staff see, and is as long as a real one.
    pub hidden_item_url: String,
}

pub(crate) fn brand_named(name: &str) -> Brand {
    Brand { name: name.to_owned(), ..Brand::default() }
}

impl Engine {
    /// For users who have not chosen a language.
    pub fn default_language(&self) -> Language {
        self.catalogue().settings.locale.language()
    }
}

#[derive(Default)]
pub(super) struct StoredSettings {
    choices: Choices,
    brand: Option<(Brand, Arc<Layout>)>,
    categories: Categories,
    quotas: BTreeMap<Channel, u32>,
    embedding: Arc<Embedding>,
    demo: bool,
    inbox_sign_in: bool,
}

#[crate::boxed]
pub(super) async fn load_settings(vault: &Vault, config: &Config, db: &mut Reader) -> Result<StoredSettings> {
    let brand: Option<Brand> = store::settings::setting(db, BRAND).await?;
    let layout = brand.as_ref().map(|brand| mail_layout(config, brand).map(Arc::new)).transpose();
    Ok(StoredSettings {
        choices: store::settings::setting(db, CHOICES).await?.unwrap_or_default(),
        brand: brand.zip(layout.map_err(|_| no_longer_valid("setting", BRAND))?),
        categories: store::settings::setting(db, CATEGORIES).await?.unwrap_or_default(),
        quotas: store::settings::setting(db, QUOTAS).await?.unwrap_or_default(),
        embedding: Arc::new(load_embedding(vault, db).await?),
        inbox_sign_in: store::settings::setting(db, INBOX_SIGN_IN).await?.unwrap_or(true),
        demo: store::settings::setting(db, DEMO).await?.unwrap_or(false),
    })
}

impl Settings {
    /// `default` is `None` for the default organisation itself.
    pub(super) fn new(config: &Config, stored: &StoredSettings, default: Option<&Self>) -> Self {
        let chosen = &stored.choices;
        let given = if default.is_none() { config.overrides.clone() } else { Overrides::default() };
        let (brand, layout) = stored.brand.clone().unwrap_or_else(|| match default {
            Some(default) => {
                (Brand { sender_name: None, reply_to: None, ..default.brand.clone() }, default.layout.clone())
            }
            None => (brand_named("Belfry"), Arc::new(Layout::new(&brand_named("Belfry")).expect("a name is enough"))),
        });
        // The inherited templates may be in the default organisation's categories.
        let mut categories = default.map(|default| default.categories.clone()).unwrap_or_default();
        categories.names.extend(stored.categories.names.clone());

        Self {
            locale: given.locale.unwrap_or_else(|| chosen.locale.clone()),
            zone: given.time_zone.or_else(|| time_zone(&chosen.time_zone).ok()).unwrap_or(TimeZone::UTC),
            phone_region: given.phone_region.or_else(|| phone_region(&chosen.phone_region).ok()),
            self_approval: given.self_approval.unwrap_or(chosen.self_approval),
            languages: chosen.languages.clone(),
            retention: given.retention.or(chosen.retention).or(config.overrides.retention).unwrap_or(HISTORY_KEPT_FOR),
            requires_second_factor: chosen.requires_second_factor,
            quotas: stored.quotas.clone(),
            inbox_sign_in: stored.inbox_sign_in,
            hidden_item_url: config.link(&format!("/m/{}", "0".repeat(24))),
            inherits_brand: default.is_some() && stored.brand.is_none(),
            embedding: stored.embedding.clone(),
            demo: default.map_or(stored.demo, |default| default.demo),
            categories,
            brand,
            layout,
        }
    }

    /// The choices as they are in force.
    pub fn choices(&self) -> Choices {
        Choices {
            locale: self.locale.clone(),
            time_zone: zone_name(&self.zone),
            phone_region: self.phone_region.map(|region| region.as_ref().to_owned()).unwrap_or_default(),
            self_approval: self.self_approval,
            languages: self.languages.clone(),
            retention: Some(self.retention),
            requires_second_factor: self.requires_second_factor,
        }
    }
}

/// An uploaded logo is stored as a path, so that it still works when the public URL changes.
pub(crate) fn mail_layout(config: &Config, brand: &Brand) -> std::result::Result<Layout, Vec<Fault>> {
    let served = uploaded_logo(brand).map(|name| config.link(&format!("{LOGOS}{name}")));
    Layout::new(&Brand { logo_url: served.or_else(|| brand.logo_url.clone()), ..brand.clone() })
}

pub(crate) fn uploaded_logo(brand: &Brand) -> Option<&str> {
    brand.logo_url.as_ref()?.strip_prefix(LOGOS)
}
