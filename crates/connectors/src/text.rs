//! Turns a source's text into names, keys and fields.

use domain::wire::connector::ConnectorSettings;
use domain::{Patch, PlatformId, limits};
use sha2::{Digest, Sha256};

const BODY_CHARS: usize = 4_000;
const HASH_BYTES: usize = 8;

/// One line that is short enough for a name.
pub fn name(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    cut(&Vec::from_iter(words).join(" "), limits::NAME_CHARS)
}

/// Moodle escapes names as HTML.
pub fn html_name(html: &str) -> String {
    if html.contains(['&', '<']) { name(&html_body(html)) } else { name(html) }
}

pub fn html_body(html: &str) -> String {
    let text = html2text::config::plain_no_decorate().use_doc_css().raw_mode(true).allow_width_overflow();
    cut(text.string_from_read(html.as_bytes(), 2 * BODY_CHARS).unwrap_or_default().trim(), BODY_CHARS)
}

fn cut(text: &str, chars: usize) -> String {
    match text.chars().nth(chars) {
        Some(_) => text.chars().take(chars - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// Adds the prefix. A text that is still no valid id, such as a very long one, ends in its hash instead.
pub fn key(settings: &ConnectorSettings, text: &str) -> PlatformId {
    let whole = format!("{}{text}", settings.prefix.as_deref().unwrap_or_default());
    whole.parse().unwrap_or_else(|_| {
        let start = whole.chars().filter(|c| !c.is_control()).take(limits::NAME_CHARS - 2 * HASH_BYTES - 1);
        let short = format!("{}-{}", String::from_iter(start), hex::encode(&Sha256::digest(&whole)[..HASH_BYTES]));
        short.parse().expect("it is short and on one line")
    })
}

pub fn kind(biz_type: &'static str) -> PlatformId {
    biz_type.parse().expect("it is a valid id")
}

/// `None` is a field that the source does not show.
pub fn field(text: Option<&str>) -> Patch<String> {
    match text.map(str::trim) {
        None => Patch::Keep,
        Some("") => Patch::Clear,
        Some(text) => Patch::Set(text.to_owned()),
    }
}

/// Anything but an IANA name, such as Moodle's `99`, means the organisation's zone.
pub fn zone(text: Option<&str>) -> Patch<String> {
    field(text.map(|name| if jiff::tz::TimeZone::get(name).is_ok() { name } else { "" }))
}

/// Both platforms add suffixes for variants of a language, as in `zh_cn_wp` and `en-GB-x-ukhe`.
pub fn locale(text: Option<&str>) -> Patch<domain::Locale> {
    let Some(text) = text else { return Patch::Keep };
    let tag = |parts| Vec::from_iter(text.split(['_', '-']).take(parts)).join("-").parse().ok();
    tag(2).or_else(|| tag(1)).into()
}
