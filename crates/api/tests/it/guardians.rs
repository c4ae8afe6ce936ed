use serde_json::json;
use testkit::database::Database;

use crate::families::{closure, consent, guardian, lines};
use crate::harness::{Belfry, column, with};
use crate::learners::{announcement, opt_out};

testkit::on_both_databases!(
    each_guardian_has_their_own_language_preferences_and_inbox,
    a_secret_and_a_wrong_list_are_refused,
    the_history_and_the_forecast_know_of_guardians,
    an_export_shows_no_other_guardian_and_an_erasure_reaches_their_inboxes,
);

fn absence(learners: serde_json::Value) -> serde_json::Value {
    json!({"scenario": "school.absence", "recipients": learners, "variables": {"day": "Monday"}})
}

async fn each_guardian_has_their_own_language_preferences_and_inbox(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    belfry.put("/recipients/father", json!({"locale": "zh-CN"})).await.ok();
    belfry.accept(absence(json!([1, 2]))).await;
    belfry.drain().await;
    assert_eq!(
        lines(&mail.received()),
        ["father: Ann缺勤通知", "father: Bob缺勤通知", "mum: Ann is absent", "mum: Bob is absent"]
    );
    let mum = belfry.learner("mum").await;
    assert_eq!(mum.titles("subject=2").await, ["Bob is absent"]);
    assert!(mum.titles("subject=3").await.is_empty() && mum.titles("subject=nobody").await.is_empty());
    assert_eq!(belfry.learner("1").await.inbox().await, json!([]));

    belfry.put("/recipients/mum/preferences", opt_out("certificate", "email")).await.ok();
    belfry.accept(with(crate::harness::certificate(json!([1])), json!({"deliver_to": "guardians"}))).await;
    belfry.drain().await;
    assert_eq!(Vec::from_iter(mail.received()[4..].iter().map(|mail| &*mail.to)), ["father@example.com"]);

    // Guardians are not learners.
    let everyone = belfry.accept(with(announcement("News", json!([])), json!({"everyone": true}))).await;
    belfry.drain().await;
    assert_eq!(belfry.event(&everyone).await["tasks"]["total"], 4);
}

async fn a_secret_and_a_wrong_list_are_refused(database: Database) {
    let (belfry, _mail) = Belfry::with_families(database).await;
    let code = json!({"scenario": "account.verification_code", "recipients": [1], "variables": {"code": "1"}, "deliver_to": "both"});
    assert_eq!(belfry.post("/events", code).await.faults(), ["/deliver_to"]);
    let scenario =
        json!({"template": "account.verification_code", "deliver_to": "guardians", "channels": [{"channel": "email"}]});
    assert_eq!(belfry.put("/scenarios/codes", scenario).await.faults(), ["/deliver_to"]);
    let list = json!({"guardians": [{"id": "1"}, guardian("mum"), {"id": "mum", "email": "nonsense"}]});
    assert_eq!(
        belfry.put("/recipients/1/guardians", list).await.faults(),
        ["/guardians/0/id", "/guardians/2/id", "/guardians/2/email"]
    );
    assert_eq!(column(&belfry.get("/recipients/1/guardians").await.ok()["items"], "id").len(), 2);
}

async fn the_history_and_the_forecast_know_of_guardians(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let reach = belfry.post("/events", with(closure(), json!({"dry_run": true}))).await.ok()["reach"].take();
    assert_eq!(reach["email"], json!({"reached": 3, "expired": 0, "missed": {"no_address": 4, "combined": 2}}));
    // The learners have no address, and have never opened their inboxes.
    assert_eq!(reach["in_app"]["unopened"], 4);
    belfry.learner("1").await.inbox().await;
    assert_eq!(
        belfry.post("/events", with(closure(), json!({"dry_run": true}))).await.ok()["reach"]["in_app"]["unopened"],
        3
    );

    mail.reply_for("aunt@example.com", "550 5.1.1 no such user");
    belfry.accept(absence(json!([1, 3, 4]))).await;
    belfry.drain().await;
    let mut readers = column(&belfry.tasks("subject=1").await, "recipient");
    readers.sort();
    assert_eq!(readers, ["father", "mum"]);
    let summary = async |id| belfry.get(&format!("/explain?recipient={id}")).await.ok()["summary"].to_string();
    assert!(summary(3).await.contains("For the guardian AUNT:"), "{}", summary(3).await);
    assert!(summary(4).await.contains("has no guardian on record"), "{}", summary(4).await);
}

async fn an_export_shows_no_other_guardian_and_an_erasure_reaches_their_inboxes(database: Database) {
    let (belfry, _mail) = Belfry::with_families(database).await;
    let event = belfry.accept(consent(json!({}))).await;
    belfry.accept(closure()).await;
    belfry.drain().await;
    belfry.answer_for("father", 1, json!({"choice": "no"})).await;
    let mum = belfry.learner("mum").await;
    for item in mum.inbox().await.as_array().unwrap().iter().filter(|item| item["question"].is_object()) {
        mum.post(&format!("/inbox/{}/answer", item["id"].as_str().unwrap()), json!({"choice": "yes"})).await.ok();
    }
    let export = belfry.get("/recipients/mum/export").await.ok();
    assert_eq!(
        (column(&export["learners"], "name"), column(&export["answers"], "choice").len()),
        (vec!["Ann".into(), "Bob".into()], 2)
    );
    assert!(!export.to_string().to_lowercase().contains("father"), "{export}");

    belfry.delete("/recipients/1").await.ok();
    belfry.drain().await;
    assert_eq!(mum.titles("").await, ["Zoo: consent for Bob", "Closed today"]);
    let left = [belfry.get("/recipients/mum/export").await.ok(), mum.inbox().await, belfry.answers(&event).await];
    assert!(!json!(left).to_string().replace("Announcement", "").contains("Ann"), "{left:?}");
    belfry.delete("/recipients/mum").await.ok();
    assert_eq!(column(&belfry.get("/recipients/2/guardians").await.ok()["items"], "id"), ["father"]);
    assert_eq!(belfry.answers(&event).await["items"], json!([]));
}
