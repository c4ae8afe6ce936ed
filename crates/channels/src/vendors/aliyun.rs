//! SMS through Aliyun.

mod codes;
mod signature;

use std::collections::BTreeMap;

use async_trait::async_trait;
use domain::message::{Message, SmsMessage};
use domain::provider::kind::{Input, Kind, Setting};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
use jiff::civil::Date;
use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::adapter::typed;
use crate::http::Api;
use crate::setting::Checks;
use crate::signing::sha256_hex;
use crate::{
    Adapter, Callback, CallbackRequest, CarrierOutcome, Context, Found, Outgoing, Receipt, Refusal, Reply, StatusReply,
    china, setting,
};

/// The vendor's maximum.
const PAGE_SIZE: usize = 50;
/// The vendor's limit on messages per number per day keeps the page count far below this.
const MOST_PAGES: usize = 10;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    access_key_id: String,
    access_key_secret: Secret,
    sign_name: String,
    callback_token: Option<Secret>,
    base_url: Option<String>,
}

pub struct Aliyun {
    api: Api,
    settings: Settings,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Verdict {
    code: String,
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Accepted {
    biz_id: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(rename = "SmsSendDetailDTOs")]
    list: Option<Details>,
}

#[derive(Deserialize)]
struct Details {
    #[serde(rename = "SmsSendDetailDTO", default)]
    items: Vec<Detail>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Detail {
    send_status: i64,
    err_code: Option<String>,
    out_id: Option<String>,
}

#[derive(Deserialize)]
struct Report {
    biz_id: String,
    out_id: Option<String>,
    success: bool,
    err_code: Option<String>,
    err_msg: Option<String>,
}

#[async_trait]
impl Adapter for Aliyun {
    fn describe() -> Kind {
        let settings = vec![
            Setting::named("access_key_id", "AccessKey ID", Input::Text),
            Setting::named("access_key_secret", "AccessKey Secret", Input::Secret),
            setting::sign_name(),
            setting::callback_token(Phrase::new("providers-token-hint")),
            setting::base_url("base_url"),
        ];
        let (label, about) = (Phrase::new("provider-kind-aliyun_sms"), Phrase::new("providers-about-aliyun"));
        Kind::new("aliyun_sms", label, about, Some(Channel::Sms), settings)
            .called_back(Phrase::new("providers-callback-with-token"))
    }

    fn takes(_: &str, message: Option<&Message>) -> bool {
        message.is_none_or(|message| matches!(message, Message::Sms(sms) if sms.aliyun.is_some()))
    }

    fn supports_status_query(&self) -> bool {
        true
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let settings: Settings = typed(settings);
        let mut checks = Checks::default();
        checks.id("access_key_id", &settings.access_key_id);
        checks.filled("access_key_secret", settings.access_key_secret.expose());
        checks.filled("sign_name", &settings.sign_name);
        checks.callback_token(settings.callback_token.as_ref());
        let base = checks.base_url(settings.base_url.as_deref(), "https://dysmsapi.aliyuncs.com");

        Ok(Self { api: Api::of(checks.finish(base)?, context, [settings.access_key_secret.expose()]), settings })
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let Message::Sms(SmsMessage { aliyun: Some(binding), .. }) = outgoing.message else {
            return Err(Reply::no_content());
        };
        let params = json!(binding.params).to_string();
        let mut query = BTreeMap::from([
            // Include the country code even for mainland China: a number starting with 1 could be North American.
            ("PhoneNumbers", outgoing.address.trim_start_matches('+')),
            ("SignName", &self.settings.sign_name),
            ("TemplateCode", &binding.template_code),
            ("OutId", outgoing.message_id),
        ]);
        if !binding.params.is_empty() {
            query.insert("TemplateParam", &params);
        }
        Ok(self.call::<Accepted>("SendSms", query, outgoing.now).await?.biz_id)
    }

    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        self.details("13800000000", china::date(now), 1, now).await.map(drop)
    }

    async fn ask(&self, outgoing: &Outgoing<'_>, sent_at: Time) -> Result<StatusReply, Reply> {
        let address = outgoing.address;
        let number = address.strip_prefix("+86").unwrap_or(address.trim_start_matches('+'));
        // Near midnight, the vendor may have recorded the send under either date.
        let mut days = vec![china::date(sent_at - Period::minutes(5)), china::date(sent_at + Period::minutes(5))];
        days.dedup();
        let mut ours = Vec::new();
        for day in days {
            for page in 1..=MOST_PAGES {
                let mut details = self.details(number, day, page, outgoing.now).await?;
                let last = details.len() < PAGE_SIZE;
                details.retain(|detail| detail.out_id.as_deref() == Some(outgoing.message_id));
                ours.extend(details);
                if last {
                    break;
                }
            }
        }
        Ok(StatusReply::best_of(ours.into_iter().map(|detail| Found {
            provider_message_id: None,
            carrier_outcome: match detail.send_status {
                2 => Some(self.api.redactor.undelivered(detail.err_code.unwrap_or_default(), "")),
                3 => Some(CarrierOutcome::Delivered),
                _ => None,
            },
        })))
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        let reports: Vec<Report> = request.json_with_token(self.settings.callback_token.as_ref())?;
        let receipts = reports.into_iter().map(|report| Receipt {
            provider_message_id: report.biz_id,
            message_id: report.out_id.filter(|id| !id.is_empty()),
            carrier_outcome: if report.success {
                CarrierOutcome::Delivered
            } else {
                let words = report.err_msg.unwrap_or_default();
                self.api.redactor.undelivered(report.err_code.unwrap_or_default(), &words)
            },
        });
        Ok(Callback::of_receipts(receipts, "application/json", r#"{"code":0,"msg":"ok"}"#))
    }
}

impl Aliyun {
    async fn details(&self, number: &str, day: Date, page: usize, now: Time) -> Result<Vec<Detail>, Reply> {
        let (day, size, page) = (day.strftime("%Y%m%d").to_string(), PAGE_SIZE.to_string(), page.to_string());
        let query = [("PhoneNumber", number), ("SendDate", &day), ("PageSize", &size), ("CurrentPage", &page)];
        let page: Page = self.call("QuerySendDetails", query.into(), now).await?;
        Ok(page.list.map(|list| list.items).unwrap_or_default())
    }

    async fn call<T: DeserializeOwned>(
        &self,
        action: &str,
        query: BTreeMap<&str, &str>,
        now: Time,
    ) -> Result<T, Reply> {
        let query = signature::canonical_query(&query);
        let date = now.timestamp().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let (nonce, empty_body) = (hex::encode(rand::random::<[u8; 16]>()), sha256_hex(""));
        let headers = BTreeMap::from([
            ("accept", "application/json"),
            ("host", self.api.host()),
            ("x-acs-action", action),
            ("x-acs-content-sha256", &empty_body),
            ("x-acs-date", &date),
            ("x-acs-signature-nonce", &nonce),
            ("x-acs-version", "2017-05-25"),
        ]);
        let (id, secret) = (&self.settings.access_key_id, self.settings.access_key_secret.expose());
        let request = self
            .api
            .request(Method::POST, &format!("/?{query}"))
            .header("authorization", signature::authorization(id, secret, &query, &headers))
            .header("content-length", 0);
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));

        let answer = self.api.call(request).await?;
        let Verdict { code, message } = answer.json()?;
        if code == "OK" {
            return answer.json();
        }
        let message = message.unwrap_or_default();
        // After its first sentence, this error quotes the whole request, including the variables.
        let words = if code == "SignatureDoesNotMatch" { message.split('.').next() } else { None };
        let outcome = answer.outcome(codes::classify(&code));
        let reply = self.api.redactor.refusal(outcome, &code, words.unwrap_or(&message));
        Err(reply.narrowed_to(codes::scope(&code)).waiting(answer.retry_after))
    }
}
