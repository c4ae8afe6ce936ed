//! Renders a template version and its variables into the message for one recipient on one channel.
//!
//! Rendering is a pure function: it reads no clock and does no I/O. A variable's value is always
//! text, never markup, and never appears in an error.

mod built_in;
mod check;
pub mod document;
mod field;
mod letter;
mod mail;
mod sandbox;
mod sms;
mod template;
mod text;
mod variables;
mod wechat;

pub use built_in::{
    BuiltIn, DEADLINE_CANCELLED, DEADLINE_MOVED, DEADLINE_OVERDUE, EMERGENCY, built_in, built_in_notices,
};
pub use check::check;
use domain::message::Message;
use domain::template::{Finding, Severity};
use domain::{Locale, Phrase};
pub use letter::{ANNOUNCEMENT, LetterTemplate, column_variable, letter_title, letter_titles};
pub use mail::{Layout, digest_entry, page_theme, text_as_html};
pub use sms::{SmsEncoding, SmsParts, sms_parts};
pub use template::Template;
pub use variables::Variables;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub locale: &'a Locale,
    pub zone: &'a jiff::tz::TimeZone,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub shared: &'a Variables,
    /// Overrides `shared`.
    pub personal: Option<&'a Variables>,
    pub reader: Reader<'a>,
    pub about: About<'a>,
    pub layout: &'a Layout,
    /// Linked from a mail's footer.
    pub unsubscribe_url: Option<&'a str>,
    /// For staff: each secret variable is replaced with `domain::mask::HIDDEN`.
    pub hide_secrets: bool,
}

#[derive(Clone, Copy, Default)]
pub struct About<'a> {
    /// The id and the name of the learner whom it is about, if that is not the reader.
    pub learner: Option<(&'a str, Option<&'a str>)>,
    /// The link to this one message.
    pub item_url: &'a str,
    /// It asks a question, so a mail or an SMS that lacks the link gets it at its end.
    pub asks: bool,
    /// It has files, so a message that cannot carry them leads to its page.
    pub has_files: bool,
    /// The name and the URL of each file that a mail links to, in place of attaching it.
    pub linked_files: &'a [(String, String)],
}

impl About<'_> {
    /// Whether the reader needs the message's own page.
    fn needs_page(&self) -> bool {
        self.asks || self.has_files
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    pub message: Message,
    /// Something was cut to fit the channel.
    pub shortened: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RenderError {
    /// An RFC 6901 pointer into the source.
    pub pointer: String,
    /// The line and the column in that field, counted from 1.
    pub position: Option<(u32, u32)>,
    /// Never contains a variable's value.
    pub detail: Phrase,
}

impl From<RenderError> for Finding {
    fn from(RenderError { pointer, position, detail }: RenderError) -> Self {
        Self { severity: Severity::Error, pointer, position, detail }
    }
}

/// Stands for `item.url` where no message exists yet.
pub const EXAMPLE_ITEM_URL: &str = "https://notify.example.com/m/000000000000000000000000";
