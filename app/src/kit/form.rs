//! Forms whose fields keep their own text, so typed text survives hydration and failed submissions.

use std::pin::Pin;

use domain::Problem;
use leptos::context::Provider;
use leptos::prelude::*;
use leptos::web_sys::{FormData, HtmlElement, HtmlFormElement};
use wasm_bindgen::JsCast;

use super::ask_before_leaving;
use super::problem::problem_note;
use crate::api::Refusal;
use crate::words::say;

type Done = Box<dyn FnOnce()>;

/// The state of a call that changes data: whether it is pending, and its last error.
#[derive(Clone, Copy, Default)]
pub struct Submission {
    pending: RwSignal<bool>,
    problem: RwSignal<Option<Problem>>,
    /// Whether the form has been edited since the last successful call.
    edited: StoredValue<bool>,
}

/// The stored value when the form was rendered or last saved. The server rejects a save if it has changed since.
pub struct Seen<T>(StoredValue<T>);

impl<T> Clone for Seen<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Seen<T> {}

impl<T: Clone + Send + Sync + 'static> Seen<T> {
    pub fn new(stored: T) -> Self {
        Self(StoredValue::new(stored))
    }

    pub fn get(self) -> Option<T> {
        self.0.try_get_value()
    }
}

impl Submission {
    /// Runs `call` and passes its result to `done` on success. Does nothing while another call is pending.
    pub fn run<T: 'static>(
        self,
        call: impl Future<Output = Result<T, Refusal>> + 'static,
        done: impl FnOnce(T) + 'static,
    ) {
        self.run_any(Box::pin(async move { call.await.map(|answer| Box::new(move || done(answer)) as Done) }));
    }

    /// Like `run`, for a form that stays open. `call` returns the newly stored value, which is put in `seen`.
    pub fn save<T: Send + Sync + 'static>(
        self,
        seen: Seen<T>,
        call: impl Future<Output = Result<T, Refusal>> + 'static,
        done: impl FnOnce(()) + 'static,
    ) {
        self.run(call, move |stored| {
            seen.0.try_set_value(stored);
            done(());
        });
    }

    fn run_any(self, call: Pin<Box<dyn Future<Output = Result<Done, Refusal>>>>) {
        if self.pending.get_untracked() {
            return;
        }
        self.pending.set(true);
        leptos::task::spawn_local(async move {
            let answer = call.await;
            // The user may have left the screen by now, hence `try_set`.
            self.problem.try_set(answer.as_ref().err().map(|Refusal(problem)| problem.clone()));
            self.pending.try_set(false);
            // `done` runs last: it may leave the screen, and effects triggered after that would read disposed signals.
            if let Ok(done) = answer {
                self.edited.try_set_value(false);
                done();
            }
        });
    }

    /// Returns a submission for a second call from the same form. Both show their errors at the same fields.
    pub fn alongside(self) -> Self {
        Self { pending: RwSignal::new(false), edited: StoredValue::default(), ..self }
    }

    pub fn pending(self) -> bool {
        self.pending.get()
    }

    /// Shows the last error. Use this for a call that has no form.
    pub fn note(self) -> AnyView {
        (move || self.problem.get().map(|problem| problem_note(&problem, None))).into_any()
    }

    pub fn refusal(self) -> Option<String> {
        self.problem.read().as_ref().map(|problem| say(&problem.detail))
    }

    pub fn fault_of(self, name: &str) -> Option<String> {
        let problem = self.problem.read();
        let fault = problem.as_ref()?.faults.iter().find(|fault| fields_for(&fault.pointer).any(|field| field == name));
        fault.map(|fault| say(&fault.detail))
    }
}

/// Returns the names of the fields that may show the error at `pointer`. For `/regions/2` these include `regions`.
fn fields_for(pointer: &str) -> impl Iterator<Item = &str> {
    let name = pointer.strip_prefix('/');
    let list = name.and_then(|name| name.rsplit_once('/')).filter(|(_, index)| index.parse::<u32>().is_ok());
    name.into_iter().chain(list.map(|(list, _)| list))
}

/// The values of a submitted form, by field name.
pub struct Fields(FormData);

impl Fields {
    /// Reads a form's current values without submitting it.
    pub fn held_by(form: NodeRef<leptos::html::Form>) -> Option<Self> {
        form.get_untracked().as_ref().map(Self::of)
    }

    pub(super) fn of(form: &HtmlFormElement) -> Self {
        Self(FormData::new_with_form(form).expect("a form has form data"))
    }

    pub fn text(&self, name: &str) -> String {
        self.0.get(name).as_string().unwrap_or_default()
    }

    /// Returns the values that are ticked in a [`Checkboxes`](super::Checkboxes) group.
    pub fn ticked<T: std::str::FromStr>(&self, name: &str) -> Vec<T> {
        self.0.get_all(name).iter().filter_map(|value| value.as_string()?.parse().ok()).collect()
    }

    pub fn checked(&self, name: &str) -> bool {
        self.0.has(name)
    }
}

/// A field's name is its JSON pointer without the first slash, such as `settings/host`. Validation errors appear next
/// to their fields, and the field with the first error gets the focus.
#[component]
pub fn Form(
    submission: Submission,
    #[prop(into)] on_submit: Callback<(Fields,)>,
    #[prop(optional)] form: NodeRef<leptos::html::Form>,
    /// Turns off the warning about unsaved changes when the user leaves the page, as in a search form.
    #[prop(optional)]
    may_be_left: bool,
    children: Children,
) -> AnyView {
    submission.edited.set_value(false);
    ask_before_leaving(move || !may_be_left && submission.edited.try_get_value() == Some(true));
    let field_at = move |pointer: &str| {
        let form = form.get_untracked()?;
        fields_for(pointer).find_map(|name| form.get_with_name(name).filter(|field| !field.is_undefined()))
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
        // POST, because a native submit with GET would put a password in the URL.
        <form class="form" method="post" node_ref=form on:submit=submit on:input=move |_| submission.edited.set_value(true)>
            {note}
            <Provider value=submission>{children()}</Provider>
        </form>
    }
    .into_any()
}
