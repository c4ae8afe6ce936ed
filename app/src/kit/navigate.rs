use leptos::prelude::*;
use leptos_router::{NavigateOptions, hooks};

/// Like the router's own, but does nothing once the user has left the calling screen, as when an answer comes late.
pub fn use_navigate() -> impl Fn(&str, NavigateOptions) + Clone {
    let (navigate, here, view) = (hooks::use_navigate(), hooks::use_location(), StoredValue::new(()));
    let address = move || (here.pathname.try_get_untracked(), here.search.try_get_untracked());
    let made_at = address();
    move |to, options| {
        // A screen may rebuild a view while its call is pending.
        if !view.is_disposed() || address() == made_at {
            navigate(to, options);
        }
    }
}
