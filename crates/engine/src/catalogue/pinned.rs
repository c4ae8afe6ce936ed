//! Caches the template versions and scenario revisions that events have pinned. They never change.

use domain::OrganisationId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use store::events::EventRow;

use domain::Code;
use domain::scenario::Scenario;
use render::Template;
use store::Reader;

use super::no_longer_valid;
use crate::Result;

#[derive(Default)]
pub(crate) struct Pinned {
    templates: Cache<Template>,
    scenarios: Cache<Scenario>,
}

struct Cache<T>(Mutex<HashMap<(OrganisationId, Code, u32), Arc<T>>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Cache<T> {
    async fn get_or_load(
        &self,
        key: (OrganisationId, Code, u32),
        load: impl Future<Output = Result<T>>,
    ) -> Result<Arc<T>> {
        if let Some(cached) = self.0.lock().expect("no holder panics").get(&key) {
            return Ok(cached.clone());
        }
        let loaded = Arc::new(load.await?);
        self.0.lock().expect("no holder panics").insert(key, loaded.clone());
        Ok(loaded)
    }
}

impl Pinned {
    #[crate::boxed]
    pub async fn template(
        &self,
        db: &mut Reader,
        owner: OrganisationId,
        code: &Code,
        version: u32,
    ) -> Result<Arc<Template>> {
        let load = async {
            Template::compile(store::templates::source_of(db, owner, code, version).await?)
                .map_err(|_| no_longer_valid("template", code))
        };
        self.templates.get_or_load((owner, code.clone(), version), load).await
    }

    #[crate::boxed]
    pub async fn scenario(&self, db: &mut Reader, event: &EventRow) -> Result<Arc<Scenario>> {
        let (owner, code, revision) = (event.scenario_owner, &event.scenario, event.scenario_revision);
        let load = async { Ok(store::scenarios::revision(db, owner, code, revision).await?.policy.0) };
        let scenario = self.scenarios.get_or_load((owner, code.clone(), revision), load).await?;
        Ok(match event {
            EventRow { is_emergency: true, .. } => Arc::new(scenario.for_an_emergency()),
            EventRow { is_letter: true, .. } => Arc::new(scenario.for_a_letter()),
            _ => scenario,
        })
    }
}
