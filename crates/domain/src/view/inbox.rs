use crate::Language;
use crate::brand::Brand;
use crate::wire::Page;
use crate::wire::inbox::InboxItem;

/// Everything that the learner's inbox page shows.
#[derive(Clone, Debug, PartialEq)]
pub struct InboxPage {
    pub brand: Brand,
    pub name: Option<String>,
    pub language: Language,
    pub zone: jiff::tz::TimeZone,
    pub unread: u64,
    pub items: Page<InboxItem>,
}
