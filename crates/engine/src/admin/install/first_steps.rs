//! The checklist that guides a new administrator from set-up to the first real message.

use domain::Permission;
use domain::view::install::{FirstStep, FirstSteps};
use serde_json::json;

use crate::admin::scenarios::curl::{TEST_RECIPIENT, curl_posting};
use crate::{Caller, Engine, Result};

const HIDDEN: &str = "first_steps_hidden";

impl Engine {
    /// Returns `None` if the checklist is hidden, or if this is a demo install.
    #[crate::boxed]
    pub async fn first_steps(&self, caller: &Caller) -> Result<Option<FirstSteps>> {
        self.require(caller, Permission::ManageSettings)?;
        let (catalogue, db) = (self.catalogue(), &mut self.store.reader());
        if catalogue.settings.demo || store::settings::setting(db, HIDDEN).await?.unwrap_or(false) {
            return Ok(None);
        }
        let mut done = Vec::new();
        for &step in FirstStep::ALL {
            let is_done = match step {
                FirstStep::Provider => catalogue
                    .providers
                    .iter()
                    .any(|provider| !provider.is_sandbox() && provider.adapter.browser_key().is_none()),
                FirstStep::Roster => self.count_recipients(caller).await? > 0,
                FirstStep::Key => self.keys(caller).await?.iter().any(|key| !key.revoked),
                FirstStep::Event => store::events::any_by_a_service(db).await?,
                FirstStep::Sent => store::deliveries::any_really_sent_lately(db).await?,
                FirstStep::Alerts => !store::alerts::targets::all(db).await?.is_empty(),
            };
            done.extend(is_done.then_some(step));
        }
        let recipient = json!({"id": TEST_RECIPIENT, "email": self.viewer(caller).await?.email});
        let event = json!({"scenario": "certificate.issued", "recipients": [recipient],
                           "variables": {"certificate_name": "Belfry"}});
        Ok(Some(FirstSteps { done, curl: curl_posting(&self.config, &event) }))
    }

    #[crate::boxed]
    pub async fn hide_first_steps(&self, caller: &Caller) -> Result<()> {
        self.require(caller, Permission::ManageSettings)?;
        transact!(self, |tx| Ok(store::settings::set(tx, HIDDEN, &true).await?))
    }
}
