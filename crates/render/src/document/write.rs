//! Writes a clean document as a template's source.

use super::{JOINER, Kind, Node, from_source};

#[derive(Clone, Copy)]
struct Writer {
    /// Every mark is sure to hold, but the source is harder to read.
    is_exact: bool,
    /// `{{ url }}` in an address is a variable, and not text.
    is_template: bool,
}

/// For a template's author: each block is as plain as it can be without changing.
pub fn to_source(document: &Node) -> String {
    let write = |block: &Node| {
        let plain = Writer { is_exact: false, is_template: true }.block(block);
        let holds = from_source(&plain).is_some_and(|read| read.content == std::slice::from_ref(block));
        if holds { plain } else { Writer { is_exact: true, is_template: true }.block(block) }
    };
    Vec::from_iter(document.content.iter().map(write)).join("\n\n")
}

pub(crate) fn to_exact_source(document: &Node) -> String {
    Writer { is_exact: true, is_template: false }.blocks(&document.content)
}

/// For a field that is not Markdown.
pub(crate) fn to_plain_source(node: &Node) -> String {
    let inner = || node.content.iter().map(to_plain_source);
    match node.kind {
        Kind::Text => node.text.replace('{', "{{ \"{\" }}"),
        Kind::Field => format!("{{{{ {} }}}}", node.name()),
        Kind::HardBreak => "\n".to_owned(),
        Kind::Paragraph | Kind::Heading => inner().collect(),
        _ => Vec::from_iter(inner()).join("\n"),
    }
}

impl Writer {
    fn blocks(self, blocks: &[Node]) -> String {
        Vec::from_iter(blocks.iter().map(|block| self.block(block))).join("\n\n")
    }

    fn block(self, node: &Node) -> String {
        let Node { kind, attrs, content, .. } = node;
        match kind {
            Kind::Heading => format!("{} {}", "#".repeat(attrs.level.unwrap_or(1)), self.line(content, "<br>")),
            Kind::Blockquote => format!("> {}", self.blocks(content).replace('\n', "\n> ")),
            Kind::BulletList | Kind::OrderedList => {
                let item = |(index, item): (u64, &Node)| {
                    let marker = attrs.start.map_or("- ".to_owned(), |start| format!("{}. ", start + index));
                    let indented = self.item(&item.content).replace('\n', &format!("\n{}", " ".repeat(marker.len())));
                    marker + &indented
                };
                Vec::from_iter((0..).zip(content).map(item)).join("\n")
            }
            Kind::HorizontalRule => "___".to_owned(),
            Kind::Table => {
                let cell = |cell: &Node| format!("| {} ", self.line(&cell.content[0].content, "<br>"));
                let mut rows =
                    Vec::from_iter(content.iter().map(|row| String::from_iter(row.content.iter().map(cell)) + "|"));
                rows.insert(1, "| --- ".repeat(content[0].content.len()) + "|");
                rows.join("\n")
            }
            _ => self.line(content, if self.is_exact { "<br>" } else { "\n" }),
        }
    }

    /// A blank line would space out the whole list, so a list below a paragraph gets none if it needs none.
    fn item(self, blocks: &[Node]) -> String {
        let starts_with_words =
            |list: &Node| list.attrs.start.unwrap_or(1) == 1 && list.content[0].content[0].kind == Kind::Paragraph;
        match blocks {
            [
                first @ Node { kind: Kind::Paragraph, .. },
                list @ Node { kind: Kind::BulletList | Kind::OrderedList, .. },
            ] if starts_with_words(list) => {
                format!("{}\n{}", self.block(first), self.block(list))
            }
            _ => self.blocks(blocks),
        }
    }

    fn line(self, nodes: &[Node], line_break: &str) -> String {
        let (mut source, mut open, end) = (String::new(), &[][..], Node::default());
        for node in nodes.iter().chain([&end]) {
            let kept = open.iter().zip(&node.marks).take_while(|(one, other)| one == other).count();
            open[kept..].iter().rev().for_each(|mark| source += &self.mark(mark, false));
            node.marks[kept..].iter().for_each(|mark| source += &self.mark(mark, true));
            open = &node.marks;
            source += &match node.kind {
                // A condition may print nothing, so what follows it may begin a line.
                Kind::Text => escaped(&node.text, source.is_empty() || source.ends_with(['\n', '}'])),
                Kind::HardBreak => line_break.to_owned(),
                Kind::Image => {
                    let alt = escaped(node.attrs.alt.as_deref().unwrap_or_default(), false);
                    format!("![{alt}]({})", self.address(&node.attrs.src))
                }
                Kind::Field => format!("{{{{ {} }}}}", node.name()),
                Kind::Condition => format!("{{% {} %}}", node.name()),
                _ => String::new(),
            };
        }
        source
    }

    fn mark(self, mark: &Node, opens: bool) -> String {
        let signs = match mark.kind {
            Kind::Link if opens => return "[".to_owned(),
            Kind::Link => return format!("]({})", self.address(&mark.attrs.href)),
            Kind::Bold => "**",
            Kind::Italic => "*",
            _ => "~~",
        };
        if self.is_exact { format!("{JOINER}{signs}{JOINER}") } else { signs.to_owned() }
    }

    fn address(self, address: &Option<String>) -> String {
        let (mut source, mut rest) = (String::new(), address.as_deref().unwrap_or_default());
        while let Some(c) = rest.chars().next() {
            let tag = rest.find("}}").filter(|_| self.is_template && rest.starts_with("{{"));
            let (piece, after) = rest.split_at(tag.map_or(c.len_utf8(), |end| end + 2));
            match c {
                _ if tag.is_some() => source += piece,
                ' ' | '{' | '|' | '\\' => source += &format!("&#{};", u32::from(c)),
                '(' | ')' | '<' | '>' | '*' | '~' => source.extend(['\\', c]),
                '&' if after.contains(';') => source += "&amp;",
                _ => source.push(c),
            }
            rest = after;
        }
        source
    }
}

fn escaped(text: &str, may_begin_a_line: bool) -> String {
    let mut source = String::with_capacity(text.len());
    let first_sign = text.find(|c: char| !c.is_ascii_digit() && c != ' ').filter(|_| may_begin_a_line);
    for (at, c) in text.char_indices() {
        let is_last = at + c.len_utf8() == text.len();
        match c {
            // A backslash would not hide the first from the template, nor the last from a table.
            '{' | '\\' => source += &format!("&#{};", u32::from(c)),
            '`' | '*' | '_' | '[' | ']' | '<' | '~' | '|' => source.extend(['\\', c]),
            '&' if is_last || text[at..].contains(';') => source += "&amp;",
            '!' | '#' if is_last => source.extend(['\\', c]),
            '#' | '-' | '+' | '=' | '>' | '.' | ')' | ':' if first_sign == Some(at) => source.extend(['\\', c]),
            _ => source.push(c),
        }
    }
    source
}
