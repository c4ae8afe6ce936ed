//! Each vendor through the shared suite, and what is particular to it.

use channels::{Lookup, Outgoing};
use domain::message::{InAppMessage, Message};
use domain::provider::Outcome::*;
use serde_json::json;
use testkit::aliyun::AliyunServer;
use testkit::chat::{self, ChatServer, MEMBER};
use testkit::gateway::GatewayServer;
use testkit::push::{self, PushServer};
use testkit::stand_in::Carrier;
use testkit::tencent::TencentServer;
use testkit::twilio::TwilioServer;
use testkit::wechat::WechatServer;

use crate::harness::*;
use crate::suite::Case;

fn words(title: &str, link: &str) -> InAppMessage {
    InAppMessage { title: title.into(), link: Some(link.into()), ..Default::default() }
}

/// `error_tables.rs` has the codes of these four.
#[tokio::test]
async fn wechat_and_sms() {
    let (wechat, aliyun, tencent, twilio) = (
        WechatServer::start().await,
        AliyunServer::start().await,
        TencentServer::start().await,
        TwilioServer::start().await,
    );
    let cases = [
        ("wechat", wechat.settings(), OPENID),
        ("aliyun_sms", aliyun.settings(), PHONE),
        ("tencent_sms", tencent.settings(), PHONE),
        ("twilio", twilio.settings(), PHONE),
    ];
    let [a, b, c, d] = cases.map(|(kind, settings, address)| Case::new(kind, settings, address, &[]));
    tokio::join!(a.passes(&wechat), b.passes(&aliyun), c.passes(&tencent), d.passes(&twilio));
    aliyun.answer_with(500, r#"{"Code": "InternalError", "Message": "Oops"}"#);
    assert_eq!(send(&adapter("aliyun_sms", aliyun.settings())).await.outcome, Unknown);
}

#[tokio::test]
async fn web_push() {
    let server = PushServer::start("web_push").await;
    let codes = [
        ("410", BadAddress),
        ("404", BadAddress),
        ("403", Unreachable),
        ("413", ContentRefused),
        ("429", RecipientThrottled),
        ("503", Temporary),
    ];
    let address = server.address("a-device-of-its-own");
    Case { trusts_the_status: true, ..Case::new("web_push", server.settings(), &address, &codes) }
        .passes(&server)
        .await;

    let first = &server.received()[0];
    let opened = push::decrypt(first);
    let payload = json!({"title": "Exam & test", "body": "At nine", "url": "https://example.com/exam", "tag": MESSAGE_ID, "unread": 3, "lang": null});
    assert_eq!(opened["payload"], payload);
    assert_eq!(
        opened["claims"],
        json!({"aud": server.base_url(), "exp": 1_800_077_400, "sub": "https://belfry.example.com"})
    );
    assert_eq!(
        [&first.fields["_headers"]["ttl"], &first.fields["_headers"]["content-encoding"]],
        ["604800", "aes128gcm"]
    );

    let usual = adapter("web_push", json!({}));
    let at = |endpoint| usual.check_address(&address.replace(&server.base_url(), endpoint)).is_ok();
    assert!(at("https://fcm.googleapis.com") && at("https://web.push.apple.com"));
    assert!(
        ![
            "http://fcm.googleapis.com",
            "https://fcm.googleapis.com:444",
            "https://evilpush.apple.com",
            &server.base_url()
        ]
        .into_iter()
        .any(at)
    );
}

#[tokio::test]
async fn fcm() {
    let server = PushServer::start("fcm").await;
    let codes = [
        ("404 UNREGISTERED", BadAddress),
        ("400 INVALID_ARGUMENT", ContentRefused),
        ("403 SENDER_ID_MISMATCH", Unreachable),
        ("429 QUOTA_EXCEEDED", RecipientThrottled),
        ("429 RESOURCE_EXHAUSTED", Throttled),
        ("403 PERMISSION_DENIED", ProviderMisconfigured),
        ("503 UNAVAILABLE", Temporary),
        ("500 INTERNAL", Unknown),
    ];
    Case { expired: Some("401 UNAUTHENTICATED"), ..Case::new("fcm", server.settings(), "fcm:device", &codes) }
        .passes(&server)
        .await;

    let message = Message::Push(words("Exam", "academy://exam/1"));
    for (schemes, link) in [(json!([]), "https://belfry.example.com/m/1"), (json!(["academy"]), "academy://exam/1")] {
        let app = adapter("fcm", with(server.settings(), json!({"link_schemes": schemes})));
        app.send(&Outgoing { item_url: Some("https://belfry.example.com/m/1"), ..outgoing("fcm-fid:id", &message) })
            .await;
        let sent = server.received().pop().unwrap().fields["message"].take();
        assert_eq!([&sent["data"]["link"], &sent["fid"]], [link, "id"]);
    }
}

#[tokio::test]
async fn apns() {
    let server = PushServer::start("apns").await;
    let codes = [
        ("410 Unregistered", BadAddress),
        ("400 BadDeviceToken", Unreachable),
        ("400 BadTopic", ProviderMisconfigured),
        ("413 PayloadTooLarge", ContentRefused),
        ("429 TooManyRequests", RecipientThrottled),
        ("429 TooManyProviderTokenUpdates", Throttled),
        ("503 ServiceUnavailable", Temporary),
    ];
    Case {
        expired: Some("403 ExpiredProviderToken"),
        ..Case::new("apns", server.settings(), "apns:0a1b2c3d4e5f", &codes)
    }
    .passes(&server)
    .await;
}

#[tokio::test]
async fn work_chats() {
    let wecom = [
        ("-1", Temporary),
        ("45009", Throttled),
        ("60020", ProviderMisconfigured),
        ("81013", Unreachable),
        ("45002", ContentRefused),
    ];
    let dingtalk = [
        ("-1", Temporary),
        ("143103", Throttled),
        ("60020", ProviderMisconfigured),
        ("143105", RecipientThrottled),
        ("1430002", ContentRefused),
    ];
    let feishu = [
        ("230049", Temporary),
        ("99991400", Throttled),
        ("230006", ProviderMisconfigured),
        ("230013", Unreachable),
        ("230029", BadAddress),
        ("230020", RecipientThrottled),
        ("230022", ContentRefused),
    ];
    let try_out = async |kind, codes, expired| {
        let server = ChatServer::start(kind).await;
        Case { expired: Some(expired), ..Case::new(kind, server.settings(), MEMBER, codes) }.passes(&server).await;

        let (app, message) =
            (adapter(kind, server.settings()), Message::Wecom(words(r#"<at user_id="all">"#, "https://example.com")));
        for (phone, email, is_found) in [
            (Some(chat::PHONE), None, true),
            (Some("+8613900000000"), Some(chat::EMAIL), kind != "dingtalk"),
            (Some("+447400123456"), None, false),
        ] {
            let reply = app
                .send(&Outgoing { lookup: Some(Lookup { phone, email }), ..outgoing(phone.unwrap(), &message) })
                .await;
            assert_eq!(reply.outcome, if is_found { Sent } else { Unreachable }, "{kind} {phone:?}");
        }
        let last = server.received().pop().unwrap();
        assert!(last.to == MEMBER && (kind == "dingtalk" || !last.fields.to_string().contains("<at")));
    };
    tokio::join!(
        try_out("wecom", &wecom[..], "42001"),
        try_out("dingtalk", &dingtalk[..], "40014"),
        try_out("feishu", &feishu[..], "99991663")
    );
}

#[tokio::test]
async fn a_work_chat_that_drops_a_message_in_silence_has_not_sent_it() {
    let (dingtalk, wecom, message) =
        (ChatServer::start("dingtalk").await, ChatServer::start("wecom").await, Message::Wecom(words("Exam", "")));
    for (carrier, outcome) in [(Carrier::Failed, RecipientThrottled), (Carrier::Silent, Unknown)] {
        dingtalk.carrier_says(carrier);
        assert_eq!(adapter("dingtalk", dingtalk.settings()).send(&outgoing(MEMBER, &message)).await.outcome, outcome);
    }
    let app = adapter("wecom", wecom.settings());
    for number in 1..=16 {
        assert_eq!(
            app.send(&outgoing(MEMBER, &message)).await.outcome,
            if number < 16 { Sent } else { RecipientThrottled }
        );
    }
    assert_eq!((app.send(&outgoing("@all", &message)).await.outcome, wecom.count()), (Unreachable, 15));
    wecom.answer_with(200, r#"{"errcode": 0, "invaliduser": "other"}"#);
    assert_eq!(app.send(&outgoing("other", &message)).await.outcome, Unreachable);
}

#[tokio::test]
async fn whatsapp_and_calls() {
    let (chat, calls) = (TwilioServer::start().await, TwilioServer::start().await);
    let codes = [
        ("63018", Throttled),
        ("63038", QuotaSpent),
        ("63007", ProviderMisconfigured),
        ("63024", Unreachable),
        ("63021", ContentRefused),
        ("1", Temporary),
    ];
    let whatsapp = Case::new("twilio_whatsapp", with(chat.settings(), json!({"content_sid": "HX1"})), PHONE, &codes);
    let voice = Case::new(
        "twilio_voice",
        calls.settings(),
        PHONE,
        &[("20429", Throttled), ("21210", ProviderMisconfigured), ("21217", Unreachable)],
    );
    tokio::join!(whatsapp.passes(&chat), voice.passes(&calls));
}

#[tokio::test]
async fn any_other_gateway() {
    let server = GatewayServer::start().await;
    let codes = [
        ("410", BadAddress),
        ("422", ContentRefused),
        ("429", Throttled),
        ("503", Temporary),
        ("500", Unknown),
        ("401", ProviderMisconfigured),
        ("400 unreachable", Unreachable),
        ("400 quota_spent", QuotaSpent),
        ("400 recipient_throttled", RecipientThrottled),
        ("400 sent", ProviderMisconfigured),
    ];
    Case { trusts_the_status: true, ..Case::new("http", server.settings("sms"), PHONE, &codes) }.passes(&server).await;
    let sent = &server.received()[0].fields;
    assert_eq!(
        [&sent["id"], &sent["channel"], &sent["to"], &sent["content"]["text"]],
        [MESSAGE_ID, "sms", PHONE, EXAM]
    );
}

#[tokio::test]
async fn a_timeout_while_connecting_is_not_in_doubt() {
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = format!("https://{}", silent.local_addr().unwrap());
    let settings = json!({"account_sid": "AC1", "auth_token": "secret", "from": "Belfry", "base_url": base_url});
    let reply = send(&build("twilio", settings, domain::Period::seconds(4)).unwrap()).await;
    assert_eq!(reply.outcome, Temporary, "{reply:?}");
    assert!(error(&reply).contains("within 2s"), "{reply:?}");
}
