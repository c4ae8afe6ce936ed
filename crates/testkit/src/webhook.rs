//! A platform's endpoint for webhooks.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::stand_in::protocol::mac;

/// Closes when dropped.
pub struct WebhookReceiver {
    port: u16,
    state: Arc<Mutex<State>>,
    serving: JoinHandle<()>,
}

#[derive(Default)]
struct State {
    posts: Vec<Post>,
    answer: (StatusCode, HeaderMap, String),
}

#[derive(Clone)]
pub struct Post {
    headers: HeaderMap,
    body: String,
}

impl Post {
    pub fn id(&self) -> &str {
        self.header("webhook-id")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect("a post is JSON")
    }

    pub fn is_signed_with(&self, secret: &str) -> bool {
        let key = BASE64_STANDARD.decode(secret.trim_start_matches("whsec_")).expect("a secret is base64");
        let signed = mac(key, &format!("{}.{}.{}", self.id(), self.header("webhook-timestamp"), self.body));
        self.header("webhook-signature")
            .split(' ')
            .any(|given| given == format!("v1,{}", BASE64_STANDARD.encode(&signed)))
    }

    fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().expect("a header is text")
    }
}

impl WebhookReceiver {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let (port, state) = (listener.local_addr().expect("it is bound").port(), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        let routes = axum::Router::new().fallback(move |headers: HeaderMap, body: String| async move {
            let mut state = shared.lock().unwrap();
            state.posts.push(Post { headers, body });
            state.answer.clone()
        });
        Self { port, state, serving: tokio::spawn(async { axum::serve(listener, routes).await.expect("it serves") }) }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/belfry", self.port)
    }

    /// Sets the response to all later requests.
    pub fn answer_with(&self, status: u16, headers: &[(&str, &str)]) {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        self.state.lock().unwrap().answer = (StatusCode::from_u16(status).unwrap(), headers.collect(), String::new());
    }

    pub fn answer_with_body(&self, body: &str) {
        self.state.lock().unwrap().answer.2 = body.to_owned();
    }

    /// Returns the posts received since the last call.
    pub fn take(&self) -> Vec<Post> {
        std::mem::take(&mut self.state.lock().unwrap().posts)
    }
}

impl Drop for WebhookReceiver {
    fn drop(&mut self) {
        self.serving.abort();
    }
}
