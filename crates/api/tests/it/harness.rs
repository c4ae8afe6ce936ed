//! The real router and engine in this process, with a clock that stands still. Nothing is sent until `drain`.
//!
//! The server's tests include this file too, with a router that has the pages.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use domain::Scope;
use engine::{Config, Engine, Location, Overrides, SecretKey};
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use testkit::clock::Clock;
use testkit::database::Database;
use testkit::smtp::MailServer;
use tokio::task::JoinHandle;

const MOST_CONNECTIONS: usize = 1_000;
pub const START: &str = "2027-01-10T12:00:00Z";
pub const EXAM_AT: &str = "2027-01-15T09:00:00+08:00";

pub struct Belfry {
    pub engine: Engine,
    pub config: Config,
    pub clock: Clock,
    /// Has an `admin` key. The harness stands in for it.
    admin: Client,
    pub database: Database,
    may_leave_work: AtomicBool,
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub origin: String,
    pub bearer: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.body);
        self.body
    }

    /// The pointers of a 422.
    #[track_caller]
    pub fn faults(self) -> Vec<String> {
        column(&self.expect(422)["errors"], "pointer")
    }
}

/// One text field of each item of a list.
pub fn column(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap_or("null").to_owned()).collect()
}

pub fn state_of(delivery: &Value) -> String {
    [&delivery["status"], &delivery["reason"]].iter().filter_map(|word| word.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn exam_reminder(recipients: Value) -> Value {
    json!({"scenario": "exam.reminder", "recipients": recipients, "variables": {"exam_name": "Calculus II", "at": EXAM_AT}})
}

/// Goes to the inbox and by mail, and never expires.
pub fn certificate(recipients: Value) -> Value {
    json!({"scenario": "certificate.issued", "recipients": recipients, "variables": {"certificate_name": "First aid"}})
}

/// A recipient whose address is `learner{id}@example.com`.
pub fn mailbox(id: u32) -> Value {
    json!({"id": id, "email": format!("learner{id}@example.com")})
}

/// For work that will stall until the test lets it go on.
pub fn drain_aside(engine: &Engine) -> JoinHandle<()> {
    let engine = engine.clone();
    tokio::spawn(async move { engine.drain().await.unwrap() })
}

/// For what a running dispatcher does in its own time.
pub async fn eventually(holds: impl AsyncFn() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), waiting).await.expect("it never came to hold");
}

/// `base` with the fields of `more`.
pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

impl Belfry {
    pub async fn start(database: Database) -> Self {
        Self::start_with(database, Overrides::default()).await
    }

    pub async fn start_with(database: Database, overrides: Overrides) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let clock = Clock::at(START);
        let reading = clock.clone();
        let config = Config {
            database: match database.postgres_url() {
                Some(url) => Location::Postgres(url.into()),
                None => Location::Sqlite(database.sqlite_file()),
            },
            secret_key: SecretKey::generate(),
            public_url: origin.parse().unwrap(),
            lease: "30s".parse().unwrap(),
            overrides,
            most_streams: 100,
            rates: Default::default(),
            webhook_networks: vec!["127.0.0.1/32".parse().unwrap()],
            clock: Some(Arc::new(move || reading.now())),
        };
        let engine = Engine::open(config.clone()).await.unwrap();
        let routes = crate::router(engine.clone());
        tokio::spawn(api::connections::serve(listener, routes, Vec::new(), None, MOST_CONNECTIONS, Default::default()));

        let key = engine.create_key(&engine.command_line(), "tests", &[Scope::Admin], None).await.unwrap();
        let admin =
            Client { http: channels::http_client("60s".parse().unwrap()), origin, bearer: key.expose().to_owned() };
        Self { engine, config, clock, admin, database, may_leave_work: AtomicBool::new(false) }
    }

    pub fn bearing(&self, bearer: &str) -> Client {
        Client { bearer: bearer.to_owned(), ..self.admin.clone() }
    }

    pub async fn key(&self, name: &str, scope: Scope) -> Client {
        self.bearing(self.engine.create_key(&self.engine.command_line(), name, &[scope], None).await.unwrap().expose())
    }

    /// A key that is confined to one organisation.
    pub async fn key_of(&self, organisation: &str, scope: Scope) -> Client {
        let (engine, caller) = self.command_in(organisation);
        self.bearing(engine.create_key(&caller, scope.as_str(), &[scope], Some(false)).await.unwrap().expose())
    }

    pub fn command_in(&self, organisation: &str) -> (Engine, engine::Caller) {
        let engine = self.engine.for_command(Some(organisation)).unwrap();
        (engine.clone(), engine.command_line())
    }

    /// Makes an organisation, and answers an `admin` key of its own.
    pub async fn organisation(&self, key: &str, name: &str) -> Client {
        self.put(&format!("/organisations/{key}"), json!({"name": name})).await.expect(201);
        self.key_of(key, Scope::Admin).await
    }
}

impl Client {
    pub async fn learner(&self, id: &str) -> Client {
        let issued = self.post(&format!("/recipients/{id}/token"), json!({})).await.ok();
        Self { bearer: issued["token"].as_str().unwrap().to_owned(), ..self.clone() }
    }

    /// Starts a mail server, and makes it the provider `name`.
    pub async fn mail_server(&self, name: &str, more: Value) -> MailServer {
        let server = MailServer::start().await;
        self.put(&format!("/providers/{name}"), with(json!({"kind": "smtp", "settings": server.settings()}), more))
            .await
            .ok();
        server
    }

    /// Gives a channel the provider `sandbox-{channel}`.
    pub async fn capture(&self, channel: &str) {
        let provider = json!({"kind": "capture", "settings": {"channel": channel}});
        self.put(&format!("/providers/sandbox-{channel}"), provider).await.ok();
    }

    pub async fn scenario(&self, code: &str, policy: Value) {
        self.put(&format!("/scenarios/{code}"), policy).await.ok();
    }

    /// Stores a scenario that mails a certificate under this policy. Answers a maker of its events.
    pub async fn mail_scenario(&self, code: &'static str, policy: Value) -> impl Fn(Value) -> Value + use<> {
        let by_mail = json!({"template": "certificate.issued", "channels": [{"channel": "email"}]});
        self.scenario(code, with(by_mail, policy)).await;
        move |recipients| with(certificate(recipients), json!({"scenario": code}))
    }
}

impl Belfry {
    /// Another node on the same database. To it, this one has been frozen for `period`.
    pub async fn node_ahead(&self, period: &str) -> Engine {
        let now = self.clock.now() + period.parse::<domain::Period>().unwrap();
        Engine::open(Config { clock: Some(Arc::new(move || now)), ..self.config.clone() }).await.unwrap()
    }

    pub async fn drain(&self) {
        self.engine.drain().await.unwrap();
    }

    /// For a test that ends, on purpose, with work that is due and not done.
    pub fn leaves_work(&self) {
        self.may_leave_work.store(true, Ordering::Relaxed);
    }

    /// Moves the clock on, and does what is then due.
    pub async fn after(&self, period: &str) {
        self.clock.advance(period);
        self.drain().await;
    }
}

/// A test fails if it ends with work that is due, since it may have passed only because nothing was sent.
impl Drop for Belfry {
    fn drop(&mut self) {
        if std::thread::panicking() || *self.may_leave_work.get_mut() {
            return;
        }
        let (database, now) = (&self.database, self.clock.now().millis());
        let due = format!(
            "(SELECT due_at FROM queue WHERE gate IS NULL AND lease_token IS NULL UNION ALL SELECT due_at FROM expansions) work
             WHERE due_at <= {now}"
        );
        let due = std::thread::scope(|scope| scope.spawn(|| testkit::database::run(database.count(&due))).join());
        assert_eq!(due.unwrap(), 0, "work is still due: call `drain` or `leaves_work`");
    }
}

impl std::ops::Deref for Belfry {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.admin
    }
}

impl Client {
    /// For anything outside `/api/v1`.
    pub fn page(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.origin))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.page(method, &format!("/api/v1{path}")).bearer_auth(&self.bearer)
    }

    pub async fn get(&self, path: &str) -> Answer {
        answer(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        answer(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        answer(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        answer(self.request(Method::DELETE, path)).await
    }

    /// Posts an event that must be accepted, and answers its id.
    pub async fn accept(&self, event: Value) -> String {
        self.post("/events", event).await.expect(202)["id"].as_str().unwrap().to_owned()
    }

    pub async fn event(&self, id: &str) -> Value {
        self.get(&format!("/events/{id}")).await.ok()
    }

    pub async fn tasks(&self, query: &str) -> Value {
        self.get(&format!("/tasks?{query}")).await.ok()["items"].take()
    }

    /// One delivery of an event's first task.
    pub async fn delivery(&self, event: &str, channel: &str) -> Value {
        let task = self.get(&format!("/tasks/{event}-1")).await.ok();
        task["deliveries"].as_array().unwrap().iter().find(|delivery| delivery["channel"] == channel).unwrap().clone()
    }

    /// A delivery's status, and its reason if it has one: `queued retry`.
    pub async fn state(&self, event: &str, channel: &str) -> String {
        state_of(&self.delivery(event, channel).await)
    }

    /// How each of a delivery's attempts ended, oldest first.
    pub async fn outcomes(&self, event: &str, channel: &str) -> Vec<String> {
        column(&self.delivery(event, channel).await["attempts"], "outcome")
    }

    pub async fn inbox(&self) -> Value {
        self.get("/inbox").await.ok()["items"].take()
    }
}

pub async fn answer(request: RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let text = response.text().await.unwrap();
    Answer { status, headers, body: serde_json::from_str(&text).unwrap_or(Value::String(text)) }
}

/// A deadline for the group `class`.
pub fn exam(at: &str) -> Value {
    json!({"scenario": "exam.reminder", "at": at, "remind_before": ["60m", "24h"], "groups": ["class"],
           "variables": {"exam_name": "Algebra"}})
}

impl Client {
    pub async fn change_members(&self, method: Method, key: &str, ids: impl IntoIterator<Item = u32>) -> Value {
        let request = self.request(method, &format!("/groups/{key}/members"));
        answer(request.json(&json!({"recipients": Vec::from_iter(ids)}))).await.ok()
    }
}

impl Belfry {
    /// Makes a source the live version of a template.
    pub async fn publish(&self, code: &str, source: Value) {
        let versions = format!("/templates/{code}/versions");
        let version = format!("{versions}/{}", self.post(&versions, source).await.expect(201)["version"]);
        self.post(&format!("{version}/submit"), json!({})).await.ok();
        self.key("approver", Scope::Admin).await.post(&format!("{version}/approve"), json!({})).await.ok();
    }
}
