use crate::Time;
use crate::id::TaskId;
use crate::template::Category;

request! {
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct InboxFilter {
        /// `true` gives only unread items, and `false` only read ones.
        pub unread: Option<bool> = default,
        pub limit: Option<u32> = default,
        pub cursor: Option<String> = default,
    }
}

answer! {
    /// `title` and `body` are plain text.
    pub struct InboxItem {
        pub id: TaskId,
        pub title: String,
        pub body: String,
        pub link: Option<String>,
        pub category: Category,
        pub created_at: Time,
        pub read_at: Option<Time>,
    }

    pub struct UnreadCount {
        pub count: u64,
    }
}
