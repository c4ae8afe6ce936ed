//! One send, from its claim to its reply.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use channels::{Outgoing, Reply};
use domain::id::DeliveryId;
use domain::provider::Outcome;
use domain::scenario::Scenario;
use domain::{Phrase, Time};
use futures::FutureExt;
use render::Rendered;

use crate::Engine;
use crate::providers::Provider;
use crate::tasks::Envelope;
use crate::vault::Purpose;

/// A claim that finds no slot for this long is given back, so that no send rests on an old decision.
const FRESH_FOR: Duration = Duration::from_millis(250);
/// Sends quicker than this spend much of their time waiting for commits, unless claims run ahead.
const QUICK: Duration = Duration::from_millis(50);

pub(super) struct Flight {
    pub id: DeliveryId,
    pub token: i64,
    pub lease_until: Time,
    pub claimed_at: Instant,
    pub provider: Arc<Provider>,
    /// No other provider is left to try in this pass.
    pub last_in_pass: bool,
    pub scenario: Arc<Scenario>,
    pub expires_at: Option<Time>,
    pub envelope: Envelope,
    pub rendered: Rendered,
}

pub(super) struct Landing {
    flight: Flight,
    /// `None` when nothing was sent.
    pub attempt: Option<Attempt>,
}

pub(super) struct Attempt {
    pub at: Time,
    pub took: Duration,
    pub reply: Reply,
}

impl std::ops::Deref for Landing {
    type Target = Flight;

    fn deref(&self) -> &Flight {
        &self.flight
    }
}

impl Landing {
    pub fn was_quick(&self) -> bool {
        self.attempt.as_ref().is_some_and(|attempt| attempt.took < QUICK && attempt.reply.outcome == Outcome::Sent)
    }
}

impl Flight {
    pub async fn fly(self, engine: Engine) -> Landing {
        Landing { attempt: self.attempt(&engine).await, flight: self }
    }

    async fn attempt(&self, engine: &Engine) -> Option<Attempt> {
        let _slot = match self.provider.slots.try_acquire() {
            Ok(slot) => slot,
            Err(_) => tokio::time::timeout_at((self.claimed_at + FRESH_FOR).into(), self.provider.slots.acquire())
                .await
                .ok()?
                .ok()?,
        };
        let (at, began) = (engine.now(), Instant::now());
        if at >= self.lease_until.min(self.expires_at.unwrap_or(Time::NEVER)) {
            return None;
        }
        let outgoing = Outgoing {
            address: &self.envelope.address,
            name: self.envelope.name.as_deref(),
            message: &self.rendered.message,
            message_id: &hex::encode(engine.vault.hash(Purpose::MessageId, &self.id.to_string())),
            now: at,
            expires_at: self.expires_at,
            unsubscribe_url: None,
            receipt_url: None,
        };
        let reply =
            AssertUnwindSafe(self.provider.adapter.send(&outgoing)).catch_unwind().await.unwrap_or_else(|_| Reply {
                outcome: Outcome::Unknown,
                provider_message_id: None,
                error: Some(Phrase::new("problem-internal")),
                retry_after: None,
            });
        Some(Attempt { at, took: began.elapsed(), reply })
    }
}
