use leptos::prelude::*;

use crate::kit::{Card, Fields, Form, Look, Submission, SubmitButton, TextField, Toasts, load};

staff_fn! {
    #[at = "approval-threshold"]
    async fn find_threshold(engine, caller) -> u32 {
        engine.approval_threshold(caller).await
    }

    #[at = "save-approval-threshold"]
    async fn save_threshold(engine, caller, typed: String) -> () {
        engine.set_approval_threshold(caller, &typed).await
    }
}

pub fn announcements() -> AnyView {
    load(find_threshold, |people| {
        let (submission, toasts) = (Submission::default(), Toasts::here());
        let submit = move |fields: Fields| {
            submission.run(save_threshold(fields.text("people")), move |()| toasts.show(t!("settings-saved")));
        };
        view! {
            <Form submission on_submit=submit>
                <Card title=t!("announcements")>
                    <TextField name="people" label=t!("settings-approval-above") hint=t!("settings-approval-above-hint") value=people.to_string() />
                    <div class="row"><SubmitButton text=t!("settings-approval-save") look=Look::Plain /></div>
                </Card>
            </Form>
        }
        .into_any()
    })
}
