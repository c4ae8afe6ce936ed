//! Ids, times, errors and request parsing.

#[macro_use]
mod macros;
mod access;
mod channel;
mod id;
pub mod limits;
pub mod locale;
pub mod mask;
pub mod phrase;
pub mod problem;
mod request;
pub mod secret;
pub mod text;
pub mod time;

pub use access::*;
pub use channel::{AddressKind, Channel};
pub use id::*;
pub use request::*;
