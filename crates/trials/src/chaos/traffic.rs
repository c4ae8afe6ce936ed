//! Simulated services that keep posting events during failures, and record the responses.

use std::time::Duration;

use domain::{Channel, Period, Time};
use rand::RngExt;
use rand::rngs::StdRng;
use reqwest::header::RETRY_AFTER;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::cluster::Front;
use super::{LEARNERS, Plan, School, families, now, pause};

pub const ANSWER_WITHIN: Duration = Duration::from_secs(5);
const MOST_TRIES: usize = 60;
const EVENTS_TO_A_BROADCAST: usize = 400;

/// One event, and the results of the API calls for it.
#[derive(Clone, Debug, Default)]
pub struct Post {
    pub number: usize,
    pub school: School,
    /// The recipients. In the second organisation they are guardians.
    pub learners: Vec<usize>,
    pub channels: Vec<Channel>,
    pub expires_at: Option<Time>,
    /// The event's id, if it was acknowledged.
    pub accepted: Option<String>,
    pub cancelling: bool,
    /// When the cancellation was acknowledged, and the `already_sent` count in its response.
    pub cancelled: Option<(Time, usize)>,
    /// Whether the guardian's answer was acknowledged, if they tried to give one.
    pub answered: Option<bool>,
    /// Error responses that are wrong even during a failure.
    pub wrong_answers: Vec<String>,
}

/// Posts until the sender of `stop` is dropped, and then waits for the calls in progress.
pub async fn run(
    front: Front,
    plan: Plan,
    file: String,
    mut random: StdRng,
    mut stop: watch::Receiver<()>,
) -> Vec<Post> {
    let (mut ticks, mut calls) = (tokio::time::interval(Duration::from_secs(1) / plan.events_a_second), JoinSet::new());
    for number in 1.. {
        tokio::select! {
            _ = ticks.tick() => calls.spawn(Caller::draw(number, plan, &file, &mut random).post(front.clone())),
            _ = stop.changed() => break,
        };
    }
    calls.join_all().await
}

struct Caller {
    post: Post,
    event: Value,
    /// Some callers never retry. Their event may or may not exist, but must not exist twice.
    tries: usize,
    cancel_after_millis: u64,
}

impl Caller {
    fn draw(number: usize, plan: Plan, file: &str, random: &mut StdRng) -> Self {
        use Channel::{Email, InApp, Push, Sms, Wechat, Whatsapp};
        let mut soon = |millis| now() + Period::from_millis(random.random_range(millis));
        let (expiry, send_at) = (soon(500..2_500), soon(0..1_500));
        let mut learners = vec![random.random_range(1..=LEARNERS)];
        let mut post = Post { number, ..Post::default() };
        let (channels, mut event) = match random.random_range(0..100) {
            _ if number % EVENTS_TO_A_BROADCAST == 50 => {
                learners = (1..=LEARNERS).collect();
                (vec![InApp, Email], json!({"scenario": "bulk", "everyone": true}))
            }
            0..5 if plan.with_sms => (vec![Sms], json!({"scenario": "normal"})),
            0..20 => (vec![InApp, Wechat], json!({"scenario": "normal"})),
            20..35 => {
                post.expires_at = Some(expiry);
                (vec![InApp, Email, Wechat], json!({"scenario": "urgent", "expires_at": expiry}))
            }
            35..50 => {
                post.cancelling = true;
                (vec![Email], json!({"scenario": "normal", "send_at": send_at}))
            }
            50..65 => {
                let learner = random.random_range(1..=families::LEARNERS);
                (post.school, learners) = (School::North, vec![families::guardian_of(learner)]);
                let event = json!({"scenario": "normal", "recipients": [learner], "deliver_to": "guardians",
                    "attachments": [file], "question": {"choices": ["yes", "no"]}});
                (vec![InApp, Email, Push, Whatsapp], event)
            }
            _ => {
                learners = rand::seq::index::sample(random, LEARNERS, 1 + number % 3).iter().map(|at| at + 1).collect();
                (vec![InApp, Email], json!({"scenario": "normal"}))
            }
        };
        if event["everyone"].is_null() && event["recipients"].is_null() {
            event["recipients"] = json!(learners);
        }
        (event["biz_type"], event["biz_id"]) = (json!("number"), json!(number));
        (event["idempotency_key"], event["channels"]) = (json!(number.to_string()), json!(channels));
        event["variables"] = json!({"number": number.to_string()});
        let tries = if random.random_ratio(1, 4) { 1 } else { MOST_TRIES };
        Self {
            post: Post { learners, channels, ..post },
            event,
            tries,
            cancel_after_millis: random.random_range(0..1_500),
        }
    }

    async fn post(mut self, front: Front) -> Post {
        let event = self.event.take();
        self.post.accepted =
            self.call(&front, None, "/events", &event).await.and_then(|answer| Some(answer["id"].as_str()?.into()));
        if let Some(id) = self.post.accepted.clone().filter(|_| self.post.cancelling) {
            pause(self.cancel_after_millis).await;
            let answer = self.call(&front, None, &format!("/events/{id}/cancel"), &json!({})).await;
            self.post.cancelled = answer.and_then(|answer| Some((now(), answer["already_sent"].as_u64()? as usize)));
        }
        if let Some(id) = self.post.accepted.clone().filter(|_| self.post.school == School::North) {
            self.answer(&front, &id).await;
        }
        self.post
    }

    async fn answer(&mut self, front: &Front, event: &str) -> Option<()> {
        let issued =
            self.call(front, None, &format!("/recipients/{}/token", self.post.learners[0]), &json!({})).await?;
        let (path, choice) = (format!("/inbox/{event}-1/answer"), json!({"choice": "yes"}));
        self.post.answered = Some(self.call(front, issued["token"].as_str(), &path, &choice).await.is_some());
        Some(())
    }

    /// Tries one node after another. Without a recipient's `token` it uses the API key.
    async fn call(&mut self, front: &Front, token: Option<&str>, path: &str, body: &Value) -> Option<Value> {
        for turn in 0..self.tries {
            let mut api = front.node(self.post.number + turn).in_organisation(self.post.school.key());
            api.bearer = token.map_or(api.bearer, str::to_owned);
            if let Ok(answer) = api.request(Method::POST, path).json(body).timeout(ANSWER_WITHIN).send().await {
                let (status, says_when) = (answer.status(), answer.headers().contains_key(RETRY_AFTER));
                match answer.json::<Value>().await {
                    Ok(body) if status.is_success() => return Some(body),
                    Ok(body) if status != StatusCode::SERVICE_UNAVAILABLE || !says_when => {
                        self.post.wrong_answers.push(format!("{path}: {body}"));
                        return None;
                    }
                    _ => {}
                }
            }
            pause(500).await;
        }
        None
    }
}
