//! Masks an address so that it cannot be used, but its owner can still recognise it.

use crate::{AddressKind, Channel};

/// Shown in place of a secret.
pub const HIDDEN: &str = "••••••";

/// This many consecutive digits in a vendor's reply may be a phone number.
const PHONE_DIGITS: usize = 7;

pub fn address(channel: Channel, address: &str) -> String {
    match channel.traits().address {
        AddressKind::Mail => email(address),
        AddressKind::Phone => phone(address),
        AddressKind::Device => middle(address, 4, 4),
        AddressKind::Account => middle(address, 3, 4),
    }
}

/// `t***@example.com`
pub fn email(address: &str) -> String {
    let (local, domain) = address.rsplit_once('@').unwrap_or((address, ""));
    let shown = usize::from(local.chars().nth(1).is_some());
    format!("{}***@{domain}", local.chars().take(shown).collect::<String>())
}

/// `138****1234` for the Chinese mainland, which is the local convention; elsewhere `+44****0958`.
pub fn phone(number: &str) -> String {
    middle(number.strip_prefix("+86").unwrap_or(number), 3, 4)
}

/// Masks anything that looks like a mail address or a phone number in a vendor's reply.
pub fn text(words: &str) -> String {
    let in_address = |c: char| c.is_alphanumeric() || "@.+-_%'=&#!$*/?^`{|}~".contains(c);
    let mut masked = String::with_capacity(words.len());
    for piece in words.split_inclusive(|c| !in_address(c)) {
        let word = piece.trim_end_matches(|c| !in_address(c));
        masked += &if word.contains('@') { email(word) } else { long_numbers(word) };
        masked += &piece[word.len()..];
    }
    masked
}

fn long_numbers(word: &str) -> String {
    let mut masked = String::with_capacity(word.len());
    for piece in word.split_inclusive(|c: char| !c.is_ascii_digit()) {
        let digits = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
        masked += &if digits.len() >= PHONE_DIGITS { phone(digits) } else { digits.to_owned() };
        masked += &piece[digits.len()..];
    }
    masked
}

/// Always hides at least four characters. For a short text, it shows less of the start.
fn middle(text: &str, head: usize, tail: usize) -> String {
    let chars: Vec<char> = text.chars().collect();
    let shown = chars.len().saturating_sub(4);
    let tail = tail.min(shown);
    let head = head.min(shown - tail);
    format!("{}****{}", String::from_iter(&chars[..head]), String::from_iter(&chars[chars.len() - tail..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_keep_only_their_ends() {
        assert_eq!(email("tian@example.com"), "t***@example.com");
        assert_eq!(email("t@example.com"), "***@example.com");
        assert_eq!(phone("+8613800001234"), "138****1234");
        assert_eq!(phone("+442079460958"), "+44****0958");
        assert_eq!(phone("12345"), "****5");
    }

    #[test]
    fn a_vendors_reply_keeps_its_codes_and_loses_its_addresses() {
        assert_eq!(
            text("550 5.1.1 <li.wei@example.com>: unknown; 手机号13800001234不合法 (45009)"),
            "550 5.1.1 <l***@example.com>: unknown; 手机号138****1234不合法 (45009)"
        );
    }
}
