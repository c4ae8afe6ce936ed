//! What can be done with a version, from its own page or its template's. Each is offered only to those who may.

use domain::access::Permission;
use domain::id::Code;
use domain::view::template::Impact;
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use super::impact::{find_impact, verdict};
use super::{PATH, edit_path};
use crate::kit::{Button, Confirm, Dialog, Loads, Look, Submission, Toasts, ending, load};
use crate::visit::may;

staff_fn! {
    #[at = "copy-version"]
    async fn copy_version(engine, caller, code: Code, version: u32) -> u32 {
        engine.copy_version(caller, &code, version).await.map(|draft| draft.summary.version)
    }

    #[at = "discard-draft"]
    async fn discard_draft(engine, caller, code: Code, version: u32) -> () {
        engine.discard_draft(caller, &code, version).await
    }

    #[at = "roll-back"]
    async fn roll_back_to(engine, caller, code: Code, version: u32) -> () {
        engine.roll_back(caller, &code, version).await.map(drop)
    }
}

/// Copies a version into a draft, and opens that in the editor.
pub fn new_draft(code: &Code, version: u32, text: String, look: Look, submission: Submission) -> AnyView {
    let (code, navigate) = (code.clone(), use_navigate());
    let on_click = move || {
        let (code, navigate) = (code.clone(), navigate.clone());
        let call = copy_version(code.clone(), version);
        submission.run(call, move |draft| navigate(&edit_path(&code, draft), Default::default()));
    };
    may(Permission::EditContent).then(|| view! { <Button text look submission on_click /> }).into_any()
}

pub fn discard(code: &Code, version: u32, gone: impl Fn() + Clone + Send + Sync + 'static) -> AnyView {
    let (code, navigate, toasts) = (code.clone(), use_navigate(), Toasts::here());
    let confirm = Confirm {
        button: t!("version-discard"),
        question: t!("version-discard-question", version = version),
        consequence: t!("version-discard-consequence"),
    };
    // Not to the template's page, which goes with its only version.
    let done = move || {
        gone();
        toasts.show(t!("version-discarded"));
        navigate(PATH, Default::default());
    };
    may(Permission::EditContent).then(|| confirm.then(move || discard_draft(code.clone(), version), done)).into_any()
}

pub fn roll_back(code: &Code, version: u32) -> AnyView {
    if !may(Permission::SwitchVersions) {
        return ().into_any();
    }
    let (loads, toasts, submission) = (Loads::here(), Toasts::here(), Submission::default());
    let (code, open) = (StoredValue::new(code.clone()), RwSignal::new(false));
    let act = Callback::new(move |()| {
        submission.run(roll_back_to(code.get_value(), version), move |()| {
            open.try_set(false);
            toasts.show(t!("version-now-live", version = version));
            loads.refresh();
        });
    });
    view! {
        <Button text=t!("version-roll-back") on_click=move || open.set(true) />
        <Dialog open title=t!("version-roll-back-question", version = version)>
            <p>{t!("version-roll-back-consequence")}</p>
            {load(move || find_impact(code.get_value(), version), |impact: Impact| verdict(&impact))}
            {ending(open, submission, t!("version-roll-back"), Look::Primary, act)}
        </Dialog>
    }
    .into_any()
}
