use axum::Extension;
use axum::http::HeaderMap;
use domain::wire::event::{
    Accepted, BatchResult, BatchResults, Cancellation, Cancelled, DryRun, Event, EventAnswer, EventBatch,
    EventCancellation, EventRequest,
};
use domain::{EventId, Phrase, Problem};
use engine::FAULTS_KEPT;

use crate::http::call_log::Problems;
use crate::http::guard::OverRate;

use super::prelude::*;

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(post_event))
        .routes(routes!(post_events))
        .routes(routes!(get_event))
        .routes(routes!(cancel_event))
        .routes(routes!(cancel))
}

/// Post an event
///
/// The response is sent once the event is on disk. Needs the scope `send`.
#[utoipa::path(post, path = "/events", tag = "Events", request_body = EventRequest,
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeat within 7 days gets the first response")),
    responses((status = 202, body = Accepted), (status = 200, body = DryRun, description = "For a dry run")))]
async fn post_event(
    Call(engine, caller): Call,
    headers: HeaderMap,
    over_rate: Option<Extension<OverRate>>,
    Body(mut request): Body<EventRequest>,
) -> Answer<(StatusCode, Json<EventAnswer>)> {
    if let Some(Extension(OverRate(problem))) = over_rate
        && !engine.admit_if_urgent(&caller, &request.value.scenario)
    {
        return Err(problem.into());
    }
    if let Some(key) = idempotency_key(&headers)?
        && *request.value.idempotency_key.get_or_insert_with(|| key.to_owned()) != key
    {
        request.faults.add("/idempotency_key", Phrase::new("fault-key-differs"));
    }
    let answer = engine.post_event(&caller, request).await?;
    Ok((status(&answer), Json(answer)))
}

/// Post up to 1,000 events
///
/// Each event is accepted or rejected separately. Needs the scope `send`.
#[utoipa::path(post, path = "/events/batch", tag = "Events", request_body = EventBatch,
    params(("Idempotency-Key" = Option<String>, Header, description = "Gives each item without a key the key `KEY/INDEX`")),
    responses((status = 200, body = BatchResults)))]
async fn post_events(
    Call(engine, caller): Call,
    headers: HeaderMap,
    Body(mut batch): Body<EventBatch>,
) -> Answer<(Extension<Problems>, Json<BatchResults>)> {
    if let Some(key) = idempotency_key(&headers)? {
        for (index, event) in batch.value.events.iter_mut().enumerate() {
            if event.is_object() && event["idempotency_key"].is_null() {
                event["idempotency_key"] = format!("{key}/{index}").into();
            }
        }
    }
    let result = |answer: Result<EventAnswer, Problem>| {
        let status =
            answer.as_ref().map_or_else(|problem| problem.code.http_status(), |answer| status(answer).as_u16());
        let mut result = BatchResult { status, id: None, dry_run: None, error: None };
        match answer {
            Ok(EventAnswer::Accepted(accepted)) => result.id = Some(accepted.id),
            Ok(EventAnswer::DryRun(dry_run)) => result.dry_run = Some(dry_run),
            Err(problem) => result.error = Some(i18n::explain(caller.language(), &problem)),
        }
        result
    };
    let answers = engine.post_events(&caller, batch).await?;
    let problems = answers.iter().filter_map(|answer| answer.as_ref().err()).take(FAULTS_KEPT).cloned().collect();
    Ok((Extension(Problems(problems)), Json(BatchResults { results: answers.into_iter().map(result).collect() })))
}

/// Read an event's progress
///
/// Needs the scope `send` or `read`.
#[utoipa::path(get, path = "/events/{id}", tag = "Events", params(("id" = EventId, Path)), responses((status = 200, body = Event)))]
async fn get_event(Call(engine, caller): Call, Named(id): Named<EventId>) -> Answer<Json<Event>> {
    Ok(Json(engine.event(&caller, id).await?))
}

/// Cancel an event's unsent messages
///
/// Needs the scope `send`.
#[utoipa::path(post, path = "/events/{id}/cancel", tag = "Events", params(("id" = EventId, Path)), request_body = EventCancellation,
    responses((status = 200, body = Cancelled)))]
async fn cancel_event(
    Call(engine, caller): Call,
    Named(id): Named<EventId>,
    Body(request): Body<EventCancellation>,
) -> Answer<Json<Cancelled>> {
    Ok(Json(engine.cancel_event(&caller, id, request).await?))
}

/// Cancel the unsent messages about a business object
///
/// Needs the scope `send`.
#[utoipa::path(post, path = "/cancellations", tag = "Events", request_body = Cancellation, responses((status = 200, body = Cancelled)))]
async fn cancel(Call(engine, caller): Call, Body(request): Body<Cancellation>) -> Answer<Json<Cancelled>> {
    Ok(Json(engine.cancel(&caller, request).await?))
}

fn status(answer: &EventAnswer) -> StatusCode {
    match answer {
        EventAnswer::Accepted(_) => StatusCode::ACCEPTED,
        EventAnswer::DryRun(_) => StatusCode::OK,
    }
}

/// Accepts the key with or without quotes: the draft standard requires them, but most clients omit them.
fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>, Problem> {
    let Some(value) = headers.get("idempotency-key") else { return Ok(None) };
    let refusal = |fault| Problem::invalid_at("/idempotency_key", fault);
    let key = str::from_utf8(value.as_bytes()).map_err(|_| refusal(Phrase::new("fault-text")))?;
    match key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key) {
        // Usually an unset variable in the client. Accepting it would give every batch the same keys.
        "" => Err(refusal(Phrase::new("fault-empty"))),
        key => Ok(Some(key)),
    }
}
