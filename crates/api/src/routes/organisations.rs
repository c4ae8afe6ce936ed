use axum::http::header;
use axum::response::{IntoResponse, Response};
use domain::wire::organisation::{Organisation, OrganisationFilter, OrganisationRequest, Usage, UsageFilter};
use domain::{Code, Loose, Problem};
use engine::Caller;

use super::prelude::*;

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_organisations))
        .routes(routes!(put_organisation, get_organisation, delete_organisation))
        .routes(routes!(get_usage))
        .routes(routes!(export_usage))
        .routes(routes!(export_organisation))
}

/// List the organisations, oldest first
///
/// Needs a key for all organisations, with the scope `read`.
#[utoipa::path(get, path = "/organisations", tag = "Organisations", params(OrganisationFilter),
    responses((status = 200, body = Page<Organisation>)))]
async fn list_organisations(
    Call(engine, caller): Call,
    Filter(filter): Filter<OrganisationFilter>,
) -> Answer<Json<Page<Organisation>>> {
    Ok(Json(engine.organisations(&caller, filter)?))
}

/// Create, change or suspend an organisation
///
/// Needs a key for all organisations, with the scope `admin`.
#[utoipa::path(put, path = "/organisations/{key}", tag = "Organisations", params(("key" = Code, Path)),
    request_body = OrganisationRequest, responses((status = 200, body = Organisation), (status = 201, body = Organisation)))]
async fn put_organisation(
    Call(engine, caller): Call,
    Naming(key): Naming<Code>,
    Body(request): Body<OrganisationRequest>,
) -> Answer<(StatusCode, Json<Organisation>)> {
    Ok(stored(engine.save_organisation(&caller, &key, request).await?))
}

/// Read an organisation
///
/// Needs a key for all organisations with the scope `read`, or the organisation's own with the scope `admin`.
#[utoipa::path(get, path = "/organisations/{key}", tag = "Organisations", params(("key" = Code, Path)),
    responses((status = 200, body = Organisation)))]
async fn get_organisation(Call(engine, caller): Call, Named(key): Named<Code>) -> Answer<Json<Organisation>> {
    Ok(Json(engine.organisation(&caller, &key)?))
}

/// Delete an organisation, with all its data
///
/// This cannot be undone. Only its name and its usage are kept. Needs a key for all organisations, with the scope `admin`.
#[utoipa::path(delete, path = "/organisations/{key}", tag = "Organisations", params(("key" = Code, Path)),
    responses((status = 204)))]
async fn delete_organisation(Call(engine, caller): Call, Named(key): Named<Code>) -> Answer<StatusCode> {
    engine.delete_organisation(&caller, &key).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read what an organisation has sent
///
/// Needs a key for all organisations with the scope `read`, or the organisation's own with the scope `admin`.
#[utoipa::path(get, path = "/organisations/{key}/usage", tag = "Organisations", params(("key" = Code, Path), UsageFilter),
    responses((status = 200, body = Usage)))]
async fn get_usage(
    Call(engine, caller): Call,
    Named(key): Named<Code>,
    Filter(filter): Filter<UsageFilter>,
) -> Answer<Json<Usage>> {
    Ok(Json(engine.usage(&caller, &key, filter).await?))
}

/// Export what the organisations have sent
///
/// A key for all organisations with the scope `read` gets them all. Another key needs `admin`, and gets its own.
#[utoipa::path(get, path = "/usage.csv", tag = "Organisations", params(UsageFilter),
    responses((status = 200, body = String, content_type = "text/csv")))]
async fn export_usage(Call(engine, caller): Call, Filter(filter): Filter<UsageFilter>) -> Answer<Response> {
    Ok(usage_csv(&engine, &caller, filter).await?)
}

pub async fn usage_csv(engine: &Engine, caller: &Caller, filter: Loose<UsageFilter>) -> Result<Response, Problem> {
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, r#"attachment; filename="usage.csv""#),
    ];
    Ok((headers, engine.usage_csv(caller, filter).await?).into_response())
}

/// Export everything about an organisation
///
/// JSON Lines. The last line has the type `end`. Needs a key for all organisations, with the scope `admin`.
#[utoipa::path(get, path = "/organisations/{key}/export", tag = "Organisations", params(("key" = Code, Path)),
    responses((status = 200, body = String, content_type = "application/jsonl")))]
async fn export_organisation(Call(engine, caller): Call, Named(key): Named<Code>) -> Answer<Response> {
    Ok(organisation_data(&engine, &caller, &key).await?)
}

pub async fn organisation_data(engine: &Engine, caller: &Caller, key: &str) -> Result<Response, Problem> {
    let headers = [
        (header::CONTENT_TYPE, "application/jsonl"),
        (header::CONTENT_DISPOSITION, r#"attachment; filename="organisation.jsonl""#),
    ];
    Ok((headers, axum::body::Body::from_stream(engine.export_organisation(caller, key).await?)).into_response())
}
