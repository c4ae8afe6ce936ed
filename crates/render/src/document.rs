//! The visual editor's format: ProseMirror's JSON, with only what Markdown can also say.
//!
//! A document is rendered by writing it as a template's source, so there is still one renderer.

mod clean;
mod read;
mod write;

pub use read::from_source;
use serde::{Deserialize, Serialize};
pub use write::to_source;
pub(crate) use write::{to_exact_source, to_plain_source};

/// Prints nothing, but Markdown takes it for a letter. Between two of them, `*` and `~` always make a mark.
const JOINER: &str = "{{ \"\" }}";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub attrs: Attributes,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<Node>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Node>,
}

/// A link that is alone in its paragraph is a button.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    #[default]
    Doc,
    Paragraph,
    Heading,
    Blockquote,
    BulletList,
    OrderedList,
    ListItem,
    HorizontalRule,
    /// Its first row is its head.
    Table,
    TableRow,
    TableCell,
    Text,
    HardBreak,
    Image,
    /// `{{ name }}`
    Field,
    /// `{% name %}`, for `if`, `elif`, `else` and `endif`.
    Condition,
    // The marks, from the outermost.
    Link,
    Bold,
    Italic,
    Strike,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attributes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub href: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub src: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Node {
    pub fn new(kind: Kind, content: Vec<Self>) -> Self {
        Self { kind, content, ..Self::default() }
    }

    /// Returns `None` for JSON that the editor cannot have made. Null is an empty document.
    pub fn read(json: &serde_json::Value) -> Option<Self> {
        Some(Option::<Self>::deserialize(json).ok()?.unwrap_or_default().cleaned())
    }

    /// Visits this node and all below it.
    pub(crate) fn visit(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.content.iter_mut().for_each(|child| child.visit(visit));
    }

    /// Its words on one line, with each field as `say` gives it.
    pub fn words(&self, say: &impl Fn(&str) -> String) -> String {
        let inner = || self.content.iter().map(|child| child.words(say));
        match self.kind {
            Kind::Text => self.text.clone(),
            Kind::Field => say(self.name()),
            Kind::HardBreak => " ".to_owned(),
            Kind::Paragraph | Kind::Heading => inner().collect(),
            _ => Vec::from_iter(inner()).join(" "),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.attrs.name.as_deref().unwrap_or_default()
    }

    fn is_inline(&self) -> bool {
        self.kind >= Kind::Text
    }
}
