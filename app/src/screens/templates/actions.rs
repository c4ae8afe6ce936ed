//! The actions on a version, for its page and its template's page. Each is shown only to users with the permission.

use domain::view::template::{Impact, Waiting};
use domain::wire::template::VersionSummary;
use domain::{Code, Permission};

use super::impact::verdict;
use crate::prelude::*;
use crate::visit::Visit;

staff_action! {
    #[at = "copy-version"]
    async fn copy_version(engine, caller, code: Code, version: u32) -> u32 {
        engine.copy_version(caller, &code, version).await.map(|draft| draft.summary.version)
    }

    #[at = "combine-with-live"]
    async fn combine_with_live(engine, caller, code: Code, version: u32) -> u32 {
        engine.combine_with_live(caller, &code, version).await.map(|draft| draft.summary.version)
    }
}

staff_fn! {
    #[at = "version-summary"]
    async fn find_summary(engine, caller, code: Code, version: u32) -> VersionSummary {
        engine.version(caller, &code, version).await.map(|version| version.summary)
    }

    #[at = "discard-draft"]
    async fn discard_draft(engine, caller, code: Code, version: u32, revision: Option<u32>) -> () {
        engine.discard_draft(caller, &code, version, revision).await
    }

    #[at = "withdraw-version"]
    async fn withdraw_version(engine, caller, code: Code, version: u32) -> () {
        engine.withdraw_version(caller, &code, version).await.map(drop)
    }

    #[at = "roll-back-effects"]
    async fn roll_back_effects(engine, caller, code: Code, version: u32) -> (Impact, Waiting) {
        Ok((engine.impact(caller, &code, version).await?, engine.waiting_for_roll_back(caller, &code, version).await?))
    }

    #[at = "roll-back"]
    async fn roll_back_to(engine, caller, code: Code, version: u32, keep_waiting_wording: Option<bool>) -> () {
        let request = domain::wire::template::Restoration { keep_waiting_wording: keep_waiting_wording == Some(true) };
        engine.roll_back(caller, &code, version, request.into()).await.map(drop)
    }
}

/// A button that copies a version into a new draft, and opens the draft in the editor.
pub fn new_draft(code: &Code, version: u32, text: String, look: Look, submission: Submission) -> AnyView {
    let (code, navigate) = (code.clone(), use_navigate());
    let on_click = move || {
        let (code, navigate) = (code.clone(), navigate.clone());
        let call = copy_version(code.clone(), version);
        submission.run(call, move |draft| navigate(&edit_path(&code, draft), Default::default()));
    };
    may(Permission::EditContent).then(|| view! { <Button text look submission on_click /> }).into_any()
}

/// A button that opens a new draft, which merges this version with the changes that went live after it was created.
pub fn combine(code: &Code, version: u32, submission: Submission) -> AnyView {
    let (code, navigate) = (code.clone(), use_navigate());
    let on_click = move || {
        let (code, navigate) = (code.clone(), navigate.clone());
        let call = combine_with_live(code.clone(), version);
        submission.run(call, move |draft| navigate(&edit_path(&code, draft), Default::default()));
    };
    may(Permission::EditContent).then(|| view! { <Button text=t!("version-combine") submission on_click /> }).into_any()
}

pub fn withdraw(summary: &VersionSummary, submission: Submission) -> AnyView {
    let (code, version, navigate) = (summary.template.clone(), summary.version, use_navigate());
    let on_click = move || {
        let (href, navigate) = (edit_path(&code, version), navigate.clone());
        submission.run(withdraw_version(code.clone(), version), move |()| navigate(&href, Default::default()));
    };
    let is_author = summary.authors.iter().any(|author| is_viewer(author));
    (is_author && may(Permission::EditContent))
        .then(|| view! { <Button text=t!("version-withdraw") submission on_click /> })
        .into_any()
}

fn is_viewer(author: &str) -> bool {
    Visit::current().viewer.as_ref().is_some_and(|viewer| viewer.email == author)
}

pub fn discard(code: &Code, version: u32, gone: impl Fn() + Send + Sync + 'static) -> AnyView {
    let (code, navigate, toasts) = (StoredValue::new(code.clone()), use_navigate(), Toasts::here());
    // Go to the list: discarding a template's only version also deletes the template.
    let done = Callback::new(move |()| {
        gone();
        toasts.show(t!("version-discarded"));
        navigate(TEMPLATES, Default::default());
    });
    let open = RwSignal::new(false);
    // Fetched when the dialog opens, because a colleague may have saved since the page was rendered.
    let question = move |VersionSummary { authors, revision, .. }| {
        let (submission, others) =
            (Submission::default(), Vec::from_iter(authors.into_iter().filter(|author| !is_viewer(author))));
        let warning = (!others.is_empty())
            .then(|| view! { <Note tone=Tone::Warning>{t!("version-discard-others", names = listed(others))}</Note> });
        let act = move || {
            submission.run(discard_draft(code.get_value(), version, Some(revision)), move |()| _ = done.try_run(()))
        };
        view! {
            <p>{t!("version-discard-consequence")}</p>
            {warning}
            {dialog_footer(open, submission, t!("version-discard"), Look::Danger, act.into())}
        }
        .into_any()
    };
    let offer = || {
        view! {
            <Button text=t!("version-discard") look=Look::Danger on_click=move || open.set(true) />
            <Dialog open title=t!("version-discard-question", version = version)>
                {load(move || find_summary(code.get_value(), version), question)}
            </Dialog>
        }
    };
    may(Permission::EditContent).then(offer).into_any()
}

pub fn roll_back(code: &Code, version: u32) -> AnyView {
    if !may(Permission::SwitchVersions) {
        return ().into_any();
    }
    let (loads, toasts, submission) = (Loads::here(), Toasts::here(), Submission::default());
    let (code, open) = (StoredValue::new(code.clone()), RwSignal::new(false));
    let keep = StoredValue::new(false);
    let effects = move |(impact, Waiting { messages, broadcasts, unfit_events }): (Impact, Waiting)| {
        keep.set_value(false);
        let waiting = (messages + broadcasts > 0).then(|| {
            view! {
                <p>{t!("version-roll-back-waiting", #messages = messages, #broadcasts = broadcasts)}</p>
                <Checkbox name="keep" label=t!("version-roll-back-keep") on_change=move |ticked: bool| keep.set_value(ticked) />
            }
        });
        let unfit = (unfit_events > 0)
            .then(|| view! { <Note tone=Tone::Warning>{t!("version-roll-back-unfit", #count = unfit_events)}</Note> });
        view! { {waiting} {unfit} {verdict(&impact)} }.into_any()
    };
    let act = Callback::new(move |()| {
        submission.run(roll_back_to(code.get_value(), version, Some(keep.get_value())), move |()| {
            open.try_set(false);
            toasts.show(t!("version-now-live", version = version));
            loads.refresh();
        });
    });
    view! {
        <Button text=t!("version-roll-back") on_click=move || open.set(true) />
        <Dialog open title=t!("version-roll-back-question", version = version)>
            <p>{t!("version-roll-back-consequence")}</p>
            {load(move || roll_back_effects(code.get_value(), version), effects)}
            {dialog_footer(open, submission, t!("version-roll-back"), Look::Primary, act)}
        </Dialog>
    }
    .into_any()
}
