//! The learner's inbox, as plain pages and form posts.

mod devices;
mod items;
mod preferences;
mod reach;
mod sign_in;

use app::api::{Visitor, status_of};
use app::learner::{self, INBOX};
use app::paths::Query;
use axum::extract::{FromRequestParts, RawQuery};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use domain::view::inbox::InboxChrome;
use domain::wire::inbox::UnreadCount;
use domain::{Period, Problem, ProblemCode};
use engine::{Caller, Engine};

use super::assets::FOLDER;
use super::{learner_response, sessions};
use api::unread_events;

/// Short, since learners share computers and the platform can always give a new link.
const SESSION_LIFETIME: Period = Period::hours(12);
/// An invalid link redirects here instead of to the inbox, where another learner may be signed in.
const LOCKED_OUT: &str = "/inbox/expired";

pub fn router(engine: &Engine) -> Router<Engine> {
    Router::new()
        .route(INBOX, get(arrive))
        .route(LOCKED_OUT, get(locked_out))
        .route("/inbox/stream", get(stream))
        .route("/inbox/unread-count", get(unread_count))
        .merge(devices::router())
        .merge(items::router())
        .merge(preferences::router())
        .merge(reach::router())
        .merge(sign_in::router())
        .route_layer(sessions::layer(engine, "belfry_inbox", INBOX, SESSION_LIFETIME))
}

/// A request from a signed-in user. The engine's operations reject a session that is not a learner's.
struct Learner {
    engine: Engine,
    caller: Caller,
    query: Query,
}

impl FromRequestParts<Engine> for Learner {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Response> {
        let visitor = Visitor::from_request_parts(parts, engine).await.map_err(IntoResponse::into_response)?;
        let learner = Self::of(&visitor, &parts.headers, Query::parse(parts.uri.query().unwrap_or_default())).await;
        match learner {
            Ok(learner) => Ok(learner),
            Err(problem) => Err(turn_away(visitor, problem).await),
        }
    }
}

impl Learner {
    async fn of(visitor: &Visitor, headers: &HeaderMap, query: Query) -> Result<Self, Problem> {
        let (engine, caller) =
            match headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer ")) {
                Some(token) => visitor.bearing(token).await?,
                None => visitor.signed_in().await?,
            };
        // Reject a request from a page that was rendered for a previous user of this browser.
        if !query.get("whose").is_empty() && query.get("whose") != engine.inbox_tag(&caller)? {
            return Err(engine::unknown_credential());
        }
        Ok(Self { engine, caller, query })
    }

    /// Call this before reading the page's content, so that the script detects any change made between the two reads.
    async fn chrome(&self) -> Result<InboxChrome, Problem> {
        self.engine.chrome(&self.caller).await
    }

    fn answer(&self, result: Result<impl IntoResponse, Problem>) -> Response {
        learner_response(self.caller.language(), result)
    }
}

async fn arrive(visitor: Visitor, headers: HeaderMap, RawQuery(query): RawQuery) -> Response {
    let query = Query::parse(&query.unwrap_or_default());
    if query.get("token").is_empty() {
        let list = async { items::list(&Learner::of(&visitor, &headers, query).await?).await };
        return match list.await {
            Ok(page) => page.into_response(),
            Err(problem) => turn_away(visitor, problem).await,
        };
    }
    learner_response(visitor.language, enter(&visitor, &headers, &query).await)
}

/// Exchanges a link's token for a session. Redirects even for an invalid token, to remove it from the address bar.
async fn enter(visitor: &Visitor, headers: &HeaderMap, query: &Query) -> Result<Redirect, Problem> {
    let page = match query.get("page") {
        "preferences" => learner::PREFERENCES,
        "reach" => learner::REACH,
        _ => INBOX,
    };
    match visitor.engine.open_inbox(query.get("token")).await {
        Ok(owner) => {
            devices::end_push(visitor, headers, Some(&owner)).await?;
            visitor.start_session(owner).await.map(|()| Redirect::to(page))
        }
        Err(problem) if status_of(&problem).is_client_error() => Ok(Redirect::to(LOCKED_OUT)),
        Err(problem) => Err(problem),
    }
}

async fn turn_away(visitor: Visitor, problem: Problem) -> Response {
    match problem.code {
        ProblemCode::Unauthorized | ProblemCode::Forbidden => locked_out(visitor).await.into_response(),
        _ => learner_response(visitor.language, Err::<(), _>(problem)),
    }
}

async fn locked_out(visitor: Visitor) -> (StatusCode, Html<String>) {
    let key = visitor.organisation.as_deref().or(visitor.remembered.as_deref());
    // With several organisations, the default one's sign-in would not know the visitor.
    let entrance = visitor
        .engine
        .inbox_entrance(key)
        .await
        .ok()
        .filter(|(engine, _)| key.is_some() || engine.has_one_organisation());
    let sign_in = entrance.and_then(|(engine, _)| engine.inbox_sign_in_url());
    (StatusCode::UNAUTHORIZED, Html(learner::locked_out(FOLDER, visitor.language, sign_in)))
}

async fn stream(learner: Learner) -> Response {
    learner.answer(learner.engine.stream_inbox(&learner.caller).await.map(unread_events::response))
}

async fn unread_count(learner: Learner) -> Response {
    let state = learner.engine.inbox_state(&learner.caller).await;
    learner.answer(state.map(|state| Json(UnreadCount { count: state.unread })))
}
