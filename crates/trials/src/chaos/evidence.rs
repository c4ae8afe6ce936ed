//! Collects the results of a run, after the queue has had time to empty.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use domain::wire::history::Task;
use domain::{Channel, Time};

use super::faults::FailureLog;
use super::vendors::Vendors;
use super::{LEARNERS, Post, School, Syncs, families};
use crate::{Api, items};

/// Two minutes of SMS status queries, plus the longest time that a circuit breaker stays open, plus a margin.
const ENDS_WITHIN: Duration = Duration::from_secs(300);

/// A message that a vendor accepted, or an item in an inbox.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// Whose vendor or inbox it reached.
    pub school: School,
    pub number: usize,
    pub learner: usize,
    pub channel: Channel,
    pub at: Time,
    pub has_file: bool,
}

#[derive(Clone)]
pub struct Evidence {
    pub posts: Vec<Post>,
    pub tasks: Vec<(School, Task)>,
    /// The stored answers to each event that asks, by its number.
    pub answers: HashMap<usize, usize>,
    pub syncs: Syncs,
    pub arrivals: Vec<Arrival>,
    pub failure_log: FailureLog,
}

pub(super) async fn gather(
    api: &Api,
    vendors: &Vendors,
    posts: Vec<Post>,
    syncs: Syncs,
    failure_log: FailureLog,
) -> Result<Evidence> {
    let north = api.in_organisation(School::North.key());
    let ending = async {
        for post in posts.iter().filter(|post| post.learners.len() == LEARNERS) {
            if let Some(event) = &post.accepted {
                api.done(event).await.ok();
            }
        }
        api.idle().await?;
        north.idle().await
    };
    // A timeout is not an error here: the checker reports what is missing or unfinished.
    tokio::time::timeout(ENDS_WITHIN, ending).await.unwrap_or(Ok(()))?;

    let (mut tasks, mut arrivals, mut answers) = (Vec::new(), vendors.arrivals()?, HashMap::new());
    for school in School::ALL {
        let api = api.in_organisation(school.key());
        let own: Vec<Task> = serde_json::from_value(api.list("/tasks?biz_type=number").await?.into())?;
        tasks.extend(own.into_iter().map(|task| (school, task)));
        let readers = match school {
            School::Default => Vec::from_iter(1..=LEARNERS),
            School::North => {
                (1..=families::LEARNERS).flat_map(|learner| [learner, families::guardian_of(learner)]).collect()
            }
        };
        for learner in readers {
            for item in api.inbox(learner).await? {
                let number = item["title"].as_str().context("an item has a title")?.parse()?;
                let (at, has_file) =
                    (serde_json::from_value(item["created_at"].clone())?, !items(&item["attachments"]).is_empty());
                arrivals.push(Arrival { school, number, learner, channel: Channel::InApp, at, has_file });
            }
        }
    }
    for post in posts.iter().filter(|post| post.school == School::North) {
        if let Some(event) = &post.accepted {
            answers.insert(post.number, items(&north.get(&format!("/events/{event}/answers")).await?["items"]).len());
        }
    }
    Ok(Evidence { posts, tasks, answers, syncs, arrivals, failure_log })
}
