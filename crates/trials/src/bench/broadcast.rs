//! One event for everyone, timed from its post until the last inbox item is committed.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use trials::Api;

use super::report::{Figure, Target};
use super::{LEARNERS, ONE_INBOX_IN};

const NEWS: &str = "The platform is closed on Sunday from 02:00 to 03:00, for an upgrade.";

/// Everybody gets the same words.
pub async fn alike(api: &Api) -> Result<Vec<Figure>> {
    api.add_learners(LEARNERS).await?;
    let announcement = json!({"scenario": "system.announcement", "biz_type": "notice", "biz_id": 12, "everyone": true,
                              "variables": {"title": "Planned upgrade", "body": NEWS}});

    let began = Instant::now();
    api.succeeded(&api.accept(&announcement).await?, LEARNERS).await?;
    let took = began.elapsed();

    for learner in (1..=LEARNERS).rev().step_by(ONE_INBOX_IN) {
        let inbox = api.inbox(learner).await?;
        let right = matches!(&inbox[..], [item] if item["body"] == NEWS);
        ensure!(right, "learner {learner} should have the announcement once, and has {inbox:?}");
    }
    Ok(vec![Figure::rate("recipients a second", LEARNERS, took).aiming(Target::AtLeast(15_000))])
}
