use domain::provider::AlertTargetKind;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, column, with};
use crate::vendors::{notice, notice_source, reachable};

testkit::on_both_databases!(
    a_web_node_alerts_when_no_node_sends,
    thousands_of_failures_with_one_cause_give_one_alert,
    an_alert_masks_what_the_vendor_quotes_and_links_to_its_tasks,
    every_kind_of_target_is_told_and_can_be_tested,
    many_causes_keep_within_a_robots_rate_limit,
    a_target_that_fails_is_told_when_it_is_back,
    a_target_that_is_mended_is_told_at_once,
    a_render_failure_raises_an_alert,
    a_backlog_raises_an_alert_only_while_it_grows,
    a_target_keeps_its_secrets_and_names_its_faults,
);

async fn thousands_of_failures_with_one_cause_give_one_alert(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (wechat, robot) = (belfry.wechat().await, belfry.robot(AlertTargetKind::Dingtalk).await);
    wechat.fail_with(47003);
    let follower = |id: u32| json!({"id": id, "wechat_openid": format!("oLearner{id:019}")});
    let followers: serde_json::Value = (1..=200).map(follower).collect();
    for _ in 0..10 {
        belfry.accept(notice("wechat", followers.clone())).await;
        belfry.after("1m").await;
    }
    let [alert] = &robot.texts()[..] else { panic!("{:?}", robot.texts()) };
    assert!(alert.starts_with("[Belfry] Alert: 200 WeChat deliveries of notice became dead letters"), "{alert}");

    belfry.after("15m").await;
    assert!(robot.texts()[1].contains("Recovered. The alert was: 2000 WeChat deliveries"), "{:?}", robot.texts());
    belfry.after("2h").await;
    assert_eq!(robot.count(), 2);
}

async fn an_alert_masks_what_the_vendor_quotes_and_links_to_its_tasks(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (server, robot) = (belfry.mail_server("main", json!({})).await, belfry.robot(AlertTargetKind::Dingtalk).await);
    server.reply_at(testkit::smtp::Stage::Message, "554 5.7.1 Spam for learner7@example.com, call 13800001234");
    belfry.accept(notice("email", json!([crate::harness::mailbox(7)]))).await;
    belfry.drain().await;
    let [alert] = &robot.texts()[..] else { panic!("{:?}", robot.texts()) };
    assert!(alert.contains("l***@example.com") && !alert.contains("learner7") && !alert.contains("13800001234"));
    assert!(
        alert.ends_with(&format!("{}/console/tasks?template=notice&channel=email&result=failed", belfry.origin)),
        "{alert}"
    );
}

async fn every_kind_of_target_is_told_and_can_be_tested(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let mail = belfry.mail_server("main", json!({})).await;
    let mailboxes = json!({"kind": "email", "settings": {"to": "ops@example.com; head@example.com"}});
    belfry.put("/alert-targets/email", mailboxes).await.expect(201);
    let mut robots = Vec::new();
    for &kind in AlertTargetKind::ALL {
        if kind != AlertTargetKind::Email {
            robots.push(belfry.robot(kind).await);
        }
        assert_eq!(belfry.post(&format!("/alert-targets/{kind}/test"), json!({})).await.ok()["sent"], true, "{kind}");
    }
    let wrong = with(notice("sms", json!([1])), json!({"variables": {}}));
    belfry.post("/events", with(wrong.clone(), json!({"dry_run": true}))).await.expect(422);
    belfry.post("/events", wrong).await.expect(422);
    belfry.after("5s").await;
    let said = "Alert: 1 event of sms was refused\n/variables/what is required";
    for robot in robots {
        assert!(robot.texts()[0].contains("Test alert") && robot.texts()[1].contains(said), "{:?}", robot.texts());
    }
    assert_eq!(mail.count(), 4);
    assert_eq!(mail.received()[3].subject(), "[Belfry] Alert: 1 event of sms was refused");
}

async fn many_causes_keep_within_a_robots_rate_limit(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let robot = belfry.robot(AlertTargetKind::Dingtalk).await;
    for number in 0..40 {
        belfry.notice_scenario(&format!("s{number}"), json!({})).await;
        belfry.post("/events", json!({"scenario": format!("s{number}"), "recipients": [1]})).await.expect(422);
        belfry.post("/events", notice(&format!("made-up-{number}"), json!([1]))).await.expect(422);
        belfry.after("100ms").await;
    }
    assert_eq!(robot.count(), 2, "one in 3.3 seconds");
    for _ in 0..3 {
        belfry.after("3300ms").await;
    }
    assert_eq!(robot.texts().concat().matches("Alert: ").count(), 41);
    assert!(robot.texts().iter().all(|text| text.len() < 2_000 && !text.contains('…')));
}

async fn a_target_that_fails_is_told_when_it_is_back(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (down, up) = (belfry.robot(AlertTargetKind::Wecom).await, belfry.robot(AlertTargetKind::Slack).await);
    down.go_down().await;
    belfry.post("/events", notice("nothing", json!([1]))).await.expect(422);
    belfry.drain().await;
    assert_eq!(up.count(), 1);
    assert!(belfry.get("/alert-targets/wecom").await.ok()["last_error"].is_string());
    down.come_up();
    belfry.after("15s").await;
    assert_eq!((down.texts(), up.count()), (up.texts(), 1));
    assert!(belfry.get("/alert-targets/wecom").await.ok()["last_error"].is_null());
}

async fn a_target_that_is_mended_is_told_at_once(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let old = belfry.robot(AlertTargetKind::Wecom).await;
    old.go_down().await;
    belfry.post("/events", notice("nothing", json!([1]))).await.expect(422);
    belfry.drain().await;
    let new = belfry.robot(AlertTargetKind::Wecom).await;
    assert!(belfry.get("/alert-targets/wecom").await.ok()["last_error"].is_null());
    belfry.drain().await;
    assert_eq!((old.count(), new.count()), (0, 1));
}

async fn a_render_failure_raises_an_alert(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let _server = belfry.mail_server("main", json!({})).await;
    let mut source = notice_source("SMS_1");
    source["content"]["en"]["email"]["body"] = json!("{{ 60 // (recipient.name | length - 2) }}");
    belfry.publish("notice", source).await;
    belfry.put("/recipients/1", json!({"name": "Li", "email": "li@example.com"})).await.ok();
    let event = belfry.accept(notice("email", json!([1]))).await;
    belfry.drain().await;
    assert_eq!(belfry.state(&event, "email").await, "failed render_failed");
    assert_eq!(column(&belfry.get("/alerts").await.ok()["items"], "kind"), ["render_failed"]);
    assert_eq!(belfry.get("/pauses").await.ok()["items"], json!([]));
}

async fn a_backlog_raises_an_alert_only_while_it_grows(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    belfry.capture("sms").await;
    for minute in 0..5 {
        belfry.accept(notice("sms", (1..=110).map(reachable).collect())).await;
        belfry.engine.watch().await.unwrap();
        let kinds = column(&belfry.get("/alerts").await.ok()["items"], "kind");
        assert_eq!(kinds, if minute == 4 { vec!["backlog"] } else { vec![] });
        belfry.clock.advance("1m");
    }
    for wait in ["0s", "1m", "10s"] {
        belfry.after(wait).await;
    }
    assert!(belfry.get("/alerts").await.ok()["items"][0]["ended_at"].is_string());
}

async fn a_target_keeps_its_secrets_and_names_its_faults(database: Database) {
    let belfry = Belfry::start(database).await;
    let robot = belfry.robot(AlertTargetKind::Dingtalk).await;
    let stored = belfry.put("/alert-targets/dingtalk", json!({"kind": "dingtalk", "settings": {}})).await.expect(200);
    assert_eq!(stored["destination"], "127.0.0.1");
    assert!(!stored.to_string().contains(robot.secret().unwrap()));
    assert_eq!(belfry.post("/alert-targets/dingtalk/test", json!({})).await.ok()["sent"], true);

    for (kind, settings, faults) in [
        ("slack", json!({}), vec!["/settings/url"]),
        ("slack", json!({"url": "hooks.slack.com", "to": "a@example.com"}), vec!["/settings/to", "/settings/url"]),
        ("email", json!({"to": "nobody"}), vec!["/settings/to"]),
        ("pager", json!({}), vec!["/kind"]),
    ] {
        assert_eq!(
            belfry.put("/alert-targets/new", json!({"kind": kind, "settings": settings})).await.faults(),
            faults
        );
    }
    belfry.delete("/alert-targets/dingtalk").await.expect(204);
    belfry.get("/alert-targets/dingtalk").await.expect(404);
}

async fn a_web_node_alerts_when_no_node_sends(database: Database) {
    let belfry = Belfry::start(database).await;
    let (robot, stop) = (belfry.robot(AlertTargetKind::Slack).await, tokio_util::sync::CancellationToken::new());
    let (engine, stopping) = (belfry.engine.clone(), stop.clone());
    let attending =
        tokio::spawn(async move { engine.report_presence("web", domain::view::node::NodeRole::Web, stopping).await });
    crate::harness::eventually(async || belfry.database.count("nodes").await == 1).await;
    belfry.clock.advance("31s");
    robot.wait_for(1).await;
    assert!(robot.texts()[0].contains("No node is sending"), "{:?}", robot.texts());
    stop.cancel();
    attending.await.unwrap();
    belfry.drain().await;
    belfry.after("10s").await;
    assert_eq!(belfry.open_alerts().await, [""; 0]);
}
