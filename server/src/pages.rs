//! What browsers ask for: the console, the learner's inbox, and their assets.

mod assets;
mod console;
mod guard;
mod inbox;
mod logos;
mod rosters;
mod sessions;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{Html, Redirect};
use axum::routing::get;
use domain::Language;
use engine::Engine;
use tower_http::compression::CompressionLayer;

pub fn router(engine: Engine) -> Router {
    Router::new()
        .route("/", get(Redirect::to(app::console::HOME)))
        .merge(console::router(&engine))
        .merge(inbox::router(&engine))
        .route_layer(from_fn_with_state(engine.clone(), guard::refuse_cross_site))
        .fallback(not_found)
        .layer(CompressionLayer::new())
        .merge(assets::router())
        .merge(logos::router())
        .layer(map_response(guard::add_security_headers))
        .with_state(engine)
}

async fn not_found(headers: HeaderMap) -> (StatusCode, Html<String>) {
    (StatusCode::NOT_FOUND, Html(app::learner::not_found(assets::FOLDER, browser_language(&headers))))
}

fn browser_language(headers: &HeaderMap) -> Language {
    let wanted = headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
    wanted.and_then(Language::accepted).unwrap_or_default()
}
