//! Sends webhook messages under a lease and with retries, like deliveries. Each webhook is independent of the others.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use channels::{Reply, WebhookEndpoint};
use domain::provider::Outcome;
use domain::scenario::RetrySchedule;
use domain::wire::webhook::{WebhookBody, WebhookMessageStatus};
use domain::{Actor, AuditAction, Period, Phrase, Time, WebhookMessageId, backoff};
use store::Reader;
use store::webhooks::messages::{self, MessageRow};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::catalogue::Webhook;
use crate::delivery::outbox;
use crate::{Engine, Incident, POLL, Purpose, Result, Vault, audit, count_incidents, isolate, machine_time};

const SENT_AT_ONCE: u32 = 32;
/// Longer than any send, so the lease is never renewed.
const LEASE: Period = Period::from_millis(2 * WebhookEndpoint::TIMEOUT.millis());
/// The pause after a round in which every send failed, so that a backlog does not flood an endpoint that is down.
const REST: Period = Period::seconds(2);
const LONGEST_REST: Period = Period::minutes(1);

/// The schedule that Standard Webhooks suggests: about three days in total.
fn retry_schedule() -> RetrySchedule {
    let soon = [Period::seconds(5), Period::minutes(5), Period::minutes(30)];
    RetrySchedule(soon.into_iter().chain([2, 5, 10, 14, 20, 24].map(Period::hours)).collect())
}

impl Engine {
    /// Runs until `stop` is cancelled and the running rounds have finished.
    pub(crate) async fn send_webhooks(self, stop: CancellationToken) {
        let (mut rounds, mut busy) = (JoinSet::new(), HashSet::new());
        while !stop.is_cancelled() {
            for (engine, webhook) in self
                .due_webhooks()
                .await
                .unwrap_or_default()
                .into_iter()
                .filter(|(_, webhook)| busy.insert(webhook.row.id))
            {
                let stop = stop.clone();
                rounds.spawn(async move {
                    let rest = engine.metrics.time_chore("send_webhook", engine.send_round(&webhook)).await;
                    let rest = rest.unwrap_or(Some(REST)).map_or(POLL, Period::duration);
                    stop.run_until_cancelled(tokio::time::sleep(rest)).await;
                    webhook.row.id
                });
            }
            tokio::select! {
                Some(ended) = rounds.join_next() => drop(busy.take(&ended.expect("a round does not panic"))),
                () = tokio::time::sleep(POLL) => {}
            }
        }
        rounds.join_all().await;
    }

    /// Sends every due message, without pausing between rounds.
    pub(crate) async fn drain_webhooks(&self) -> Result<()> {
        for (engine, webhook) in self.due_webhooks().await? {
            while engine.send_round(&webhook).await?.is_some() {}
        }
        Ok(())
    }

    /// The enabled webhooks that have a message due, each with its organisation's handle.
    async fn due_webhooks(&self) -> Result<Vec<(Engine, Arc<Webhook>)>> {
        let (catalogue, mut enabled) = (self.catalogue(), HashMap::new());
        for organisation in catalogue.organisations() {
            let own = organisation.webhooks().iter().filter(|webhook| webhook.row.enabled);
            enabled.extend(own.map(|webhook| (webhook.row.id, (organisation.id(), webhook))));
        }
        let due =
            messages::any_due(&mut self.store.reader(), &Vec::from_iter(enabled.keys().copied()), self.now()).await?;
        Ok(due.iter().map(|id| (self.within(enabled[id].0), enabled[id].1.clone())).collect())
    }

    /// Returns how long to pause before the next round, or `None` if there was no work.
    #[crate::boxed]
    async fn send_round(&self, webhook: &Webhook) -> Result<Option<Period>> {
        let (id, db) = (webhook.row.id, &mut self.store.reader());
        if messages::any_due(db, &[id], self.now()).await?.is_empty() {
            return Ok(None);
        }
        let catalogue = self.refresh_catalogue().await?;
        let Some(webhook) = catalogue.webhooks().iter().find(|one| one.row.id == id && one.row.enabled) else {
            return Ok(None);
        };
        let (token, now) = (rand::random(), self.now());
        let ids = transact!(self, |tx| Ok(messages::claim(tx, id, token, now + LEASE, now, SENT_AT_ONCE).await?))?;
        let (read, unreadable) = isolate!(ids, |ids| read_messages(db, ids).await)?;
        self.give_up_unreadable(&unreadable, token).await?;
        let (mut claimed, bodies): (Vec<MessageRow>, Vec<WebhookBody>) = read.into_iter().flatten().unzip();
        // Includes the creation time, because a restored database may reuse ids.
        let name = |message: &MessageRow| format!("msg_{}_{}", message.id, message.created_at.millis());
        let sends =
            Vec::from_iter(claimed.iter().zip(&bodies).map(|(message, body)| webhook.send(name(message), body, now)));
        let replies = futures::future::join_all(sends).await;

        let now = self.now();
        claimed
            .iter_mut()
            .zip(&replies)
            .for_each(|(message, reply)| record_webhook_reply(&self.vault, message, reply, now));
        transact!(self, |tx| {
            let is_gone = replies.iter().any(|reply| reply.outcome == Outcome::Unreachable);
            if is_gone {
                store::settings::revise(tx).await?;
            }
            if is_gone && store::webhooks::disable(tx, id, now).await? {
                audit(tx, now, Actor::Belfry, AuditAction::WebhookDisabled, &webhook.row.name).await?;
            }
            Ok(messages::record(tx, &claimed, token).await?)
        })?;
        let asked_for = replies.iter().filter_map(|reply| reply.retry_after).max();
        let any_sent = replies.iter().any(|reply| reply.outcome == Outcome::Sent);
        Ok(Some(asked_for.unwrap_or(if any_sent { Period::ZERO } else { REST }).min(LONGEST_REST)))
    }

    /// Marks the messages as dead. They can be replayed after their data is repaired.
    async fn give_up_unreadable(&self, ids: &[WebhookMessageId], token: i64) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let (error, now) = (Phrase::new("alert-unreadable-webhook-message"), self.now());
        let (sealed, incidents) =
            (self.vault.seal(Purpose::AttemptError, &error), [Incident::unreadable(self.organisation_id(), error)]);
        transact!(self, |tx| {
            messages::give_up(tx, ids, token, &sealed, now).await?;
            count_incidents(&self.vault, tx, &incidents, now).await
        })
    }
}

fn record_webhook_reply(vault: &Vault, message: &mut MessageRow, reply: &Reply, now: Time) {
    let wait = backoff::next_retry(&retry_schedule(), message.retries, rand::random());
    (message.status, message.due_at) = match (reply.outcome, wait) {
        (Outcome::Sent, _) => (WebhookMessageStatus::Sent, now),
        (Outcome::Unreachable, _) | (_, None) => (WebhookMessageStatus::Dead, now),
        (_, Some(wait)) => (WebhookMessageStatus::Queued, now + wait.max(reply.retry_after.unwrap_or_default())),
    };
    message.retries += 1;
    message.sealed_error = reply.error.as_ref().map(|error| vault.seal(Purpose::AttemptError, error));
}

async fn read_messages(db: &mut Reader, ids: &[WebhookMessageId]) -> Result<Vec<(MessageRow, WebhookBody)>> {
    let rows = messages::find(db, ids).await?;
    let bodies = outbox::bodies(db, &rows).await?;
    Ok(rows.into_iter().zip(bodies).collect())
}

impl Webhook {
    pub(crate) async fn send(&self, id: String, body: &WebhookBody, now: Time) -> Reply {
        let previous = self.settings.previous.iter().filter(|(_, until)| now < *until).map(|(secret, _)| secret);
        let secrets = Vec::from_iter([&self.settings.secret].into_iter().chain(previous));
        let body = serde_json::to_string(body).expect("a body is plain data");
        // The receiver compares the time of signing with its own clock.
        self.endpoint.send(&id, body, &secrets, machine_time()).await
    }
}
