//! Offers ten times what the server can take, without a pause. Memory must stay bounded, and urgent events get in.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use trials::Api;

use super::load::Load;
use super::report::{Figure, Target};
use super::table::{single, urgent};
use super::{LEARNERS, Site};

const CONNECTIONS: usize = 500;
const EVENTS_IN_A_BATCH: usize = 500;
const MINUTE: Duration = Duration::from_secs(60);
const TIMES_CAPACITY: f64 = 10.;

/// Capacity is what it takes from callers that wait their turn. The flood's callers never do.
pub async fn for_minutes(site: &Site, api: &Api, minutes: usize) -> Result<Vec<Figure>> {
    api.add_learners(LEARNERS).await?;
    let events: Vec<String> = (1..=EVENTS_IN_A_BATCH).map(|learner| single("BATCH", 0, learner)).collect();
    let batch = format!(r#"{{"events":[{}]}}"#, events.join(","));
    let batch = |kind: &str, number: usize| batch.replace("BATCH", &format!("{kind}-{number:08}"));
    let calm = Load { api, path: "/api/v1/events/batch", connections: 4, lasting: MINUTE / 6, rest: Duration::ZERO };
    let taken_before = calm.post(|number| batch("calm", number)).await?.len();
    let capacity = taken_before as f64 / calm.lasting.as_secs_f64();
    // A third of the connections must offer the whole flood, because over half are waiting for a commit at any time.
    let rest = Duration::from_secs_f64(CONNECTIONS as f64 / 3. / (TIMES_CAPACITY * capacity));
    let flood = Load { connections: CONNECTIONS, lasting: MINUTE * minutes as u32, rest, ..calm };
    let trickle =
        Load { path: "/api/v1/events", connections: 1, lasting: MINUTE, rest: Duration::from_millis(100), ..flood };

    let (mut samples, mut all_urgent) = (Vec::new(), Vec::new());
    let watch = async {
        for minute in 1..=minutes {
            let mut times = trickle.post(|number| urgent(&format!("exam-{minute:04}"), number, LEARNERS)).await?;
            samples.push(vec![
                Figure::new("memory, MB", site.node.memory().context("only Linux tells memory")? as f64 / 1e6),
                Figure::percentile("urgent answer, median ms", 50, &mut times),
            ]);
            all_urgent.extend(times);
        }
        Ok(())
    };
    let (answers, ()) = tokio::try_join!(flood.offer(|number| batch("flood", number)), watch)?;
    let (taken, offered) = (answers.times.len(), answers.times.len() + answers.refused);
    for (learner, due) in [(EVENTS_IN_A_BATCH, taken_before + taken), (LEARNERS, all_urgent.len())] {
        let held = api.as_learner(learner).await?.get("/inbox/unread-count").await?["count"].take();
        ensure!(held == due, "learner {learner} was sent {due} items, and has {held}");
    }
    let times_capacity = offered as f64 / flood.lasting.as_secs_f64() / capacity;
    let overall = [
        Figure::new("capacity, events a second", capacity * EVENTS_IN_A_BATCH as f64),
        Figure::new("times as many were offered", times_capacity).aiming(Target::AtLeast(TIMES_CAPACITY)),
        Figure::rate("events taken a second", taken * EVENTS_IN_A_BATCH, flood.lasting),
        Figure::new("urgent events, all taken", all_urgent.len() as f64),
        Figure::percentile("urgent answer, p99 ms", 99, &mut all_urgent),
    ];
    Ok(overall.into_iter().chain(super::report::first_and_last_quarter(&samples)).collect())
}
