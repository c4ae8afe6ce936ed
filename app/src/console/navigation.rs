use domain::access::Permission;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::{HOME, tasks};
use crate::kit::Icon;
use crate::visit::may;

struct Entry {
    path: &'static str,
    name: fn() -> String,
    icon: Icon,
    needs: Permission,
}

/// The first is the screen that the console opens on.
const ENTRIES: &[Entry] =
    &[Entry { path: tasks::PATH, name: || t!("console-tasks"), icon: Icon::HISTORY, needs: Permission::ReadHistory }];

pub fn navigation() -> AnyView {
    let here = use_location().pathname;
    let links = ENTRIES.iter().filter(|entry| may(entry.needs)).map(|entry| {
        let current = move || {
            let here = here.read();
            let here = if *here == HOME { ENTRIES[0].path } else { &here };
            let rest = here.strip_prefix(entry.path)?;
            (rest.is_empty() || rest.starts_with('/')).then_some("page")
        };
        view! {
            <a href=entry.path aria-current=current>
                {entry.icon.view()}
                {(entry.name)()}
            </a>
        }
    });
    view! { <nav aria-label=t!("console-navigation")>{links.collect_view()}</nav> }.into_any()
}
