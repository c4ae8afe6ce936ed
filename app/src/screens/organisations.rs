//! The organisations of an install: switching between them, and managing one.

mod form;
mod list;
mod page;

pub use list::list;
pub use page::page;

use crate::prelude::*;

fn page_path(key: &str) -> String {
    format!("{ORGANISATIONS}/{key}")
}

fn status(suspended: bool) -> AnyView {
    let (tone, text) =
        if suspended { (Tone::Warning, t!("organisation-suspended")) } else { (Tone::Good, t!("organisation-active")) };
    view! { <Badge tone text /> }.into_any()
}
