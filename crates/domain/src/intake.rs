//! When reminders are due.

pub mod deadline;

pub mod repeat;
