//! The staff console: maps each URL to a screen, and adds the shared layout.

#[cfg(feature = "ssr")]
mod document;
mod frame;
mod navigation;
mod parts;

#[cfg(feature = "ssr")]
pub use document::document;
use domain::Permission;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::hooks::use_location;
use leptos_router::path;

use crate::kit;
use crate::prelude::*;
use crate::screens::{emergencies, home, password_link, search, set_up, sign_in};
use crate::visit::Visit;

fn screen(path: String) -> AnyView {
    match parts::segments(&path)[..] {
        [] if may(Permission::ReadHistory) || may(Permission::Teach) => home::screen(),
        // An emergency does not wait for a download.
        [] | ["emergency"] => emergencies::send(),
        ["search"] => search::screen(navigation::screens),
        _ => parts::screen(path),
    }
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
            {untrack(|| screen(path))}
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
    _ = any_spawner::Executor::init_wasm_bindgen();
    leptos::task::spawn_local(async {
        let path = location().pathname().unwrap_or_default();
        parts::download(&parts::segments(&path)).await.expect("the first screen's part is downloaded");
        leptos::mount::hydrate_body(console);
    });
}
