use domain::view::announcement::{AnnouncementRequest, AnnouncementStatus};
use domain::{Channel, ProblemCode, Scope};
use engine::{Caller, Credential};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, with};
use crate::vendors::{notice, reachable};

testkit::on_both_databases!(
    the_forecast_gives_reach_parts_and_time_and_equals_the_result,
    the_forecast_foresees_the_quiet_hours_that_a_later_turn_falls_in,
    a_large_announcement_goes_only_through_a_second_person,
    a_paused_announcement_waits_and_holds_up_no_other,
);

async fn person(belfry: &Belfry, name: &str) -> Caller {
    let key = belfry.key(name, Scope::Admin).await.bearer;
    belfry.engine.authenticate(Credential::Bearer(&key), None, None).await.unwrap()
}

fn news(more: Value) -> AnnouncementRequest {
    let news = json!({"scenario": "system.announcement", "groups": ["all"], "variables": {"title": "Snow", "body": "Stay in."}});
    serde_json::from_value(with(news, more)).unwrap()
}

async fn the_forecast_gives_reach_parts_and_time_and_equals_the_result(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let sms = belfry.aliyun(json!({"rate": {"limit": 4, "per": "1s"}, "daily_quota": 7})).await;
    let _mail = belfry.mail_server("main", json!({})).await;
    let channels = json!([{"channel": "in_app"}, {"channel": "sms"}, {"channel": "email", "when": "fallback"}]);
    belfry.notice_scenario("both", json!({"channels": channels})).await;
    let mut learners: Vec<Value> = (1..=10).map(reachable).collect();
    learners.extend([json!({"id": 11, "email": "a@example.com"}), json!({"id": 12, "email": "gone@example.com"})]);
    belfry.post("/recipients/bulk", json!({"recipients": learners})).await.ok();
    belfry.post("/bounces", json!({"email": "gone@example.com"})).await.ok();

    let event = with(notice("both", json!([])), json!({"everyone": true, "variables": {"what": "数".repeat(30)}}));
    let reach = belfry.post("/events", with(event.clone(), json!({"dry_run": true}))).await.ok()["reach"].take();
    let by_sms =
        json!({"reached": 10, "expired": 0, "missed": {"no_address": 2}, "parts": 10, "takes": "3s", "over_quota": 3});
    assert_eq!(reach["sms"], by_sms);
    assert_eq!(reach["email"], json!({"reached": 1, "expired": 0, "missed": {"not_needed": 10, "suppressed": 1}}));

    let author = person(&belfry, "author").await;
    let id = belfry.engine.announce(&author, &serde_json::from_value(event).unwrap()).await.unwrap();
    for wait in ["0s", "2s", "1d"] {
        belfry.after(wait).await;
    }
    let progress = belfry.engine.announcement_progress(&author, id).await.unwrap();
    assert_eq!((progress.announcement.status, sms.count()), (AnnouncementStatus::Done, 10));
    for (channel, reach) in &progress.announcement.forecast.reach {
        let counts = || progress.deliveries.iter().filter(|count| count.channel == *channel);
        assert_eq!(
            counts().filter(|count| count.status.got_through()).map(|count| count.count).sum::<u64>(),
            reach.reached
        );
        assert_eq!(reach.missed, counts().filter_map(|count| Some((count.reason?, count.count))).collect());
    }
}

async fn the_forecast_foresees_the_quiet_hours_that_a_later_turn_falls_in(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (_sms, _mail) = (belfry.aliyun(json!({})).await, belfry.mail_server("main", json!({})).await);
    let channels =
        json!([{"channel": "in_app"}, {"channel": "sms"}, {"channel": "email", "when": "unread", "after": "2h"}]);
    belfry
        .notice_scenario("quiet", json!({"channels": channels, "quiet_hours": {"from": "22:00", "to": "07:00"}}))
        .await;

    for (hour, expected) in [(19, json!([null, null])), (21, json!([null, 1])), (23, json!([1, 1]))] {
        let later = json!({"dry_run": true, "send_at": format!("2027-01-10T{hour}:00:00Z")});
        let run = belfry.post("/events", with(notice("quiet", json!([reachable(1)])), later)).await.ok();
        assert_eq!(json!(["sms", "email"].map(|channel| &run["reach"][channel]["held"]["quiet_hours"])), expected);
    }
}

async fn a_large_announcement_goes_only_through_a_second_person(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "all", 1..=3).await;
    let (engine, author, approver) =
        (&belfry.engine, person(&belfry, "author").await, person(&belfry, "approver").await);
    engine.set_approval_threshold(&author, "2").await.unwrap();
    let wanted = engine.announce(&author, &news(json!({}))).await.unwrap();
    let unwanted = engine.announce(&author, &news(json!({}))).await.unwrap();
    belfry.drain().await;
    assert_eq!(belfry.tasks("").await, json!([]));

    assert_eq!(engine.approve_announcement(&author, wanted).await.unwrap_err().code, ProblemCode::Forbidden);
    let (first, second) =
        tokio::join!(engine.approve_announcement(&approver, wanted), engine.approve_announcement(&approver, wanted));
    assert!(first.is_ok() != second.is_ok());
    engine.decline_announcement(&approver, unwanted).await.unwrap();
    assert_eq!(engine.approve_announcement(&approver, unwanted).await.unwrap_err().code, ProblemCode::Conflict);
    belfry.drain().await;
    assert_eq!(belfry.tasks("").await.as_array().unwrap().len(), 3);

    let secret = news(json!({"scenario": "account.verification_code", "variables": {"code": "1"}, "groups": []}));
    let refusal = engine.announce(&author, &secret).await.unwrap_err();
    assert_eq!(Vec::from_iter(refusal.faults.iter().map(|fault| &*fault.pointer)), ["/groups", "/scenario"]);
}

async fn a_paused_announcement_waits_and_holds_up_no_other(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "all", 1..=3).await;
    let (engine, author) = (&belfry.engine, person(&belfry, "author").await);
    let later = news(json!({"send_at": "2027-01-10T13:00:00Z"}));
    let (paused, other) =
        (engine.announce(&author, &later).await.unwrap(), engine.announce(&author, &later).await.unwrap());
    let upcoming = engine.planned(&author, (engine.now(), domain::Time::NEVER), 10).await.unwrap();
    assert_eq!(
        Vec::from_iter(upcoming.iter().map(|event| (event.what.clone(), &*event.title))),
        [paused, other].map(|id| (domain::view::upcoming::PlannedThing::Announcement(id), "Snow"))
    );

    let event = engine.announcement_progress(&author, paused).await.unwrap().announcement.event.unwrap().id;
    let pause = format!("/pauses/event:{event}");
    belfry.put(&pause, json!({})).await.expect(201);
    belfry.after("1h").await;
    let progress = async |id| engine.announcement_progress(&author, id).await.unwrap();
    assert_eq!(progress(other).await.announcement.status, AnnouncementStatus::Done);
    assert_eq!(progress(paused).await.announcement.status, AnnouncementStatus::Paused);
    assert_eq!(belfry.learner("1").await.inbox().await.as_array().unwrap().len(), 1);

    belfry.delete(&pause).await.expect(204);
    belfry.drain().await;
    let mut in_inbox = progress(paused).await.deliveries;
    in_inbox.retain(|count| count.channel == Channel::InApp);
    assert!(
        matches!(&in_inbox[..], [opened, never] if (opened.channel, opened.count, never.count, never.is_unopened) == (Channel::InApp, 1, 2, true))
    );
    assert_eq!(belfry.learner("1").await.inbox().await.as_array().unwrap().len(), 2);
}
