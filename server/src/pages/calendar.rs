//! A learner's calendar feed. The token in its address is the only credential.

use app::api::status_of;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use engine::Engine;

pub fn router() -> Router<Engine> {
    Router::new().route("/calendar/{file}", get(feed))
}

async fn feed(State(engine): State<Engine>, Path(file): Path<String>) -> Result<impl IntoResponse, StatusCode> {
    let feed = engine.calendar(file.trim_end_matches(".ics")).await.map_err(|problem| status_of(&problem))?;
    Ok(([(header::CONTENT_TYPE, "text/calendar; charset=utf-8")], feed))
}
