//! The routes for browsers: the console, the learner's inbox, and their assets.

mod assets;
mod calendar;
mod console;
mod course;
mod downloads;
mod files;
mod guard;
mod inbox;
mod item_link;
mod logos;
mod lti;
mod oidc;
mod rosters;
mod sessions;
mod unsubscribe;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
pub use course::COURSE;
use domain::{Language, Problem, ProblemCode};
use engine::Engine;
pub use oidc::CALLBACK as OIDC_CALLBACK;
use tower_http::compression::CompressionLayer;

use api::bodies::Budget;

pub fn router(engine: Engine) -> Router {
    Router::new()
        .route("/", get(Redirect::to(app::paths::HOME)))
        .merge(console::router(&engine))
        .merge(
            inbox::router(&engine)
                .merge(item_link::router())
                .route_layer(from_fn_with_state(Budget::default(), guard::read_body)),
        )
        .route_layer(from_fn_with_state(engine.clone(), guard::refuse_cross_site))
        .merge(unsubscribe::router())
        .merge(lti::router().route_layer(from_fn_with_state(Budget::default(), guard::read_body)))
        .merge(course::router())
        .merge(calendar::router())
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

/// Returns the response, or renders the error as a learner's error page.
fn learner_response(language: Language, result: Result<impl IntoResponse, Problem>) -> Response {
    let problem = match result {
        Ok(response) => return response.into_response(),
        Err(problem) => problem,
    };
    let (status, page): (_, fn(&str, Language) -> String) = match problem.code {
        ProblemCode::Unauthorized | ProblemCode::Forbidden => {
            (StatusCode::UNAUTHORIZED, |assets, language| app::learner::locked_out(assets, language, None))
        }
        ProblemCode::NotFound | ProblemCode::ValidationFailed => (StatusCode::NOT_FOUND, app::learner::not_found),
        _ => (app::api::status_of(&problem), app::learner::error_page),
    };
    (status, Html(page(assets::FOLDER, language))).into_response()
}

/// An answer that came too late is no error, because the page that follows says that the question has closed.
fn unless_closed(answered: Result<(), Problem>) -> Result<(), Problem> {
    answered.or_else(|problem| if problem.code == ProblemCode::Conflict { Ok(()) } else { Err(problem) })
}

/// Returns the error as untranslated JSON, which the console translates.
fn json_error(problem: Problem) -> Response {
    (app::api::status_of(&problem), axum::Json(problem)).into_response()
}

fn browser_language(headers: &HeaderMap) -> Language {
    let wanted = headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
    wanted.and_then(Language::accepted).unwrap_or_default()
}
