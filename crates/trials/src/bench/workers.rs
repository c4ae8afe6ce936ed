//! Measures whether more nodes send more mail when vendor latency is the bottleneck, and share a broadcast.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use testkit::database::items_and_readers;
use testkit::smtp::MailServer;
use trials::{Api, Node, until};

use super::report::{Figure, Target};
use super::table::Table;
use super::{LEARNERS, Site};

/// Large enough that about a second of start-up and shutdown does not affect the result.
const MAILS: usize = 6_000;
const CONNECTIONS: usize = 16;

pub async fn one_then_three(site: &Site, api: &Api) -> Result<Vec<Figure>> {
    let vendor = MailServer::start_counting().await;
    vendor.delay_each(Duration::from_millis(100));
    api.send_mail_to(vendor.settings(), CONNECTIONS).await?;
    api.add_learners(MAILS).await?;
    let send = async |what: &str| {
        let event = json!({"scenario": "certificate.issued", "everyone": true, "channels": ["email"],
                           "variables": {"certificate_name": what}});
        let (all, began) = (vendor.count() + MAILS, Instant::now());
        api.succeeded(&api.accept(&event).await?, MAILS).await?;
        ensure!(vendor.count() == all, "the vendor should have {all} mails, and has {}", vendor.count());
        Ok(Figure::rate(&format!("{what}, mails a second"), MAILS, began.elapsed()))
    };
    let one = send("one worker").await?;
    let worker = || site.install.serve_with(&["--role", "worker"]);
    let _workers = tokio::try_join!(worker(), worker())?;
    let three = send("three workers").await?;
    let ratio = Figure::new("times as many", three.value / one.value).aiming(Target::AtLeast(2.7));
    Ok(vec![one, three, ratio])
}

/// One of three nodes is killed when a third of the million have their item.
pub async fn share_a_broadcast(site: &Site, api: &Api) -> Result<Vec<Figure>> {
    const AUDIENCE: usize = 10 * LEARNERS;
    let table = Table::on_belfry(api).await?;
    api.add_learners(AUDIENCE).await?;
    let worker = || site.install.serve_with(&["--role", "worker"]);
    let (mut killed, other) = tokio::try_join!(worker(), worker())?;
    let (began, event) = (Instant::now(), table.greet_everyone().await?);
    let made = async || anyhow::Ok(api.get(&format!("/events/{event}")).await?["tasks"]["total"].as_u64());
    until("a third of the tasks", async || Ok(made().await?.filter(|made| *made > AUDIENCE as u64 / 3))).await?;
    let by_the_killed = tasks_made_by(&killed, api).await?;
    killed.kill()?;
    api.succeeded(&event, AUDIENCE).await?;
    let rate = Figure::rate("recipients a second", AUDIENCE, began.elapsed());

    // The database is asked directly, because reading a million inboxes through the API would take too long.
    let counts = items_and_readers(site.postgres_url.as_deref().context("it needs PostgreSQL")?, event.parse()?).await;
    ensure!(counts == [AUDIENCE; 2], "the items and their readers are {counts:?}");
    Ok(vec![
        rate,
        Figure::new("tasks made by the node that was killed", by_the_killed).aiming(Target::AtLeast(1.)),
        Figure::new("by the other worker", tasks_made_by(&other, api).await?).aiming(Target::AtLeast(1.)),
    ])
}

async fn tasks_made_by(node: &Node, api: &Api) -> Result<f64> {
    let metrics =
        node.api("").page(reqwest::Method::GET, "/metrics").bearer_auth(&api.bearer).send().await?.text().await?;
    let counts = metrics.lines().filter(|line| line.starts_with("belfry_tasks_created_total"));
    Ok(counts.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum())
}
