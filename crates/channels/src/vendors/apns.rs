//! Push to a platform's own app through Apple's service, which speaks only HTTP/2.

use async_trait::async_trait;
use domain::message::Message;
use domain::provider::kind::{Input, Kind, Setting};
use domain::provider::{Outcome, Scope};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
use reqwest::Method;
use ring::signature::EcdsaKeyPair;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::typed;
use crate::http::Api;
use crate::setting::{self, Checks, like};
use crate::token::{Refused, Token, TokenCache};
use crate::{Adapter, Context, Outgoing, Reply, jwt};

/// Apple refuses a token that is over an hour old, and new tokens that are under 20 minutes apart.
const TOKEN_LIFE: Period = Period::minutes(50);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    team_id: String,
    key_id: String,
    private_key: Secret,
    bundle_id: String,
    link_schemes: Vec<String>,
    base_url: Option<String>,
}

pub struct Apns {
    production: Api,
    sandbox: Api,
    key: EcdsaKeyPair,
    tokens: TokenCache,
    settings: Settings,
}

#[derive(Deserialize)]
struct Failure {
    reason: String,
    timestamp: Option<i64>,
}

#[async_trait]
impl Adapter for Apns {
    fn describe() -> Kind {
        let settings = vec![
            Setting::named("team_id", "Team ID", Input::Text),
            Setting::named("key_id", "Key ID", Input::Text),
            Setting::new("private_key", Phrase::new("web-push-key"), Input::SecretLines)
                .hint(Phrase::new("apns-key-hint")),
            Setting::named("bundle_id", "Bundle ID", Input::Text),
            setting::link_schemes(),
            setting::base_url("base_url"),
        ];
        Kind::new("apns", Phrase::new("apns-kind"), Phrase::new("apns-about"), Some(Channel::Push), settings)
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        checks.id("team_id", &settings.team_id);
        checks.id("key_id", &settings.key_id);
        let key = checks
            .take("private_key", jwt::p256_key(settings.private_key.expose()).ok_or(Phrase::new("fault-p256-key")));
        checks.id("bundle_id", &settings.bundle_id);
        checks.link_schemes(&settings.link_schemes);
        let hosts = ["https://api.push.apple.com", "https://api.sandbox.push.apple.com"];
        let [production, sandbox] = hosts.map(|usual| checks.base_url(settings.base_url.as_deref(), usual));
        let (key, (production, sandbox)) = checks.finish(key.zip(production.zip(sandbox)))?;
        let production = Api::of(production, context, [""; 0]).over_http2();
        Ok(Self { sandbox: production.at(sandbox), production, key, tokens: TokenCache::default(), settings })
    }

    fn takes(address: &str, _: Option<&Message>) -> bool {
        address.starts_with("apns:") || address.starts_with("apns-sandbox:")
    }

    fn check_address(&self, address: &str) -> Result<(), Phrase> {
        self.device(address).map(drop)
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let words = outgoing.words()?;
        let mut body = json!({
            "aps": {"alert": {"title": words.title, "body": words.body}, "sound": "default"},
            "link": outgoing.link(&self.settings.link_schemes),
        });
        if let Some(unread) = outgoing.unread {
            body["aps"]["badge"] = unread.into();
        }
        self.post(outgoing, &body).await.map(|()| None)
    }

    /// Apple checks the key before the device, so a refusal of only the device is a pass.
    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        let message = Message::Push(Default::default());
        let (nobody, body) = (format!("apns:{}", "0".repeat(64)), json!({"aps": {"alert": "Test"}}));
        match self.post(&Outgoing::new(&nobody, &message, "test", now), &body).await {
            Err(reply) if reply.scope != Scope::Address => Err(reply),
            _ => Ok(()),
        }
    }
}

impl Apns {
    /// A development build's token works only with the sandbox.
    fn device<'a>(&self, address: &'a str) -> Result<(&Api, &'a str), Phrase> {
        let is_token = |token: &str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (service, token) = address
            .split_once(':')
            .filter(|(_, token)| is_token(token))
            .ok_or_else(|| like("apns:740f4707bebcf74f…"))?;
        Ok((if service == "apns" { &self.production } else { &self.sandbox }, token))
    }

    async fn post(&self, outgoing: &Outgoing<'_>, body: &Value) -> Result<(), Reply> {
        let (api, device) = self.device(outgoing.address).map_err(|why| Reply::failed(Outcome::Unreachable, why))?;
        let (settings, now) = (&self.settings, outgoing.now);
        let sign = || async {
            let claims = json!({"iss": settings.team_id, "iat": now.timestamp().as_second()});
            Ok(Token::new(jwt::es256(&self.key, Some(&settings.key_id), &claims), now, TOKEN_LIFE))
        };
        let call = |token: String| async move {
            let request = api
                .request(Method::POST, &format!("/3/device/{device}"))
                .header("authorization", format!("bearer {token}"))
                .header("apns-topic", &settings.bundle_id)
                .header("apns-push-type", "alert")
                .header("apns-expiration", now.timestamp().as_second() + outgoing.seconds_to_live())
                .header("apns-collapse-id", outgoing.message_id);
            let answer = api.call(request.json(body)).await?;
            if answer.status == 200 && answer.body.is_empty() {
                return Ok(());
            }
            let Failure { reason, timestamp } = answer.json()?;
            let outcome = classify(answer.status.as_u16(), &reason);
            let reply = api.redactor.refusal(outcome, answer.status.as_u16(), &reason);
            let reply = reply.narrowed_to(answer.status.is_server_error().then_some(Scope::Account));
            Err(Refused::of(
                Reply { dead_since: timestamp.map(Time::from_millis), ..reply },
                reason == "ExpiredProviderToken",
            ))
        };
        self.tokens.call(now, sign, call).await
    }
}

fn classify(status: u16, reason: &str) -> Outcome {
    match (status, reason) {
        (410, _) => Outcome::BadAddress,
        // A wrong environment or bundle id gives these for every device, so the device is kept.
        (_, "BadDeviceToken" | "DeviceTokenNotForTopic") => Outcome::Unreachable,
        (403, _) | (_, "BadTopic" | "MissingTopic" | "TopicDisallowed") => Outcome::ProviderMisconfigured,
        (413, _) | (_, "PayloadEmpty" | "BadCollapseId") => Outcome::ContentRefused,
        (_, "TooManyRequests") => Outcome::RecipientThrottled,
        (429, _) => Outcome::Throttled,
        _ => Outcome::Temporary,
    }
}
