use axum::Json;
use domain::id::TaskId;
use domain::wire::Page;
use domain::wire::history::{Task, TaskFilter};
use engine::Engine;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Answer;
use super::extract::{Call, Filter, Named};

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new().routes(routes!(list_tasks)).routes(routes!(get_task))
}

/// Search the history
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/tasks", tag = "History", params(TaskFilter), responses((status = 200, body = Page<Task>)))]
async fn list_tasks(Call(engine, caller): Call, Filter(filter): Filter<TaskFilter>) -> Answer<Json<Page<Task>>> {
    Ok(Json(engine.tasks(&caller, filter).await?))
}

/// Read one task
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/tasks/{id}", tag = "History", params(("id" = TaskId, Path)), responses((status = 200, body = Task)))]
async fn get_task(Call(engine, caller): Call, Named(id): Named<TaskId>) -> Answer<Json<Task>> {
    Ok(Json(engine.task(&caller, id).await?))
}
