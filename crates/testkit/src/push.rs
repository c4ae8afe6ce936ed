//! Stand-ins for a browser's push service, for FCM and for APNs. Their error codes are a status, a space and a reason.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use serde_json::{Value, json};

use crate::oauth::OauthServer;
use crate::stand_in::protocol::{Protocol, Records, Request, Step, ok, text};
use crate::stand_in::{StandIn, Taken};

/// The browser's keys in the example of RFC 8291.
const PRIVATE_KEY: &str = "q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94";
const PUBLIC_KEY: &str = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
const AUTH: &str = "BTBZMqHH6r4Tts7J_aSIgg";

pub type PushServer = StandIn<Push>;

pub enum Push {
    Web,
    Fcm(OauthServer),
    Apns,
}

impl PushServer {
    /// `kind` is that of the provider.
    pub async fn start(kind: &str) -> Self {
        Self::serve(match kind {
            "web_push" => Push::Web,
            "fcm" => Push::Fcm(OauthServer::start().await),
            _ => Push::Apns,
        })
    }

    /// The `settings` of a provider that sends here.
    pub fn settings(&self) -> Value {
        match self.vendor() {
            Push::Web => json!({"other_services": [self.base_url()]}),
            Push::Fcm(oauth) => json!({"service_account": oauth.google_key(), "base_url": self.base_url()}),
            Push::Apns => {
                let key =
                    EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &ring::rand::SystemRandom::new());
                let key = format!(
                    "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
                    BASE64_STANDARD.encode(key.unwrap())
                );
                json!({"team_id": "TEAM", "key_id": "KEY", "private_key": key, "bundle_id": "com.example.academy", "base_url": self.base_url()})
            }
        }
    }

    /// What a browser would give for a device of this name.
    pub fn subscription(&self, device: &str) -> Value {
        json!({"endpoint": format!("{}/{device}", self.base_url()), "keys": {"p256dh": PUBLIC_KEY, "auth": AUTH}})
    }

    /// The subscription as it is stored.
    pub fn address(&self, device: &str) -> String {
        format!("web:{PUBLIC_KEY}:{AUTH}:{}/{device}", self.base_url())
    }
}

/// A Web Push message's `payload`, with its token's `claims` and `sender`, as `http_ece` and PyJWT read them.
pub fn decrypt(Taken { fields, .. }: &Taken) -> Value {
    let push =
        json!({"authorization": fields["_credential"], "body": fields["body"], "key": PRIVATE_KEY, "auth": AUTH});
    crate::python::peer("decrypt", &push)
}

impl Protocol for Push {
    fn read(&self, request: &Request, _: Records<'_>) -> Step {
        let (device, mut fields) =
            (request.route().1.rsplit('/').next().unwrap_or_default().to_owned(), request.json());
        let (to, scheme) = match self {
            Self::Web => {
                fields = json!({"body": hex::encode(&request.body)});
                (device, "vapid t=")
            }
            Self::Fcm(_) => (text(&fields["message"]["token"]), "Bearer stand-in-token-"),
            Self::Apns => (device, "bearer ey"),
        };
        let headers = request.head.headers.keys().map(|name| (name.as_str(), request.header(name.as_str())));
        fields["_headers"] = Value::from_iter(headers);
        match self {
            _ if !request.header("authorization").starts_with(scheme) => {
                Step::Answer(self.refuse("403 InvalidProviderToken", ""))
            }
            Self::Fcm(_) if fields["validate_only"] == true => Step::Answer(ok(json!({"name": "fake_message_id"}))),
            Self::Apns if to.bytes().all(|digit| digit == b'0') => Step::Answer(self.refuse("400 BadDeviceToken", "")),
            _ => Step::send(request, to, fields),
        }
    }

    fn id(&self, serial: usize) -> String {
        format!("push-{serial}")
    }

    fn accept(&self, message: &Taken) -> Response {
        match self {
            Self::Web => StatusCode::CREATED.into_response(),
            Self::Fcm(_) => ok(json!({"name": format!("projects/academy/messages/{}", message.id)})),
            Self::Apns => StatusCode::OK.into_response(),
        }
    }

    fn refuse(&self, code: &str, words: &str) -> Response {
        let (status, reason) = code.split_once(' ').unwrap_or((code, ""));
        let body = match self {
            Self::Web => json!({"message": words}),
            Self::Fcm(_) => json!({"error": {"status": reason, "message": words, "details": [{"errorCode": reason}]}}),
            Self::Apns => json!({"reason": reason}),
        };
        (status.parse::<StatusCode>().unwrap(), ok(body)).into_response()
    }

    fn throttled(&self) -> &'static str {
        "429 QUOTA_EXCEEDED"
    }

    fn speaks_only_http2(&self) -> bool {
        matches!(self, Self::Apns)
    }
}
