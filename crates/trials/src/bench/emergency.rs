//! An emergency for a large school, in the middle of a bulk send, and its drill.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::json;
use testkit::smtp::MailServer;
use trials::{Api, email_of, until};

use super::Site;
use super::report::{Figure, Target};

const LEARNERS: usize = 10_000;
const GUARDIANS: usize = 18_000;
const BULK_EVENTS: usize = 5;

/// The first 2,000 learners are pairs of siblings, and every family has two guardians.
fn roster() -> String {
    let row = |id: usize| {
        let family = if id <= 2_000 { id.div_ceil(2) } else { id - 1_000 };
        let adult = |name| format!("{name} {family},{name}{family}@example.com");
        format!("{id},Learner {id},{},Class {},{},{}\n", email_of(id), id % 300, adult("Alex"), adult("Sam"))
    };
    "id,name,email,class,Mother name,Mother email,Father name,Father email\n".to_owned()
        + &String::from_iter((1..=LEARNERS).map(row))
}

pub async fn during_a_bulk_send(site: &Site, api: &Api) -> Result<Vec<Figure>> {
    let began = Instant::now();
    let import = api.request(Method::POST, "/recipients/import").body(roster());
    let imported: serde_json::Value = import.send().await?.json().await?;
    let import_took = began.elapsed();
    ensure!(imported["guardians_created"] == GUARDIANS, "the roster was read wrongly: {imported}");
    let (sink, warden) = (MailServer::start_counting().await, site.as_staff("emergency").await?);
    api.send_mail_to(sink.settings(), 32).await?;

    let began = Instant::now();
    let drill = warden.call("drill", json!({})).await?;
    let drill_took = began.elapsed();
    ensure!(drill["learners"] == LEARNERS && drill["unreachable"] == 0, "the drill found {drill}");

    let bulk = json!({"template": "certificate.issued", "priority": "bulk", "channels": [{"channel": "in_app"}, {"channel": "email"}]});
    api.put("/scenarios/bulk", &bulk).await?;
    for _ in 0..BULK_EVENTS {
        api.accept(&json!({"scenario": "bulk", "everyone": true, "variables": {"certificate_name": "Safety"}})).await?;
    }
    sink.wait_for(500).await;

    let began = Instant::now();
    let id = warden.call("send-emergency", json!({"request": {"kind": "lockdown"}})).await?;
    let id = id.as_str().context("an event's id is text")?;
    // The guardians of the last learner are the last to get their items.
    let last = api.get(&format!("/recipients/{LEARNERS}/guardians")).await?;
    let last = api.as_learner(last["items"][1]["id"].as_str().context("the last learner has two guardians")?).await?;
    let in_inboxes = until("the last inbox", async || {
        Ok((last.get("/inbox/unread-count").await?["count"] == 1).then(|| began.elapsed()))
    });
    let first_mail = until("the first mail", async || {
        let task = api.get(&format!("/tasks/{id}-1")).await.unwrap_or_default();
        let is_sent =
            trials::items(&task["deliveries"]).iter().any(|one| one["channel"] == "email" && one["status"] == "sent");
        Ok(is_sent.then(|| began.elapsed()))
    });
    let (in_inboxes, first_mail) = tokio::try_join!(in_inboxes, first_mail)?;
    ensure!(sink.count() < BULK_EVENTS * LEARNERS, "the bulk send had ended");

    let (event, all_mailed) = (api.done(id).await?, began.elapsed());
    ensure!(event["tasks"]["succeeded"] == LEARNERS + GUARDIANS, "everybody should have had it once: {event}");
    let began = Instant::now();
    warden.call("answers", json!({"event": id})).await?;
    let (board_took, bound) = (began.elapsed(), if site.postgres_url.is_some() { 5. } else { 2. });
    let seconds = |what, took: Duration| Figure::new(what, took.as_secs_f64());
    Ok(vec![
        seconds("in every inbox, seconds", in_inboxes).aiming(Target::Under(bound)),
        seconds("first mail, seconds", first_mail).aiming(Target::Under(bound)),
        seconds("last mail, seconds", all_mailed),
        seconds("the drill, seconds", drill_took).aiming(Target::Under(2.)),
        seconds("the board, seconds", board_took),
        seconds("importing the roster, seconds", import_took),
    ])
}
