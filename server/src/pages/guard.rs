//! Protects pages from cross-site requests, and from request bodies that are too large or too slow.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use domain::{Phrase, limits};
use engine::Engine;

use super::browser_language;
use api::bodies::Budget;

/// Forbids inline scripts. Allows images from any site, because a school's logo may be hosted anywhere.
const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; \
    manifest-src 'self'; img-src 'self' https: http:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const NO_FRAMING: &str = "frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 2] = [(header::CONTENT_SECURITY_POLICY, POLICY), (header::X_FRAME_OPTIONS, "DENY")];

/// Allows inline styles, because the iframe of a mail preview inherits this policy and mail uses them.
pub fn console_policy(nonce: &str) -> String {
    format!(
        "default-src 'none'; script-src 'nonce-{nonce}' 'wasm-unsafe-eval'; connect-src 'self'; \
         style-src 'self' 'unsafe-inline'; img-src 'self' data: https: http:; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
}

/// For a page that `origin` may frame.
pub fn framed_policy(origin: &str) -> String {
    POLICY.replace(NO_FRAMING, &format!("frame-ancestors {origin}"))
}

pub async fn add_security_headers(mut response: Response) -> Response {
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    if headers[header::CONTENT_SECURITY_POLICY].to_str().is_ok_and(|policy| policy.contains("frame-ancestors http")) {
        headers.remove(header::X_FRAME_OPTIONS);
    }
    response
}

/// CSRF protection: rejects an unsafe method unless the browser reports that one of our own pages sent it.
pub async fn refuse_cross_site(State(engine): State<Engine>, request: Request, next: Next) -> Response {
    if request.method().is_safe() || is_from_own_page(request.headers(), engine.public_url()) {
        return next.run(request).await;
    }
    let words = i18n::say(browser_language(request.headers()), &Phrase::new("console-cross-site"));
    (StatusCode::FORBIDDEN, words).into_response()
}

/// Reads the body with limits on size and time, because Leptos applies none.
pub async fn read_body(State(budget): State<Budget>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    match budget.receive(body, limits::REQUEST_BYTES).await {
        Ok((bytes, _share)) => next.run(Request::from_parts(parts, bytes.into())).await,
        Err(problem) => super::json_error(problem),
    }
}

fn is_from_own_page(headers: &HeaderMap, public_url: &url::Url) -> bool {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    // Browsers send `Sec-Fetch-Site` only over HTTPS and to localhost.
    match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => {
            origin == public_url.origin().ascii_serialization()
                || origin.strip_prefix("http://").is_some_and(|host| Some(host) == text("host"))
                    && public_url.scheme() == "http"
        }
        (None, None) => false,
    }
}
