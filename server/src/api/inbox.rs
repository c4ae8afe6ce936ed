use axum::Json;
use domain::id::TaskId;
use domain::wire::Page;
use domain::wire::inbox::{InboxFilter, InboxItem, UnreadCount};
use engine::Engine;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Answer;
use super::extract::{Call, Filter, Named};

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(list_inbox))
        .routes(routes!(count_unread))
        .routes(routes!(read_item))
        .routes(routes!(read_all))
}

/// List the inbox
#[utoipa::path(get, path = "/inbox", tag = "Inbox", params(InboxFilter), responses((status = 200, body = Page<InboxItem>)))]
async fn list_inbox(Call(engine, caller): Call, Filter(filter): Filter<InboxFilter>) -> Answer<Json<Page<InboxItem>>> {
    Ok(Json(engine.inbox(&caller, filter).await?))
}

/// Count what is unread
#[utoipa::path(get, path = "/inbox/unread-count", tag = "Inbox", responses((status = 200, body = UnreadCount)))]
async fn count_unread(Call(engine, caller): Call) -> Answer<Json<UnreadCount>> {
    Ok(Json(engine.unread_count(&caller).await?))
}

/// Mark an item as read
#[utoipa::path(post, path = "/inbox/{id}/read", tag = "Inbox", params(("id" = TaskId, Path)), responses((status = 200, body = UnreadCount)))]
async fn read_item(Call(engine, caller): Call, Named(id): Named<TaskId>) -> Answer<Json<UnreadCount>> {
    Ok(Json(engine.read_inbox_item(&caller, id).await?))
}

/// Mark everything as read
#[utoipa::path(post, path = "/inbox/read-all", tag = "Inbox", responses((status = 200, body = UnreadCount)))]
async fn read_all(Call(engine, caller): Call) -> Answer<Json<UnreadCount>> {
    Ok(Json(engine.read_whole_inbox(&caller).await?))
}
