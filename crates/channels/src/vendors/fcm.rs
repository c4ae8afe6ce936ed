//! Push to a platform's own app through Firebase Cloud Messaging, API v1.

use async_trait::async_trait;
use domain::message::Message;
use domain::provider::kind::{Input, Kind, Setting};
use domain::provider::{Outcome, Scope};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::typed;
use crate::google::ServiceAccount;
use crate::http::{Answer, Api};
use crate::setting::{self, Checks};
use crate::token::{Refused, TokenCache};
use crate::{Adapter, Context, Outgoing, Reply};

const SCOPE: &str = "https://www.googleapis.com/auth/firebase.messaging";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    service_account: Secret,
    link_schemes: Vec<String>,
    base_url: Option<String>,
}

pub struct Fcm {
    api: Api,
    account: ServiceAccount,
    tokens: TokenCache,
    link_schemes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Verdict {
    Accepted { name: String },
    Refused { error: Failure },
}

#[derive(Deserialize)]
struct Failure {
    status: String,
    message: String,
    #[serde(default)]
    details: Vec<Value>,
}

#[async_trait]
impl Adapter for Fcm {
    fn describe() -> Kind {
        let key = Setting::new("service_account", Phrase::new("google-key"), Input::SecretLines);
        let settings =
            vec![key.hint(Phrase::new("fcm-key-hint")), setting::link_schemes(), setting::base_url("base_url")];
        Kind::new("fcm", Phrase::new("fcm-kind"), Phrase::new("fcm-about"), Some(Channel::Push), settings)
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        let account = checks.take("service_account", ServiceAccount::read(&settings.service_account, context));
        checks.link_schemes(&settings.link_schemes);
        let base = checks.base_url(settings.base_url.as_deref(), "https://fcm.googleapis.com");
        let (account, base) = checks.finish(account.zip(base))?;
        let api = Api::of(base, context, [""; 0]);
        Ok(Self { api, account, tokens: TokenCache::default(), link_schemes: settings.link_schemes })
    }

    fn takes(address: &str, _: Option<&Message>) -> bool {
        target(address).is_some()
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let (words, (field, device)) = (outgoing.words()?, target(outgoing.address).ok_or_else(Reply::no_content)?);
        let mut message = json!({
            field: device,
            "notification": {"title": words.title, "body": words.body},
            "data": {"link": outgoing.link(&self.link_schemes).unwrap_or_default()},
            "android": {
                "priority": "high",
                "ttl": format!("{}s", outgoing.seconds_to_live()),
                "notification": {"tag": outgoing.message_id},
            },
            "apns": {"headers": {"apns-collapse-id": outgoing.message_id}},
        });
        if let Some(unread) = outgoing.unread {
            message["apns"]["payload"] = json!({"aps": {"badge": unread}});
        }
        self.post(json!({"message": message}), device, outgoing.now).await.map(Some)
    }

    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        self.post(json!({"validate_only": true, "message": {"topic": "belfry"}}), "", now).await.map(drop)
    }
}

impl Fcm {
    async fn post(&self, body: Value, device: &str, now: Time) -> Result<String, Reply> {
        let (path, body) = (&format!("/v1/projects/{}/messages:send", self.account.project()), &body);
        let call = |token: String| async move {
            let answer = self.api.call(self.api.request(Method::POST, path).bearer_auth(&token).json(body)).await?;
            match answer.json()? {
                Verdict::Accepted { name } => Ok(name.rsplit('/').next().unwrap_or_default().to_owned()),
                Verdict::Refused { error } => Err(self.refusal(&answer, &error, [&token, device])),
            }
        };
        self.tokens.call(now, || self.account.token(SCOPE, None, now), call).await
    }

    fn refusal(&self, answer: &Answer, error: &Failure, secrets: [&str; 2]) -> Refused {
        let code = error.details.iter().find_map(|detail| detail["errorCode"].as_str()).unwrap_or(&error.status);
        let words = error.message.to_lowercase();
        let outcome = match code {
            "UNREGISTERED" => Outcome::BadAddress,
            "INVALID_ARGUMENT" if words.contains("token") || words.contains("installation") => Outcome::Unreachable,
            "INVALID_ARGUMENT" => Outcome::ContentRefused,
            "SENDER_ID_MISMATCH" | "THIRD_PARTY_AUTH_ERROR" => Outcome::Unreachable,
            "QUOTA_EXCEEDED" if words.contains("device") => Outcome::RecipientThrottled,
            "QUOTA_EXCEEDED" | "RESOURCE_EXHAUSTED" => Outcome::Throttled,
            "UNAUTHENTICATED" | "PERMISSION_DENIED" | "NOT_FOUND" => Outcome::ProviderMisconfigured,
            "UNAVAILABLE" => Outcome::Temporary,
            _ => answer.outcome(None),
        };
        let reply = self.api.redactor.and(secrets).refusal(outcome, code, &error.message);
        let wait = answer.retry_after.or((outcome == Outcome::Throttled).then_some(Period::minutes(1)));
        let reply = reply.narrowed_to((code == "UNAVAILABLE").then_some(Scope::Account)).waiting(wait);
        Refused::of(reply, code == "UNAUTHENTICATED")
    }
}

/// An app registers either with a token or with a Firebase installation id.
fn target(address: &str) -> Option<(&'static str, &str)> {
    match address.split_once(':')? {
        ("fcm", token) => Some(("token", token)),
        ("fcm-fid", id) => Some(("fid", id)),
        _ => None,
    }
}
