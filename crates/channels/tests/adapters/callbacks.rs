use channels::{
    Callback, CallbackEvent, CallbackRequest, CarrierOutcome, Receipt, Refusal, read_forwarded_wechat_event,
};
use domain::{Period, Time};
use serde_json::{Value, json};
use testkit::aliyun::AliyunServer;
use testkit::stand_in::VendorCall;
use testkit::tencent::TencentServer;
use testkit::twilio::TwilioServer;
use testkit::wechat::{WechatEvent, WechatServer};

use crate::harness::*;

fn receive(adapter: &Adapter, call: &VendorCall) -> Result<Callback, Refusal> {
    receive_at(adapter, call, NOW)
}

fn receive_at(adapter: &Adapter, call: &VendorCall, now: Time) -> Result<Callback, Refusal> {
    futures::executor::block_on(adapter.callback(&CallbackRequest {
        method: call.method,
        url: call.url.as_deref().unwrap_or(RECEIPT_URL),
        query: &call.query,
        headers: &call.headers,
        body: call.body.as_bytes(),
        now,
    }))
}

fn post(query: &str, body: &str) -> VendorCall {
    VendorCall { method: "POST", url: None, query: query.into(), headers: Vec::new(), body: body.into() }
}

fn receipt(adapter: &Adapter, call: &VendorCall) -> Receipt {
    let events = receive(adapter, call).unwrap().events;
    let [CallbackEvent::Receipt(receipt)] = &events[..] else { panic!("{events:?}") };
    receipt.clone()
}

fn delivered(provider_message_id: &str, message_id: Option<&str>) -> Receipt {
    Receipt {
        provider_message_id: provider_message_id.into(),
        message_id: message_id.map(Into::into),
        carrier_outcome: CarrierOutcome::Delivered,
    }
}

fn why_not(receipt: Receipt) -> String {
    let CarrierOutcome::Failed(why) = receipt.carrier_outcome else { panic!("{receipt:?}") };
    english(&why).replace("The message was not delivered: ", "")
}

fn vectors(kind: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../signature-vectors.json")).unwrap();
    all[kind].as_array().filter(|vectors| !vectors.is_empty()).unwrap().clone()
}

fn text<'a>(vector: &'a Value, name: &str) -> &'a str {
    vector["input"].get(name).unwrap_or(&vector["expected"][name]).as_str().unwrap()
}

fn signed_at(vector: &Value) -> Time {
    Time::from_millis(text(vector, "timestamp").parse::<i64>().unwrap() * 1_000)
}

fn only_the_token_admits(adapter: &Adapter, without_token: &Adapter, call: VendorCall) {
    for query in ["", "token=", &format!("{}x", call.query)] {
        assert_eq!(receive(adapter, &post(query, &call.body)), Err(Refusal::Forged));
        assert_eq!(receive(without_token, &post(query, &call.body)), Err(Refusal::NotSetUp));
    }
    assert_eq!(receive(adapter, &post(&call.query, "[{}]")), Err(Refusal::Malformed));
    assert_eq!(receive(adapter, &post(&call.query, &" ".repeat(3_000_000))), Err(Refusal::TooLarge));
}

#[tokio::test]
async fn aliyun_receipts_need_the_token() {
    let server = AliyunServer::start().await;
    let aliyun = adapter("aliyun_sms", server.settings());
    send(&aliyun).await;
    let taken = &server.received()[0];
    let call = server.receipt(taken, true);
    assert_eq!(receipt(&aliyun, &call), delivered(&taken.id, Some(MESSAGE_ID)));
    assert_eq!(why_not(receipt(&aliyun, &server.receipt(taken, false))), "MK:0001 空号");
    assert_eq!(receive(&aliyun, &call).unwrap().answer, r#"{"code":0,"msg":"ok"}"#);
    let without = adapter("aliyun_sms", with(server.settings(), json!({"callback_token": null})));
    only_the_token_admits(&aliyun, &without, call);
}

#[tokio::test]
async fn tencent_receipts_need_the_token() {
    let server = TencentServer::start().await;
    let tencent = adapter("tencent_sms", server.settings());
    send(&tencent).await;
    let taken = &server.received()[0];
    let call = server.receipt(taken, true);
    assert_eq!(receipt(&tencent, &call), delivered(&taken.id, None));
    assert_eq!(why_not(receipt(&tencent, &server.receipt(taken, false))), "MK:0001 空号");
    assert_eq!(receive(&tencent, &call).unwrap().answer, r#"{"result":0,"errmsg":"OK"}"#);
    let without = adapter("tencent_sms", with(server.settings(), json!({"callback_token": null})));
    only_the_token_admits(&tencent, &without, call);
}

#[tokio::test]
async fn twilio_receipts_need_a_signature_over_url_and_body() {
    let server = TwilioServer::start().await;
    let twilio = adapter("twilio", server.settings());
    send(&twilio).await;
    let taken = &server.received()[0];
    let call = server.receipt(taken, true);
    assert_eq!(receipt(&twilio, &call), delivered(&taken.id, Some(MESSAGE_ID)));
    assert_eq!(why_not(receipt(&twilio, &server.receipt(taken, false))), "undelivered 30005 unknown number");
    assert_eq!(receive(&twilio, &server.status_callback(taken, "sent")).unwrap().events, []);
    for forged in [
        VendorCall { body: call.body.replace("delivered", "failed"), ..call.clone() },
        VendorCall { query: "message_id=f00d".into(), ..call.clone() },
        VendorCall { headers: Vec::new(), ..call },
    ] {
        assert_eq!(receive(&twilio, &forged), Err(Refusal::Forged));
    }
}

#[tokio::test]
async fn twilio_signatures_match_the_vendors_library() {
    let server = TwilioServer::start().await;
    for vector in vectors("twilio_callback") {
        let (url, query) = text(&vector, "url").split_once('?').unwrap_or((text(&vector, "url"), ""));
        let mut call = VendorCall { url: Some(url.into()), ..post(query, text(&vector, "form_body")) };
        call.headers.push(("X-Twilio-Signature".into(), text(&vector, "x_twilio_signature").into()));
        let mut secret = "auth_token";
        if text(&vector, "algorithm") == "HMAC_SHA256" {
            call.headers.push(("X-Twilio-Webhooks-Signature-Settings".into(), "HMAC_SHA256".into()));
            secret = "callback_key";
        }
        let twilio = adapter("twilio", with(server.settings(), json!({secret: text(&vector, "auth_token")})));
        assert_eq!(receive(&twilio, &call).err(), None, "{}", vector["name"]);
        assert_eq!(receive(&adapter("twilio", server.settings()), &call), Err(Refusal::Forged));
    }
}

#[tokio::test]
async fn wechat_signatures_and_ciphers_match_an_independent_client() {
    let server = WechatServer::start().await;
    let query = |vector: &Value| {
        ["signature", "timestamp", "nonce"].map(|name| format!("{name}={}", text(vector, name))).join("&")
    };
    for vector in vectors("wechat_url_signature") {
        let wechat = adapter("wechat", with(server.settings(), json!({"callback_token": text(&vector, "token")})));
        let call = VendorCall { method: "GET", ..post(&format!("{}&echostr=42", query(&vector)), "") };
        assert_eq!(receive_at(&wechat, &call, signed_at(&vector)).unwrap().answer, "42");
    }
    let mut events = Vec::new();
    for vector in vectors("wechat_safe_mode") {
        let keys = json!({"callback_token": text(&vector, "token"), "aes_key": text(&vector, "encoding_aes_key")});
        let settings = with(server.settings(), keys);
        let call = post(
            &format!("{}&msg_signature={}", query(&vector), text(&vector, "msg_signature")),
            &format!("<xml><Encrypt>{}</Encrypt></xml>", text(&vector, "encrypt")),
        );
        let ours = adapter("wechat", with(settings.clone(), json!({"app_id": text(&vector, "app_id")})));
        events.extend(receive_at(&ours, &call, signed_at(&vector)).unwrap().events);
        let another_account = adapter("wechat", settings);
        assert_eq!(receive_at(&another_account, &call, signed_at(&vector)), Err(Refusal::Malformed));
    }
    let (openid, at) = ("test-openid".to_owned(), Time::from_millis(1_735_752_600_000));
    assert_eq!(
        events,
        [
            CallbackEvent::Receipt(delivered("3000000000000000001", None)),
            CallbackEvent::Scan { openid: openid.clone(), scene: "a b+c*d~e/f&g=h%i!'()\"\\<>#?\n😀".into(), at },
            CallbackEvent::Follow { openid, scene: Some(format!("bind{}", "x".repeat(27))), at },
        ]
    );
}

#[tokio::test]
async fn wechat_events_read_the_same_plain_safe_or_forwarded() {
    let server = WechatServer::start().await;
    let (plain, safe) = (adapter("wechat", server.settings()), adapter("wechat", server.safe_mode_settings()));
    send(&plain).await;
    let (message, openid, at) = (&server.received()[0], OPENID, NOW);
    for (event, expected) in [
        (WechatEvent::Receipt { message, status: "success" }, CallbackEvent::Receipt(delivered(&message.id, None))),
        (WechatEvent::Follow { openid, scene: None }, CallbackEvent::Follow { openid: openid.into(), scene: None, at }),
        (WechatEvent::Unfollow { openid }, CallbackEvent::Unfollow { openid: openid.into(), at }),
        (
            WechatEvent::Scan { openid, scene: "abc" },
            CallbackEvent::Scan { openid: openid.into(), scene: "abc".into(), at },
        ),
    ] {
        assert_eq!(read_forwarded_wechat_event(event.xml(NOW).as_bytes()), Ok(Some(expected.clone())));
        for (wechat, call) in [(&plain, server.plain_callback(event, NOW)), (&safe, server.safe_callback(event, NOW))] {
            let callback = receive(wechat, &call).unwrap();
            assert_eq!((callback.events, callback.answer.as_str()), (vec![expected.clone()], "success"));
        }
    }
    let blocked = server.plain_callback(WechatEvent::Receipt { message, status: "failed:user block" }, NOW);
    assert_eq!(why_not(receipt(&plain, &blocked)), "failed:user block");
}

#[tokio::test]
async fn wechat_refuses_what_is_forged_downgraded_or_stale() {
    let server = WechatServer::start().await;
    let safe = adapter("wechat", server.safe_mode_settings());
    let event = WechatEvent::Unfollow { openid: OPENID };
    let call = server.safe_callback(event, NOW);
    let other = server.safe_callback(WechatEvent::Unfollow { openid: "other" }, NOW);
    for forged in [
        post(&call.query, &other.body),
        post(&call.query.replace("nonce=", "nonce=1"), &call.body),
        post("", &call.body),
        server.plain_callback(event, NOW),
    ] {
        assert_eq!(receive(&safe, &forged), Err(Refusal::Forged));
    }
    let expires_at = receive(&safe, &call).unwrap().nonce.unwrap().expires_at;
    for now in [expires_at, NOW - Period::hours(1)] {
        assert_eq!(receive_at(&safe, &call, now), Err(Refusal::Stale));
    }
    let without = adapter("wechat", with(server.settings(), json!({"callback_token": null})));
    assert_eq!(receive(&without, &call), Err(Refusal::NotSetUp));
}

#[tokio::test]
async fn a_reused_wechat_signature_has_the_same_nonce_whatever_its_body() {
    let server = WechatServer::start().await;
    let plain = adapter("wechat", server.settings());
    let nonce = |call: &VendorCall| receive(&plain, call).unwrap().nonce.unwrap();
    let (seen, event) = (server.verification("echo", NOW), WechatEvent::Unfollow { openid: OPENID });
    assert_eq!(nonce(&seen), nonce(&post(&seen.query, &event.xml(NOW))));
    assert_ne!(nonce(&seen), nonce(&server.plain_callback(event, NOW)));
}

#[test]
fn broken_xml_is_refused() {
    let deep = format!("<xml>{}", "<a>".repeat(50_000));
    let entity = r#"<!DOCTYPE xml [<!ENTITY a "b">]><xml><FromUserName>&a;</FromUserName></xml>"#;
    for xml in ["", "{}", "<xml/>", &deep, entity] {
        assert_eq!(read_forwarded_wechat_event(xml.as_bytes()), Err(Refusal::Malformed));
    }
}
