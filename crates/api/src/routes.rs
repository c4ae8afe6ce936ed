//! `/api/v1`. A handler parses the request, calls one engine operation, and builds the response.

mod addresses;
mod alerts;
mod appearance;
mod callbacks;
pub(crate) mod connectors;
mod deadlines;
mod events;
pub(crate) mod families;
pub(crate) mod files;
mod groups;
pub mod history;
mod inbox;
pub mod metrics;
pub mod organisations;
mod preferences;
mod prelude;
mod providers;
mod recipients;
mod scenarios;
mod sending;
mod suppressions;
mod templates;
mod webhooks;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use axum::routing::any;
use domain::{Phrase, Problem, ProblemCode};
use engine::Engine;
use utoipa_axum::router::OpenApiRouter;

use crate::document;
use crate::http::bodies::Budget;
use crate::http::guard::Refusal;
use crate::http::{call_log, cross_origin, guard};

pub(crate) type Answer<T> = Result<T, Refusal>;

pub(crate) const PREFIX: &str = "/api/v1";

fn documented() -> OpenApiRouter<Engine> {
    let resources = OpenApiRouter::new()
        .merge(events::routes())
        .merge(deadlines::routes())
        .merge(connectors::routes())
        .merge(families::routes())
        .merge(files::routes())
        .merge(addresses::routes())
        .merge(groups::routes())
        .merge(history::routes())
        .merge(recipients::routes())
        .merge(scenarios::routes())
        .merge(inbox::routes())
        .merge(preferences::routes())
        .merge(templates::routes())
        .merge(providers::routes())
        .merge(sending::routes())
        .merge(suppressions::routes())
        .merge(alerts::routes())
        .merge(webhooks::routes())
        .merge(appearance::routes())
        .merge(organisations::routes());
    OpenApiRouter::new().nest(PREFIX, resources)
}

pub fn router(engine: Engine) -> Router {
    Router::from(documented())
        .route(&format!("{PREFIX}/{{*unknown}}"), any(no_route))
        .method_not_allowed_fallback(wrong_method)
        // Wraps every route, so that a new route cannot miss authentication.
        .route_layer(axum::middleware::from_fn_with_state((engine.clone(), Budget::default()), guard_and_log))
        .with_state(engine.clone())
        .merge(callbacks::router(engine))
        .merge(document::router(|| documented().into_openapi()))
}

/// One layer instead of four, because for every request each axum layer clones all the layers inside it.
async fn guard_and_log(
    State((engine, budget)): State<(Engine, Budget)>,
    route: MatchedPath,
    mut request: Request,
    next: Next,
) -> Response {
    request.extensions_mut().insert(budget);
    let guarded = |request| guard::authenticate(&engine, request, next);
    let noted = |request| call_log::note(&engine, route, request, guarded);
    cross_origin::admit(&engine, request, noted).await
}

async fn no_route() -> Refusal {
    Problem::not_found(Phrase::new("problem-no-route")).into()
}

async fn wrong_method() -> Refusal {
    Problem::new(ProblemCode::MethodNotAllowed, Phrase::new("problem-no-route")).into()
}
