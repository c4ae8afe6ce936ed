//! Seeded faults in this process, under the test clock: work is cut off at any point, vendors fail, and leases lapse.
//!
//! `FAULTS` and `SEED` make a longer run, or another.

use std::collections::HashMap;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::{MailServer, Stage};

use crate::harness::{Belfry, Client, answer, drain_aside, with};

testkit::on_both_databases!(nothing_is_lost_repeated_or_crossed);

const SCHOOLS: [&str; 2] = ["north", "south"];
const LEARNERS: u32 = 3;

struct School {
    name: &'static str,
    api: Client,
    mail: MailServer,
    file: Value,
    /// Each event's id by its number, and whether it was cancelled.
    events: HashMap<u64, (String, bool)>,
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

async fn nothing_is_lost_repeated_or_crossed(database: Database) {
    let (belfry, mut random) = (Belfry::start(database).await, StdRng::seed_from_u64(setting("SEED", 1)));
    let words = "{{ school }} {{ number }} {{ learner.id }}";
    let variable = |name| json!({"name": name, "type": "text", "required": true, "example": "1"});
    let content = json!({"in_app": {"title": words, "body": "News"}, "email": {"subject": words, "body": "News"}});
    let source = json!({"name": "News", "category": "course", "default_locale": "en",
        "variables": [variable("school"), variable("number")], "content": {"en": content}});
    belfry.publish("news", source).await;
    let channels = json!([{"channel": "in_app"}, {"channel": "email"}]);
    belfry.scenario("news", json!({"template": "news", "channels": channels, "retry": vec!["1s"; 100]})).await;
    let mut schools = Vec::new();
    for name in SCHOOLS {
        schools.push(School::start(&belfry, name).await);
    }

    for number in 0..setting("FAULTS", 40) {
        let school = &mut schools[random.random_range(0..SCHOOLS.len())];
        school.post(number, &mut random).await;
        match random.random_range(0..5) {
            0 => school.mail.drop_after_taking(random.random_range(1..4)),
            1 => school.mail.reply_once_at(Stage::MailFrom, "451 4.3.0 Try later"),
            kind => {
                // A node dies, or it freezes past its leases while another goes on.
                let node = drain_aside(&belfry.engine);
                tokio::time::sleep(Duration::from_micros(random.random_range(0..40_000))).await;
                if kind == 2 {
                    belfry.after("31s").await;
                } else {
                    node.abort();
                }
                assert!(node.await.err().is_none_or(|error| error.is_cancelled()));
            }
        }
        if random.random_ratio(1, 5) {
            let (id, is_cancelled) = school.events.get_mut(&number).unwrap();
            school.api.post(&format!("/events/{id}/cancel"), json!({})).await.ok();
            *is_cancelled = true;
        }
        if random.random_ratio(1, 2) {
            belfry.after("31s").await;
        }
    }
    schools.iter().for_each(|school| school.mail.clear_failures());
    for _ in 0..30 {
        belfry.after("10m").await;
        if belfry.database.count("queue").await == 0 {
            break;
        }
    }
    for school in &schools {
        school.check().await;
    }
}

impl School {
    async fn start(belfry: &Belfry, name: &'static str) -> Self {
        let api = belfry.organisation(name, name).await;
        api.change_members(Method::PUT, "class", 1..=LEARNERS).await;
        for learner in 1..=LEARNERS {
            api.set_guardians(learner, &[name]).await;
        }
        let file = answer(api.request(Method::POST, "/files?name=a.txt").body(name)).await.ok()["id"].take();
        Self { name, mail: api.mail_server("own", json!({})).await, api, file, events: HashMap::new() }
    }

    /// The first call's response may be lost.
    async fn post(&mut self, number: u64, random: &mut StdRng) {
        let more = [
            json!({"groups": ["class"]}),
            json!({"recipients": Vec::from_iter(1..=LEARNERS)}),
            json!({"groups": ["class"], "attachments": [self.file]}),
            json!({"groups": ["class"], "question": {"choices": ["yes", "no"]}}),
        ];
        let event = json!({"scenario": "news", "deliver_to": "guardians", "idempotency_key": number.to_string(),
            "variables": {"school": self.name, "number": number.to_string()}});
        let event = with(event, more[random.random_range(0..more.len())].clone());
        let first = self.api.request(Method::POST, "/events").json(&event);
        _ = first.timeout(Duration::from_micros(random.random_range(0..8_000))).send().await;
        self.events.insert(number, (self.api.accept(event).await, false));
    }

    async fn check(&self) {
        let mut mails = HashMap::<String, usize>::new();
        for mail in self.mail.received() {
            assert_eq!(mail.to, format!("{}@example.com", self.name));
            *mails.entry(mail.subject()).or_default() += 1;
        }
        let (reader, mut items, mut cursor) =
            (self.api.learner(self.name).await, HashMap::<String, usize>::new(), String::new());
        loop {
            let page = reader.get(&format!("/inbox?limit=1000&cursor={cursor}")).await.ok();
            crate::harness::column(&page["items"], "title")
                .into_iter()
                .for_each(|title| *items.entry(title).or_default() += 1);
            let Some(next) = page["next"].as_str() else { break };
            cursor = next.to_owned();
        }
        for (number, (id, is_cancelled)) in &self.events {
            let tasks = self.api.tasks(&format!("event={id}")).await;
            let tasks = tasks.as_array().unwrap();
            assert!(tasks.len() == LEARNERS as usize || (*is_cancelled && tasks.is_empty()), "{tasks:?}");
            for task in tasks {
                let words = format!("{} {number} {}", self.name, task["subject"].as_str().unwrap());
                for (delivery, is_mail) in
                    task["deliveries"].as_array().unwrap().iter().map(|one| (one, one["channel"] == "email"))
                {
                    let copies = if is_mail { &mut mails } else { &mut items }.remove(&words).unwrap_or(0);
                    let sent = usize::from(delivery["status"] == "sent");
                    let unknown =
                        delivery["attempts"].as_array().unwrap().iter().filter(|one| one["outcome"] == "unknown");
                    assert!(sent == 1 || *is_cancelled, "{delivery}");
                    assert!((sent..=sent + unknown.count()).contains(&copies), "{copies} copies of {delivery}");
                }
            }
        }
        assert!(mails.is_empty() && items.is_empty(), "the history knows nothing of {mails:?} and {items:?}");
    }
}
