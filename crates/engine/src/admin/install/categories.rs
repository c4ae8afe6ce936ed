//! The categories that an organisation has added or renamed.

use domain::category::Categories;
use domain::template::Category;
use domain::{AuditAction, Loose, Permission, Phrase};

use crate::catalogue::CATEGORIES;
use crate::{Caller, Engine, Result, audit};

impl Engine {
    /// The built-in categories, and then the organisation's own.
    pub fn categories(&self) -> Vec<Category> {
        self.catalogue().settings.categories.all()
    }

    /// Without those that it inherits.
    #[crate::boxed]
    pub async fn own_categories(&self, caller: &Caller) -> Result<Categories> {
        self.require(caller, Permission::ReadContent)?;
        Ok(store::settings::setting(&mut self.store.reader(), CATEGORIES).await?.unwrap_or_default())
    }

    /// A category stays while a live template is in it, because learners could no longer opt out of those messages.
    #[crate::boxed]
    pub async fn save_categories(&self, caller: &Caller, categories: Loose<Categories>) -> Result<Categories> {
        let (actor, catalogue) = (self.require(caller, Permission::ManageSettings)?, self.catalogue());
        let Loose { value: categories, mut faults } = categories;
        categories.check(&mut faults);
        let own = self.own_categories(caller).await?.names.into_keys();
        for removed in own.filter(|old| matches!(old, Category::Own(_)) && !categories.names.contains_key(old)) {
            let mut templates = catalogue.with_heirs().flat_map(|one| one.templates.iter());
            if let Some((code, _)) = templates.find(|(_, live)| live.value.source().category == removed) {
                faults.add("/names", Phrase::new("fault-category-in-use").with("category", removed).with("code", code));
            }
        }
        faults.into_result()?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            store::settings::set(tx, CATEGORIES, &categories).await?;
            audit(tx, self.now(), actor, AuditAction::SettingsChanged, CATEGORIES).await
        })?;
        Ok(categories)
    }
}
