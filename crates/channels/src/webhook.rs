//! Posts to the platform's own endpoint, signed as Standard Webhooks.

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::provider::Outcome;
use domain::{Period, Phrase, Secret, Time};
use ipnet::IpNet;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, StatusCode};

use crate::http::{Api, retry_after};
use crate::setting::{like, web_address};
use crate::signing::hmac_sha256;
use crate::{Networks, Reply};

const SECRET_PREFIX: &str = "whsec_";
const SECRET_BYTES: std::ops::RangeInclusive<usize> = 24..=64;
const URL_CHARS: usize = 2_000;

pub struct WebhookEndpoint {
    api: Api,
}

impl WebhookEndpoint {
    pub const TIMEOUT: Period = Period::seconds(15);

    /// Connects to a private address only if it is in `allowed`.
    pub fn new(url: &str, allowed: &[IpNet]) -> Result<Self, Phrase> {
        let url = web_address(url.trim()).filter(|url| url.as_str().len() <= URL_CHARS);
        let url = url.ok_or_else(|| like("https://learn.example.com/belfry"))?;
        Ok(Self { api: Api::new(url, Self::TIMEOUT, Default::default(), &Networks::new(allowed)) })
    }

    /// Rejects a URL whose host is a private IP address. A host name is checked at each DNS lookup instead.
    pub fn check_address(&self) -> Result<(), Phrase> {
        self.api.check_address()
    }

    /// The outcome is `Unreachable` if the endpoint responds with 410 Gone.
    pub async fn send(&self, id: &str, body: String, secrets: &[&Secret], now: Time) -> Reply {
        let response = match self.api.send(signed_request(&self.api, id, body, secrets, now)).await {
            Ok(response) => response,
            Err(reply) => return reply,
        };
        let (outcome, phrase) = match response.status() {
            status if status.is_success() => return Reply::sent(None),
            status if status.is_redirection() => (Outcome::Temporary, Phrase::new("webhook-redirected")),
            StatusCode::GONE => (Outcome::Unreachable, Phrase::new("webhook-gone")),
            _ => (Outcome::Temporary, Phrase::new("webhook-refused")),
        };
        Reply::failed(outcome, phrase.with("status", response.status().as_u16())).waiting(retry_after(&response))
    }

    pub fn make_secret() -> Secret {
        format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())).into()
    }

    pub fn check_secret(secret: &Secret) -> Result<(), Phrase> {
        key_of(secret).map(drop).ok_or_else(|| Phrase::new("fault-webhook-secret"))
    }
}

pub(crate) fn signed_request(api: &Api, id: &str, body: String, secrets: &[&Secret], now: Time) -> RequestBuilder {
    let seconds = now.timestamp().as_second();
    let signatures: Vec<String> = secrets.iter().filter_map(|secret| sign(secret, id, seconds, &body)).collect();
    let request = api.request(Method::POST, "").header(CONTENT_TYPE, "application/json");
    let request = request.header("webhook-id", id).header("webhook-timestamp", seconds);
    request.header("webhook-signature", signatures.join(" ")).body(body)
}

fn key_of(secret: &Secret) -> Option<Vec<u8>> {
    let key = BASE64_STANDARD.decode(secret.expose().strip_prefix(SECRET_PREFIX)?).ok()?;
    SECRET_BYTES.contains(&key.len()).then_some(key)
}

pub(crate) fn sign(secret: &Secret, id: &str, seconds: i64, body: &str) -> Option<String> {
    Some(format!("v1,{}", BASE64_STANDARD.encode(hmac_sha256(key_of(secret)?, &format!("{id}.{seconds}.{body}")))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_match_the_reference_library() {
        for vector in crate::signing::vectors("standard_webhooks") {
            let text = |field: &str| vector["input"][field].as_str().unwrap();
            let secret = format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(text("key_utf8"))).into();
            let seconds = vector["input"]["webhook_timestamp"].as_i64().unwrap();
            let signature = sign(&secret, text("webhook_id"), seconds, text("body")).unwrap();
            assert_eq!(signature, vector["expected"]["webhook_signature"]);
        }
    }
}
