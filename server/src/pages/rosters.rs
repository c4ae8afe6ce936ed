//! The console's uploads of rosters. Each request contains the whole file, so nodes store nothing in between.

use app::api::Visitor;
use app::paths::{IMPORT_ROSTER, ORGANISATION, PREVIEW_ROSTER, Query, UPLOAD_TO_CONNECTOR};
use axum::extract::Request;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use domain::view::roster::ImportUpdate;
use domain::{Loose, Problem};
use engine::{Caller, Engine, OpenRoster};
use futures::StreamExt;

use super::json_error;
use api::upload;

pub fn router() -> Router<Engine> {
    Router::new()
        .route(PREVIEW_ROSTER, post(preview))
        .route(IMPORT_ROSTER, post(import))
        .route(UPLOAD_TO_CONNECTOR, post(to_connector))
}

async fn preview(visitor: Visitor, request: Request) -> Response {
    let preview = async {
        let (caller, roster) = open(&visitor, request).await?;
        visitor.engine.of(&caller).preview_roster(&caller, roster).await
    };
    preview.await.map_or_else(json_error, |preview| Json(preview).into_response())
}

/// The import runs in a spawned task, so that it finishes even if the page is closed.
async fn import(visitor: Visitor, request: Request) -> Response {
    let (caller, roster) = match open(&visitor, request).await {
        Ok(opened) => opened,
        Err(problem) => return json_error(problem),
    };
    let (sender, updates) = futures::channel::mpsc::unbounded();
    tokio::spawn(async move {
        let progress = |done, rows| _ = sender.unbounded_send(ImportUpdate::Progress { done, rows });
        let ended = visitor.engine.of(&caller).import_roster(&caller, roster, progress).await;
        _ = sender.unbounded_send(ImportUpdate::Ended(ended));
    });
    Sse::new(updates.map(|update| Event::default().json_data(update))).into_response()
}

async fn to_connector(visitor: Visitor, request: Request) -> Response {
    let query = Query::parse(request.uri().query().unwrap_or_default()).with(ORGANISATION, "");
    let sync = api::to_the_end(async move {
        let ((engine, caller), name) = (visitor.signed_in().await?, query.get("name").parse().unwrap_or_default());
        let options = Loose::from_query(query.with("name", "").0);
        engine.upload_to_connector(&caller, &name, options, upload::receive(request.into_body())).await
    });
    sync.await.map_or_else(json_error, |result| Json(result).into_response())
}

async fn open(visitor: &Visitor, request: Request) -> Result<(Caller, OpenRoster), Problem> {
    let options = Loose::from_query(Query::parse(request.uri().query().unwrap_or_default()).with(ORGANISATION, "").0);
    let caller = visitor.caller().await?;
    let roster = visitor.engine.of(&caller).open_roster(&caller, options, upload::receive(request.into_body())).await?;
    Ok((caller, roster))
}
