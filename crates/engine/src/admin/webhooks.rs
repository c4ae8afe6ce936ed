//! Webhooks: the platform's endpoints, which receive the results of its messages.

mod log;

use std::sync::Arc;

use channels::WebhookEndpoint;
use domain::wire::webhook::{WebhookMessageStatus, WebhookRequest, WebhookTopic};
use domain::wire::{Page, Stored, webhook as wire};
use domain::{AuditAction, Code, Loose, Period, Permission, Phrase, Problem};
use store::Store;

use crate::catalogue::{Catalogue, Webhook, WebhookSettings};
use crate::{Caller, Config, Engine, Purpose, Result, audit};

/// Each webhook adds a row for every delivery that is reported to it.
const MOST_WEBHOOKS: usize = 20;
/// Time for the platform to deploy a new secret.
const PREVIOUS_SIGNS_FOR: Period = Period::days(1);

impl Engine {
    #[crate::boxed]
    pub async fn webhooks(&self, caller: &Caller) -> Result<Page<wire::Webhook>> {
        self.require(caller, Permission::ManageProviders)?;
        let mut items = Vec::new();
        for webhook in self.catalogue().webhooks() {
            items.push(describe_webhook(&self.store, webhook).await?);
        }
        Ok(Page { items, next: None })
    }

    #[crate::boxed]
    pub async fn webhook(&self, caller: &Caller, name: &Code) -> Result<wire::Webhook> {
        self.require(caller, Permission::ManageProviders)?;
        describe_webhook(&self.store, &*find_webhook(&self.catalogue(), name)?).await
    }

    #[crate::boxed]
    pub async fn save_webhook(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<WebhookRequest>,
    ) -> Result<Stored<wire::Webhook>> {
        self.write_webhook(caller, name, request, false).await
    }

    /// For the console's form, where an existing name is an error and must not replace that webhook.
    #[crate::boxed]
    pub async fn add_webhook(
        &self,
        caller: &Caller,
        name: &str,
        mut request: Loose<WebhookRequest>,
    ) -> Result<wire::Webhook> {
        self.require(caller, Permission::ManageProviders)?;
        let name: Code = request.faults.check("/name", name.trim().parse()).unwrap_or_default();
        if find_webhook(&self.catalogue(), &name).is_ok() {
            request.faults.add("/name", Phrase::new("fault-taken"));
        }
        Ok(self.write_webhook(caller, &name, request, true).await?.value)
    }

    async fn write_webhook(
        &self,
        caller: &Caller,
        name: &Code,
        request: Loose<WebhookRequest>,
        must_be_new: bool,
    ) -> Result<Stored<wire::Webhook>> {
        let (actor, now) = (self.require(caller, Permission::ManageProviders)?, self.now());
        let (request, topics) = check_webhook(&self.config, request)?;
        let (created, made) = transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let all = store::webhooks::all(tx).await?;
            let row = all.iter().find(|row| row.name == *name);
            if must_be_new && row.is_some() {
                return Err(Problem::invalid_at("/name", Phrase::new("fault-taken")));
            }
            let enabled = request.enabled.or(row.map(|row| row.enabled)).unwrap_or(true);
            let old = row.map(|row| row.sealed_settings.clone());
            let old: Option<WebhookSettings> = self.vault.unseal_optional(Purpose::Webhook, &old)?;
            if old.is_none() && all.len() >= MOST_WEBHOOKS {
                return Err(Problem::conflict(Phrase::new("problem-too-many-webhooks").count("max", MOST_WEBHOOKS)));
            }
            let created = old.is_none();
            let topics = old.as_ref().filter(|_| request.topics.is_none()).map_or(&topics, |old| &old.topics).clone();
            let kept = old.as_ref().filter(|_| !request.renew_secret).map(|old| &old.secret);
            let chosen = request.secret.as_ref().or(kept).cloned();
            let secret = chosen.clone().unwrap_or_else(WebhookEndpoint::make_secret);
            let previous = old.as_ref().and_then(|old| match old.secret == secret {
                true => old.previous.clone(),
                false => Some((old.secret.clone(), now + PREVIOUS_SIGNS_FOR)),
            });
            let settings = WebhookSettings { url: request.url.trim().to_owned(), topics, secret, previous };
            let sealed = self.vault.seal(Purpose::Webhook, &settings);
            let unchanged = row.filter(|row| row.enabled == enabled && old.as_ref() == Some(&settings));
            store::webhooks::save(tx, name, &sealed, enabled, unchanged.map_or(now, |row| row.updated_at)).await?;
            audit(tx, now, actor, AuditAction::WebhookSaved, name).await?;
            Ok((created, chosen.is_none().then_some(settings.secret)))
        })?;
        self.refresh_catalogue().await?;
        Ok(Stored { value: wire::Webhook { secret: made, ..self.webhook(caller, name).await? }, created })
    }

    #[crate::boxed]
    pub async fn delete_webhook(&self, caller: &Caller, name: &Code) -> Result<()> {
        let (actor, webhook) =
            (self.require(caller, Permission::ManageProviders)?, find_webhook(&self.catalogue(), name)?);
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            store::webhooks::delete(tx, webhook.row.id).await?;
            audit(tx, self.now(), actor, AuditAction::WebhookDeleted, name).await
        })
    }
}

fn check_webhook(config: &Config, request: Loose<WebhookRequest>) -> Result<(WebhookRequest, Vec<WebhookTopic>)> {
    let Loose { value: request, mut faults } = request;
    let endpoint = faults.check("/url", WebhookEndpoint::new(&request.url, &config.webhook_networks));
    if endpoint.is_some_and(|endpoint| endpoint.check_address().is_err()) {
        faults.add("/url", Phrase::new("fault-private-address"));
    }
    faults.check("/secret", request.secret.as_ref().map_or(Ok(()), WebhookEndpoint::check_secret));
    let wanted = |topic: &WebhookTopic| request.topics.as_ref().is_none_or(|topics| topics.contains(topic));
    let topics = Vec::from_iter(WebhookTopic::ALL.iter().copied().filter(wanted));
    if topics.is_empty() {
        faults.add("/topics", Phrase::new("fault-choose-one"));
    }
    faults.into_result().map(|()| (request, topics))
}

fn find_webhook(catalogue: &Catalogue, name: &Code) -> Result<Arc<Webhook>> {
    let found = catalogue.webhooks().iter().find(|webhook| webhook.row.name == *name).cloned();
    found.ok_or_else(|| Problem::not_found(Phrase::new("problem-no-webhook").with("name", name)))
}

async fn describe_webhook(store: &Store, Webhook { row, settings, .. }: &Webhook) -> Result<wire::Webhook> {
    let unsent = store::webhooks::messages::count_unsent(&mut store.reader(), row.id).await?;
    let count = |wanted| unsent.iter().find(|(status, _)| *status == wanted).map_or(0, |(_, count)| *count);
    Ok(wire::Webhook {
        name: row.name.clone(),
        url: settings.url.clone(),
        topics: settings.topics.clone(),
        enabled: row.enabled,
        secret: None,
        queued: count(WebhookMessageStatus::Queued),
        dead: count(WebhookMessageStatus::Dead),
        updated_at: row.updated_at,
    })
}
