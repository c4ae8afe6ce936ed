//! Stand-ins for WeCom, DingTalk and Feishu. Each knows one member by phone or mail.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::stand_in::protocol::{Protocol, Records, Request, Step, ok, text};
use crate::stand_in::{Carrier, StandIn, Taken};

pub const MEMBER: &str = "liwei";
pub const PHONE: &str = "+8613800001234";
pub const EMAIL: &str = "li.wei@example.com";
const SECRET: &str = "chat-stand-in-secret";

pub type ChatServer = StandIn<Chat>;

pub struct Chat {
    kind: &'static str,
    tokens: AtomicUsize,
}

impl ChatServer {
    /// `kind` is that of the provider.
    pub async fn start(kind: &'static str) -> Self {
        Self::serve(Chat { kind, tokens: 0.into() })
    }

    /// The `settings` of a provider that sends here.
    pub fn settings(&self) -> Value {
        let base_url = self.base_url();
        match self.vendor().kind {
            "wecom" => json!({"corp_id": "corp", "agent_id": "1000002", "secret": SECRET, "base_url": base_url}),
            "dingtalk" => json!({"app_key": "key", "agent_id": "1000002", "app_secret": SECRET, "base_url": base_url}),
            _ => json!({"app_id": "app", "app_secret": SECRET, "base_url": base_url}),
        }
    }
}

impl Chat {
    fn answer(&self, mut fields: Value) -> Response {
        fields[if self.kind == "feishu" { "code" } else { "errcode" }] = 0.into();
        ok(fields)
    }

    fn give_token(&self, secret: &str) -> Response {
        if secret != SECRET {
            return self.refuse(if self.kind == "feishu" { "10014" } else { "40001" }, &format!("{secret} is wrong"));
        }
        let token = format!("stand-in-token-{}", self.tokens.fetch_add(1, Ordering::Relaxed));
        self.answer(json!({"access_token": token, "expires_in": 7_200, "tenant_access_token": token, "expire": 7_200}))
    }
}

impl Protocol for Chat {
    fn read(&self, request: &Request, records: Records<'_>) -> Step {
        let body = request.json();
        let is_member =
            [&PHONE["+86".len()..], EMAIL].iter().any(|known| body.to_string().contains(&format!("{known:?}")));
        let has_token =
            (request.parameter("access_token") + request.header("authorization")).contains("stand-in-token-");
        Step::Answer(match (self.kind, request.route().1) {
            ("wecom", "/cgi-bin/gettoken") => self.give_token(&request.parameter("corpsecret")),
            ("dingtalk", "/gettoken") => self.give_token(&request.parameter("appsecret")),
            ("feishu", "/open-apis/auth/v3/tenant_access_token/internal") => {
                self.give_token(&text(&body["app_secret"]))
            }
            _ if !has_token => self.refuse("40014", "No token"),
            ("wecom", "/cgi-bin/message/send") => return Step::send(request, text(&body["touser"]), body),
            ("wecom", "/cgi-bin/agent/get") => self.answer(json!({})),
            ("wecom", "/cgi-bin/user/getuserid" | "/cgi-bin/user/get_userid_by_email") => match is_member {
                true => self.answer(json!({"userid": MEMBER})),
                false => self.refuse("46004", "user no exist"),
            },
            ("dingtalk", "/topapi/message/corpconversation/asyncsend_v2") => {
                return Step::send(request, text(&body["userid_list"]), body);
            }
            ("dingtalk", "/topapi/message/corpconversation/getsendprogress") => {
                self.answer(json!({"progress": {"status": 2}}))
            }
            ("dingtalk", "/topapi/message/corpconversation/getsendresult") => self.answer(match records.carrier {
                Carrier::Delivered => json!({"send_result": {"unread_user_id_list": [MEMBER]}}),
                Carrier::Failed => json!({"send_result": {"forbidden_list": [{"userid": MEMBER, "code": "143105"}]}}),
                Carrier::Silent => json!({"send_result": {}}),
            }),
            ("dingtalk", "/topapi/v2/user/getbymobile") if is_member => {
                self.answer(json!({"result": {"userid": MEMBER}}))
            }
            ("dingtalk", "/topapi/v2/user/getbymobile") => self.refuse("60121", "not found"),
            ("feishu", "/open-apis/im/v1/messages") => return Step::send(request, text(&body["receive_id"]), body),
            ("feishu", "/open-apis/contact/v3/users/batch_get_id") => {
                self.answer(json!({"data": {"user_list": [{"user_id": is_member.then_some(MEMBER)}]}}))
            }
            _ => StatusCode::NOT_FOUND.into_response(),
        })
    }

    fn id(&self, serial: usize) -> String {
        (1_000 + serial).to_string()
    }

    fn accept(&self, Taken { id, .. }: &Taken) -> Response {
        self.answer(json!({"msgid": id, "task_id": id.parse::<u64>().unwrap(), "data": {"message_id": id}}))
    }

    fn refuse(&self, code: &str, words: &str) -> Response {
        let code: i64 = code.parse().unwrap();
        match self.kind {
            "feishu" => (StatusCode::BAD_REQUEST, ok(json!({"code": code, "msg": words}))).into_response(),
            _ => ok(json!({"errcode": code, "errmsg": words})),
        }
    }

    fn throttled(&self) -> &'static str {
        match self.kind {
            "wecom" => "45009",
            "dingtalk" => "143103",
            _ => "99991400",
        }
    }
}
