//! What every request gets: an id, security headers, a log line if it is refused, and a 500 after a panic.
//!
//! The id appears in its response, its log lines and its row in the call log.

use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;

use axum::extract::{ConnectInfo, MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use tracing::Instrument;

pub const ID_HEADER: HeaderName = HeaderName::from_static("x-request-id");
const LONGEST_ID: usize = 64;

/// Unless a route says otherwise, its response holds personal data, and is not a page.
const DEFAULT_HEADERS: [(HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, "no-store"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"),
    // With `no-referrer`, browsers would send `Origin: null` for our own forms.
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

/// Keeps an id from the caller or a proxy, if it is safe to log.
pub async fn handle(mut request: Request, next: Next) -> Response {
    let is_plain = |id: &&HeaderValue| {
        (1..=LONGEST_ID).contains(&id.len())
            && id.as_bytes().iter().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(c))
    };
    let id = request.headers().get(ID_HEADER).filter(is_plain).cloned().unwrap_or_else(|| {
        HeaderValue::try_from(format!("{:016x}", rand::random::<u64>())).expect("hex digits make a header")
    });
    request.headers_mut().insert(ID_HEADER, id.clone());
    // An error-level span, so that errors include the id whatever the log filter is.
    let span =
        tracing::error_span!("request", request = id.to_str().unwrap_or_default(), actor = tracing::field::Empty);
    let route = request.extensions().get::<MatchedPath>().cloned();
    let client = request.extensions().get::<ConnectInfo<SocketAddr>>().map(|peer| tracing::field::display(peer.ip()));
    let answered = AssertUnwindSafe(next.run(request)).catch_unwind().instrument(span.clone()).await;
    let mut response = answered.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response());
    let (status, route) = (response.status().as_u16(), route.as_ref().map_or("", MatchedPath::as_str));
    // The call log has the API's 429s, of which there may be thousands a second.
    if matches!(status, 401 | 403) || (status == 429 && !route.starts_with(crate::routes::PREFIX)) {
        tracing::info!(parent: &span, client, route, status, "a request was refused");
    }
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response.headers_mut().insert(ID_HEADER, id);
    response
}
