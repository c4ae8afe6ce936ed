//! A refusal stops only what it is about.

use std::time::Duration;

use domain::provider::AlertTargetKind;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::Stage::{self, Data, Message, RcptTo};
use testkit::twilio::TwilioServer;

use crate::harness::{Belfry, drain_aside, with};
use crate::vendors::{notice, reachable};

testkit::on_both_databases!(
    mail_waits_with_an_alert_while_the_account_is_refused,
    mail_fails_over_while_the_account_is_refused,
    an_unknown_refusal_of_a_few_is_their_own,
    a_mailbox_that_gets_mail_too_fast_waits_and_is_not_suppressed,
    a_limit_on_connections_slows_it_down_and_spends_no_retry,
    a_late_answer_to_the_final_dot_gives_one_copy,
    a_server_that_is_slow_after_the_final_dot_is_passed_over,
    one_countrys_refusal_holds_up_no_other,
    the_second_vendor_sends_where_the_first_cannot_reach,
    mail_waits_for_the_provider_that_replaces_a_deleted_one,
);

/// Each with the outcome that it gives. The last ones are in no table.
pub const ACCOUNT_REFUSALS: [(Stage, &str, &str); 26] = [
    (Message, "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", "quota_spent"),
    (Message, "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException", "provider_misconfigured"),
    (Message, "554 5.2.252 SendAsDenied", "provider_misconfigured"),
    (Message, "554 5.2.0 STOREDRV.Submission.Exception:SendAsDeniedException", "provider_misconfigured"),
    (Message, "554 5.2.0 STOREDRV.Submission.Exception:OutboundSpamException", "provider_misconfigured"),
    (RcptTo, "505 the total of RCPTs is achieved the maximum threshold", "throttled"),
    (RcptTo, "550 Connection frequency limited", "throttled"),
    (Message, "550 Sender frequency limited", "throttled"),
    (Data, "554 5.5.0 MI:STC", "quota_spent"),
    (Message, "554 Message rejected: Email address is not verified", "provider_misconfigured"),
    (Message, "554 Access denied: User", "provider_misconfigured"),
    (Message, "554 Message rejected: Sending paused for this account", "provider_misconfigured"),
    (Data, "550 5.7.1 Daily SMTP relay limit exceeded for customer", "quota_spent"),
    (RcptTo, "554 5.7.1 <a@b>: Recipient address rejected: Access denied", "provider_misconfigured"),
    (RcptTo, "454 4.7.1 <a@b>: Relay access denied", "provider_misconfigured"),
    (Message, "432 4.3.2 Concurrent connections limit exceeded", "throttled"),
    (Message, "454 Throttling failure: Maximum sending rate exceeded", "throttled"),
    (Message, "454 Throttling failure: Daily message quota exceeded", "quota_spent"),
    (RcptTo, "421 4.3.2 Service not available", "temporary"),
    (
        RcptTo,
        "550-Verification failed\r\n550-Unrouteable address\r\n550 Sender verify failed",
        "provider_misconfigured",
    ),
    (RcptTo, "550 5.1.1 Mailbox no-reply@example.com does not exist", "provider_misconfigured"),
    (Message, "550 5.2.1 Your account has been disabled", "content_refused"),
    (Message, "554 5.7.1 Your account is suspended for sending spam", "content_refused"),
    (RcptTo, "550 Tenant is over budget", "unreachable"),
    (RcptTo, "451 4.7.9 Tenant is under review", "temporary"),
    (Message, "554 5.2.99 Tenant is over budget", "content_refused"),
];

pub const TOO_FAST: &str =
    "550 5.2.1 The user you are trying to contact is receiving mail at a rate that prevents delivery";

fn mail(count: u32) -> Value {
    notice("email", (1..=count).map(reachable).collect())
}

async fn mail_waits_with_an_alert_while_the_account_is_refused(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.mail_server("main", json!({})).await;
    for (stage, reply, outcome) in ACCOUNT_REFUSALS {
        server.reply_at(stage, reply);
        let event = belfry.accept(mail(12)).await;
        // Longer than the scenario's retries last.
        for wait in ["0s", "1m", "5m", "1h", "1h", "1m"] {
            belfry.after(wait).await;
        }
        let health = belfry.health("main").await;
        assert_eq!(belfry.tasks_that(&event, "pending").await, 12, "{reply}");
        assert!(health["state"] != "healthy" && health["last_error"]["outcome"] == outcome, "{reply}: {health}");
        assert_eq!(belfry.open_alerts().await.len(), 1, "{reply}");

        server.clear_failures();
        belfry.after("16m").await;
        belfry.after("1m").await;
        assert_eq!(belfry.states(&event).await, json!({"sent": 12}), "{reply}");
        assert_eq!(belfry.open_alerts().await, [""; 0], "{reply}");
    }
    assert_eq!(server.count(), 12 * ACCOUNT_REFUSALS.len());
}

async fn mail_fails_over_while_the_account_is_refused(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let second = belfry.mail_server("second", json!({"order": 2})).await;
    for (stage, reply, _) in ACCOUNT_REFUSALS {
        let first = belfry.mail_server("first", json!({})).await;
        first.reply_at(stage, reply);
        let event = belfry.accept(mail(12)).await;
        belfry.drain().await;
        assert_eq!(belfry.states(&event).await, json!({"sent": 12}), "{reply}");
    }
    assert_eq!(second.count(), 12 * ACCOUNT_REFUSALS.len());
}

async fn an_unknown_refusal_of_a_few_is_their_own(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    // One at a time, because a provider is rightly shown as failing if a refusal is its last reply.
    let server = belfry.mail_server("main", json!({"concurrency": 1})).await;
    // The first ones are neighbours, and so look like an outage for a while.
    for id in (1..=10).chain([30, 50]) {
        server.reply_for(&format!("learner{id}@example.com"), "550 Not this one");
    }
    let event = belfry.accept(mail(60)).await;
    for _ in 0..20 {
        belfry.after("2m").await;
    }
    assert_eq!(belfry.states(&event).await, json!({"sent": 48, "failed unreachable": 12}));
    assert_eq!(belfry.tasks("dead_letter=true").await.as_array().unwrap().len(), 12);
    assert_eq!(belfry.health("main").await["state"], "healthy");
}

async fn a_mailbox_that_gets_mail_too_fast_waits_and_is_not_suppressed(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.mail_server("main", json!({})).await;
    server.reply_for("learner1@example.com", TOO_FAST);
    let event = belfry.accept(mail(3)).await;
    belfry.drain().await;
    assert_eq!(belfry.states(&event).await, json!({"sent": 2, "queued rate_limited": 1}));
    server.clear_failures();
    belfry.after("2m").await;
    assert_eq!(belfry.outcomes(&event, "email").await, ["recipient_throttled", "sent"]);
    assert_eq!(belfry.get("/suppressions").await.ok()["items"], json!([]));
}

async fn a_limit_on_connections_slows_it_down_and_spends_no_retry(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.mail_server("main", json!({})).await;
    belfry.notice_scenario("email", json!({"channels": [{"channel": "email"}], "retry": []})).await;
    server.take_at_once(3);
    server.delay_each(Duration::from_millis(20));
    let event = belfry.accept(mail(100)).await;
    // One pause takes it from eight connections to four, and the next to two.
    for wait in ["0s", "5s", "5s"] {
        belfry.after(wait).await;
    }
    assert_eq!((belfry.states(&event).await, server.count()), (json!({"sent": 100}), 100));
    assert_eq!(belfry.open_alerts().await, [""; 0]);
}

async fn a_late_answer_to_the_final_dot_gives_one_copy(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let server = belfry.mail_server("main", json!({"timeout": "1s"})).await;
    server.delay_each(Duration::from_millis(1_500));
    let event = belfry.accept(mail(1)).await;
    belfry.drain().await;
    belfry.after("10m").await;
    assert_eq!((belfry.outcomes(&event, "email").await, server.count()), (vec!["sent".to_owned()], 1));
}

async fn a_server_that_is_slow_after_the_final_dot_is_passed_over(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let first = belfry.mail_server("first", json!({"timeout": "1s", "concurrency": 2})).await;
    let second = belfry.mail_server("second", json!({"order": 2})).await;
    first.stall_at(Message);
    let event = belfry.accept(mail(10)).await;
    let draining = drain_aside(&belfry.engine);
    second.wait_for(8).await;
    first.release();
    draining.await.unwrap();
    assert_eq!((belfry.states(&event).await, first.count(), second.count()), (json!({"sent": 10}), 2, 8));
}

async fn one_countrys_refusal_holds_up_no_other(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let text = async |id: u32, phone: &str| {
        let event = belfry.accept(notice("sms", json!([{"id": id, "phone": phone}]))).await;
        belfry.drain().await;
        event
    };
    let tencent = belfry.tencent(json!({})).await;
    tencent.fail_for("+85291234567", "LimitExceeded.AppCountryOrRegionDailyLimit");
    let (abroad, home) = (text(1, "+85291234567").await, text(2, "+8613800000002").await);
    assert_eq!([belfry.state(&abroad, "sms").await, belfry.state(&home, "sms").await], ["queued rate_limited", "sent"]);
    assert_eq!(belfry.open_alerts().await, ["quota_low"]);
    tencent.clear_failures();
    belfry.after("10m").await;
    assert_eq!(belfry.state(&abroad, "sms").await, "sent");

    let twilio = TwilioServer::start().await;
    belfry.delete("/providers/tencent").await.expect(204);
    belfry.provider("twilio", "twilio", twilio.settings(), json!({})).await;
    twilio.fail_for("+989123456789", 21408);
    let (abroad, home) = (text(3, "+989123456789").await, text(4, "+12025550123").await);
    assert_eq!([belfry.state(&abroad, "sms").await, belfry.state(&home, "sms").await], ["queued retry", "sent"]);
    assert_eq!(belfry.health("twilio").await["state"], "healthy");
}

async fn the_second_vendor_sends_where_the_first_cannot_reach(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (tencent, twilio) = (belfry.tencent(json!({})).await, TwilioServer::start().await);
    tencent.fail_with("UnsupportedOperation.ChineseMainlandTemplateToGlobalPhone");
    let to_britain = notice("sms", json!([{"id": 1, "phone": "+447400123456"}]));
    let alone = belfry.accept(to_britain.clone()).await;
    belfry.drain().await;
    assert_eq!(belfry.state(&alone, "sms").await, "failed unreachable");
    assert_eq!(belfry.open_alerts().await, ["dead_letters"]);

    belfry.provider("twilio", "twilio", twilio.settings(), json!({"order": 2})).await;
    let event = belfry.accept(to_britain).await;
    belfry.drain().await;
    assert_eq!(belfry.outcomes(&event, "sms").await, ["unreachable", "sent"]);
}

async fn mail_waits_for_the_provider_that_replaces_a_deleted_one(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (old, robot) = (belfry.mail_server("old", json!({})).await, belfry.robot(AlertTargetKind::Slack).await);
    old.reply_once_at(Message, "552 5.3.4 Too large");
    let dead = belfry.accept(mail(1)).await;
    belfry.drain().await;
    old.go_down().await;
    let waiting = belfry.accept(mail(10)).await;
    let scheduled = belfry.accept(with(mail(1), json!({"send_at": "2027-01-10T12:01:00Z"}))).await;
    belfry.drain().await;

    belfry.delete("/providers/old").await.expect(204);
    belfry.post(&format!("/deliveries/{dead}-1-email/retry"), json!({})).await.expect(202);
    let new_event = belfry.accept(mail(1)).await;
    for _ in 0..3 {
        belfry.after("1m").await;
    }
    for (event, count) in [(&dead, 1), (&waiting, 10), (&scheduled, 1)] {
        assert_eq!(belfry.states(event).await, json!({"queued no_provider": count}));
    }
    assert_eq!(belfry.state(&new_event, "email").await, "skipped not_configured");
    let told = robot.texts().join("\n");
    assert!(told.contains("messages are waiting for a provider") && !told.contains("Recovered"), "{told}");

    let new = belfry.mail_server("new", json!({})).await;
    belfry.drain().await;
    assert_eq!(new.count(), 12);
}
