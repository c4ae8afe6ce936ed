//! Measures the latency of a learner's unread count and first inbox page.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use trials::{Api, items};

use super::report::{Figure, Target};

const STREAMS: usize = 10_000;
const OPENED_AT_ONCE: usize = 32;
const ITEMS: usize = 10_000;
const ITEMS_IN_A_BATCH: usize = 1_000;
const READS: usize = 300;

/// Timed from the post of the broadcast, so the time includes writing the items.
pub async fn streams(api: &Api) -> Result<Vec<Figure>> {
    api.add_learners(STREAMS).await?;
    let opening = futures::stream::iter(1..=STREAMS).map(|learner| open(api, learner));
    let mut streams: Vec<TcpStream> = opening.buffer_unordered(OPENED_AT_ONCE).try_collect().await?;

    let began = Instant::now();
    let event = api.accept(&announcement(json!({"everyone": true}))).await?;
    for stream in &mut streams {
        wait_for_count(stream, 1).await?;
    }
    let took = began.elapsed();
    api.succeeded(&event, STREAMS).await?;
    Ok(vec![Figure::new("all told, ms", took.as_secs_f64() * 1e3).aiming(Target::Under(2_000.))])
}

async fn open(api: &Api, learner: usize) -> Result<TcpStream> {
    let (host, token) = (api.origin.trim_start_matches("http://"), api.as_learner(learner).await?.bearer);
    let mut stream = TcpStream::connect(host).await.context("cannot open a stream: is `ulimit -n` over 10,100?")?;
    let request = format!("GET /api/v1/inbox/stream HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n\r\n");
    stream.write_all(request.as_bytes()).await?;
    wait_for_count(&mut stream, 0).await?;
    Ok(stream)
}

async fn wait_for_count(stream: &mut TcpStream, count: u32) -> Result<()> {
    let (awaited, mut received) = (format!(r#"data: {{"count":{count}}}"#), Vec::with_capacity(512));
    while !String::from_utf8_lossy(&received).contains(&awaited) {
        let more = stream.read_buf(&mut received).await? > 0;
        ensure!(more && received.len() < 512, "a stream should say {awaited}: {}", String::from_utf8_lossy(&received));
    }
    Ok(())
}

pub async fn large(api: &Api) -> Result<Vec<Figure>> {
    let batch = json!({"events": vec![announcement(json!({"recipients": [1]})); ITEMS_IN_A_BATCH]});
    for _ in 0..ITEMS / ITEMS_IN_A_BATCH {
        api.post("/events/batch", &batch).await?;
    }
    let (learner, mut times) = (api.as_learner(1).await?, Vec::new());
    for _ in 0..READS {
        let began = Instant::now();
        let (count, page) = (learner.get("/inbox/unread-count").await?, learner.get("/inbox?limit=20").await?);
        times.push(began.elapsed());
        ensure!(count["count"] == ITEMS && items(&page["items"]).len() == 20, "the inbox is wrong: {count} {page}");
    }
    Ok(vec![
        Figure::percentile("count + page, median ms", 50, &mut times).aiming(Target::Under(5.)),
        Figure::percentile("count + page, p99 ms", 99, &mut times),
    ])
}

fn announcement(mut audience: Value) -> Value {
    (audience["scenario"], audience["channels"]) = (json!("system.announcement"), json!(["in_app"]));
    audience["variables"] = json!({"title": "Planned upgrade", "body": "The platform is closed on Sunday morning."});
    audience
}
