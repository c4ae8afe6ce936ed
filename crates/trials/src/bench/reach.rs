//! Measures Web Push, and mail that carries a large file.

use std::time::Instant;

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::push::PushServer;
use testkit::smtp::MailServer;
use trials::Api;

use super::report::{Figure, Target};

const DEVICES: usize = 20_000;
const READERS: usize = 2_000;
const FILE_BYTES: usize = 5 * 1024 * 1024;

fn certificate(channels: &[&str]) -> Value {
    json!({"scenario": "certificate.issued", "everyone": true, "channels": channels, "variables": {"certificate_name": "Laboratory Safety"}})
}

/// Each learner also gets the inbox item.
pub async fn web_push(api: &Api) -> Result<Vec<Figure>> {
    let sink = &PushServer::start("web_push").await;
    api.put("/providers/push", &json!({"kind": "web_push", "settings": sink.settings(), "concurrency": 32})).await?;
    api.add_learners(DEVICES).await?;
    let add = |id: usize| async move {
        let device = json!({"channel": "push", "value": sink.subscription(&id.to_string())});
        api.post(&format!("/recipients/{id}/addresses"), &device).await.map(drop)
    };
    stream::iter(1..=DEVICES).map(add).buffer_unordered(8).try_collect::<()>().await?;
    let began = Instant::now();
    let event = api.accept(&certificate(&["in_app", "push"])).await?;
    sink.wait_for(DEVICES).await;
    api.succeeded(&event, DEVICES).await?;
    let took = began.elapsed();
    ensure!(sink.count() == DEVICES, "the sink took {} pushes", sink.count());
    Ok(vec![Figure::rate("pushes a second", DEVICES, took).aiming(Target::AtLeast(2_000.))])
}

pub async fn attachment(api: &Api) -> Result<Vec<Figure>> {
    let sink = MailServer::start_counting().await;
    api.send_mail_to(sink.settings(), 8).await?;
    api.add_learners(READERS).await?;
    let upload = api.request(Method::POST, "/files?name=handbook.pdf").body(vec![7; FILE_BYTES]);
    let file: Value = upload.send().await?.error_for_status()?.json().await?;
    let (mut event, began) = (certificate(&["email"]), Instant::now());
    event["attachments"] = json!([file["id"]]);
    let event = api.accept(&event).await?;
    // In steps, because one wait is too short for 14 GB.
    for mails in (0..=READERS).step_by(100) {
        sink.wait_for(mails).await;
    }
    api.succeeded(&event, READERS).await?;
    Ok(vec![Figure::rate("mails a second", READERS, began.elapsed())])
}
