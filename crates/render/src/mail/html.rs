//! Makes an author's HTML safe to send: stylesheets inlined, and nothing left that could run.

use std::collections::HashSet;
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use domain::Phrase;

use super::styles::Styles;
use super::{HTML_BYTES, too_large};
use crate::sandbox::shield;

/// The parser slows with depth, and the inliner recurses. Mail made of nested tables needs about 30.
const DEPTH: usize = 64;
const TAGS: usize = 20_000;
/// Wide enough that the reader's mail client does the wrapping.
const TEXT_WIDTH: usize = 900;
/// Elements that have no end tag, or need none.
const UNENDED: &str = "area base br col colgroup dd dt hr img input li link meta p tbody td tfoot th \
    thead tr wbr";
const ATTRIBUTES: &str = "align bgcolor border cellpadding cellspacing color dir face height role size \
    style valign width";
/// Leaves out `position` and the like, with which content could cover the layout's footer.
const PROPERTIES: &str = "background background-color background-image background-position \
    background-repeat background-size border border-bottom border-bottom-color \
    border-bottom-left-radius border-bottom-right-radius border-bottom-style border-bottom-width \
    border-collapse border-color border-left border-left-color border-left-style border-left-width \
    border-radius border-right border-right-color border-right-style border-right-width \
    border-spacing border-style border-top border-top-color border-top-left-radius \
    border-top-right-radius border-top-style border-top-width border-width box-shadow box-sizing \
    clear color direction display float font font-family font-size font-style font-variant \
    font-weight height letter-spacing line-height list-style list-style-position list-style-type \
    margin margin-bottom margin-left margin-right margin-top max-height max-width min-height \
    min-width opacity overflow overflow-wrap padding padding-bottom padding-left padding-right \
    padding-top table-layout text-align text-decoration text-indent text-transform vertical-align \
    white-space width word-break word-spacing word-wrap";

static FOR_SENDING: LazyLock<Builder> = LazyLock::new(sanitiser);
/// Keeps what a stylesheet selects by.
static FOR_INLINING: LazyLock<Builder> = LazyLock::new(|| {
    let mut sanitiser = sanitiser();
    sanitiser.add_generic_attributes(["class", "id"]);
    sanitiser
});

fn sanitiser() -> Builder<'static> {
    let mut sanitiser = Builder::default();
    sanitiser
        .add_tags(["font", "tfoot"])
        .add_clean_content_tags(["title"])
        .add_generic_attributes(ATTRIBUTES.split(' '))
        .filter_style_properties(PROPERTIES.split(' ').collect())
        .url_schemes(HashSet::from(["http", "https", "mailto", "tel"]))
        .url_relative(UrlRelative::Deny);
    sanitiser
}

/// The HTML and the plain text.
pub fn write(shielded: &str, styles: &Styles) -> Result<(String, String), Phrase> {
    let written = shield::lower_to_entities(shielded);
    check_size(&written)?;
    let balanced = FOR_INLINING.clean(&written).to_string();
    // End tags in comments can hide depth from the first count, but the parser has now dropped them.
    check_size(&balanced)?;
    let css = format!("{}\n{}", styles.html_defaults, stylesheets(&written));
    let inlined =
        css_inline::inline_fragment(&format!("<div>{balanced}</div>"), &css).map_err(|_| Phrase::new("render-css"))?;
    check_size(&inlined)?;
    let html = FOR_SENDING.clean(&inlined).to_string();
    let text = html2text::config::plain_no_decorate()
        .raw_mode(true)
        .link_footnotes(true)
        .no_link_wrapping()
        .allow_width_overflow()
        .string_from_read(html.as_bytes(), TEXT_WIDTH)
        .map_err(|_| too_large())?;
    Ok((html, text))
}

/// The rules of every `<style>`, which the sanitiser drops.
fn stylesheets(html: &str) -> String {
    let lower = html.to_ascii_lowercase();
    let (mut css, mut from) = (String::new(), 0);
    let after = |from: usize, mark: &str| Some(from + lower[from..].find(mark)? + mark.len());
    while let Some(start) = after(from, "<style").and_then(|tag| after(tag, ">")) {
        from = lower[start..].find("</style").map_or(html.len(), |length| start + length);
        css.extend([&html[start..from], "\n"]);
    }
    css
}

fn check_size(html: &str) -> Result<(), Phrase> {
    let mut open: Vec<&str> = Vec::new();
    for (count, tag) in html.split('<').skip(1).enumerate() {
        let name = tag.trim_start_matches('/').split(|c: char| !c.is_ascii_alphanumeric()).next();
        let name = name.unwrap_or_default();
        let is_it = |other: &str| name.eq_ignore_ascii_case(other);
        if tag.starts_with('/') {
            if let Some(index) = open.iter().rposition(|opened| is_it(opened)) {
                open.remove(index);
            }
        } else if !name.is_empty() && !UNENDED.split(' ').any(is_it) {
            open.push(name);
        }
        if open.len() > DEPTH || count > TAGS {
            return Err(too_large());
        }
    }
    if html.len() > HTML_BYTES { Err(too_large()) } else { Ok(()) }
}
