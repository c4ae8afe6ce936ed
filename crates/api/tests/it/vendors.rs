//! The harness's part for WeChat, SMS and alerts.

use domain::provider::AlertTargetKind;
use serde_json::{Value, json};
use testkit::aliyun::AliyunServer;
use testkit::robot::RobotServer;
use testkit::stand_in::VendorCall;
use testkit::tencent::TencentServer;
use testkit::wechat::WechatServer;

use crate::harness::{Answer, Belfry, Client, answer, state_of, with};

pub const PHONE: &str = "+8613800001234";
pub const OPENID: &str = "oLearner0000000000000000001";

/// A recipient who can be reached on every channel.
pub fn reachable(id: u32) -> Value {
    json!({
        "id": id, "phone": format!("+86138{id:08}"), "email": format!("learner{id}@example.com"),
        "wechat_openid": format!("oLearner{id:019}"),
    })
}

/// An event of the scenario `code`, which uses the template `notice`.
pub fn notice(code: &str, recipients: Value) -> Value {
    json!({"scenario": code, "recipients": recipients, "variables": {"what": "Algebra"}})
}

pub fn verification_code(to: Value) -> Value {
    json!({"scenario": "account.verification_code", "recipients": [{"to": to}], "variables": {"code": "482916"}})
}

/// Has wording for every channel and vendor. `binding` is its template's id at each of them.
pub fn notice_source(binding: &str) -> Value {
    json!({
        "name": "Notice", "category": "course", "default_locale": "en",
        "variables": [{"name": "what", "type": "text", "required": true, "example": "Algebra"}],
        "content": {"en": {
            "in_app": {"title": "{{ what }}", "body": "News"},
            "email": {"subject": "{{ what }}", "body": "News"},
            "wechat": {"template_id": binding, "fields": {"thing1": "{{ what }}"}},
            "sms": {
                "text": "News of {{ what }}",
                "aliyun": {"template_code": binding, "params": {"what": "{{ what }}"}},
                "tencent": {"template_id": "1", "params": ["{{ what }}"]},
            },
        }},
    })
}

impl Belfry {
    /// With the template `notice`, and a scenario for each channel alone that is named after it.
    pub async fn with_notice(database: testkit::database::Database) -> Self {
        let belfry = Self::start(database).await;
        belfry.publish("notice", notice_source("SMS_1")).await;
        for channel in ["sms", "wechat", "email"] {
            belfry.notice_scenario(channel, json!({"channels": [{"channel": channel}]})).await;
        }
        belfry
    }

    /// By SMS, unless the policy says otherwise.
    pub async fn notice_scenario(&self, code: &str, policy: Value) {
        self.scenario(code, with(json!({"template": "notice", "channels": [{"channel": "sms"}]}), policy)).await;
    }

    pub async fn provider(&self, name: &str, kind: &str, settings: Value, more: Value) {
        self.put(&format!("/providers/{name}"), with(json!({"kind": kind, "settings": settings}), more)).await.ok();
    }

    pub async fn aliyun(&self, more: Value) -> AliyunServer {
        let server = AliyunServer::start().await;
        self.provider("aliyun", "aliyun_sms", server.settings(), more).await;
        server
    }

    pub async fn tencent(&self, more: Value) -> TencentServer {
        let server = TencentServer::start().await;
        self.provider("tencent", "tencent_sms", server.settings(), more).await;
        server
    }

    pub async fn wechat(&self) -> WechatServer {
        let server = WechatServer::start().await;
        self.provider("wechat", "wechat", server.settings(), json!({})).await;
        server
    }

    /// Makes it the alert target that is named after its kind.
    pub async fn robot(&self, kind: AlertTargetKind) -> RobotServer {
        let server = RobotServer::start(kind).await;
        self.put(&format!("/alert-targets/{kind}"), json!({"kind": kind, "settings": server.settings()})).await.ok();
        server
    }

    /// Makes a vendor's request to a provider's callback URL.
    pub async fn call_back(&self, provider: &str, call: &VendorCall) -> Answer {
        let request = self.page(call.method.parse().unwrap(), &format!("/callbacks/{provider}?{}", call.query));
        let request = call.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        answer(request.body(call.body.clone())).await
    }
}

impl Client {
    pub async fn health(&self, provider: &str) -> Value {
        let sending = self.get("/sending").await.ok();
        sending["providers"].as_array().unwrap().iter().find(|health| health["name"] == provider).unwrap().clone()
    }

    /// Their kinds.
    pub async fn open_alerts(&self) -> Vec<String> {
        let alerts = self.get("/alerts").await.ok();
        let open = alerts["items"].as_array().unwrap().iter().filter(|alert| alert["ended_at"].is_null());
        open.map(|alert| alert["kind"].as_str().unwrap().to_owned()).collect()
    }

    /// How many of an event's deliveries are in each state, as in `{"queued retry": 2}`.
    pub async fn states(&self, event: &str) -> Value {
        let mut counts = std::collections::BTreeMap::<String, u32>::new();
        for task in self.tasks(&format!("event={event}&limit=1000")).await.as_array().unwrap() {
            task["deliveries"]
                .as_array()
                .unwrap()
                .iter()
                .for_each(|one| *counts.entry(state_of(one)).or_default() += 1);
        }
        json!(counts)
    }

    /// How many of an event's tasks have this status.
    pub async fn tasks_that(&self, event: &str, status: &str) -> u64 {
        self.event(event).await["tasks"][status].as_u64().unwrap()
    }
}
