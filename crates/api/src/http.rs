//! What every route shares: connections, bodies, and who is calling.

pub mod bodies;
pub(crate) mod call_log;
pub mod connections;
pub(crate) mod cross_origin;
pub(crate) mod every_request;
pub(crate) mod extract;
pub(crate) mod guard;
mod proxy;
pub mod tls;
pub mod unread_events;
pub mod upload;
