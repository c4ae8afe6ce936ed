//! Browser-only functions. Call them from effects and event handlers, or after [`hydrated`] becomes true.

use crate::paths::{HOME, ORGANISATION_COOKIE};
use std::time::Duration;

use leptos::prelude::*;
use leptos::web_sys::js_sys::{Array, Intl, Object, Reflect};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

#[derive(Clone, Copy)]
struct Hydrated(ReadSignal<bool>);

pub(super) fn watch_hydration() {
    let (hydrated, set_hydrated) = signal(false);
    provide_context(Hydrated(hydrated));
    Effect::new(move || {
        set_hydrated.set(true);
        if let Some(body) = document().body() {
            _ = body.set_attribute("data-hydrated", "");
        }
    });
}

/// False on the server and during hydration, so that the server and the browser render the same HTML.
pub fn hydrated() -> ReadSignal<bool> {
    expect_context::<Hydrated>().0
}

/// Calls `act` periodically while the calling screen is open and its browser tab is visible.
pub(super) fn every(period: Duration, act: impl Fn() + Copy + 'static) {
    Effect::new(move || {
        let tick = move || {
            if !document().hidden() {
                act();
            }
        };
        if let Ok(timer) = set_interval_with_handle(tick, period) {
            on_cleanup(move || timer.clear());
        }
    });
}

pub fn time_zone() -> Option<String> {
    let options = Intl::DateTimeFormat::new(&Array::new(), &Object::new()).resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}

/// Does a full page load. Navigating with the router would keep the current viewer and language.
pub fn open(address: &str) {
    _ = window().location().assign(address);
}

/// Keeps the cookie on this page's organisation while its tab is in use, so that a reload or a new tab stays in it.
///
/// The address names it too, because another organisation may have a learner with the same id.
pub fn remember_organisation(key: String) {
    let (here, own) = (leptos_router::hooks::use_location(), key.clone());
    Effect::new(move || {
        let address = crate::paths::in_organisation(&own, &format!("{}?{}", here.pathname.read(), here.search.read()));
        // The router changes the address after it has changed the location.
        request_animation_frame(move || {
            _ = window().history().and_then(|all| all.replace_state_with_url(&all.state()?, "", Some(&address)));
        });
    });
    let remember = move || {
        let cookie = format!("{ORGANISATION_COOKIE}={key}; path={HOME}; max-age=31536000; samesite=lax");
        _ = Reflect::set(&document(), &"cookie".into(), &cookie.into());
    };
    Effect::new(move || {
        let (on_focus, on_leaving) = (remember.clone(), remember.clone());
        window_event_listener(leptos::ev::focus, move |_| on_focus());
        window_event_listener(leptos::ev::beforeunload, move |_| on_leaving());
    });
}

/// An id that no other tab has.
pub fn random_key() -> domain::Code {
    let part = || (leptos::web_sys::js_sys::Math::random() * 1e15) as u64;
    format!("k{:x}{:x}", part(), part()).parse().unwrap_or_default()
}

const SIGNED_OUT: &str = "belfry-signed-out";

// These functions throw if storage is disabled.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = localStorage, js_name = setItem)]
    fn tell_other_tabs(key: &str, value: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(catch, js_namespace = sessionStorage, js_name = clear)]
    fn forget_drafts() -> Result<(), JsValue>;
}

/// Call it once the user has signed out, so that no tab keeps anything of theirs.
pub fn announce_sign_out() {
    _ = (forget_drafts(), tell_other_tabs(SIGNED_OUT, &random_key()));
}

pub fn follow_sign_out() {
    let leave = |event: leptos::ev::Event| {
        if Reflect::get(&event, &"key".into()).is_ok_and(|key| key == SIGNED_OUT) {
            _ = forget_drafts();
            open(HOME);
        }
    };
    Effect::new(move || _ = window_event_listener_untyped("storage", leave));
}
