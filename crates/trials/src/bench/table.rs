//! The five workloads (table rows) that compare Belfry with the baseline. This code drives both servers, and a row
//! can be measured again on the same install.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testkit::smtp::MailServer;
use trials::Api;

use super::load::Load;
use super::report::{Figure, Target};
use super::{LEARNERS, ONE_INBOX_IN};
use crate::Database;

const CONNECTIONS: usize = 64;
const LASTING: Duration = Duration::from_secs(10);
/// The fractional parts of its multiples are evenly distributed.
const GOLDEN_SECTION: f64 = 0.618_034;
/// The golden section of [`LEARNERS`], and coprime to it, so it visits every learner in a scattered order.
const LONG_STRIDE: usize = 61_803;
const MAILS: usize = 10_000;
const MAIL_CONNECTIONS: usize = 32;
const WARMING: usize = 1_000;
const IDLE_EVENTS: usize = 200;
/// The average pause.
const BETWEEN_EVENTS: Duration = Duration::from_millis(15);
/// The learner whose unread count is polled. Inbox samples never include this learner.
const WATCHED: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Row {
    Events,
    Broadcast,
    Mail,
    Idle,
    Urgent,
}

impl Row {
    pub const ALL: [Self; 5] = [Self::Events, Self::Broadcast, Self::Mail, Self::Idle, Self::Urgent];

    pub fn name(self) -> &'static str {
        ["events", "broadcast", "mail", "idle", "urgent"][self as usize]
    }

    /// Whether the row's first figure is a rate. Otherwise it is a duration.
    pub fn is_a_rate(self) -> bool {
        matches!(self, Self::Events | Self::Broadcast | Self::Mail)
    }

    /// The target for the first figure, as a multiple of the baseline's figure.
    pub fn margin(self, database: Database) -> Target {
        let (sqlite, postgres) = [(3., 1.5), (6., 2.5), (3.5, 3.), (0.5, 1.), (0.5, 0.5)][self as usize];
        let times = if database == Database::Sqlite { sqlite } else { postgres };
        if self.is_a_rate() { Target::AtLeast(times) } else { Target::Under(times) }
    }
}

pub struct Table<'a> {
    api: &'a Api,
    sink: MailServer,
    /// A counter that makes each business key unique.
    rounds: Cell<usize>,
}

/// Returns the JSON of an in-app event for one learner.
pub fn single(biz_type: &str, number: usize, learner: usize) -> String {
    format!(
        r#"{{"scenario":"assignment.due","biz_type":"{biz_type}","biz_id":"{number:010}","recipients":[{learner}],
        "channels":["in_app"],"variables":{{"assignment_name":"Problem set 6","at":"2099-01-15T09:00:00+08:00"}}}}"#
    )
}

pub fn urgent(biz_type: &str, number: usize, learner: usize) -> String {
    single(biz_type, number, learner).replace("assignment.due", "exam.reminder").replace("assignment_name", "exam_name")
}

impl<'a> Table<'a> {
    pub async fn on_belfry(api: &'a Api) -> Result<Self> {
        let words = |body| json!({"in_app": {"title": "{{ title }}", "body": body}});
        let source = json!({
            "name": "Greeting", "category": "system", "default_locale": "en",
            "variables": [{"name": "title", "type": "text", "required": true, "example": "News"}],
            "content": {
                "en": words("Hello {{ recipient.name }}, the platform is closed on Sunday from 02:00 to 03:00."),
                "zh-CN": words("{{ recipient.name }}，你好。平台将于周日 02:00 至 03:00 暂停服务。"),
            },
        });
        api.publish("greeting", &source).await?;
        let scenario = json!({"template": "greeting", "priority": "bulk", "channels": [{"channel": "in_app"}]});
        api.put("/scenarios/greeting", &scenario).await?;
        Self::on(api).await
    }

    /// Also warms up the server, which the baseline's JIT needs.
    pub async fn on(api: &'a Api) -> Result<Self> {
        let table = Self { api, sink: MailServer::start_counting().await, rounds: Cell::new(0) };
        api.send_mail_to(table.sink.settings(), MAIL_CONNECTIONS).await?;
        api.add_learners(LEARNERS).await?;
        for size in [WARMING, MAILS] {
            api.put(&format!("/groups/first-{size}/members"), &json!({"recipients": Vec::from_iter(1..=size)})).await?;
        }
        table.mail_to_the_first(WARMING).await?;
        let (round, began) = (table.round(), Instant::now());
        table.time_to_inbox(|number| single(&round, number, WATCHED), || began.elapsed().as_secs() < 1).await?;
        Ok(table)
    }

    pub async fn measure(&self, row: Row) -> Result<Vec<Figure>> {
        match row {
            Row::Events => self.events(1).await,
            Row::Broadcast => Ok(vec![Figure::rate("recipients a second", LEARNERS, self.broadcast(LEARNERS).await?)]),
            Row::Mail => Ok(vec![Figure::rate("mails a second", MAILS, self.mail_to_the_first(MAILS).await?)]),
            Row::Idle => {
                let (round, mut left) = (self.round(), 0..IDLE_EVENTS);
                self.time_to_inbox(|number| single(&round, number, WATCHED), || left.next().is_some()).await
            }
            Row::Urgent => self.urgent().await,
        }
    }

    /// The worst order for the indexes by learner: each event in a commit changes different pages.
    pub async fn scattered_events(&self) -> Result<Vec<Figure>> {
        self.events(LONG_STRIDE).await
    }

    async fn events(&self, stride: usize) -> Result<Vec<Figure>> {
        let (api, round, before) = (self.api, self.round(), self.badges(LEARNERS).await?);
        let learner_of = |number: usize| number * stride % LEARNERS + 1;
        let (began, from) = (Instant::now(), jiff::Timestamp::now() - Duration::from_secs(1));
        let load =
            Load { api, path: "/api/v1/events", connections: CONNECTIONS, lasting: LASTING, rest: Duration::ZERO };
        let mut times = load.post(|number| single(&round, number, learner_of(number))).await?;
        // Without `from`, the search would scan all scheduled tasks, which would add to the measured time.
        let (accepted, pending) = (times.len(), format!("/tasks?status=pending&biz_type={round}&from={from}&limit=1"));
        let none_pending = async || Ok(trials::items(&api.get(&pending).await?["items"]).is_empty().then_some(()));
        trials::until("every item to be in its inbox", none_pending).await?;
        let took = began.elapsed();

        let succeeded = api.list(&format!("/tasks?status=succeeded&biz_type={round}")).await?.len();
        ensure!(succeeded == accepted, "{accepted} events were accepted, and {succeeded} tasks succeeded");
        let mut posted = vec![0; LEARNERS + 1];
        (0..accepted).for_each(|number| posted[learner_of(number)] += 1);
        self.ensure_raised(before, |learner| posted[learner]).await?;
        Ok(vec![
            Figure::rate("events a second", accepted, took),
            Figure::percentile("answer, median ms", 50, &mut times),
            Figure::percentile("answer, p99 ms", 99, &mut times),
        ])
    }

    /// From the post until the last inbox item is committed.
    pub async fn broadcast(&self, learners: usize) -> Result<Duration> {
        let before = self.badges(learners).await?;
        let began = Instant::now();
        self.api.succeeded(&self.greet_everyone().await?, learners).await?;
        let took = began.elapsed();
        self.ensure_raised(before, |_| 1).await?;
        let newest = self.api.as_learner(learners).await?.get("/inbox?limit=1").await?["items"][0]["body"].to_string();
        ensure!(newest.contains(&learners.to_string()), "the last learner is not greeted by name: {newest}");
        Ok(took)
    }

    pub async fn greet_everyone(&self) -> Result<String> {
        let event = json!({"scenario": "greeting", "biz_type": self.round(), "biz_id": 1, "everyone": true,
                           "channels": ["in_app"], "variables": {"title": "Planned upgrade"}});
        self.api.accept(&event).await
    }

    /// From the post until the last outcome is committed. Each mail greets its learner by name.
    async fn mail_to_the_first(&self, mails: usize) -> Result<Duration> {
        let variables =
            json!({"certificate_name": "Laboratory Safety", "url": "https://learn.example.com/certificates"});
        let event = json!({"scenario": "certificate.issued", "biz_type": self.round(), "biz_id": 1,
                           "groups": [format!("first-{mails}")], "channels": ["email"], "variables": variables});
        let (all, began) = (self.sink.count() + mails, Instant::now());
        let event = self.api.accept(&event).await?;
        // Wait at the mail sink, because polling the server would slow it.
        self.sink.wait_for(all).await;
        self.api.succeeded(&event, mails).await?;
        let took = began.elapsed();
        ensure!(self.sink.count() == all, "the sink took {} mails too many", self.sink.count() - all);
        Ok(took)
    }

    async fn urgent(&self) -> Result<Vec<Figure>> {
        let (learner, round) = (self.api.as_learner(WATCHED).await?, self.round());
        let before = badge(&learner).await?;
        let (broadcast, is_over) = (self.greet_everyone().await?, Cell::new(false));
        // The broadcast's own item must not be counted as an urgent item.
        trials::until("the broadcast to begin", async || Ok((badge(&learner).await? > before).then_some(()))).await?;
        let ending = async { self.api.succeeded(&broadcast, LEARNERS).await.map(|()| is_over.set(true)) };
        let timing = self.time_to_inbox(|number| urgent(&round, number, WATCHED), || !is_over.get());
        Ok(tokio::try_join!(ending, timing)?.1)
    }

    /// Times one event at a time, from its post until the learner's unread count includes it.
    async fn time_to_inbox(
        &self,
        event: impl Fn(usize) -> String,
        mut go_on: impl FnMut() -> bool,
    ) -> Result<Vec<Figure>> {
        let (learner, mut times) = (self.api.as_learner(WATCHED).await?, Vec::new());
        let mut shown = badge(&learner).await?;
        while go_on() || times.is_empty() {
            let (event, began): (Value, _) = (serde_json::from_str(&event(times.len()))?, Instant::now());
            self.api.accept(&event).await?;
            while badge(&learner).await? == shown {
                ensure!(began.elapsed().as_secs() < 60, "an event never reached the inbox");
                // Poll less often during a long wait, so that polling does not slow the server.
                if began.elapsed() > 2 * BETWEEN_EVENTS {
                    tokio::time::sleep(began.elapsed() / 20).await;
                }
            }
            times.push(began.elapsed());
            shown += 1;
            // Vary the pause, or every event would arrive at the same point in a broadcast's chunk.
            tokio::time::sleep(BETWEEN_EVENTS.mul_f64(2. * (times.len() as f64 * GOLDEN_SECTION).fract())).await;
        }
        Ok(vec![
            Figure::percentile("to the inbox, median ms", 50, &mut times),
            Figure::percentile("p99 ms", 99, &mut times),
        ])
    }

    /// Returns the id, the client and the unread count of each learner in a sample.
    async fn badges(&self, learners: usize) -> Result<Vec<(usize, Api, u64)>> {
        let mut badges = Vec::new();
        for id in (1..=learners).step_by(ONE_INBOX_IN * learners / LEARNERS) {
            let learner = self.api.as_learner(id).await?;
            let count = badge(&learner).await?;
            badges.push((id, learner, count));
        }
        Ok(badges)
    }

    async fn ensure_raised(&self, before: Vec<(usize, Api, u64)>, sent: impl Fn(usize) -> u64) -> Result<()> {
        for (id, learner, before) in before {
            let (sent, after) = (sent(id), badge(&learner).await?);
            ensure!(after == before + sent, "learner {id} had {before} items, was sent {sent}, and has {after}");
        }
        Ok(())
    }

    fn round(&self) -> String {
        format!("round-{:03}", self.rounds.replace(self.rounds.get() + 1))
    }
}

async fn badge(learner: &Api) -> Result<u64> {
    learner.get("/inbox/unread-count").await?["count"].as_u64().context("a badge is a number")
}
