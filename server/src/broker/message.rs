//! Handles one message, from its arrival to its acknowledgement.

use domain::wire::organisation;
use lapin::types::AMQPValue;
use std::time::Duration;

use domain::wire::event::EventRequest;
use domain::{Loose, Phrase, Problem, ProblemCode, limits};
use engine::{Engine, RefusedMessage};
use lapin::message::Delivery;
use lapin::options::BasicAckOptions;
use tokio_util::sync::CancellationToken;

use super::dead_letters::DeadLetters;
use api::bodies;

const TRY_AGAIN_AFTER: Duration = Duration::from_secs(1);
/// Limits on the errors in a dead letter's header, because all headers must fit in one AMQP frame.
const FAULTS_REPORTED: usize = 10;
const POINTER_CHARS: usize = 200;

/// While the database is unavailable or the node is overloaded, retries without acknowledging the message.
pub async fn handle(
    message: Delivery,
    engine: &Engine,
    dead_letters: &DeadLetters<'_>,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    loop {
        let handled = match post(&message, engine).await {
            Err(problem) if problem.code != ProblemCode::Unavailable => {
                set_aside(&message, problem, engine, dead_letters).await
            }
            posted => posted,
        };
        if handled.is_ok() {
            break;
        }
        if stop.run_until_cancelled(tokio::time::sleep(TRY_AGAIN_AFTER)).await.is_none() {
            return Ok(());
        }
    }
    message.acker.ack(BasicAckOptions::default()).await?;
    Ok(())
}

/// A header that is not text must not count as no header, or the event would go to the default organisation.
fn organisation_of(message: &Delivery) -> Option<String> {
    let mut headers = message.properties.headers().as_ref()?.inner().iter();
    let (_, value) = headers.find(|(name, _)| name.as_str().eq_ignore_ascii_case(organisation::HEADER))?;
    let key = match value {
        AMQPValue::LongString(text) => text.to_string(),
        AMQPValue::ShortString(text) => text.to_string(),
        AMQPValue::ByteArray(bytes) => String::from_utf8_lossy(bytes.as_slice()).into_owned(),
        other => format!("{other:?}"),
    };
    Some(key.chars().take(limits::NAME_CHARS + 1).collect())
}

async fn post(message: &Delivery, engine: &Engine) -> Result<(), Problem> {
    let caller = engine.broker(organisation_of(message).as_deref()).await?;
    if message.data.len() > limits::REQUEST_BYTES {
        return Err(bodies::too_large(limits::REQUEST_BYTES));
    }
    let mut request: Loose<EventRequest> = bodies::parse(&message.data)?;
    if request.value.dry_run {
        request.faults.add("/dry_run", Phrase::new("fault-dry-run-in-queue"));
    }
    let its_id = message.properties.message_id().as_ref().filter(|id| !id.is_empty());
    request.value.idempotency_key = request.value.idempotency_key.take().or(its_id.map(ToString::to_string));
    engine.of(&caller).post_event(&caller, request).await.map(drop)
}

/// Copies a rejected message to the dead-letter queue. If that fails, stores the message in the database.
async fn set_aside(
    message: &Delivery,
    mut problem: Problem,
    engine: &Engine,
    dead_letters: &DeadLetters<'_>,
) -> Result<(), Problem> {
    problem.faults.truncate(FAULTS_REPORTED);
    let mut details = i18n::explain(engine.default_language(), &problem);
    details.errors.iter_mut().for_each(|fault| fault.pointer = fault.pointer.chars().take(POINTER_CHARS).collect());
    let refused = RefusedMessage {
        message_id: message.properties.message_id().as_ref().map(ToString::to_string),
        organisation: organisation_of(message),
        problem: serde_json::to_string(&details).expect("it has string keys"),
        body: message.data.clone(),
    };
    tracing::warn!(code = %problem.code, queue = dead_letters.queue, "a message from RabbitMQ was refused");
    if let Err(error) = dead_letters.copy(&refused).await {
        let reply = error.root_cause().to_string();
        tracing::warn!(reply, "RabbitMQ did not take the copy of a refused message, so Belfry keeps it");
        engine.keep_refused_message(&engine.broker(None).await?, &refused, &reply).await?;
    }
    Ok(())
}
