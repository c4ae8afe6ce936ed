//! Runs a built `belfry` as a process, and drives it as its users would: by its command line, signals and HTTP.

mod api;
pub mod chaos;
mod install;
mod node;
pub mod release;
pub mod school;
mod staff;
mod wait;

pub use api::{Api, email_of, items};
pub use install::{Install, clock_set_back};
pub use node::Node;
pub use staff::Staff;
pub use wait::until;
