use super::file::File;
use super::question::ItemQuestion;
use super::recipient::Person;
use crate::template::Category;
use crate::{Arrival, PlatformId, TaskId, Time};

request! {
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct InboxFilter {
        /// `true` returns only unread items, and `false` only read items.
        pub unread: Option<bool> = default,
        pub category: Option<Category> = default,
        /// Only the items about this learner, for a guardian.
        pub subject: Option<PlatformId> = default,
        /// `true` returns archived items instead.
        pub archived: bool = default,
        pub limit: Option<u32> = default,
        pub cursor: Option<String> = default,
    }

    pub struct ReadAll {
        /// The `arrival` of the newest item that the learner has seen. Later items stay unread.
        pub up_to: Option<Arrival> = default,
        pub category: Option<Category> = default,
    }
}

string_enum! {
    /// What a learner can do to an item. Archiving also marks it as read, and marking it as unread also unarchives it.
    pub enum Mark { Read, Unread, Archive, Unarchive }
}

answer! {
    /// `title` and `body` are plain text.
    pub struct InboxItem {
        pub id: TaskId,
        pub title: String,
        pub body: String,
        /// The body of a letter, with its formatting. A picture's `src` is `cid:` and the id of one of `attachments`.
#[serde(default, skip_serializing_if = "Option::is_none")]
pub html: Option<String>,
pub link: Option<String>,
        pub category: Category,
        pub created_at: Time,
        pub read_at: Option<Time>,
        pub arrival: Arrival,
        /// For a guardian: the learners whom it is about.
        pub subjects: Vec<Person>,
        pub question: Option<ItemQuestion>,
        pub attachments: Vec<File>,
    }

    pub struct UnreadCount {
        pub count: u64,
    }
}
