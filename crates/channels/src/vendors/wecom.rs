//! A WeCom app's message to one member.

use std::collections::HashMap;
use std::sync::Mutex;

use async_trait::async_trait;
use domain::provider::Outcome;
use domain::provider::kind::{Input, Kind, Setting};
use domain::{Channel, Fault, Object, Period, Phrase, Secret, Time};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::typed;
use crate::directory::{Directory, Known, without_tags};
use crate::errcode::ErrcodeApi;
use crate::http::Api;
use crate::setting::{self, Checks};
use crate::{Adapter, Context, Outgoing, Reply, china};

/// WeCom silently drops what exceeds 30 messages a minute to one member. Each node counts its own, to half of that,
/// which also keeps under the limit of 1,000 an hour.
const MOST_IN_A_MINUTE: u32 = 15;
const NO_SUCH_MEMBER: [i64; 2] = [46004, 60111];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    corp_id: String,
    agent_id: String,
    secret: Secret,
    base_url: Option<String>,
}

pub struct Wecom {
    api: ErrcodeApi,
    agent_id: u64,
    directory: Directory,
    /// The current minute, and the messages to each member in it.
    sent: Mutex<(Time, HashMap<String, u32>)>,
}

#[derive(Deserialize)]
struct Accepted {
    msgid: Option<String>,
    #[serde(default)]
    invaliduser: String,
    #[serde(default)]
    unlicenseduser: String,
}

#[async_trait]
impl Adapter for Wecom {
    fn describe() -> Kind {
        let settings = vec![
            Setting::new("corp_id", Phrase::new("wecom-corp"), Input::Text),
            Setting::named("agent_id", "AgentId", Input::Text),
            Setting::named("secret", "Secret", Input::Secret).hint(Phrase::new("wecom-secret-hint")),
            setting::base_url("base_url"),
        ];
        Kind::new("wecom", Phrase::new("channel-wecom"), Phrase::new("wecom-about"), Some(Channel::Wecom), settings)
    }

    fn new(settings: Object, context: Context<'_>) -> Result<Self, Vec<Fault>> {
        let (settings, mut checks): (Settings, _) = (typed(settings), Checks::default());
        checks.id("corp_id", &settings.corp_id);
        let agent_id = checks.take("agent_id", settings.agent_id.parse().map_err(|_| setting::like("1000002")));
        checks.filled("secret", settings.secret.expose());
        let base = checks.base_url(settings.base_url.as_deref(), "https://qyapi.weixin.qq.com");
        let ((agent_id, base), secret) = (checks.finish(agent_id.zip(base))?, settings.secret.expose());
        let credentials = [("corpid", settings.corp_id), ("corpsecret", secret.to_owned())];
        let api = ErrcodeApi::new(Api::of(base, context, [secret]), "/cgi-bin/gettoken", credentials, classify);
        Ok(Self { api, agent_id, directory: Directory::default(), sent: Mutex::default() })
    }

    /// `@all` and a list would widen the audience.
    fn check_address(&self, id: &str) -> Result<(), Phrase> {
        if id.eq_ignore_ascii_case("@all") || id.contains('|') { Err(Phrase::new("fault-one-person")) } else { Ok(()) }
    }

    async fn try_send(&self, outgoing: &Outgoing<'_>) -> Result<Option<String>, Reply> {
        let id = self.directory.id_for(outgoing, |known| self.find(known, outgoing.now)).await?;
        self.check_address(&id).map_err(|why| Reply::failed(Outcome::Unreachable, why))?;
        self.count(&id, outgoing.now)?;
        // Four hours is the longest check for duplicates.
        let body = json!({
            "touser": id, "agentid": self.agent_id, "msgtype": "text",
            "text": {"content": without_tags(&outgoing.unique_text()?)},
            "enable_duplicate_check": 1, "duplicate_check_interval": 14_400,
        });
        let accepted: Accepted = self.api.post("/cgi-bin/message/send", &body, &[], &id, outgoing.now).await?.json()?;
        if accepted.invaliduser.is_empty() && accepted.unlicenseduser.is_empty() {
            return Ok(accepted.msgid);
        }
        Err(Reply::failed(Outcome::Unreachable, Phrase::new("chat-not-a-member")))
    }

    /// Reading the app also tests the trusted IP addresses, which getting a token does not.
    async fn try_check(&self, now: Time) -> Result<(), Reply> {
        self.api
            .post(&format!("/cgi-bin/agent/get?agentid={}", self.agent_id), &json!({}), &[], "", now)
            .await
            .map(drop)
    }
}

impl Wecom {
    async fn find(&self, known: Known<'_>, now: Time) -> Result<Option<String>, Reply> {
        let by_mail =
            |email, kind: u8| ("/cgi-bin/user/get_userid_by_email", json!({"email": email, "email_type": kind}));
        let calls = match known {
            Known::Phone(phone) => vec![("/cgi-bin/user/getuserid", json!({"mobile": china::local_number(phone)}))],
            // A member has a company mailbox and a personal one.
            Known::Email(email) => vec![by_mail(email, 1), by_mail(email, 2)],
        };
        for (path, body) in calls {
            if let Some(id) =
                self.api.post(path, &body, &NO_SUCH_MEMBER, "", now).await?.json::<Value>()?["userid"].as_str()
            {
                return Ok(Some(id.to_owned()));
            }
        }
        Ok(None)
    }

    fn count(&self, id: &str, now: Time) -> Result<(), Reply> {
        let (mut sent, minute) =
            (self.sent.lock().expect("nothing panics under the lock"), now.floor(Period::minutes(1)));
        if sent.0 != minute {
            *sent = (minute, HashMap::new());
        }
        let count = sent.1.entry(id.to_owned()).or_default();
        *count += 1;
        let refusal = || {
            Reply::failed(Outcome::RecipientThrottled, Phrase::new("wecom-too-many")).waiting(Some(Period::minutes(1)))
        };
        if *count <= MOST_IN_A_MINUTE { Ok(()) } else { Err(refusal()) }
    }
}

fn classify(code: i64) -> Option<Outcome> {
    Some(match code {
        -1 => Outcome::Temporary,
        45009 | 45033 => Outcome::Throttled,
        40001 | 40013 | 40056 | 48002 | 60011 | 60020 => Outcome::ProviderMisconfigured,
        81013 | 60103 | 60105 => Outcome::Unreachable,
        40058 | 44004 | 45002 => Outcome::ContentRefused,
        _ => return None,
    })
}
