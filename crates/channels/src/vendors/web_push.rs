//! Web Push (RFC 8030), to the browsers' own services. It needs no account: the sender's key is its identity (RFC 8292).

mod subscription;

use std::collections::HashMap;
use std::sync::Mutex;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use domain::message::Message;
use domain::provider::kind::{Input, Kind, Setting};
use domain::provider::{Outcome, Scope};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
use reqwest::Method;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use serde::Deserialize;
use serde_json::json;
use subscription::Subscription;
use url::Url;

use crate::adapter::typed;
use crate::http::Api;
use crate::setting::{Checks, like};
use crate::{Adapter, Context, Outgoing, Reply, jwt, web_address};

/// A learner's browser gives the endpoint, so only these hosts are called. A leading dot allows any subdomain.
const PUSH_SERVICES: [&str; 5] = [
    "fcm.googleapis.com",
    "android.googleapis.com",
    "updates.push.services.mozilla.com",
    ".push.apple.com",
    ".notify.windows.com",
];
const JWT_LIFE: Period = Period::hours(12);
/// Apple wants no more than one an hour.
const JWT_USED_FOR: Period = Period::hours(6);
const MOST_JWTS: usize = 1_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    contact: Option<String>,
    other_services: Vec<String>,
    private_key: Option<Secret>,
}

pub struct WebPush {
    api: Api,
    key: EcdsaKeyPair,
    contact: String,
    other_services: Vec<Url>,
    /// For each service's origin, the `Authorization` header and when it was made.
    authorizations: Mutex<HashMap<String, (String, Time)>>,
}

#[async_trait]
impl Adapter for WebPush {
    fn describe() -> Kind {
        let optional = |path, label, input, hint| Setting::new(path, label, input).optional().hint(hint);
        let settings = vec![
            optional("contact", Phrase::new("web-push-contact"), Input::Text, Phrase::new("web-push-contact-hint")),
            optional(
                "other_services",
                Phrase::new("web-push-services"),
                Input::List,
                Phrase::new("web-push-services-hint"),
            ),
            optional("private_key", Phrase::new("web-push-key"), Input::SecretLines, Phrase::new("web-push-key-hint")),
        ];
        Kind::new(
            "web_push",
            Phrase::new("web-push-kind"),
            Phrase::new("web-push-about"),
            Some(Channel::Push),
            settings,
        )
    }

    fn generate(settings: &mut Object) {
        if settings.get("private_key").is_none_or(|key| key.is_null()) {
            let key = EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &ring::rand::SystemRandom::new());
            let key = BASE64_STANDARD.encode(key.expect("the system has randomness"));
            settings.insert(
                "private_key".to_owned(),
                format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n").into(),
            );
        }
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        let key = settings.private_key.and_then(|pem| jwt::p256_key(pem.expose()));
        let key = checks.take("private_key", key.ok_or(Phrase::new("fault-p256-key")));
        if settings.contact.as_ref().is_some_and(|url| !url.starts_with("mailto:") && !url.starts_with("https://")) {
            checks.refuse("contact", like("mailto:office@example.com"));
        }
        let other_services: Option<Vec<Url>> = settings.other_services.iter().map(|url| web_address(url)).collect();
        let other_services =
            checks.take("other_services", other_services.ok_or_else(|| like("https://push.example.com")));
        let (key, other_services) = checks.finish(key.zip(other_services))?;
        let contact = settings.contact.unwrap_or_else(|| format!("https://{}", context.public_url.authority()));
        let api = Api::of(context.public_url.clone(), context, [""; 0]);
        Ok(Self { api, key, contact, other_services, authorizations: Mutex::default() })
    }

    fn takes(address: &str, _: Option<&Message>) -> bool {
        address.starts_with("web:")
    }

    fn check_address(&self, address: &str) -> Result<(), Phrase> {
        self.subscription(address)?.encrypt(b"").map(drop)
    }

    fn browser_key(&self) -> Option<String> {
        Some(BASE64_URL_SAFE_NO_PAD.encode(self.key.public_key()))
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let (words, unreachable) = (outgoing.words()?, |why| Reply::failed(Outcome::Unreachable, why));
        let subscription = self.subscription(outgoing.address).map_err(unreachable)?;
        // With the same tag, a repeat replaces the first notification.
        let payload = json!({
            "title": words.title, "body": words.body, "url": outgoing.link(&[]),
            "tag": outgoing.message_id, "unread": outgoing.unread, "lang": outgoing.locale,
        });
        let api = self.api.at(subscription.endpoint.clone());
        let request = api
            .request(Method::POST, "")
            .header("authorization", self.authorization(&subscription.endpoint, outgoing.now))
            .header("content-encoding", "aes128gcm")
            .header("content-type", "application/octet-stream")
            .header("ttl", outgoing.seconds_to_live())
            .header("urgency", if outgoing.is_urgent { "high" } else { "normal" })
            .body(subscription.encrypt(payload.to_string().as_bytes()).map_err(unreachable)?);
        // Devices use different services, so no reply stops the others.
        let answer = api.call(request).await.map_err(|reply| reply.about(Scope::Address))?;
        let outcome = match answer.status.as_u16() {
            200..300 => return Ok(None),
            404 | 410 => Outcome::BadAddress,
            413 => return Err(Reply::failed(Outcome::ContentRefused, answer.unexpected().into_error())),
            406 | 429 => Outcome::RecipientThrottled,
            300..500 => Outcome::Unreachable,
            // A repeat is harmless, because of the tag.
            _ => Outcome::Temporary,
        };
        let reply = api.redactor.and(subscription.secrets()).refusal(
            outcome,
            answer.status.as_u16(),
            &String::from_utf8_lossy(&answer.body),
        );
        Err(reply.about(Scope::Address).waiting(answer.retry_after))
    }

    /// There is no account to test.
    async fn try_check(&self, _: Time) -> Result<(), Reply> {
        Ok(())
    }
}

impl WebPush {
    fn subscription(&self, address: &str) -> Result<Subscription, Phrase> {
        let subscription = Subscription::read(address)?;
        let (url, host) = (&subscription.endpoint, subscription.endpoint.host_str().unwrap_or_default());
        let is_known = |service: &&str| host == *service || (service.starts_with('.') && host.ends_with(service));
        let is_allowed = (url.scheme() == "https" && url.port().is_none() && PUSH_SERVICES.iter().any(is_known))
            || self.other_services.iter().any(|other| other.origin() == url.origin());
        if is_allowed { Ok(subscription) } else { Err(Phrase::new("fault-push-service").with("host", url.authority())) }
    }

    fn authorization(&self, endpoint: &Url, now: Time) -> String {
        let origin = endpoint.origin().ascii_serialization();
        let mut made = self.authorizations.lock().expect("nothing panics under the lock");
        if let Some((header, _)) = made.get(&origin).filter(|(_, at)| (*at..*at + JWT_USED_FOR).contains(&now)) {
            return header.clone();
        }
        let claims = json!({"aud": origin, "exp": (now + JWT_LIFE).timestamp().as_second(), "sub": self.contact});
        let header =
            format!("vapid t={}, k={}", jwt::es256(&self.key, None, &claims), self.browser_key().unwrap_or_default());
        if made.len() >= MOST_JWTS {
            made.clear();
        }
        made.insert(origin, (header.clone(), now));
        header
    }
}
