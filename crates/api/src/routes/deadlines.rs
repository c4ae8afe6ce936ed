use domain::PlatformId;
use domain::wire::deadline::{
    Deadline, DeadlineCancellation, DeadlineFilter, DeadlineRequest, Exception, ExceptionBulk, ExceptionRequest,
};

use super::prelude::*;

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_deadlines))
        .routes(routes!(put_deadline, get_deadline, cancel_deadline))
        .routes(routes!(put_exception, get_exception))
        .routes(routes!(put_exceptions))
}

/// List the deadlines that have not passed, soonest first
///
/// Needs the scope `send` or `read`.
#[utoipa::path(get, path = "/deadlines", tag = "Deadlines", params(DeadlineFilter), responses((status = 200, body = Page<Deadline>)))]
async fn list_deadlines(
    Call(engine, caller): Call,
    Filter(filter): Filter<DeadlineFilter>,
) -> Answer<Json<Page<Deadline>>> {
    Ok(Json(engine.deadlines(&caller, filter).await?))
}

/// Set or move a deadline
///
/// Needs the scope `send`.
#[utoipa::path(put, path = "/deadlines/{biz_type}/{biz_id}", tag = "Deadlines",
    params(("biz_type" = String, Path), ("biz_id" = String, Path)), request_body = DeadlineRequest,
    responses((status = 200, body = Deadline), (status = 201, body = Deadline)))]
async fn put_deadline(
    Call(engine, caller): Call,
    Naming(biz_type): Naming<PlatformId>,
    Naming(biz_id): Naming<PlatformId, 1>,
    Body(request): Body<DeadlineRequest>,
) -> Answer<(StatusCode, Json<Deadline>)> {
    Ok(stored(engine.save_deadline(&caller, (&biz_type, &biz_id), request).await?))
}

/// Read a deadline and its planned reminders
///
/// Needs the scope `send` or `read`.
#[utoipa::path(get, path = "/deadlines/{biz_type}/{biz_id}", tag = "Deadlines",
    params(("biz_type" = String, Path), ("biz_id" = String, Path)), responses((status = 200, body = Deadline)))]
async fn get_deadline(
    Call(engine, caller): Call,
    Named(biz_type): Named<PlatformId>,
    Named(biz_id): Named<PlatformId, 1>,
) -> Answer<Json<Deadline>> {
    Ok(Json(engine.deadline(&caller, (&biz_type, &biz_id)).await?))
}

/// Cancel a deadline and its unsent reminders
///
/// Needs the scope `send`.
#[utoipa::path(delete, path = "/deadlines/{biz_type}/{biz_id}", tag = "Deadlines",
    params(("biz_type" = String, Path), ("biz_id" = String, Path), DeadlineCancellation), responses((status = 204)))]
async fn cancel_deadline(
    Call(engine, caller): Call,
    Named(biz_type): Named<PlatformId>,
    Named(biz_id): Named<PlatformId, 1>,
    Filter(request): Filter<DeadlineCancellation>,
) -> Answer<StatusCode> {
    engine.cancel_deadline(&caller, (&biz_type, &biz_id), request).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Give a learner an extension or a time of their own, or mark them as done
///
/// Needs the scope `send`.
#[utoipa::path(put, path = "/deadlines/{biz_type}/{biz_id}/recipients/{id}", tag = "Deadlines",
    params(("biz_type" = String, Path), ("biz_id" = String, Path), ("id" = String, Path)), request_body = ExceptionRequest,
    responses((status = 200, body = Exception)))]
async fn put_exception(
    Call(engine, caller): Call,
    Named(biz_type): Named<PlatformId>,
    Named(biz_id): Named<PlatformId, 1>,
    Naming(id): Naming<PlatformId, 2>,
    Body(request): Body<ExceptionRequest>,
) -> Answer<Json<Exception>> {
    Ok(Json(engine.save_exception(&caller, (&biz_type, &biz_id), &id, request).await?))
}

/// Set the exceptions of up to 1,000 learners
///
/// Other learners' exceptions stay as they are. Needs the scope `send`.
#[utoipa::path(post, path = "/deadlines/{biz_type}/{biz_id}/recipients", tag = "Deadlines",
    params(("biz_type" = String, Path), ("biz_id" = String, Path)), request_body = ExceptionBulk,
    responses((status = 200, body = Page<Exception>)))]
async fn put_exceptions(
    Call(engine, caller): Call,
    Named(biz_type): Named<PlatformId>,
    Named(biz_id): Named<PlatformId, 1>,
    Body(bulk): Body<ExceptionBulk>,
) -> Answer<Json<Page<Exception>>> {
    Ok(Json(engine.save_exceptions(&caller, (&biz_type, &biz_id), bulk).await?))
}

/// Read the state of a deadline for one learner
///
/// Needs the scope `send` or `read`.
#[utoipa::path(get, path = "/deadlines/{biz_type}/{biz_id}/recipients/{id}", tag = "Deadlines",
    params(("biz_type" = String, Path), ("biz_id" = String, Path), ("id" = String, Path)), responses((status = 200, body = Exception)))]
async fn get_exception(
    Call(engine, caller): Call,
    Named(biz_type): Named<PlatformId>,
    Named(biz_id): Named<PlatformId, 1>,
    Named(id): Named<PlatformId, 2>,
) -> Answer<Json<Exception>> {
    Ok(Json(engine.exception(&caller, (&biz_type, &biz_id), &id).await?))
}
