//! A learner's own inbox, preferences and addresses.

mod answers;
mod calendar_feed;
mod devices;
mod inbox;
mod item_link;
mod keypad;
mod preferences;
mod reach;
mod sign_in;

pub use inbox::streams::InboxStream;
pub(crate) use inbox::streams::Streams;
