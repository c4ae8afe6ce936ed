//! Rate limits and daily quotas.

use std::sync::Arc;
use std::time::Duration;

use engine::{Config, Engine};
use serde_json::json;
use testkit::database::Database;
use tokio_util::sync::CancellationToken;

use crate::harness::{Belfry, with};
use crate::vendors::{PHONE, notice, reachable, verification_code};

testkit::on_both_databases!(
    no_second_at_the_vendor_holds_more_than_the_limit_with_two_nodes,
    a_code_leaves_at_once_from_behind_thousands_of_bulk_messages,
    bulk_leaves_the_last_fifth_of_a_quota_and_the_count_outlives_a_restart,
    a_full_quota_hands_over_to_the_next_provider,
);

/// On the real clock. A slow machine only makes it take longer.
async fn no_second_at_the_vendor_holds_more_than_the_limit_with_two_nodes(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.aliyun(json!({"rate": {"limit": 50, "per": "1s"}})).await;
    belfry.accept(notice("sms", (1..=220).map(reachable).collect())).await;
    let (start, began, stop) = (belfry.clock.now(), std::time::Instant::now(), CancellationToken::new());
    let clock = Arc::new(move || start + domain::Period::from_millis(began.elapsed().as_millis() as i64));
    let mut nodes = tokio::task::JoinSet::new();
    for _ in 0..2 {
        let node = Engine::open(Config { clock: Some(clock.clone()), ..belfry.config.clone() }).await.unwrap();
        let stop = stop.clone();
        nodes.spawn(async move { node.dispatch(stop).await });
    }
    server.wait_for(220).await;
    stop.cancel();
    nodes.join_all().await;

    let mut times: Vec<_> = server.received().iter().map(|message| message.at).collect();
    times.sort();
    assert!(times.windows(51).all(|run| run[50] - run[0] > Duration::from_secs(1)));
    assert_eq!(server.tries(), 220);
}

async fn a_code_leaves_at_once_from_behind_thousands_of_bulk_messages(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = testkit::twilio::TwilioServer::start().await;
    belfry.provider("twilio", "twilio", server.settings(), json!({"rate": {"limit": 50, "per": "1s"}})).await;
    belfry.notice_scenario("bulk", json!({"priority": "bulk"})).await;
    let mut first = None;
    for thousand in 0..3 {
        let recipients = (1..=1_000).map(|number| reachable(thousand * 1_000 + number)).collect();
        first = first.or(Some(belfry.accept(notice("bulk", recipients)).await));
    }
    belfry.drain().await;
    assert_eq!(server.count(), 48, "bulk leaves a twentieth of the rate");

    let code = belfry.accept(verification_code(json!({"phone": PHONE}))).await;
    belfry.drain().await;
    assert_eq!((&*belfry.state(&code, "sms").await, server.count()), ("sent", 49));

    belfry.after("1100ms").await;
    assert_eq!(server.count(), 49 + 48);
    let waiting = belfry.get(&format!("/tasks/{}-1000", first.unwrap())).await.ok()["deliveries"][0].take();
    assert_eq!((&waiting["reason"], &waiting["attempts"]), (&json!("rate_limited"), &json!([])));
    assert_eq!(belfry.health("twilio").await["backlog"], 3_000 - 96);
    assert_eq!(belfry.get("/alerts").await.ok()["items"], json!([]));
}

async fn bulk_leaves_the_last_fifth_of_a_quota_and_the_count_outlives_a_restart(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.aliyun(json!({"daily_quota": 20})).await;
    belfry.notice_scenario("bulk", json!({"priority": "bulk"})).await;
    let bulk = belfry.accept(notice("bulk", (1..=25).map(reachable).collect())).await;
    belfry.drain().await;
    assert_eq!(server.count(), 16);
    let alert = belfry.get("/alerts").await.ok()["items"][0].take();
    assert_eq!(alert["title"], "The SMS provider aliyun is running out of quota");

    let normal = belfry.accept(notice("sms", (1..=6).map(reachable).collect())).await;
    belfry.node_ahead("1h").await.drain().await.unwrap();
    assert_eq!((server.count(), belfry.tasks_that(&normal, "succeeded").await), (20, 4));
    let health = belfry.health("aliyun").await;
    assert_eq!((&health["state"], &health["used_today"]), (&json!("quota_spent"), &json!(20)));

    belfry.after("12h").await;
    assert_eq!((server.count(), belfry.tasks_that(&bulk, "succeeded").await), (31, 25));
}

async fn a_full_quota_hands_over_to_the_next_provider(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let first = belfry.aliyun(json!({"daily_quota": 5})).await;
    let second = belfry.tencent(with(json!({"order": 2}), json!({"daily_quota": 100}))).await;
    first.fail_once_with("isv.MOBILE_NUMBER_ILLEGAL");
    belfry.accept(notice("sms", (1..=4).map(reachable).collect())).await;
    belfry.drain().await;
    belfry.accept(notice("sms", (1..=8).map(reachable).collect())).await;
    belfry.drain().await;
    assert_eq!((first.count(), second.count()), (5, 6), "what was refused is not charged");
}
