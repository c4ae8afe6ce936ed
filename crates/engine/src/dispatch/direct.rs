//! Sends that bypass the queue: test messages, and mail to staff. They count as usage and against a provider's limits.

use domain::provider::Outcome;
use std::sync::Arc;

use channels::{Attachment, Outgoing, Reply, Sender};
use domain::history::Reason;
use domain::message::Message;
use domain::scenario::Priority;
use domain::{Channel, Period, Phrase, Problem, ProblemCode};
use i18n::Label;

use crate::catalogue::Provider;
use crate::delivery::{Availability, ProviderHealth, SendAttempt, change_health, count_usage, load_healths};
use crate::{Engine, Result};

/// If the node dies during a direct send, its rate-limit token is released after this long.
const TOKEN_EXPIRES_AFTER: Period = Period::minutes(15);

pub(crate) type ProviderFilter = fn(&Provider) -> bool;

/// What a letter's mail has besides its words.
#[derive(Clone, Copy, Default)]
pub(crate) struct Additions<'a> {
    pub sender: Option<Sender<'a>>,
    pub attachments: &'a [Arc<Attachment>],
}

impl Engine {
    /// Whether the organisation has such a provider for mail.
    pub(crate) fn can_mail(&self, may_send: ProviderFilter) -> bool {
        self.catalogue().providers_on(Channel::Email).any(|provider| may_send(provider))
    }

    pub(crate) async fn send_directly(&self, address: &str, message: &Message) -> Result<(Arc<Provider>, Reply)> {
        self.send_directly_through(|_| true, address, message).await
    }

    pub(crate) async fn send_directly_through(
        &self,
        may_send: ProviderFilter,
        address: &str,
        message: &Message,
    ) -> Result<(Arc<Provider>, Reply)> {
        self.send_directly_with(may_send, address, message, Additions::default()).await
    }

    /// Tries the matching providers in order, until one sends the message or returns an error that failover cannot fix.
    #[crate::boxed]
    pub(crate) async fn send_directly_with<'a>(
        &'a self,
        may_send: ProviderFilter,
        address: &str,
        message: &Message,
        additions: Additions<'a>,
    ) -> Result<(Arc<Provider>, Reply)> {
        self.require_not_suspended()?;
        let (catalogue, channel) = (self.catalogue(), message.channel());
        let mut candidates: Vec<Arc<Provider>> = catalogue
            .providers_on(channel)
            .filter(|provider| may_send(provider) && provider.coverage.takes(Some(message), address))
            .cloned()
            .collect();
        let healths = load_healths(&self.vault, &self.clock, &mut self.store.reader(), &catalogue, &candidates).await?;
        let is_down = |provider: &Arc<Provider>| {
            healths.iter().any(|one| one.provider.name() == provider.name() && one.stored.breaker.open.is_some())
        };
        candidates.sort_by_key(|provider| (provider.is_sandbox(), is_down(provider)));

        let mut last =
            Err(Problem::conflict(Phrase::new("problem-no-provider-takes").nest("channel", channel.label())));
        for provider in candidates {
            match self.send_through(&provider, address, message, additions).await? {
                Ok(reply) if !reply.is_worth_another_provider() => return Ok((provider, reply)),
                Ok(reply) => last = Ok((provider, reply)),
                Err(reason) if last.is_err() => {
                    let detail = Phrase::new("problem-provider-shut").with("name", provider.name());
                    last = Err(Problem::new(ProblemCode::Conflict, detail.nest("reason", reason.label())));
                }
                Err(_) => {}
            }
        }
        last
    }

    /// Ignores an open breaker, because the caller wants to know whether the provider works now.
    async fn send_through(
        &self,
        provider: &Arc<Provider>,
        address: &str,
        message: &Message,
        Additions { sender, attachments }: Additions<'_>,
    ) -> Result<std::result::Result<Reply, Reason>> {
        let now = self.now();
        let over_at = now + TOKEN_EXPIRES_AFTER;
        let take = |health: &mut ProviderHealth| match health.availability_if_working(Priority::Urgent) {
            Availability::Closed(reason) => Err(reason),
            Availability::Free(0) => Err(Reason::RateLimited),
            Availability::Free(_) | Availability::Probe => {
                health.stored.unleased.push(over_at);
                Ok(health.take(now))
            }
        };
        let permit =
            match transact!(self, |tx| change_health(&self.vault, &self.catalogue(), &self.clock, tx, provider, take)
                .await)?
            {
                Some(Ok(permit)) => permit,
                Some(Err(reason)) => return Ok(Err(reason)),
                None => return Ok(Err(Reason::NotConfigured)),
            };
        let message_id = hex::encode(rand::random::<[u8; 16]>());
        let catalogue = self.catalogue();
        let outgoing = Outgoing {
            sender: sender.unwrap_or_else(|| catalogue.sender_through(provider)),
            attachments,
            ..Outgoing::new(address, message, &message_id, now)
        };
        let reply = provider.adapter.send(&outgoing).await;
        let take_result = |health: &mut ProviderHealth| {
            if let Some(index) = health.stored.unleased.iter().position(|other| *other == over_at) {
                health.stored.unleased.remove(index);
            }
            health.count_result(now, Some(reply.outcome), self.now());
            health.record_reply(&reply, &SendAttempt { permit, address, is_first: true, refused_in: None }, self.now());
        };
        let sent = (reply.outcome == Outcome::Sent).then(|| (catalogue.usage_of(provider), provider.parts_of(message)));
        transact!(self, |tx| {
            change_health(&self.vault, &catalogue, &self.clock, tx, provider, take_result).await?;
            count_usage(tx, sent.as_slice(), self.now()).await
        })?;
        Ok(Ok(reply))
    }
}
