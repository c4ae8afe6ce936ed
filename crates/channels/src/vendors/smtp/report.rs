//! Reads a delivery status notification (RFC 3464) or a complaint (RFC 5965).
//!
//! Other servers' bounces are free text. Nothing is guessed from that, so only those that name their addresses in a
//! header are read, and always as soft.

use domain::Phrase;
use domain::wire::suppression::BounceKind;
use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders};

use super::codes::{ABOUT_THE_MAILBOX, enhanced_code};
use crate::Bounce;
use crate::reply::Redactor;

/// Returns nothing for any other mail, and for a report that does not say which mail it is about.
pub fn read_bounces(mail: &[u8]) -> Vec<Bounce> {
    let Some(mail) = MessageParser::new().parse(mail) else { return Vec::new() };
    let Some(message_id) = original_id(&mail) else { return Vec::new() };
    let bounce = |kind, address, original_address, words: &str| {
        let detail = match Redactor::default().clean(words) {
            words if words.is_empty() => Phrase::new("bounce-without-detail"),
            words => Phrase::new("bounce-detail").with("reply", words),
        };
        Bounce { message_id: message_id.clone(), kind, address, original_address, detail }
    };
    if let Some(report) = part(&mail, &["feedback-report"]) {
        let is_abuse = field(&report, "Feedback-Type").is_some_and(|kind| kind.eq_ignore_ascii_case("abuse"));
        return Vec::from_iter(is_abuse.then(|| bounce(BounceKind::Complaint, None, None, "")));
    }
    if let Some(report) = part(&mail, &["delivery-status", "global-delivery-status"]) {
        let failed = |block: &str| {
            field(block, "Action").filter(|action| action.to_ascii_lowercase().starts_with("failed"))?;
            let (status, diagnostic) =
                (field(block, "Status").unwrap_or_default(), typed_field(block, "Diagnostic-Code").unwrap_or_default());
            let (address, original) = (address(block, "Final-Recipient"), address(block, "Original-Recipient"));
            let words = if diagnostic.is_empty() { status } else { diagnostic };
            Some(bounce(kind_of(status, diagnostic), Some(address.or(original.clone())?), original, words))
        };
        return report.split("\n\n").filter_map(failed).collect();
    }
    let named = mail.header_raw("X-Failed-Recipients").unwrap_or_default().split(',').map(str::trim);
    named
        .filter(|address| address.contains('@'))
        .map(|address| bounce(BounceKind::Soft, Some(address.to_owned()), None, ""))
        .collect()
}

/// Only "no such mailbox" is hard. The refusing server's own reply comes first, because Sendmail gives the status 5.1.1
/// to every 550, even one about the sender's IP address.
fn kind_of(status: &str, diagnostic: &str) -> BounceKind {
    let permanent = |word: &str| enhanced_code(word.trim_matches(['(', ')', '#', ':'])).filter(|_| word.contains("5."));
    let words = diagnostic.to_lowercase();
    let in_reply = words.split([' ', '-']).filter(|word| !word.starts_with('4')).find_map(permanent);
    let agrees = words.is_empty() || ABOUT_THE_MAILBOX.iter().any(|phrase| words.contains(phrase));
    match in_reply.filter(|code| *code != (0, 0)).or(permanent(status).filter(|_| agrees)) {
        _ if !status.starts_with('5') || words.contains("receiving mail at a rate") => BounceKind::Soft,
        Some((1, 1 | 2 | 3 | 6 | 10) | (2, 1)) if !words.contains("full") => BounceKind::Hard,
        _ => BounceKind::Soft,
    }
}

fn is_of(part: &MessagePart<'_>, subtypes: &[&str]) -> bool {
    let subtype = part.content_type().and_then(|kind| kind.subtype());
    subtype.is_some_and(|subtype| subtypes.iter().any(|wanted| subtype.eq_ignore_ascii_case(wanted)))
}

/// The text of one of the mail's own parts, with each field on one line. A report that somebody forwards is not one.
fn part(mail: &Message<'_>, subtypes: &[&str]) -> Option<String> {
    mail.parts.iter().find(|part| is_of(part, subtypes)).map(|part| unfolded(part.contents()))
}

fn unfolded(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace("\r\n", "\n").replace("\n ", " ").replace("\n\t", " ")
}

fn field<'a>(block: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = block.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(found, _)| found.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
}

/// Without the type that begins the value, such as `rfc822;`.
fn typed_field<'a>(block: &'a str, name: &str) -> Option<&'a str> {
    field(block, name).map(|value| value.split_once(';').map_or(value, |(_, rest)| rest.trim()))
}

fn address(block: &str, name: &str) -> Option<String> {
    typed_field(block, name).map(|address| address.trim_matches(['<', '>']).to_owned())
}

/// From the copy of the original's headers, which may be a part or be quoted in the text. Otherwise from `In-Reply-To`.
fn original_id(mail: &Message<'_>) -> Option<String> {
    let copy = part(mail, &["rfc822", "rfc822-headers", "global", "global-headers"])
        .or_else(|| Some(unfolded(mail.body_text(0)?.as_bytes())));
    let id = copy.as_deref().and_then(|copy| field(copy, "Message-ID")).or_else(|| mail.in_reply_to().as_text())?;
    Some(id.trim_start_matches('<').split('>').next()?.to_owned()).filter(|id| !id.is_empty())
}

#[cfg(test)]
mod tests {
    use super::BounceKind::{Hard, Soft};

    #[test]
    fn only_a_mailbox_that_does_not_exist_is_hard() {
        for (status, diagnostic, kind) in [
            ("5.1.1", "", Hard),
            ("5.1.1", "unknown user: \"li\"", Hard),
            ("5.0.0", "550-5.1.1 No account has that name", Hard),
            ("5.1.1", "550 5.7.1 Your IP address is blocked", Soft),
            ("5.1.3", "553 See the block list", Soft),
            ("5.1.1", "550 Mailbox full", Soft),
            ("5.2.1", "550 5.2.1 The user is receiving mail at a rate that is too high", Soft),
            ("4.4.7", "450 4.1.1 User unknown", Soft),
        ] {
            assert_eq!(super::kind_of(status, diagnostic), kind, "{diagnostic}");
        }
    }
}
