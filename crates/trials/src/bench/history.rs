//! Measures reading a full history, and exporting and pruning a fifth of it while new events arrive.

mod maintenance;
mod reading;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testkit::smtp::MailServer;
use trials::Api;

use super::Site;
use super::report::Figure;

/// Each round gives every learner one task.
const ROUNDS: usize = 50;
const MAIL_CONNECTIONS: usize = 32;
const PHONE: &str = "+8613800001234";

/// What the history was filled with.
struct Filled {
    learners: usize,
    /// The first task of each round.
    rounds: Vec<Value>,
}

impl Filled {
    fn of_round(&self, round: usize, field: &str) -> &str {
        self.rounds[round][field].as_str().unwrap_or_default()
    }
}

pub async fn at_size(site: &mut Site, api: &Api, tasks: usize) -> Result<Vec<Figure>> {
    let filled = fill(api, tasks / ROUNDS).await?;
    let mut figures = reading::filters(api, &filled).await?;
    figures.extend(reading::console(site, api, &filled).await?);
    figures.extend(maintenance::export_and_prune(site, api, &filled).await?);
    Ok(figures)
}

/// Rare values are added first, so that a filter for them must get past millions of newer tasks.
async fn fill(api: &Api, learners: usize) -> Result<Filled> {
    api.add_learners(learners).await?;
    api.put("/recipients/7", &json!({"phone": PHONE})).await?;
    let sink = MailServer::start_counting().await;
    api.send_mail_to(sink.settings(), MAIL_CONNECTIONS).await?;
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        let (scenario, biz_type, variables) = match round {
            0 => ("certificate.issued", "certificate", json!({"certificate_name": "First aid"})),
            1 => ("training.due", "training", json!({"task_name": "Safety", "at": "2020-01-15T09:00:00Z"})),
            2 => ("assignment.due", "assignment", json!({"assignment_name": "Set 6", "at": "2099-01-15T09:00:00Z"})),
            _ => ("system.announcement", "notice", json!({"title": "Planned upgrade", "body": "On Sunday at 02:00."})),
        };
        let mut event = json!({"scenario": scenario, "biz_type": biz_type, "biz_id": format!("object-{round}"), "variables": variables});
        if round > 1 {
            event["channels"] = json!(["in_app"]);
        }
        let id = if biz_type == "assignment" {
            one_by_one(api, &event, learners).await?
        } else {
            event["everyone"] = json!(true);
            let id = api.accept(&event).await?;
            api.done(&id).await?;
            id
        };
        rounds.push(api.get(&format!("/tasks/{id}-1")).await?);
    }
    Ok(Filled { learners, rounds })
}

/// Posts one event per learner, each with an idempotency key. Returns the first event's id.
async fn one_by_one(api: &Api, event: &Value, learners: usize) -> Result<String> {
    let own = |learner: usize| {
        let mut event = event.clone();
        (event["recipients"], event["idempotency_key"]) = (json!([learner]), json!(format!("call-{learner}")));
        event
    };
    let first = api.accept(&own(1)).await?;
    for start in (2..=learners).step_by(1_000) {
        let events: Value = (start..=learners).take(1_000).map(own).collect();
        let answer = api.post("/events/batch", &json!({"events": events})).await?;
        answer["results"][0]["id"].as_str().with_context(|| format!("a batch was refused: {answer}"))?;
    }
    Ok(first)
}
