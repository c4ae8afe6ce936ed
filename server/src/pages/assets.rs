//! The embedded styles and bundle. Their folder is named for their content, so they can be kept for ever.

use axum::Router;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use engine::Engine;

pub const FOR_EVER: &str = "public, max-age=31536000, immutable";

struct Asset {
    name: &'static str,
    media_type: &'static str,
    plain: &'static [u8],
    gzipped: Option<&'static [u8]>,
}

// Written by build.rs: `FOLDER` and `ASSETS`.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn router() -> Router<Engine> {
    ASSETS.iter().fold(Router::new(), |router, asset| {
        let serve = move |request: HeaderMap| async move { asset.response(&request) };
        router.route(&format!("{FOLDER}/{}", asset.name), get(serve))
    })
}

impl Asset {
    fn response(&self, request: &HeaderMap) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.media_type),
            (header::CACHE_CONTROL, FOR_EVER),
            (header::VARY, "accept-encoding"),
        ];
        let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
        let takes_gzip = accepted.unwrap_or_default().split(',').any(|each| each.trim() == "gzip");
        match self.gzipped.filter(|_| takes_gzip) {
            Some(bytes) => (headers, [(header::CONTENT_ENCODING, "gzip")], bytes).into_response(),
            None => (headers, self.plain).into_response(),
        }
    }
}
