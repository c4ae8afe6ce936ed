//! The harness's part for learners: their streams and their preferences.

use std::time::Duration;

use reqwest::{Method, Response};
use serde_json::{Value, json};
use testkit::smtp::Mail;

use crate::harness::{Belfry, Client, column};

/// Mandatory.
pub fn announcement(title: &str, recipients: Value) -> Value {
    json!({"scenario": "system.announcement", "recipients": recipients, "variables": {"title": title, "body": "Read this"}})
}

pub fn opt_out(category: &str, channel: &str) -> Value {
    json!({"opt_outs": [{"category": category, "channel": channel}]})
}

impl Belfry {
    pub async fn prefer(&self, id: u32, change: Value) -> Value {
        self.put(&format!("/recipients/{id}/preferences"), change).await.ok()
    }
}

impl Client {
    pub async fn unread(&self) -> u64 {
        self.get("/inbox/unread-count").await.ok()["count"].as_u64().unwrap()
    }

    pub async fn titles(&self, query: &str) -> Vec<String> {
        column(&self.get(&format!("/inbox?{query}")).await.ok()["items"], "title")
    }

    pub async fn stream(&self) -> Stream {
        let response = self.request(Method::GET, "/inbox/stream").send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Stream { response, unread: String::new() }
    }
}

pub struct Stream {
    response: Response,
    unread: String,
}

impl Stream {
    /// The count in the next `unread` event, or `None` if the stream ends first.
    pub async fn next(&mut self) -> Option<u64> {
        tokio::time::timeout(Duration::from_secs(50), self.read()).await.expect("the stream said nothing")
    }

    async fn read(&mut self) -> Option<u64> {
        loop {
            let Some((event, rest)) = self.unread.split_once("\n\n") else {
                self.unread += str::from_utf8(&self.response.chunk().await.unwrap()?).unwrap();
                continue;
            };
            let data = event.strip_prefix("event: unread\ndata: ").and_then(|data| data.lines().next());
            let count = data.map(|data| serde_json::from_str::<Value>(data).unwrap()["count"].as_u64().unwrap());
            self.unread = rest.to_owned();
            if count.is_some() {
                return count;
            }
        }
    }
}

/// The path of a mail's one-click link.
pub fn unsubscribe_path(belfry: &Belfry, mail: &Mail) -> String {
    let header = mail.header("List-Unsubscribe").unwrap();
    header.trim_matches(['<', '>']).strip_prefix(&belfry.origin).unwrap().to_owned()
}
