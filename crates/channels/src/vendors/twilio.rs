//! SMS, WhatsApp and calls through Twilio. This file has what they share: the account, its errors and its receipts.

mod signature;
mod sms;
mod voice;
mod whatsapp;

use domain::provider::kind::{Input, Kind, Setting};
use domain::provider::{Outcome, Scope};
use domain::{Channel, Object, Phrase, Secret};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
pub use sms::Sms;
use url::Url;
pub use voice::Voice;
pub use whatsapp::Whatsapp;

use crate::adapter::typed;
use crate::http::{Answer, Api};
use crate::setting::{self, Checks};
use crate::{Callback, CallbackRequest, CarrierOutcome, Context, Outgoing, Receipt, Refusal, Reply};

const LONGEST_VALIDITY_SECONDS: i64 = 36_000;
/// Twilio rejects the callback URL, for example because it is `localhost`.
const BAD_CALLBACK_URL: i64 = 21609;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    account_sid: String,
    auth_token: Secret,
    from: String,
    callback_key: Option<Secret>,
    base_url: Option<String>,
    /// Only for WhatsApp.
    content_sid: Option<String>,
}

struct Account {
    api: Api,
    settings: Settings,
}

#[derive(Deserialize)]
struct Refused {
    code: i64,
    message: String,
}

#[derive(Deserialize)]
struct Accepted {
    sid: String,
}

/// `own` are the settings of this one product, beginning with its sender.
fn describe(name: &str, (label, about): (Phrase, Phrase), channel: Channel, own: Vec<Setting>) -> Kind {
    let mut settings = vec![
        Setting::named("account_sid", "Account SID", Input::Text),
        Setting::named("auth_token", "Auth Token", Input::Secret),
    ];
    settings.extend(own);
    let key = Setting::new("callback_key", Phrase::new("providers-callback-key"), Input::Secret);
    settings.extend([key.optional().hint(Phrase::new("providers-callback-key-hint")), setting::base_url("base_url")]);
    Kind::new(name, label, about, Some(channel), settings).called_back(Phrase::new("providers-callback-twilio"))
}

fn sender(hint: Phrase) -> Setting {
    Setting::new("from", Phrase::new("providers-from"), Input::Text).hint(hint)
}

impl Account {
    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<domain::Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        checks.id("account_sid", &settings.account_sid);
        checks.filled("auth_token", settings.auth_token.expose());
        checks.filled("from", &settings.from);
        settings.content_sid.iter().for_each(|sid| checks.id("content_sid", sid));
        settings.callback_key.iter().for_each(|key| checks.filled("callback_key", key.expose()));
        let base = checks.base_url(settings.base_url.as_deref(), "https://api.twilio.com");
        Ok(Self { api: Api::of(checks.finish(base)?, context, [settings.auth_token.expose()]), settings })
    }

    /// `prefix` goes before both numbers.
    async fn send_message(
        &self,
        outgoing: &Outgoing<'_>,
        prefix: &str,
        mut form: Vec<(&str, String)>,
    ) -> Result<Option<String>, Reply> {
        let from = self.settings.from.trim_start_matches("whatsapp:");
        form.push(("To", format!("{prefix}{}", outgoing.address)));
        // A sender id has at most 11 characters, so it cannot be confused with a Messaging Service SID.
        form.push(match from.starts_with("MG") && from.len() > 11 {
            true => ("MessagingServiceSid", from.to_owned()),
            false => ("From", format!("{prefix}{from}")),
        });
        let validity = outgoing
            .expires_at
            .map(|expiry| ((expiry - outgoing.now).millis() / 1_000).clamp(1, LONGEST_VALIDITY_SECONDS));
        form.extend(validity.map(|seconds| ("ValidityPeriod", seconds.to_string())));
        self.create("Messages", outgoing, form).await
    }

    async fn create(
        &self,
        resource: &str,
        outgoing: &Outgoing<'_>,
        mut form: Vec<(&str, String)>,
    ) -> Result<Option<String>, Reply> {
        form.extend(callback_url(outgoing, &[]).map(|url| ("StatusCallback", url)));
        let mut answer = self.api.call(self.request(Method::POST, resource).form(&form)).await?;
        // Send again without the callback: the message matters more than its receipt.
        if answer.json::<Refused>().is_ok_and(|refused| refused.code == BAD_CALLBACK_URL) {
            form.retain(|(name, _)| *name != "StatusCallback");
            answer = self.api.call(self.request(Method::POST, resource).form(&form)).await?;
        }
        Ok(Some(self.read::<Accepted>(&answer)?.sid))
    }

    async fn check(&self, resource: &str) -> Result<(), Reply> {
        let answer = self.api.call(self.request(Method::GET, resource).query(&[("PageSize", "1")])).await?;
        self.read::<IgnoredAny>(&answer).map(drop)
    }

    /// `noun` begins the names of the fields: `Message` or `Call`.
    fn receipt(&self, request: &CallbackRequest<'_>, noun: &str) -> Result<Callback, Refusal> {
        if !signature::is_valid(request, &self.settings) {
            return Err(Refusal::Forged);
        }
        let code = request.field("ErrorCode").ok().and_then(|code| code.parse().ok());
        let (provider_message_id, message_id) =
            (request.field(&format!("{noun}Sid"))?, request.parameter("message_id"));
        let carrier_outcome = self.carrier_outcome(&request.field(&format!("{noun}Status"))?, code);
        let receipt =
            carrier_outcome.map(|carrier_outcome| Receipt { provider_message_id, message_id, carrier_outcome });
        Ok(Callback::of_receipts(receipt, "text/xml; charset=utf-8", "<Response/>"))
    }

    /// Returns `None` for intermediate statuses, so the order in which they arrive does not matter. A
    /// `completed` call proves nothing either, because voicemail may have taken it.
    fn carrier_outcome(&self, status: &str, code: Option<i64>) -> Option<CarrierOutcome> {
        match status {
            "delivered" | "read" => Some(CarrierOutcome::Delivered),
            "undelivered" | "failed" | "canceled" | "busy" | "no-answer" => {
                let words = code.map(|code| format!("{code} {}", meaning(code)));
                Some(self.api.redactor.undelivered(status, &words.unwrap_or_default()))
            }
            _ => None,
        }
    }

    fn request(&self, method: Method, resource: &str) -> RequestBuilder {
        let account = &self.settings.account_sid;
        self.api
            .request(method, &format!("/2010-04-01/Accounts/{account}/{resource}.json"))
            .basic_auth(account, Some(self.settings.auth_token.expose()))
    }

    fn read<T: DeserializeOwned>(&self, answer: &Answer) -> Result<T, Reply> {
        if answer.status.is_success() {
            return answer.json();
        }
        let Refused { code, message } = answer.json()?;
        let reply = self.api.redactor.refusal(answer.outcome(classify(code)), code, &message);
        Err(Reply { is_stopped: code == 21610, ..reply.narrowed_to(scope(code)).waiting(answer.retry_after) })
    }
}

fn callback_url(outgoing: &Outgoing<'_>, more: &[(&str, &str)]) -> Option<String> {
    let ours = [("message_id", outgoing.message_id)];
    Url::parse_with_params(outgoing.receipt_url?, ours.iter().chain(more)).ok().map(String::from)
}

fn classify(code: i64) -> Option<Outcome> {
    Some(match code {
        20429 | 63018 => Outcome::Throttled,
        63038 => Outcome::QuotaSpent,
        20003 | 21210 | 21215 | 21408 | 21606 | 21608 | 63001 | 63007 => Outcome::ProviderMisconfigured,
        // The approved WhatsApp template is one of the provider's settings.
        21655 | 63027 | 63028 | 63040..=63042 => Outcome::ProviderMisconfigured,
        21211 | 21217 | 21610 | 21612 | 21614 | 63003 | 63016 | 63024 | 63032 | 63049 => Outcome::Unreachable,
        21602 | 21617 | 21656 | 63005 | 63021 => Outcome::ContentRefused,
        _ => return None,
    })
}

fn scope(code: i64) -> Option<Scope> {
    match code {
        // The country is not enabled, or the sender has no route to it.
        21215 | 21408 | 21612 => Some(Scope::Country),
        // A trial account has not verified this number.
        21608 => Some(Scope::Address),
        _ => None,
    }
}

/// Twilio's receipts have an error code but no description.
fn meaning(code: i64) -> &'static str {
    match code {
        30001 => "queue overflow",
        30002 => "account suspended",
        30003 => "handset unreachable",
        30004 => "blocked",
        30005 => "unknown number",
        30006 => "landline",
        30007 => "filtered by the carrier",
        63003 | 63024 => "not on WhatsApp",
        63016 => "only an approved template can begin a conversation",
        _ => "",
    }
}
