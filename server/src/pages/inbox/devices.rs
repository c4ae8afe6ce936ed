//! Push to this browser, and the inbox as an app on the home screen.

use app::api::{Visitor, cookie_of};
use app::learner::{DEVICES, INBOX, MANIFEST, REACH, SIGN_IN};
use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use domain::{Problem, ProblemCode};
use engine::{Engine, SessionOwner};
use serde_json::json;
use tower_sessions::cookie::time::Duration;

use super::{FOLDER, Learner};
use crate::pages::sessions;

/// It outlasts the session, as the pushes do.
const COOKIE: &str = "belfry_device";

pub fn router() -> Router<Engine> {
    Router::new()
        .route(DEVICES, post(add))
        .route(&format!("{DEVICES}/{{id}}/remove"), post(remove))
        .route(MANIFEST, get(manifest))
}

/// The id of this browser's device, if it has asked for push.
pub(super) fn this_device(engine: &Engine, headers: &HeaderMap) -> Option<String> {
    engine.device_id(&token_of(engine, headers)?)
}

fn token_of(engine: &Engine, headers: &HeaderMap) -> Option<String> {
    cookie_of(headers, &sessions::credential(engine, COOKIE, INBOX).0)
}

/// Call it before a session ends, or before that of `next` begins.
pub(super) async fn end_push(
    visitor: &Visitor,
    headers: &HeaderMap,
    next: Option<&SessionOwner>,
) -> Result<(), Problem> {
    visitor.engine.end_push(&token_of(&visitor.engine, headers).unwrap_or_default(), next).await
}

async fn add(learner: Learner, body: axum::body::Bytes) -> Response {
    let added = async { learner.engine.add_device(&learner.caller, api::bodies::parse(&body)?).await };
    let (name, path) = sessions::credential(&learner.engine, COOKIE, INBOX);
    learner.answer(added.await.map(|(_, token)| {
        [(
            header::SET_COOKIE,
            sessions::cookie(&learner.engine, path, (&name, &token), Duration::days(400)).to_string(),
        )]
    }))
}

async fn remove(learner: Learner, Path(id): Path<String>) -> Response {
    learner.answer(match learner.engine.remove_device(&learner.caller, &id).await {
        Err(problem) if problem.code != ProblemCode::NotFound => Err(problem),
        _ => Ok(Redirect::to(REACH)),
    })
}

async fn manifest(learner: Learner) -> Response {
    // The query names the organisation, so that an ended session leads to its sign-in page.
    let start = learner.engine.inbox_sign_in_url().map_or(INBOX.to_owned(), |url| url.replace(SIGN_IN, INBOX));
    learner.answer(learner.chrome().await.map(|chrome| {
        let manifest = json!({
            "name": chrome.brand.name, "start_url": start, "scope": "/", "display": "standalone", "theme_color": chrome.brand.colour,
            "icons": [{"src": format!("{FOLDER}/icon.png"), "sizes": "512x512", "type": "image/png"}],
        });
        ([(header::CONTENT_TYPE, "application/manifest+json")], Json(manifest)).into_response()
    }))
}
