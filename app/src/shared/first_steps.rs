//! A checklist that guides a new administrator from set-up to the first real message.

use std::time::Duration;

use domain::Permission;
use domain::view::install::{FirstStep, FirstSteps};

use crate::prelude::*;

/// The user posts the event from a terminal, so the checklist polls to detect it.
const LOOK_AGAIN_EVERY: Duration = Duration::from_secs(3);

staff_fn! {
    #[at = "first-steps"]
    async fn find_first_steps(engine, caller) -> Option<FirstSteps> {
        engine.first_steps(caller).await
    }

    #[at = "hide-first-steps"]
    async fn hide_first_steps(engine, caller) -> () {
        engine.hide_first_steps(caller).await
    }
}

pub fn first_steps() -> AnyView {
    let show = |steps: Option<FirstSteps>| steps.map(list).into_any();
    // Errors are ignored here, because the home screen shows its own.
    let fetch = || async { Ok(find_first_steps().await.ok().flatten()) };
    may(Permission::ManageSettings).then(|| load(fetch, show)).into_any()
}

fn list(steps: FirstSteps) -> AnyView {
    let (loads, hiding) = (Loads::here(), Submission::default());
    let next = FirstStep::ALL.iter().copied().find(|step| !steps.done.contains(step));
    if matches!(next, Some(FirstStep::Event | FirstStep::Sent)) {
        loads.refresh_every(LOOK_AGAIN_EVERY);
    }
    let hide = move || hiding.run(hide_first_steps(), move |()| loads.refresh());
    let aside = view! { <Button text=t!("first-steps-hide") look=Look::Quiet submission=hiding on_click=hide /> };
    let item = |&step: &FirstStep| {
        let done = steps.done.contains(&step).then(|| view! { <Badge tone=Tone::Good text=t!("first-steps-done") /> });
        view! {
            <li aria-current=(next == Some(step)).then_some("step")>
                <div class="row">
                    <strong>{word(step)}</strong>
                    {done}
                </div>
                {(next == Some(step)).then(|| directions(step, &steps.curl))}
            </li>
        }
    };
    let items = FirstStep::ALL.iter().map(item).collect_view();
    view! {
        <Card title=t!("first-steps") aside=aside.into_any()>
            <ol class="first-steps">{items}</ol>
            {next.is_none().then(|| view! { <p>{t!("first-steps-finished")}</p> })}
        </Card>
    }
    .into_any()
}

fn directions(step: FirstStep, curl: &str) -> AnyView {
    let link =
        |text: String, href: &str| view! { <LinkButton text href=href.to_owned() look=Look::Primary /> }.into_any();
    let command = || {
        let text = curl.to_owned();
        view! { <div class="command"><Copyable text /></div> }.into_any()
    };
    let (about, means) = match step {
        FirstStep::Provider => {
            (t!("first-steps-provider"), link(t!("first-steps-add-provider"), &format!("{}/new/smtp", PROVIDERS)))
        }
        FirstStep::Roster => (t!("first-steps-roster"), link(t!("roster-import"), IMPORT_PAGE)),
        FirstStep::Key => (t!("first-steps-key"), link(t!("first-steps-make-key"), KEYS)),
        FirstStep::Event => (t!("first-steps-event"), command()),
        FirstStep::Sent => {
            let means = view! { <div class="row">{link(t!("write"), WRITE)} <LinkButton text=t!("first-steps-see-sending") href=SENDING /></div> };
            (t!("first-steps-sent"), means.into_any())
        }
        FirstStep::Alerts => (t!("first-steps-alerts"), link(t!("first-steps-add-target"), ALERTS)),
    };
    view! {
        <div class="directions">
            <p class="muted">{about}</p>
            {means}
        </div>
    }
    .into_any()
}
