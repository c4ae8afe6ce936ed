//! A stand-in for Twilio's Messages and Calls APIs.

use std::collections::BTreeMap;
use std::sync::Mutex;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use domain::Time;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha1::Sha1;

use crate::stand_in::protocol::{Protocol, Records, Request, Step, form, ok, text};
use crate::stand_in::{Carrier, StandIn, Taken, VendorCall};

const ACCOUNT: &str = "AC-stand-in";
const AUTH_TOKEN: &str = "twilio-stand-in-secret";

pub type TwilioServer = StandIn<Twilio>;

#[derive(Default)]
pub struct Twilio {
    now: Mutex<Option<Time>>,
}

impl TwilioServer {
    pub async fn start() -> Self {
        Self::serve(Twilio::default())
    }

    /// The `settings` of a `twilio` provider that sends here.
    pub fn settings(&self) -> Value {
        json!({"account_sid": ACCOUNT, "auth_token": AUTH_TOKEN, "from": "+15555550100", "base_url": self.base_url()})
    }

    /// Sets the timestamp of later messages. Requests to Twilio have none, so the default is the real time.
    pub fn set_clock(&self, now: Time) {
        *self.vendor().now.lock().unwrap() = Some(now);
    }

    pub fn receipt(&self, message: &Taken, delivered: bool) -> VendorCall {
        self.status_callback(message, if delivered { "delivered" } else { "undelivered" })
    }

    /// Returns a signed request to the message's `StatusCallback` URL.
    pub fn status_callback(&self, message: &Taken, status: &str) -> VendorCall {
        let whole = message.fields["StatusCallback"].as_str().expect("the send named a callback");
        let mut fields = BTreeMap::from([
            ("AccountSid", ACCOUNT),
            ("MessageSid", &message.id),
            ("MessageStatus", status),
            ("To", &message.to),
        ]);
        fields.extend((status == "undelivered").then_some(("ErrorCode", "30005")));
        Self::signed(whole, fields)
    }

    /// The listener of a call presses a key.
    pub fn key_press(&self, call: &Taken, key: &str) -> VendorCall {
        let twiml = text(&call.fields["Twiml"]);
        let action = twiml.split('"').nth(1).filter(|_| twiml.contains("<Gather")).expect("the call asks for a key");
        Self::signed(
            &action.replace("&amp;", "&"),
            [("CallSid", &*call.id), ("CallStatus", "in-progress"), ("Digits", key)].into(),
        )
    }

    fn signed(whole: &str, fields: BTreeMap<&str, &str>) -> VendorCall {
        let mut mac = Hmac::<Sha1>::new_from_slice(AUTH_TOKEN.as_bytes()).unwrap().chain_update(whole);
        for (name, value) in &fields {
            mac = mac.chain_update(name).chain_update(value);
        }
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let (url, query) = whole.split_once('?').unwrap_or((whole, ""));
        let mut call = VendorCall::post(query.to_owned(), "application/x-www-form-urlencoded", body);
        call.headers.push(("x-twilio-signature".to_owned(), BASE64_STANDARD.encode(mac.finalize().into_bytes())));
        VendorCall { url: Some(url.to_owned()), ..call }
    }
}

impl Protocol for Twilio {
    fn read(&self, request: &Request, records: Records<'_>) -> Step {
        let login = format!("Basic {}", BASE64_STANDARD.encode(format!("{ACCOUNT}:{AUTH_TOKEN}")));
        let (method, path) = request.route();
        if request.header("authorization") != login {
            return Step::Answer(self.refuse("20003", "Authenticate"));
        }
        if !matches!(
            path.strip_prefix(&format!("/2010-04-01/Accounts/{ACCOUNT}/")),
            Some("Messages.json" | "Calls.json")
        ) {
            return Step::Answer(self.refuse("20404", "Not found"));
        }
        if method == "GET" {
            return Step::Answer(list(&request.parameter("To"), records));
        }
        let mut fields = json!(form(&request.body));
        if !fields["Body"].is_string() {
            fields["_path"] = path.into();
        }
        let callback = url::Url::parse(&text(&fields["StatusCallback"]));
        if callback.is_ok_and(|url| url.domain().is_some_and(|host| host.contains('_'))) {
            return Step::Answer(self.refuse("21609", "The StatusCallback URL is not valid."));
        }
        let now = self.now.lock().unwrap().map_or_else(Timestamp::now, Time::timestamp);
        Step::Send { to: text(&fields["To"]), fields, dated: now.as_second() }
    }

    fn id(&self, serial: usize) -> String {
        format!("SM{serial:032x}")
    }

    fn accept(&self, message: &Taken) -> Response {
        let body = json!({"sid": message.id, "status": "queued", "num_segments": "1", "error_code": null});
        (StatusCode::CREATED, ok(body)).into_response()
    }

    fn refuse(&self, code: &str, words: &str) -> Response {
        let status = match code {
            "20003" => StatusCode::UNAUTHORIZED,
            "20404" => StatusCode::NOT_FOUND,
            "20429" => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::BAD_REQUEST,
        };
        let body = json!({"code": code.parse::<i64>().unwrap(), "message": words, "status": status.as_u16()});
        (status, ok(body)).into_response()
    }

    fn throttled(&self) -> &'static str {
        "20429"
    }
}

fn list(to: &str, records: Records<'_>) -> Response {
    let (status, code) = match records.carrier {
        Carrier::Silent => ("sent", None),
        Carrier::Failed => ("undelivered", Some(30005)),
        Carrier::Delivered => ("delivered", None),
    };
    let messages = records.taken.iter().rev().filter(|message| message.to == to).map(|message| {
        let created = Timestamp::from_second(message.dated).unwrap();
        json!({
            "sid": message.id, "to": message.to, "body": message.fields["Body"], "status": status, "error_code": code,
            "date_created": created.strftime("%a, %d %b %Y %H:%M:%S +0000").to_string(),
        })
    });
    ok(json!({"messages": Value::from_iter(messages)}))
}
