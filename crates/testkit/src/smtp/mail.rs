use std::time::Instant;

use mail_parser::{Message, MessageParser, MimeHeaders};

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

    /// Each file's name and content.
    pub fn attachments(&self) -> Vec<(String, Vec<u8>)> {
        self.parsed()
            .attachments()
            .filter_map(|part| Some((part.attachment_name()?.to_owned(), part.contents().to_vec())))
            .collect()
    }

    /// The calendar entry's lines, unfolded.
    pub fn invitation(&self) -> Option<String> {
        let parsed = self.parsed();
        let part = parsed.parts.iter().find(|part| part.is_content_type("text", "calendar"))?;
        Some(part.text_contents()?.replace("\r\n ", "").replace("\r\n", "\n"))
    }

    fn parsed(&self) -> Message<'_> {
        MessageParser::new().parse(&self.data).expect("the mail has headers")
    }
}
