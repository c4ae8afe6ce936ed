use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::{MailServer, Stage};

use crate::harness::{Belfry, answer, certificate, drain_aside, exam_reminder, mailbox, with};
use crate::learners::unsubscribe_path;

testkit::on_both_databases!(
    a_days_mail_comes_as_one_without_what_was_read_or_withdrawn,
    a_digest_is_never_empty_and_holds_nothing_that_cannot_wait,
    a_digest_is_gathered_again_for_each_try,
    those_in_a_digest_end_as_it_does,
    a_digest_that_bounces_fails_all_that_it_carried,
    a_day_has_one_digest_when_the_clocks_or_the_hour_change,
    turning_the_digest_off_releases_what_waits,
    two_nodes_send_each_learner_one_digest,
);

/// Learner 1 takes certificates in a digest at 18:00, which is six hours away.
async fn start(database: Database) -> (Belfry, MailServer) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({})).await;
    belfry.prefer(1, json!({"digests": ["certificate"]})).await;
    (belfry, server)
}

fn named(name: &str) -> Value {
    let variables = json!({"certificate_name": name, "url": "https://learn.example.com/c?a=1&b=2"});
    with(certificate(json!([mailbox(1)])), json!({"variables": variables}))
}

async fn earn<const N: usize>(belfry: &Belfry, names: [&str; N]) -> [String; N] {
    let mut events = Vec::new();
    for name in names {
        events.push(belfry.accept(named(name)).await);
    }
    events.try_into().unwrap()
}

/// The certificates that each digest lists.
fn listed(server: &MailServer) -> Vec<String> {
    let names = |text: String| {
        Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("* Your certificate is ready: "))).join(" ")
    };
    server.received().iter().map(|mail| names(mail.text())).collect()
}

async fn a_days_mail_comes_as_one_without_what_was_read_or_withdrawn(database: Database) {
    let (belfry, server) = start(database).await;
    let [read, first, withdrawn, second] = earn(&belfry, ["Read", "<b>A</b>", "Withdrawn", "B"]).await;
    let mail_only = belfry.mail_scenario("by.mail", json!({})).await;
    belfry.accept(mail_only(json!([1]))).await;
    belfry.learner("1").await.post(&format!("/inbox/{read}-1/read"), json!({})).await.ok();
    belfry.post(&format!("/events/{withdrawn}/cancel"), json!({"withdraw": true})).await.ok();
    belfry.after("359m").await;
    assert_eq!(belfry.state(&first, "email").await, "queued digest");
    assert_eq!(belfry.delivery(&first, "email").await["next_attempt_at"], "2027-01-10T18:00:00Z");

    belfry.after("1m").await;
    assert_eq!(listed(&server), ["<b>A</b> B First aid"]);
    let mail = &server.received()[0];
    assert_eq!(mail.subject(), "Your daily summary from Belfry: 3 messages");
    assert!(mail.html().contains("&lt;b&gt;A") && mail.html().contains("c?a=1&amp;b=2"), "{}", mail.html());
    for event in [&first, &second] {
        let delivery = belfry.delivery(event, "email").await;
        assert_eq!(json!([delivery["status"], delivery["digest"]]), json!(["sent", format!("{first}-1-email")]));
        assert_eq!(belfry.event(event).await["tasks"]["succeeded"], 1);
    }
    assert_eq!(belfry.state(&read, "email").await, "skipped not_needed");
    assert_eq!(belfry.delivery(&read, "email").await["digest"], json!(null));

    let [next] = earn(&belfry, ["Next"]).await;
    answer(belfry.page(Method::POST, &unsubscribe_path(&belfry, mail))).await.ok();
    belfry.after("24h").await;
    assert_eq!(belfry.state(&next, "email").await, "skipped opted_out");
}

async fn a_digest_is_never_empty_and_holds_nothing_that_cannot_wait(database: Database) {
    let (belfry, server) = start(database).await;
    belfry.prefer(1, json!({"digests": ["certificate", "exam"]})).await;
    earn(&belfry, ["A", "B"]).await;
    let urgent = belfry.mail_scenario("urgent", json!({"priority": "urgent"})).await;
    let soon_over = with(named("C"), json!({"expires_at": "2027-01-10T17:00:00Z"}));
    for event in [urgent(json!([1])), soon_over, exam_reminder(json!([1]))] {
        belfry.accept(event).await;
    }
    belfry.drain().await;
    assert_eq!(listed(&server), [""; 3]);
    belfry.learner("1").await.post("/inbox/read-all", json!({})).await.ok();
    belfry.after("6h").await;
    belfry.after("24h").await;
    assert_eq!(server.count(), 3);
}

async fn a_digest_is_gathered_again_for_each_try(database: Database) {
    let (belfry, server) = start(database).await;
    let [carrier, read, heir, last] = earn(&belfry, ["A", "B", "C", "D"]).await;
    server.reply_at(Stage::RcptTo, "451 4.3.0 Try again later");
    belfry.after("6h").await;
    assert_eq!(
        [belfry.state(&carrier, "email").await, belfry.state(&last, "email").await],
        ["queued retry", "queued digest"]
    );
    belfry.learner("1").await.post(&format!("/inbox/{read}-1/read"), json!({})).await.ok();
    belfry.after("2m").await;
    assert_eq!(belfry.outcomes(&carrier, "email").await, ["temporary"; 2]);
    assert_eq!(belfry.state(&read, "email").await, "skipped not_needed");

    server.clear_failures();
    belfry.post(&format!("/events/{carrier}/cancel"), json!({"withdraw": true})).await.ok();
    belfry.after("10m").await;
    assert_eq!(listed(&server), ["C D"]);
    assert_eq!(belfry.delivery(&last, "email").await["digest"], format!("{heir}-1-email"));
    assert_eq!(belfry.state(&last, "email").await, "sent");
}

async fn those_in_a_digest_end_as_it_does(database: Database) {
    let (belfry, server) = start(database).await;
    let once = belfry.mail_scenario("once", json!({"retry": []})).await;
    let events = [belfry.accept(once(json!([mailbox(1)]))).await, belfry.accept(named("B")).await];
    server.reply_at(Stage::RcptTo, "451 4.3.0 Try again later");
    belfry.after("6h").await;
    for event in events {
        assert_eq!(belfry.state(&event, "email").await, "dead");
    }
}

async fn a_digest_that_bounces_fails_all_that_it_carried(database: Database) {
    let (belfry, _server) = start(database).await;
    let bounce = async |carrier: &str| {
        let attempts = belfry.delivery(carrier, "email").await["attempts"].take();
        let id = &attempts.as_array().unwrap().last().unwrap()["provider_message_id"];
        let bounce = json!({"email": mailbox(1)["email"], "kind": "soft", "provider_message_id": id});
        belfry.post("/bounces", bounce).await.ok();
        belfry.drain().await;
        assert_eq!(belfry.state(carrier, "email").await, "failed undelivered");
    };
    let [carrier, read, member] = earn(&belfry, ["A", "Read", "B"]).await;
    belfry.learner("1").await.post(&format!("/inbox/{read}-1/read"), json!({})).await.ok();
    belfry.after("6h").await;
    bounce(&carrier).await;
    assert_eq!(belfry.state(&member, "email").await, "failed undelivered");
    assert_eq!(belfry.event(&member).await["tasks"]["partial"], 1);
    assert_eq!(belfry.state(&read, "email").await, "skipped not_needed");

    let [carrier, member] = earn(&belfry, ["C", "D"]).await;
    belfry.after("24h").await;
    belfry.post(&format!("/deliveries/{carrier}-1-email/retry"), json!({})).await.expect(202);
    belfry.drain().await;
    bounce(&carrier).await;
    assert_eq!(belfry.state(&member, "email").await, "sent", "only the mail that was sent alone has bounced");
}

async fn a_day_has_one_digest_when_the_clocks_or_the_hour_change(database: Database) {
    let (belfry, server) = start(database).await;
    belfry.prefer(1, json!({"time_zone": "Europe/London", "digest_at": "01:30"})).await;
    // From midnight UTC: on 28 March there is no 01:30, and on 31 October there are two.
    for (wait, sent_after_half_hours) in [("1836h", 3), ("5203h", 1)] {
        belfry.after(wait).await;
        let before = server.count();
        for half_hours in 1..=10 {
            earn(&belfry, ["A"]).await;
            belfry.after("30m").await;
            assert_eq!(
                server.count() - before,
                usize::from(half_hours >= sent_after_half_hours),
                "{}",
                belfry.clock.now()
            );
        }
    }

    let before = server.count();
    belfry.prefer(1, json!({"digest_at": "09:00"})).await;
    belfry.after("12h").await;
    assert_eq!(server.count(), before);
    belfry.after("16h").await;
    assert_eq!(listed(&server)[before..], [["A"; 9].join(" ")]);
}

async fn turning_the_digest_off_releases_what_waits(database: Database) {
    let (belfry, server) = start(database).await;
    let [event, _] = earn(&belfry, ["A", "B"]).await;
    belfry.prefer(1, json!({"digests": []})).await;
    belfry.drain().await;
    assert_eq!(listed(&server), [""; 2]);
    assert_eq!(belfry.delivery(&event, "email").await["digest"], json!(null));
}

async fn two_nodes_send_each_learner_one_digest(database: Database) {
    let (belfry, server) = start(database).await;
    for id in 1..=30 {
        belfry.prefer(id, json!({"digests": ["certificate"]})).await;
    }
    for _ in 0..3 {
        belfry.accept(certificate((1..=30).map(mailbox).collect())).await;
    }
    let other = belfry.node_ahead("6h").await;
    belfry.clock.advance("6h");
    let (one, two) = tokio::join!(drain_aside(&belfry.engine), drain_aside(&other));
    one.and(two).unwrap();
    belfry.after("2s").await;
    assert_eq!(listed(&server), ["First aid First aid First aid"; 30]);
    assert_eq!(belfry.tasks("status=pending").await, json!([]));
}
