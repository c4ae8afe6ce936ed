//! Writes Markdown as mail-safe HTML, straight from the parser's events.

use domain::Phrase;
use pulldown_cmark::{Alignment, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::styles::Styles;
use super::{Body, HTML_BYTES, escape, escape_lines, links, plain, too_large};
use crate::sandbox::encoding;
use crate::text;

/// A link with a longer label is shown as a normal link, not a button.
const BUTTON_CHARS: usize = 40;
pub const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

pub(super) fn write(markdown: &str, styles: &Styles, is_right_to_left: bool) -> Result<Body, Phrase> {
    let markdown = &prepared(markdown);
    let events = links::add(Parser::new_ext(markdown, OPTIONS));
    let mut writer = Writer {
        styles,
        html: String::with_capacity(markdown.len() + 2048),
        closers: Vec::new(),
        columns: &[],
        column: 0,
        in_head: false,
        is_right_to_left,
        in_image: 0,
    };
    for index in 0..events.len() {
        writer.event(&events, index);
        if writer.html.len() > HTML_BYTES {
            return Err(too_large());
        }
    }
    Ok(Body { html: writer.html, text: plain::write(&events), ..Body::default() })
}

pub fn prepared(markdown: &str) -> String {
    allow_emphasis_beside_signs(&links::protect_addresses(markdown))
}

/// CommonMark ignores `**` between punctuation and a letter, which is common in Chinese because it has no spaces.
/// This inserts an invisible marker between the punctuation and the asterisks.
fn allow_emphasis_beside_signs(markdown: &str) -> String {
    let (mut marked, mut rest) = (String::with_capacity(markdown.len()), markdown);
    while let Some(start) = rest.find(['*', '~']) {
        marked.push_str(&rest[..start]);
        let after_run = rest[start..].trim_start_matches(['*', '~']);
        let run = &rest[start..rest.len() - after_run.len()];
        let [before, after] = [marked.chars().next_back(), after_run.chars().next()].map(|c| c.unwrap_or(' '));
        // A single asterisk beside ASCII is usually multiplication, as in `2*(3+4)*5`.
        let is_letter = |c: char| encoding::is_edge(c) || (c.is_alphanumeric() && (run.len() > 1 || !c.is_ascii()));
        let is_sign = |c: char| !(c.is_alphanumeric() || c.is_whitespace() || c == '\\' || encoding::is_edge(c));
        let mark = |is_needed: bool| if is_needed && run != "~" { encoding::encode("") } else { String::new() };
        marked.extend([&mark(is_sign(before) && is_letter(after)), run, &mark(is_letter(before) && is_sign(after))]);
        rest = after_run;
    }
    marked + rest
}

/// Returns the link's URL, if its scheme is allowed in a mail.
pub fn target(link_type: LinkType, encoded: &str) -> Option<String> {
    let scheme = if link_type == LinkType::Email { "mailto:" } else { "" };
    let address: String = scheme.chars().chain(encoding::decode(encoded)).collect();
    text::web_link(&address).or_else(|| text::link(&address, &["mailto:", "tel:"]))
}

/// Whether any link has a URL that is not allowed. Only the label of such a link is written.
pub fn drops_a_link(markdown: &str) -> bool {
    Parser::new_ext(markdown, OPTIONS).any(|event| match event {
        Event::Start(Tag::Link { link_type, dest_url, .. }) => target(link_type, &dest_url).is_none(),
        _ => false,
    })
}

struct Writer<'a> {
    styles: &'a Styles,
    html: String,
    /// The closing tag of each open element.
    closers: Vec<&'static str>,
    columns: &'a [Alignment],
    column: usize,
    in_head: bool,
    is_right_to_left: bool,
    /// The nesting depth inside an image's alt text, which is an attribute and cannot contain tags.
    in_image: usize,
}

impl<'a> Writer<'a> {
    fn event(&mut self, events: &'a [Event<'a>], index: usize) {
        match &events[index] {
            Event::Start(_) if self.in_image > 0 => self.in_image += 1,
            Event::End(_) if self.in_image > 1 => self.in_image -= 1,
            Event::Text(text) | Event::Code(text) if self.in_image > 0 => {
                escape(&mut self.html, encoding::decode(text));
            }
            Event::End(_) => {
                self.in_image = 0;
                self.html.push_str(self.closers.pop().unwrap_or_default());
            }
            _ if self.in_image > 0 => self.html.push(' '),
            Event::Start(Tag::TableCell) => {
                let closer = self.cell(events.get(index + 1) == Some(&Event::End(TagEnd::TableCell)));
                self.closers.push(closer);
            }
            Event::Start(tag) => {
                let closer = self.start(tag, is_button(events, index));
                self.closers.push(closer);
            }
            // The only way to break a line in a table's cell.
            Event::InlineHtml(tag) if is_break(tag) => self.html.push_str("<br>"),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                escape_lines(&mut self.html, encoding::decode(text));
            }
            Event::Code(code) => {
                self.html.extend([&self.styles.code, ">"]);
                escape_lines(&mut self.html, encoding::decode(code));
                self.html.push_str("</code>");
            }
            Event::SoftBreak | Event::HardBreak => self.html.push_str("<br>\n"),
            Event::Rule => self.html.extend([&self.styles.rule, ">\n"]),
            _ => {}
        }
    }

    fn start(&mut self, tag: &'a Tag<'a>, button: bool) -> &'static str {
        let styles = self.styles;
        let (open, closer): (&str, _) = match tag {
            Tag::Paragraph | Tag::HtmlBlock => (&styles.p, "</p>\n"),
            Tag::Heading { level: HeadingLevel::H1, .. } => (&styles.h1, "</h1>\n"),
            Tag::Heading { level: HeadingLevel::H2, .. } => (&styles.h2, "</h2>\n"),
            Tag::Heading { .. } => (&styles.h3, "</h3>\n"),
            Tag::BlockQuote(_) => (&styles.quote, "</blockquote>\n"),
            Tag::CodeBlock(_) => (&styles.pre, "</pre>\n"),
            Tag::List(None) => (&styles.ul, "</ul>\n"),
            Tag::List(Some(first)) => {
                self.html.extend([&styles.ol, " start=\"", &first.to_string(), "\">"]);
                return "</ol>\n";
            }
            Tag::Item => (&styles.li, "</li>\n"),
            Tag::Table(columns) => {
                self.columns = columns;
                (&styles.table, "</table>\n")
            }
            Tag::TableHead | Tag::TableRow => {
                (self.in_head, self.column) = (*tag == Tag::TableHead, 0);
                ("<tr", "</tr>\n")
            }

            Tag::Emphasis => ("<em", "</em>"),
            Tag::Strong => ("<strong", "</strong>"),
            Tag::Strikethrough => ("<s", "</s>"),
            Tag::Link { link_type, dest_url, .. } => {
                let Some(target) = target(*link_type, dest_url) else { return "" };
                self.html.extend([if button { &styles.button } else { &styles.link }, " href=\""]);
                escape(&mut self.html, target.chars());
                ("\"", "</a>")
            }
            Tag::Image { dest_url, .. } => return self.image(dest_url),
            _ => return "",
        };
        self.html.extend([open, ">"]);
        closer
    }

    /// An empty heading would mean nothing to a screen reader.
    fn cell(&mut self, is_empty: bool) -> &'static str {
        let align = match self.columns.get(self.column) {
            Some(Alignment::Center) => "center",
            Some(Alignment::Right) => "right",
            Some(Alignment::None) if self.is_right_to_left => "right",
            _ => "left",
        };
        self.column += 1;
        let (open, closer) =
            if self.in_head && !is_empty { (&self.styles.th, "</th>") } else { (&self.styles.td, "</td>") };
        self.html.extend([open, " align=\"", align, "\">"]);
        closer
    }

    /// An image that is neither on the web nor one of the message's files is replaced with its alt text.
    fn image(&mut self, encoded: &str) -> &'static str {
        self.in_image = 1;
        let address = String::from_iter(encoding::decode(encoded));
        let Some(source) = text::web_link(&address).or_else(|| text::link(&address, &["cid:"])) else {
            return "";
        };
        self.html.extend([&self.styles.image, " src=\""]);
        escape(&mut self.html, source.chars());
        self.html.push_str("\" alt=\"");
        "\">"
    }
}

pub fn is_break(tag: &str) -> bool {
    ["<br>", "<br/>", "<br />"].iter().any(|spelling| tag.eq_ignore_ascii_case(spelling))
}

/// Whether the event starts a short link that is alone in its paragraph.
pub fn is_button(events: &[Event], index: usize) -> bool {
    let [Event::Start(Tag::Paragraph), Event::Start(Tag::Link { link_type, .. }), rest @ ..] =
        &events[index.saturating_sub(1)..]
    else {
        return false;
    };
    let label = rest.iter().map_while(|event| match event {
        Event::Text(text) => Some(encoding::decode(text).count()),
        _ => None,
    });
    index > 0
        && *link_type != LinkType::Autolink
        && label.clone().sum::<usize>() <= BUTTON_CHARS
        && rest[label.count()..].starts_with(&[Event::End(TagEnd::Link), Event::End(TagEnd::Paragraph)])
}
