//! One message, from its arrival to its acknowledgement.

use std::time::Duration;

use anyhow::ensure;
use domain::request::Loose;
use domain::wire::event::EventRequest;
use domain::{Phrase, Problem, ProblemCode, limits};
use engine::Engine;
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, BasicPublishOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Confirmation};
use tokio_util::sync::CancellationToken;

use crate::bodies;

const TRY_AGAIN_AFTER: Duration = Duration::from_secs(1);
/// A message's headers must fit in one frame.
const FAULTS_TOLD: usize = 10;
const POINTER_CHARS: usize = 200;
const PERSISTENT: u8 = 2;

/// While the database is away or the node is overloaded, it keeps the message and tries again.
pub async fn handle(
    message: Delivery,
    engine: &Engine,
    dead_letters: (&Channel, &str),
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    loop {
        match post(&message, engine).await {
            Ok(()) => break,
            Err(Problem { code: ProblemCode::Unavailable, .. }) => {
                if stop.run_until_cancelled(tokio::time::sleep(TRY_AGAIN_AFTER)).await.is_none() {
                    return Ok(());
                }
            }
            Err(problem) => break set_aside(&message, problem, engine, dead_letters).await?,
        }
    }
    message.acker.ack(BasicAckOptions::default()).await?;
    Ok(())
}

async fn post(message: &Delivery, engine: &Engine) -> Result<(), Problem> {
    let caller = engine.broker().await?;
    if message.data.len() > limits::REQUEST_BYTES {
        return Err(bodies::too_large(limits::REQUEST_BYTES));
    }
    let mut request: Loose<EventRequest> = bodies::parse(&message.data)?;
    if request.value.dry_run {
        request.faults.add("/dry_run", Phrase::new("fault-dry-run-in-queue"));
    }
    let its_id = message.properties.message_id().as_ref().filter(|id| !id.is_empty());
    request.value.idempotency_key = request.value.idempotency_key.take().or(its_id.map(ToString::to_string));
    engine.post_event(&caller, request).await.map(drop)
}

/// A rejection cannot carry a reason, so it publishes a copy that does.
async fn set_aside(
    message: &Delivery,
    mut problem: Problem,
    engine: &Engine,
    (channel, queue): (&Channel, &str),
) -> anyhow::Result<()> {
    problem.faults.truncate(FAULTS_TOLD);
    let mut details = i18n::explain(engine.default_language(), &problem);
    details.errors.iter_mut().for_each(|fault| fault.pointer = fault.pointer.chars().take(POINTER_CHARS).collect());
    let mut headers = FieldTable::default();
    headers.insert("x-belfry-problem".into(), AMQPValue::LongString(serde_json::to_string(&details)?.into()));
    // Not its other properties: an expiry would lose the copy, and another user's id would be refused.
    let mut properties = BasicProperties::default().with_headers(headers).with_delivery_mode(PERSISTENT);
    if let Some(id) = message.properties.message_id() {
        properties = properties.with_message_id(id.clone());
    }
    let options = BasicPublishOptions { mandatory: true, ..Default::default() };
    let confirmation =
        channel.basic_publish("".into(), queue.into(), options, &message.data, properties).await?.await?;
    ensure!(matches!(confirmation, Confirmation::Ack(None)), "{queue} did not take a refused message");
    tracing::warn!(code = %problem.code, queue, "a message from RabbitMQ was refused");
    Ok(())
}
