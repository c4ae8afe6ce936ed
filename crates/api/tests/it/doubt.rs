//! Sends that may or may not have gone out.

use serde_json::json;
use testkit::database::Database;
use testkit::stand_in::{Carrier, Stall};
use testkit::twilio::TwilioServer;

use crate::harness::{Belfry, drain_aside};
use crate::vendors::{notice, reachable};

testkit::on_both_databases!(
    after_a_timeout_on_a_message_that_went_out_nothing_is_sent_twice,
    each_vendor_is_asked_in_its_own_way,
    an_empty_answer_is_asked_again_for_two_minutes_and_then_the_next_vendor_sends,
    a_scenario_that_holds_never_resends,
    a_cancellation_counts_a_message_that_waits_to_be_sent_again,
    an_earlier_message_to_the_same_number_proves_nothing,
    a_dead_nodes_send_is_asked_after_too,
    wechat_gets_one_id_on_every_try_and_drops_the_repeat,
);

async fn after_a_timeout_on_a_message_that_went_out_nothing_is_sent_twice(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (first, second) = (belfry.aliyun(json!({"timeout": "2s"})).await, belfry.tencent(json!({"order": 2})).await);
    first.stall(Stall::AfterTaking);
    let event = belfry.accept(notice("sms", json!([reachable(1)]))).await;
    belfry.drain().await;
    assert_eq!(belfry.outcomes(&event, "sms").await, ["unknown"]);

    belfry.after("2s").await;
    belfry.after("1h").await;
    let delivery = belfry.delivery(&event, "sms").await;
    assert_eq!((&delivery["status"], &delivery["attempts"][0]["outcome"]), (&json!("delivered"), &json!("sent")));
    assert_eq!((first.tries(), second.tries()), (1, 0));
}

async fn each_vendor_is_asked_in_its_own_way(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (tencent, twilio) = (belfry.tencent(json!({"regions": ["CN"]})).await, TwilioServer::start().await);
    belfry.provider("twilio", "twilio", twilio.settings(), json!({"order": 2})).await;
    twilio.set_clock(belfry.clock.now());
    tencent.carrier_says(Carrier::Failed);
    twilio.carrier_says(Carrier::Silent);
    tencent.drop_after_taking(1);
    twilio.drop_after_taking(1);
    let near = belfry.accept(notice("sms", json!([reachable(1)]))).await;
    let far = belfry.accept(notice("sms", json!([{"id": 2, "phone": "+447400123456"}]))).await;
    belfry.drain().await;
    belfry.after("2s").await;
    assert_eq!(belfry.state(&near, "sms").await, "failed undelivered");
    assert_eq!(belfry.state(&far, "sms").await, "sent");
    assert_eq!(belfry.delivery(&far, "sms").await["attempts"][0]["provider_message_id"], twilio.received()[0].id);
    assert_eq!((tencent.tries(), twilio.tries()), (1, 1));
}

async fn an_empty_answer_is_asked_again_for_two_minutes_and_then_the_next_vendor_sends(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (first, second) = (belfry.aliyun(json!({})).await, belfry.tencent(json!({"order": 2})).await);
    first.answer_with(504, "Gateway Timeout");
    let event = belfry.accept(notice("sms", json!([reachable(1)]))).await;
    belfry.drain().await;
    for _ in 0..11 {
        belfry.after("10s").await;
    }
    assert_eq!((first.tries(), second.tries()), (1, 0));
    belfry.after("10s").await;
    assert_eq!(belfry.outcomes(&event, "sms").await, ["unknown", "sent"]);
    assert_eq!((first.tries(), second.count()), (1, 1));
}

async fn a_scenario_that_holds_never_resends(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (first, second) = (belfry.aliyun(json!({})).await, belfry.tencent(json!({"order": 2})).await);
    belfry.notice_scenario("careful", json!({"on_unknown": "hold"})).await;
    first.answer_with(504, "Gateway Timeout");
    let event = belfry.accept(notice("careful", json!([reachable(1)]))).await;
    belfry.drain().await;
    belfry.after("2m").await;
    assert_eq!((&*belfry.state(&event, "sms").await, second.tries()), ("unknown", 0));
    assert_eq!(belfry.get("/alerts").await.ok()["items"][0]["kind"], "dead_letters");
}

async fn an_earlier_message_to_the_same_number_proves_nothing(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.tencent(json!({})).await;
    belfry.accept(notice("sms", json!([reachable(1)]))).await;
    belfry.drain().await;
    server.answer_with(504, "Gateway Timeout");
    let lost = belfry.accept(notice("sms", json!([1]))).await;
    belfry.drain().await;
    server.clear_failures();
    belfry.after("2s").await;
    assert_eq!(belfry.state(&lost, "sms").await, "queued retry");
    belfry.after("2m").await;
    assert_eq!((server.count(), &*belfry.state(&lost, "sms").await), (2, "sent"));
}

async fn a_dead_nodes_send_is_asked_after_too(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.aliyun(json!({})).await;
    server.stall(Stall::AfterTaking);
    let event = belfry.accept(notice("sms", json!([reachable(1)]))).await;
    let doomed = drain_aside(&belfry.engine);
    server.wait_for_stalled(1).await;
    doomed.abort();
    doomed.await.unwrap_err();
    belfry.after("31s").await;
    assert_eq!(belfry.outcomes(&event, "sms").await, ["unknown"]);
    belfry.after("2s").await;
    assert_eq!((server.tries(), &*belfry.state(&event, "sms").await), (1, "delivered"));
}

async fn wechat_gets_one_id_on_every_try_and_drops_the_repeat(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.wechat().await;
    server.drop_after_taking(1);
    let event = belfry.accept(notice("wechat", json!([reachable(1)]))).await;
    belfry.drain().await;
    belfry.after("70s").await;
    assert_eq!(belfry.outcomes(&event, "wechat").await, ["unknown", "sent"]);
    assert_eq!((server.tries(), server.count()), (2, 1));
}

async fn a_cancellation_counts_a_message_that_waits_to_be_sent_again(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let mail = belfry.mail_server("main", json!({})).await;
    mail.drop_after_taking(1);
    let event = belfry.accept(notice("email", json!([reachable(1)]))).await;
    belfry.drain().await;
    assert_eq!(belfry.outcomes(&event, "email").await, ["unknown"]);
    assert_eq!(belfry.post(&format!("/events/{event}/cancel"), json!({})).await.ok()["already_sent"], 1);
}
