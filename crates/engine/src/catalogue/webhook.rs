//! A webhook with its decrypted settings and its endpoint.

use std::sync::Arc;

use channels::WebhookEndpoint;
use domain::wire::webhook::WebhookTopic;
use domain::{Secret, Time};
use serde::{Deserialize, Serialize};
use store::Reader;
use store::webhooks::WebhookRow;

use super::no_longer_valid;
use crate::{Config, Purpose, Result, Vault};

pub(crate) struct Webhook {
    pub row: WebhookRow,
    pub settings: WebhookSettings,
    pub endpoint: WebhookEndpoint,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct WebhookSettings {
    pub url: String,
    pub topics: Vec<WebhookTopic>,
    pub secret: Secret,
    /// The previous secret. Requests are also signed with it until the given time.
    pub previous: Option<(Secret, Time)>,
}

pub(super) async fn load_webhooks(vault: &Vault, config: &Config, db: &mut Reader) -> Result<Vec<Arc<Webhook>>> {
    let open = |row: WebhookRow| {
        let settings: WebhookSettings = vault.unseal(Purpose::Webhook, &row.sealed_settings)?;
        let endpoint = WebhookEndpoint::new(&settings.url, &config.webhook_networks);
        Ok(Arc::new(Webhook { endpoint: endpoint.map_err(|_| no_longer_valid("webhook", &row.name))?, row, settings }))
    };
    store::webhooks::all(db).await?.into_iter().map(open).collect()
}
