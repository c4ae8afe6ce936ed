//! A DingTalk work notice to one member. DingTalk only queues it, and tells what became of it when asked.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use domain::provider::Outcome;
use domain::provider::kind::{Input, Kind, Setting};
use domain::{Channel, Fault, Object, Phrase, Secret, Time};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::typed;
use crate::directory::{Directory, Known};
use crate::errcode::ErrcodeApi;
use crate::http::Api;
use crate::setting::{self, Checks};
use crate::{Adapter, Context, Outgoing, Reply, china};

const NOTICES: &str = "/topapi/message/corpconversation";
const FIRST_POLL_AFTER: Duration = Duration::from_millis(200);
const FINISHED: u8 = 2;
const NO_SUCH_MEMBER: [i64; 2] = [60121, 40104];
/// The same text has gone to this member today. Each message's text is unique, so an earlier attempt arrived.
const DUPLICATE: i64 = 143_106;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    app_key: String,
    app_secret: Secret,
    agent_id: String,
    base_url: Option<String>,
}

pub struct Dingtalk {
    api: ErrcodeApi,
    agent_id: u64,
    directory: Directory,
    timeout: Duration,
}

#[derive(Deserialize)]
struct Queued {
    task_id: u64,
}

#[async_trait]
impl Adapter for Dingtalk {
    fn describe() -> Kind {
        let settings = vec![
            Setting::named("app_key", "Client ID (AppKey)", Input::Text),
            Setting::named("app_secret", "Client Secret (AppSecret)", Input::Secret),
            Setting::named("agent_id", "AgentId", Input::Text),
            setting::base_url("base_url"),
        ];
        Kind::new(
            "dingtalk",
            Phrase::new("channel-dingtalk"),
            Phrase::new("dingtalk-about"),
            Some(Channel::Dingtalk),
            settings,
        )
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        checks.id("app_key", &settings.app_key);
        checks.filled("app_secret", settings.app_secret.expose());
        let agent_id = checks.take("agent_id", settings.agent_id.parse().map_err(|_| setting::like("2500000001")));
        let base = checks.base_url(settings.base_url.as_deref(), "https://oapi.dingtalk.com");
        let ((agent_id, base), secret) = (checks.finish(agent_id.zip(base))?, settings.app_secret.expose());
        let credentials = [("appkey", settings.app_key), ("appsecret", secret.to_owned())];
        let api = ErrcodeApi::new(Api::of(base, context, [secret]), "/gettoken", credentials, classify);
        Ok(Self { api, agent_id, directory: Directory::default(), timeout: context.timeout.duration() })
    }

    /// A list would widen the audience.
    fn check_address(&self, id: &str) -> Result<(), Phrase> {
        if id.contains(',') { Err(Phrase::new("fault-one-person")) } else { Ok(()) }
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let (id, now) = (self.directory.id_for(outgoing, |known| self.find(known, outgoing.now)).await?, outgoing.now);
        self.check_address(&id).map_err(|why| Reply::failed(Outcome::Unreachable, why))?;
        let notice = json!({"msgtype": "text", "text": {"content": outgoing.unique_text()?}});
        let body = json!({"agent_id": self.agent_id, "userid_list": id, "msg": notice});
        let Queued { task_id } =
            self.api.post(&format!("{NOTICES}/asyncsend_v2"), &body, &[], &id, now).await?.json()?;

        let in_doubt = |reply: Reply| Reply::failed(Outcome::Unknown, reply.into_error());
        let result = self.result_of(task_id, now).await.map_err(in_doubt)?;
        let names_them = |list: &str| result[list].as_array().is_some_and(|ids| !ids.is_empty());
        let code = &result["forbidden_list"][0]["code"];
        match code.as_i64().or_else(|| code.as_str()?.parse().ok()) {
            Some(DUPLICATE) => Ok(Some(task_id.to_string())),
            Some(code) => Err(self.api.api.redactor.refusal(classify(code).unwrap_or(Outcome::Temporary), code, "")),
            None if names_them("read_user_id_list") || names_them("unread_user_id_list") => {
                Ok(Some(task_id.to_string()))
            }
            None if names_them("invalid_user_id_list")
                || names_them("failed_user_id_list")
                || names_them("forbidden_user_id_list") =>
            {
                Err(Reply::failed(Outcome::Unreachable, Phrase::new("chat-not-a-member")))
            }
            None => Err(Reply::failed(Outcome::Unknown, Phrase::new("dingtalk-no-result"))),
        }
    }

    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        self.api.fetch_token(now).await.map(drop)
    }
}

impl Dingtalk {
    /// Returns null if the notice is still queued when the timeout has passed.
    async fn result_of(&self, task: u64, now: Time) -> Result<Value, Reply> {
        let body = &json!({"agent_id": self.agent_id, "task_id": task});
        let ask = |name| async move {
            self.api.post(&format!("{NOTICES}/{name}"), body, &[], "", now).await?.json::<Value>()
        };
        let (began, mut pause) = (Instant::now(), FIRST_POLL_AFTER);
        while ask("getsendprogress").await?["progress"]["status"] != FINISHED {
            if began.elapsed() + pause > self.timeout {
                return Ok(Value::Null);
            }
            tokio::time::sleep(pause).await;
            pause *= 2;
        }
        Ok(ask("getsendresult").await?["send_result"].clone())
    }

    async fn find(&self, known: Known<'_>, now: Time) -> Result<Option<String>, Reply> {
        let Known::Phone(phone) = known else { return Ok(None) };
        let body = json!({"mobile": china::local_number(phone)});
        let found: Value =
            self.api.post("/topapi/v2/user/getbymobile", &body, &NO_SUCH_MEMBER, "", now).await?.json()?;
        Ok(found["result"]["userid"].as_str().map(str::to_owned))
    }
}

fn classify(code: i64) -> Option<Outcome> {
    Some(match code {
        -1 => Outcome::Temporary,
        90002 | 90018 | 143_103 | 143_104 => Outcome::Throttled,
        143_105 => Outcome::RecipientThrottled,
        1_430_002 => Outcome::ContentRefused,
        40089 | 60011 | 60020 => Outcome::ProviderMisconfigured,
        _ => return None,
    })
}
