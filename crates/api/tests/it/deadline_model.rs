//! Random changes to a deadline, against a model that knows no queue, event or key.

use std::collections::{BTreeMap, BTreeSet};

use domain::{Period, Time};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, exam, with};

testkit::on_both_databases!(the_reminders_sent_are_those_of_a_simple_model);

const SEEDS: u64 = 5;
const STEPS: usize = 60;
const LEARNERS: u32 = 4;
const OFFSETS: [i64; 3] = [6, 3, 1];

/// Times are whole hours from the start.
#[derive(Default)]
struct Model {
    now: i64,
    at: i64,
    members: BTreeSet<u32>,
    extensions: BTreeMap<u32, i64>,
    done: BTreeSet<u32>,
    /// Those for whom a reminder has fallen due, who have joined, or whose deadline has changed, since Belfry last ran.
    to_look_at: BTreeSet<u32>,
    /// The learner, the offset and their deadline.
    sent: BTreeSet<(u32, i64, i64)>,
}

impl Model {
    fn deadline_of(&self, learner: u32) -> i64 {
        self.extensions.get(&learner).map_or(self.at, |at| self.at.max(*at))
    }

    fn wait(&mut self, hours: i64) {
        for learner in 1..=LEARNERS {
            let due = OFFSETS.map(|offset| self.deadline_of(learner) - offset);
            if due.iter().any(|due| (self.now + 1..=self.now + hours).contains(due)) {
                self.to_look_at.insert(learner);
            }
        }
        self.now += hours;
    }

    fn run(&mut self) {
        for learner in std::mem::take(&mut self.to_look_at) {
            let at = self.deadline_of(learner);
            let latest = OFFSETS.into_iter().rfind(|offset| at - offset <= self.now && self.now < at);
            if self.members.contains(&learner) && !self.done.contains(&learner) {
                self.sent.extend(latest.map(|offset| (learner, offset, at)));
            }
        }
    }
}

async fn the_reminders_sent_are_those_of_a_simple_model(database: Database) {
    let belfry = Belfry::start(database).await;
    let mut total = 0;
    for seed in 0..SEEDS {
        let (mut random, start) = (StdRng::seed_from_u64(seed), belfry.clock.now());
        let time = |hour: i64| start + Period::hours(hour);
        let (path, group) = (format!("/deadlines/model/{seed}"), format!("model-{seed}"));
        let request = |at| {
            with(
                exam(&time(at).to_string()),
                json!({"groups": [group], "remind_before": OFFSETS.map(|hours| format!("{hours}h"))}),
            )
        };
        let mut model = Model { at: 8, members: (1..=LEARNERS).collect(), ..Model::default() };
        belfry.change_members(Method::PUT, &group, model.members.clone()).await;
        belfry.put(&path, request(model.at)).await.ok();
        let mut node = belfry.engine.clone();
        node.drain().await.unwrap();

        for _ in 0..STEPS {
            let (learner, hour) = (random.random_range(1..=LEARNERS), (model.now + random.random_range(-1..9)).max(0));
            let (exception, before) = (format!("{path}/recipients/{learner}"), model.deadline_of(learner));
            match random.random_range(0..12) {
                0 | 1 => {
                    belfry.put(&path, request(hour)).await.ok();
                    if std::mem::replace(&mut model.at, hour) != hour {
                        model.to_look_at.extend(1..=LEARNERS);
                    }
                }
                2 | 3 => {
                    let extension = random.random_bool(0.7).then_some(hour);
                    belfry.put(&exception, json!({"at": extension.map(time)})).await.ok();
                    model.extensions.remove(&learner);
                    model.extensions.extend(extension.map(|at| (learner, at)));
                    model.to_look_at.extend((model.deadline_of(learner) != before).then_some(learner));
                }
                4 => {
                    let done = random.random_bool(0.4);
                    belfry.put(&exception, json!({"done": done})).await.ok();
                    if done {
                        model.done.insert(learner);
                    } else if model.done.remove(&learner) {
                        model.to_look_at.insert(learner);
                    }
                }
                5 => {
                    let members: BTreeSet<u32> = (1..=LEARNERS).filter(|_| random.random_bool(0.8)).collect();
                    model.to_look_at.extend(members.difference(&model.members));
                    model.members = members;
                    belfry.change_members(Method::PUT, &group, model.members.clone()).await;
                }
                6 => node = engine::Engine::open(belfry.config.clone()).await.unwrap(),
                _ => {
                    let hours = random.random_range(1..3);
                    belfry.clock.advance(&format!("{hours}h"));
                    model.wait(hours);
                }
            }
            // Otherwise it is down, or has not got to it yet.
            if random.random_bool(0.7) {
                node.drain().await.unwrap();
                model.run();
            }
        }
        belfry.delete(&format!("{path}?notify=false")).await.ok();

        let tasks = belfry.tasks(&format!("biz_type=model&biz_id={seed}&template=exam.reminder&limit=1000")).await;
        let read = |task: &serde_json::Value| {
            assert_eq!(task["status"], "succeeded");
            let (offset, at) = task["occasion"].as_str().unwrap()[2..].split_once("h@").unwrap();
            let hour = (at.parse::<Time>().unwrap() - start).millis() / Period::hours(1).millis();
            (task["recipient"].as_str().unwrap().parse().unwrap(), offset.parse().unwrap(), hour)
        };
        let mut sent: Vec<(u32, i64, i64)> = tasks.as_array().unwrap().iter().map(read).collect();
        sent.sort_unstable();
        assert_eq!(sent, Vec::from_iter(model.sent), "seed {seed}");
        total += sent.len();
    }
    assert!(total > 60, "the walk must keep deadlines near enough to remind of: {total}");
}
