use leptos::prelude::*;

use super::{Submission, browser};
use crate::paths::in_organisation;
use crate::visit::organisation;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Look {
    #[default]
    Plain,
    /// The main action of a screen or dialog.
    Primary,
    Quiet,
    Danger,
    /// The main action, when it alarms many people.
    Alarm,
}

impl Look {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "button",
            Self::Primary => "button primary",
            Self::Quiet => "button quiet",
            Self::Danger => "button danger",
            Self::Alarm => "button alarm",
        }
    }
}

/// Disabled until hydration, because clicks are not handled before then.
#[component]
pub fn Button(
    #[prop(into)] text: String,
    #[prop(into)] on_click: Callback<()>,
    #[prop(optional)] look: Look,
    /// The button shows as busy while this submission is pending.
    #[prop(optional)]
    submission: Option<Submission>,
) -> AnyView {
    button("button", text, look, submission, Some(on_click))
}

/// Submits the enclosing [`Form`](super::Form). Disabled until hydration, which also stops Enter from submitting.
#[component]
pub fn SubmitButton(#[prop(into)] text: String, #[prop(default = Look::Primary)] look: Look) -> AnyView {
    button("submit", text, look, use_context(), None)
}

#[component]
pub fn LinkButton(#[prop(into)] text: String, #[prop(into)] href: String, #[prop(optional)] look: Look) -> AnyView {
    view! {
        <a class=look.class() href=href>
            {text}
        </a>
    }
    .into_any()
}

/// Downloads a file without leaving the page.
#[component]
pub fn DownloadButton(#[prop(into)] text: String, #[prop(into)] href: Signal<String>) -> AnyView {
    view! {
        <a class="button" href=move || own_address(&href.read()) rel="external" download>
            {text}
        </a>
    }
    .into_any()
}

/// Another tab may have moved the cookie to another organisation.
pub(super) fn own_address(address: &str) -> String {
    let place = organisation();
    if place.is_alone { address.to_owned() } else { in_organisation(&place.key, address) }
}

fn button(
    kind: &'static str,
    text: String,
    look: Look,
    submission: Option<Submission>,
    on_click: Option<Callback<()>>,
) -> AnyView {
    let hydrated = browser::hydrated();
    // A busy button stays enabled, or it would lose the keyboard's focus.
    let busy = move || submission.is_some_and(Submission::pending).then_some("true");
    let click = move |_| {
        if let Some(on_click) = on_click {
            on_click.run(());
        }
    };
    view! {
        <button
            type=kind
            class=look.class()
            disabled=move || !hydrated.get()
            aria-busy=busy
            on:click=click
        >
            {text}
        </button>
    }
    .into_any()
}
