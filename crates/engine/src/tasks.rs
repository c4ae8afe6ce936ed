//! Turns an event and its recipients into tasks.

mod caps;
mod crowd;
mod fan_out;
mod plan;
mod situation;
mod target;
pub(crate) mod unique_key;

pub(crate) use crowd::{Memberships, RECIPIENTS_IN_A_CHUNK};
pub(crate) use plan::Planner;
pub(crate) use situation::{Envelope, Situation};
pub(crate) use target::{Personal, Target, is_erased};

use crate::events::PinnedEvent;

/// Some of an event's recipients, each of them once.
pub(crate) struct Audience<'a> {
    pub event: &'a PinnedEvent,
    /// The number of the first target's task.
    pub first_number: u32,
    pub targets: Vec<Target>,
    /// This is the event's only recipient, so a cap may refuse the whole event.
    pub alone: bool,
}
