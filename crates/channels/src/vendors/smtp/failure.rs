//! The stage and the cause of an SMTP failure.

use std::io;

use domain::provider::{Outcome, Scope};
use domain::{Period, Phrase};

use super::codes::{classify, is_about_size};
use super::server::Server;
use crate::Reply;
use crate::reply::Redactor;

/// The wait after the final dot, from RFC 5321 §4.5.3.2.6. A slow server may already have accepted the mail.
const LONGEST_FINAL_WAIT: Period = Period::minutes(10);
/// With the default timeout, this gives `LONGEST_FINAL_WAIT`.
const TIMEOUTS_IN_THE_FINAL_WAIT: i64 = 20;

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
    /// The final dot has been sent.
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
    NoOauth,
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

    /// How long the server has to reply, given the provider's timeout.
    pub fn timeout(self, usual: Period) -> Period {
        match self {
            Self::Message => Period::from_millis(usual.millis() * TIMEOUTS_IN_THE_FINAL_WAIT).min(LONGEST_FINAL_WAIT),
            _ => usual,
        }
    }
}

impl Cause {
    pub fn unexpected(code: u16) -> Self {
        Self::Broken(format!("unexpected reply {code}"))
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

impl Failure {
    /// Whether to retry on a new connection, because the pooled one may be stale and no duplicate is possible.
    /// Servers that limit the mails per connection reject the next `MAIL FROM`, with any code.
    pub fn may_be_stale_connection(&self) -> bool {
        match self.cause {
            Cause::Refused { code: 421, .. } | Cause::Broken(_) => self.stage < Stage::Message,
            _ => self.stage == Stage::Sender,
        }
    }

    /// Whether the server rejected one mail but still accepts commands.
    pub fn leaves_connection_open(&self) -> bool {
        self.stage >= Stage::Recipient && matches!(self.cause, Cause::Refused { code, .. } if code != 421)
    }

    /// `addresses` are the mail's sender and recipient.
    pub fn reply(&self, server: &Server, redactor: &Redactor, addresses: (&str, &str)) -> Reply {
        let (outcome, scope) = match &self.cause {
            Cause::Refused { code, words } => classify(self.stage, *code, words, addresses),
            Cause::Timeout | Cause::Broken(_) if self.stage == Stage::Message => (Outcome::Unknown, Scope::Account),
            Cause::Timeout | Cause::Broken(_) => (Outcome::Temporary, Scope::Account),
            Cause::BadTls(_) | Cause::NoStarttls | Cause::NoLogin | Cause::NoOauth => {
                (Outcome::ProviderMisconfigured, Scope::Account)
            }
            Cause::NoSmtpUtf8 => (Outcome::ProviderMisconfigured, Scope::Address),
        };
        let is_too_large =
            matches!(&self.cause, Cause::Refused { code, words } if is_about_size(self.stage, *code, words));
        Reply { is_too_large, ..Reply::failed(outcome, self.explain(server, redactor)).about(scope) }
    }

    fn explain(&self, server: &Server, redactor: &Redactor) -> Phrase {
        let at = |phrase: Phrase| phrase.with("host", server.address());
        let because = |phrase, cause: &str| at(phrase).with("cause", redactor.clean(cause));
        match (&self.cause, self.stage) {
            (Cause::Refused { code, words }, stage) => match stage {
                Stage::Login => Phrase::new("smtp-login-refused"),
                Stage::Sender => Phrase::new("smtp-sender-refused"),
                Stage::Recipient => Phrase::new("smtp-recipient-refused"),
                Stage::Data | Stage::Message => Phrase::new("smtp-mail-refused"),
                _ => Phrase::new("smtp-connection-refused"),
            }
            .with("reply", redactor.clean(&format!("{code} {words}"))),
            (Cause::Timeout, stage) => at(match stage {
                Stage::Connect => Phrase::new("send-connect-timeout"),
                Stage::Handshake | Stage::Greeting => Phrase::new("smtp-no-greeting"),
                _ => Phrase::new("send-timeout"),
            })
            .with("timeout", stage.timeout(server.timeout)),
            (Cause::Broken(cause), Stage::Connect) => because(Phrase::new("send-no-connection"), cause),
            (Cause::Broken(cause), _) => because(Phrase::new("send-connection-lost"), cause),
            (Cause::BadTls(cause), _) => because(Phrase::new("smtp-tls-failed"), cause),
            (Cause::NoStarttls, _) => Phrase::new("smtp-no-starttls"),
            (Cause::NoOauth, _) => Phrase::new("smtp-no-oauth"),
            (Cause::NoLogin, _) => Phrase::new("smtp-no-login"),
            (Cause::NoSmtpUtf8, _) => Phrase::new("smtp-no-smtputf8"),
        }
    }
}
