//! Recipients and their groups.

pub mod calendar_feeds;
pub mod groups;
pub mod guardians;
pub mod new_members;
pub mod notes;
pub mod recipients;
pub mod suppressions;
pub mod wechat_codes;
