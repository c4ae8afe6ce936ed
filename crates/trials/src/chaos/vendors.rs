//! The stand-ins, and the scenarios that send to them. Each message is identified by its event's number.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use domain::{Channel, Period};
use serde_json::{Value, json};
use testkit::gateway::GatewayServer;
use testkit::push::PushServer;
use testkit::smtp::MailServer;
use testkit::twilio::TwilioServer;
use testkit::wechat::WechatServer;

use super::{Arrival, LEARNERS, School, VENDOR_TIMEOUT, families, now};
use crate::{Api, email_of};

/// Messages per second. Low enough that the traffic reaches these limits after each failure.
pub const RATES: [(Channel, usize); 2] = [(Channel::Wechat, 12), (Channel::Sms, 3)];
/// More than the failures can use up, so every message that does not expire must be sent.
const RETRIES: usize = 100;

pub struct Vendors {
    /// The second server is the failover provider.
    pub mail: [MailServer; 2],
    pub wechat: WechatServer,
    pub sms: TwilioServer,
    /// These three are the second organisation's own.
    pub north_mail: MailServer,
    pub push: PushServer,
    pub gateway: GatewayServer,
}

impl Vendors {
    pub async fn start() -> Self {
        let mail = [MailServer::start().await, MailServer::start().await];
        Self {
            mail,
            wechat: WechatServer::start().await,
            sms: TwilioServer::start().await,
            north_mail: MailServer::start().await,
            push: PushServer::start("fcm").await,
            gateway: GatewayServer::start().await,
        }
    }

    pub async fn configure(&self, api: &Api) -> Result<()> {
        let [wechat_rate, sms_rate] = RATES.map(|(_, limit)| json!({"limit": limit, "per": "1s"}));
        for (name, kind, order, settings, rate) in [
            ("mail", "smtp", 1, self.mail[0].settings(), Value::Null),
            ("spare", "smtp", 2, self.mail[1].settings(), Value::Null),
            ("wechat", "wechat", 1, self.wechat.settings(), wechat_rate),
            ("sms", "twilio", 1, self.sms.settings(), sms_rate),
        ] {
            let provider =
                json!({"kind": kind, "order": order, "timeout": VENDOR_TIMEOUT, "settings": settings, "rate": rate});
            api.put(&format!("/providers/{name}"), &provider).await?;
        }
        let number = "{{ number }}";
        let source = json!({
            "name": "Number", "category": "course", "default_locale": "en",
            "variables": [{"name": "number", "type": "text", "required": true, "example": "1"}],
            "content": {"en": {
                "in_app": {"title": number, "body": "News"},
                "email": {"subject": number, "body": "News"},
                "wechat": {"template_id": "news", "fields": {"thing1": number}},
                "sms": {"text": number},
            }},
        });
        api.publish("number", &source).await?;
        let channels: Value = Channel::ALL.iter().map(|channel| json!({"channel": channel})).collect();
        for priority in ["urgent", "normal", "bulk"] {
            let retry = vec!["1s"; RETRIES];
            let scenario = json!({"template": "number", "priority": priority, "channels": channels, "retry": retry});
            api.put(&format!("/scenarios/{priority}"), &scenario).await?;
        }
        let learner = |id: usize| {
            json!({"id": id, "email": email_of(id), "phone": format!("+1415555{id:04}"),
                   "wechat_openid": format!("oLearner{id:019}")})
        };
        api.post("/recipients/bulk", &json!({"recipients": Value::from_iter((1..=LEARNERS).map(learner))})).await?;
        Ok(())
    }

    pub fn clear_failures(&self) {
        for server in self.mail.iter().chain([&self.north_mail]) {
            server.clear_failures();
            server.come_up();
        }
        self.wechat.clear_failures();
        self.wechat.come_up();
        self.sms.clear_failures();
        self.sms.come_up();
        self.push.clear_failures();
        self.push.come_up();
        self.gateway.clear_failures();
        self.gateway.come_up();
    }

    pub fn arrivals(&self) -> Result<Vec<Arrival>> {
        let (instant, time) = (Instant::now(), now());
        let arrival = |school, channel, address: &str, words: Option<&str>, at: Instant| {
            let digits: String = address.chars().filter(char::is_ascii_digit).collect();
            anyhow::Ok(Arrival {
                school,
                number: words.context("a message has no words")?.parse()?,
                learner: digits[digits.len().saturating_sub(4)..].parse()?,
                channel,
                at: time - Period::from_millis((instant - at).as_millis() as i64),
                has_file: false,
            })
        };
        let mut arrivals = Vec::new();
        for (school, server) in
            self.mail.iter().map(|server| (School::Default, server)).chain([(School::North, &self.north_mail)])
        {
            for mail in server.received() {
                ensure!(mail.to.starts_with("north") == (school == School::North), "{school:?} mailed {}", mail.to);
                let has_file = mail.attachments().iter().any(|(_, content)| content == families::FILE);
                arrivals.push(Arrival {
                    has_file,
                    ..arrival(school, Channel::Email, &mail.to, Some(&mail.subject()), mail.at)?
                });
            }
        }
        for (school, channel, received, words) in [
            (School::Default, Channel::Wechat, self.wechat.received(), "/data/thing1/value"),
            (School::Default, Channel::Sms, self.sms.received(), "/Body"),
            (School::North, Channel::Push, self.push.received(), "/message/notification/title"),
            (School::North, Channel::Whatsapp, self.gateway.received(), "/content/title"),
        ] {
            for one in received {
                arrivals.push(arrival(
                    school,
                    channel,
                    &one.to,
                    one.fields.pointer(words).and_then(Value::as_str),
                    one.at,
                )?);
            }
        }
        Ok(arrivals)
    }
}
