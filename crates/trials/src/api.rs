use anyhow::{Context, Result, ensure};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::wait::until;

/// The API's limit for one call.
const ITEMS_IN_A_CALL: usize = 1_000;
/// Small enough that checking a workload's results does not raise the server's peak memory.
const ITEMS_IN_A_PAGE: usize = 250;

/// An API client for one node. A failed response becomes an error with its status and body.
#[derive(Clone)]
pub struct Api {
    http: reqwest::Client,
    pub origin: String,
    pub bearer: String,
    /// The key of the organisation that each call names.
    pub organisation: Option<String>,
}

/// The address that [`Api::add_learners`] gives a learner.
pub fn email_of(learner: impl std::fmt::Display) -> String {
    format!("learner{learner}@example.com")
}

/// Returns the items of a JSON array, or an empty slice for any other value.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Api {
    pub(crate) fn new(origin: &str, bearer: &str) -> Self {
        let http = channels::http_client("5m".parse().expect("a duration"));
        Self { http, origin: origin.to_owned(), bearer: bearer.to_owned(), organisation: None }
    }

    /// Builds a request without the `/api/v1` prefix or the token. Redirects are not followed.
    pub fn page(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.origin))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.page(method, &format!("/api/v1{path}")).bearer_auth(&self.bearer);
        self.organisation.iter().fold(request, |request, key| request.header("belfry-organisation", key))
    }

    pub async fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, path, None).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.call(Method::POST, path, Some(body)).await
    }

    pub async fn put(&self, path: &str, body: &Value) -> Result<Value> {
        self.call(Method::PUT, path, Some(body)).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value> {
        self.call(Method::DELETE, path, None).await
    }

    async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let response = body.into_iter().fold(self.request(method.clone(), path), RequestBuilder::json).send().await?;
        let (status, text) = (response.status(), response.text().await?);
        ensure!(status.is_success(), "{method} {path} answered {status}: {text}");
        Ok(if text.is_empty() { Value::Null } else { serde_json::from_str(&text)? })
    }

    /// Fetches all pages of a list. `path` must end in a query string.
    pub async fn list(&self, path: &str) -> Result<Vec<Value>> {
        let (mut all, mut cursor) = (Vec::new(), String::new());
        loop {
            let mut page = self.get(&format!("{path}&limit={ITEMS_IN_A_PAGE}{cursor}")).await?;
            all.append(page["items"].as_array_mut().context("a list has items")?);
            let Some(next) = page["next"].as_str() else { return Ok(all) };
            cursor = format!("&cursor={next}");
        }
    }

    /// Adds the learners 1 to `count`, each with a name and an address. Half of them read Chinese.
    pub async fn add_learners(&self, count: usize) -> Result<()> {
        let learner = |id: usize| {
            let (name, locale, zone) = [("学员", "zh-CN", "Asia/Shanghai"), ("Learner", "en", "Europe/London")][id % 2];
            json!({"id": id, "name": format!("{name} {id}"), "email": email_of(id), "locale": locale, "time_zone": zone})
        };
        for first in (1..=count).step_by(ITEMS_IN_A_CALL) {
            let learners: Value = (first..=count).take(ITEMS_IN_A_CALL).map(learner).collect();
            self.post("/recipients/bulk", &json!({"recipients": learners})).await?;
        }
        Ok(())
    }

    /// Configures an SMTP server as the provider `mail`.
    pub async fn send_mail_to(&self, settings: Value, concurrency: usize) -> Result<()> {
        let provider = json!({"kind": "smtp", "concurrency": concurrency, "settings": settings});
        self.put("/providers/mail", &provider).await.map(drop)
    }

    /// Makes a source the live version of a template. The node must allow self-approval.
    pub async fn publish(&self, code: &str, source: &Value) -> Result<()> {
        let versions = format!("/templates/{code}/versions");
        let number = self.post(&versions, source).await?["version"].take();
        for step in ["submit", "approve"] {
            self.post(&format!("{versions}/{number}/{step}"), &json!({})).await?;
        }
        Ok(())
    }

    /// Makes an organisation, and returns a client that acts in it.
    pub async fn add_organisation(&self, key: &str) -> Result<Self> {
        self.put(&format!("/organisations/{key}"), &json!({"name": key})).await?;
        Ok(self.in_organisation(key))
    }

    pub fn in_organisation(&self, key: &str) -> Self {
        Self { organisation: Some(key.to_owned()), ..self.clone() }
    }

    pub async fn is_ready(&self) -> Result<bool> {
        Ok(self.page(Method::GET, "/readyz").send().await?.status().is_success())
    }

    /// Posts an event, and returns its id.
    pub async fn accept(&self, event: &Value) -> Result<String> {
        Ok(self.post("/events", event).await?["id"].as_str().context("an accepted event has an id")?.to_owned())
    }

    /// Waits until every delivery of the event is final, and returns the event.
    pub async fn done(&self, event: &str) -> Result<Value> {
        let path = format!("/events/{event}");
        until("an event to be done", async || Ok(Some(self.get(&path).await?).filter(|now| now["status"] == "done")))
            .await
    }

    /// Like [`Self::done`], and checks that the event has exactly this many tasks, all succeeded.
    pub async fn succeeded(&self, event: &str, tasks: usize) -> Result<()> {
        let event = self.done(event).await?;
        let counts = &event["tasks"];
        let all = counts["total"] == tasks && counts["succeeded"] == tasks && event["duplicates"] == 0;
        ensure!(all, "{tasks} tasks should have succeeded: {event}");
        Ok(())
    }

    /// Waits until all tasks of all events have finished.
    pub async fn idle(&self) -> Result<()> {
        let none = async |status| {
            anyhow::Ok(items(&self.get(&format!("/tasks?status={status}&limit=1")).await?["items"]).is_empty())
        };
        until("every task to end", async || Ok((none("pending").await? && none("sending").await?).then_some(()))).await
    }

    /// Returns a client that uses a learner's own token.
    pub async fn as_learner(&self, learner: impl std::fmt::Display) -> Result<Self> {
        let issued = self.post(&format!("/recipients/{learner}/token"), &json!({})).await?;
        Ok(Self { bearer: issued["token"].as_str().context("a token is text")?.into(), ..self.clone() })
    }

    /// Returns a learner's items, and checks that the unread count matches.
    pub async fn inbox(&self, learner: impl std::fmt::Display) -> Result<Vec<Value>> {
        let as_learner = self.as_learner(&learner).await?;
        let (all, badge) = (as_learner.list("/inbox?").await?, as_learner.get("/inbox/unread-count").await?);
        let unread = all.iter().filter(|item| item["read_at"].is_null()).count();
        ensure!(badge["count"] == unread, "learner {learner} has {unread} unread items and the badge {badge}");
        Ok(all)
    }
}
