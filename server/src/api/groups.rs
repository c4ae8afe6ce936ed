use axum::Json;
use axum::http::StatusCode;
use domain::id::PlatformId;
use domain::limits::MEMBERS_BYTES;
use domain::wire::group::{MemberCounts, Members, MembersChange};
use engine::Engine;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::{Body, Call, Named, Naming};
use super::{Answer, stored};

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new().routes(routes!(replace_members, add_members, remove_members))
}

/// Replace a group's members
///
/// Creates the group if need be. Needs the scope `send`.
#[utoipa::path(put, path = "/groups/{key}/members", tag = "Groups", params(("key" = String, Path)), request_body = Members,
    responses((status = 200, body = MemberCounts), (status = 201, body = MemberCounts)))]
async fn replace_members(
    Call(engine, caller): Call,
    Naming(key): Naming<PlatformId>,
    Body(members): Body<Members, MEMBERS_BYTES>,
) -> Answer<(StatusCode, Json<MemberCounts>)> {
    Ok(stored(engine.change_members(&caller, &key, MembersChange::Replace, members).await?))
}

/// Add members to a group
///
/// Creates the group if need be. Needs the scope `send`.
#[utoipa::path(post, path = "/groups/{key}/members", tag = "Groups", params(("key" = String, Path)), request_body = Members,
    responses((status = 200, body = MemberCounts)))]
async fn add_members(
    Call(engine, caller): Call,
    Naming(key): Naming<PlatformId>,
    Body(members): Body<Members, MEMBERS_BYTES>,
) -> Answer<Json<MemberCounts>> {
    Ok(Json(engine.change_members(&caller, &key, MembersChange::Add, members).await?.value))
}

/// Remove members from a group
///
/// Needs the scope `send`.
#[utoipa::path(delete, path = "/groups/{key}/members", tag = "Groups", params(("key" = String, Path)), request_body = Members,
    responses((status = 200, body = MemberCounts)))]
async fn remove_members(
    Call(engine, caller): Call,
    Named(key): Named<PlatformId>,
    Body(members): Body<Members, MEMBERS_BYTES>,
) -> Answer<Json<MemberCounts>> {
    Ok(Json(engine.change_members(&caller, &key, MembersChange::Remove, members).await?.value))
}
