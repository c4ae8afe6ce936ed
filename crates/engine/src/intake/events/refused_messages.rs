//! Stores a refused RabbitMQ message while the dead-letter queue does not accept it. If it stayed with the broker, it
//! would be redelivered repeatedly, and a quorum queue drops a message after 20 deliveries.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use domain::alert::Cause;
use domain::{OrganisationId, Permission, Phrase};
use store::refused_messages;

use crate::{Caller, Engine, Incident, Purpose, Result, count_incidents};

pub struct RefusedMessage {
    pub message_id: Option<String>,
    /// The value of its header `Belfry-Organisation`.
    pub organisation: Option<String>,
    /// Why it was refused, as JSON.
    pub problem: String,
    pub body: Vec<u8>,
}

/// The body is in base64.
type Stored = (Option<String>, Option<String>, String, String);

impl Engine {
    /// `reply` is the broker's response when it rejected the copy for the dead-letter queue.
    #[crate::boxed]
    pub async fn keep_refused_message(&self, caller: &Caller, message: &RefusedMessage, reply: &str) -> Result<()> {
        self.require(caller, Permission::PostEvents)?;
        let stored: Stored = (
            message.message_id.clone(),
            message.organisation.clone(),
            message.problem.clone(),
            STANDARD.encode(&message.body),
        );
        let sealed = self.vault.seal(Purpose::RefusedMessage, &stored);
        let detail = Phrase::new("alert-broker-refusing-detail").with("reply", reply);
        let incidents = [Incident { organisation: OrganisationId::DEFAULT, cause: Cause::BrokerRefusing, detail }];
        transact!(self, |tx| {
            refused_messages::add(tx, &sealed).await?;
            count_incidents(&self.vault, tx, &incidents, self.now()).await
        })
    }

    /// Returns the oldest readable message, with its number.
    #[crate::boxed]
    pub async fn oldest_refused_message(&self, caller: &Caller) -> Result<Option<(i64, RefusedMessage)>> {
        self.require(caller, Permission::PostEvents)?;
        let mut last = 0;
        while let Some((number, sealed)) = refused_messages::next(&mut self.store.reader(), last).await? {
            if let Some((message_id, organisation, problem, body)) =
                self.vault.try_unseal::<Stored>(Purpose::RefusedMessage, &sealed)
            {
                let body = STANDARD.decode(body).unwrap_or_default();
                return Ok(Some((number, RefusedMessage { message_id, organisation, problem, body })));
            }
            last = number;
        }
        Ok(None)
    }

    #[crate::boxed]
    pub async fn forget_refused_message(&self, caller: &Caller, number: i64) -> Result<()> {
        self.require(caller, Permission::PostEvents)?;
        transact!(self, |tx| Ok(refused_messages::remove(tx, number).await?))
    }
}
