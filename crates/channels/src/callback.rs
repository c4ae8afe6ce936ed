//! A vendor's callback request, and the events parsed from it.

use domain::{Secret, Time};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use crate::signing::same;
use crate::{Bounce, Receipt};

/// Enough for several thousand receipts in one batch.
const LARGEST_BODY: usize = 2 * 1024 * 1024;

#[derive(Clone, Copy)]
pub struct CallbackRequest<'a> {
    /// In upper case.
    pub method: &'a str,
    /// The public URL that the vendor was given, without its query.
    pub url: &'a str,
    /// As received: still percent-encoded, without the `?`.
    pub query: &'a str,
    pub headers: &'a [(String, String)],
    pub body: &'a [u8],
    pub now: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Callback {
    pub events: Vec<CallbackEvent>,
    /// If this nonce was seen before, send the response but ignore the events. SMS vendors have no nonce: their
    /// callbacks hold only receipts, and a repeated receipt is harmless.
    pub nonce: Option<Nonce>,
    /// The response body that the vendor expects, with HTTP 200.
    pub answer: String,
    pub content_type: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Nonce {
    pub key: String,
    /// After this time the request is rejected as stale, so the key can be deleted.
    pub expires_at: Time,
}

/// `at` is the vendor's timestamp. It is used to sort events that arrive out of order.
#[derive(Clone, Debug, PartialEq)]
pub enum CallbackEvent {
    Receipt(Receipt),
    Bounce(Bounce),
    /// The listener of a call pressed a key. `token` was sent with the call.
    KeyPress {
        token: String,
        key: String,
    },
    /// `scene` is set if the user followed by scanning a QR code.
    Follow {
        openid: String,
        scene: Option<String>,
        at: Time,
    },
    Unfollow {
        openid: String,
        at: Time,
    },
    /// An existing follower scanned a QR code.
    Scan {
        openid: String,
        scene: String,
        at: Time,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The provider does not support callbacks, or has no token to verify them with.
    NotSetUp,
    /// The signature or token is missing or wrong.
    Forged,
    /// The signed timestamp is too far from the current time.
    Stale,
    Malformed,
    TooLarge,
    /// The vendor could not be asked for what proves the request, and should send it again.
    Unavailable,
}

impl Callback {
    pub(crate) fn of_receipts(
        receipts: impl IntoIterator<Item = Receipt>,
        content_type: &'static str,
        answer: &str,
    ) -> Self {
        let events = receipts.into_iter().map(CallbackEvent::Receipt).collect();
        Self { events, nonce: None, answer: answer.to_owned(), content_type }
    }
}

impl CallbackRequest<'_> {
    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.query.as_bytes());
        pairs.find(|(found, _)| found == name).map(|(_, value)| value.into_owned())
    }

    /// A field of a form.
    pub(crate) fn field(&self, name: &str) -> Result<String, Refusal> {
        let found = form_urlencoded::parse(self.body).find(|(found, _)| found == name);
        found.map(|(_, value)| value.into_owned()).ok_or(Refusal::Malformed)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// Checks the token in the URL, then parses the JSON body. For vendors that do not sign callbacks.
    pub(crate) fn json_with_token<T: DeserializeOwned>(&self, token: Option<&Secret>) -> Result<T, Refusal> {
        let token = token.ok_or(Refusal::NotSetUp)?;
        if !self.parameter("token").is_some_and(|given| same(&given, token.expose())) {
            return Err(Refusal::Forged);
        }
        serde_json::from_slice(self.body).map_err(|_| Refusal::Malformed)
    }
}

pub(crate) fn within_limit(body: &[u8]) -> Result<(), Refusal> {
    if body.len() > LARGEST_BODY { Err(Refusal::TooLarge) } else { Ok(()) }
}
