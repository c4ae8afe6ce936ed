//! Parses a mail server's replies. They need not be UTF-8: some Chinese servers reply in GBK.

use std::io::{self, ErrorKind};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// Eight times what RFC 5321 allows.
const LONGEST_LINE: u64 = 4096;
/// The longest real replies, to `EHLO`, have a few dozen lines.
const MOST_LINES: usize = 200;

#[derive(Debug)]
pub(super) struct Response {
    pub code: u16,
    /// Without the reply code at the start of each line.
    pub lines: Vec<String>,
}

impl Response {
    pub async fn read(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        let mut lines = Vec::new();
        while lines.len() < MOST_LINES {
            let mut bytes = Vec::new();
            stream.take(LONGEST_LINE).read_until(b'\n', &mut bytes).await?;
            if !bytes.ends_with(b"\n") {
                let too_long = bytes.len() as u64 == LONGEST_LINE;
                return Err(if too_long {
                    io::Error::other("reply line too long")
                } else {
                    ErrorKind::UnexpectedEof.into()
                });
            }
            let line = String::from_utf8_lossy(&bytes);
            let code = line.get(..3).and_then(|code| code.parse().ok()).filter(|code| (200..600).contains(code));
            let code = code.ok_or_else(|| io::Error::other("the reply is not SMTP"))?;
            lines.push(line.get(4..).unwrap_or_default().trim().to_owned());
            if bytes[3] != b'-' {
                return Ok(Self { code, lines });
            }
        }
        Err(io::Error::other("reply too long"))
    }

    /// Joins the lines. An enhanced code such as `5.1.1` starts every line, and is kept only once.
    pub fn text(&self) -> String {
        let first_word = self.lines[0].split(' ').next().unwrap_or_default();
        let repeated = if first_word.contains('.') { first_word } else { "" };
        let rest = self.lines[1..].iter().map(|line| line.strip_prefix(repeated).unwrap_or(line).trim_start());
        Vec::from_iter([self.lines[0].as_str()].into_iter().chain(rest)).join(" ")
    }

    /// Whether a reply to `EHLO` names this extension.
    pub fn offers(&self, extension: &str) -> bool {
        self.parameters_of(extension).next().is_some()
    }

    pub fn offers_login(&self, mechanism: &str) -> bool {
        self.parameters_of("AUTH").flatten().any(|offered| offered.eq_ignore_ascii_case(mechanism))
    }

    /// Old servers write `AUTH=LOGIN`.
    fn parameters_of(&self, extension: &str) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        self.lines[1..].iter().filter_map(move |line| {
            let mut words = line.split([' ', '=']);
            words.next()?.eq_ignore_ascii_case(extension).then_some(words)
        })
    }

    /// Amazon SES replaces the Message-ID, and gives its own in the final reply: `Ok 0100018d…-…-000000`.
    pub fn new_message_id(&self) -> Option<String> {
        let id = self.lines[0].strip_prefix("Ok ")?;
        let is_hex = id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        (is_hex && id.split('-').map(str::len).eq([16, 8, 4, 4, 4, 12, 6])).then(|| id.to_owned())
    }
}

/// For fuzzing: reads and classifies every reply in these bytes.
#[doc(hidden)]
pub fn classify_smtp_replies(mut bytes: &[u8]) {
    use super::failure::Stage;
    while let Some(Ok(reply)) = futures::FutureExt::now_or_never(Response::read(&mut bytes)) {
        let words = reply.text();
        for stage in [Stage::Greeting, Stage::Login, Stage::Sender, Stage::Recipient, Stage::Message] {
            super::codes::classify(stage, reply.code, &words, ("office@example.com", "li@example.com"));
            super::codes::is_about_size(stage, reply.code, &words);
        }
        crate::reply::Redactor::new(["secret"]).clean(&words);
        _ = (reply.offers_login("PLAIN"), reply.new_message_id());
    }
}
