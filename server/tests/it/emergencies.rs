use domain::Role;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::twilio::TwilioServer;

use crate::answers::board;
use crate::families::{closure, item_link, lines};
use crate::harness::{Belfry, column, with};

testkit::on_both_databases!(
    an_emergency_passes_every_choice_but_stop_and_a_complaint,
    the_all_clear_goes_to_the_same_people_and_nothing_of_the_emergency_follows_it,
    the_drill_names_each_learner_with_no_reachable_adult_and_sends_nothing,
);

fn lockdown(groups: Value) -> Value {
    json!({"request": {"kind": "lockdown", "groups": groups}})
}

async fn an_emergency_passes_every_choice_but_stop_and_a_complaint(database: Database) {
    let ((belfry, mail), sms) = (Belfry::with_families(database).await, TwilioServer::start().await);
    belfry.provider("twilio", "twilio", sms.settings(), json!({})).await;
    for (id, phone) in [("mum", "+447400123401"), ("father", "+447400123402"), ("3", "+447400123403")] {
        belfry.put(&format!("/recipients/{id}"), json!({"phone": phone})).await.ok();
    }
    sms.fail_for("+447400123402", 21610);
    belfry.accept(closure()).await;
    belfry.drain().await;
    sms.clear_failures();
    belfry.post("/bounces", json!({"email": "aunt@example.com", "kind": "complaint"})).await.ok();
    let opt_outs = ["in_app", "email", "sms"].map(|channel| json!({"category": "system", "channel": channel}));
    let chosen = json!({"opt_outs": opt_outs, "digests": ["system"], "quiet_hours": {"from": "11:00", "to": "13:00"}});
    belfry.put("/recipients/mum/preferences", chosen).await.ok();
    let spoiled = json!({"template": "system.emergency", "priority": "bulk", "channels": [{"channel": "in_app"}], "cap": {"limit": 1, "per": "1d"}});
    belfry.scenario("system.emergency", spoiled).await;
    let (admin, warden) = (belfry.staff("admin", Role::Admin).await, belfry.staff("warden", Role::Emergency).await);
    admin.call("save-approval-threshold", json!({"typed": "1"})).await.ok();

    let (mails, texts) = (mail.count(), sms.count());
    let pressed = with(lockdown(json!([])), json!({"action_id": "one-press"}));
    let event = warden.call("send-emergency", pressed.clone()).await.ok();
    assert_eq!(warden.call("send-emergency", pressed).await.ok(), event);
    belfry.drain().await;
    assert_eq!(lines(&mail.received()[mails..]), ["father: Emergency: lockdown", "mum: Emergency: lockdown"]);
    let mut numbers = Vec::from_iter(sms.received()[texts..].iter().map(|text| text.to.clone()));
    numbers.sort();
    assert_eq!(numbers, ["+447400123401", "+447400123403"]);
    assert_eq!(belfry.learner("4").await.titles("").await[0], "Emergency: lockdown");
    assert_eq!(column(&admin.call("audit", json!({"query": []})).await.ok()["items"], "action")[0], "emergency_sent");

    belfry.browser().submit(&item_link(&mail, "father", "lockdown"), "choice=seen").await.redirect();
    assert_eq!(board(&warden, event.as_str().unwrap()).await, ["Ann Bob", "", "Cai Dan"]);
}

async fn the_all_clear_goes_to_the_same_people_and_nothing_of_the_emergency_follows_it(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let warden = belfry.staff("warden", Role::Emergency).await;
    belfry.change_members(reqwest::Method::PUT, "annex", [1]).await;
    mail.reply_for("father@example.com", "450 4.2.1 try later");
    let id = warden.call("send-emergency", lockdown(json!(["annex"]))).await.ok();
    belfry.drain().await;
    mail.clear_failures();
    belfry.change_members(reqwest::Method::PUT, "annex", [3]).await;
    warden.call("send-all-clear", json!({"id": id, "details": ""})).await.ok();
    warden.call("send-all-clear", json!({"id": id, "details": ""})).await.expect(409);
    belfry.after("1h").await;
    assert_eq!(lines(&mail.received()), ["father: All clear", "mum: All clear", "mum: Emergency: lockdown"]);
    assert!(belfry.browser().html(&item_link(&mail, "mum", "lockdown")).await.contains("this emergency is over"));
    assert!(warden.call("emergencies", json!({})).await.ok()[0]["cleared_at"].is_string());
}

async fn the_drill_names_each_learner_with_no_reachable_adult_and_sends_nothing(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    belfry.post("/bounces", json!({"email": "aunt@example.com"})).await.ok();
    belfry.post("/bounces", json!({"email": "father@example.com"})).await.ok();
    belfry.put("/recipients/5/guardians", json!({"guardians": [{"id": "gran", "phone": "+447400123401"}]})).await.ok();
    let drill = belfry.staff("office", Role::Office).await.call("drill", json!({})).await.ok();
    let gap = |gap: &Value| json!([gap["learner"]["id"], gap["guardians"][0][1]]);
    let expected =
        [json!(["3", [["email", "suppressed"]]]), json!(["4", null]), json!(["5", [["sms", "not_configured"]]])];
    assert_eq!(Vec::from_iter(drill["gaps"].as_array().unwrap().iter().map(gap)), expected);
    let sms = TwilioServer::start().await;
    belfry.provider("twilio", "twilio", sms.settings(), json!({})).await;
    belfry.put("/recipients/gran", json!({"phone": "+442079460999"})).await.ok();
    let drill = belfry.staff("warden", Role::Emergency).await.call("drill", json!({})).await.ok();
    assert_eq!(gap(&drill["gaps"][2]), json!(["5", [["sms", "unreachable"]]]));
    belfry.drain().await;
    assert_eq!((&drill["learners"], mail.count(), belfry.tasks("").await), (&json!(5), 0, json!([])));
}
