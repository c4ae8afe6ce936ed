//! How a send ended, in words that are safe to store and show.

use std::error::Error;
use std::fmt::Display;

use domain::provider::Outcome;
use domain::{Period, Phrase, mask};

use crate::Fate;

/// Room for a vendor's explanation, and not for a proxy's error page.
const MOST_CHARACTERS: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub outcome: Outcome,
    pub provider_message_id: Option<String>,
    /// Holds no secret, URL or whole address.
    pub error: Option<Phrase>,
    /// How long the vendor asks to be left alone, where that is known.
    pub retry_after: Option<Period>,
}

impl Reply {
    pub fn sent(provider_message_id: Option<String>) -> Self {
        Self { outcome: Outcome::Sent, provider_message_id, error: None, retry_after: None }
    }

    pub fn failed(outcome: Outcome, error: Phrase) -> Self {
        Self { outcome, provider_message_id: None, error: Some(error), retry_after: None }
    }

    /// A temporary failure of one mailbox, such as greylisting. It says nothing of the provider's health.
    pub fn is_mailbox_deferral(&self) -> bool {
        let code = self.error.as_ref().map(|error| error.code.as_ref());
        self.outcome == Outcome::Temporary && code == Some("smtp-recipient-refused")
    }

    /// Whether it tells of trouble with the provider, and not only with this message or its recipient.
    pub fn is_about_the_provider(&self) -> bool {
        use Outcome::{ProviderMisconfigured, QuotaSpent, Temporary, Throttled, Unknown};
        matches!(self.outcome, Temporary | Unknown | Throttled | QuotaSpent | ProviderMisconfigured)
            && !self.is_mailbox_deferral()
    }

    /// The vendor read the message before it said no.
    pub fn is_refusal(&self) -> bool {
        self.error.as_ref().is_some_and(|error| matches!(&*error.code, "send-refused" | "smtp-mail-refused"))
    }

    pub(crate) fn waiting(self, retry_after: Option<Period>) -> Self {
        Self { retry_after: retry_after.or(self.retry_after), ..self }
    }

    /// Why it failed.
    pub(crate) fn into_error(self) -> Phrase {
        self.error.unwrap_or_else(|| Phrase::new("send-unreadable"))
    }
}

/// Makes a vendor's words safe to keep. Vendors echo requests, so it must know the account's secrets.
#[derive(Default)]
pub(crate) struct Redactor(Vec<String>);

impl Redactor {
    pub fn new<T: Into<String>>(secrets: impl IntoIterator<Item = T>) -> Self {
        Self::default().and(secrets)
    }

    pub fn and<T: Into<String>>(&self, secrets: impl IntoIterator<Item = T>) -> Self {
        let more = secrets.into_iter().map(Into::into).filter(|secret| !secret.is_empty());
        Self(self.0.iter().cloned().chain(more).collect())
    }

    pub fn refusal(&self, outcome: Outcome, code: impl Display, words: &str) -> Reply {
        Reply::failed(outcome, Phrase::new("send-refused").with("reply", self.quote(code, words)))
    }

    pub fn undelivered(&self, code: impl Display, words: &str) -> Fate {
        Fate::Failed(Phrase::new("receipt-failed").with("reply", self.quote(code, words)))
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

/// Chinese runs straight into a URL, with no space before it.
fn before_url(word: &str) -> &str {
    word.split_once("://").map_or(word, |(before, _)| before.trim_end_matches(|c: char| c.is_ascii_alphabetic()))
}

/// The innermost cause, which is the one that names the trouble.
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
