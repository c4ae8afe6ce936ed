//! A mail server on 127.0.0.1 that can simulate failures, and is fast enough for benchmarks.

mod conversation;
mod mail;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use conversation::Conversation;
pub use mail::Mail;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, watch};

use crate::port::Port;
use crate::wait::until;

/// A point at which the server replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Greeting,
    Ehlo,
    /// Any login is accepted, unless the test sets a reply.
    Auth,
    MailFrom,
    RcptTo,
    Data,
    /// After the final dot. A stall here happens after the mail is accepted.
    Message,
}

/// Stops when dropped.
pub struct MailServer {
    port: Port,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    counting_only: bool,
    mails: Mutex<Vec<Mail>>,
    logins: Mutex<Vec<String>>,
    behaviour: Mutex<Behaviour>,
    stall_at: watch::Sender<Option<Stage>>,
    /// When this is set, idle connections send the text and close.
    closing_reply: watch::Sender<&'static str>,
    taken: watch::Sender<usize>,
    stalled: watch::Sender<usize>,
    quits: watch::Sender<usize>,
}

#[derive(Default)]
struct Behaviour {
    replies: HashMap<Stage, Vec<u8>>,
    replies_once: HashMap<Stage, Vec<u8>>,
    recipients: HashMap<String, Vec<u8>>,
    unanswered_mails: usize,
    delay: Duration,
    limit: Option<Arc<Semaphore>>,
}

pub(crate) fn settings(port: u16) -> Value {
    json!({"host": "127.0.0.1", "port": port, "tls": "none", "from": "明德学院 <no-reply@example.com>"})
}

impl MailServer {
    pub async fn start() -> Self {
        Self::listen(Shared::default())
    }

    /// Counts mails without storing them.
    pub async fn start_counting() -> Self {
        Self::listen(Shared { counting_only: true, ..Shared::default() })
    }

    fn listen(shared: Shared) -> Self {
        let shared = Arc::new(shared);
        let serving = shared.clone();
        let port = Port::open(move |stream| Conversation::new(stream, serving.clone()).run());
        Self { port, shared }
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// The `settings` of an `smtp` provider that sends here.
    pub fn settings(&self) -> Value {
        settings(self.port())
    }

    pub fn received(&self) -> Vec<Mail> {
        self.shared.mails.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        *self.shared.taken.borrow()
    }

    /// Each `AUTH` command.
    pub fn logins(&self) -> Vec<String> {
        self.shared.logins.lock().unwrap().clone()
    }

    /// The total number of connections accepted.
    pub fn connections(&self) -> usize {
        self.port.accepted()
    }

    /// Waits until at least this many mails have been accepted.
    pub async fn wait_for(&self, mails: usize) {
        until(&self.shared.taken, &format!("{mails} mails"), |&taken| taken >= mails).await;
    }

    /// Waits until this many connections have reached the current stall.
    pub async fn wait_for_stalled(&self, connections: usize) {
        until(&self.shared.stalled, "a stall", |&stalled| stalled >= connections).await;
    }

    /// Closes every connection and refuses new ones.
    pub async fn go_down(&self) {
        self.port.go_down().await;
    }

    /// Listens again on the same port.
    pub fn come_up(&self) {
        self.port.come_up();
    }

    /// Sets the reply at this stage, such as `451 4.3.0 Try later`. A 421 also closes the connection.
    pub fn reply_at(&self, stage: Stage, reply: impl Into<Vec<u8>>) {
        self.behaviour().replies.insert(stage, reply.into());
    }

    pub fn reply_once_at(&self, stage: Stage, reply: impl Into<Vec<u8>>) {
        self.behaviour().replies_once.insert(stage, reply.into());
    }

    /// Sets the reply to `RCPT TO` for one address.
    pub fn reply_for(&self, recipient: &str, reply: impl Into<Vec<u8>>) {
        self.behaviour().recipients.insert(recipient.to_owned(), reply.into());
    }

    /// Delays the reply at this stage until [`Self::release`].
    pub fn stall_at(&self, stage: Stage) {
        self.shared.stalled.send_replace(0);
        self.shared.stall_at.send_replace(Some(stage));
    }

    pub fn release(&self) {
        self.shared.stall_at.send_replace(None);
    }

    /// Accepts this many of the next mails, but drops the connection instead of replying.
    pub fn drop_after_taking(&self, mails: usize) {
        self.behaviour().unanswered_mails = mails;
    }

    /// Waits this long before accepting each mail.
    pub fn delay_each(&self, delay: Duration) {
        self.behaviour().delay = delay;
    }

    /// Limits concurrent mails to this number, and rejects the rest, as Microsoft 365 does.
    pub fn take_at_once(&self, mails: usize) {
        self.behaviour().limit = Some(Arc::new(Semaphore::new(mails)));
    }

    pub async fn wait_for_quits(&self, connections: usize) {
        until(&self.shared.quits, "a QUIT", |&quits| quits >= connections).await;
    }

    /// Clears all configured replies, stalls, drops, delays and limits.
    pub fn clear_failures(&self) {
        *self.behaviour() = Behaviour::default();
        self.release();
    }

    /// Closes each connection without a reply, as soon as it is idle.
    pub async fn close_idle(&self) {
        self.close_idle_with("").await;
    }

    /// Like [`Self::close_idle`], but first replies 421, as a server does on an idle timeout.
    pub async fn time_out_idle(&self) {
        self.close_idle_with("421 4.4.2 Idle for too long\r\n").await;
    }

    async fn close_idle_with(&self, words: &'static str) {
        self.shared.closing_reply.send_replace(words);
        self.port.wait_until_unused().await;
    }

    fn behaviour(&self) -> MutexGuard<'_, Behaviour> {
        self.shared.behaviour.lock().unwrap()
    }
}
