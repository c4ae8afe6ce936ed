//! What a failed conversation means. The stage matters as much as the code: a 550 to `MAIL FROM` is
//! about us, and the same code to `RCPT TO` is about one mailbox.

use std::io;

use domain::Phrase;
use domain::provider::Outcome;

use super::server::Server;
use crate::Reply;
use crate::reply::root_cause;

/// How servers say at `RCPT TO` that they take no mail from us at all. No code sets this apart.
const ABOUT_US: [&str; 6] = [
    "relay access denied",
    "relaying denied",
    "relay not permitted",
    "unable to relay",
    "sender address rejected",
    "client host rejected",
];

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Stage {
    Connect,
    Handshake,
    /// The greeting, `EHLO` and `STARTTLS`.
    Greeting,
    Login,
    Sender,
    Recipient,
    /// `DATA`, and the mail up to its final dot.
    Data,
    /// The final dot has left.
    Message,
}

#[derive(Debug)]
pub(super) enum Cause {
    Refused { code: u16, words: String },
    Timeout,
    Broken(String),
    BadTls(String),
    NoStarttls,
    NoLogin,
    NoSmtpUtf8,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub stage: Stage,
    pub cause: Cause,
}

impl Stage {
    pub fn failed(self, cause: impl Into<Cause>) -> Failure {
        Failure { stage: self, cause: cause.into() }
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) {
            Some(tls) => Self::BadTls(tls.to_string()),
            None => Self::Broken(error.to_string()),
        }
    }
}

impl From<lettre::transport::smtp::Error> for Cause {
    fn from(error: lettre::transport::smtp::Error) -> Self {
        let words = root_cause(&error).to_string();
        match error.status() {
            Some(code) => Self::Refused { code: code.into(), words },
            None => Self::Broken(words),
        }
    }
}

impl Failure {
    /// Whether a new connection may do better than a pooled one, at no risk of a repeat. Servers
    /// that limit the mails per connection refuse the next `MAIL FROM`, with any code.
    pub fn may_be_staleness(&self) -> bool {
        match self.cause {
            Cause::Refused { code: 421, .. } | Cause::Broken(_) => self.stage < Stage::Message,
            _ => self.stage == Stage::Sender,
        }
    }

    pub fn reply(&self, server: &Server) -> Reply {
        Reply::failed(self.outcome(), self.explain(server))
    }

    fn outcome(&self) -> Outcome {
        match &self.cause {
            Cause::Refused { code, words } => classify(self.stage, *code, words),
            Cause::Timeout | Cause::Broken(_) if self.stage == Stage::Message => Outcome::Unknown,
            Cause::Timeout | Cause::Broken(_) => Outcome::Temporary,
            Cause::BadTls(_) | Cause::NoStarttls | Cause::NoLogin => Outcome::ProviderMisconfigured,
            Cause::NoSmtpUtf8 => Outcome::Unreachable,
        }
    }

    fn explain(&self, server: &Server) -> Phrase {
        let at = |phrase: Phrase| phrase.with("host", server.address());
        let because = |phrase, cause: &str| at(phrase).with("cause", server.redactor.clean(cause));
        match (&self.cause, self.stage) {
            (Cause::Refused { code, words }, stage) => match stage {
                Stage::Login => Phrase::new("smtp-login-refused"),
                Stage::Sender => Phrase::new("smtp-sender-refused"),
                Stage::Recipient => Phrase::new("smtp-recipient-refused"),
                Stage::Data | Stage::Message => Phrase::new("smtp-mail-refused"),
                _ => Phrase::new("smtp-connection-refused"),
            }
            .with("reply", server.redactor.clean(&format!("{code} {words}"))),
            (Cause::Timeout, stage) => at(match stage {
                Stage::Connect => Phrase::new("send-connect-timeout"),
                Stage::Handshake | Stage::Greeting => Phrase::new("smtp-no-greeting"),
                _ => Phrase::new("send-timeout"),
            })
            .with("timeout", server.timeout),
            (Cause::Broken(cause), Stage::Connect) => because(Phrase::new("send-no-connection"), cause),
            (Cause::Broken(cause), _) => because(Phrase::new("send-connection-lost"), cause),
            (Cause::BadTls(cause), _) => because(Phrase::new("smtp-tls-failed"), cause),
            (Cause::NoStarttls, _) => Phrase::new("smtp-no-starttls"),
            (Cause::NoLogin, _) => Phrase::new("smtp-no-login"),
            (Cause::NoSmtpUtf8, _) => Phrase::new("smtp-no-smtputf8"),
        }
    }
}

fn classify(stage: Stage, code: u16, words: &str) -> Outcome {
    let about_us = || ABOUT_US.iter().any(|phrase| words.to_lowercase().contains(phrase));
    match (stage, code, enhanced_code(words)) {
        (_, ..500, _) => Outcome::Temporary,
        (_, _, Some((4, 5))) => Outcome::QuotaSpent,
        (_, _, Some((2, 3) | (3, 4))) => Outcome::ContentRefused,
        _ if stage <= Stage::Sender => Outcome::ProviderMisconfigured,
        (_, 530 | 534 | 535 | 538, _) => Outcome::ProviderMisconfigured,
        // The sender's address, then its SPF, DKIM, reverse DNS and right to use that address.
        (_, _, Some((1, 7 | 8) | (7, 20..=27 | 57 | 60 | 509 | 515))) => Outcome::ProviderMisconfigured,
        (Stage::Recipient, ..) if about_us() => Outcome::ProviderMisconfigured,
        (Stage::Recipient, _, Some((1, 1 | 2 | 3 | 6 | 10) | (2, 1))) => Outcome::BadAddress,
        // RFC 821 spelled "too many recipients" this way.
        (Stage::Recipient, 552, None | Some((5, 3))) => Outcome::Temporary,
        (_, _, Some((7, _))) => Outcome::ContentRefused,
        (Stage::Recipient, ..) | (_, _, Some((1 | 2, _))) => Outcome::Unreachable,
        _ => Outcome::ContentRefused,
    }
}

/// The subject and detail of a permanent RFC 3463 code, such as `5.1.1`.
fn enhanced_code(words: &str) -> Option<(u16, u16)> {
    let code = words.split_whitespace().next()?.strip_prefix("5.")?;
    let (subject, detail) = code.split_once('.')?;
    Some((subject.parse().ok()?, detail.parse().ok()?))
}
