//! The harness's part for guardians and questions.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::{Mail, MailServer};

use crate::harness::{Belfry, Client, with};

/// A guardian whose address is `ID@example.com`.
pub fn guardian(id: &str) -> Value {
    json!({"id": id, "name": id.to_uppercase(), "email": format!("{id}@example.com")})
}

/// Asks the guardians of the group `class` about each learner.
pub fn consent(question: Value) -> Value {
    json!({"scenario": "school.consent", "groups": ["class"], "variables": {"activity": "Zoo", "details": "On Friday."},
        "question": with(json!({"choices": ["yes", "no"]}), question)})
}

/// The same words for every learner.
pub fn closure() -> Value {
    json!({"scenario": "school.closure", "groups": ["class"], "variables": {"when": "today"}})
}

/// Each mail as `READER: SUBJECT`, sorted.
pub fn lines(mails: &[Mail]) -> Vec<String> {
    let mut lines =
        Vec::from_iter(mails.iter().map(|mail| format!("{}: {}", mail.to.replace("@example.com", ""), mail.subject())));
    lines.sort();
    lines
}

/// The path of the short link in the newest mail to this reader whose subject has these words.
pub fn item_link(server: &MailServer, reader: &str, words: &str) -> String {
    let mail = server
        .received()
        .into_iter()
        .rfind(|mail| mail.to == format!("{reader}@example.com") && mail.subject().contains(words));
    regex::Regex::new(r"/m/[\w-]+").unwrap().find(&mail.expect(words).text()).unwrap().as_str().to_owned()
}

impl Belfry {
    /// The group `class` has the twins Ann (1) and Bob (2) of `mum` and `father`, Cai (3) of `aunt`, and Dan (4) of nobody.
    pub async fn with_families(database: Database) -> (Self, MailServer) {
        let belfry = Self::start(database).await;
        for (id, name, guardians) in
            [(1, "Ann", &["mum", "father"][..]), (2, "Bob", &["mum", "father"]), (3, "Cai", &["aunt"]), (4, "Dan", &[])]
        {
            belfry.put(&format!("/recipients/{id}"), json!({"name": name})).await.ok();
            belfry.set_guardians(id, guardians).await;
        }
        belfry.change_members(Method::PUT, "class", 1..=4).await;
        let mail = belfry.mail_server("main", json!({})).await;
        (belfry, mail)
    }
}

impl Client {
    pub async fn set_guardians(&self, learner: u32, ids: &[&str]) -> Value {
        let list = json!({"guardians": Vec::from_iter(ids.iter().map(|id| guardian(id)))});
        self.put(&format!("/recipients/{learner}/guardians"), list).await.ok()["items"].take()
    }

    /// Answers the newest item about this learner in the reader's inbox.
    pub async fn answer_for(&self, reader: &str, learner: u32, answer: Value) -> crate::harness::Answer {
        let reader = self.learner(reader).await;
        let items = reader.get(&format!("/inbox?subject={learner}")).await.ok();
        reader.post(&format!("/inbox/{}/answer", items["items"][0]["id"].as_str().unwrap()), answer).await
    }

    pub async fn answers(&self, event: &str) -> Value {
        self.get(&format!("/events/{event}/answers")).await.ok()
    }
}
