//! Records each service's call in the call log, once its response is ready.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::{MatchedPath, Request};
use axum::response::Response;
use domain::Problem;
use engine::{Caller, Engine, Exchange};

use super::bodies::Share;
use super::every_request;

/// A request extension that the guard and the extractors fill in for the call log.
#[derive(Default)]
pub struct CallDetails {
    /// Set once the caller is authenticated.
    pub caller: OnceLock<Caller>,
    /// Stored with its share of the budget, so that the share is held until the response is ready.
    pub body: OnceLock<(Bytes, Share)>,
}

/// A response extension that says why the call, or items of its batch, were rejected.
#[derive(Clone, Default)]
pub struct Problems(pub Vec<Problem>);

pub async fn note<F: Future<Output = Response>>(
    engine: &Engine,
    route: MatchedPath,
    mut request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    let (began, details) = (Instant::now(), Arc::<CallDetails>::default());
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let id = request.headers().get(every_request::ID_HEADER).cloned();
    request.extensions_mut().insert(details.clone());
    let mut response = next(request).await;

    let (Problems(problems), took) = (response.extensions_mut().remove().unwrap_or_default(), began.elapsed());
    let (route, status) = (route.as_str(), response.status().as_u16());
    tracing::debug!(%method, route, status, duration_ms = took.as_millis() as u64, "a call was answered");
    // Calls from learners are not logged.
    if details.caller.get().is_none_or(|caller| caller.key().is_some()) {
        engine.note_call(&Exchange {
            request: id.as_ref().and_then(|id| id.to_str().ok()).unwrap_or_default(),
            caller: details.caller.get(),
            method: method.as_str(),
            route,
            path: uri.path(),
            query: uri.query().unwrap_or_default(),
            body: details.body.get().map_or(&[], |(body, _)| body),
            status,
            problems: &problems,
            took,
        });
    }
    response
}
