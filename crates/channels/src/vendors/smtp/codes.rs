//! Classifies a mail server's rejection. The stage matters as much as the code: a 550 to `MAIL FROM` is about the
//! account, and the same code to `RCPT TO` may be about one mailbox.
//!
//! A reply that matches no rule has the scope `Unclear`. The engine then infers the scope from other messages.

use domain::provider::Outcome::{
    self, BadAddress, ContentRefused, ProviderMisconfigured, QuotaSpent, RecipientThrottled, Temporary, Throttled,
    Unreachable,
};
use domain::provider::Scope::{self, Account, Address, Message, Unclear};

use super::failure::Stage;

/// Phrases that mean an account error, where the code is generic or suggests a mailbox. The first match wins.
const ABOUT_THE_ACCOUNT: &[(Outcome, &[&str])] = &[
    (
        QuotaSpent,
        &[
            "submissionquotaexceeded",      // Microsoft 365
            "mi:stc",                       // NetEase
            "daily smtp relay limit",       // Google's relay
            "daily message quota exceeded", // Amazon SES
        ],
    ),
    (
        Throttled,
        &[
            "concurrent connections limit",  // Microsoft 365
            "frequency limited",             // QQ Mail
            "total of rcpts",                // Aliyun
            "maximum sending rate exceeded", // Amazon SES
        ],
    ),
    (
        ProviderMisconfigured,
        &[
            // Microsoft 365 keeps each mail in Sent Items, so here the sender's mailbox is full.
            "storedrv.submission.exception:quotaexceeded",
            "sendasdenied",
            "outboundspamexception",
            // Amazon SES
            "email address is not verified",
            "access denied: user",
            "sending paused",
            // Postfix, Sendmail, Exim, Exchange
            "relay access denied",
            "relaying denied",
            "relay not permitted",
            "unable to relay",
            "sender address rejected",
            "sender verify failed",
            "client host rejected",
        ],
    ),
];

/// Phrases with which servers that lack enhanced codes reject a single mailbox.
pub(super) const ABOUT_THE_MAILBOX: &[&str] = &[
    "user unknown",
    "unknown user",
    "no such user",
    "user not found",
    "mailbox not found",
    "non-existent account",
    "unrouteable address",
    "mailbox full",
    "mailbox is full",
];

pub(super) fn classify(stage: Stage, code: u16, words: &str, (sender, recipient): (&str, &str)) -> (Outcome, Scope) {
    let (words, recipient) = (words.to_lowercase(), recipient.to_lowercase());
    // In sandbox mode, Amazon SES also rejects each unverified recipient.
    if words.contains("is not verified") && words.split([' ', ',']).any(|word| word == recipient) {
        return (ProviderMisconfigured, Address);
    }
    let without_addresses = Vec::from_iter(words.split(' ').filter(|word| !word.contains('@'))).join(" ");
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| without_addresses.contains(phrase));
    if let Some((outcome, _)) = ABOUT_THE_ACCOUNT.iter().find(|(_, phrases)| says(phrases)) {
        return (*outcome, Account);
    }
    let to_recipient = stage == Stage::Recipient;
    let names = |address: &str| {
        words.split([' ', '<', '>', ',', ':']).any(|word| word.contains('@') && word.eq_ignore_ascii_case(address))
    };
    let names_only_the_sender = names(sender) && !names(&recipient);
    match (code, enhanced_code(&words)) {
        // Gmail reports this with the same code as a disabled mailbox.
        _ if says(&["receiving mail at a rate", "receiving mail too quickly"]) => (RecipientThrottled, Address),
        (421, _) if says(&["too many connections", "too many concurrent"]) => (Throttled, Account),
        (421, _) => (Temporary, Account),
        (..500, _) if stage <= Stage::Sender => (Temporary, Account),
        (..500, Some((2, _) | (1, 1 | 2))) if to_recipient => (Temporary, Address),
        (..500, _) if to_recipient && says(&["greylist", "graylist"]) => (Temporary, Address),
        (..500, _) => (Temporary, Unclear),

        (_, Some((4, 5))) => (QuotaSpent, Account),
        (_, Some((2, 3) | (3, 4))) => (ContentRefused, Message),
        _ if stage <= Stage::Sender => (ProviderMisconfigured, Account),
        (530 | 534 | 535 | 538, _) => (ProviderMisconfigured, Account),
        // Errors in the sender's address, SPF, DKIM, reverse DNS, or permission to use that address.
        (_, Some((1, 7 | 8) | (7, 20..=27 | 57 | 60 | 509 | 515))) => (ProviderMisconfigured, Account),
        // Microsoft 365 rejected the submission before it checked any recipient.
        _ if says(&["storedrv.submission"]) => (ContentRefused, Unclear),
        // Some servers check the sender at a later stage, and report it with mailbox error codes.
        _ if names_only_the_sender => (ProviderMisconfigured, Unclear),
        (_, Some((1, 1 | 2 | 3 | 6 | 10) | (2, 1))) if to_recipient => (BadAddress, Address),
        (_, Some((1, 1 | 2 | 3 | 6 | 10) | (2, 1))) if names(&recipient) => (Unreachable, Address),
        // After the mail data, "mailbox full" may refer to the sender's mailbox.
        (_, Some((2, 2))) if to_recipient || says(&["storedrv.deliver"]) => (Unreachable, Address),
        // Postfix replies this both for a missing login and for a mailbox that accepts only some senders.
        (_, Some((7, 1))) if says(&["recipient address rejected: access denied"]) => (ProviderMisconfigured, Unclear),
        _ if to_recipient && says(ABOUT_THE_MAILBOX) => (Unreachable, Address),
        // RFC 821 used 552 for "too many recipients".
        (552, None | Some((5, 3))) if to_recipient => (Temporary, Unclear),
        _ if stage == Stage::Message && says(&["virus"]) => (ContentRefused, Message),
        (_, Some((7, _))) => (ContentRefused, Unclear),
        _ if to_recipient => (Unreachable, Unclear),
        _ => (ContentRefused, Unclear),
    }
}

pub(super) fn is_about_size(stage: Stage, code: u16, words: &str) -> bool {
    match enhanced_code(words) {
        Some(detail) => code >= 500 && matches!(detail, (2, 3) | (3, 4)),
        None => code == 552 && stage == Stage::Message,
    }
}

/// The subject and detail of an RFC 3463 code, such as `5.1.1`.
pub(super) fn enhanced_code(words: &str) -> Option<(u16, u16)> {
    let (subject, detail) = words.split_whitespace().next()?.get(1..)?.strip_prefix('.')?.split_once('.')?;
    Some((subject.parse().ok()?, detail.parse().ok()?))
}
