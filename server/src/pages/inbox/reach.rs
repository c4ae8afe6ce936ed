use app::learner::{self, CALENDAR, CALENDAR_REVOKE, REACH, WECHAT_AUTHORIZE, WECHAT_CODE, WECHAT_UNBIND};
use axum::Router;
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use domain::{Phrase, Problem, ProblemCode};
use engine::Engine;

use super::{FOLDER, Learner};

const WECHAT_RETURN: &str = "/inbox/wechat/return";

pub fn router() -> Router<Engine> {
    Router::new()
        .route(
            REACH,
            get(async |learner: Learner, headers: HeaderMap| learner.answer(page(&learner, &headers, None).await)),
        )
        .route(WECHAT_CODE, post(make_code))
        .route(WECHAT_AUTHORIZE, get(authorize))
        .route(WECHAT_RETURN, get(come_back))
        .route(WECHAT_UNBIND, post(unbind))
        .route(CALENDAR, post(make_feed))
        .route(CALENDAR_REVOKE, post(revoke_feed))
}

async fn page(learner: &Learner, headers: &HeaderMap, failure: Option<Phrase>) -> Result<Response, Problem> {
    let browser = headers.get(header::USER_AGENT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (chrome, page) = (learner.chrome().await?, learner.engine.reach_page(&learner.caller).await?);
    Ok(Html(learner::reach(
        FOLDER,
        &chrome,
        page,
        browser.contains("MicroMessenger"),
        super::devices::this_device(&learner.engine, headers),
        failure,
    ))
    .into_response())
}

/// Redirects to the next step of WeChat binding, or shows why this step failed.
async fn after(learner: &Learner, headers: &HeaderMap, step: Result<String, Problem>) -> Response {
    learner.answer(match step {
        Ok(onward) => Ok(Redirect::to(&onward).into_response()),
        Err(problem) if matches!(problem.code, ProblemCode::Conflict | ProblemCode::Unavailable) => {
            page(learner, headers, Some(problem.detail)).await
        }
        Err(problem) => Err(problem),
    })
}

async fn make_code(learner: Learner, headers: HeaderMap) -> Response {
    let made = learner.engine.make_wechat_code(&learner.caller).await;
    after(&learner, &headers, made.map(|()| REACH.to_owned())).await
}

async fn authorize(learner: Learner, headers: HeaderMap) -> Response {
    after(&learner, &headers, learner.engine.wechat_authorize_url(&learner.caller, WECHAT_RETURN)).await
}

async fn come_back(learner: Learner, headers: HeaderMap) -> Response {
    let bound =
        learner.engine.bind_wechat(&learner.caller, learner.query.get("code"), learner.query.get("state")).await;
    after(&learner, &headers, bound.map(|()| REACH.to_owned())).await
}

async fn unbind(learner: Learner, headers: HeaderMap) -> Response {
    let unbound = learner.engine.unbind_wechat(&learner.caller).await;
    after(&learner, &headers, unbound.map(|()| REACH.to_owned())).await
}

async fn make_feed(learner: Learner) -> Response {
    learner.answer(
        learner.engine.make_calendar_feed(&learner.caller).await.map(|_| Redirect::to(&format!("{REACH}#calendar"))),
    )
}

async fn revoke_feed(learner: Learner) -> Response {
    learner.answer(
        learner.engine.revoke_calendar_feed(&learner.caller).await.map(|()| Redirect::to(&format!("{REACH}#calendar"))),
    )
}
