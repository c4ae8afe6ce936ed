//! The order of sends, the leases that they are made under, and one channel's independence of another.

use std::time::Duration;

use serde_json::json;
use testkit::database::Database;
use testkit::smtp::Stage;
use tokio_util::sync::CancellationToken;

use crate::harness::{Belfry, certificate, column, drain_aside, eventually, exam_reminder, mailbox, with};

testkit::on_both_databases!(
    urgent_goes_before_normal_and_normal_before_bulk,
    an_urgent_broadcast_is_expanded_before_an_earlier_bulk_one,
    a_stalled_mail_server_delays_only_mail,
    a_lease_is_renewed_while_its_send_is_in_flight,
    a_lapsed_lease_is_sent_again_and_its_late_outcome_is_fenced_out,
    a_lapsed_lease_is_held_when_the_scenario_says_so,
);

async fn urgent_goes_before_normal_and_normal_before_bulk(database: Database) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({"concurrency": 1})).await;
    // Quick sends are claimed several at a time, and those of one claim leave in any order.
    server.delay_each(Duration::from_millis(200));
    let bulk = belfry.mail_scenario("bulk", json!({"priority": "bulk"})).await;
    let normal = belfry.mail_scenario("normal", json!({})).await;
    let urgent = belfry.mail_scenario("urgent", json!({"priority": "urgent"})).await;

    belfry.accept(bulk((1..=3).map(mailbox).collect())).await;
    server.stall_at(Stage::Message);
    let sending = drain_aside(&belfry.engine);
    server.wait_for_stalled(1).await;
    for event in [normal(json!([mailbox(4)])), urgent(json!([mailbox(5)]))] {
        belfry.clock.advance("1s");
        belfry.accept(event).await;
    }
    server.release();
    sending.await.unwrap();
    let order = Vec::from_iter(server.received().into_iter().map(|mail| mail.to));
    assert_eq!(order, [1, 5, 4, 2, 3].map(|id| format!("learner{id}@example.com")));
}

async fn an_urgent_broadcast_is_expanded_before_an_earlier_bulk_one(database: Database) {
    let belfry = Belfry::start(database).await;
    let learner = belfry.learner("1").await;
    let notice = json!({"scenario": "system.announcement", "variables": {"title": "Bulk", "body": "Read this"}});
    for event in [notice, exam_reminder(json!([]))] {
        belfry.accept(with(event, json!({"everyone": true}))).await;
        belfry.clock.advance("1s");
    }
    belfry.drain().await;
    assert_eq!(column(&learner.inbox().await, "title"), ["Bulk", "Exam reminder: Calculus II"], "the latest is first");
}

async fn a_stalled_mail_server_delays_only_mail(database: Database) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({"concurrency": 2, "timeout": "10m"})).await;
    belfry.capture("sms").await;
    server.stall_at(Stage::Greeting);
    let (engine, stop) = (belfry.engine.clone(), CancellationToken::new());
    let stopping = stop.clone();
    let dispatcher = tokio::spawn(async move { engine.dispatch(stopping).await });
    let mails = belfry.accept(certificate((1..=10).map(mailbox).collect())).await;
    server.wait_for_stalled(2).await;

    // One for the expander, one for the inbox's lane, and one for another outside lane.
    let notice = |title| json!({"scenario": "system.announcement", "channels": ["in_app"], "variables": {"title": title, "body": "Read this"}});
    let code = json!({"scenario": "account.verification_code", "variables": {"code": "482913"}});
    for event in [
        with(notice("To all"), json!({"everyone": true})),
        with(notice("Later"), json!({"recipients": [10], "send_at": "2027-01-10T12:00:01Z"})),
        with(code, json!({"recipients": [{"to": {"phone": "+8613800138000"}}]})),
    ] {
        let id = belfry.accept(event).await;
        belfry.clock.advance("500ms");
        eventually(async || belfry.event(&id).await["status"] == "done").await;
        assert_eq!(belfry.event(&id).await["tasks"]["succeeded"], belfry.event(&id).await["tasks"]["total"]);
    }
    let titles = column(&belfry.learner("10").await.inbox().await, "title");
    assert_eq!(titles, ["Later", "To all", "Your certificate is ready: First aid"]);
    let counts = &belfry.event(&mails).await["tasks"];
    assert_eq!(json!([counts["sending"], counts["pending"], server.connections()]), json!([2, 8, 2]));

    server.release();
    server.wait_for(10).await;
    stop.cancel();
    dispatcher.await.unwrap();
    assert_eq!(json!([belfry.event(&mails).await["tasks"]["succeeded"], server.count()]), json!([10, 10]));
}

async fn a_lease_is_renewed_while_its_send_is_in_flight(database: Database) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({"timeout": "10m"})).await;
    server.stall_at(Stage::Message);
    let slow = belfry.accept(certificate(json!([mailbox(1)]))).await;
    let sending = drain_aside(&belfry.engine);
    server.wait_for_stalled(1).await;
    belfry.clock.advance("20s");
    // Once the lane has claimed this one, it has seen the time.
    belfry.accept(certificate(json!([mailbox(2)]))).await;
    server.wait_for_stalled(2).await;

    belfry.node_ahead("20s").await.drain().await.unwrap();
    server.release();
    sending.await.unwrap();
    assert_eq!(belfry.outcomes(&slow, "email").await, ["sent"]);
    assert_eq!(server.count(), 2);
}

async fn a_lapsed_lease_is_sent_again_and_its_late_outcome_is_fenced_out(database: Database) {
    let belfry = Belfry::start(database).await;
    let first = belfry.mail_server("main", json!({"timeout": "10m"})).await;
    first.stall_at(Stage::Message);
    let event = belfry.mail_scenario("one-try", json!({"retry": []})).await;
    let id = belfry.accept(event(json!([mailbox(1)]))).await;
    let frozen = drain_aside(&belfry.engine);
    first.wait_for_stalled(1).await;

    // A server for each node, so that they can be answered one at a time.
    let second = belfry.mail_server("main", json!({"timeout": "10m"})).await;
    second.stall_at(Stage::Message);
    let rescuer = drain_aside(&belfry.node_ahead("30s").await);
    second.wait_for_stalled(1).await;
    first.release();
    frozen.await.unwrap();
    assert_eq!(belfry.state(&id, "email").await, "sending");
    assert_eq!(belfry.outcomes(&id, "email").await, ["unknown"]);

    second.release();
    rescuer.await.unwrap();
    assert_eq!(belfry.outcomes(&id, "email").await, ["unknown", "sent"]);
    assert_eq!(first.received()[0].message_id(), second.received()[0].message_id());
}

async fn a_lapsed_lease_is_held_when_the_scenario_says_so(database: Database) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({"timeout": "10m"})).await;
    server.stall_at(Stage::Message);
    let event = belfry.mail_scenario("careful", json!({"on_unknown": "hold"})).await;
    let id = belfry.accept(event(json!([mailbox(1)]))).await;
    let frozen = drain_aside(&belfry.engine);
    server.wait_for_stalled(1).await;

    belfry.node_ahead("29s").await.drain().await.unwrap();
    assert_eq!(belfry.state(&id, "email").await, "sending");
    belfry.node_ahead("30s").await.drain().await.unwrap();
    server.release();
    frozen.await.unwrap();
    belfry.after("2h").await;
    assert_eq!(belfry.state(&id, "email").await, "unknown");
    assert_eq!(belfry.outcomes(&id, "email").await, ["unknown"]);
    assert_eq!(server.count(), 1);
}
