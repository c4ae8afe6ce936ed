//! Template messages from a WeChat Service Account.

mod binding;
mod callback;
mod codes;
mod event;
mod template;

use async_trait::async_trait;
pub use binding::WechatBinder;
use callback::CallbackVerifier;
use domain::message::{Message, WechatMessage};
use domain::provider::kind::{Input, Kind, Setting};

use crate::token::{Refused, Token, TokenCache};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
pub use event::read_forwarded_wechat_event;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};
pub use template::{WechatKeyword, WechatTemplate};

use crate::adapter::typed;
use crate::http::{Answer, Api};
use crate::setting::Checks;
use crate::{Adapter, Callback, CallbackRequest, Context, Outgoing, Refusal, Reply, setting};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    app_id: String,
    app_secret: Secret,
    callback_token: Option<Secret>,
    aes_key: Option<Secret>,
    base_url: Option<String>,
}

pub struct Wechat {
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

#[async_trait]
impl Adapter for Wechat {
    fn describe() -> Kind {
        let settings = vec![
            Setting::named("app_id", "AppID", Input::Text),
            Setting::named("app_secret", "AppSecret", Input::Secret),
            setting::callback_token(Phrase::new("providers-wechat-token-hint")),
            Setting::named("aes_key", "EncodingAESKey", Input::Secret)
                .optional()
                .hint(Phrase::new("providers-aes-key-hint")),
            setting::base_url("base_url"),
        ];
        let (label, about) = (Phrase::new("provider-kind-wechat"), Phrase::new("providers-about-wechat"));
        Kind::new("wechat", label, about, Some(Channel::Wechat), settings)
            .called_back(Phrase::new("providers-callback-wechat"))
    }

    fn takes(_: &str, message: Option<&Message>) -> bool {
        message.is_none_or(|message| matches!(message, Message::Wechat(card) if card.template_id.is_some()))
    }

    fn wechat_binder(&self) -> Option<WechatBinder<'_>> {
        Some(WechatBinder(self))
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let settings: Settings = typed(settings);
        let mut checks = Checks::default();
        checks.id("app_id", &settings.app_id);
        checks.filled("app_secret", settings.app_secret.expose());
        let verifier = CallbackVerifier::new(&settings, &mut checks);
        let base = checks.base_url(settings.base_url.as_deref(), "https://api.weixin.qq.com");
        Ok(Self {
            api: Api::of(checks.finish(base)?, context, [settings.app_secret.expose()]),
            app_id: settings.app_id.clone(),
            app_secret: settings.app_secret.clone(),
            tokens: TokenCache::default(),
            verifier,
        })
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let Message::Wechat(message @ WechatMessage { template_id: Some(_), .. }) = outgoing.message else {
            return Err(Reply::no_content());
        };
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
    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        self.fetch_token(now).await?;
        self.templates(now).await.map(drop)
    }

    async fn read_callback(&self, request: &CallbackRequest<'_>) -> Result<Callback, Refusal> {
        self.verifier.as_ref().ok_or(Refusal::NotSetUp)?.verify_and_parse(request)
    }
}

impl Wechat {
    async fn templates(&self, now: Time) -> Result<Vec<WechatTemplate>, Reply> {
        let request = || self.api.request(Method::GET, "/cgi-bin/template/get_all_private_template");
        template::read(&self.call(request, "", now).await?)
    }

    async fn call(
        &self,
        request: impl Fn() -> RequestBuilder + Sync,
        openid: &str,
        now: Time,
    ) -> Result<Answer, Reply> {
        let request = &request;
        let call = |token: String| async move {
            let answer = self.api.call(request().query(&[("access_token", &token)])).await?;
            let Verdict { errcode, errmsg } = answer.json()?;
            match errcode {
                0 if answer.status.is_success() => Ok(answer),
                0 => Err(answer.unexpected().into()),
                _ => {
                    let outcome = answer.outcome(codes::classify(errcode));
                    let reply = self.api.redactor.and([&token, openid]).refusal(outcome, errcode, &errmsg);
                    Err(Refused::of(reply.waiting(codes::wait(errcode)), codes::rejects_the_token(errcode)))
                }
            }
        };
        self.tokens.call(now, || self.fetch_token(now), call).await
    }

    /// Never forces a refresh, which would invalidate the token that the platform's other systems share.
    async fn fetch_token(&self, now: Time) -> Result<Token, Reply> {
        let body = json!({"grant_type": "client_credential", "appid": self.app_id, "secret": self.app_secret});

        let answer = self.api.call(self.post("/cgi-bin/stable_token", &body)).await?;
        let Verdict { errcode, errmsg } = answer.json()?;
        if errcode != 0 {
            let outcome = codes::classify_for_token(errcode);
            return Err(self.api.redactor.refusal(outcome, errcode, &errmsg).waiting(codes::wait(errcode)));
        }
        let Granted { access_token, expires_in } = answer.json()?;
        Ok(Token::new(access_token, now, Period::seconds(expires_in.into())))
    }

    fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        self.api.request(Method::POST, path).json(body)
    }
}
