//! SMS through Twilio.

mod signature;

use crate::Networks;
use domain::provider::settings::TwilioSettings;
use domain::provider::{Outcome, Scope};
use domain::{Fault, Period, Time};
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::{Url, form_urlencoded};

use crate::http::{Answer, Api};
use crate::reply::Redactor;
use crate::setting::Checks;
use crate::status::CLOCK_SLACK;
use crate::{Callback, CallbackRequest, CarrierOutcome, Found, Outgoing, Receipt, Refusal, Reply, StatusReply};

const LONGEST_VALIDITY_SECONDS: i64 = 36_000;
/// Twilio rejects the callback URL, for example because it is `localhost`.
const BAD_CALLBACK_URL: i64 = 21609;

pub(crate) struct Twilio {
    api: Api,
    settings: TwilioSettings,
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

#[derive(Deserialize)]
struct Page {
    messages: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    sid: String,
    body: Option<String>,
    status: String,
    error_code: Option<i64>,
    date_created: String,
}

impl Twilio {
    pub fn new(settings: &TwilioSettings, timeout: Period, networks: &Networks) -> Result<Self, Vec<Fault>> {
        let mut checks = Checks::default();
        checks.id("account_sid", &settings.account_sid);
        checks.filled("auth_token", settings.auth_token.expose());
        checks.filled("from", &settings.from);
        if let Some(key) = &settings.callback_key {
            checks.filled("callback_key", key.expose());
        }
        let base = checks.base_url(settings.base_url.as_deref(), "https://api.twilio.com");
        let redactor = Redactor::new([settings.auth_token.expose()]);
        Ok(Self { api: Api::new(checks.finish(base)?, timeout, redactor, networks), settings: settings.clone() })
    }

    pub async fn send(&self, outgoing: &Outgoing<'_>, text: &str) -> Result<Option<String>, Reply> {
        let from = self.settings.from.as_str();
        // A sender id has at most 11 characters, so it cannot be confused with a Messaging Service SID.
        let sender = if from.starts_with("MG") && from.len() > 11 { "MessagingServiceSid" } else { "From" };
        let mut form = vec![("To", outgoing.address), (sender, from), ("Body", text)];
        let validity = outgoing
            .expires_at
            .map(|expiry| ((expiry - outgoing.now).millis() / 1_000).clamp(1, LONGEST_VALIDITY_SECONDS).to_string());
        form.extend(validity.as_deref().map(|seconds| ("ValidityPeriod", seconds)));
        let ours = [("message_id", outgoing.message_id)];
        let callback = outgoing.receipt_url.and_then(|url| Url::parse_with_params(url, ours).ok());
        form.extend(callback.as_ref().map(|url| ("StatusCallback", url.as_str())));

        let mut answer = self.api.call(self.messages(Method::POST).form(&form)).await?;
        // Send again without the callback: the message matters more than its receipt.
        if answer.json::<Refused>().is_ok_and(|refused| refused.code == BAD_CALLBACK_URL) {
            form.retain(|(name, _)| *name != "StatusCallback");
            answer = self.api.call(self.messages(Method::POST).form(&form)).await?;
        }
        Ok(Some(self.read::<Accepted>(&answer)?.sid))
    }

    pub async fn check(&self) -> Result<(), Reply> {
        self.list(&[("PageSize", "1")]).await.map(drop)
    }

    /// Twilio does not store our id, so a message is matched by its number, text and time.
    pub async fn ask(&self, outgoing: &Outgoing<'_>, text: &str, sent_at: Time) -> Result<StatusReply, Reply> {
        let mut listed = self.list(&[("To", outgoing.address), ("PageSize", "50")]).await?;
        listed.retain(|message| {
            let created = DateTimeParser::new().parse_timestamp(&message.date_created);
            created.is_ok_and(|created| Time::from(created) >= sent_at - CLOCK_SLACK)
        });
        let whose_text = |matches: &dyn Fn(&str) -> bool| -> Vec<Found> {
            let matching = listed.iter().filter(|message| message.body.as_deref().is_some_and(matches));
            let found = |message: &Listed| Found {
                carrier_outcome: self.carrier_outcome(&message.status, message.error_code),
                provider_message_id: Some(message.sid.clone()),
            };
            matching.map(found).collect()
        };
        // A trial account adds a prefix to the text.
        let letters = letters_and_digits(text);
        let similar = whose_text(&|body| !letters.is_empty() && letters_and_digits(body).ends_with(&letters));
        Ok(StatusReply::best_of(whose_text(&|body| body.trim() == text.trim())).or_candidates(similar))
    }

    pub fn callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        if !signature::is_valid(request, &self.settings) {
            return Err(Refusal::Forged);
        }
        let field = |name: &str| {
            let found = form_urlencoded::parse(request.body).find(|(found, _)| found == name);
            found.map(|(_, value)| value.into_owned()).ok_or(Refusal::Malformed)
        };
        let code = field("ErrorCode").ok().and_then(|code| code.parse().ok());
        let (provider_message_id, message_id) = (field("MessageSid")?, request.parameter("message_id"));
        let carrier_outcome = self.carrier_outcome(&field("MessageStatus")?, code);
        let receipt =
            carrier_outcome.map(|carrier_outcome| Receipt { provider_message_id, message_id, carrier_outcome });
        Ok(Callback::of_receipts(receipt, "text/xml", "<Response/>"))
    }

    /// Returns `None` for intermediate statuses, so the order in which they arrive does not matter.
    fn carrier_outcome(&self, status: &str, code: Option<i64>) -> Option<CarrierOutcome> {
        match status {
            "delivered" | "read" => Some(CarrierOutcome::Delivered),
            "undelivered" | "failed" | "canceled" => {
                let words = code.map(|code| format!("{code} {}", meaning(code)));
                Some(self.api.redactor.undelivered(status, &words.unwrap_or_default()))
            }
            _ => None,
        }
    }

    async fn list(&self, query: &[(&str, &str)]) -> Result<Vec<Listed>, Reply> {
        let answer = self.api.call(self.messages(Method::GET).query(query)).await?;
        Ok(self.read::<Page>(&answer)?.messages)
    }

    fn messages(&self, method: Method) -> RequestBuilder {
        let account = &self.settings.account_sid;
        self.api
            .request(method, &format!("/2010-04-01/Accounts/{account}/Messages.json"))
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

fn classify(code: i64) -> Option<Outcome> {
    Some(match code {
        20429 => Outcome::Throttled,
        63038 => Outcome::QuotaSpent,
        20003 | 21408 | 21606 | 21608 => Outcome::ProviderMisconfigured,
        21211 | 21610 | 21612 | 21614 => Outcome::Unreachable,
        21602 | 21617 => Outcome::ContentRefused,
        _ => return None,
    })
}

fn scope(code: i64) -> Option<Scope> {
    match code {
        // The country is not enabled, or the sender has no route to it.
        21408 | 21612 => Some(Scope::Country),
        // A trial account has not verified this number.
        21608 => Some(Scope::Address),
        _ => None,
    }
}

/// Keeps only what Twilio never changes: it shortens links, and Smart Encoding replaces punctuation.
fn letters_and_digits(text: &str) -> String {
    let words = text.split_whitespace().map(|word| word.split("http").next().unwrap_or_default());
    words.flat_map(str::chars).filter(|c| c.is_alphanumeric()).collect()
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
        _ => "",
    }
}
