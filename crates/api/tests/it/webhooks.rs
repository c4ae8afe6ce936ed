//! Telling the platform what became of its messages.

use engine::{Config, Engine};
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::Stage;
use testkit::webhook::WebhookReceiver;

use crate::harness::{Belfry, START, certificate, column, mailbox, with};
use crate::learners::{announcement, opt_out};

testkit::on_both_databases!(
    each_topic_is_told_once_and_signed,
    a_message_is_retried_for_three_days_and_can_be_replayed,
    an_endpoint_is_heeded_but_never_followed,
    a_private_address_needs_the_setting,
    the_secret_before_signs_too_for_a_day,
);

impl Belfry {
    /// Answers the webhook `lms`'s receiver, and its secret.
    async fn webhook(&self, more: Value) -> (WebhookReceiver, String) {
        let receiver = WebhookReceiver::start().await;
        let stored = self.put("/webhooks/lms", with(json!({"url": receiver.url()}), more)).await.expect(201);
        (receiver, stored["secret"].as_str().unwrap().to_owned())
    }

    async fn latest_message(&self) -> Value {
        self.get("/webhooks/lms/messages").await.ok()["items"][0].clone()
    }
}

/// Each as `delivery.sent 1-1-email`, in order.
fn told(receiver: &WebhookReceiver) -> Vec<String> {
    let line = |body: Value| format!("{} {}", body["type"], body["data"]["delivery"]).replace('"', "");
    let mut lines = Vec::from_iter(receiver.take().iter().map(|post| line(post.json())));
    lines.sort();
    lines
}

async fn each_topic_is_told_once_and_signed(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let ((receiver, secret), mail) = (belfry.webhook(json!({})).await, belfry.mail_server("mail", json!({})).await);
    let reads = WebhookReceiver::start().await;
    belfry.put("/webhooks/reads", json!({"url": reads.url(), "topics": ["read"]})).await.ok();
    belfry.accept(with(certificate(json!([1])), json!({"biz_type": "award", "biz_id": 7}))).await;
    belfry.drain().await;
    let [post] = &receiver.take()[..] else { panic!("the inbox item alone is news") };
    let data = json!({
        "recipient": "1", "subject": "1", "choice": null, "channel": "in_app", "category": null, "delivery": "1-1-in_app", "status": "sent", "reason": null,
        "task": "1-1", "event": "1", "scenario": "certificate.issued", "biz_type": "award", "biz_id": "7", "occasion": null,
    });
    assert_eq!(post.json(), json!({"type": "delivery.sent", "timestamp": START, "data": data}));
    assert!(post.is_signed_with(&secret));
    assert_eq!(belfry.get("/webhooks/lms").await.ok()["secret"], Value::Null);

    let once = belfry.mail_scenario("once", json!({"retry": []})).await;
    mail.reply_for("learner3@example.com", "450 4.2.1 try later");
    belfry.accept(once(json!([mailbox(2), mailbox(3)]))).await;
    belfry.drain().await;
    mail.reply_at(Stage::Message, "554 5.7.1 rejected as spam");
    belfry.accept(once(json!([2]))).await;
    let learner = belfry.learner("1").await;
    for _ in 0..2 {
        learner.post("/inbox/1-1/read", json!({})).await.ok();
        belfry.prefer(1, opt_out("course", "email")).await;
    }
    belfry.drain().await;
    let expected = [
        "delivery.dead 2-2-email",
        "delivery.failed 3-1-email",
        "delivery.read 1-1-in_app",
        "delivery.sent 2-1-email",
        "recipient.unsubscribed null",
    ];
    assert_eq!(told(&receiver), expected);
    assert_eq!(told(&reads), ["delivery.read 1-1-in_app"]);

    let aliyun = belfry.aliyun(json!({})).await;
    belfry.notice_scenario("texts", json!({"channels": [{"channel": "sms"}]})).await;
    belfry.accept(crate::vendors::notice("texts", json!([crate::vendors::reachable(4)]))).await;
    belfry.drain().await;
    belfry.call_back("aliyun", &aliyun.receipt(&aliyun.received()[0], true)).await.ok();
    belfry.drain().await;
    assert_eq!(told(&receiver), ["delivery.delivered 4-1-sms", "delivery.sent 4-1-sms"]);
}

async fn a_message_is_retried_for_three_days_and_can_be_replayed(database: Database) {
    let belfry = Belfry::start(database).await;
    let (receiver, _) = belfry.webhook(json!({})).await;
    receiver.answer_with(500, &[]);
    belfry.accept(announcement("News", json!([1]))).await;
    belfry.drain().await;
    belfry.after("4s").await;
    let first = receiver.take().remove(0);
    assert_eq!(belfry.latest_message().await["error"], "The endpoint responded with HTTP 500.");
    for wait in ["2s", "6m", "34m", "3h", "6h", "12h", "16h", "23h", "27h"] {
        assert_eq!(belfry.latest_message().await["status"], "queued", "{wait}");
        belfry.after(wait).await;
        let [again] = &receiver.take()[..] else { panic!("one attempt after {wait}") };
        assert_eq!((again.id(), again.json()), (first.id(), first.json()));
    }
    let dead = belfry.get("/webhooks/lms/messages?status=dead").await.ok();
    assert_eq!(column(&dead["items"], "id"), ["1"]);
    assert_eq!(belfry.get("/webhooks/lms").await.ok()["dead"], 1);

    receiver.answer_with(204, &[]);
    assert_eq!(belfry.post("/webhooks/lms/replay", json!({})).await.ok()["replayed"], 1);
    belfry.drain().await;
    belfry.post("/webhooks/lms/messages/1/replay", json!({})).await.expect(202);
    belfry.post("/webhooks/lms/messages/2/replay", json!({})).await.expect(404);
    belfry.drain().await;
    assert_eq!(Vec::from_iter(receiver.take().iter().map(|post| post.id())), [first.id(); 2]);
    let sent = belfry.latest_message().await;
    assert_eq!([&sent["status"], &sent["attempts"], &sent["error"]], [&json!("sent"), &json!(12), &Value::Null]);
    belfry.after("27d").await;
    assert_eq!(belfry.latest_message().await, Value::Null);
}

async fn an_endpoint_is_heeded_but_never_followed(database: Database) {
    let belfry = Belfry::start(database).await;
    let ((receiver, _), elsewhere) = (belfry.webhook(json!({})).await, WebhookReceiver::start().await);
    receiver.answer_with(307, &[("location", &elsewhere.url())]);
    belfry.accept(announcement("News", json!([1]))).await;
    belfry.drain().await;
    assert!(belfry.latest_message().await["error"].as_str().unwrap().contains("not followed"));
    assert!(elsewhere.take().is_empty());

    receiver.answer_with(429, &[("retry-after", "3600")]);
    belfry.after("6s").await;
    assert_eq!(belfry.latest_message().await["next_attempt_at"], "2027-01-10T13:00:06Z");
    receiver.answer_with(410, &[]);
    belfry.after("1h").await;
    assert_eq!(belfry.get("/webhooks/lms").await.ok()["enabled"], false);
    belfry.accept(announcement("More", json!([1]))).await;
    belfry.after("1d").await;
    assert_eq!(receiver.take().len(), 3);
    assert_eq!(belfry.latest_message().await["status"], "dead");

    belfry.delete("/webhooks/lms").await.expect(204);
    belfry.webhook(json!({})).await;
    assert_eq!(belfry.latest_message().await, Value::Null);
}

async fn a_private_address_needs_the_setting(database: Database) {
    let belfry = Belfry::start(database).await;
    let (receiver, _) = belfry.webhook(json!({})).await;
    belfry.put("/webhooks/named", json!({"url": receiver.url().replace("127.0.0.1", "localhost")})).await.ok();
    let strict = Engine::open(Config { webhook_networks: Vec::new(), ..belfry.config.clone() }).await.unwrap();
    let caller = strict.command_line();
    for name in ["lms", "named"] {
        let refusal = strict.test_webhook(&caller, &name.parse().unwrap()).await.unwrap().error.unwrap();
        assert!(refusal.contains("BELFRY_WEBHOOK_NETWORKS"), "{refusal}");
        assert!(receiver.take().is_empty());
        assert_eq!(belfry.post(&format!("/webhooks/{name}/test"), json!({})).await.ok()["works"], true);
        assert_eq!(told(&receiver), ["webhook.test null"]);
    }
    let request = domain::Loose::parse(json!({"url": receiver.url()}));
    assert_eq!(strict.add_webhook(&caller, "new", request).await.unwrap_err().faults[0].pointer, "/url");
    let faulty = json!({"url": "ftp://example.com", "topics": [], "secret": "whsec_c2hvcnQ="});
    assert_eq!(belfry.put("/webhooks/new", faulty).await.faults(), ["/url", "/secret", "/topics"]);
}

async fn the_secret_before_signs_too_for_a_day(database: Database) {
    let belfry = Belfry::start(database).await;
    let (receiver, old) = belfry.webhook(json!({"topics": ["read"], "enabled": false})).await;
    let renewed = belfry.put("/webhooks/lms", json!({"url": receiver.url(), "renew_secret": true})).await.expect(200);
    assert_eq!([&renewed["topics"], &renewed["enabled"]], [&json!(["read"]), &json!(false)]);
    assert_eq!(belfry.put("/webhooks/lms", json!({"url": receiver.url()})).await.ok()["secret"], Value::Null);
    for (wait, signers) in [("23h", [true, true]), ("1h", [false, true])] {
        belfry.clock.advance(wait);
        belfry.post("/webhooks/lms/test", json!({})).await.ok();
        let post = receiver.take().remove(0);
        assert_eq!([&*old, renewed["secret"].as_str().unwrap()].map(|secret| post.is_signed_with(secret)), signers);
    }
}
