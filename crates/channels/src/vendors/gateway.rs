//! Any other gateway. Its requests and its receipts are signed as Standard Webhooks.

use async_trait::async_trait;
use domain::provider::Outcome;
use domain::provider::kind::{Input, Kind, Setting};
use domain::{Fault, Object, Period, Phrase, Secret, Time};
use serde::Deserialize;
use serde_json::json;

use crate::adapter::typed;
use crate::http::Api;
use crate::setting::{self, Checks, like};
use crate::signing::same;
use crate::webhook::{sign, signed_request};
use crate::{
    Adapter, Callback, CallbackRequest, CarrierOutcome, Context, Outgoing, Receipt, Refusal, Reply, WebhookEndpoint,
    web_address,
};

const FRESH_FOR: Period = Period::minutes(5);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    url: String,
    secret: Secret,
}

pub struct Gateway {
    api: Api,
    secret: Secret,
}

#[derive(Default, Deserialize)]
struct Refused {
    error: Option<Outcome>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Report {
    id: String,
    status: Status,
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Delivered,
    Failed,
}

#[async_trait]
impl Adapter for Gateway {
    fn describe() -> Kind {
        let settings = vec![
            setting::channel(),
            Setting::named("url", "URL", Input::Text).destination(),
            Setting::new("secret", Phrase::new("gateway-secret"), Input::Secret)
                .hint(Phrase::new("gateway-secret-hint")),
        ];
        Kind::new("http", Phrase::new("gateway-kind"), Phrase::new("gateway-about"), None, settings)
            .called_back(Phrase::new("gateway-callback"))
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        let url = checks
            .take("url", web_address(settings.url.trim()).ok_or_else(|| like("https://gateway.example.com/send")));
        checks.take("secret", WebhookEndpoint::check_secret(&settings.secret));
        Ok(Self { api: Api::of(checks.finish(url)?, context, [settings.secret.expose()]), secret: settings.secret })
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let (id, message) = (outgoing.message_id, outgoing.message);
        let body = json!({"id": id, "channel": message.channel(), "to": outgoing.address, "content": message});
        let request = signed_request(&self.api, id, body.to_string(), &[&self.secret], machine_time());
        // A receipt may still settle an unknown outcome.
        let with_id = |reply: Reply| Reply {
            provider_message_id: (reply.outcome == Outcome::Unknown).then(|| id.to_owned()),
            ..reply
        };
        let answer = self.api.call(request).await.map_err(with_id)?;
        if answer.status.is_success() {
            return Ok(Some(id.to_owned()));
        }
        let Refused { error, message } = answer.json().unwrap_or_default();
        let outcome = error.filter(|outcome| *outcome != Outcome::Sent).unwrap_or(match answer.status.as_u16() {
            410 => Outcome::BadAddress,
            413 | 422 => Outcome::ContentRefused,
            503 => Outcome::Temporary,
            _ => answer.unexpected().outcome,
        });
        let redactor = self.api.redactor.and([outgoing.address]);
        Err(with_id(
            redactor.refusal(outcome, answer.status.as_u16(), &message.unwrap_or_default()).waiting(answer.retry_after),
        ))
    }

    /// A gateway has no request that sends nothing, so any answer but a server's error passes.
    async fn try_check(&self, _: Time) -> Result<(), Reply> {
        let answer = self.api.call(self.api.request(reqwest::Method::OPTIONS, "")).await?;
        if matches!(answer.status.as_u16(), 502..=504) { Err(answer.unexpected()) } else { Ok(()) }
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        let header = |name| request.header(name).ok_or(Refusal::Forged);
        let seconds: u32 = header("webhook-timestamp")?.parse().map_err(|_| Refusal::Forged)?;
        let body = std::str::from_utf8(request.body).map_err(|_| Refusal::Malformed)?;
        let expected = sign(&self.secret, header("webhook-id")?, seconds.into(), body).ok_or(Refusal::NotSetUp)?;
        if !header("webhook-signature")?.split(' ').any(|given| same(given, &expected)) {
            return Err(Refusal::Forged);
        }
        let signed_at = Time::from_millis(i64::from(seconds) * 1_000);
        if !(signed_at - FRESH_FOR..signed_at + FRESH_FOR).contains(&machine_time()) {
            return Err(Refusal::Stale);
        }
        let Report { id, status, message } = serde_json::from_str(body).map_err(|_| Refusal::Malformed)?;
        let carrier_outcome = match status {
            Status::Delivered => CarrierOutcome::Delivered,
            Status::Failed => self.api.redactor.undelivered("", &message.unwrap_or_default()),
        };
        Ok(Callback::of_receipts(
            [Receipt { provider_message_id: id, message_id: None, carrier_outcome }],
            "application/json",
            "{}",
        ))
    }
}

/// The other side compares the time of signing with its own clock.
fn machine_time() -> Time {
    jiff::Timestamp::now().into()
}
