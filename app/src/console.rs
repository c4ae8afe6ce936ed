//! The staff's console: a table from address to screen, and the frame around it.

mod account;
mod alerts;
mod announcements;
mod audit;
mod brand;
mod calls;
mod dead_letters;
#[cfg(feature = "ssr")]
mod document;
mod editor;
mod embedding;
mod entrance;
mod first_steps;
mod frame;
mod keys;
mod navigation;
mod nodes;
mod not_found;
mod overview;
mod password_link;
mod providers;
mod recipients;
mod scenarios;
mod sending;
mod set_up;
mod settings;
mod sign_in;
mod staff;
mod support;
mod suppressions;
mod tasks;
mod templates;
mod upcoming;
mod webhooks;

#[cfg(feature = "ssr")]
pub use document::document;
use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::hooks::use_location;
use leptos_router::path;
pub use recipients::{IMPORT_ROSTER, PREVIEW_ROSTER};

use crate::kit;
use crate::visit::Visit;

pub const HOME: &str = "/console";
pub const SIGN_IN: &str = "/console/sign-in";
pub const OIDC: &str = "/console/oidc";
pub const SIGN_OUT: &str = "/console/sign-out";
pub const SET_UP: &str = "/console/setup";
pub const PASSWORD_LINK: &str = "/console/password";
pub const TASKS_EXPORT: &str = "/console/tasks.csv";
pub const RECIPIENT_EXPORT: &str = "/console/recipient.json";
pub const LANGUAGE: &str = "/console/language";

/// A plain match, since the router's own tables add a type, and code, for every route.
fn screen(path: &str) -> Option<AnyView> {
    let segments: Vec<&str> = path.strip_prefix(HOME)?.split_terminator('/').skip(1).collect();
    Some(match segments[..] {
        [] | ["tasks"] => tasks::list(),
        ["tasks", id] => tasks::task(id.parse().ok()?),
        ["support"] => support::search(),
        ["explain"] => support::learner(),
        ["object"] => support::object(),
        ["overview"] => overview::screen(),
        ["dead-letters"] => dead_letters::screen(),
        ["calls"] => calls::screen(),
        ["nodes"] => nodes::screen(),
        ["audit"] => audit::screen(),
        ["templates"] => templates::list(),
        ["templates", code] => templates::template(code.parse().ok()?),
        ["templates", code, "versions", number] => templates::version(code.parse().ok()?, number.parse().ok()?),
        ["templates", code, "versions", number, "edit"] => editor::editor(code.parse().ok()?, number.parse().ok()?),
        ["new-template"] => editor::new_template(),
        ["reviews"] => templates::queue(),
        ["scenarios"] => scenarios::list(),
        ["scenarios", code] => scenarios::scenario(code.parse().ok()?),
        ["new-scenario"] => scenarios::new_scenario(),
        ["recipients"] => recipients::list(),
        ["recipients", "one"] => recipients::recipient(),
        ["recipients", "import"] => recipients::import(),
        ["groups"] => recipients::groups(),
        ["announcements"] => announcements::list(),
        ["announcements", "new"] => announcements::compose(),
        ["announcements", id] => announcements::progress(id.parse().ok()?),
        ["upcoming"] => upcoming::screen(),
        ["account"] => account::screen(),
        ["brand"] => brand::screen(),
        ["embedding"] => embedding::screen(),
        ["keys"] => keys::screen(),
        ["alerts"] => alerts::screen(),
        ["providers"] => providers::list(),
        ["providers", name] => providers::existing(name.parse().ok()?),
        ["providers", "new", kind] => providers::new(kind.parse().ok()?),
        ["webhooks"] => webhooks::list(),
        ["webhooks", name] => webhooks::webhook(name.parse().ok()?),
        ["sending"] => sending::screen(),
        ["suppressions"] => suppressions::screen(),
        ["settings"] => settings::screen(),
        ["staff"] => staff::list(),
        ["staff", id] => staff::member(id.parse().ok()?),
        _ => return None,
    })
}

/// Where to go after signing in or changing language: `wanted`, if it is a page of the console.
pub fn way_back(wanted: &str) -> &str {
    let inside = wanted.strip_prefix(HOME).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    if inside && wanted.bytes().all(|byte| byte.is_ascii_graphic()) { wanted } else { HOME }
}

fn page() -> AnyView {
    let path = use_location().pathname;
    if path.get_untracked() == PASSWORD_LINK {
        return password_link::screen();
    }
    let Some(viewer) = Visit::current().viewer.clone() else {
        return if path.get_untracked() == SET_UP { set_up::screen() } else { sign_in::screen() };
    };
    // Keyed by the path, so that one screen never inherits another's elements or state.
    let screen = view! {
        <For each=move || [path.get()] key=String::clone let:path>
            {untrack(|| screen(&path).unwrap_or_else(not_found::screen))}
        </For>
    };
    frame::around(viewer, screen.into_any())
}

pub fn console() -> AnyView {
    leptos_meta::provide_meta_context();
    kit::provide();
    view! {
        <Router>
            <FlatRoutes fallback=|| ()>
                <Route path=path!("/*path") view=page />
            </FlatRoutes>
        </Router>
        <kit::Toaster />
    }
    .into_any()
}

#[cfg(feature = "hydrate")]
pub fn hydrate() {
    leptos::mount::hydrate_body(console);
}
