use channels::{CarrierOutcome, Found, Outgoing, StatusReply};
use domain::Period;
use domain::message::{Message, SmsMessage};
use domain::provider::Outcome::*;
use serde_json::json;
use testkit::aliyun::AliyunServer;
use testkit::stand_in::{Carrier, StandIn};
use testkit::tencent::TencentServer;
use testkit::twilio::TwilioServer;

use crate::harness::*;

async fn ask(adapter: &Adapter) -> StatusReply {
    let message = sms_text(EXAM);
    let later = Outgoing { now: NOW + Period::seconds(30), ..outgoing(PHONE, &message) };
    adapter.ask(&later, NOW).await.unwrap()
}

/// Gives what the vendor says while the carrier is silent.
async fn a_lost_reply_is_made_up_for<V>(server: &StandIn<V>, adapter: &Adapter) -> StatusReply {
    let other = sms_text("Another message");
    for _ in 0..55 {
        adapter.send(&Outgoing { message_id: "f00d", ..outgoing(PHONE, &other) }).await;
    }
    assert!(adapter.supports_status_query());
    assert_eq!(ask(adapter).await, StatusReply::NothingYet);

    server.drop_after_taking(1);
    assert_eq!(send(adapter).await.outcome, Unknown);
    assert!(matches!(
        ask(adapter).await,
        StatusReply::Found(Found { carrier_outcome: Some(CarrierOutcome::Delivered), .. })
    ));
    server.carrier_says(Carrier::Failed);
    assert!(matches!(
        ask(adapter).await,
        StatusReply::Found(Found { carrier_outcome: Some(CarrierOutcome::Failed(_)), .. })
    ));
    server.carrier_says(Carrier::Silent);
    assert_eq!(server.count(), 56);
    ask(adapter).await
}

#[tokio::test]
async fn aliyun_sends_its_binding() {
    let server = AliyunServer::start().await;
    let reply = send(&adapter("aliyun_sms", server.settings())).await;
    let taken = server.received().remove(0);
    assert_eq!(reply.provider_message_id, Some(taken.id));
    assert_eq!(
        taken.fields,
        json!({
            "PhoneNumbers": "8613800001234", "SignName": "明德学院", "TemplateCode": "SMS_1",
            "TemplateParam": json!({"exam": EXAM}).to_string(), "OutId": MESSAGE_ID,
        })
    );
}

#[tokio::test]
async fn tencent_sends_its_binding() {
    let server = TencentServer::start().await;
    let reply = send(&adapter("tencent_sms", server.settings())).await;
    let taken = server.received().remove(0);
    assert_eq!(reply.provider_message_id, Some(taken.id));
    assert_eq!(
        taken.fields,
        json!({
            "PhoneNumberSet": [PHONE], "SmsSdkAppId": "1400000000", "SignName": "明德学院",
            "TemplateId": "1", "TemplateParamSet": [EXAM], "SessionContext": MESSAGE_ID,
        })
    );
}

#[tokio::test]
async fn twilio_sends_the_text_with_its_expiry_and_callback() {
    let server = TwilioServer::start().await;
    let message = sms_text(EXAM);
    let expiring = Outgoing {
        expires_at: Some(NOW + Period::minutes(5)),
        receipt_url: Some(RECEIPT_URL),
        ..outgoing(PHONE, &message)
    };
    let reply = adapter("twilio", server.settings()).send(&expiring).await;
    let taken = server.received().remove(0);
    assert_eq!(reply.provider_message_id, Some(taken.id));
    assert_eq!(
        taken.fields,
        json!({
            "To": PHONE, "From": "+15555550100", "Body": EXAM, "ValidityPeriod": "300",
            "StatusCallback": format!("{RECEIPT_URL}?message_id={MESSAGE_ID}"),
        })
    );
}

#[tokio::test]
async fn twilio_sends_through_a_service_and_without_a_callback_that_it_refuses() {
    let server = TwilioServer::start().await;
    let (service, message) = (format!("MG{MESSAGE_ID}"), sms_text(EXAM));
    let twilio = adapter("twilio", with(server.settings(), json!({"from": service})));
    let lasting = Outgoing {
        expires_at: Some(NOW + Period::days(1)),
        receipt_url: Some("https://my_belfry.example.com/"),
        ..outgoing(PHONE, &message)
    };
    assert_eq!((twilio.send(&lasting).await.outcome, server.count()), (Sent, 1));
    assert_eq!(
        server.received()[0].fields,
        json!({"To": PHONE, "MessagingServiceSid": service, "Body": EXAM, "ValidityPeriod": "36000"})
    );
}

#[test]
fn a_vendor_takes_only_a_message_with_its_part() {
    let text_only = Message::Sms(SmsMessage { text: Some("Hi".into()), aliyun: None, tencent: None });
    assert_eq!(
        ["aliyun_sms", "tencent_sms", "twilio"]
            .map(|kind| (channels::vendor(kind).unwrap().takes)(PHONE, Some(&text_only))),
        [false, false, true]
    );
}

#[tokio::test]
async fn aliyun_is_asked_by_our_id_across_pages() {
    let server = AliyunServer::start().await;
    let asked = a_lost_reply_is_made_up_for(&server, &adapter("aliyun_sms", server.settings())).await;
    assert_eq!(asked, StatusReply::Found(Found { provider_message_id: None, carrier_outcome: None }));
}

#[tokio::test]
async fn aliyun_is_asked_about_both_sides_of_midnight() {
    let server = AliyunServer::start().await;
    let (aliyun, message) = (adapter("aliyun_sms", server.settings()), sms_text(EXAM));
    let at_midnight = Outgoing { now: NOW - Period::minutes(90), ..outgoing(PHONE, &message) };
    aliyun.send(&at_midnight).await;
    let asked = aliyun.ask(&at_midnight, at_midnight.now - Period::seconds(1)).await;
    assert!(matches!(asked, Ok(StatusReply::Found(_))), "{asked:?}");
}

#[tokio::test]
async fn tencent_is_asked_by_our_id_where_it_keeps_it() {
    let server = TencentServer::start().await;
    server.keep_session_context();
    let asked = a_lost_reply_is_made_up_for(&server, &adapter("tencent_sms", server.settings())).await;
    assert_eq!(asked, StatusReply::NothingYet);
}

#[tokio::test]
async fn tencents_nameless_records_are_only_candidates() {
    let server = TencentServer::start().await;
    let (tencent, earlier) = (adapter("tencent_sms", server.settings()), sms_text("Earlier"));
    tencent.send(&Outgoing { now: NOW - Period::minutes(1), ..outgoing(PHONE, &earlier) }).await;
    let provider_message_id = send(&tencent).await.provider_message_id;
    let found = Found { provider_message_id, carrier_outcome: Some(CarrierOutcome::Delivered) };
    assert_eq!(ask(&tencent).await, StatusReply::Candidates(vec![found]));
}

#[tokio::test]
async fn twilio_is_asked_by_text_and_time() {
    let server = TwilioServer::start().await;
    let twilio = adapter("twilio", server.settings());
    server.set_clock(NOW);
    let asked = a_lost_reply_is_made_up_for(&server, &twilio).await;
    let provider_message_id = server.received().pop().map(|taken| taken.id);
    assert_eq!(asked, StatusReply::Found(Found { provider_message_id, carrier_outcome: None }));

    let same_text_later = twilio.ask(&outgoing(PHONE, &sms_text(EXAM)), NOW + Period::minutes(1)).await;
    assert_eq!(same_text_later, Ok(StatusReply::NothingYet));
}

#[tokio::test]
async fn a_text_that_twilio_has_changed_is_a_candidate() {
    let server = TwilioServer::start().await;
    let twilio = adapter("twilio", server.settings());
    server.set_clock(NOW);
    let stored = sms_text("Sent from your Twilio trial account - It's in room 4: https://short.example.com/a");
    let provider_message_id = twilio.send(&outgoing(PHONE, &stored)).await.provider_message_id;
    let sent = sms_text("It’s in room 4: https://learn.example.com/exams/10086");
    let asked = twilio.ask(&outgoing(PHONE, &sent), NOW).await;
    assert_eq!(
        asked,
        Ok(StatusReply::Candidates(vec![Found {
            provider_message_id,
            carrier_outcome: Some(CarrierOutcome::Delivered)
        }]))
    );
    assert_eq!(twilio.ask(&outgoing(PHONE, &sms_text("It’s in room 5")), NOW).await, Ok(StatusReply::NothingYet));
}
