//! Reads a template's Markdown as a document, if the document can say all that it says.

use pulldown_cmark::{Alignment, Event, LinkType, Parser, Tag};

use super::{Attributes, JOINER, Kind, Node};
use crate::mail::markdown::{OPTIONS, is_break, prepared};
use crate::sandbox::encoding;

/// While Markdown is parsed, each of the template's tags is one private-use character, counted from here.
const FIRST_TAG: u32 = 0xf_0000;
const MOST_TAGS: usize = 10_000;
const DEPTH: usize = 30;

/// `None` for a source that is too intricate, such as one with a loop, code, or a condition around several blocks.
pub fn from_source(source: &str) -> Option<Node> {
    let (markdown, tags) = without_tags(source)?;
    let document = parse(&markdown, &tags)?;
    // What is rendered has no conditions, and without them the same text may be a heading or a list.
    let is_condition = |c: char| tag_at(c, &tags).is_some_and(|tag| tag.starts_with("{%"));
    let (mut bare, mut is_balanced) = (document.clone(), true);
    bare.visit(&mut |node| {
        let count = |word| {
            node.content.iter().filter(|one| one.kind == Kind::Condition && first_word(one.name()) == word).count()
        };
        is_balanced &= count("if") == count("endif");
        node.content.retain(|child| child.kind != Kind::Condition);
    });
    (is_balanced && parse(&markdown.replace(is_condition, ""), &tags)? == bare.cleaned()).then_some(document)
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

fn inside(tag: &str) -> &str {
    &tag[2..tag.len() - 2]
}

fn tag_at<'a>(c: char, tags: &[&'a str]) -> Option<&'a str> {
    tags.get(u32::from(c).checked_sub(FIRST_TAG)? as usize).copied()
}

fn without_tags(source: &str) -> Option<(String, Vec<&str>)> {
    let (mut markdown, mut tags, mut rest) = (String::new(), Vec::new(), source);
    while let Some(c) = rest.chars().next() {
        let length = match rest.get(..2) {
            Some("{{") => rest[2..].find("}}")? + 4,
            Some("{%") => rest[2..].find("%}")? + 4,
            Some("{#") => return None,
            _ => c.len_utf8(),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        if piece == JOINER {
            markdown += &encoding::encode("");
        } else if c == '{' && length > 1 {
            let words = inside(piece);
            let is_known = piece.starts_with("{{") || ["if", "elif", "else", "endif"].contains(&first_word(words));
            let is_simple =
                !words.starts_with(['-', '+']) && !words.ends_with(['-', '+']) && !words.contains(['{', '\n']);
            markdown.push(
                char::from_u32(FIRST_TAG + tags.len() as u32)
                    .filter(|_| is_known && is_simple && tags.len() < MOST_TAGS)?,
            );
            tags.push(piece);
        } else {
            markdown.push(Some(c).filter(|c| u32::from(*c) < FIRST_TAG)?);
        }
    }
    Some((markdown, tags))
}

fn parse(markdown: &str, tags: &[&str]) -> Option<Node> {
    let (markdown, mut open) = (prepared(markdown), vec![Node::default()]);
    for event in Parser::new_ext(&markdown, OPTIONS) {
        let mut nodes = match event {
            Event::Start(tag) if open.len() < DEPTH => {
                open.push(opened(tag, tags)?);
                continue;
            }
            Event::End(_) => closed(open.pop()?)?,
            Event::Text(text) => pieces(&text, tags),
            Event::InlineHtml(tag) if !is_break(&tag) => return None,
            Event::InlineHtml(_) | Event::SoftBreak | Event::HardBreak => vec![Node::new(Kind::HardBreak, Vec::new())],
            Event::Rule => vec![Node::new(Kind::HorizontalRule, Vec::new())],
            _ => return None,
        };
        open.last_mut()?.content.append(&mut nodes);
    }
    Some(open.pop()?.cleaned())
}

fn opened(tag: Tag<'_>, tags: &[&str]) -> Option<Node> {
    let address = |url: &str| {
        let piece =
            |c| tag_at(c, tags).map_or(Some(c.to_string()), |tag| tag.starts_with("{{").then(|| tag.to_owned()));
        encoding::decode(url).map(piece).collect::<Option<String>>()
    };
    let mut attrs = Attributes::default();
    let kind = match tag {
        Tag::Paragraph => Kind::Paragraph,
        Tag::Heading { level, .. } => {
            attrs.level = Some(level as usize);
            Kind::Heading
        }
        Tag::BlockQuote(_) => Kind::Blockquote,
        Tag::List(None) => Kind::BulletList,
        Tag::List(start) => {
            attrs.start = start;
            Kind::OrderedList
        }
        Tag::Item => Kind::ListItem,
        Tag::Table(columns) if columns.iter().all(|column| *column == Alignment::None) => Kind::Table,
        Tag::TableHead | Tag::TableRow => Kind::TableRow,
        Tag::TableCell => Kind::TableCell,
        Tag::Emphasis => Kind::Italic,
        Tag::Strong => Kind::Bold,
        Tag::Strikethrough => Kind::Strike,
        Tag::Link { link_type: LinkType::Inline, dest_url, title, .. } if title.is_empty() => {
            attrs.href = Some(address(&dest_url)?);
            Kind::Link
        }
        Tag::Image { link_type: LinkType::Inline, dest_url, title, .. } if title.is_empty() => {
            attrs.src = Some(address(&dest_url)?);
            Kind::Image
        }
        _ => return None,
    };
    Some(Node { kind, attrs, ..Node::default() })
}

/// A mark is given to each node inside it.
fn closed(mut node: Node) -> Option<Vec<Node>> {
    if node.kind == Kind::Image {
        let words = std::mem::take(&mut node.content).into_iter();
        node.attrs.alt = Some(words.map(|one| (one.kind == Kind::Text).then_some(one.text)).collect::<Option<_>>()?);
    }
    if node.kind < Kind::Link {
        return Some(vec![node]);
    }
    let mut inner = std::mem::take(&mut node.content);
    inner.iter_mut().for_each(|one| one.marks.push(node.clone()));
    // A condition has no marks, so the mark would end before it and begin again after it.
    inner.iter().all(|one| one.kind != Kind::Condition).then_some(inner)
}

fn pieces(text: &str, tags: &[&str]) -> Vec<Node> {
    let chars = Vec::from_iter(encoding::decode(text));
    let piece = |run: &[char]| match tag_at(run[0], tags) {
        Some(tag) => Node {
            kind: if tag.starts_with("{{") { Kind::Field } else { Kind::Condition },
            attrs: Attributes { name: Some(inside(tag).trim().to_owned()), ..Attributes::default() },
            ..Node::default()
        },
        None => Node { kind: Kind::Text, text: run.iter().collect(), ..Node::default() },
    };
    chars.chunk_by(|one, next| tag_at(*one, tags).or(tag_at(*next, tags)).is_none()).map(piece).collect()
}
