use serde_json::json;
use testkit::database::Database;
use testkit::smtp::Stage;

use crate::harness::{Belfry, certificate, column, exam_reminder, mailbox, with};
use crate::learners::opt_out;

testkit::on_both_databases!(
    preferences_are_read_and_set_by_the_learner_and_the_platform,
    an_opt_out_stops_its_own_category_and_channel_and_nothing_mandatory,
    an_opt_out_stops_a_delivery_that_waits,
    a_deadlines_notice_counts_under_its_scenarios_category,
    own_quiet_hours_hold_mail_until_they_end_or_are_lifted
);

async fn preferences_are_read_and_set_by_the_learner_and_the_platform(database: Database) {
    let belfry = Belfry::start(database).await;
    let (learner, other) = (belfry.learner("1").await, belfry.learner("2").await);
    let untouched = other.get("/inbox/preferences").await.ok();
    assert_eq!(json!([untouched["opt_outs"], untouched["digest_at"]]), json!([[], "18:00"]));
    let mandatory = [
        "Assignment due",
        "Exam reminder",
        "Absence",
        "Closure",
        "Consent",
        "Announcement",
        "Emergency",
        "Training due",
    ];
    assert_eq!(column(&untouched["mandatory"], "name"), mandatory);

    let put_back = with(untouched.clone(), opt_out("course", "email"));
    assert_eq!(learner.put("/inbox/preferences", put_back.clone()).await.ok(), put_back);
    let stored = belfry.prefer(1, json!({"locale": "zh_cn", "time_zone": "asia/shanghai"})).await;
    assert_eq!(json!([stored["opt_outs"], stored["time_zone"]]), json!([put_back["opt_outs"], "Asia/Shanghai"]));
    assert_eq!(stored["mandatory"][1]["name"], "考试提醒");
    belfry.put("/recipients/1", json!({"name": "Li"})).await.ok();
    assert_eq!(learner.get("/inbox/preferences").await.ok(), stored);

    let wrong = json!({"opt_outs": [{"category": "x", "channel": "email"}], "digest_at": "25:00", "time_zone": "Mars"});
    assert_eq!(
        learner.put("/inbox/preferences", wrong).await.faults(),
        ["/digest_at", "/time_zone", "/opt_outs/0/category"]
    );
    assert_eq!(learner.put("/inbox/preferences", json!({"recipient": "2"})).await.faults(), ["/recipient"]);
    learner.get("/recipients/2/preferences").await.expect(403);
    learner.put("/recipients/2/preferences", opt_out("course", "email")).await.expect(403);
    assert_eq!(other.get("/inbox/preferences").await.ok(), untouched);

    belfry.delete("/recipients/1").await.ok();
    belfry.get("/recipients/1/preferences").await.expect(404);
    assert_eq!(belfry.prefer(1, json!({})).await, untouched);
}

async fn an_opt_out_stops_its_own_category_and_channel_and_nothing_mandatory(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.capture("email").await;
    for (id, category, channel) in [(1, "certificate", "email"), (2, "certificate", "in_app"), (3, "exam", "email")] {
        belfry.prefer(id, opt_out(category, channel)).await;
    }
    for (event, in_app, email) in [
        (certificate(json!([1])), "sent", "skipped no_address"),
        (certificate(json!([mailbox(1)])), "sent", "skipped opted_out"),
        (certificate(json!([mailbox(2)])), "skipped opted_out", "sent"),
        (certificate(json!([mailbox(3)])), "sent", "sent"),
        (exam_reminder(json!([3])), "sent", "sent"),
    ] {
        let id = belfry.accept(event.clone()).await;
        belfry.drain().await;
        assert_eq!([belfry.state(&id, "in_app").await, belfry.state(&id, "email").await], [in_app, email], "{event}");
    }
    let run = belfry.post("/events", with(certificate(json!([1])), json!({"dry_run": true}))).await.ok();
    assert_eq!(column(&run["recipients"][0]["deliveries"], "reason"), ["null", "opted_out"]);
}

async fn an_opt_out_stops_a_delivery_that_waits(database: Database) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({})).await;
    server.reply_once_at(Stage::RcptTo, "451 4.3.0 Try again later");
    let retried = belfry.accept(certificate(json!([mailbox(1)]))).await;
    let scheduled = belfry.accept(with(certificate(json!([1])), json!({"send_at": "2027-01-10T13:00:00Z"}))).await;
    belfry.drain().await;
    assert_eq!(belfry.state(&retried, "email").await, "queued retry");

    belfry.learner("1").await.put("/inbox/preferences", opt_out("certificate", "email")).await.ok();
    belfry.after("1h").await;
    for event in [retried, scheduled] {
        assert_eq!(belfry.state(&event, "email").await, "skipped opted_out");
        assert_eq!(belfry.state(&event, "in_app").await, "sent");
    }
    assert_eq!(server.count(), 0);
}

async fn a_deadlines_notice_counts_under_its_scenarios_category(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.capture("email").await;
    let channels = json!([{"channel": "in_app"}, {"channel": "email"}]);
    belfry.scenario("mock.exam", json!({"template": "exam.reminder", "channels": channels})).await;
    belfry.put("/recipients/1", json!({"email": "li@example.com"})).await.ok();
    let deadline = |at: &str| {
        json!({"scenario": "mock.exam", "at": at, "remind_before": ["24h"], "recipients": [1],
               "variables": {"exam_name": "Mock"}})
    };
    belfry.put("/deadlines/exam/1", deadline("2027-01-11T13:00:00Z")).await.ok();
    belfry.after("1h").await;
    belfry.prefer(1, opt_out("exam", "email")).await;
    belfry.put("/deadlines/exam/1", deadline("2027-01-20T13:00:00Z")).await.ok();
    belfry.drain().await;

    let notice = &belfry.tasks("template=deadline.moved").await[0];
    assert_eq!(column(&notice["deliveries"], "reason"), ["null", "opted_out"]);
    assert_eq!(belfry.learner("1").await.inbox().await[0]["id"], notice["id"]);
    assert_eq!(belfry.learner("1").await.inbox().await[0]["category"], "exam");
}

async fn own_quiet_hours_hold_mail_until_they_end_or_are_lifted(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.capture("email").await;
    let evenings = json!({"time_zone": "Asia/Shanghai", "quiet_hours": {"from": "19:00", "to": "08:00"}});
    let mut held = Vec::new();
    for id in [1, 2] {
        belfry.prefer(id, evenings.clone()).await;
        held.push(belfry.accept(certificate(json!([mailbox(id)]))).await);
    }
    let urgent = belfry.accept(exam_reminder(json!([1]))).await;
    belfry.prefer(2, json!({"quiet_hours": null})).await;
    belfry.drain().await;
    assert_eq!(belfry.state(&held[0], "email").await, "queued quiet_hours");
    assert_eq!(belfry.delivery(&held[0], "email").await["next_attempt_at"], "2027-01-11T00:00:00Z");
    assert_eq!([belfry.state(&held[1], "email").await, belfry.state(&urgent, "email").await], ["sent", "sent"]);
    belfry.after("12h").await;
    assert_eq!(belfry.state(&held[0], "email").await, "sent");
}
