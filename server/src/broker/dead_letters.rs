//! Copies rejected messages to the dead-letter queue.

use domain::wire::organisation;
use std::time::Duration;

use anyhow::{Context, ensure};
use engine::{Engine, RefusedMessage};
use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Confirmation, Connection};
use tokio::sync::Mutex;

const PERSISTENT: u8 = 2;
/// A broker that is low on memory or disk blocks publishers without responding.
const CONFIRM_WITHIN: Duration = Duration::from_secs(10);
const FORWARD_EVERY: Duration = Duration::from_secs(5);

pub struct DeadLetters<'a> {
    connection: &'a Connection,
    pub queue: String,
    /// Not the consumer's channel: a failed publish closes its channel, which would requeue unacknowledged messages.
    channel: Mutex<Option<Channel>>,
}

impl<'a> DeadLetters<'a> {
    pub fn new(connection: &'a Connection, queue: String) -> Self {
        Self { connection, queue, channel: Mutex::default() }
    }

    /// Publishes a copy with the error in a header, because an AMQP reject cannot include a reason.
    pub async fn copy(&self, message: &RefusedMessage) -> anyhow::Result<()> {
        let mut headers = FieldTable::default();
        headers.insert("x-belfry-problem".into(), AMQPValue::LongString(message.problem.as_str().into()));
        if let Some(key) = &message.organisation {
            headers.insert(organisation::HEADER.into(), AMQPValue::LongString(key.as_str().into()));
        }
        // Other properties are not copied: an expiry would delete the copy, and another user's id would be rejected.
        let mut properties = BasicProperties::default().with_headers(headers).with_delivery_mode(PERSISTENT);
        if let Some(id) = &message.message_id {
            properties = properties.with_message_id(id.as_str().into());
        }
        let confirmation = self.publish(&self.queue, &message.body, properties).await?;
        ensure!(matches!(confirmation, Confirmation::Ack(None)), "{} did not accept a rejected message", self.queue);
        Ok(())
    }

    /// Publishes to a queue that does not exist. This needs the same permission as a copy, but stores nothing.
    pub async fn check_permission(&self) -> anyhow::Result<()> {
        self.publish("", &[], BasicProperties::default()).await.map(drop)
    }

    /// Moves the rejected messages that are stored in the database to the queue, once the queue accepts them.
    pub async fn forward_kept(&self, engine: &Engine) -> ! {
        loop {
            while let Ok(true) = self.forward_oldest(engine).await {}
            tokio::time::sleep(FORWARD_EVERY).await;
        }
    }

    async fn forward_oldest(&self, engine: &Engine) -> anyhow::Result<bool> {
        let caller = engine.broker(None).await?;
        let Some((number, message)) = engine.oldest_refused_message(&caller).await? else { return Ok(false) };
        self.copy(&message).await?;
        engine.forget_refused_message(&caller, number).await?;
        Ok(true)
    }

    async fn publish(&self, queue: &str, body: &[u8], properties: BasicProperties) -> anyhow::Result<Confirmation> {
        let publishing = async {
            let (channel, options) =
                (self.channel().await?, BasicPublishOptions { mandatory: true, ..Default::default() });
            channel.basic_publish("".into(), queue.into(), options, body, properties).await?.await
        };
        Ok(tokio::time::timeout(CONFIRM_WITHIN, publishing).await.context("it did not confirm in time")??)
    }

    async fn channel(&self) -> lapin::Result<Channel> {
        let mut kept = self.channel.lock().await;
        if let Some(open) = kept.as_ref().filter(|channel| channel.status().connected()) {
            return Ok(open.clone());
        }
        let channel = self.connection.create_channel().await?;
        channel.confirm_select(ConfirmSelectOptions::default()).await?;
        Ok(kept.insert(channel).clone())
    }
}
