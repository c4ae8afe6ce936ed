//! SMS through Tencent Cloud.

mod codes;
mod signature;

use async_trait::async_trait;
use domain::message::{Message, SmsMessage};
use domain::provider::kind::{Input, Kind, Setting};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::typed;
use crate::http::{Answer, Api};
use crate::setting::Checks;
use crate::status::CLOCK_SLACK;
use crate::{
    Adapter, Callback, CallbackRequest, CarrierOutcome, Context, Found, Outgoing, Receipt, Refusal, Reply, StatusReply,
    setting,
};

const CONTENT_TYPE: &str = "application/json";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    secret_id: String,
    secret_key: Secret,
    sdk_app_id: String,
    sign_name: String,
    region: Option<String>,
    callback_token: Option<Secret>,
    base_url: Option<String>,
}

pub struct Tencent {
    api: Api,
    settings: Settings,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Wrapper {
    response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Response {
    error: Option<Verdict>,
    send_status_set: Option<Vec<Verdict>>,
    pull_sms_send_status_set: Option<Vec<Status>>,
}

/// The result of the whole request, or of one phone number in it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Verdict {
    code: String,
    message: Option<String>,
    serial_no: Option<String>,
}

/// Status queries and callbacks return this record with different field names.
#[derive(Deserialize)]
struct Status {
    #[serde(alias = "SerialNo")]
    sid: String,
    #[serde(alias = "ReportStatus")]
    report_status: String,
    errmsg: Option<String>,
    #[serde(alias = "Description")]
    description: Option<String>,
    #[serde(rename = "SessionContext")]
    context: Option<String>,
}

#[async_trait]
impl Adapter for Tencent {
    fn describe() -> Kind {
        let region = Setting::new("region", Phrase::new("providers-cloud-region"), Input::Text).optional();
        let settings = vec![
            Setting::named("secret_id", "SecretId", Input::Text),
            Setting::named("secret_key", "SecretKey", Input::Secret),
            Setting::named("sdk_app_id", "SDKAppID", Input::Text),
            setting::sign_name(),
            region.hint(Phrase::new("providers-unless-given").with("value", "ap-guangzhou")),
            setting::callback_token(Phrase::new("providers-token-hint")),
            setting::base_url("base_url"),
        ];
        let (label, about) = (Phrase::new("provider-kind-tencent_sms"), Phrase::new("providers-about-tencent"));
        Kind::new("tencent_sms", label, about, Some(Channel::Sms), settings)
            .called_back(Phrase::new("providers-callback-with-token"))
    }

    fn takes(_: &str, message: Option<&Message>) -> bool {
        message.is_none_or(|message| matches!(message, Message::Sms(sms) if sms.tencent.is_some()))
    }

    fn supports_status_query(&self) -> bool {
        true
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let settings: Settings = typed(settings);
        let mut checks = Checks::default();
        checks.id("secret_id", &settings.secret_id);
        checks.filled("secret_key", settings.secret_key.expose());
        checks.id("sdk_app_id", &settings.sdk_app_id);
        checks.filled("sign_name", &settings.sign_name);
        checks.id("region", region(&settings));
        checks.callback_token(settings.callback_token.as_ref());
        let base = checks.base_url(settings.base_url.as_deref(), "https://sms.tencentcloudapi.com");

        Ok(Self { api: Api::of(checks.finish(base)?, context, [settings.secret_key.expose()]), settings })
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let Message::Sms(SmsMessage { tencent: Some(binding), .. }) = outgoing.message else {
            return Err(Reply::no_content());
        };
        let body = json!({
            "PhoneNumberSet": [outgoing.address],
            "SmsSdkAppId": self.settings.sdk_app_id,
            "SignName": self.settings.sign_name,
            "TemplateId": binding.template_id,
            "TemplateParamSet": binding.params,
            "SessionContext": outgoing.message_id,
        });
        let (answer, response) = self.call("SendSms", body, outgoing.now).await?;
        match response.send_status_set.into_iter().flatten().next() {
            Some(verdict) if verdict.code == "Ok" => Ok(verdict.serial_no),
            Some(verdict) => Err(self.refusal(&answer, verdict, outgoing.now)),
            None => Err(answer.unexpected()),
        }
    }

    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        self.pull("+8613800000000", now - Period::minutes(1), now).await.map(drop)
    }

    /// A record exists only after the carrier has reported. It includes our id only if Tencent's
    /// support has enabled that for the account.
    async fn ask(&self, outgoing: &Outgoing<'_>, sent_at: Time) -> Result<StatusReply, Reply> {
        let statuses = self.pull(outgoing.address, sent_at - CLOCK_SLACK, outgoing.now).await?;
        let with_context = |context: &str| -> Vec<Found> {
            let matching = statuses.iter().filter(|status| status.context.as_deref().unwrap_or_default() == context);
            matching
                .map(|status| Found {
                    provider_message_id: Some(status.sid.clone()),
                    carrier_outcome: Some(self.carrier_outcome(status)),
                })
                .collect()
        };
        Ok(StatusReply::best_of(with_context(outgoing.message_id)).or_candidates(with_context("")))
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        let statuses: Vec<Status> = request.json_with_token(self.settings.callback_token.as_ref())?;
        let receipts = statuses.into_iter().map(|status| Receipt {
            carrier_outcome: self.carrier_outcome(&status),
            provider_message_id: status.sid,
            message_id: None,
        });
        Ok(Callback::of_receipts(receipts, CONTENT_TYPE, r#"{"result":0,"errmsg":"OK"}"#))
    }
}

impl Tencent {
    fn carrier_outcome(&self, status: &Status) -> CarrierOutcome {
        if status.report_status == "SUCCESS" {
            return CarrierOutcome::Delivered;
        }
        let code = status.errmsg.as_ref().unwrap_or(&status.report_status);
        self.api.redactor.undelivered(code, status.description.as_deref().unwrap_or_default())
    }

    async fn pull(&self, number: &str, since: Time, now: Time) -> Result<Vec<Status>, Reply> {
        let body = json!({
            "PhoneNumber": number,
            "SmsSdkAppId": self.settings.sdk_app_id,
            "BeginTime": since.timestamp().as_second(),
            "EndTime": now.timestamp().as_second(),
            "Offset": 0,
            "Limit": 100,
        });
        let (_, response) = self.call("PullSmsSendStatusByPhoneNumber", body, now).await?;
        Ok(response.pull_sms_send_status_set.unwrap_or_default())
    }

    async fn call(&self, action: &str, body: Value, now: Time) -> Result<(Answer, Response), Reply> {
        let body = body.to_string();
        let signed = signature::Request { content_type: CONTENT_TYPE, host: self.api.host(), body: &body, now };
        let request = self
            .api
            .request(Method::POST, "/")
            .header("authorization", signed.authorization(&self.settings.secret_id, self.settings.secret_key.expose()))
            .header("content-type", CONTENT_TYPE)
            .header("x-tc-action", action)
            .header("x-tc-region", region(&self.settings))
            .header("x-tc-timestamp", now.timestamp().as_second())
            .header("x-tc-version", "2021-01-11");
        let answer = self.api.call(request.body(body)).await?;
        let Wrapper { response } = answer.json()?;
        match response.error {
            Some(verdict) => Err(self.refusal(&answer, verdict, now)),
            None => Ok((answer, response)),
        }
    }

    fn refusal(&self, answer: &Answer, Verdict { code, message, .. }: Verdict, now: Time) -> Reply {
        let outcome = answer.outcome(codes::classify(&code));
        let reply = self.api.redactor.refusal(outcome, &code, &message.unwrap_or_default());
        reply.narrowed_to(codes::scope(&code)).waiting(codes::wait(&code, now))
    }
}

fn region(settings: &Settings) -> &str {
    settings.region.as_deref().unwrap_or("ap-guangzhou")
}
