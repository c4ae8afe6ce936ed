//! Group chat robots, for alerts. Alerts are sent as plain text, so that their content cannot
//! become a link or mention a whole group.

mod codes;

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::provider::{AlertTargetKind, Outcome};
use domain::{Fault, Period, Phrase, Secret, Time};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::json;

use crate::http::{Answer, Api};
use crate::reply::Redactor;
use crate::setting::{Checks, like, web_address};
use crate::signing::hmac_sha256;
use crate::{Networks, Reply};

const TIMEOUT: Period = Period::seconds(10);
/// WeCom's limit is 2,048, and the others allow more.
const MOST_BYTES: usize = 2_000;
/// Shorter parts of a webhook URL are ordinary words, and are not redacted.
const SHORTEST_URL_TOKEN: usize = 10;

pub struct Robot {
    service: Service,
    secret: Option<Secret>,
    api: Api,
}

#[derive(Clone, Copy, PartialEq)]
enum Service {
    Dingtalk,
    Feishu,
    Wecom,
    Slack,
}

#[derive(Deserialize)]
struct Verdict {
    #[serde(alias = "errcode")]
    code: i64,
    #[serde(alias = "errmsg", default)]
    msg: String,
}

impl Robot {
    /// The URL itself is a secret. Only DingTalk and Feishu also use a signing `secret`.
    pub fn new(
        kind: AlertTargetKind,
        url: &str,
        secret: Option<&Secret>,
        networks: &Networks,
    ) -> Result<Self, Vec<Fault>> {
        let service = match kind {
            AlertTargetKind::Dingtalk => Service::Dingtalk,
            AlertTargetKind::Feishu => Service::Feishu,
            AlertTargetKind::Wecom => Service::Wecom,
            AlertTargetKind::Slack => Service::Slack,
            AlertTargetKind::Email => {
                let detail = Phrase::new("fault-one-of").with("words", "dingtalk, feishu, wecom, slack");
                return Err(vec![Fault { pointer: "/kind".to_owned(), detail }]);
            }
        };
        let mut checks = Checks::default();
        let url = checks.take("url", web_address(url).ok_or_else(|| like("https://…")));
        match (service, secret) {
            (_, None) => {}
            (Service::Dingtalk | Service::Feishu, Some(secret)) => checks.filled("secret", secret.expose()),
            (Service::Wecom | Service::Slack, Some(_)) => checks.refuse("secret", Phrase::new("fault-robot-secret")),
        }
        let url = checks.finish(url)?;
        let parts = url[url::Position::BeforePath..].split(['/', '?', '&', '=']);
        let tokens = parts.filter(|part| part.len() >= SHORTEST_URL_TOKEN && *part != "access_token");
        let redactor = Redactor::new(tokens.chain(secret.map(Secret::expose)));
        Ok(Self { service, secret: secret.cloned(), api: Api::new(url, TIMEOUT, redactor, networks) })
    }

    /// The time between messages that stays within the robot's rate limit, with a margin for network delay.
    pub fn minimum_gap(&self) -> Period {
        Period::from_millis(match self.service {
            // 20 a minute. Above that, DingTalk blocks the robot for ten minutes.
            Service::Dingtalk | Service::Wecom => 3_300,
            // 100 a minute.
            Service::Feishu => 660,
            Service::Slack => 1_100,
        })
    }

    /// Long text is shortened, and the link is kept.
    pub async fn send(&self, title: &str, text: &str, link: Option<&str>, now: Time) -> Reply {
        let request = self.request(&self.content(title, text, link), now);
        let sent = self.api.call(request).await.and_then(|answer| self.read(&answer));
        sent.err().unwrap_or(Reply::sent(None))
    }

    fn content(&self, title: &str, text: &str, link: Option<&str>) -> String {
        let escape = |text: &str| match self.service {
            Service::Slack => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            Service::Feishu | Service::Wecom => crate::directory::without_tags(text),
            Service::Dingtalk => text.to_owned(),
        };
        let link = link.map(|link| format!("\n{}", escape(link))).unwrap_or_default();
        let mut content = escape(&format!("{title}\n{text}"));
        let room = MOST_BYTES.saturating_sub(link.len());
        if content.len() > room {
            content.truncate(content.floor_char_boundary(room));
            content.push('…');
        }
        content + &link
    }

    fn request(&self, content: &str, now: Time) -> RequestBuilder {
        let mut request = self.api.request(Method::POST, "");
        let mut body = match self.service {
            Service::Dingtalk | Service::Wecom => {
                json!({"msgtype": "text", "text": {"content": content}})
            }
            Service::Feishu => json!({"msg_type": "text", "content": {"text": content}}),
            Service::Slack => json!({"text": content, "mrkdwn": false}),
        };
        match (self.service, self.secret.as_ref().map(Secret::expose)) {
            (Service::Dingtalk, Some(secret)) => {
                let timestamp = now.millis().to_string();
                let sign = BASE64_STANDARD.encode(hmac_sha256(secret, &format!("{timestamp}\n{secret}")));
                request = request.query(&[("timestamp", timestamp), ("sign", sign)]);
            }
            (Service::Feishu, Some(secret)) => {
                let timestamp = now.timestamp().as_second().to_string();
                body["sign"] = json!(BASE64_STANDARD.encode(hmac_sha256(format!("{timestamp}\n{secret}"), "")));
                body["timestamp"] = json!(timestamp);
            }
            _ => {}
        }
        request.json(&body)
    }

    fn read(&self, answer: &Answer) -> Result<(), Reply> {
        let (code, words) = match self.service {
            Service::Slack if answer.body == b"ok" => (0, String::new()),
            Service::Slack if answer.status.is_client_error() => {
                (answer.status.as_u16().into(), String::from_utf8_lossy(&answer.body).into_owned())
            }
            Service::Slack => return Err(answer.unexpected()),
            _ => answer.json().map(|Verdict { code, msg }| (code, msg))?,
        };
        if code == 0 {
            return Ok(());
        }
        let outcome = answer.outcome(codes::classify(self.service, code, &words));
        let blocked = self.service == Service::Dingtalk && outcome == Outcome::Throttled;
        let wait = answer.retry_after.or(blocked.then_some(Period::minutes(10)));
        Err(self.api.redactor.refusal(outcome, code, &words).waiting(wait))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The requests are built and never sent.
    #[test]
    fn dingtalk_urls_match_an_independent_client() {
        for vector in crate::signing::vectors("dingtalk_robot") {
            let text = |name| vector["input"][name].as_str().unwrap();
            let robot =
                Robot::new(AlertTargetKind::Dingtalk, text("webhook"), Some(&text("secret").into()), &Networks::ANY);
            let now = Time::from_millis(vector["input"]["timestamp_ms"].as_i64().unwrap());
            let request = robot.unwrap().request("", now).build().unwrap();
            assert_eq!(request.url().as_str(), vector["expected"]["url"]);
        }
    }
}
