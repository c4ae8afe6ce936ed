//! The trait that each vendor's stand-in implements, and its helper functions.

use std::collections::BTreeMap;
use std::io;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Carrier, Taken, VendorCall};

pub(crate) trait Protocol: Send + Sync + 'static {
    /// Authenticates a request. Returns `Step::Send` for a valid send, and a response for anything else.
    fn read(&self, request: &Request, records: Records<'_>) -> Step;

    fn id(&self, serial: usize) -> String;

    fn accept(&self, message: &Taken) -> Response;

    fn refuse(&self, code: &str, words: &str) -> Response;

    /// The code for too many requests.
    fn throttled(&self) -> &'static str;

    fn speaks_only_http2(&self) -> bool {
        false
    }

    /// Returns the earlier message that the vendor would treat this message as a duplicate of.
    fn original<'a>(&self, _message: &Taken, _earlier: &'a [Taken]) -> Option<&'a Taken> {
        None
    }
}

pub(crate) enum Step {
    Answer(Response),
    Send { to: String, fields: Value, dated: i64 },
}

pub(crate) struct Records<'a> {
    pub taken: &'a [Taken],
    pub carrier: Carrier,
}

pub(crate) struct Request {
    pub head: Parts,
    pub body: Bytes,
}

impl Request {
    pub async fn read(request: hyper::Request<hyper::body::Incoming>) -> io::Result<Self> {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(Body::new(body), usize::MAX).await;
        Ok(Self { head, body: body.map_err(io::Error::other)? })
    }

    pub fn route(&self) -> (&str, &str) {
        (self.head.method.as_str(), self.head.uri.path())
    }

    /// Empty if absent.
    pub fn header(&self, name: &str) -> &str {
        self.head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn query(&self) -> BTreeMap<String, String> {
        form(self.head.uri.query().unwrap_or_default().as_bytes())
    }

    pub fn parameter(&self, name: &str) -> String {
        self.query().remove(name).unwrap_or_default()
    }

    /// Returns null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl VendorCall {
    pub(crate) fn post(query: String, content_type: &str, body: String) -> Self {
        let headers = vec![("content-type".to_owned(), content_type.to_owned())];
        Self { method: "POST", url: None, query, headers, body }
    }
}

impl Step {
    /// Adds the request's path and credential to `fields`, as `_path` and `_credential`.
    pub fn send(request: &Request, to: String, mut fields: Value) -> Self {
        fields["_path"] = request.route().1.into();
        fields["_credential"] = (request.parameter("access_token") + request.header("authorization")).into();
        Self::Send { to, fields, dated: 0 }
    }
}

pub(crate) fn form(bytes: &[u8]) -> BTreeMap<String, String> {
    url::form_urlencoded::parse(bytes).into_owned().collect()
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn ok(body: Value) -> Response {
    Json(body).into_response()
}

pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(crate) fn mac(key: impl AsRef<[u8]>, message: &str) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_ref()).expect("any key will do");
    mac.chain_update(message).finalize().into_bytes().to_vec()
}
