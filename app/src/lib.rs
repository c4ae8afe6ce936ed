//! Belfry's screens: the console, which hydrates, and the learner's pages, which do not.
#![recursion_limit = "256"]

#[macro_use]
pub mod words;
#[macro_use]
pub mod api;

pub mod console;
pub mod kit;
#[cfg(feature = "ssr")]
pub mod learner;
pub mod visit;
