//! Repeats the same minute of traffic: single events by inbox and mail, and a broadcast.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::json;
use testkit::smtp::MailServer;
use trials::Api;

use super::Site;
use super::load::Load;
use super::report::{Figure, first_and_last_quarter};
use super::table::urgent;

const LEARNERS: usize = 10_000;
const MINUTE: Duration = Duration::from_secs(60);
const SCRAPES_PER_MINUTE: u32 = 12;

/// Reports the median minute of the first quarter and of the last.
pub async fn for_minutes(site: &Site, api: &Api, minutes: usize) -> Result<Vec<Figure>> {
    let sink = MailServer::start_counting().await;
    api.send_mail_to(sink.settings(), 32).await?;
    api.add_learners(LEARNERS).await?;
    let load = Load { api, path: "/api/v1/events", connections: 10, lasting: MINUTE, rest: Duration::from_millis(50) };
    let (mut samples, mut mails) = (Vec::new(), 0);
    for minute in 0..minutes {
        let round = format!("minute-{minute:05}");
        let broadcast = json!({"scenario": "certificate.issued", "biz_type": round, "biz_id": 0, "everyone": true,
                               "variables": {"certificate_name": "First aid"}});
        api.accept(&broadcast).await?;
        let event =
            |number| urgent(&round, number, number % LEARNERS + 1).replace(r#""in_app""#, r#""in_app","email""#);
        let (mut times, queued) = tokio::try_join!(load.post(event), queue_sizes(api))?;
        mails += LEARNERS + times.len();
        samples.push(vec![
            Figure::new("memory, MB", site.node.memory().context("only Linux tells memory")? as f64 / 1e6),
            Figure::new("queue at the minute's end", queued),
            Figure::percentile("answer, median ms", 50, &mut times),
            Figure::percentile("answer, p99 ms", 99, &mut times),
        ]);
    }
    api.idle().await?;
    ensure!(sink.count() == mails, "{mails} mails were due, and the sink took {}", sink.count());

    Ok(first_and_last_quarter(&samples).chain([Figure::new("mails", mails as f64)]).collect())
}

/// Scrapes `/metrics` for a minute, as Prometheus would, and returns the last queue depth.
async fn queue_sizes(api: &Api) -> Result<f64> {
    let mut size = 0.;
    for _ in 1..SCRAPES_PER_MINUTE {
        tokio::time::sleep(MINUTE / SCRAPES_PER_MINUTE).await;
        let page = api.page(Method::GET, "/metrics").bearer_auth(&api.bearer).send().await?.error_for_status()?;
        let text = page.text().await?;
        let depths = text.lines().filter(|line| line.starts_with("belfry_queue_depth{"));
        size = depths.map(|line| line.rsplit(' ').next().unwrap_or_default().parse::<f64>()).sum::<Result<_, _>>()?;
    }
    Ok(size)
}
