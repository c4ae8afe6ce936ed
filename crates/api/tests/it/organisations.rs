use domain::Scope;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::{MailServer, Stage};

use crate::harness::{Belfry, answer, certificate, column, mailbox, with};
use crate::vendors::{notice, notice_source, reachable};

testkit::on_both_databases!(
    a_key_acts_in_its_own_organisation_or_in_the_one_that_it_names,
    templates_and_the_brand_are_inherited_until_it_has_its_own,
    mail_goes_through_a_lent_provider_under_its_own_name,
    its_own_provider_cannot_point_at_a_private_address,
    a_quota_holds_only_its_own_messages_and_usage_counts_them,
    a_suspension_refuses_events_and_holds_what_waits,
    a_broadcast_and_an_outage_hold_up_no_other,
    deletion_leaves_only_the_name_and_the_usage,
    a_category_of_its_own_can_be_opted_out_of,
);

async fn a_key_acts_in_its_own_organisation_or_in_the_one_that_it_names(database: Database) {
    let belfry = Belfry::start(database).await;
    let north = belfry.organisation("north", "North").await;
    let put = |client: &crate::harness::Client, key: &str| {
        answer(
            client.request(Method::PUT, "/recipients/1").header("Belfry-Organisation", key).json(&json!({"name": key})),
        )
    };
    put(&belfry, "north").await.expect(201);
    put(&north, "north").await.expect(200);
    put(&belfry, "nowhere").await.expect(404);
    assert_eq!(put(&north, "default").await.expect(403), put(&north, "nowhere").await.expect(403));
    put(&belfry.key("lms", Scope::Send).await, "north").await.expect(403);
    belfry.get("/recipients/1").await.expect(404);
    north.put("/organisations/north", json!({"name": "Mine"})).await.expect(403);

    let wrong = json!({"name": "", "time_zone": "Mars", "retention": "1d", "daily_quotas": {"in_app": 1}});
    assert_eq!(belfry.put("/organisations/south", wrong).await.faults().len(), 4);
    belfry.put("/organisations/north", json!({"name": "North", "phone_region": "GB"})).await.expect(200);
    assert_eq!(north.put("/recipients/1", json!({"phone": "07400 123456"})).await.ok()["phone"], "+44****3456");
    assert_eq!(column(&belfry.get("/organisations").await.ok()["items"], "key"), ["default", "north"]);
}

async fn templates_and_the_brand_are_inherited_until_it_has_its_own(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let north = belfry.organisation("north", "North").await;
    let mail = belfry.mail_server("main", json!({"shared": true})).await;
    belfry.put("/brand", json!({"name": "Platform", "colour": "#112233"})).await.ok();
    let sent = async |client: &crate::harness::Client| {
        client.accept(notice("email", json!([mailbox(1)]))).await;
        belfry.drain().await;
        mail.received().last().map(|mail| mail.subject() + &mail.html()).unwrap()
    };
    assert!(sent(&north).await.contains("#112233"));
    north.put("/templates/notice", json!({"disabled": true})).await.expect(409);

    let mut own = notice_source("SMS_1");
    own["content"]["en"]["email"]["subject"] = "From the north".into();
    let version =
        format!("/templates/notice/versions/{}", north.post("/templates/notice/versions", own).await.ok()["version"]);
    assert!(!sent(&north).await.contains("From the north"), "a draft changes nothing");
    north.post(&format!("{version}/submit"), json!({})).await.ok();
    belfry.key_of("north", Scope::Admin).await.post(&format!("{version}/approve"), json!({})).await.ok();
    north.put("/brand", json!({"name": "North", "colour": "#445566"})).await.ok();
    let (theirs, ours) = (sent(&north).await, sent(&belfry).await);
    assert!(
        theirs.contains("From the north") && theirs.contains("#445566") && !theirs.contains("Platform"),
        "{theirs}"
    );
    assert!(!ours.contains("north") && ours.contains("#112233"), "{ours}");
}

async fn mail_goes_through_a_lent_provider_under_its_own_name(database: Database) {
    let belfry = Belfry::start(database).await;
    let (north, server) =
        (belfry.organisation("north", "North School").await, belfry.mail_server("main", json!({})).await);
    let send = async || {
        let event = north.accept(certificate(json!([mailbox(1)]))).await;
        belfry.drain().await;
        north.state(&event, "email").await
    };
    assert_eq!(send().await, "skipped not_configured");

    belfry.put("/providers/main", json!({"kind": "smtp", "settings": server.settings(), "shared": true})).await.ok();
    belfry.post("/bounces", json!({"email": mailbox(1)["email"]})).await.ok();
    assert_eq!(send().await, "sent", "a suppression belongs to one organisation");
    north
        .put("/brand", json!({"name": "N", "sender_name": "North Office", "reply_to": "office@north.example"}))
        .await
        .ok();
    send().await;
    let headers = Vec::from_iter(server.received().iter().map(|mail| [mail.header("From"), mail.header("Reply-To")]));
    let expected = json!([
        ["\"North School\" <no-reply@example.com>", null],
        ["\"North Office\" <no-reply@example.com>", "<office@north.example>"]
    ]);
    assert_eq!(json!(headers), expected);
    assert!(!north.get("/providers").await.ok().to_string().contains("127.0.0.1"));

    let own = north.mail_server("main", json!({})).await;
    send().await;
    assert_eq!((own.count(), server.count()), (1, 2));
    let lending = json!({"kind": "smtp", "settings": own.settings(), "shared": true});
    assert_eq!(north.put("/providers/main", lending).await.faults(), ["/shared"]);
}

async fn its_own_provider_cannot_point_at_a_private_address(database: Database) {
    let belfry = Belfry::start(database).await;
    let (north, server) = (belfry.organisation("north", "North").await, MailServer::start().await);
    let by_name = with(server.settings(), json!({"host": "localhost"}));
    north.put("/providers/main", json!({"kind": "smtp", "settings": by_name})).await.ok();
    let event = north.accept(certificate(json!([mailbox(1)]))).await;

    // This node allows no private network.
    let strict = engine::Config { webhook_networks: Vec::new(), ..belfry.config.clone() };
    let strict = engine::Engine::open(strict).await.unwrap();
    strict.drain().await.unwrap();
    assert_eq!(server.connections(), 0);
    assert!(north.state(&event, "email").await.starts_with("queued"));

    let caller = strict.authenticate(engine::Credential::Bearer(&north.bearer), None, None).await.unwrap();
    let request = domain::Loose::parse(json!({"kind": "smtp", "settings": server.settings()}));
    let refusal = strict.of(&caller).save_provider(&caller, &"other".parse().unwrap(), request).await.err().unwrap();
    assert_eq!(refusal.faults[0].pointer, "/settings/host");
}

async fn a_quota_holds_only_its_own_messages_and_usage_counts_them(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let sms = belfry.aliyun(json!({"shared": true})).await;
    let (north, south) = (belfry.organisation("north", "=North").await, belfry.organisation("south", "South").await);
    let limited = json!({"name": "=North", "time_zone": "Asia/Shanghai", "daily_quotas": {"sms": 2}});
    belfry.put("/organisations/north", limited).await.ok();
    let event = with(notice("sms", (1..=3).map(reachable).collect()), json!({"variables": {"what": "Algebra"}}));
    let (held, free) = (north.accept(event.clone()).await, south.accept(event).await);
    belfry.drain().await;
    assert_eq!(north.states(&held).await, json!({"sent": 2, "queued rate_limited": 1}));
    assert_eq!(south.states(&free).await, json!({"sent": 3}));
    assert_eq!((north.open_alerts().await, south.open_alerts().await), (vec!["quota_low".to_owned()], vec![]));

    belfry.after("239m").await;
    assert_eq!(sms.count(), 5);
    belfry.after("1m").await;
    assert_eq!(sms.count(), 6);

    belfry.put("/organisations/south", json!({"time_zone": "UTC", "daily_quotas": {"sms": 4}})).await.ok();
    let late = south.accept(notice("sms", json!([1, 2]))).await;
    belfry.drain().await;
    assert_eq!(south.states(&late).await, json!({"sent": 1, "queued rate_limited": 1}));

    let usage =
        async |query: &str| north.get(&format!("/organisations/north/usage?{query}")).await.ok()["channels"].take();
    assert_eq!(usage("").await["sms"], json!({"sent": 3, "parts": 3, "lent": 3, "lent_parts": 3, "sandbox": 0}));
    assert_eq!(usage("from=2027-01-10&to=2027-01-10").await["sms"]["sent"], 2);
    assert_eq!(usage("from=2027-02-01").await["sms"]["sent"], 0);
    let rows = |csv: Value| {
        Vec::from_iter(csv.as_str().unwrap().lines().filter(|row| row.contains(",sms,")).map(String::from))
    };
    assert_eq!(
        rows(north.get("/usage.csv").await.ok()),
        ["north,'=North,false,2026-12-31T16:00:00Z,2027-01-31T16:00:00Z,sms,3,3,3,3,0"]
    );
    assert_eq!(rows(belfry.get("/usage.csv").await.ok()).len(), 3);
}

async fn a_suspension_refuses_events_and_holds_what_waits(database: Database) {
    let belfry = Belfry::start(database).await;
    let (north, server) =
        (belfry.organisation("north", "North").await, belfry.mail_server("main", json!({"shared": true})).await);
    let suspend = async |key: &str, suspended| {
        belfry.put(&format!("/organisations/{key}"), json!({"name": "N", "suspended": suspended})).await
    };
    let event = north.accept(certificate(json!([mailbox(1)]))).await;
    suspend("north", true).await.ok();
    assert!(north.post("/events", certificate(json!([2]))).await.expect(403).to_string().contains("suspended"));
    belfry.drain().await;
    assert_eq!((north.state(&event, "email").await.as_str(), server.count()), ("queued paused", 0));
    suspend("north", false).await.ok();
    belfry.drain().await;
    assert_eq!(server.count(), 1);
    assert_eq!(suspend("default", true).await.faults(), ["/suspended"]);
}

async fn a_broadcast_and_an_outage_hold_up_no_other(database: Database) {
    let belfry = Belfry::start(database).await;
    let lent = belfry.mail_server("main", json!({"shared": true, "concurrency": 2})).await;
    let [large, small, stalled] = ["large", "small", "stalled"].map(async |key| belfry.organisation(key, key).await);
    let (large, small, stalled) = (large.await, small.await, stalled.await);
    let own = stalled.mail_server("own", json!({})).await;
    own.stall_at(Stage::Message);
    stalled.accept(certificate((1..=20).map(mailbox).collect())).await;
    large.accept(certificate((1..=200).map(mailbox).collect())).await;
    belfry.clock.advance("1s");
    small.accept(certificate((1..=5).map(mailbox).collect())).await;

    let draining = crate::harness::drain_aside(&belfry.engine);
    lent.wait_for(205).await;
    own.release();
    draining.await.unwrap();
    let last = lent.received().iter().rposition(|mail| mail.header("From").unwrap().contains("small"));
    assert!(last.unwrap() < 40, "the last of the five was mail {last:?}");
}

async fn deletion_leaves_only_the_name_and_the_usage(database: Database) {
    let belfry = Belfry::start(database).await;
    let _server = belfry.mail_server("main", json!({"shared": true})).await;
    belfry.drain().await;
    let before = belfry.database.row_counts().await;
    let north = belfry.organisation("north", "North").await;
    north
        .accept(with(
            certificate(json!([with(mailbox(1), json!({"name": "Li"}))])),
            json!({"biz_type": "a", "biz_id": 1}),
        ))
        .await;
    north.change_members(Method::PUT, "class", 1..=3).await;
    north.change_members(Method::PUT, "class", 1..=2).await;
    north.put("/deadlines/exam/1", crate::harness::exam("2027-01-11T08:00:00Z")).await.ok();
    north.put("/deadlines/exam/1/recipients/2", json!({"done": true})).await.ok();
    north.post("/bounces", json!({"email": "gone@example.com"})).await.ok();
    north.post("/templates/notice/versions", notice_source("SMS_1")).await.ok();
    north.post("/events", json!({"scenario": "none"})).await.expect(422);
    north.capture("sms").await;
    let learner = north.learner("1").await;
    belfry.drain().await;

    let export = belfry.get("/organisations/north/export").await.ok();
    for part in ["learner1@example.com", "gone@example.com", "First aid", r#""type":"exception""#, r#""type":"end""#] {
        assert!(export.as_str().unwrap().contains(part), "{part}");
    }
    belfry.delete("/organisations/default").await.expect(409);
    belfry.delete("/organisations/north").await.expect(204);
    assert_eq!([north.get("/tasks").await.status, learner.get("/inbox").await.status], [401; 2]);
    belfry.drain().await;
    belfry.after("15m").await;

    let mut grown = belfry.database.row_counts().await;
    grown.retain(|table, rows| before[table] != *rows && !table.starts_with("sqlite_"));
    // On SQLite a name is overwritten, and its row stays.
    grown.remove("names");
    assert_eq!(Vec::from_iter(grown.keys()), ["audit_log", "calls", "organisations", "usage_counts"]);
    assert_eq!(belfry.database.count("names WHERE name = 'Li'").await, 0);
    assert_eq!(belfry.database.count("(SELECT org_id FROM audit_log UNION SELECT org_id FROM calls) o").await, 1);
    assert!(belfry.get("/usage.csv").await.ok().as_str().unwrap().contains("north,North,true"));
    assert_eq!(belfry.organisation("north", "New").await.get("/recipients").await.ok()["items"], json!([]));
}

async fn a_category_of_its_own_can_be_opted_out_of(database: Database) {
    let belfry = Belfry::start(database).await;
    let (north, _server) = (belfry.organisation("north", "North").await, belfry.mail_server("main", json!({})).await);
    let trips = json!({"names": {"trips": {"en": "Trips"}}});
    north.put("/categories", trips.clone()).await.ok();
    let opt_out = crate::learners::opt_out("trips", "email");
    belfry.put("/recipients/1/preferences", opt_out.clone()).await.expect(422);

    belfry.put("/categories", trips).await.ok();
    belfry.publish("notice", with(notice_source("SMS_1"), json!({"category": "trips"}))).await;
    belfry.notice_scenario("trip", json!({"channels": [{"channel": "email"}]})).await;
    belfry.prefer(1, opt_out).await;
    let event = belfry.accept(notice("trip", json!([mailbox(1), mailbox(2)]))).await;
    belfry.drain().await;
    assert_eq!(belfry.states(&event).await, json!({"sent": 1, "skipped opted_out": 1}));
    assert_eq!(belfry.put("/categories", json!({"names": {}})).await.faults(), ["/names"]);
}
