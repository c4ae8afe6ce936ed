//! The layout around every screen for a signed-in user.

use domain::Permission;
use domain::view::access::Viewer;

use super::navigation::navigation;
use crate::prelude::*;
use crate::screens::sending::banner;
use crate::shared::descriptions::role_names;
use crate::shared::language::language_switch;

pub fn around(viewer: Viewer, screen: AnyView) -> AnyView {
    let demo = viewer.demo.then(|| view! { <Badge tone=Tone::Warning text=t!("console-demo") /> });
    let suspended = viewer
        .place
        .suspended
        .then(|| view! { <Note tone=Tone::Warning><p>{t!("organisation-is-suspended")}</p></Note> });
    let switcher = switcher(&viewer);
    browser::follow_sign_out();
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
                {switcher}
                {navigation()}
                <div class="account">
                    {language_switch()} <form class="viewer" method="post" action=SIGN_OUT>
                        <a href=ACCOUNT title=t!("account")>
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
                {suspended}
                {may(Permission::ReadHistory).then(banner)}
                {screen}
            </main>
        </div>
    }
    .into_any()
}

/// Says in which organisation the viewer works, and leads to the others.
fn switcher(viewer: &Viewer) -> Option<AnyView> {
    let name = view! { {Icon::BUILDING.view()} <strong>{viewer.place.name.clone()}</strong> };
    (!viewer.place.is_alone).then(|| match viewer.can_switch {
        true => view! { <a class="switcher" href=ORGANISATIONS title=t!("organisations-switch")>{name} {Icon::SWITCH.view()}</a> }.into_any(),
        false => view! { <p class="switcher">{name}</p> }.into_any(),
    })
}
