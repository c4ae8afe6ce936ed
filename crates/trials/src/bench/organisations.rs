//! Many organisations on one node.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::smtp::MailServer;
use trials::Api;

use super::load::Load;
use super::report::{Figure, Target, median};
use super::table::single;
use super::{LEARNERS, Site};

const ORGANISATIONS: usize = 1_000;
const LEARNERS_IN_EACH: usize = LEARNERS / ORGANISATIONS;
const TURNS: u8 = 3;
const FEW_MAILS: usize = 10;

fn key(number: usize) -> String {
    format!("school-{}", number % ORGANISATIONS)
}

/// The same learners and events, spread over all organisations here, and in one on another install.
pub async fn a_thousand(site: &Site, api: &Api) -> Result<Vec<Figure>> {
    for number in 0..ORGANISATIONS {
        let school = api.add_organisation(&key(number)).await?;
        school.add_learners(LEARNERS_IN_EACH).await?;
        school.put("/brand", &json!({"name": key(number), "colour": "#0f766e"})).await?;
    }
    let other = site.start_another().await?;
    let alone = other.as_admin()?;
    alone.add_learners(LEARNERS).await?;

    // Both loads go through the learners in the same order.
    let learner = |number: usize| number / ORGANISATIONS % LEARNERS_IN_EACH;
    let turn = async || {
        let one = events_a_second(&alone, |number| {
            ("default".into(), number % ORGANISATIONS * LEARNERS_IN_EACH + learner(number))
        })
        .await?;
        // Each event is for another organisation than the one before, which is the worst order.
        let many = events_a_second(api, |number| (key(number), learner(number))).await?;
        Ok([many, one, many / one].map(|value| Figure::new("", value)).into())
    };
    let runs = super::repeat(TURNS, turn).await?;
    Ok(vec![
        Figure::new("events a second", median(&runs, 0)),
        Figure::new("  with one organisation", median(&runs, 1)),
        Figure::new("share of one organisation's rate", median(&runs, 2)).aiming(Target::AtLeast(0.85)),
    ])
}

/// An in-app event is in its inbox when it is accepted. `whose` gives an event's organisation and learner.
async fn events_a_second(api: &Api, whose: impl Fn(usize) -> (String, usize)) -> Result<f64> {
    let (round, lasting) = (format!("round-{}", jiff::Timestamp::now().as_second()), Duration::from_secs(5));
    let load = Load { api, path: "/api/v1/events", connections: 64, lasting, rest: Duration::ZERO };
    let event = |number| {
        let (key, learner) = whose(number);
        (format!("Belfry-Organisation: {key}\r\n"), single(&round, number, learner + 1))
    };
    let answers = load.offer_with_headers(event).await?;
    let (key, _) = whose(0);
    let own = (0..answers.times.len()).filter(|number| whose(*number).0 == key).count();
    let succeeded = api.in_organisation(&key).list(&format!("/tasks?status=succeeded&biz_type={round}")).await?.len();
    ensure!(answers.refused == 0 && succeeded == own, "{own} events were accepted, and {succeeded} tasks succeeded");
    Ok(answers.times.len() as f64 / lasting.as_secs_f64())
}

/// Times a small organisation's mails again and again, for as long as a large one's broadcast lasts.
pub async fn beside_a_broadcast(api: &Api) -> Result<Vec<Figure>> {
    let sink = MailServer::start_counting().await;
    let provider = json!({"kind": "smtp", "concurrency": 32, "settings": sink.settings(), "shared": true});
    api.put("/providers/mail", &provider).await?;
    let (large, small) = (api.add_organisation("large").await?, api.add_organisation("small").await?);
    large.add_learners(LEARNERS).await?;
    small.add_learners(FEW_MAILS).await?;
    let to_everyone = json!({"scenario": "certificate.issued", "everyone": true, "channels": ["email"],
        "variables": {"certificate_name": "Laboratory Safety"}});

    let (broadcast, mut times) = (large.accept(&to_everyone).await?, Vec::new());
    while sink.count() < LEARNERS {
        let began = Instant::now();
        small.succeeded(&small.accept(&to_everyone).await?, FEW_MAILS).await?;
        times.push(began.elapsed());
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    large.succeeded(&broadcast, LEARNERS).await?;
    ensure!(sink.count() == LEARNERS + FEW_MAILS * times.len(), "the sink took {} mails", sink.count());
    Ok(vec![
        Figure::percentile("ten mails, median ms", 50, &mut times),
        Figure::percentile("ten mails, longest ms", 100, &mut times).aiming(Target::Under(2_000.)),
    ])
}
