//! A stand-in for a connector's source. It serves a table of answers, which a test can change, and injects faults.

pub mod moodle;
pub mod oneroster;
mod rest;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

pub const TOKEN: &str = "the-token-of-the-stand-in";

pub type Answers = BTreeMap<String, Value>;

pub enum Fault {
    /// The status, one header and the body.
    Answer(u16, Option<(&'static str, String)>, String),
    /// The usual answer, with nothing in its lists.
    Empty,
    /// The request is never answered.
    Silence,
}

impl Fault {
    pub fn status(status: u16) -> Self {
        Self::Answer(status, None, String::new())
    }

    pub fn throttled(seconds: u32) -> Self {
        Self::Answer(429, Some(("retry-after", seconds.to_string())), "Rate Limit Exceeded".to_owned())
    }
}

type Injector = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

#[derive(Default)]
pub struct State {
    /// By path, or by Moodle's function and its ids.
    pub answers: Answers,
    /// The path or the function of each request.
    pub requests: Vec<String>,
    injector: Option<Injector>,
}

struct Call {
    origin: String,
    path: String,
    /// From the query and the form.
    parameters: BTreeMap<String, String>,
    authorization: String,
}

/// Closes when dropped.
pub struct SourceServer {
    url: String,
    state: Arc<Mutex<State>>,
    serving: JoinHandle<()>,
}

impl SourceServer {
    pub async fn start(answers: Answers) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        let state = Arc::new(Mutex::new(State { answers, ..State::default() }));
        let (shared, origin) = (state.clone(), url.clone());
        let routes = axum::Router::new().fallback(move |uri: Uri, headers: HeaderMap, form: String| async move {
            let parameters = [uri.query().unwrap_or_default(), &form]
                .into_iter()
                .flat_map(|text| url::form_urlencoded::parse(text.as_bytes()));
            let authorization =
                headers.get("authorization").and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned();
            let call = Call {
                origin,
                path: uri.path().to_owned(),
                parameters: parameters.map(|(name, value)| (name.into(), value.into())).collect(),
                authorization,
            };
            let response = shared.lock().unwrap().respond(&call);
            match response {
                Some(response) => response,
                None => std::future::pending().await,
            }
        });
        Self { url, state, serving: tokio::spawn(async { axum::serve(listener, routes).await.expect("it serves") }) }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The settings of a Moodle or Canvas connector that reads this.
    pub fn settings(&self) -> Value {
        json!({"url": self.url, "token": TOKEN})
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn set(&self, key: &str, answer: Value) {
        self.state().answers.insert(key.to_owned(), answer);
    }

    pub fn change(&self, key: &str, change: impl FnOnce(&mut Value)) {
        change(self.state().answers.get_mut(key).unwrap_or_else(|| panic!("there is no answer for {key}")));
    }

    /// `injector` is given the path or the function of each later request.
    pub fn inject(&self, injector: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        self.state().injector = Some(Box::new(injector));
    }

    pub fn heal(&self) {
        self.state().injector = None;
    }

    /// Returns the requests since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state().requests)
    }
}

impl State {
    fn respond(&mut self, call: &Call) -> Option<Response> {
        let function = call.parameters.get("wsfunction");
        let name = function.unwrap_or(&call.path);
        self.requests.push(name.clone());
        let is_empty = match self.injector.as_mut().and_then(|inject| inject(name)) {
            Some(Fault::Answer(status, header, body)) => {
                return Some((StatusCode::from_u16(status).unwrap(), header.map(|one| [one]), body).into_response());
            }
            Some(Fault::Silence) => return None,
            fault => fault.is_some(),
        };
        let (status, headers, mut answer) = match function {
            Some(function) => {
                (StatusCode::OK, HeaderMap::new(), moodle::answer(&self.answers, function, &call.parameters))
            }
            None => rest::answer(&self.answers, call),
        };
        if is_empty {
            empty(&mut answer);
        }
        Some((status, headers, answer.as_str().map_or_else(|| answer.to_string(), str::to_owned)).into_response())
    }
}

fn empty(answer: &mut Value) {
    match answer {
        Value::Array(items) => items.clear(),
        Value::Object(fields) if fields.values().all(Value::is_object) => fields.clear(),
        Value::Object(fields) => fields.values_mut().filter_map(Value::as_array_mut).for_each(Vec::clear),
        Value::String(text) => text.clear(),
        _ => {}
    }
}

impl Drop for SourceServer {
    fn drop(&mut self) {
        self.serving.abort();
    }
}
