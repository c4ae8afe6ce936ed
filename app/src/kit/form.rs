//! Forms whose fields keep their own text, so nothing typed is lost to hydration or a refusal.

use std::pin::Pin;

use domain::Problem;
use leptos::context::Provider;
use leptos::prelude::*;
use leptos::web_sys::{FormData, HtmlElement, HtmlFormElement};
use wasm_bindgen::JsCast;

use super::problem::problem_note;
use crate::api::Refusal;
use crate::words::say;

/// A call that changes something: whether it is under way, and why it was last refused.
#[derive(Clone, Copy, Default)]
pub struct Submission {
    pending: RwSignal<bool>,
    problem: RwSignal<Option<Problem>>,
}

impl Submission {
    /// Makes the call, unless one is under way, and hands its answer to `done`.
    pub fn run<T: 'static>(
        self,
        call: impl Future<Output = Result<T, Refusal>> + 'static,
        done: impl FnOnce(T) + 'static,
    ) {
        self.run_any(Box::pin(async move { call.await.map(done) }));
    }

    fn run_any(self, call: Pin<Box<dyn Future<Output = Result<(), Refusal>>>>) {
        if self.pending.get_untracked() {
            return;
        }
        self.pending.set(true);
        leptos::task::spawn_local(async move {
            let problem = call.await.err().map(|Refusal(problem)| problem);
            // The screen may be gone by now.
            self.problem.try_set(problem);
            self.pending.try_set(false);
        });
    }

    pub fn pending(self) -> bool {
        self.pending.get()
    }

    /// The last refusal, for a call that has no form to show it.
    pub fn note(self) -> AnyView {
        (move || self.problem.get().map(|problem| problem_note(&problem, None))).into_any()
    }

    pub(super) fn fault_of(self, name: &str) -> Option<String> {
        self.problem.read().as_ref()?.fault_at(&format!("/{name}")).map(say)
    }
}

/// What a form held when it was submitted, by the fields' names.
pub struct Fields(FormData);

impl Fields {
    pub(super) fn of(form: &HtmlFormElement) -> Self {
        Self(FormData::new_with_form(form).expect("a form has form data"))
    }

    pub fn text(&self, name: &str) -> String {
        self.0.get(name).as_string().unwrap_or_default()
    }

    pub fn checked(&self, name: &str) -> bool {
        self.0.has(name)
    }
}

/// A field's name is its JSON pointer without the first slash, as `settings/host`. A refusal's
/// faults appear beside their fields, and the first of those takes the focus.
#[component]
pub fn Form(submission: Submission, #[prop(into)] on_submit: Callback<(Fields,)>, children: Children) -> AnyView {
    let form = NodeRef::<leptos::html::Form>::new();
    let field_at = move |pointer: &str| {
        let field = form.get_untracked()?.get_with_name(pointer.strip_prefix('/')?);
        field.filter(|field| !field.is_undefined())
    };
    Effect::new(move |_| {
        let problem = submission.problem.get()?;
        let first = problem.faults.iter().find_map(|fault| field_at(&fault.pointer))?;
        first.dyn_ref::<HtmlElement>()?.focus().ok()
    });
    let note = move || {
        let mut problem = submission.problem.get()?;
        problem.faults.retain(|fault| field_at(&fault.pointer).is_none());
        Some(problem_note(&problem, None))
    };
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        on_submit.run((Fields::of(&event_target(&event)),));
    };
    view! {
        // Were the browser ever to submit it, a GET would put a password in the address.
        <form class="form" method="post" node_ref=form on:submit=submit>
            {note}
            <Provider value=submission>{children()}</Provider>
        </form>
    }
    .into_any()
}
