//! A stand-in for Google's and Microsoft's token endpoints. Each token that it gives counts as a message.

use std::sync::LazyLock;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use serde_json::{Value, json};

use crate::stand_in::protocol::{Protocol, Records, Request, Step, form, ok, text};
use crate::stand_in::{StandIn, Taken};

const SECRET: &str = "microsoft-stand-in-secret";

/// An RSA `key` as PKCS#1 PEM, with its `certificate`.
pub static RSA: LazyLock<Value> = LazyLock::new(|| crate::python::peer("rsa", &Value::Null));

pub type OauthServer = StandIn<Oauth>;

pub struct Oauth;

impl OauthServer {
    pub async fn start() -> Self {
        Self::serve(Oauth)
    }

    /// A service account's key file.
    pub fn google_key(&self) -> String {
        let token_uri = format!("{}/token", self.base_url());
        json!({"project_id": "academy", "private_key": RSA["key"], "client_email": "belfry@example.com", "token_uri": token_uri}).to_string()
    }

    /// The setting `microsoft` of an `smtp` provider.
    pub fn microsoft(&self) -> Value {
        json!({"tenant_id": "tenant", "client_id": "client", "client_secret": SECRET, "base_url": self.base_url()})
    }
}

/// Returns the claims, if the service account's key signed them.
fn verified(assertion: &str) -> Option<Value> {
    let der = base64::prelude::BASE64_STANDARD
        .decode(String::from_iter(text(&RSA["key"]).lines().filter(|line| !line.starts_with('-'))));
    let (key, (signed, signature)) = (RsaKeyPair::from_der(&der.ok()?).ok()?, assertion.rsplit_once('.')?);
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key());
    key.verify(signed.as_bytes(), &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()
}

impl Protocol for Oauth {
    fn read(&self, request: &Request, _: Records<'_>) -> Step {
        let fields = json!(form(&request.body));
        let asked = match (request.route().1, &*text(&fields["grant_type"])) {
            ("/token", "urn:ietf:params:oauth:grant-type:jwt-bearer") => verified(&text(&fields["assertion"])),
            ("/tenant/oauth2/v2.0/token", "client_credentials") => {
                (fields["client_secret"] == SECRET).then_some(fields)
            }
            _ => None,
        };
        asked.map_or_else(
            || Step::Answer(self.refuse("invalid_client", "Who is this?")),
            |asked| Step::send(request, String::new(), asked),
        )
    }

    fn id(&self, serial: usize) -> String {
        format!("stand-in-token-{serial}")
    }

    fn accept(&self, token: &Taken) -> Response {
        ok(json!({"access_token": token.id, "expires_in": 3_599, "token_type": "Bearer"}))
    }

    fn refuse(&self, code: &str, words: &str) -> Response {
        (StatusCode::BAD_REQUEST, ok(json!({"error": code, "error_description": words}))).into_response()
    }

    fn throttled(&self) -> &'static str {
        "temporarily_unavailable"
    }
}
