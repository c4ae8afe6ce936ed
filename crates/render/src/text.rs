//! Cleans and shortens plain text for a channel.

use unicode_segmentation::UnicodeSegmentation;

/// Text that is within its limit.
pub struct Fitted {
    pub text: String,
    /// The limit, if the text had to be cut to it.
    pub cut_to: Option<usize>,
}

impl From<String> for Fitted {
    fn from(text: String) -> Self {
        Self { text, cut_to: None }
    }
}

/// Control characters, and the bidirectional overrides that can reverse the rest of a line.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202d}' | '\u{202e}')
}

pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    // The ideographic space (U+3000) is kept, because authors use it on purpose.
    let is_gap = |c: char| is_unprintable(c) || matches!(c, ' ' | '\u{2028}' | '\u{2029}');
    for word in text.trim().split(is_gap).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}

/// Removes unprintable characters, and converts every line ending to `\n`.
pub fn printable(text: &str) -> impl Iterator<Item = char> {
    let mut after_return = false;
    text.chars().filter_map(move |c| match (std::mem::replace(&mut after_return, c == '\r'), c) {
        (true, '\n') => None,
        (_, '\r' | '\n') => Some('\n'),
        (_, c) => (c == '\t' || !is_unprintable(c)).then_some(c),
    })
}

pub fn paragraphs(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    kept.extend(printable(text.trim()));
    kept
}

pub fn shorten(text: String, limit: usize) -> Fitted {
    shorten_by(text, limit, "…", |piece| piece.chars().count())
}

/// Cuts between graphemes, so that an accent or a joined emoji is never split.
pub fn shorten_by(text: String, limit: usize, mark: &str, size: fn(&str) -> usize) -> Fitted {
    if size(&text) <= limit {
        return text.into();
    }
    let mut used = size(mark);
    let first_over = text.grapheme_indices(true).find(|(_, grapheme)| {
        used += size(grapheme);
        used > limit
    });
    let kept = &text[..first_over.map_or(text.len(), |(at, _)| at)];
    Fitted { text: format!("{}{mark}", kept.trim_end()), cut_to: Some(limit) }
}

/// Returns the URL if its scheme is `http` or `https`.
pub fn web_link(text: &str) -> Option<String> {
    let link = link(text, &["https://", "http://"])?;
    let host = link.split_once("://")?.1;
    host.starts_with(|c: char| c.is_alphanumeric() || c == '[').then_some(link)
}

/// Like [`web_link`], but also accepts an app's own scheme. A provider sends that only if it allows the scheme.
pub fn app_link(text: &str) -> Option<String> {
    let scheme = text.trim().split_once("://")?.0;
    web_link(text).or_else(|| {
        link(text, &[scheme]).filter(|_| domain::text::is_app_scheme(scheme) && !scheme.starts_with("http"))
    })
}

/// Returns the URL if it starts with one of `beginnings` and has no unprintable characters.
pub fn link(text: &str, beginnings: &[&str]) -> Option<String> {
    let text = text.trim();
    let begins = |with: &&str| text.get(..with.len()).is_some_and(|s| s.eq_ignore_ascii_case(with));
    (beginnings.iter().any(begins) && !text.contains(is_unprintable)).then(|| text.replace(' ', "%20"))
}

/// Converts a byte offset to a line and a column, counted in characters from 1.
pub fn position(text: &str, offset: usize) -> (u32, u32) {
    let before = text.char_indices().take_while(|(at, _)| *at < offset);
    before.fold((1, 1), |(line, column), (_, c)| if c == '\n' { (line + 1, 1) } else { (line, column + 1) })
}
