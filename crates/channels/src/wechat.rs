//! Template messages from a WeChat Service Account.

mod binding;
mod callback;
mod codes;
mod event;
mod template;
mod token;

use crate::Networks;
pub use binding::WechatBinder;
use callback::CallbackVerifier;
use domain::message::WechatMessage;
use domain::provider::Outcome;
use domain::provider::settings::WechatSettings;
use domain::{Fault, Object, Period, Secret, Time};
pub use event::read_forwarded_wechat_event;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};
pub use template::{WechatKeyword, WechatTemplate};
use token::{Token, TokenCache};

use crate::http::{Answer, Api};
use crate::reply::Redactor;
use crate::setting::Checks;
use crate::{Callback, CallbackRequest, Outgoing, Refusal, Reply};

pub(crate) struct Wechat {
    api: Api,
    app_id: String,
    app_secret: Secret,
    tokens: TokenCache,
    verifier: Option<CallbackVerifier>,
}

/// Some successful responses have no `errcode`.
#[derive(Deserialize)]
struct Verdict {
    #[serde(default)]
    errcode: i64,
    #[serde(default)]
    errmsg: String,
}

#[derive(Deserialize)]
struct Granted {
    access_token: String,
    expires_in: u32,
}

#[derive(Deserialize)]
struct Accepted {
    /// Required, so that an empty `{}` is not treated as success.
    #[serde(rename = "errcode")]
    _errcode: i64,
    msgid: Option<u64>,
}

impl Wechat {
    pub fn new(settings: &WechatSettings, timeout: Period, networks: &Networks) -> Result<Self, Vec<Fault>> {
        let mut checks = Checks::default();
        checks.id("app_id", &settings.app_id);
        checks.filled("app_secret", settings.app_secret.expose());
        let verifier = CallbackVerifier::new(settings, &mut checks);
        let base = checks.base_url(settings.base_url.as_deref(), "https://api.weixin.qq.com");
        Ok(Self {
            api: Api::new(checks.finish(base)?, timeout, Redactor::new([settings.app_secret.expose()]), networks),
            app_id: settings.app_id.clone(),
            app_secret: settings.app_secret.clone(),
            tokens: TokenCache::default(),
            verifier,
        })
    }

    pub async fn send(&self, outgoing: &Outgoing<'_>, message: &WechatMessage) -> Result<Option<String>, Reply> {
        let keyword = |(name, value): (&String, _)| (name.clone(), json!({"value": value}));
        let mut body = json!({
            "touser": outgoing.address,
            "template_id": message.template_id,
            "client_msg_id": outgoing.message_id,
            "data": Object::from_iter(message.fields.iter().map(keyword)),
        });
        if let Some(url) = &message.url {
            body["url"] = json!(url);
        }
        if let Some(page) = &message.mini_program {
            body["miniprogram"] = json!({"appid": page.app_id, "pagepath": page.page});
        }
        let request = || self.post("/cgi-bin/message/template/send", &body);
        let accepted: Accepted = self.call(request, outgoing.address, outgoing.now).await?.json()?;
        Ok(accepted.msgid.map(|id| id.to_string()))
    }

    /// Fetching a token tests the secret and the IP allow-list. Listing templates tests the permission.
    pub async fn check(&self, now: Time) -> Result<(), Reply> {
        self.fetch_token(now).await?;
        self.templates(now).await.map(drop)
    }

    pub async fn templates(&self, now: Time) -> Result<Vec<WechatTemplate>, Reply> {
        let request = || self.api.request(Method::GET, "/cgi-bin/template/get_all_private_template");
        template::read(&self.call(request, "", now).await?)
    }

    pub fn callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        self.verifier.as_ref().ok_or(Refusal::NotSetUp)?.verify_and_parse(request)
    }

    /// If WeChat rejects the token, fetches a new token and retries once.
    async fn call(&self, request: impl Fn() -> RequestBuilder, openid: &str, now: Time) -> Result<Answer, Reply> {
        let mut may_repeat = true;
        loop {
            let token = self.tokens.get(now, || self.fetch_token(now)).await?;
            let answer = self.api.call(request().query(&[("access_token", &token.text)])).await?;
            let Verdict { errcode, errmsg } = answer.json()?;
            match errcode {
                0 if answer.status.is_success() => return Ok(answer),
                0 => return Err(answer.unexpected()),
                _ if codes::rejects_the_token(errcode) => {
                    token.reject();
                    if std::mem::take(&mut may_repeat) {
                        continue;
                    }
                }
                _ => {}
            }
            let redactor = self.api.redactor.and([&token.text, openid]);
            let outcome = answer.outcome(codes::classify(errcode));
            return Err(redactor.refusal(outcome, errcode, &errmsg).waiting(codes::wait(errcode)));
        }
    }

    /// Never forces a refresh, which would invalidate the token that the platform's other systems share.
    async fn fetch_token(&self, now: Time) -> Result<Token, Reply> {
        let body = json!({"grant_type": "client_credential", "appid": self.app_id, "secret": self.app_secret});
        let fetched = async {
            let answer = self.api.call(self.post("/cgi-bin/stable_token", &body)).await?;
            let Verdict { errcode, errmsg } = answer.json()?;
            if errcode != 0 {
                let outcome = codes::classify_for_token(errcode);
                return Err(self.api.redactor.refusal(outcome, errcode, &errmsg).waiting(codes::wait(errcode)));
            }
            let Granted { access_token, expires_in } = answer.json()?;
            Ok(Token::new(access_token, now, Period::seconds(expires_in.into())))
        };
        // No message has been sent yet, so the outcome cannot be unknown.
        fetched.await.map_err(|reply| match reply.outcome {
            Outcome::Unknown => Reply { outcome: Outcome::Temporary, ..reply },
            _ => reply,
        })
    }

    fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        self.api.request(Method::POST, path).json(body)
    }
}
