//! Creates a small school that uses every feature, and records the API's responses about it.

pub mod north;

use std::collections::BTreeMap;

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::smtp::MailServer;
use testkit::webhook::WebhookReceiver;

use crate::{Api, Install, email_of, items, until};

/// Each API response, by request.
pub type Readings = BTreeMap<String, Value>;

const LATER: &str = "2099-01-15T09:00:00Z";

/// Sets a long retention, so that the responses do not depend on the current date.
pub fn settled(install: Install) -> Install {
    install.with("BELFRY_RETENTION", "3650d")
}

/// Returns an `admin` key. No node is left running.
pub async fn fill(install: &Install, learners: usize) -> Result<String> {
    let allowing = [("BELFRY_SELF_APPROVAL", "true".into()), ("BELFRY_WEBHOOK_NETWORKS", "127.0.0.1".into())];
    let (mut node, key) = (install.serve_under(&[], &allowing).await?, install.create_key("admin")?);
    let (api, mail, receiver) = (&node.api(&key), MailServer::start().await, WebhookReceiver::start().await);
    install.run(&["staff", "create", "head@example.com", "--role", "admin"], "a staff password")?;
    api.add_learners(learners).await?;
    api.send_mail_to(mail.settings(), 4).await?;
    mail.reply_for(&email_of(2), "550 5.1.1 no such user");
    receiver.answer_with(410, &[]);
    let exam = json!({"exam_name": "高等数学"});
    for (path, body) in [
        ("/providers/texts", json!({"kind": "capture", "settings": {"channel": "sms"}, "daily_quota": 100})),
        ("/webhooks/lms", json!({"url": receiver.url(), "topics": ["read"]})),
        ("/recipients/1", json!({"phone": "+8613800001234", "wechat_openid": "o-of-the-first"})),
        ("/recipients/3/preferences", json!({"opt_outs": [{"category": "certificate", "channel": "email"}]})),
        ("/groups/class/members", json!({"recipients": [1, 2, 3, 4]})),
        ("/groups/class/members", json!({"recipients": [1, 2, 3]})),
        (
            "/deadlines/exam/1",
            json!({"scenario": "exam.reminder", "at": LATER, "remind_before": ["24h"], "groups": ["class"], "variables": exam}),
        ),
        ("/deadlines/exam/1/recipients/2", json!({"done": true})),
        ("/pauses/channel:wechat", json!({})),
    ] {
        api.put(path, &body).await?;
    }
    let words = json!({"en": {"in_app": {"title": "Hello {{ recipient.name }}", "body": "The library is open."}}});
    api.publish("library", &json!({"name": "Library", "category": "system", "default_locale": "en", "content": words}))
        .await?;
    api.put("/scenarios/library", &json!({"template": "library", "channels": [{"channel": "in_app"}]})).await?;

    let first = api.accept(&award()).await?;
    for event in [
        award(),
        json!({"scenario": "library", "everyone": true}),
        json!({"scenario": "course.published", "groups": ["class"], "variables": {"course_name": "Algebra"}}),
        json!({"scenario": "account.verification_code", "recipients": [{"to": {"phone": "+8613900001234"}}], "variables": {"code": "271828"}}),
    ] {
        // Quiet hours may delay part of `course.published`, so do not wait for that event.
        let id = api.accept(&event).await?;
        if event["scenario"] != "course.published" {
            api.done(&id).await?;
        }
    }
    api.accept(&json!({"scenario": "library", "recipients": [1], "send_at": LATER})).await?;
    _ = api
        .accept(&json!({"scenario": "certificate.issued", "recipients": [4], "biz_type": "award", "biz_id": 8}))
        .await;
    api.as_learner(1).await?.post(&format!("/inbox/{first}-1/read"), &json!({})).await?;
    let is_gone = async || Ok((api.get("/webhooks/lms").await?["enabled"] == false).then_some(()));
    until("the webhook to be told", is_gone).await?;
    api.put("/alert-targets/office", &json!({"kind": "email", "settings": {"to": "office@example.com"}})).await?;
    node.stop().await.map(|()| key)
}

/// An event with an idempotency key. Posting it again must be detected as a duplicate.
pub fn award() -> Value {
    json!({"scenario": "certificate.issued", "biz_type": "award", "biz_id": 7, "idempotency_key": "award-7",
           "recipients": [1, 2, {"id": 3, "variables": {"certificate_name": "急救"}}], "variables": {"certificate_name": "First aid"}})
}

/// Reads through a `web` node, which sends nothing and so changes no data.
pub async fn read(install: &Install, key: &str) -> Result<Readings> {
    let mut node = install.serve_with(&["--role", "web"]).await?;
    let (api, mut readings) = (node.api(key), Readings::new());
    for list in
        ["/tasks?", "/recipients?", "/groups?", "/deadlines?", "/suppressions?", "/alerts?", "/webhooks/lms/messages?"]
    {
        readings.insert(list.to_owned(), api.list(list).await?.into());
    }
    let of_each = (1..=4).flat_map(|id| [format!("/recipients/{id}/export"), format!("/tasks?email={}", email_of(id))]);
    let wholes = "/providers /templates /templates/library/versions/1 /scenarios /pauses /alert-targets /webhooks /events/1 \
        /deadlines/exam/1/recipients/2 /recipients?search=%2B8613800001234";
    for path in wholes.split_whitespace().map(str::to_owned).chain(of_each) {
        readings.insert(path.clone(), api.get(&path).await?);
    }
    // Keep only the verdict: the sentences include the date only after that day has passed.
    let verdict = api.get("/explain?recipient=4&biz_type=award&biz_id=8").await?["verdict"].take();
    readings.insert("verdict on the refused event".to_owned(), verdict);
    readings.insert("inboxes".to_owned(), inboxes(&api, items(&readings["/recipients?"])).await?);
    let csv = api.request(Method::GET, "/tasks.csv").send().await?.error_for_status()?;
    readings.insert("lines of CSV".to_owned(), csv.text().await?.lines().count().into());
    node.stop().await?;
    without_origin(&readings, &api)
}

/// Links contain the port, which differs on each run.
fn without_origin(readings: &Readings, api: &Api) -> Result<Readings> {
    Ok(serde_json::from_str(&json!(readings).to_string().replace(&api.origin, "ORIGIN"))?)
}

/// Returns the inboxes of an evenly spread sample of at most 100 learners.
async fn inboxes(api: &Api, learners: &[Value]) -> Result<Value> {
    let mut inboxes = Vec::new();
    for learner in learners.iter().step_by(learners.len().div_ceil(100)) {
        inboxes.push(api.as_learner(learner["id"].as_str().unwrap_or_default()).await?.list("/inbox?").await?);
    }
    Ok(inboxes.into())
}
