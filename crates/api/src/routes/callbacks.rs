//! Callbacks from vendors. They have no API key: each adapter checks its vendor's own signature or token.

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use domain::{Code, Phrase, Problem};
use engine::{Engine, VendorRequest};

use super::Answer;
use crate::http::bodies::Budget;
use crate::http::extract::{Named, RawBody};
use crate::http::guard::{self, Refusal};

pub fn router(engine: Engine) -> Router {
    Router::new()
        .route("/callbacks/{name}", get(take_callback).post(take_callback))
        .route("/callbacks/{organisation}/{name}", get(take_callback).post(take_callback))
        .route_layer(axum::middleware::map_response_with_state(engine.clone(), explain))
        .route_layer(axum::Extension(Budget::default()))
        .with_state(engine)
}

async fn take_callback(
    State(engine): State<Engine>,
    Named(first): Named<Code>,
    second: Result<Named<String, 1>, Refusal>,
    method: Method,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    RawBody(body, _share): RawBody,
) -> Answer<Response> {
    let headers = headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
    let (headers, query) = (Vec::from_iter(headers), query.unwrap_or_default());
    let request = VendorRequest { method: method.as_str(), query: &query, headers: &headers, body: &body };
    let (organisation, name) = match second {
        Ok(Named(name)) => {
            (&*first, name.parse().map_err(|_| Problem::not_found(Phrase::new("problem-nothing-named")))?)
        }
        Err(_) => ("default", first.clone()),
    };
    let (content_type, answer) = engine.take_callback(organisation, &name, request).await?;
    Ok(([(header::CONTENT_TYPE, content_type), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")], answer).into_response())
}

async fn explain(State(engine): State<Engine>, response: Response) -> Response {
    guard::translate_refusal(response, engine.default_language())
}
