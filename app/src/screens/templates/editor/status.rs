//! Shows whether the draft is saved, and the user's options when saving fails.

use domain::{Code, Problem, ProblemCode};
use serde_json::Value;

use super::combine;
use super::draft::Draft;
use super::saver::is_conflict;
use crate::prelude::*;

staff_action! {
    #[at = "save-as-new-draft"]
    pub(super) async fn save_as_new_draft(engine, caller, code: Code, from: u32, source: Value) -> u32 {
        Ok(engine.branch_draft(caller, &code, from, domain::Loose::parse(source)).await?.summary.version)
    }
}

pub fn saving(draft: Draft) -> AnyView {
    let saver = draft.saver();
    let state = Memo::new(move |_| match () {
        () if saver.problem.read().is_some() => (Tone::Bad, t!("editor-not-saved")),
        () if saver.has_unsaved() => (Tone::Neutral, t!("editor-saving")),
        () => (Tone::Good, t!("editor-saved")),
    });
    view! {
        <span class="saving" data-tone=move || state.read().0.name()>
            {move || state.get().1}
        </span>
    }
    .into_any()
}

pub fn save_error(draft: Draft) -> AnyView {
    let problem = draft.saver().problem;
    let show = move |problem: Option<Problem>| {
        let note = problem.map(|problem| match is_conflict(&problem) {
            true => conflict_note(draft, &problem),
            false => problem_note(&problem, None),
        });
        note.map(|note| view! { <div class="editor-trouble">{note}</div> }).into_any()
    };
    rebuild_on(move || problem.get(), show)
}

fn conflict_note(draft: Draft, problem: &Problem) -> AnyView {
    let (submission, navigate) = (Submission::default(), use_navigate());
    let save_apart = move || {
        let (saver, navigate) = (draft.saver(), navigate.clone());
        submission.run(
            save_as_new_draft(saver.code.clone(), saver.number, saver.source.get_untracked()),
            move |number| {
                saver.mark_as_saved();
                navigate(&edit_path(&saver.code, number), Default::default());
            },
        );
    };
    let (detail, can_combine) = (say(&problem.detail), problem.code == ProblemCode::DraftChanged);
    view! {
        <Note tone=Tone::Bad>
            <div>
                <strong>{detail}</strong>
                <p>{t!("editor-overtaken")}</p>
            </div>
            <div class="row">
                {can_combine.then(|| combine::button(draft))}
                <Button text=t!("editor-save-apart") submission on_click=save_apart />
            </div>
        </Note>
        {submission.note()}
    }
    .into_any()
}
