use axum::http::header;
use axum::response::{IntoResponse, Response};
use domain::wire::guardian::{Guardian, GuardianList};
use domain::wire::question::{AnswerFilter, AnswerRequest, Answers, ItemQuestion};
use domain::{EventId, PlatformId, Problem, TaskId};
use engine::Caller;

use super::prelude::*;

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(put_guardians, get_guardians))
        .routes(routes!(answer_item))
        .routes(routes!(list_answers))
        .routes(routes!(export_answers))
}

/// Replace a learner's guardians
///
/// A guardian who is left out loses that learner's items and links at once. Needs the scope `send`.
#[utoipa::path(put, path = "/recipients/{id}/guardians", tag = "Recipients", params(("id" = String, Path)),
    request_body = GuardianList, responses((status = 200, body = Page<Guardian>)))]
async fn put_guardians(
    Call(engine, caller): Call,
    Naming(id): Naming<PlatformId>,
    Body(list): Body<GuardianList>,
) -> Answer<Json<Page<Guardian>>> {
    Ok(Json(engine.set_guardians(&caller, &id, list).await?))
}

/// List a learner's guardians
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/recipients/{id}/guardians", tag = "Recipients", params(("id" = String, Path)),
    responses((status = 200, body = Page<Guardian>)))]
async fn get_guardians(Call(engine, caller): Call, Named(id): Named<PlatformId>) -> Answer<Json<Page<Guardian>>> {
    Ok(Json(engine.guardians(&caller, &id).await?))
}

/// Answer an item's question
///
/// A later answer replaces it in the counts, and both are kept.
#[utoipa::path(post, path = "/inbox/{id}/answer", tag = "Inbox", params(("id" = TaskId, Path)),
    request_body = Option<AnswerRequest>, responses((status = 200, body = ItemQuestion)))]
async fn answer_item(
    Call(engine, caller): Call,
    Named(id): Named<TaskId>,
    Body(request): Body<AnswerRequest>,
) -> Answer<Json<ItemQuestion>> {
    Ok(Json(engine.answer(&caller, id, request).await?))
}

/// Read the answers to an event's question
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/events/{id}/answers", tag = "Events", params(("id" = EventId, Path), AnswerFilter),
    responses((status = 200, body = Answers)))]
async fn list_answers(
    Call(engine, caller): Call,
    Named(id): Named<EventId>,
    Filter(filter): Filter<AnswerFilter>,
) -> Answer<Json<Answers>> {
    Ok(Json(engine.answers(&caller, id, filter).await?))
}

/// Export the answers to an event's question
///
/// It also has a row for each learner for whom nobody has answered. Needs the scope `read`.
#[utoipa::path(get, path = "/events/{id}/answers.csv", tag = "Events", params(("id" = EventId, Path)),
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_answers(Call(engine, caller): Call, Named(id): Named<EventId>) -> Answer<Response> {
    Ok(answers_csv(&engine, &caller, id).await?)
}

pub async fn answers_csv(engine: &Engine, caller: &Caller, id: EventId) -> Result<Response, Problem> {
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, r#"attachment; filename="answers.csv""#),
    ];
    Ok((headers, engine.answers_csv(caller, id).await?).into_response())
}
