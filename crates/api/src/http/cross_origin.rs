//! CORS: pages from the allowed origins may call only the inbox routes, because API keys must not be in a browser.

use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use engine::Engine;

const PREFLIGHT: [(HeaderName, &str); 3] = [
    (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, DELETE"),
    (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type, cache-control, last-event-id"),
    (header::ACCESS_CONTROL_MAX_AGE, "7200"),
];

pub async fn admit<F: Future<Output = Response>>(
    engine: &Engine,
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    if !request.uri().path().strip_prefix(crate::routes::PREFIX).is_some_and(|path| path.starts_with("/inbox")) {
        return next(request).await;
    }
    let allowed = match request.headers().get(header::ORIGIN).cloned() {
        Some(origin) if engine.allows_origin(origin.to_str().unwrap_or_default()).await => Some(origin),
        _ => None,
    };
    let mut response = match allowed {
        Some(_) if request.method() == Method::OPTIONS => (StatusCode::NO_CONTENT, PREFLIGHT).into_response(),
        _ => next(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.append(header::VARY, HeaderValue::from_static("origin"));
    headers.extend(allowed.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    response
}
