//! What an adapter is given to send.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::message::{InAppMessage, Message};
use domain::{Locale, Time};

use crate::Reply;
use crate::calendar::Entry;

/// These fill a line of 76 characters.
const BYTES_IN_A_LINE: usize = 57;

/// One message for one address.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    /// A mail address with an ASCII domain, an E.164 number, a device, or an id at the vendor.
    pub address: &'a str,
    /// Set if the person has no id at the vendor. `address` is then one of these.
    pub lookup: Option<Lookup<'a>>,
    pub name: Option<&'a str>,
    pub message: &'a Message,
    /// The language of the message's words.
    pub locale: Option<&'a Locale>,
    /// 32 hex characters. The same on every retry, so that duplicates can be detected.
    pub message_id: &'a str,
    pub now: Time,
    pub expires_at: Option<Time>,
    pub is_urgent: bool,
    /// The page that shows this one message.
    pub item_url: Option<&'a str>,
    pub unsubscribe_url: Option<&'a str>,
    /// The URL for delivery receipts, for vendors that take it with each message.
    pub receipt_url: Option<&'a str>,
    pub sender: Sender<'a>,
    /// For a device: the number of unread items in the inbox.
    pub unread: Option<u64>,
    /// For a call that asks a question: the token with which a key press comes back.
    pub keypad_token: Option<&'a str>,
    pub attachments: &'a [Arc<Attachment>],
    pub invitation: Option<&'a Entry>,
}

/// What replaces the provider's own settings in a mail.
#[derive(Clone, Copy, Default)]
pub struct Sender<'a> {
    pub name: Option<&'a str>,
    pub reply_to: Option<&'a str>,
}

#[derive(Clone, Copy, Default)]
pub struct Lookup<'a> {
    pub phone: Option<&'a str>,
    pub email: Option<&'a str>,
}

/// A file that is encoded once, and shared by all the mails that carry it.
pub struct Attachment {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) media_type: String,
    /// Lines of base64, each with its line end.
    pub(crate) encoded: String,
    /// The last bytes, which do not fill a line yet.
    rest: Vec<u8>,
}

impl Attachment {
    pub fn new(id: String, name: String, media_type: String, size: usize) -> Self {
        let encoded = String::with_capacity(size.div_ceil(BYTES_IN_A_LINE) * 78);
        Self { id, name, media_type, encoded, rest: Vec::new() }
    }

    /// Takes the file a part at a time, so that it is never in memory twice.
    pub fn push(&mut self, part: &[u8]) {
        self.rest.extend(part);
        self.encode(self.rest.len() - self.rest.len() % BYTES_IN_A_LINE);
    }

    pub fn finish(mut self) -> Self {
        self.encode(self.rest.len());
        self
    }

    fn encode(&mut self, length: usize) {
        for line in self.rest[..length].chunks(BYTES_IN_A_LINE) {
            BASE64_STANDARD.encode_string(line, &mut self.encoded);
            self.encoded.push_str("\r\n");
        }
        self.rest.drain(..length);
    }
}

impl<'a> Outgoing<'a> {
    /// Sets only the required fields.
    pub fn new(address: &'a str, message: &'a Message, message_id: &'a str, now: Time) -> Self {
        Self {
            address,
            lookup: None,
            name: None,
            message,
            locale: None,
            message_id,
            now,
            expires_at: None,
            is_urgent: false,
            item_url: None,
            unsubscribe_url: None,
            receipt_url: None,
            sender: Sender::default(),
            unread: None,
            keypad_token: None,
            attachments: &[],
            invitation: None,
        }
    }

    pub(crate) fn words(&self) -> Result<&'a InAppMessage, Reply> {
        self.message.as_plain().ok_or_else(Reply::no_content)
    }

    /// For a vendor that drops a text which it has seen before. Only a repeat of this same message is identical.
    pub(crate) fn unique_text(&self) -> Result<String, Reply> {
        Ok(format!("{}\n#{}", self.words()?.text(), self.message_id.get(..6).unwrap_or_default()))
    }

    /// What a press on a push opens: the message's link if it is a web address or has one of `schemes`, or else its page.
    pub(crate) fn link(&self, schemes: &[String]) -> Option<&'a str> {
        let is_allowed = |scheme: &str| {
            ["https", "http"]
                .into_iter()
                .chain(schemes.iter().map(String::as_str))
                .any(|one| one.eq_ignore_ascii_case(scheme))
        };
        let own = self.message.as_plain().and_then(|words| words.link.as_deref());
        own.filter(|link| link.split(':').next().is_some_and(is_allowed)).or(self.item_url)
    }

    /// How long a push service should keep the message for a device that is offline. None keeps one over four weeks.
    pub(crate) fn seconds_to_live(&self) -> i64 {
        const DAY: i64 = 86_400;
        self.expires_at.map_or(7 * DAY, |expiry| ((expiry - self.now).millis() / 1_000).clamp(0, 28 * DAY))
    }
}
