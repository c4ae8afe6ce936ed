//! Adding and removing the viewer's second factor.

use domain::Secret;
use domain::view::access::{NewSecondFactor, Viewer};

use crate::prelude::*;
use crate::shared::passwords::code_field;

staff_fn! {
    #[at = "begin-second-factor"]
    async fn begin_second_factor(engine, caller, current: Secret) -> (NewSecondFactor, Option<Qr>) {
        let begun = engine.begin_second_factor(caller, &current).await?;
        Ok((begun.clone(), Qr::of(begun.url.expose())))
    }
}

staff_action! {
    #[at = "add-second-factor"]
    async fn add_second_factor(engine, caller, token: Secret, code: Secret) -> Vec<Secret> {
        engine.add_second_factor(caller, &token, &code).await
    }

    #[at = "remove-second-factor"]
    async fn remove_second_factor(engine, caller, code: Secret) -> () {
        engine.remove_own_second_factor(caller, &code).await
    }
}

#[derive(Clone)]
enum Step {
    Offer,
    Scan(NewSecondFactor, Option<Qr>),
    Keep(Vec<Secret>),
}

pub fn card(viewer: &Viewer) -> AnyView {
    let (step, is_on) = (RwSignal::new(Step::Offer), viewer.has_second_factor);
    let required =
        viewer.needs_second_factor.then(|| t!("account-second-factor-required", organisation = viewer.place.name));
    let content = move || match step.get() {
        Step::Offer if is_on => removal(),
        Step::Offer => offer(step, required.clone()),
        Step::Scan(begun, qr) => scan(step, begun, qr),
        Step::Keep(codes) => recovery_codes(&codes),
    };
    let aside = is_on.then(|| view! { <Badge tone=Tone::Good text=t!("settings-on") /> }).into_any();
    view! { <Card title=t!("account-second-factor") aside>{content}</Card> }.into_any()
}

fn offer(step: RwSignal<Step>, required: Option<String>) -> AnyView {
    let (open, title) = (RwSignal::new(false), t!("account-second-factor-add"));
    let form = move || {
        let submission = Submission::default();
        let submit = move |fields: Fields| {
            submission.run(begin_second_factor(fields.text("current").into()), move |(begun, qr)| {
                _ = step.try_set(Step::Scan(begun, qr))
            })
        };
        view! {
            <Form submission on_submit=submit may_be_left=true>
                {super::current_password_field()}
                <SubmitButton text=t!("account-second-factor-continue") />
            </Form>
        }
    };
    view! {
        {required.map(|text| view! { <Note tone=Tone::Warning><p>{text}</p></Note> })}
        <div class="offer">
            <p class="muted">{t!("account-second-factor-about")}</p>
            <Button text=title.clone() on_click=move || open.set(true) />
        </div>
        <Dialog open title>{form()}</Dialog>
    }
    .into_any()
}

fn scan(step: RwSignal<Step>, NewSecondFactor { secret, token, .. }: NewSecondFactor, qr: Option<Qr>) -> AnyView {
    let submission = Submission::default();
    let submit = move |fields: Fields| {
        submission.run(add_second_factor(token.clone(), fields.text("code").into()), move |codes| {
            _ = step.try_set(Step::Keep(codes))
        });
    };
    view! {
        <Form submission on_submit=submit may_be_left=true>
            <p>{t!("account-second-factor-scan")}</p>
            {qr.map(|qr| qr.view(t!("account-second-factor-qr")))}
            <div><Copyable text=secret.expose().to_owned() /></div>
            <TextField name="code" label=t!("account-code") hint=t!("account-first-code-hint") autocomplete="one-time-code" required=true />
            <SubmitButton text=t!("account-second-factor-confirm") />
        </Form>
    }
    .into_any()
}

fn recovery_codes(codes: &[Secret]) -> AnyView {
    let text = Vec::from_iter(codes.iter().map(Secret::expose)).join("\n");
    view! {
        <div class="recovery-codes">
            <ShownOnce label=t!("account-recovery-codes") text><p>{t!("account-recovery-codes-about")}</p></ShownOnce>
        </div>
        <div class="row"><a class="button primary" href=HOME rel="external">{t!("account-recovery-codes-kept")}</a></div>
    }
    .into_any()
}

fn removal() -> AnyView {
    let (open, title) = (RwSignal::new(false), t!("account-second-factor-remove"));
    let form = || {
        let submission = Submission::default();
        let submit = move |fields: Fields| {
            submission.run(remove_second_factor(fields.text("code").into()), |()| browser::open(ACCOUNT))
        };
        view! {
            <Form submission on_submit=submit may_be_left=true>
                {code_field()}
                <SubmitButton text=t!("account-second-factor-remove") look=Look::Danger />
            </Form>
        }
    };
    view! {
        <div class="offer">
            <p class="muted">{t!("account-second-factor-is-on")}</p>
            <Button text=title.clone() on_click=move || open.set(true) />
        </div>
        <Dialog open title>{form()}</Dialog>
    }
    .into_any()
}
