//! Reports that arrive later in the sender's mailbox, and the presets of mail services.

use serde_json::json;
use testkit::database::Database;
use testkit::imap::ImapServer;
use testkit::smtp::{Mail, MailServer};

use crate::harness::{Belfry, certificate, column, mailbox, with};

testkit::on_both_databases!(only_a_report_that_matches_a_mail_suppresses_its_address);

async fn only_a_report_that_matches_a_mail_suppresses_its_address(database: Database) {
    let (belfry, mail, imap) = (Belfry::start(database).await, MailServer::start().await, ImapServer::start().await);
    belfry.provider("main", "smtp", with(mail.settings(), json!({"imap": imap.settings()})), json!({})).await;
    let event = belfry.accept(with(certificate((1..=6).map(mailbox).collect()), json!({"channels": ["email"]}))).await;
    belfry.drain().await;
    let mut sent = mail.received();
    sent.sort_by_key(|mail| mail.to.clone());
    imap.bounce(&sent[0], &sent[0].to.to_uppercase(), "failed", "5.1.1");
    imap.bounce(&sent[1], &sent[1].to, "failed", "5.2.2");
    imap.bounce(&sent[2], &sent[2].to, "delayed", "4.4.1");
    // A reader knows the id of their own mail, and a stranger knows none.
    imap.bounce(&sent[3], &sent[4].to, "failed", "5.1.1");
    imap.bounce(
        &Mail { data: "Message-ID: <guess@example.com>\r\n\r\n".into(), ..sent[4].clone() },
        &sent[4].to,
        "failed",
        "5.1.1",
    );
    imap.report(&sent[5], "feedback-report", "Feedback-Type: abuse");
    belfry.after("1m").await;
    let suppressions = async || belfry.get("/suppressions").await.ok()["items"].take();
    assert_eq!(column(&suppressions().await, "cause").len(), 2);
    for (learner, cause) in [(1, "bounced"), (6, "complained")] {
        assert_eq!(
            belfry.get(&format!("/suppressions?email=learner{learner}@example.com")).await.ok()["items"][0]["cause"],
            cause
        );
    }
    assert_eq!(belfry.state(&event, "email").await, "failed undelivered");
    assert_eq!(belfry.states(&event).await, json!({"failed undelivered": 2, "sent": 4}));

    for id in column(&suppressions().await, "id") {
        belfry.delete(&format!("/suppressions/{id}")).await.ok();
    }
    imap.report(&sent[5], "feedback-report", "Feedback-Type: abuse");
    belfry.after("1m").await;
    assert_eq!(suppressions().await, json!([]));

    let wrong = with(imap.settings(), json!({"password": "wrong-password"}));
    belfry.provider("main", "smtp", with(mail.settings(), json!({"imap": wrong})), json!({})).await;
    assert_eq!(belfry.post("/providers/main/test", json!({})).await.ok()["works"], false);
    for _ in 0..3 {
        belfry.after("1m").await;
    }
    assert_eq!(belfry.open_alerts().await, ["provider_down"]);
}

#[tokio::test]
async fn a_preset_fills_in_only_what_is_left_out() {
    let belfry = Belfry::start(Database::sqlite().await).await;
    let request = |preset| json!({"kind": "smtp", "preset": preset, "daily_quota": 500, "settings": {"host": "127.0.0.1", "from": "a@example.com"}});
    let saved = belfry.put("/providers/main", request("microsoft365")).await.ok();
    assert_eq!(
        json!([saved["settings"]["port"], saved["concurrency"], saved["rate"], saved["daily_quota"]]),
        json!([587, 3, {"limit": 30, "per": "1m"}, 500])
    );
    assert_eq!(belfry.put("/providers/main", request("outlook")).await.faults()[0], "/preset");
}
