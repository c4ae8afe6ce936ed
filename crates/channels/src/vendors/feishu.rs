//! A Feishu app's message to one member. With another `base_url` it serves Lark.

use async_trait::async_trait;
use domain::provider::Outcome;
use domain::provider::kind::{Input, Kind, Setting};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::typed;
use crate::directory::{Directory, Known, without_tags};
use crate::http::Api;
use crate::setting::{self, Checks};
use crate::token::{Refused, Token, TokenCache};
use crate::{Adapter, Context, Outgoing, Reply, china};

const TOKEN_REJECTED: [i64; 2] = [99_991_661, 99_991_663];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    app_id: String,
    app_secret: Secret,
    base_url: Option<String>,
}

pub struct Feishu {
    api: Api,
    settings: Settings,
    tokens: TokenCache,
    directory: Directory,
}

#[derive(Deserialize)]
struct Verdict {
    code: i64,
    #[serde(default)]
    msg: String,
    #[serde(default)]
    data: Value,
}

#[derive(Deserialize)]
struct Granted {
    tenant_access_token: String,
    expire: u32,
}

#[async_trait]
impl Adapter for Feishu {
    fn describe() -> Kind {
        let settings = vec![
            Setting::named("app_id", "App ID", Input::Text),
            Setting::named("app_secret", "App Secret", Input::Secret),
            setting::base_url("base_url").hint(Phrase::new("feishu-base-url-hint")),
        ];
        Kind::new("feishu", Phrase::new("channel-feishu"), Phrase::new("feishu-about"), Some(Channel::Feishu), settings)
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        checks.id("app_id", &settings.app_id);
        checks.filled("app_secret", settings.app_secret.expose());
        let base = checks.base_url(settings.base_url.as_deref(), "https://open.feishu.cn");
        let api = Api::of(checks.finish(base)?, context, [settings.app_secret.expose()]);
        Ok(Self { api, settings, tokens: TokenCache::default(), directory: Directory::default() })
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let id = self.directory.id_for(outgoing, |known| self.find(known, outgoing.now)).await?;
        let id_type = match id.split_once('_') {
            Some(("ou", _)) => "open_id",
            Some(("on", _)) => "union_id",
            _ => "user_id",
        };
        // Feishu would also show `[text](url)` as a link with that text.
        let content = json!({"text": without_tags(&outgoing.words()?.text()).replace("](", "]\u{200b}(")});
        let body =
            json!({"receive_id": id, "msg_type": "text", "content": content.to_string(), "uuid": outgoing.message_id});
        let data = self
            .post(&format!("/open-apis/im/v1/messages?receive_id_type={id_type}"), &body, &id, outgoing.now)
            .await?;
        Ok(data["message_id"].as_str().map(str::to_owned))
    }

    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        self.fetch_token(now).await.map(drop)
    }
}

impl Feishu {
    async fn find(&self, known: Known<'_>, now: Time) -> Result<Option<String>, Reply> {
        let body = match known {
            Known::Phone(phone) => json!({"mobiles": [china::local_number(phone)]}),
            Known::Email(email) => json!({"emails": [email]}),
        };
        let data = self.post("/open-apis/contact/v3/users/batch_get_id?user_id_type=open_id", &body, "", now).await?;
        Ok(data["user_list"][0]["user_id"].as_str().map(str::to_owned))
    }

    /// Returns the answer's `data`. `person` is hidden in an error.
    async fn post(&self, path: &str, body: &Value, person: &str, now: Time) -> Result<Value, Reply> {
        let call = |token: String| async move {
            let answer = self.api.call(self.api.request(Method::POST, path).bearer_auth(&token).json(body)).await?;
            match answer.json()? {
                Verdict { code: 0, data, .. } => Ok(data),
                Verdict { code, msg, .. } => {
                    let reply =
                        self.api.redactor.and([&token, person]).refusal(answer.outcome(classify(code)), code, &msg);
                    Err(Refused::of(reply.waiting(answer.retry_after), TOKEN_REJECTED.contains(&code)))
                }
            }
        };
        self.tokens.call(now, || self.fetch_token(now), call).await
    }

    async fn fetch_token(&self, now: Time) -> Result<Token, Reply> {
        let body = json!({"app_id": self.settings.app_id, "app_secret": self.settings.app_secret});
        let request = self.api.request(Method::POST, "/open-apis/auth/v3/tenant_access_token/internal").json(&body);
        let answer = self.api.call(request).await?;
        let Verdict { code, msg, .. } = answer.json()?;
        if code != 0 {
            let outcome = answer.outcome(classify(code).or(Some(Outcome::ProviderMisconfigured)));
            return Err(self.api.redactor.refusal(outcome, code, &msg));
        }
        let Granted { tenant_access_token, expire } = answer.json()?;
        Ok(Token::new(tenant_access_token, now, Period::seconds(expire.into())))
    }
}

fn classify(code: i64) -> Option<Outcome> {
    Some(match code {
        230_049 => Outcome::Temporary,
        99_991_400 => Outcome::Throttled,
        230_020 => Outcome::RecipientThrottled,
        230_013 | 230_034 | 230_053 => Outcome::Unreachable,
        230_029 => Outcome::BadAddress,
        230_001 | 230_022 | 230_025 | 230_028 | 230_099 => Outcome::ContentRefused,
        230_006 | 230_027 | 99_991_661 | 99_991_663 | 99_991_672 => Outcome::ProviderMisconfigured,
        _ => return None,
    })
}
