//! The result of a send, with error text that is safe to store and show.

use std::error::Error;
use std::fmt::Display;

use domain::provider::{Outcome, Scope};
use domain::{Period, Phrase, Time, mask};

use crate::CarrierOutcome;

/// Enough for a vendor's error message, but not for a proxy's whole error page.
const MOST_CHARACTERS: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub outcome: Outcome,
    pub scope: Scope,
    pub provider_message_id: Option<String>,
    /// Contains no secret, URL or unmasked address.
    pub error: Option<Phrase>,
    /// How long the vendor wants us to wait before the next attempt, if known.
    pub retry_after: Option<Period>,
    /// The phone's owner has texted STOP.
    pub is_stopped: bool,
    /// For a dead device: since when the vendor has known it to be dead.
    pub dead_since: Option<Time>,
    /// The same message may be accepted without its files.
    pub is_too_large: bool,
}

impl Reply {
    pub fn sent(provider_message_id: Option<String>) -> Self {
        Self {
            outcome: Outcome::Sent,
            scope: Scope::Message,
            provider_message_id,
            error: None,
            retry_after: None,
            is_stopped: false,
            dead_since: None,
            is_too_large: false,
        }
    }

    pub fn failed(outcome: Outcome, error: Phrase) -> Self {
        Self {
            outcome,
            scope: outcome.usual_scope(),
            provider_message_id: None,
            error: Some(error),
            retry_after: None,
            is_stopped: false,
            dead_since: None,
            is_too_large: false,
        }
    }

    pub(crate) fn no_content() -> Self {
        Self::failed(Outcome::ContentRefused, Phrase::new("send-no-binding"))
    }

    /// For a step before the send, whose lost answer leaves no doubt.
    pub(crate) fn unsent(self) -> Self {
        if self.outcome == Outcome::Unknown { Self { outcome: Outcome::Temporary, ..self } } else { self }
    }

    /// Whether the message might succeed with another provider.
    pub fn is_worth_another_provider(&self) -> bool {
        matches!(self.scope, Scope::Country | Scope::Account | Scope::Unclear)
            || matches!(self.outcome, Outcome::Temporary | Outcome::ProviderMisconfigured)
    }

    pub(crate) fn about(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Overrides the outcome's default scope with `scope`, if given. An `Unknown` outcome keeps its default.
    pub(crate) fn narrowed_to(self, scope: Option<Scope>) -> Self {
        match scope {
            Some(scope) if self.outcome != Outcome::Unknown => self.about(scope),
            _ => self,
        }
    }

    pub(crate) fn waiting(self, retry_after: Option<Period>) -> Self {
        Self { retry_after: retry_after.or(self.retry_after), ..self }
    }

    pub fn into_error(self) -> Phrase {
        self.error.unwrap_or_else(|| Phrase::new("send-unreadable"))
    }
}

/// Removes sensitive data from vendor messages. Vendors echo requests, so it needs the account's secrets.
#[derive(Clone, Default)]
pub(crate) struct Redactor(Vec<String>);

impl Redactor {
    pub fn new<T: Into<String>>(secrets: impl IntoIterator<Item = T>) -> Self {
        Self::default().and(secrets)
    }

    pub fn and<T: Into<String>>(&self, secrets: impl IntoIterator<Item = T>) -> Self {
        let more = secrets.into_iter().map(Into::into).filter(|secret| !secret.is_empty());
        Self(self.0.iter().cloned().chain(more).collect())
    }

    /// A `Temporary` rejection gets the scope `Unclear`: the vendor does not say if other messages are affected.
    pub fn refusal(&self, outcome: Outcome, code: impl Display, words: &str) -> Reply {
        let reply = Reply::failed(outcome, Phrase::new("send-refused").with("reply", self.quote(code, words)));
        if outcome == Outcome::Temporary { reply.about(Scope::Unclear) } else { reply }
    }

    pub fn undelivered(&self, code: impl Display, words: &str) -> CarrierOutcome {
        CarrierOutcome::Failed(Phrase::new("receipt-failed").with("reply", self.quote(code, words)))
    }

    fn quote(&self, code: impl Display, words: &str) -> String {
        self.clean(&format!("{code} {words}"))
    }

    pub fn clean(&self, words: &str) -> String {
        let hide = |words: String, secret: &String| words.replace(secret, mask::HIDDEN);
        let hidden = self.0.iter().fold(words.to_owned(), hide);
        let words: Vec<&str> = hidden
            .split(|c: char| c.is_whitespace() || c.is_control())
            .map(before_url)
            .filter(|word| !word.is_empty())
            .collect();
        mask::text(&words.join(" ")).chars().take(MOST_CHARACTERS).collect()
    }
}

/// Returns the text before any URL in `word`. Chinese text has no space before a URL.
fn before_url(word: &str) -> &str {
    word.split_once("://").map_or(word, |(before, _)| before.trim_end_matches(|c: char| c.is_ascii_alphabetic()))
}

/// Returns the innermost error, which describes the actual problem.
pub fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendors_words_lose_secrets_urls_and_addresses() {
        let words = "key s3cret is wrong\r\nfor li@example.com, 详见https://example.com/?token=1 ok";
        assert_eq!(Redactor::new(["s3cret", ""]).clean(words), "key •••••• is wrong for l***@example.com, 详见 ok");
        assert_eq!(Redactor::default().clean(&"长".repeat(5_000)).chars().count(), MOST_CHARACTERS);
    }
}
