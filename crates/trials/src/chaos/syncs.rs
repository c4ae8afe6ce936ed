//! Uploads a growing OneRoster file again and again. A sync that says it is done must have stored all of it.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::source::oneroster;
use tokio::sync::watch;

use super::cluster::Front;
use super::traffic::ANSWER_WITHIN;
use super::{School, pause};
use crate::Api;

const NEW_IN_EACH: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Syncs {
    /// How many ended in another way than `done`, or with no response.
    pub interrupted: usize,
    /// For each that was done: the people in its file, and the members that its class then had.
    pub done: Vec<(usize, usize)>,
}

/// Ends with a sync that is done, after the sender of `stop` is dropped.
pub async fn run(front: Front, stop: watch::Receiver<()>) -> Result<Syncs> {
    let (mut syncs, node) = (Syncs::default(), |number| front.node(number).in_organisation(School::North.key()));
    node(0).put("/connectors/records", &json!({"kind": "oneroster"})).await?;
    for number in 1.. {
        let (is_last, people) = (stop.has_changed().is_err(), number * NEW_IN_EACH);
        if !upload(&node(number), people).await.is_ok_and(|report| report["status"] == "done") {
            syncs.interrupted += 1;
            anyhow::ensure!(!is_last || syncs.interrupted < 1_000, "no sync is done after the failures have ended");
        } else {
            // A node may be down, and then this sync is not checked.
            let class = node(number).get("/groups/oneroster-class-c").await;
            let class = if is_last { Some(class?) } else { class.ok() };
            syncs.done.extend(class.map(|class| (people, class["members"].as_u64().unwrap_or_default() as usize)));
            if is_last {
                break;
            }
        }
        pause(500).await;
    }
    Ok(syncs)
}

async fn upload(api: &Api, people: usize) -> Result<Value> {
    let rows = |row: fn(usize) -> String| String::from_iter((0..people).map(row));
    let users =
        "sourcedId,role,givenName,familyName\n".to_owned() + &rows(|id| format!("synced-{id},student,Learner,{id}\n"));
    let enrolments = "classSourcedId,userSourcedId,role\n".to_owned() + &rows(|id| format!("c,synced-{id},student\n"));
    let zip = oneroster::export(
        "bulk",
        &[("users", &users), ("classes", "sourcedId,title\nc,Class\n"), ("enrollments", &enrolments)],
    );
    Ok(api
        .request(Method::POST, "/connectors/records/upload")
        .timeout(ANSWER_WITHIN)
        .body(zip)
        .send()
        .await?
        .json()
        .await?)
}
