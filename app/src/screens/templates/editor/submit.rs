//! Submits a draft for review.

use domain::Code;
use domain::template::Severity;

use super::checks;
use super::draft::Draft;
use super::saver::{Saver, is_conflict};
use crate::api::Refusal;
use crate::prelude::*;

staff_fn! {
    #[at = "submit-draft"]
    async fn submit_draft(engine, caller, code: Code, number: u32, revision: u32) -> () {
        engine.submit_version(caller, &code, number, Some(revision)).await.map(drop)
    }
}

pub fn button(draft: Draft) -> AnyView {
    let open = RwSignal::new(false);
    let content = move || {
        let count = move || checks::count(draft, Severity::Error);
        rebuild_on(count, move |count| if count == 0 { confirmation(draft, open) } else { refusal(draft, open, count) })
    };
    view! {
        <Button text=t!("editor-submit") look=Look::Primary on_click=move || open.set(true) />
        <Dialog open title=t!("editor-submit")>
            {content()}
        </Dialog>
    }
    .into_any()
}

fn refusal(draft: Draft, open: RwSignal<bool>, errors: usize) -> AnyView {
    view! {
        <p>{t!("editor-fix-first", #count = errors)}</p>
        <div on:click=move |_| open.set(false)>{checks::list(draft)}</div>
    }
    .into_any()
}

fn confirmation(draft: Draft, open: RwSignal<bool>) -> AnyView {
    let (submission, toasts, navigate) = (Submission::default(), Toasts::here(), use_navigate());
    let submit = move || {
        let (saver, navigate) = (draft.saver(), navigate.clone());
        let version = version_path(&saver.code, saver.number);
        submission.run(save_and_submit(saver, open), move |()| {
            toasts.show(t!("editor-submitted"));
            navigate(&version, Default::default());
        });
    };
    view! {
        <p>{t!("editor-submit-about")}</p>
        <div class="unless-empty" on:click=move |_| open.set(false)>
            {checks::list(draft)}
        </div>
        {submission.note()}
        <div class="row ending">
            <Button text=t!("editor-keep-editing") on_click=move || open.set(false) />
            <Button text=t!("editor-submit-now") look=Look::Primary submission on_click=submit />
        </div>
    }
    .into_any()
}

/// Sends the revision number, so that the user cannot submit changes that they have not seen.
async fn save_and_submit(saver: Saver, open: RwSignal<bool>) -> Result<(), Refusal> {
    let answer = async { submit_draft(saver.code.clone(), saver.number, saver.clone().save().await?).await }.await;
    if let Err(Refusal(problem)) = &answer
        && is_conflict(problem)
    {
        saver.problem.set(Some(problem.clone()));
        open.try_set(false);
    }
    answer
}
