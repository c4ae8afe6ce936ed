//! Events for one learner each, every one with a business key of its own.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use trials::Api;

use super::load::Load;
use super::report::{Figure, Target};
use super::{LEARNERS, ONE_INBOX_IN};

const CONNECTIONS: usize = 64;
const LASTING: Duration = Duration::from_secs(10);
/// The golden section of [`LEARNERS`], and coprime to it: it reaches everybody, and never two neighbours soon.
const LONG_STRIDE: usize = 61_803;

pub async fn in_turn(api: &Api) -> Result<Vec<Figure>> {
    post(api, 1).await
}

/// The worst order for the indexes by learner: each event of a commit changes pages of its own.
pub async fn scattered(api: &Api) -> Result<Vec<Figure>> {
    post(api, LONG_STRIDE).await
}

async fn post(api: &Api, stride: usize) -> Result<Vec<Figure>> {
    api.add_learners(LEARNERS).await?;
    let learner_of = |number: usize| number * stride % LEARNERS + 1;
    let event = |number| {
        format!(
            r#"{{"scenario":"assignment.due","biz_type":"assignment","biz_id":"{number:010}","recipients":[{}],
            "channels":["in_app"],"variables":{{"assignment_name":"Problem set 6","at":"2099-01-15T09:00:00+08:00"}}}}"#,
            learner_of(number)
        )
    };

    let began = Instant::now();
    let load = Load { api, path: "/api/v1/events", connections: CONNECTIONS, lasting: LASTING };
    let mut times = load.post(event).await?;
    api.idle().await?;
    let (accepted, took) = (times.len(), began.elapsed());

    let succeeded = api.list("/tasks?status=succeeded").await?.len();
    ensure!(succeeded == accepted, "{accepted} events were accepted, and {succeeded} tasks succeeded");
    let mut posted = vec![0; LEARNERS + 1];
    (0..accepted).for_each(|number| posted[learner_of(number)] += 1);
    for (learner, posted) in posted.into_iter().enumerate().skip(1).step_by(ONE_INBOX_IN) {
        let held = api.inbox(learner).await?.len();
        ensure!(held == posted, "learner {learner} was sent {posted} items, and has {held}");
    }
    Ok(vec![
        Figure::rate("events a second", accepted, took).aiming(Target::AtLeast(5_000)),
        Figure::percentile("answer, median ms", 50, &mut times),
        Figure::percentile("answer, p99 ms", 99, &mut times),
    ])
}
