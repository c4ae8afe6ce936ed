//! The pages that Moodle or Canvas opens by LTI. They are posted from the platform's site, so there is no CSRF check.

use app::api::status_of;
use app::paths::Query;
use axum::extract::{Path, RawForm, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use domain::{Phrase, Problem};
use engine::{Engine, LtiLogin};
use serde_json::{Value, json};

use super::assets::FOLDER;
use super::{browser_language, guard};

pub fn router() -> Router<Engine> {
    Router::new()
        // A registration must name a key set, though Belfry signs nothing.
        .route("/lti/keys", get(async || Json(json!({"keys": []}))))
        .route("/lti/{id}/register/{token}", get(register))
        .route("/lti/{id}/login", get(login).post(login))
        .route("/lti/{id}/launch", post(launch))
        .route("/lti/{id}/enter", post(enter))
}

/// The page's text, its script's step, and that step's values.
type Step = (Phrase, &'static str, Value);

/// Only the connector's platform may frame it.
async fn page(engine: &Engine, id: i64, headers: &HeaderMap, step: Result<Step, Problem>) -> Response {
    let origin = engine.lti_origin(id).await;
    let policy = origin.as_ref().ok().map(|origin| [(header::CONTENT_SECURITY_POLICY, guard::framed_policy(origin))]);
    let (status, (text, step, values)) = match origin.and(step) {
        Ok(step) => (StatusCode::OK, step),
        Err(problem) => (status_of(&problem), (problem.detail, "failed", Value::Null)),
    };
    (status, policy, Html(app::learner::lti(FOLDER, browser_language(headers), &text, step, values))).into_response()
}

async fn register(
    State(engine): State<Engine>,
    Path((id, token)): Path<(i64, String)>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let registered = engine.register_lti_platform(id, &token, &Query::parse(&query.unwrap_or_default()).0).await;
    page(&engine, id, &headers, registered.map(|()| (Phrase::new("lti-registered"), "registered", Value::Null))).await
}

async fn login(
    State(engine): State<Engine>,
    Path(id): Path<i64>,
    headers: HeaderMap,
    RawForm(form): RawForm,
) -> Response {
    let login = engine.begin_lti_login(id, &Query::parse(&String::from_utf8_lossy(&form)).0).await;
    let step = |LtiLogin { url, proof }| (Phrase::new("lti-opening"), "login", json!({"url": url, "proof": proof}));
    page(&engine, id, &headers, login.map(step)).await
}

/// The launch is checked at `enter`, where the script adds the login's proof.
async fn launch(State(engine): State<Engine>, Path(id): Path<i64>, headers: HeaderMap, form: String) -> Response {
    let form = Query::parse(&form);
    let values = json!({"id_token": form.get("id_token"), "state": form.get("state")});
    page(&engine, id, &headers, Ok((Phrase::new("lti-opening"), "launch", values))).await
}

async fn enter(State(engine): State<Engine>, Path(id): Path<i64>, headers: HeaderMap, form: String) -> Response {
    let form = Query::parse(&form);
    match engine.enter_by_lti(id, form.get("id_token"), form.get("state"), form.get("proof")).await {
        Ok(token) => Json(token).into_response(),
        Err(problem) => {
            (status_of(&problem), Json(json!({"detail": i18n::say(browser_language(&headers), &problem.detail)})))
                .into_response()
        }
    }
}
