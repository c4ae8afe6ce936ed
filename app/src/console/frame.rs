//! What stays around every screen once somebody has signed in.

use domain::Language;
use domain::view::access::Viewer;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::navigation::navigation;
use super::staff::role_names;
use super::{HOME, LANGUAGE, SIGN_OUT, account, sending};
use crate::kit::{Badge, Icon, Query, Tone};
use crate::words::{language, own_name};

pub fn around(viewer: Viewer, screen: AnyView) -> AnyView {
    let demo = viewer.demo.then(|| view! { <Badge tone=Tone::Warning text=t!("console-demo") /> });
    view! {
        <div class="frame">
            <a class="button skip" href="#screen" rel="external">
                {t!("console-skip")}
            </a>
            <header class="side">
                <div class="row">
                    <a class="logo" href=HOME>
                        {Icon::BELL.view()}
                        "Belfry"
                    </a>
                    {demo}
                </div>
                {navigation()}
                <div class="account">
                    {language_switch()} <form class="viewer" method="post" action=SIGN_OUT>
                        <a href=account::PATH title=t!("account")>
                            <span>{viewer.email}</span>
                            <span class="muted">{role_names(&viewer.roles)}</span>
                        </a>
                        <button
                            class="icon-button"
                            aria-label=t!("console-sign-out")
                            title=t!("console-sign-out")
                        >
                            {Icon::SIGN_OUT.view()}
                        </button>
                    </form>
                </div>
            </header>
            <main id="screen" tabindex="-1">
                {sending::banner()}
                {screen}
            </main>
        </div>
    }
    .into_any()
}

pub fn language_switch() -> AnyView {
    let (path, query) = (use_location().pathname, Query::here());
    let buttons = Language::ALL.iter().map(|&each| {
        let pressed = (each == language()).to_string();
        view! {
            <button name="language" value=each.tag() lang=each.tag() aria-pressed=pressed>
                {own_name(each)}
            </button>
        }
    });
    view! {
        <form class="languages" method="post" action=LANGUAGE>
            <input type="hidden" name="back" value=move || query.read().at(&path.read()) />
            {buttons.collect_view()}
        </form>
    }
    .into_any()
}
