//! Gives each request an id, which appears in its response, its log lines and its row in the call log.

use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

pub const HEADER: HeaderName = HeaderName::from_static("x-request-id");
const LONGEST: usize = 64;

/// Keeps an id from the caller or a proxy, if it is safe to log.
pub async fn tag(mut request: Request, next: Next) -> Response {
    let is_plain = |id: &&HeaderValue| {
        (1..=LONGEST).contains(&id.len())
            && id.as_bytes().iter().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(c))
    };
    let id = request.headers().get(HEADER).filter(is_plain).cloned().unwrap_or_else(|| {
        HeaderValue::try_from(format!("{:016x}", rand::random::<u64>())).expect("hex digits make a header")
    });
    request.headers_mut().insert(HEADER, id.clone());
    // An error-level span, so that errors include the id whatever the log filter is.
    let span = tracing::error_span!("request", request = id.to_str().unwrap_or_default());
    let mut response = next.run(request).instrument(span).await;
    response.headers_mut().insert(HEADER, id);
    response
}
