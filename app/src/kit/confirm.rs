use std::sync::Arc;

use leptos::prelude::*;

use super::{Button, Dialog, Look, Submission, ending};
use crate::api::Refusal;

/// A button that asks before doing what is hard to undo.
pub struct Confirm {
    pub button: String,
    pub question: String,
    pub consequence: String,
}

impl Confirm {
    /// Makes the `call` once it is confirmed. A refusal stays in the dialog.
    pub fn then<F: Future<Output = Result<(), Refusal>> + 'static>(
        self,
        call: impl Fn() -> F + Send + Sync + 'static,
        done: impl Fn() + Clone + Send + Sync + 'static,
    ) -> AnyView {
        let open = RwSignal::new(false);
        let act = move |submission: Submission| {
            let done = done.clone();
            submission.run(call(), move |()| {
                open.try_set(false);
                done();
            });
        };
        self.view(open, Arc::new(act))
    }

    fn view(self, open: RwSignal<bool>, act: Arc<dyn Fn(Submission) + Send + Sync>) -> AnyView {
        let Self { button, question, consequence } = self;
        let text = button.clone();
        let content = move || {
            let (submission, act) = (Submission::default(), act.clone());
            view! {
                <p>{consequence.clone()}</p>
                {ending(open, submission, button.clone(), Look::Danger, Callback::new(move |()| act(submission)))}
            }
        };
        view! {
            <Button text look=Look::Danger on_click=move || open.set(true) />
            <Dialog open title=question>
                {content()}
            </Dialog>
        }
        .into_any()
    }
}
