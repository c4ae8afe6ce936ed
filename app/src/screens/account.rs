//! The viewer's own account.

mod second_factor;

use domain::{Secret, Time};

use crate::prelude::*;
use crate::shared::descriptions::role_names;
use crate::shared::passwords::{new_password, username};
use crate::visit::Visit;

staff_fn! {
    #[at = "change-password"]
    async fn change_password(engine, caller, current: Secret, password: Secret) -> () {
        engine.change_own_password(caller, &current, &password).await
    }

    #[at = "other-sessions"]
    async fn other_sessions(engine, caller) -> Vec<Time> {
        engine.other_sessions(caller).await
    }

    #[at = "end-other-sessions"]
    async fn end_other_sessions(engine, caller) -> () {
        engine.end_other_sessions(caller).await
    }
}

pub fn screen() -> AnyView {
    let Some(viewer) = Visit::current().viewer.clone() else { return ().into_any() };
    let password = viewer.has_password.then(|| password_form(viewer.email.clone()));
    let second_factor = (viewer.has_password || viewer.has_second_factor).then(|| second_factor::card(&viewer));
    view! {
        <PageHeader title=t!("account") />
        <div class="stack narrow">
            <Facts>
                <Fact label=t!("console-email")>{viewer.email}</Fact>
                <Fact label=t!("staff-roles")>{role_names(&viewer.roles)}</Fact>
            </Facts>
            {second_factor}
            {password}
            <Card title=t!("account-sessions")>{load(other_sessions, sessions)}</Card>
        </div>
    }
    .into_any()
}

fn sessions(used_at: Vec<Time>) -> AnyView {
    if used_at.is_empty() {
        return view! { <p class="muted">{t!("account-no-other-session")}</p> }.into_any();
    }
    let (submission, loads) = (Submission::default(), Loads::here());
    let end = move || submission.run(end_other_sessions(), move |()| loads.refresh());
    let row = |at| view! { <li>{t!("account-session-used")} {planned_time(at)}</li> };
    view! {
        <ul class="people">{used_at.into_iter().map(row).collect_view()}</ul>
        <div class="row"><Button text=t!("account-end-sessions") submission on_click=end /></div>
        {submission.note()}
    }
    .into_any()
}

fn password_form(email: String) -> AnyView {
    let (submission, toasts, form) = (Submission::default(), Toasts::here(), NodeRef::<leptos::html::Form>::new());
    let submit = move |fields: Fields| {
        submission.run(change_password(fields.text("current").into(), fields.text("password").into()), move |()| {
            toasts.show(t!("account-password-changed"));
            form.try_get_untracked().flatten().inspect(|form| form.reset());
        });
    };
    view! {
        <Card title=t!("account-change-password")>
            <Form submission on_submit=submit form>
                {username(email)}
                {current_password_field()}
                {new_password(t!("account-new-password"))}
                <p class="muted">{t!("account-password-about")}</p>
                <SubmitButton text=t!("account-change-password") />
            </Form>
        </Card>
    }
    .into_any()
}

fn current_password_field() -> AnyView {
    view! { <TextField name="current" label=t!("account-current-password") kind="password" autocomplete="current-password" required=true /> }.into_any()
}
