//! Normalises and classifies the text that people type, paste and search for.

use icu_properties::props::{BidiClass, DefaultIgnorableCodePoint, Script};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_normalization::UnicodeNormalization;

/// Text that is copied from a web page or from a phone's contacts often has such characters.
pub fn is_invisible(c: char) -> bool {
    c == '\0' || (!c.is_ascii() && CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c))
}

/// For ids and addresses: removes invisible characters, and turns full-width characters into ASCII.
pub fn clean(text: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ => c,
    };
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
        .chars()
        .filter(|c| !is_invisible(*c))
        .map(narrow)
        .collect()
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A name without case, accents, spaces, apostrophes or middle dots. It is stored, so a change here needs a migration.
pub fn search_key(name: &str) -> String {
    let is_accent = |c: char| ('\u{300}'..='\u{36f}').contains(&c);
    // Upper case first, so that `ß` is `ss`, and the Turkish `ı` is `i`.
    let letters = name.nfkd().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    letters.filter(|&c| !(c.is_whitespace() || is_accent(c) || is_invisible(c) || "'’·•・".contains(c))).nfc().collect()
}

/// Chinese, Japanese and Korean put the family name first, with no space.
pub fn full_name(given: &str, family: &str) -> String {
    let is_east_asian = |name: &str| {
        let script = name.chars().next().map(|c| CodePointMapData::<Script>::new().get(c));
        matches!(script, Some(Script::Han | Script::Hangul | Script::Hiragana | Script::Katakana))
    };
    if is_east_asian(given) && is_east_asian(family) {
        format!("{family}{given}")
    } else {
        format!("{given} {family}").trim().to_owned()
    }
}

/// Whether most letters are right-to-left. The first letter is not enough: it may belong to a name or a code.
pub fn is_right_to_left(text: &str) -> bool {
    let weight = |c: char| match CodePointMapData::<BidiClass>::new().get(c) {
        BidiClass::RightToLeft | BidiClass::ArabicLetter => 1,
        BidiClass::LeftToRight => -1,
        _ => 0,
    };
    !text.is_ascii()
        && text.split_whitespace().filter(|word| !word.contains("://")).flat_map(str::chars).map(weight).sum::<i64>()
            > 0
}

/// Whether a mail server's reply says that the mailbox is full.
pub fn says_mailbox_is_full(reply: &str) -> bool {
    let reply = reply.to_lowercase();
    let phrases = [" 5.2.2", " 4.2.2", "mailbox full", "mailbox is full", "over quota", "out of storage"];
    phrases.iter().any(|phrase| reply.contains(phrase))
}

/// Whether a link may have this scheme, if it opens an app. Those that a browser would run or read itself may not.
pub fn is_app_scheme(scheme: &str) -> bool {
    scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+.-".contains(c))
        && !["javascript", "vbscript", "data", "file", "blob", "about", "content", "intent"]
            .iter()
            .any(|refused| scheme.eq_ignore_ascii_case(refused))
}
