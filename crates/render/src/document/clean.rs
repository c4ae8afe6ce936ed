//! Gives a document its one normal form, which the source keeps exactly.

use super::{Attributes, Kind, Node};
use crate::text::is_unprintable;

/// Markdown allows nine digits.
const LAST_START: u64 = 99_999_999;

impl Node {
    pub fn cleaned(self) -> Self {
        Self::new(Kind::Doc, blocks(self.content))
    }
}

fn blocks(nodes: Vec<Node>) -> Vec<Node> {
    let mut cleaned: Vec<Node> = Vec::new();
    for run in nodes.chunk_by(|one, next| one.is_inline() && next.is_inline()) {
        let node = if run[0].is_inline() { Node::new(Kind::Paragraph, run.to_vec()) } else { run[0].clone() };
        let Some(block) = block(node) else { continue };
        // Markdown joins two lists that touch.
        match cleaned.last_mut() {
            Some(last) if last.kind == block.kind && matches!(last.kind, Kind::BulletList | Kind::OrderedList) => {
                last.content.extend(block.content);
            }
            _ => cleaned.push(block),
        }
    }
    cleaned
}

fn block(Node { kind, attrs, content, .. }: Node) -> Option<Node> {
    let content = match kind {
        Kind::HorizontalRule => return Some(Node::new(kind, Vec::new())),
        Kind::Blockquote => blocks(content),
        Kind::BulletList | Kind::OrderedList => {
            let items = content.into_iter().map(|item| Node::new(Kind::ListItem, blocks(item.content)));
            items.filter(|item| !item.content.is_empty()).collect()
        }
        Kind::Table => rows(content),
        _ => inlines(content),
    };
    let keeps_its_kind =
        matches!(kind, Kind::Heading | Kind::Blockquote | Kind::BulletList | Kind::OrderedList | Kind::Table);
    let attrs = Attributes {
        level: (kind == Kind::Heading).then(|| attrs.level.unwrap_or(1).clamp(1, 3)),
        start: (kind == Kind::OrderedList).then(|| attrs.start.unwrap_or(1).min(LAST_START)),
        ..Attributes::default()
    };
    (!content.is_empty())
        .then(|| Node { attrs, ..Node::new(if keeps_its_kind { kind } else { Kind::Paragraph }, content) })
}

/// Each cell has one paragraph. A short row is filled up only as far as the widest row, which is cut at a limit.
fn rows(rows: Vec<Node>) -> Vec<Node> {
    const COLUMNS: usize = 30;
    let width = rows.iter().map(|row| row.content.len()).max().unwrap_or_default();
    let cell = |cell: Node| Node::new(Kind::TableCell, vec![Node::new(Kind::Paragraph, inlines(cell.content))]);
    let row = |mut row: Node| {
        let rest = row.content.split_off(row.content.len().min(COLUMNS - 1));
        row.content.push(Node::new(Kind::TableCell, rest));
        row.content.resize(width.min(COLUMNS), Node::default());
        Node::new(Kind::TableRow, row.content.into_iter().map(cell).collect())
    };
    rows.into_iter().filter(|_| width > 0).map(row).collect()
}

fn inlines(nodes: Vec<Node>) -> Vec<Node> {
    let mut line = Vec::new();
    nodes.into_iter().for_each(|node| add(node, &mut line));
    let is_blank =
        |node: &Node| node.kind == Kind::HardBreak || (node.kind == Kind::Text && node.text.trim().is_empty());
    line.truncate(line.iter().rposition(|node| !is_blank(node)).map_or(0, |last| last + 1));
    line.drain(..line.iter().position(|node| !is_blank(node)).unwrap_or_default());
    // An ideographic space stays, because it indents a Chinese paragraph.
    if let Some(first) = line.first_mut() {
        first.text = first.text.trim_start_matches(' ').to_owned();
    }
    if let Some(last) = line.last_mut() {
        last.text.truncate(last.text.trim_end().len());
    }
    line
}

/// A block inside a line becomes a line of its own.
fn add(node: Node, line: &mut Vec<Node>) {
    let Node { kind, attrs, content, text, mut marks } = node;
    marks.retain(|mark| {
        mark.kind > Kind::Link || (mark.kind == Kind::Link && !words(&mark.attrs.href).trim().is_empty())
    });
    marks.sort_by_key(|mark| mark.kind);
    marks.dedup_by_key(|mark| mark.kind);
    let mark = |Node { kind, attrs, .. }| {
        let href = (kind == Kind::Link).then(|| words(&attrs.href).trim().to_owned());
        Node { kind, attrs: Attributes { href, ..Attributes::default() }, ..Node::default() }
    };
    let mut clean = Node { kind, marks: marks.into_iter().map(mark).collect(), ..Node::default() };
    match kind {
        Kind::Text => clean.text = words(&Some(text)),
        Kind::Image => {
            (clean.attrs.src, clean.attrs.alt) = (Some(words(&attrs.src).trim().to_owned()), Some(words(&attrs.alt)));
        }
        Kind::Field => clean.attrs.name = attrs.name,
        Kind::Condition => (clean.attrs.name, clean.marks) = (attrs.name, Vec::new()),
        Kind::HardBreak => clean.marks.clear(),
        _ => {
            line.extend(
                line.last()
                    .is_some_and(|last| last.kind != Kind::HardBreak)
                    .then(|| Node::new(Kind::HardBreak, Vec::new())),
            );
            return content.into_iter().for_each(|child| add(child, line));
        }
    }
    match line.last_mut() {
        _ if kind == Kind::Text && clean.text.is_empty() => {}
        Some(last) if (last.kind, kind) == (Kind::Text, Kind::Text) && last.marks == clean.marks => {
            last.text += &clean.text
        }
        _ => line.push(clean),
    }
}

/// Leaves out the last private-use planes too, because the renderer uses them.
fn words(text: &Option<String>) -> String {
    let chars =
        text.iter().flat_map(|text| text.chars()).map(|c| if c.is_control() && c.is_whitespace() { ' ' } else { c });
    chars.filter(|c| !is_unprintable(*c) && *c < '\u{f0000}').collect()
}
