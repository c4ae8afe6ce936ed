//! Tasks and their deliveries.

pub mod caps;
pub mod dead_letters;
pub mod deliveries;
pub mod digests;
pub mod files;
pub mod inbox;
pub mod queue;
pub mod subjects;
pub mod tasks;
pub mod usage;
