//! Reading a webhook's messages, sending them again, and testing it.

use domain::wire::provider::ConnectionTest;
use domain::wire::webhook::{Replayed, WebhookBody, WebhookMessage, WebhookMessageFilter, WebhookMessageStatus};
use domain::wire::{Page, page_size};
use domain::{AuditAction, Code, Loose, Permission, Phrase, Problem, WebhookMessageId};
use store::Store;
use store::webhooks::messages::{self, MessageRow};

use super::find_webhook;
use crate::delivery::outbox;
use crate::{Caller, Engine, Purpose, Result, Vault, audit, random_token};

const REPLAYED_AT_ONCE: u32 = 512;

impl Engine {
    #[crate::boxed]
    pub async fn webhook_messages(
        &self,
        caller: &Caller,
        name: &Code,
        filter: Loose<WebhookMessageFilter>,
    ) -> Result<Page<WebhookMessage>> {
        self.require(caller, Permission::ManageProviders)?;
        let (webhook, Loose { value: filter, mut faults }) = (find_webhook(&self.catalogue(), name)?, filter);
        let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
        faults.into_result()?;
        let rows = messages::page(&mut self.store.reader(), webhook.row.id, &filter, size + 1).await?;
        let Page { items: rows, next } = Page::cut(rows, size, |row| row.id.to_string());
        Ok(Page { items: describe_messages(&self.store, &self.vault, caller, &rows).await?, next })
    }

    #[crate::boxed]
    pub async fn replay_webhook_message(
        &self,
        caller: &Caller,
        name: &Code,
        id: WebhookMessageId,
    ) -> Result<WebhookMessage> {
        let (actor, now) = (self.require(caller, Permission::ManageProviders)?, self.now());
        let webhook = find_webhook(&self.catalogue(), name)?;
        let row = transact!(self, |tx| {
            let row = messages::replay(tx, webhook.row.id, id, now).await?;
            let row =
                row.ok_or_else(|| Problem::not_found(Phrase::new("problem-no-webhook-message").with("id", id)))?;
            audit(tx, now, actor, AuditAction::WebhookReplayed, format!("{name} {id}")).await?;
            Ok(row)
        })?;
        Ok(describe_messages(&self.store, &self.vault, caller, &[row]).await?.remove(0))
    }

    /// Queues the webhook's dead messages again.
    #[crate::boxed]
    pub async fn replay_dead_webhook_messages(&self, caller: &Caller, name: &Code) -> Result<Replayed> {
        let (actor, now) = (self.require(caller, Permission::ManageProviders)?, self.now());
        let (webhook, mut replayed) = (find_webhook(&self.catalogue(), name)?, 0);
        loop {
            let more = transact!(self, |tx| {
                if replayed == 0 {
                    audit(tx, now, actor, AuditAction::WebhookReplayed, name).await?;
                }
                Ok(messages::replay_dead(tx, webhook.row.id, now, REPLAYED_AT_ONCE).await?)
            })?;
            replayed += more;
            if more < REPLAYED_AT_ONCE.into() {
                return Ok(Replayed { replayed });
            }
        }
    }

    /// Posts a message of the type `webhook.test`, which is not logged.
    #[crate::boxed]
    pub async fn test_webhook(&self, caller: &Caller, name: &Code) -> Result<ConnectionTest> {
        self.require(caller, Permission::ManageProviders)?;
        let body = WebhookBody { r#type: "webhook.test".to_owned(), timestamp: self.now(), data: Default::default() };
        let reply =
            find_webhook(&self.catalogue(), name)?.send(format!("test_{}", random_token()), &body, self.now()).await;
        let error = reply.error.map(|error| i18n::say(caller.language(), &error));
        Ok(ConnectionTest { works: error.is_none(), error })
    }
}

async fn describe_messages(
    store: &Store,
    vault: &Vault,
    caller: &Caller,
    rows: &[MessageRow],
) -> Result<Vec<WebhookMessage>> {
    let describe = |(row, body): (&MessageRow, WebhookBody)| {
        let error: Option<Phrase> = vault.unseal_optional(Purpose::AttemptError, &row.sealed_error)?;
        Ok(WebhookMessage {
            id: row.id,
            status: row.status,
            attempts: row.attempts,
            last_attempt_at: row.tried_at,
            next_attempt_at: (row.status == WebhookMessageStatus::Queued).then_some(row.due_at),
            error: error.map(|error| i18n::say(caller.language(), &error)),
            body,
        })
    };
    rows.iter().zip(outbox::bodies(&mut store.reader(), rows).await?).map(describe).collect()
}
