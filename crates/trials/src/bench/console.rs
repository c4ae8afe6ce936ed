//! Measures the console's preview latency and bundle size.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING};
use serde_json::json;
use trials::{Api, items};

use super::report::{Figure, Target};

const PREVIEWS: usize = 200;

/// Requests previews one at a time, as when someone types, alternating between the two languages.
pub async fn preview(api: &Api) -> Result<Vec<Figure>> {
    let mut times = Vec::new();
    for (number, locale) in (0..PREVIEWS).zip(["en", "zh-CN"].iter().cycle()) {
        let exam = format!("Calculus {number}");
        let request = json!({"locale": locale, "variables": {"exam_name": exam}});
        let began = Instant::now();
        let preview = api.post("/templates/exam.reminder/versions/1/preview", &request).await?;
        times.push(began.elapsed());
        let naming_it = items(&preview["messages"]).iter().filter(|message| message.to_string().contains(&exam));
        ensure!(naming_it.count() >= 2, "the inbox item and the mail should both name the exam: {preview}");
    }
    Ok(vec![
        Figure::percentile("answer, median ms", 50, &mut times),
        Figure::percentile("answer, slowest ms", 100, &mut times).aiming(Target::Under(50.)),
    ])
}

pub async fn bundle(api: &Api) -> Result<Vec<Figure>> {
    let page = api.page(Method::GET, "/console/setup").send().await?.error_for_status()?.text().await?;
    let folder = page.split('\'').find_map(|quoted| quoted.strip_suffix("/console.js"));
    let folder = folder.context("the page loads no bundle")?;
    let parts: BTreeMap<String, Vec<String>> =
        api.page(Method::GET, &format!("{folder}/parts.json")).send().await?.json().await?;
    let size_of = async |file: &str, encoding: &str| {
        let path = format!("{folder}/{file}.wasm");
        let answer = api.page(Method::GET, &path).header(ACCEPT_ENCODING, encoding).send().await?.error_for_status()?;
        ensure!(
            answer.headers().contains_key(CONTENT_ENCODING),
            "the bundle is not compressed: is this a debug build?"
        );
        Ok(answer.bytes().await?.len() as f64 / 1e3)
    };
    let with_largest_part = async |encoding: &str| {
        let mut largest = 0_f64;
        for files in parts.values() {
            let sizes = futures::future::try_join_all(files.iter().map(|file| size_of(file, encoding))).await?;
            largest = largest.max(sizes.iter().sum());
        }
        anyhow::Ok(size_of("console_bg", encoding).await? + largest)
    };
    Ok(vec![
        Figure::new("sign-in and Home, Brotli, kB", size_of("console_bg", "gzip, br").await?)
            .aiming(Target::Under(805.)),
        Figure::new("the same with gzip, for plain HTTP, kB", size_of("console_bg", "gzip").await?),
        Figure::new("with the largest part, Brotli, kB", with_largest_part("gzip, br").await?),
    ])
}
