//! The harness's part for connectors. The connector is named `source`.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::source::{Answers, SourceServer, moodle};

use crate::harness::{Belfry, Client, answer, column, with};

/// 09:00 UTC on a day of January 2027, which is when the recorded activities are due.
pub fn january(day: i64) -> i64 {
    1_798_794_000 + (day - 1) * 86_400
}

/// The item of a list that has this id.
pub fn item(list: &mut Value, id: impl Into<Value>) -> &mut Value {
    let id = id.into();
    list.as_array_mut().unwrap().iter_mut().find(|item| item["id"] == id).unwrap()
}

pub fn remove(list: &mut Value, is_meant: impl Fn(&Value) -> bool) {
    list.as_array_mut().unwrap().retain(|item| !is_meant(item));
}

/// A sync's counts, without the zeros.
pub fn changes(result: &Value) -> Value {
    result["changes"].as_object().unwrap().clone().into_iter().filter(|(_, count)| count != 0).collect()
}

#[track_caller]
pub fn assert_ended(result: &Value, status: &str, words: &str) {
    assert!(result["status"] == status && result["errors"].to_string().contains(words), "{status}, {words}: {result}");
}

impl Belfry {
    /// The connector has not synced yet.
    pub async fn with_source(
        database: Database,
        kind: &str,
        answers: Answers,
        settings: Value,
        more: Value,
    ) -> (Self, SourceServer) {
        let (belfry, source) = (Self::start(database).await, SourceServer::start(answers).await);
        belfry
            .put("/connectors/source", with(json!({"kind": kind, "settings": with(source.settings(), settings)}), more))
            .await
            .expect(201);
        (belfry, source)
    }

    pub async fn with_moodle(database: Database) -> (Self, SourceServer) {
        Self::with_source(database, "moodle", moodle::school(), json!({}), json!({})).await
    }

    /// A sync that must end well. Returns its changes.
    pub async fn sync(&self) -> Value {
        let result = self.try_sync(json!({})).await;
        assert_eq!(result["status"], "done", "{result}");
        changes(&result)
    }

    pub async fn try_sync(&self, request: Value) -> Value {
        let result = self.post("/connectors/source/sync", request).await.ok();
        self.drain().await;
        result
    }
}

impl Client {
    /// `target` is the path after `/connectors/`.
    pub async fn upload(&self, target: &str, zip: Vec<u8>) -> Value {
        answer(self.request(Method::POST, &format!("/connectors/{target}")).body(zip)).await.ok()
    }

    /// Each learner's day of the month, or `-` if they have none, with `+` if they are done.
    pub async fn days(&self, deadline: &str, learners: impl IntoIterator<Item = u32>) -> String {
        let mut days = Vec::new();
        for learner in learners {
            let own = self.get(&format!("/deadlines/{deadline}/recipients/{learner}")).await.ok();
            let day = own["effective_at"].as_str().map_or("-", |at| &at[8..10]);
            days.push(format!("{day}{}", if own["done"] == true { "+" } else { "" }));
        }
        days.join(" ")
    }

    /// Who has a task that matches, sorted.
    pub async fn told(&self, query: &str) -> Vec<String> {
        let mut ids = column(&self.tasks(&format!("{query}&limit=1000")).await, "recipient");
        ids.sort();
        ids
    }

    pub async fn members(&self, group: &str) -> Vec<String> {
        let mut ids = column(&self.get(&format!("/recipients?group={group}")).await.ok()["items"], "id");
        ids.sort();
        ids
    }

    pub async fn guardians_of(&self, learner: &str) -> Vec<String> {
        column(&self.get(&format!("/recipients/{learner}/guardians")).await.ok()["items"], "id")
    }
}
