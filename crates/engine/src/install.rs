//! The install's own settings, and its first run.

mod brand;
mod embedding;
mod first_steps;
mod logo;
mod settings;

use domain::access::{Actor, AuditAction, Permission, Role};
use domain::brand::Brand;
use domain::id::check_name;
use domain::request::Faults;
use domain::view::access::{SetUp, Welcome};
use domain::view::install::Choices;
use domain::{Language, Locale, Period, Phrase, Problem, ProblemCode};
use jiff::tz::TimeZone;
use phonenumber::country;
use render::Layout;
use store::Reader;

use crate::access::{Caller, SessionOwner};
use crate::catalogue::unusable;
use crate::vault::Purpose;
use crate::{Engine, Result, phone_region, time_zone};

const CHOICES: &str = "choices";
const BRAND: &str = "brand";
const DEMO: &str = "demo";

/// Settings given to the process. They win over those chosen at set-up.
#[derive(Clone, Default)]
pub struct Overrides {
    pub locale: Option<Locale>,
    pub time_zone: Option<TimeZone>,
    pub phone_region: Option<country::Id>,
    pub self_approval: Option<bool>,
    /// How long the history is kept.
    pub retention: Option<Period>,
}

pub(crate) struct Install {
    /// For recipients who have none, as is the zone.
    pub locale: Locale,
    pub zone: TimeZone,
    /// For phones without a country code.
    pub phone_region: Option<country::Id>,
    /// An author may approve their own version.
    pub self_approval: bool,
    pub brand: Brand,
    pub layout: Layout,
    pub embedding: embedding::Embedding,
    pub demo: bool,
}

impl Engine {
    #[crate::boxed]
    pub(crate) async fn load_install(&self, db: &mut Reader) -> Result<Install> {
        let chosen: Choices = store::catalogue::setting(db, CHOICES).await?.unwrap_or_default();
        let brand = store::catalogue::setting(db, BRAND).await?.unwrap_or_else(|| brand_named("Belfry"));
        let given = self.config.overrides.clone();
        Ok(Install {
            locale: given.locale.unwrap_or(chosen.locale),
            zone: given.time_zone.or_else(|| time_zone(&chosen.time_zone).ok()).unwrap_or(TimeZone::UTC),
            phone_region: given.phone_region.or_else(|| phone_region(&chosen.phone_region).ok()),
            self_approval: given.self_approval.unwrap_or(chosen.self_approval),
            layout: self.layout(&brand).map_err(|_| unusable("setting", BRAND))?,
            brand,
            embedding: self.load_embedding(db).await?,
            demo: store::catalogue::setting(db, DEMO).await?.unwrap_or(false),
        })
    }

    /// For whoever has not said which they want.
    pub fn default_language(&self) -> Language {
        self.catalogue().install.locale.language()
    }

    #[crate::boxed]
    pub async fn welcome(&self) -> Result<Welcome> {
        let language = self.refresh_catalogue().await?.install.locale.language();
        Ok(Welcome { needs_set_up: !store::access::staff::any(&mut self.store.reader()).await?, language })
    }

    /// Every node gives the same one, and it works only while there is no staff.
    pub fn set_up_token(&self, caller: &Caller) -> Result<String> {
        caller.require(Permission::ManageAccess)?;
        Ok(hex::encode(self.vault.hash(Purpose::SetUpToken, "")))
    }

    /// Makes the first administrator and keeps their choices.
    #[crate::boxed]
    pub async fn set_up(&self, form: SetUp) -> Result<SessionOwner> {
        // Comparing keyed hashes gives away nothing by its timing.
        let hashed = |token: &str| self.vault.hash(Purpose::SetUpToken, token);
        if form.token.expose().is_empty() || hashed(form.token.expose()) != hashed(&hex::encode(hashed(""))) {
            return Err(Problem::new(ProblemCode::Forbidden, Phrase::new("problem-set-up-link")));
        }
        let mut faults = Faults::default();
        let brand = brand_named(form.organisation.trim());
        faults.check("/organisation", check_name(&brand.name));
        let choices = Choices {
            locale: form.language.into(),
            time_zone: form.time_zone,
            phone_region: form.phone_region,
            self_approval: form.self_approval,
        };
        let choices = settings::normalise(choices, &mut faults);
        let staff = self.new_staff(&form.email, Some(&form.password), &[Role::Admin], faults).await?;
        let now = self.now();
        let id = transact!(self, |tx| {
            store::catalogue::revise(tx).await?;
            let done_before = || Problem::conflict(Phrase::new("problem-set-up-done"));
            if store::access::staff::any(tx).await? {
                return Err(done_before());
            }
            let id = store::access::staff::add(tx, &staff, now).await?.ok_or_else(done_before)?;
            store::access::staff::note_sign_in(tx, id, now).await?;
            store::catalogue::set(tx, CHOICES, &choices).await?;
            store::catalogue::set(tx, BRAND, &brand).await?;
            store::access::audit::add(tx, now, Actor::Staff(id), AuditAction::InstallSetUp, "").await?;
            Ok(id)
        })?;
        self.refresh_catalogue().await?;
        Ok(SessionOwner::staff(id))
    }

    /// The brand, if this install holds sample data.
    pub fn demo_brand(&self) -> Option<Brand> {
        let install = &self.catalogue().install;
        install.demo.then(|| install.brand.clone())
    }

    /// Gives an empty install over to sample data. Answers `false` if it already has been.
    #[crate::boxed]
    pub async fn begin_demo(&self, caller: &Caller) -> Result<bool> {
        caller.require(Permission::ManageAccess)?;
        transact!(self, |tx| {
            store::catalogue::revise(tx).await?;
            if store::catalogue::setting(tx, DEMO).await? == Some(true) {
                return Ok(false);
            }
            if store::catalogue::is_in_use(tx).await? {
                return Err(Problem::conflict(Phrase::new("problem-demo-real-data")));
            }
            store::catalogue::set(tx, DEMO, &true).await?;
            Ok(true)
        })
    }
}

fn brand_named(name: &str) -> Brand {
    Brand { name: name.to_owned(), ..Brand::default() }
}
