use domain::wire::connector::{Connector, ConnectorRequest, ConnectorTest, LtiInvitation, SyncRequest, SyncResult};
use domain::{Code, Problem};
use engine::Expected;

use super::prelude::*;
use crate::http::upload;

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_connectors))
        .routes(routes!(put_connector, get_connector, delete_connector))
        .routes(routes!(test_connector))
        .routes(routes!(sync_connector))
        .routes(routes!(upload_to_connector))
        .routes(routes!(list_syncs))
        .routes(routes!(invite_lti_platform, remove_lti_platform))
}

/// List the connectors
///
/// Needs the scope `admin`.
#[utoipa::path(get, path = "/connectors", tag = "Connectors", responses((status = 200, body = Page<Connector>)))]
async fn list_connectors(Call(engine, caller): Call) -> Answer<Json<Page<Connector>>> {
    Ok(Json(engine.connectors(&caller).await?))
}

/// Create or replace a connector
///
/// Its first scheduled sync begins a minute later. Needs the scope `admin`.
#[utoipa::path(put, path = "/connectors/{name}", tag = "Connectors", params(("name" = Code, Path)),
    request_body = ConnectorRequest, responses((status = 200, body = Connector), (status = 201, body = Connector)))]
async fn put_connector(
    Call(engine, caller): Call,
    Naming(name): Naming<Code>,
    Body(request): Body<ConnectorRequest>,
) -> Answer<(StatusCode, Json<Connector>)> {
    Ok(stored(engine.save_connector(&caller, &name, request, Expected::Anything).await?))
}

/// Read a connector
///
/// Needs the scope `admin`.
#[utoipa::path(get, path = "/connectors/{name}", tag = "Connectors", params(("name" = Code, Path)),
    responses((status = 200, body = Connector)))]
async fn get_connector(Call(engine, caller): Call, Named(name): Named<Code>) -> Answer<Json<Connector>> {
    Ok(Json(engine.connector(&caller, &name).await?))
}

/// Delete a connector
///
/// Its people and groups stay. Its deadlines are cancelled, with no notice. Needs the scope `admin`.
#[utoipa::path(delete, path = "/connectors/{name}", tag = "Connectors", params(("name" = Code, Path)),
    responses((status = 204)))]
async fn delete_connector(Call(engine, caller): Call, Named(name): Named<Code>) -> Answer<StatusCode> {
    engine.delete_connector(&caller, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Test a connector's address and permissions
///
/// Needs the scope `admin`.
#[utoipa::path(post, path = "/connectors/{name}/test", tag = "Connectors", params(("name" = Code, Path)),
    responses((status = 200, body = ConnectorTest)))]
async fn test_connector(Call(engine, caller): Call, Named(name): Named<Code>) -> Answer<Json<ConnectorTest>> {
    Ok(Json(engine.test_connector(&caller, &name).await?))
}

/// Sync now
///
/// Answers when the sync has ended. It first waits for one that is running. Needs the scope `admin`.
#[utoipa::path(post, path = "/connectors/{name}/sync", tag = "Connectors", params(("name" = Code, Path)),
    request_body = Option<SyncRequest>, responses((status = 200, body = SyncResult)))]
async fn sync_connector(
    Call(engine, caller): Call,
    Named(name): Named<Code>,
    Body(request): Body<SyncRequest>,
) -> Answer<Json<SyncResult>> {
    Ok(Json(to_the_end(async move { engine.sync_connector(&caller, &name, request).await }).await?))
}

/// Sync from a OneRoster ZIP
///
/// The body is the ZIP, of up to 100 MB. Needs the scope `admin`.
#[utoipa::path(post, path = "/connectors/{name}/upload", tag = "Connectors", params(("name" = Code, Path), SyncRequest),
    request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = SyncResult)))]
async fn upload_to_connector(
    Call(engine, caller): Call,
    Named(name): Named<Code>,
    Filter(request): Filter<SyncRequest>,
    file: axum::body::Body,
) -> Answer<Json<SyncResult>> {
    Ok(Json(
        to_the_end(async move { engine.upload_to_connector(&caller, &name, request, upload::receive(file)).await })
            .await?,
    ))
}

/// Runs a sync in a task of its own, so that it ends even if the caller stops waiting.
pub async fn to_the_end(
    sync: impl Future<Output = Result<SyncResult, Problem>> + Send + 'static,
) -> Result<SyncResult, Problem> {
    tokio::spawn(sync).await.unwrap_or_else(|_| Err(Problem::internal()))
}

/// List a connector's latest syncs
///
/// The last 50 are kept. Needs the scope `admin`.
#[utoipa::path(get, path = "/connectors/{name}/syncs", tag = "Connectors", params(("name" = Code, Path)),
    responses((status = 200, body = Page<SyncResult>)))]
async fn list_syncs(Call(engine, caller): Call, Named(name): Named<Code>) -> Answer<Json<Page<SyncResult>>> {
    Ok(Json(engine.syncs_of(&caller, &name).await?))
}

/// Get an address for registering the platform by LTI
///
/// Needs the scope `admin`.
#[utoipa::path(post, path = "/connectors/{name}/lti", tag = "Connectors", params(("name" = Code, Path)),
    responses((status = 200, body = LtiInvitation)))]
async fn invite_lti_platform(Call(engine, caller): Call, Named(name): Named<Code>) -> Answer<Json<LtiInvitation>> {
    Ok(Json(engine.invite_lti_platform(&caller, &name).await?))
}

/// Stop the platform from opening the inbox by LTI
///
/// Needs the scope `admin`.
#[utoipa::path(delete, path = "/connectors/{name}/lti", tag = "Connectors", params(("name" = Code, Path)),
    responses((status = 204)))]
async fn remove_lti_platform(Call(engine, caller): Call, Named(name): Named<Code>) -> Answer<StatusCode> {
    engine.remove_lti_platform(&caller, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
