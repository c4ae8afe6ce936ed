//! The install's own settings, and its first run.

mod brand;
mod categories;
pub(super) mod embedding;
mod first_steps;
mod logo;
pub(super) mod settings;

use domain::brand::Brand;
use domain::view::access::{SetUp, Welcome};
use domain::view::install::Choices;
use domain::{Actor, AuditAction, Faults, OrganisationId, Permission, Phrase, Problem, ProblemCode, Role, check_name};
use store::Json;
use store::access::roles::RolesRow;

use super::SessionOwner;
use super::staff::new_staff;
use crate::catalogue::{BRAND, CHOICES, DEMO, brand_named};
use crate::{Caller, Engine, Purpose, Result};

impl Engine {
    #[crate::boxed]
    pub async fn welcome(&self) -> Result<Welcome> {
        let language = self.refresh_catalogue().await?.settings.locale.language();
        let needs_set_up = !store::access::staff::any(&mut self.store.reader()).await?;
        Ok(Welcome { needs_set_up, language, can_mail: self.can_mail_a_reset() })
    }

    /// The token is the same on every node, and works only while no staff account exists.
    pub fn set_up_token(&self, caller: &Caller) -> Result<String> {
        self.require(caller, Permission::ManageInstall)?;
        Ok(hex::encode(self.vault.hash(Purpose::SetUpToken, "")))
    }

    /// Creates the first administrator and saves the settings that they chose.
    #[crate::boxed]
    pub async fn set_up(&self, form: SetUp) -> Result<SessionOwner> {
        // Comparing keyed hashes prevents a timing attack.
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
            ..Choices::default()
        };
        let choices = settings::normalise(choices, &mut faults);
        let staff = new_staff(&self.vault, &form.email, Some(&form.password), faults).await?;
        let now = self.now();
        let id = transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let done_before = || Problem::conflict(Phrase::new("problem-set-up-done"));
            if store::access::staff::any(tx).await? {
                return Err(done_before());
            }
            let id = store::access::staff::add(tx, &staff, now).await?.ok_or_else(done_before)?;
            let roles = RolesRow {
                organisation: OrganisationId::DEFAULT,
                staff: id,
                roles: Json(vec![Role::Admin]),
                whole_install: true,
                ..RolesRow::default()
            };
            store::access::roles::save(tx, &roles).await?;
            store::access::staff::note_sign_in(tx, id, now).await?;
            store::settings::set(tx, CHOICES, &choices).await?;
            store::settings::set(tx, BRAND, &brand).await?;
            self.add_web_push(tx).await?;
            store::access::audit::add(tx, now, Actor::Staff(id), AuditAction::InstallSetUp, "").await?;
            Ok(id)
        })?;
        self.refresh_catalogue().await?;
        Ok(SessionOwner::staff(id, false))
    }

    /// Returns the brand if this is a demo install.
    pub fn demo_brand(&self) -> Option<Brand> {
        let install = &self.catalogue().settings;
        install.demo.then(|| install.brand.clone())
    }

    /// Marks an empty install as a demo. Returns `false` if it is already marked.
    #[crate::boxed]
    pub async fn begin_demo(&self, caller: &Caller) -> Result<bool> {
        self.require(caller, Permission::ManageInstall)?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            if store::settings::setting(tx, DEMO).await? == Some(true) {
                return Ok(false);
            }
            if store::settings::is_in_use(tx).await? {
                return Err(Problem::conflict(Phrase::new("problem-demo-real-data")));
            }
            store::settings::set(tx, DEMO, &true).await?;
            Ok(true)
        })
    }
}
