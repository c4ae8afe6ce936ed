//! One adapter per provider. An adapter speaks a vendor's protocol and classifies the reply; it knows
//! no database, and never decides about retries.

mod adapter;
mod reply;
mod setting;
mod smtp;
mod tls;

pub use adapter::{Adapter, Outgoing};
pub use reply::Reply;
