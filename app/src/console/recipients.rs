//! Learners and their groups.

mod form;
mod group;
mod groups;
mod import;
mod list;
mod mapping;
mod recipient;

use domain::wire::group::Group;
use domain::wire::recipient::Recipient;
pub use groups::groups;
pub use import::{IMPORT_ROSTER, PREVIEW_ROSTER, import};
pub use list::list;
pub use recipient::{erase_recipient, recipient};

use crate::kit::Query;

pub const PATH: &str = "/console/recipients";
pub const GROUPS: &str = "/console/groups";
const IMPORT: &str = "/console/recipients/import";

/// An id may hold any character, so it goes in the query.
fn path(id: &str) -> String {
    Query::default().with("id", id).at("/console/recipients/one")
}

fn group_path(key: &str) -> String {
    Query::default().with("group", key).at(PATH)
}

fn title(recipient: &Recipient) -> String {
    recipient.name.clone().unwrap_or_else(|| recipient.id.to_string())
}

fn group_title(group: &Group) -> String {
    group.name.clone().unwrap_or_else(|| group.key.to_string())
}
