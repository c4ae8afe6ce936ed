use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use trials::{Api, email_of, items};

use super::{Filled, PHONE, ROUNDS};
use crate::bench::Site;
use crate::bench::report::{Figure, Target};

const TRIES: usize = 5;
/// Each page has 50 tasks.
const PAGES_BEFORE: usize = 999;

async fn timed(what: &str, ask: impl AsyncFn() -> Result<()>) -> Result<Figure> {
    let mut times = Vec::new();
    for _ in 0..TRIES {
        let began = Instant::now();
        ask().await.with_context(|| what.to_owned())?;
        times.push(began.elapsed());
    }
    Ok(Figure::percentile(&format!("{what}, ms"), 50, &mut times)
        .aiming(Target::Under(if ["explanation", "overview"].contains(&what) { 100. } else { 25. })))
}

fn message_id(filled: &Filled) -> Result<&str> {
    filled.rounds[0]["deliveries"][1]["attempts"][0]["provider_message_id"].as_str().context("the first mail has an id")
}

pub async fn filters(api: &Api, filled: &Filled) -> Result<Vec<Figure>> {
    let (email, newest) = (email_of(7), filled.of_round(ROUNDS - 1, "created_at"));
    let few = [
        ("recipient", "7"),
        ("email", &email),
        ("phone", &PHONE.replace('+', "%2B")),
        ("idempotency_key", filled.of_round(0, "idempotency_key")),
        ("provider_message_id", message_id(filled)?),
    ];
    let many = [
        ("limit", "50"),
        ("event", filled.of_round(3, "event")),
        ("biz_type", "certificate"),
        ("biz_id", "object-2"),
        ("scenario", "certificate.issued"),
        ("template", "assignment.due"),
        ("template_version", "1"),
        ("channel", "email"),
        ("status", "expired"),
        ("status", "succeeded"),
        ("result", "failed"),
        ("provider", "mail"),
        ("from", newest),
        ("to", filled.of_round(2, "created_at")),
    ];
    let page = async |query: &str| {
        ensure!(!items(&api.get(&format!("/tasks?{query}")).await?["items"]).is_empty(), "{query} found nothing");
        Ok(())
    };
    let mut figures = Vec::new();
    for (name, value) in few {
        figures.push(timed(name, async || page(&format!("{name}={value}")).await).await?);
    }
    for (name, value) in many {
        let query = format!("{name}={value}");
        let (name, unlimited) = if name == "limit" { ("no filter", "") } else { (name, query.as_str()) };
        let name = if name == "status" { &query } else { name };
        let deep = format!("{query}&cursor={}", deep_cursor(api, unlimited).await?);
        figures.push(timed(&format!("{name}, first page"), async || page(&query).await).await?);
        figures.push(timed(&format!("{name}, thousandth page"), async || page(&deep).await).await?);
    }
    Ok(figures)
}

/// Returns the cursor of the thousandth page, or the last cursor reached if the history is shorter.
async fn deep_cursor(api: &Api, query: &str) -> Result<String> {
    let mut cursor = String::new();
    for _ in 0..50 {
        let page = api.get(&format!("/tasks?{query}&limit={PAGES_BEFORE}&cursor={cursor}")).await?;
        let Some(next) = page["next"].as_str() else { break };
        cursor = next.to_owned();
    }
    Ok(cursor)
}

pub async fn console(site: &Site, api: &Api, filled: &Filled) -> Result<Vec<Figure>> {
    let support = site.as_staff("support").await?;
    let mut figures = Vec::new();
    for (what, text, found) in [
        ("recipient id", "7", "recipients"),
        ("name", "learner 17", "recipients"),
        ("email", &email_of(7), "recipients"),
        ("phone", "138 0000 1234", "recipients"),
        ("business id", "object-2", "objects"),
        ("task id", filled.of_round(0, "id"), "tasks"),
        ("idempotency key", "call-7", "tasks"),
        ("message id", message_id(filled)?, "tasks"),
    ] {
        let search = async || {
            ensure!(
                !items(&support.call("look-up", json!({"text": text})).await?[found]).is_empty(),
                "nothing was found"
            );
            Ok(())
        };
        figures.push(timed(&format!("search by {what}"), search).await?);
    }
    let explain = async || {
        let told = api.get("/explain?recipient=7&biz_type=assignment&biz_id=object-2").await?;
        ensure!(told["verdict"] == "reached", "{told}");
        Ok(())
    };
    figures.push(timed("explanation", explain).await?);
    let overview = async || {
        let counted = support.call("overview", json!({"span": "month"})).await?["total"]["by_measure"]["tasks"].take();
        ensure!(counted == ROUNDS * filled.learners, "the overview counts {counted} tasks");
        Ok(())
    };
    figures.push(timed("overview", overview).await?);
    Ok(figures)
}
