use std::time::Instant;

use mail_parser::{Message, MessageParser};

#[derive(Clone, Debug)]
pub struct Mail {
    /// The envelope's sender.
    pub from: String,
    /// The envelope's recipient.
    pub to: String,
    /// As sent, without the dot-stuffing and the final dot.
    pub data: String,
    pub at: Instant,
}

impl Mail {
    /// Without its angle brackets.
    pub fn message_id(&self) -> String {
        self.parsed().message_id().expect("the mail has a Message-ID").to_owned()
    }

    /// As written, not decoded.
    pub fn header(&self, name: &str) -> Option<String> {
        let parsed = self.parsed();
        let found = parsed.headers_raw().find(|(found, _)| found.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim().to_owned())
    }

    pub fn subject(&self) -> String {
        self.parsed().subject().unwrap_or_default().to_owned()
    }

    pub fn text(&self) -> String {
        self.parsed().body_text(0).unwrap_or_default().replace("\r\n", "\n")
    }

    pub fn html(&self) -> String {
        self.parsed().body_html(0).unwrap_or_default().replace("\r\n", "\n")
    }

    fn parsed(&self) -> Message<'_> {
        MessageParser::new().parse(&self.data).expect("the mail has headers")
    }
}
