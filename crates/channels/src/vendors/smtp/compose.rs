//! Builds a mail with `mail-builder`. Content cannot inject a header or end the mail early.

use base64::prelude::{BASE64_STANDARD, Engine};
use domain::Phrase;
use domain::message::{EmailMessage, shows_picture};

use email_address::EmailAddress;
use mail_builder::MessageBuilder;
use mail_builder::headers::HeaderType;
use mail_builder::headers::address::Address;
use mail_builder::headers::content_type::ContentType;
use mail_builder::headers::raw::Raw;
use mail_builder::headers::text::Text;
use mail_builder::headers::url::URL;
use mail_builder::mime::MimePart;

use super::dkim::Signer;
use crate::setting::{Checks, like};
use crate::{Attachment, Outgoing};

/// Encodes to a word of 64 characters. With the header name, that fits RFC 2047's line limit of 76.
const ENCODED_WORD_BYTES: usize = 39;
/// A URL cannot be folded, and a header line is limited to 998 bytes.
const LONGEST_URL: usize = 970;

pub(super) struct SmtpMail<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub message_id: String,
    /// The text before, between and after the attachments.
    texts: Vec<String>,
    attachments: Vec<&'a Attachment>,
}

impl SmtpMail<'_> {
    /// The attachments are not copied, since many mails share them.
    pub fn pieces(&self) -> impl Iterator<Item = &str> {
        let attachments = self.attachments.iter().map(|file| file.encoded.trim_end()).chain([""]);
        self.texts.iter().zip(attachments).flat_map(|(text, file)| [text, file])
    }
}

pub(super) struct Composer {
    from: Mailbox,
    reply_to: Option<Mailbox>,
    signer: Option<Signer>,
}

struct Mailbox {
    address: String,
    header: HeaderType<'static>,
}

impl Composer {
    pub fn new(settings: &super::settings::Settings, checks: &mut Checks) -> Option<Self> {
        let from = checks.take("from", Mailbox::read(&settings.from));
        let reply_to = settings.reply_to.as_deref().map(Mailbox::read);
        let reply_to = reply_to.and_then(|read| checks.take("reply_to", read));
        let signer = settings.dkim.as_ref().and_then(|dkim| Signer::new(dkim, checks));
        Some(Self { from: from?, reply_to, signer })
    }

    pub fn sender(&self) -> &str {
        &self.from.address
    }

    pub fn domain(&self) -> &str {
        self.from.address.rsplit('@').next().unwrap_or_default()
    }

    /// Returns `None` if the recipient's address is invalid.
    pub fn compose<'a>(&'a self, outgoing: &Outgoing<'a>, mail: &EmailMessage) -> Option<SmtpMail<'a>> {
        let to = Some(outgoing.address).filter(|to| is_address(to))?;
        let id: String = outgoing.message_id.chars().filter(char::is_ascii_alphanumeric).collect();
        let message_id = format!("{id}@{}", self.domain());
        let subject = one_line(&mail.subject);
        let subject: HeaderType =
            encode_lookalike(&subject).map_or_else(|| Text::new(subject).into(), |raw| Raw::new(raw).into());
        // It stands where each attachment goes. No text can contain it, because it is random.
        let gap = if outgoing.attachments.is_empty() { String::new() } else { hex::encode(rand::random::<[u8; 16]>()) };
        let (pictures, files): (Vec<_>, Vec<_>) =
            outgoing.attachments.iter().map(|file| &**file).partition(|file| shows_picture(&mail.html, &file.id));
        let mut message = MessageBuilder::new()
            .header(
                "From",
                outgoing.sender.name.map_or_else(|| self.from.header.clone(), |name| mailbox(name, self.sender())),
            )
            .header("To", mailbox(outgoing.name.unwrap_or_default(), to))
            .header("Subject", subject)
            .date(outgoing.now.timestamp().as_second())
            .message_id(&*message_id)
            .header("Auto-Submitted", Raw::new("auto-generated"))
            .body(with_files(
                "multipart/mixed",
                with_files("multipart/related", self.body(outgoing, mail), &pictures, &gap),
                &files,
                &gap,
            ));
        let reply_to = outgoing.sender.reply_to.filter(|to| is_address(to)).map(|to| mailbox("", to));
        if let Some(reply_to) = reply_to.or_else(|| Some(self.reply_to.as_ref()?.header.clone())) {
            message = message.header("Reply-To", reply_to);
        }
        let link = outgoing.unsubscribe_url.and_then(|link| url::Url::parse(link).ok()).map(String::from);
        if let Some(link) = link.filter(|link| link.len() <= LONGEST_URL) {
            let one_click = Raw::new("List-Unsubscribe=One-Click");
            message = message.header("List-Unsubscribe", URL::new(link)).header("List-Unsubscribe-Post", one_click);
        }
        let message = message.write_to_string().expect("writing to memory cannot fail");
        let texts = if gap.is_empty() { vec![message] } else { message.split(&gap).map(str::to_owned).collect() };
        let mut mail = SmtpMail { from: self.sender(), to, message_id, texts, attachments: [pictures, files].concat() };
        let signature = self.signer.as_ref().map(|signer| signer.sign(mail.pieces(), outgoing.now)).unwrap_or_default();
        // Base64 has no dots, so only the texts need stuffing.
        mail.texts.iter_mut().filter(|text| text.contains("\n.")).for_each(|text| *text = text.replace("\n.", "\n.."));
        mail.texts[0].insert_str(0, &signature);
        mail.texts.last_mut()?.push_str(".\r\n");
        Some(mail)
    }

    fn body<'a>(&self, outgoing: &Outgoing<'a>, mail: &EmailMessage) -> MimePart<'a> {
        let text = |kind, text: &str| MimePart::new(kind, with_plain_line_ends(text));
        let mut alternatives = vec![text("text/plain", &mail.text), text("text/html", &mail.html)];
        alternatives.extend(outgoing.invitation.map(|entry| {
            let kind =
                ContentType::new("text/calendar").attribute("charset", "utf-8").attribute("method", entry.method());
            MimePart::new(kind, entry.invitation(self.sender(), outgoing.address))
        }));
        MimePart::new("multipart/alternative", alternatives)
    }
}

/// A related file is a picture that the HTML shows.
fn with_files<'a>(kind: &'a str, message: MimePart<'a>, files: &[&'a Attachment], gap: &'a str) -> MimePart<'a> {
    let attach = |file: &&'a Attachment| {
        // RFC 2046 allows these no base64.
        let is_composite = ["message/", "multipart/"].iter().any(|kind| file.media_type.starts_with(kind));
        let media_type = if is_composite { "application/octet-stream" } else { &file.media_type };
        let part = MimePart::new(ContentType::new(media_type), gap.as_bytes()).transfer_encoding("base64");
        if kind == "multipart/related" { part.inline().cid(&*file.id) } else { part.attachment(&*file.name) }
    };
    if files.is_empty() {
        message
    } else {
        MimePart::new(kind, Vec::from_iter([message].into_iter().chain(files.iter().map(attach))))
    }
}

impl Mailbox {
    /// Parses `address` or `Name <address>`. The name never needs quotes.
    fn read(text: &str) -> Result<Self, Phrase> {
        let read = || {
            let text = Some(text.trim()).filter(|text| !text.contains(char::is_control))?;
            let named = text.strip_suffix('>').and_then(|text| text.rsplit_once('<'));
            let (name, address) = named.unwrap_or(("", text));
            let (user, domain) = address.rsplit_once('@')?;
            let address = format!("{user}@{}", idna::domain_to_ascii(domain).ok()?);
            let header = mailbox(name.trim().trim_matches('"'), &address);
            (address.is_ascii() && is_address(&address)).then_some(Self { address, header })
        };
        read().ok_or_else(|| like("Academy <no-reply@example.com>"))
    }
}

fn is_address(text: &str) -> bool {
    let Some((user, domain)) = text.rsplit_once('@') else { return false };
    // A quoted local part may contain these characters, which would allow SMTP command injection.
    let is_safe = !text.contains(|c: char| c.is_control() || c == '<' || c == '>');
    is_safe && EmailAddress::is_valid_local_part(user) && EmailAddress::is_valid_domain(domain)
}

fn mailbox(name: &str, address: &str) -> HeaderType<'static> {
    let name = one_line(name);
    match encode_lookalike(&name) {
        Some(words) => Raw::new(format!("{words} <{address}>")).into(),
        None => Address::new_address((!name.is_empty()).then_some(name), address.to_owned()).into(),
    }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().to_owned()
}

/// Encodes text that resembles an RFC 2047 word. `mail-builder` would not encode it, and mail clients would decode it.
fn encode_lookalike(text: &str) -> Option<String> {
    let (mut rest, mut words) = (Some(text).filter(|text| text.contains("=?"))?, Vec::new());
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.floor_char_boundary(ENCODED_WORD_BYTES));
        words.push(format!("=?utf-8?b?{}?=", BASE64_STANDARD.encode(word)));
        rest = after;
    }
    Some(words.join(" "))
}

/// Mail servers reject a NUL, and a CR without an LF.
fn with_plain_line_ends(content: &str) -> String {
    match content.contains('\r') || content.contains('\0') {
        true => with_plain_line_ends(&content.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "")),
        false => content.replace('\n', "\r\n"),
    }
}
