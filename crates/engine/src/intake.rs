//! Accepts events, deadlines, announcements and cancellations, and expands their audiences.

mod announcements;
mod cancellations;
mod deadlines;
mod emergencies;
mod events;
mod expander;
pub(crate) mod files;
mod questions;
mod upcoming;

pub(crate) use deadlines::check_offsets;
pub(crate) use deadlines::describe::describe_deadline;
pub(crate) use deadlines::exceptions::ExceptionChange;
pub(crate) use events::accept::store_event;
pub(crate) use events::check::check_rendering;
pub(crate) use events::intake::Intake;
pub(crate) use events::refusals::causes;
pub use events::refused_messages::RefusedMessage;

pub(crate) use announcements::messages_for;
pub(crate) use announcements::preview::Sample;
