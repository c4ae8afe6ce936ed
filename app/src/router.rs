//! The staff console: maps each URL to a screen, and adds the shared layout.

#[cfg(feature = "ssr")]
mod document;
mod frame;
mod navigation;

#[cfg(feature = "ssr")]
pub use document::document;
use domain::Permission;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::hooks::use_location;
use leptos_router::path;

use crate::kit;
use crate::prelude::*;
use crate::screens::{
    account, alerts, announcements, audit, brand, calls, connections, dead_letters, embedding, emergencies, keys,
    nodes, organisations, overview, password_link, providers, recipients, scenarios, sending, set_up, settings,
    sign_in, staff, support, suppressions, tasks, templates, upcoming, webhooks,
};
use crate::shared::not_found::not_found;
use crate::visit::Visit;

/// Uses a plain `match`, because Leptos's route tables generate a type and extra code for every route.
fn screen(path: &str) -> Option<AnyView> {
    let segments: Vec<&str> = path.strip_prefix(HOME)?.split_terminator('/').skip(1).collect();
    Some(match segments[..] {
        [] if !may(Permission::ReadHistory) && may(Permission::Teach) => announcements::list(),
        [] if !may(Permission::ReadHistory) && may(Permission::SendEmergencies) => emergencies::send(),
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
        ["templates", code, "versions", number, "edit"] => templates::editor(code.parse().ok()?, number.parse().ok()?),
        ["new-template"] => templates::new_template(),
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
        ["emergency"] => emergencies::send(),
        ["emergency", id] => emergencies::board(id.parse().ok()?),
        ["drill"] => emergencies::drill(),
        ["upcoming"] => upcoming::screen(),
        ["organisations"] => organisations::list(),
        ["organisations", key] => organisations::page(key.parse().ok()?),
        ["account"] => account::screen(),
        ["brand"] => brand::screen(),
        ["embedding"] => embedding::screen(),
        ["keys"] => keys::screen(),
        ["alerts"] => alerts::screen(),
        ["providers"] => providers::list(),
        ["providers", name] => providers::existing(name.parse().ok()?),
        ["providers", "new", kind] => providers::new(kind.to_string()),
        ["connections"] => connections::list(),
        ["connections", name] => connections::connection(name.parse().ok()?),
        ["connections", name, "settings"] => connections::settings(name.parse().ok()?),
        ["connections", "new", kind] => connections::new(kind.parse().ok()?),
        ["webhooks"] => webhooks::list(),
        ["webhooks", name] => webhooks::webhook(name.parse().ok()?),
        ["sending"] => sending::screen(),
        ["suppressions"] => suppressions::screen(),
        ["settings"] => settings::screen(),
        ["staff"] => staff::list(),
        ["staff", "found"] => staff::found(),
        ["staff", id] => staff::member(id.parse().ok()?),
        _ => return None,
    })
}

fn page() -> AnyView {
    let path = use_location().pathname;
    if path.get_untracked() == PASSWORD_LINK {
        return password_link::screen();
    }
    let Some(viewer) = Visit::current().viewer.clone() else {
        return match path.get_untracked().as_str() {
            SET_UP => set_up::screen(),
            FORGOT_PASSWORD => sign_in::forgot_password(),
            _ => sign_in::screen(),
        };
    };
    if viewer.can_switch {
        browser::remember_organisation(viewer.place.key.to_string());
    }
    // Keyed by path, so that a screen never reuses the previous screen's elements or state.
    let screen = view! {
        <For each=move || [path.get()] key=String::clone let:path>
            {untrack(|| screen(&path).unwrap_or_else(not_found))}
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
