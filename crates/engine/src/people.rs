//! Recipients, their addresses and their groups.

mod changes;
mod groups;
mod import;
mod links;
pub(crate) mod normalise;
mod recipients;
mod suppressions;
pub(crate) mod wechat;
mod wording;

pub(crate) use changes::{Change, describe_changes, group_name, name_of, note_changes, was_in};
pub(crate) use groups::RECIPIENTS_IN_A_CHUNK;
pub use import::OpenRoster;
pub(crate) use links::{NewLink, add_links, guardians_of, learners_of};
pub(crate) use recipients::address_list::{address_id, field_change, remove_everywhere, remove_own, store_address};
pub(crate) use recipients::addresses::{Details, is_same};
pub(crate) use recipients::following::note_following;
pub(crate) use recipients::profile::{Recipient, load_people, load_recipients, lock_recipient, own_recipient};
pub(crate) use recipients::search::recipients_with;
pub(crate) use recipients::upsert::{RecipientRef, Saved, preview_recipients, upsert_from, upsert_recipients};
pub(crate) use recipients::{find_recipient, known_recipient, no_recipient};
pub(crate) use suppressions::{add_bounces, receipt_row, suppression_row};
pub(crate) use wechat::bind_scanned_code;
pub(crate) use wording::Wording;
