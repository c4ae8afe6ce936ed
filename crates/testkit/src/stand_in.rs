//! Code shared by the stand-ins for HTTP vendors: a record of accepted messages, and simulated failures.
//!
//! They verify signatures independently of `channels`. They ignore a request's time, because tests move the clock.

pub(crate) mod protocol;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use protocol::{Protocol, Records, Request, Step};
use serde_json::Value;
use tokio::sync::watch;

use crate::port::Port;
use crate::wait::until;

/// A message that the vendor accepted.
#[derive(Clone, Debug)]
pub struct Taken {
    /// The vendor's id for it.
    pub id: String,
    /// The address in the request; empty for a robot.
    pub to: String,
    /// The request's fields, under the vendor's names.
    pub fields: Value,
    pub at: Instant,
    /// The request's timestamp, or else the stand-in's own time, in Unix seconds.
    pub(crate) dated: i64,
}

/// A vendor's callback request, for a test to send.
#[derive(Clone, Debug)]
pub struct VendorCall {
    pub method: &'static str,
    /// Without its query. Set only for vendors that get the callback URL with each message.
    pub url: Option<String>,
    pub query: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    /// The message is lost if the caller disconnects.
    BeforeTaking,
    AfterTaking,
    /// Stalls requests other than sends: tokens, lists and status queries.
    OtherCalls,
}

/// The delivery status that an SMS vendor returns for status queries.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Carrier {
    #[default]
    Delivered,
    Failed,
    Silent,
}

/// Stops when dropped.
pub struct StandIn<V> {
    port: Port,
    shared: Arc<Shared<V>>,
}

struct Shared<V> {
    vendor: V,
    behaviour: Mutex<Behaviour>,
    stall: watch::Sender<Option<Stall>>,
    stalled: watch::Sender<usize>,
    taken: watch::Sender<Vec<Taken>>,
    tries: watch::Sender<usize>,
}

#[derive(Default)]
struct Behaviour {
    code: Option<String>,
    code_once: Option<String>,
    codes_by_recipient: HashMap<String, String>,
    throttling: bool,
    page: Option<(StatusCode, String)>,
    unanswered_sends: usize,
    carrier: Carrier,
}

impl<V> StandIn<V> {
    pub(crate) fn serve(vendor: V) -> Self
    where
        V: Protocol,
    {
        let shared = Arc::new(Shared {
            vendor,
            behaviour: Mutex::default(),
            stall: Default::default(),
            stalled: Default::default(),
            taken: Default::default(),
            tries: Default::default(),
        });
        let serving = shared.clone();
        let port = Port::open(move |stream| {
            let (shared, is_http2) = (serving.clone(), serving.vendor.speaks_only_http2());
            let service = service_fn(move |request| {
                let shared = shared.clone();
                async move { shared.answer(Request::read(request).await?).await }
            });
            async move {
                match is_http2 {
                    true => {
                        http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await
                    }
                    false => http1::Builder::new().serve_connection(TokioIo::new(stream), service).await,
                }
            }
        });
        Self { port, shared }
    }

    pub(crate) fn vendor(&self) -> &V {
        &self.shared.vendor
    }

    pub fn base_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port.number())
    }

    pub fn received(&self) -> Vec<Taken> {
        self.shared.taken.borrow().clone()
    }

    pub fn count(&self) -> usize {
        self.shared.taken.borrow().len()
    }

    /// The number of correctly signed send requests, accepted or not.
    pub fn tries(&self) -> usize {
        *self.shared.tries.borrow()
    }

    /// Waits until at least this many messages have been accepted.
    pub async fn wait_for(&self, messages: usize) {
        until(&self.shared.taken, &format!("{messages} messages"), |taken| taken.len() >= messages).await;
    }

    /// Waits until this many requests have reached the current stall.
    pub async fn wait_for_stalled(&self, requests: usize) {
        until(&self.shared.stalled, "a stall", |&stalled| stalled >= requests).await;
    }

    /// Closes every connection and refuses new ones.
    pub async fn go_down(&self) {
        self.port.go_down().await;
    }

    pub fn come_up(&self) {
        self.port.come_up();
    }

    /// Delays responses until [`Self::release`].
    pub fn stall(&self, stall: Stall) {
        self.shared.stalled.send_replace(0);
        self.shared.stall.send_replace(Some(stall));
    }

    pub fn release(&self) {
        self.shared.stall.send_replace(None);
    }

    /// Rejects every send with this vendor error code.
    pub fn fail_with(&self, code: impl ToString) {
        self.shared.behaviour().code = Some(code.to_string());
    }

    pub fn fail_once_with(&self, code: impl ToString) {
        self.shared.behaviour().code_once = Some(code.to_string());
    }

    pub fn fail_for(&self, recipient: &str, code: impl ToString) {
        self.shared.behaviour().codes_by_recipient.insert(recipient.to_owned(), code.to_string());
    }

    /// Rejects every send with the vendor's rate-limit error.
    pub fn throttle(&self) {
        self.shared.behaviour().throttling = true;
    }

    /// Responds to every send with this status and body, to simulate a gateway in front of the vendor.
    pub fn answer_with(&self, status: u16, body: &str) {
        self.shared.behaviour().page = Some((status.try_into().unwrap(), body.to_owned()));
    }

    /// Accepts this many of the next messages, but drops the connection instead of responding.
    pub fn drop_after_taking(&self, messages: usize) {
        self.shared.behaviour().unanswered_sends = messages;
    }

    pub fn carrier_says(&self, carrier: Carrier) {
        self.shared.behaviour().carrier = carrier;
    }

    /// Clears all configured failures and stalls.
    pub fn clear_failures(&self) {
        *self.shared.behaviour() = Behaviour::default();
        self.release();
    }
}

impl<V> Shared<V> {
    fn behaviour(&self) -> MutexGuard<'_, Behaviour> {
        self.behaviour.lock().unwrap()
    }
}

impl<V: Protocol> Shared<V> {
    /// Returning an error drops the connection.
    async fn answer(&self, request: Request) -> io::Result<Response> {
        let carrier = self.behaviour().carrier;
        let step = self.vendor.read(&request, Records { taken: &self.taken.borrow(), carrier });
        let (to, fields, dated) = match step {
            Step::Send { to, fields, dated } => (to, fields, dated),
            Step::Answer(response) => {
                self.pause(Stall::OtherCalls).await;
                return Ok(response);
            }
        };
        self.tries.send_modify(|tries| *tries += 1);
        self.pause(Stall::BeforeTaking).await;
        if let Some(refusal) = self.refusal(&to) {
            return Ok(refusal);
        }
        let mut message = Taken { id: String::new(), to, fields, at: Instant::now(), dated };
        self.taken.send_modify(|taken| match self.vendor.original(&message, taken) {
            Some(original) => message.id = original.id.clone(),
            None => {
                message.id = self.vendor.id(taken.len());
                taken.push(message.clone());
            }
        });
        self.pause(Stall::AfterTaking).await;
        let unanswered = &mut self.behaviour().unanswered_sends;
        if *unanswered > 0 {
            *unanswered -= 1;
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        Ok(self.vendor.accept(&message))
    }

    fn refusal(&self, to: &str) -> Option<Response> {
        let mut behaviour = self.behaviour();
        let once = behaviour.code_once.take();
        let code = once.as_ref().or(behaviour.codes_by_recipient.get(to)).or(behaviour.code.as_ref());
        let code = code.map(String::as_str).or(behaviour.throttling.then(|| self.vendor.throttled()));
        let refusal = code.map(|code| self.vendor.refuse(code, &format!("refused for {to}")));
        refusal.or_else(|| behaviour.page.clone().map(IntoResponse::into_response))
    }

    async fn pause(&self, at: Stall) {
        if *self.stall.borrow() == Some(at) {
            self.stalled.send_modify(|stalled| *stalled += 1);
            _ = self.stall.subscribe().wait_for(|&stall| stall != Some(at)).await;
        }
    }
}
