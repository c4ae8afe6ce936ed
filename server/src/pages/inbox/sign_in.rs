//! Entering the inbox with a code, changing to another inbox of the same address, and signing out.

use super::devices::end_push;
use app::api::{Visitor, status_of};
use app::learner::{self, INBOX, SIGN_IN, SIGN_OUT, SWITCH, SignInPage};
use app::paths::{ORGANISATION, ORGANISATION_COOKIE, Query};
use axum::Router;
use axum::extract::RawQuery;
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use domain::{Problem, ProblemCode};
use engine::{Engine, SessionOwner};
use tower_sessions::Expiry;
use tower_sessions::cookie::time::Duration;

use super::{FOLDER, Learner, learner_response};
use crate::pages::sessions;

pub fn router() -> Router<Engine> {
    Router::new().route(SIGN_IN, get(show).post(submit)).route(SWITCH, post(switch)).route(SIGN_OUT, post(sign_out))
}

async fn show(visitor: Visitor, RawQuery(query): RawQuery) -> Response {
    let query = Query::parse(&query.unwrap_or_default());
    learner_response(visitor.language, page(&visitor, Query::of(&[("challenge", query.get("challenge"))]), None).await)
}

/// `form` has what was typed.
async fn page(visitor: &Visitor, form: Query, problem: Option<Problem>) -> Result<Response, Problem> {
    let (_, brand) = visitor.engine.inbox_entrance(visitor.organisation.as_deref()).await?;
    let status = problem.as_ref().map(status_of).unwrap_or_default();
    let page = SignInPage { brand, language: visitor.language, path: own_query(visitor).at(SIGN_IN), form, problem };
    Ok((status, Html(learner::sign_in(FOLDER, page))).into_response())
}

fn own_query(visitor: &Visitor) -> Query {
    Query::of(&[(ORGANISATION, visitor.organisation.as_deref().unwrap_or_default())])
}

async fn submit(visitor: Visitor, headers: HeaderMap, form: String) -> Response {
    let form = Query::parse(&form);
    let response = match take_step(&visitor, &headers, &form).await {
        Err(problem) if matches!(problem.code, ProblemCode::ValidationFailed | ProblemCode::TooManyRequests) => {
            if !form.get("challenge").is_empty() {
                tracing::info!(method = "code", client = %visitor.address, "a sign-in was refused");
            }
            page(&visitor, form, Some(problem)).await
        }
        other => other,
    };
    learner_response(visitor.language, response)
}

async fn take_step(visitor: &Visitor, headers: &HeaderMap, form: &Query) -> Result<Response, Problem> {
    let (engine, _) = visitor.engine.inbox_entrance(visitor.organisation.as_deref()).await?;
    if form.get("challenge").is_empty() {
        // A redirect, because a phone may reload the page when its user comes back from reading the code.
        let challenge = engine.send_inbox_code(form.get("address"), visitor.address).await?;
        return Ok(Redirect::to(&own_query(visitor).with("challenge", &challenge).at(SIGN_IN)).into_response());
    }
    let owner =
        engine.enter_inbox_code(form.get("challenge"), form.get("code"), !form.get("remember").is_empty()).await?;
    end_push(visitor, headers, Some(&owner)).await?;
    start(visitor, owner).await?;
    // So that the page for an ended session can lead back here.
    let remembered = visitor.organisation.as_deref().map(|key| {
        [(
            header::SET_COOKIE,
            sessions::cookie(&engine, INBOX, (ORGANISATION_COOKIE, key), Duration::days(365)).to_string(),
        )]
    });
    Ok((remembered, Redirect::to(INBOX)).into_response())
}

async fn start(visitor: &Visitor, owner: SessionOwner) -> Result<(), Problem> {
    let remembered = owner.remembered_for().map(|period| Expiry::OnInactivity(Duration::milliseconds(period.millis())));
    visitor.session.set_expiry(Some(remembered.unwrap_or(Expiry::OnSessionEnd)));
    visitor.start_session(owner).await
}

async fn switch(visitor: Visitor, learner: Learner) -> Response {
    let switched = async {
        let (session, to) =
            visitor.session.id().zip(learner.query.get("to").parse().ok()).ok_or_else(engine::unknown_credential)?;
        start(&visitor, learner.engine.switch_inbox(&learner.caller, &session.to_string(), &to).await?).await
    };
    learner.answer(switched.await.map(|()| Redirect::to(INBOX)))
}

async fn sign_out(visitor: Visitor, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    let ended = async {
        if !Query::parse(&query.unwrap_or_default()).get("everywhere").is_empty() {
            let (engine, caller) = visitor.signed_in().await?;
            engine.end_inbox_sessions(&caller).await?;
        }
        end_push(&visitor, &headers, None).await?;
        visitor.session.flush().await.map_err(|_| Problem::internal())
    };
    learner_response(visitor.language, ended.await.map(|()| Redirect::to(INBOX)))
}
