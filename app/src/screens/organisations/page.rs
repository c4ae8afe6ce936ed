//! One organisation, as the install's administrators manage it.

use domain::wire::organisation::Organisation;
use domain::{Code, Permission, Phrase, Problem};

use super::{form, status};
use crate::api::Refusal;
use crate::prelude::*;
use crate::shared::usage::usage_card;

staff_fn! {
    #[at = "organisation"]
    async fn find_organisation(engine, caller, key: Code) -> Organisation {
        caller.require(Permission::ManageInstall)?;
        engine.organisation(caller, &key)
    }

    #[at = "set-organisation-suspended"]
    async fn set_suspended(engine, caller, key: Code, suspended: bool) -> () {
        engine.organisation(caller, &key)?;
        let request = domain::wire::organisation::OrganisationRequest { suspended: Some(suspended), ..Default::default() };
        engine.save_organisation(caller, &key, request.into()).await.map(drop)
    }
}

staff_action! {
    #[at = "delete-organisation"]
    async fn delete_organisation(engine, caller, key: Code) -> () {
        engine.delete_organisation(caller, &key).await
    }
}

pub fn page(key: Code) -> AnyView {
    if !may(Permission::ManageInstall) {
        return crate::shared::not_found::not_found();
    }
    load(move || find_organisation(key.clone()), always_rebuild(show))
}

fn show(stored: Organisation) -> AnyView {
    let (key, is_default) = (stored.key.clone(), &*stored.key == "default");
    let link = |text: String, path: &str, class: &'static str| view! { <a class=class href=in_organisation(&key, path) rel="external">{text}</a> };
    let links = [
        link(t!("staff"), STAFF, "button"),
        link(t!("settings"), SETTINGS, "button"),
        link(t!("organisation-open"), HOME, "button primary"),
    ];
    let export = Query::of(&[("key", &key)]).at(ORGANISATION_EXPORT);
    let (title, about, badge) = (stored.name.clone(), key.to_string(), status(stored.suspended));
    let ending = (!is_default).then(|| (suspension(&stored), deletion(&stored)));
    view! {
        <PageHeader title about badge back=(ORGANISATIONS, t!("organisations"))>{links}</PageHeader>
        <div class="stack narrow">
            {form::existing(stored)}
            {usage_card(key)}
            <Card title=t!("organisation-as-a-whole")>
                {offer(t!("organisation-export-about"), view! { <DownloadButton text=t!("organisation-export") href=export /> }.into_any())}
                {ending}
            </Card>
        </div>
    }
    .into_any()
}

fn offer(about: String, action: AnyView) -> AnyView {
    view! { <div class="offer"><p class="muted">{about}</p>{action}</div> }.into_any()
}

fn suspension(Organisation { key, name, suspended, .. }: &Organisation) -> AnyView {
    let (key, loads, submission) = (key.clone(), Loads::here(), Submission::default());
    // The frame says whether the viewer's own organisation is suspended.
    let is_own = organisation().key == key;
    let done = move || if is_own { browser::open("") } else { loads.refresh() };
    if *suspended {
        let resume = move || submission.run(set_suspended(key.clone(), false), move |()| done());
        let button = view! { <Button text=t!("organisation-resume") submission on_click=resume /> };
        return (offer(t!("organisation-resume-about"), button.into_any()), submission.note()).into_any();
    }
    let (question, consequence) = (t!("organisation-suspend-question", name = name), t!("organisation-suspend-about"));
    let confirm = Confirm { button: t!("organisation-suspend"), question, consequence };
    offer(t!("organisation-suspend-about"), confirm.then(move || set_suspended(key.clone(), true), done))
}

/// The key must be typed, because nothing can undo this.
fn deletion(Organisation { key, name, .. }: &Organisation) -> AnyView {
    let (open, key, title) =
        (RwSignal::new(false), StoredValue::new(key.clone()), t!("organisation-delete-question", name = name));
    let form = move || {
        let submission = Submission::default();
        let submit = move |fields: Fields| {
            let (key, typed) = (key.get_value(), fields.text("key"));
            let call = async move {
                let differs = || Refusal(Problem::invalid_at("/key", Phrase::new("organisation-key-differs")));
                if typed.trim() == &*key { delete_organisation(key).await } else { Err(differs()) }
            };
            submission.run(call, |()| browser::open(&in_organisation("default", ORGANISATIONS)));
        };
        view! {
            <Form submission on_submit=submit may_be_left=true>
                <p>{t!("organisation-delete-about")}</p>
                <TextField name="key" label=t!("organisation-type-key", key = key.get_value()) required=true />
                <SubmitButton text=t!("organisation-delete") look=Look::Danger />
            </Form>
        }
    };
    let button = view! {
        <Button text=t!("organisation-delete") look=Look::Danger on_click=move || open.set(true) />
        <Dialog open title>{form()}</Dialog>
    };
    offer(t!("organisation-delete-about"), button.into_any())
}
