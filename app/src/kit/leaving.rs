//! Keeps unsaved changes when the user leaves: waits for a save that is on its way, or else asks for confirmation.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::thread::LocalKey;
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

type Check = dyn Fn(Leaving) -> bool;
type Checks = RefCell<Vec<Weak<Check>>>;

thread_local! {
    static WOULD_LOSE_WORK: Checks = const { RefCell::new(Vec::new()) };
    static IS_SAVING: Checks = const { RefCell::new(Vec::new()) };
    /// The URL of the screen where the user last typed.
    static EDITED_AT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Registers a check for unsaved changes, which is active while the calling view is shown.
pub fn ask_before_leaving(would_lose_work: impl Fn(Leaving) -> bool + 'static) {
    register(&WOULD_LOSE_WORK, Rc::new(would_lose_work));
}

/// Delays a press that leaves the screen while `is_saving` holds.
pub fn wait_before_leaving(is_saving: impl Fn(Leaving) -> bool + 'static) {
    register(&IS_SAVING, Rc::new(is_saving));
}

fn register(checks: &'static LocalKey<Checks>, check: Rc<Check>) {
    // The effect owns the check, and is dropped with the view.
    Effect::new(move || {
        checks.with_borrow_mut(|checks| {
            checks.retain(|check| check.strong_count() > 0);
            checks.push(Rc::downgrade(&check));
        });
    });
}

fn any(checks: &'static LocalKey<Checks>, leaving: Leaving) -> bool {
    checks.with_borrow(|checks| checks.iter().filter_map(Weak::upgrade).any(|check| untrack(|| check(leaving))))
}

fn wants_to_stay() -> bool {
    any(&WOULD_LOSE_WORK, Leaving::Screen) && window().confirm_with_message(&t!("kit-leave-unsaved")) == Ok(false)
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
        if any(&WOULD_LOSE_WORK, Leaving::Page) {
            event.prevent_default();
        }
    });
    listen("click", |event| {
        let Some((pressed, leaving)) = way_out(&event) else { return };
        // The repeated press is not a trusted event, so it does not wait again.
        if event.is_trusted() && any(&IS_SAVING, leaving) {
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
fn way_out(event: &Event) -> Option<(HtmlElement, Leaving)> {
    let opens_a_tab =
        event.dyn_ref::<MouseEvent>().is_some_and(|click| click.ctrl_key() || click.meta_key() || click.shift_key());
    let target: Element = event.target()?.dyn_into().ok()?;
    let closest = |selector, leaving| Some((target.closest(selector).ok()??.unchecked_into(), leaving));
    closest("a[href^='/']:not([target], [rel~=external])", Leaving::Screen)
        .filter(|_| !opens_a_tab)
        .or_else(|| closest("form[method=post][action] button", Leaving::Page))
}

fn press_when_saved(pressed: HtmlElement, leaving: Leaving, checks_left: u32) {
    if checks_left > 0 && any(&IS_SAVING, leaving) {
        set_timeout(move || press_when_saved(pressed, leaving, checks_left - 1), CHECK_EVERY);
    } else if pressed.is_connected() {
        pressed.click();
    }
}
