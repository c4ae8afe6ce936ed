//! A stand-in for a school's own gateway. Its error codes are a status, and perhaps a space and an outcome.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::stand_in::protocol::{Protocol, Records, Request, Step, mac, ok, text};
use crate::stand_in::{StandIn, Taken, VendorCall};

const KEY: &str = "the stand-in gateway's own secret";

pub type GatewayServer = StandIn<Gateway>;

pub struct Gateway;

fn signature(id: &str, timestamp: &str, body: &str) -> String {
    format!("v1,{}", BASE64_STANDARD.encode(mac(KEY, &format!("{id}.{timestamp}.{body}"))))
}

impl GatewayServer {
    pub async fn start() -> Self {
        Self::serve(Gateway)
    }

    /// The `settings` of an `http` provider that sends here.
    pub fn settings(&self, channel: &str) -> Value {
        json!({"channel": channel, "url": self.base_url(), "secret": format!("whsec_{}", BASE64_STANDARD.encode(KEY))})
    }

    pub fn receipt(&self, message: &Taken, status: &str) -> VendorCall {
        let (body, now) = (
            json!({"id": message.fields["id"], "status": status}).to_string(),
            jiff::Timestamp::now().as_second().to_string(),
        );
        let signed = [
            ("webhook-id", "1".to_owned()),
            ("webhook-signature", signature("1", &now, &body)),
            ("webhook-timestamp", now),
        ];
        let mut call = VendorCall::post(String::new(), "application/json", body);
        call.headers.extend(signed.map(|(name, value)| (name.to_owned(), value)));
        call
    }
}

impl Protocol for Gateway {
    fn read(&self, request: &Request, _: Records<'_>) -> Step {
        let body = String::from_utf8_lossy(&request.body);
        match request.header("webhook-signature")
            == signature(request.header("webhook-id"), request.header("webhook-timestamp"), &body)
        {
            true => Step::send(request, text(&request.json()["to"]), request.json()),
            false => Step::Answer(self.refuse("401", "The signature is wrong")),
        }
    }

    fn id(&self, serial: usize) -> String {
        serial.to_string()
    }

    fn accept(&self, _: &Taken) -> Response {
        StatusCode::ACCEPTED.into_response()
    }

    fn refuse(&self, code: &str, words: &str) -> Response {
        let mut parts = code.split(' ');
        let status: StatusCode = parts.next().unwrap().parse().unwrap();
        (status, ok(json!({"error": parts.next(), "message": words}))).into_response()
    }

    fn throttled(&self) -> &'static str {
        "429"
    }
}
