//! The embedded styles and bundle. Their folder's name is a hash of the content, so they can be cached for ever.

use app::learner::{THEMES, WIDGET, WORKER};
use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use engine::Engine;

pub const FOR_EVER: &str = "public, max-age=31536000, immutable";
/// The widget and the service worker have the same URLs in every release, so they are cached only briefly.
const FOR_AN_HOUR: &str = "public, max-age=3600";

struct Asset {
    name: &'static str,
    media_type: &'static str,
    plain: &'static [u8],
    /// Compressed copies with their `Content-Encoding`, smallest first.
    encoded: &'static [(&'static str, &'static [u8])],
}

// Written by build.rs: `FOLDER` and `ASSETS`.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn router() -> Router<Engine> {
    ASSETS.iter().fold(Router::new().route(&format!("{THEMES}{{colour}}"), get(theme)), |router, asset| {
        let (path, kept) = match format!("/{}", asset.name) {
            path if path == WIDGET || path == WORKER => (path, FOR_AN_HOUR),
            path => (format!("{FOLDER}{path}"), FOR_EVER),
        };
        router.route(&path, get(move |request: HeaderMap| async move { asset.response(&request, kept) }))
    })
}

async fn theme(Path(colour): Path<String>) -> Result<impl IntoResponse, StatusCode> {
    let styles = engine::page_theme(&format!("#{colour}")).ok_or(StatusCode::NOT_FOUND)?;
    Ok(([(header::CONTENT_TYPE, "text/css; charset=utf-8"), (header::CACHE_CONTROL, FOR_AN_HOUR)], styles))
}

impl Asset {
    fn response(&self, request: &HeaderMap, kept: &'static str) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.media_type),
            (header::CACHE_CONTROL, kept),
            (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
            (header::VARY, "accept-encoding"),
        ];
        let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
        let is_taken = |encoding| accepted.unwrap_or_default().split(',').any(|each| each.trim() == encoding);
        match self.encoded.iter().find(|(encoding, _)| is_taken(*encoding)) {
            Some(&(encoding, bytes)) => (headers, [(header::CONTENT_ENCODING, encoding)], bytes).into_response(),
            None => (headers, self.plain).into_response(),
        }
    }
}
