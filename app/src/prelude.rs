//! The imports that nearly every screen needs.

pub use leptos::prelude::*;

pub use crate::api::totals::*;
// `Submission` is named explicitly, because Leptos exports that name too.
pub use crate::kit::{Submission, *};
pub use crate::paths::*;
pub use crate::visit::{is_in_use, may, organisation};
pub use crate::words::*;
