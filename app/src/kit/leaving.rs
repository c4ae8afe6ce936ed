//! Keeps unsaved changes when the user leaves: waits for a save that is on its way, or else asks for confirmation.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::time::Duration;

use leptos::prelude::*;
use leptos::web_sys::{Element, Event, HtmlElement, MouseEvent};
use wasm_bindgen::prelude::{Closure, JsCast, JsValue};

/// A press waits up to five seconds for a save. After that the user is asked.
const CHECK_EVERY: Duration = Duration::from_millis(100);
const MOST_CHECKS: u32 = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Leaving {
    /// The user is going to another screen of the console.
    Screen,
    /// The user is reloading the page, signing out or going to another site.
    Page,
}

/// The state of the user's changes, if they left now.
#[derive(Clone, Copy, PartialEq)]
pub enum Changes {
    Safe,
    Saving,
    Unsaved,
}

impl Changes {
    /// For a draft that saves itself, and also does so after the user has gone to another screen.
    pub fn of_draft(has_unsaved: bool, is_failing: bool, leaving: Leaving) -> Self {
        match (has_unsaved, is_failing, leaving) {
            (true, true, _) => Self::Unsaved,
            (true, false, Leaving::Page) => Self::Saving,
            _ => Self::Safe,
        }
    }
}

type Check = dyn Fn(Leaving) -> Changes;

thread_local! {
    static CHECKS: RefCell<Vec<Weak<Check>>> = const { RefCell::new(Vec::new()) };
    /// The URL of the screen where the user last typed.
    static EDITED_AT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Registers a check, which is active while the calling view is shown.
pub fn check_before_leaving(check: impl Fn(Leaving) -> Changes + 'static) {
    let check: Rc<Check> = Rc::new(check);
    // The effect owns the check, and is dropped with the view.
    Effect::new(move || {
        CHECKS.with_borrow_mut(|checks| {
            checks.retain(|check| check.strong_count() > 0);
            checks.push(Rc::downgrade(&check));
        });
    });
}

/// For a form that does not save itself.
pub fn ask_before_leaving(is_edited: impl Fn() -> bool + 'static) {
    check_before_leaving(move |_| if is_edited() { Changes::Unsaved } else { Changes::Safe });
}

fn changes(leaving: Leaving) -> Vec<Changes> {
    let checks = CHECKS.with_borrow(|checks| Vec::from_iter(checks.iter().filter_map(Weak::upgrade)));
    checks.iter().map(|check| untrack(|| check(leaving))).collect()
}

fn is_saving(leaving: Leaving) -> bool {
    changes(leaving).contains(&Changes::Saving)
}

fn would_lose_changes(leaving: Leaving) -> bool {
    changes(leaving).iter().any(|changes| *changes != Changes::Safe)
}

fn wants_to_stay() -> bool {
    would_lose_changes(Leaving::Screen) && window().confirm_with_message(&t!("kit-leave-unsaved")) == Ok(false)
}

fn address() -> String {
    let location = window().location();
    location.pathname().unwrap_or_default() + &location.search().unwrap_or_default()
}

pub(super) fn watch() {
    if !cfg!(feature = "hydrate") {
        return;
    }
    listen("input", |_| EDITED_AT.set(address()));
    listen("beforeunload", |event| {
        if would_lose_changes(Leaving::Page) {
            event.prevent_default();
        }
    });
    listen("click", |event| {
        let Some((pressed, leaving)) = leaving_control(&event) else { return };
        // The repeated press is not a trusted event, so it does not wait again.
        if event.is_trusted() && is_saving(leaving) {
            event.prevent_default();
            press_when_saved(pressed, leaving, MOST_CHECKS);
        } else if leaving == Leaving::Screen && wants_to_stay() {
            event.prevent_default();
        }
    });
    // `popstate` fires after the URL has changed, so the old URL is restored.
    listen("popstate", |event| {
        let edited_at = EDITED_AT.with_borrow(String::clone);
        if edited_at != address() && wants_to_stay() {
            event.stop_immediate_propagation();
            _ = window().history().map(|history| history.push_state_with_url(&JsValue::NULL, "", Some(&edited_at)));
        }
    });
}

/// Listens in the capture phase, so that `act` runs before the router's handlers.
fn listen(kind: &str, act: fn(Event)) {
    let listener = Closure::<dyn Fn(Event)>::new(act).into_js_value();
    _ = window().add_event_listener_with_callback_and_bool(kind, listener.unchecked_ref(), true);
}

/// The link or the button that was pressed, if it leaves this screen.
fn leaving_control(event: &Event) -> Option<(HtmlElement, Leaving)> {
    let opens_a_tab =
        event.dyn_ref::<MouseEvent>().is_some_and(|click| click.ctrl_key() || click.meta_key() || click.shift_key());
    let target: Element = event.target()?.dyn_into().ok()?;
    let closest = |selector, leaving| Some((target.closest(selector).ok()??.unchecked_into(), leaving));
    closest("a[href^='/']:not([target], [rel~=external])", Leaving::Screen)
        .filter(|_| !opens_a_tab)
        .or_else(|| closest("form[method=post][action] button", Leaving::Page))
}

fn press_when_saved(pressed: HtmlElement, leaving: Leaving, checks_left: u32) {
    if checks_left > 0 && is_saving(leaving) {
        set_timeout(move || press_when_saved(pressed, leaving, checks_left - 1), CHECK_EVERY);
    } else if pressed.is_connected() {
        pressed.click();
    }
}
