//! Random changes to families, groups and deadlines, against a model that knows no task, queue or key.

use std::collections::{BTreeMap, BTreeSet};

use domain::Period;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::json;
use testkit::database::Database;

use crate::families::{guardian, lines};
use crate::harness::{Belfry, with};

testkit::on_both_databases!(each_guardian_gets_what_a_simple_model_says);

const SEEDS: u32 = 4;
const STEPS: u32 = 50;
const PEOPLE: u32 = 4;
const READERS: [&str; 3] = ["learner", "guardians", "both"];

/// One message. It is about no learner if it is the learner's own.
#[derive(Clone)]
struct Letter {
    reader: String,
    title: String,
    about: BTreeSet<u32>,
}

/// An event for the group, or a deadline's reminder.
#[derive(Clone)]
struct Send {
    what: String,
    names_learner: bool,
    deliver_to: &'static str,
    /// For a deadline: the one learner who is done.
    done: Option<u32>,
    /// Each reader who has had it, and about whom.
    told: BTreeSet<(String, u32)>,
}

#[derive(Default)]
struct Model {
    members: BTreeSet<u32>,
    guardians: BTreeMap<u32, BTreeSet<String>>,
    /// Due when the next hour has passed.
    later: Vec<Send>,
    /// Whoever joins the group gets these too.
    reminders: Vec<Send>,
    inboxes: Vec<Letter>,
    unsent: Vec<Letter>,
    mailed: Vec<String>,
    combined: usize,
    stopped: usize,
}

impl Model {
    fn send(&mut self, mut send: Send, learners: &BTreeSet<u32>) {
        let mut letters = BTreeMap::<(String, String), BTreeSet<u32>>::new();
        for &learner in learners.iter().filter(|learner| send.done != Some(**learner)) {
            let title = if send.names_learner { format!("{} for {learner}", send.what) } else { send.what.clone() };
            if send.deliver_to != "guardians" && send.told.insert((learner.to_string(), learner)) {
                letters.insert((learner.to_string(), title.clone()), BTreeSet::new());
            }
            for guardian in self.guardians.get(&learner).into_iter().flatten().filter(|_| send.deliver_to != "learner")
            {
                if send.told.insert((guardian.clone(), learner)) {
                    letters.entry((guardian.clone(), title.clone())).or_default().insert(learner);
                }
            }
        }
        for ((reader, title), about) in letters {
            self.combined += usize::from(about.len() > 1);
            self.unsent.push(Letter { reader, title, about });
            self.inboxes.extend(self.unsent.last().cloned());
        }
        self.reminders.extend(send.done.is_some().then_some(send));
    }

    fn pass_an_hour(&mut self) {
        for send in std::mem::take(&mut self.later) {
            self.send(send, &self.members.clone());
        }
    }

    fn set_guardians(&mut self, learner: u32, guardians: BTreeSet<String>) {
        let stays = |letter: &mut Letter| {
            guardians.contains(&letter.reader) || !letter.about.remove(&learner) || !letter.about.is_empty()
        };
        let before = self.unsent.len();
        self.inboxes.retain_mut(stays);
        self.unsent.retain_mut(stays);
        self.stopped += before - self.unsent.len();
        self.guardians.insert(learner, guardians);
    }

    fn mail(&mut self) {
        self.mailed.extend(self.unsent.drain(..).map(|letter| format!("{}: {}", letter.reader, letter.title)));
    }
}

async fn each_guardian_gets_what_a_simple_model_says(database: Database) {
    let belfry = Belfry::start(database).await;
    let mail = belfry.mail_server("main", json!({})).await;
    for (code, title) in [("same", "{{ what }}"), ("own", "{{ what }} for {{ learner.id }}")] {
        let variables = json!([{"name": "what", "type": "text", "required": true, "example": "News"},
            {"name": "at", "type": "datetime", "required": false, "example": "2027-01-15T09:00:00Z"}]);
        let words =
            json!({"en": {"in_app": {"title": title, "body": "News"}, "email": {"subject": title, "body": "News"}}});
        belfry.publish(code, json!({"name": code, "category": "system", "default_locale": "en", "variables": variables, "content": words})).await;
        belfry
            .scenario(
                code,
                json!({"template": code, "mandatory": true, "channels": [{"channel": "in_app"}, {"channel": "email"}]}),
            )
            .await;
    }
    let mut model = Model::default();
    for seed in 0..SEEDS {
        let (mut random, group, mut is_paused) = (StdRng::seed_from_u64(seed.into()), format!("class-{seed}"), false);
        let learners = BTreeSet::from_iter((1..=PEOPLE).map(|number| seed * 10 + number));
        let adults = Vec::from_iter(learners.iter().map(|number| format!("adult{number}")));
        for id in &learners {
            belfry.put(&format!("/recipients/{id}"), json!({"email": format!("{id}@example.com")})).await.ok();
        }
        belfry.change_members(Method::PUT, &group, learners.clone()).await;
        (model.members, model.reminders) = (learners.clone(), Vec::new());
        for step in 0..STEPS {
            let some = BTreeSet::from_iter(learners.iter().copied().filter(|_| random.random_bool(0.7)));
            let (learner, what) = (seed * 10 + random.random_range(1..=PEOPLE), format!("news {seed}-{step}"));
            let send = Send {
                what,
                names_learner: random.random(),
                deliver_to: READERS[random.random_range(0..3)],
                done: None,
                told: BTreeSet::new(),
            };
            let request = json!({"scenario": if send.names_learner { "own" } else { "same" }, "deliver_to": send.deliver_to, "variables": {"what": send.what}});
            let (to_group, in_hours) =
                (with(request.clone(), json!({"groups": [group]})), |hours| belfry.clock.now() + Period::hours(hours));
            match if step < 4 { 0 } else { random.random_range(0..12) } {
                0..=2 => {
                    let ids = BTreeSet::from_iter(adults.iter().filter(|_| random.random_bool(0.5)).cloned());
                    let list = json!({"guardians": Vec::from_iter(ids.iter().map(|id| guardian(id)))});
                    belfry.put(&format!("/recipients/{learner}/guardians"), list).await.ok();
                    model.set_guardians(learner, ids);
                }
                3 => {
                    belfry.change_members(Method::PUT, &group, some.clone()).await;
                    for reminder in std::mem::take(&mut model.reminders) {
                        model.send(reminder, &(&some - &model.members));
                    }
                    model.members = some;
                }
                4 | 5 => {
                    belfry.accept(to_group).await;
                    model.send(send, &model.members.clone());
                }
                6 if !some.is_empty() => {
                    belfry.accept(with(request, json!({"recipients": some}))).await;
                    model.send(send, &some);
                }
                7 => {
                    belfry.accept(with(to_group, json!({"send_at": in_hours(1)}))).await;
                    model.later.push(send);
                }
                8 => {
                    let path = format!("/deadlines/model/{seed}-{step}");
                    belfry
                        .put(&path, with(to_group, json!({"at": in_hours(1_001), "remind_before": ["1000h"]})))
                        .await
                        .ok();
                    belfry.put(&format!("{path}/recipients/{learner}"), json!({"done": true})).await.ok();
                    model.later.push(Send { done: Some(learner), ..send });
                }
                9 => {
                    is_paused = !is_paused;
                    let pause = "/pauses/channel:email";
                    if is_paused { belfry.put(pause, json!({})).await } else { belfry.delete(pause).await }.ok();
                }
                _ => {
                    belfry.clock.advance("1h");
                    model.pass_an_hour();
                }
            }
            belfry.drain().await;
            if !is_paused {
                model.mail();
            }
        }
        belfry.delete("/pauses/channel:email").await;
        belfry.after("1h").await;
        model.pass_an_hour();
        model.mail();
        model.mailed.sort();
        assert_eq!(lines(&mail.received()), model.mailed, "seed {seed}");
        for reader in adults.into_iter().chain(learners.iter().map(u32::to_string)) {
            let about = |item: &serde_json::Value| {
                item["subjects"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|one| one["id"].as_str().unwrap().parse().unwrap())
                    .collect()
            };
            let items = belfry.learner(&reader).await.get("/inbox?limit=1000").await.ok();
            let mut items = Vec::from_iter(
                items["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|item| (item["title"].as_str().unwrap().to_owned(), about(item))),
            );
            let mut expected = Vec::from_iter(
                model
                    .inboxes
                    .iter()
                    .filter(|one| one.reader == reader)
                    .map(|one| (one.title.clone(), one.about.clone())),
            );
            items.sort();
            expected.sort();
            assert_eq!(items, expected, "seed {seed}, {reader}");
        }
    }
    let seen = [model.mailed.len(), model.combined, model.stopped];
    assert!(
        seen[0] > 200 && seen[1] > 10 && seen[2] > 5,
        "the walk must meet twins, and links that end in time: {seen:?}"
    );
}
