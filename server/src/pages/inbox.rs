//! The learner's inbox, as plain pages and form posts.

use app::api::{Visitor, status_of};
use app::kit::Query;
use app::learner::{self, INBOX};
use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use domain::id::TaskId;
use domain::request::Loose;
use domain::{Period, Problem, ProblemCode};
use engine::Engine;

use super::assets::FOLDER;
use super::sessions;

/// Short, since learners share computers and the platform can always give a new link.
const SESSION_LIFETIME: Period = Period::hours(12);
const PAGE_SIZE: &str = "20";
/// A link that fails leads here rather than to the inbox, which may be open as somebody else.
const LOCKED_OUT: &str = "/inbox/expired";

pub fn router(engine: &Engine) -> Router<Engine> {
    Router::new()
        .route(INBOX, get(page))
        .route(LOCKED_OUT, get(async |visitor: Visitor| locked_out(&visitor)))
        .route("/inbox/{id}/read", post(read))
        .route("/inbox/read-all", post(read_all))
        .route_layer(sessions::layer(engine, "belfry_inbox", INBOX, SESSION_LIFETIME))
}

async fn page(visitor: Visitor, RawQuery(query): RawQuery) -> Response {
    let query = Query::parse(&query.unwrap_or_default());
    match query.get("token") {
        "" => answer(&visitor, list(&visitor, place(&query)).await),
        token => answer(&visitor, enter(&visitor, token).await),
    }
}

/// Keeps the parameters that are ours: chat apps add their own to the links that they open.
fn place(query: &Query) -> Query {
    Query::default().with("cursor", query.get("cursor"))
}

async fn list(visitor: &Visitor, place: Query) -> Result<Html<String>, Problem> {
    let filter = Loose::from_query(place.clone().with("limit", PAGE_SIZE).0);
    let page = visitor.engine.inbox_page(&visitor.caller().await?, filter).await?;
    Ok(Html(learner::inbox(FOLDER, page, &place)))
}

/// Trades a link's token for a session. Either way the token leaves the address bar.
async fn enter(visitor: &Visitor, token: &str) -> Result<Redirect, Problem> {
    match visitor.engine.open_inbox(token).await {
        Ok(owner) => visitor.admit(owner).await.map(|()| Redirect::to(INBOX)),
        Err(problem) if status_of(&problem).is_client_error() => Ok(Redirect::to(LOCKED_OUT)),
        Err(problem) => Err(problem),
    }
}

async fn read(visitor: Visitor, Path(id): Path<TaskId>, RawQuery(query): RawQuery) -> Response {
    let back = place(&Query::parse(&query.unwrap_or_default())).at(INBOX);
    let read = async { visitor.engine.read_inbox_item(&visitor.caller().await?, id).await };
    answer(&visitor, read.await.map(|_| Redirect::to(&format!("{back}#item-{id}"))))
}

async fn read_all(visitor: Visitor) -> Response {
    let read = async { visitor.engine.read_whole_inbox(&visitor.caller().await?).await };
    answer(&visitor, read.await.map(|_| Redirect::to(INBOX)))
}

fn locked_out(visitor: &Visitor) -> Response {
    (StatusCode::UNAUTHORIZED, Html(learner::locked_out(FOLDER, visitor.language))).into_response()
}

fn answer(visitor: &Visitor, result: Result<impl IntoResponse, Problem>) -> Response {
    let problem = match result {
        Ok(response) => return response.into_response(),
        Err(problem) => problem,
    };
    let page = match problem.code {
        ProblemCode::Unauthorized | ProblemCode::Forbidden => return locked_out(visitor),
        ProblemCode::NotFound | ProblemCode::ValidationFailed => learner::not_found,
        _ => learner::trouble,
    };
    (status_of(&problem), Html(page(FOLDER, visitor.language))).into_response()
}
