//! A learner's guardians, and a guardian's learners.

use domain::view::family::Family;
use domain::wire::guardian::Guardian;
use domain::wire::recipient::{Person, Recipient};
use domain::{Object, Permission, PlatformId};

use super::title;
use crate::prelude::*;

staff_fn! {
    #[at = "remove-guardian"]
    async fn remove_guardian(engine, caller, id: PlatformId, guardian: PlatformId) -> () {
        engine.remove_guardian(caller, &id, &guardian).await
    }
}

staff_action! {
    #[at = "add-guardian"]
    async fn add_guardian(engine, caller, id: PlatformId, fields: Object) -> () {
        engine.add_guardian(caller, &id, fields).await
    }
}

pub fn cards(recipient: &Recipient, Family { guardians, removed, learners }: Family) -> AnyView {
    let learner = |one: &Person| view! { <li><a href=recipient_path(&one.id)>{one.label()}</a></li> };
    let of_learners = (!learners.is_empty()).then(|| {
        let items = learners.iter().map(learner).collect_view();
        view! { <Card title=t!("guardian-learners")><ul class="links">{items}</ul></Card> }
    });
    let rows = guardians
        .iter()
        .map(|one| row(recipient, one, true))
        .chain(removed.iter().map(|one| row(recipient, one, false)));
    let (rows, aside) =
        (rows.collect_view(), may(Permission::WriteRecipients).then(|| add_button(recipient.id.clone())));
    let none = guardians.is_empty().then(|| view! { <p class="muted">{t!("guardians-none")}</p> });
    view! { {of_learners} <Card title=t!("guardians") aside=aside.into_any()>{none} <ul class="people">{rows}</ul></Card> }.into_any()
}

fn row(learner: &Recipient, Guardian { recipient, relation, shares }: &Guardian, is_linked: bool) -> AnyView {
    let (name, loads) = (title(recipient), Loads::here());
    let (id, guardian) = (learner.id.clone(), recipient.id.clone());
    let facts =
        Vec::from_iter([relation, &recipient.email, &recipient.phone].into_iter().flatten().cloned()).join(" · ");
    let shared = (!shares.is_empty()).then(|| {
        let channels = listed(shares.iter().copied().map(word));
        match is_linked {
            true => view! { <p class="muted">{t!("guardian-shares", channels = channels)}</p> }.into_any(),
            false => {
                view! { <Note tone=Tone::Warning>{t!("guardian-still-shares", channels = channels)}</Note> }.into_any()
            }
        }
    });
    let names = (name.as_str(), title(learner));
    let button = may(Permission::WriteRecipients).then(|| match is_linked {
        true => {
            let question = t!("guardian-remove-question", guardian = names.0, learner = names.1);
            let warning = (!shares.is_empty())
                .then(|| t!("guardian-still-shares", channels = listed(shares.iter().copied().map(word))));
            let consequence = Vec::from_iter([t!("guardian-remove-consequence")].into_iter().chain(warning)).join(" ");
            Confirm { button: t!("guardian-remove"), question, consequence }
                .then(move || remove_guardian(id.clone(), guardian.clone()), move || loads.refresh())
        }
        false => {
            let question = t!("guardian-restore-question", guardian = names.0, learner = names.1);
            let fields = Object::from_iter([("id".to_owned(), guardian.to_string().into())]);
            Confirm { button: t!("guardian-restore"), question, consequence: t!("guardian-restore-consequence") }
                .then(move || add_guardian(id.clone(), fields.clone()), move || loads.refresh())
        }
    });
    let removed = (!is_linked).then(|| view! { <Badge text=t!("guardian-removed") /> });
    view! {
        <li>
            <div><a href=recipient_path(&recipient.id)>{name}</a>" "{removed} <p class="muted">{facts}</p> {shared}</div>
            {button}
        </li>
    }
    .into_any()
}

fn add_button(id: PlatformId) -> AnyView {
    let (open, id, loads) = (RwSignal::new(false), StoredValue::new(id), Loads::here());
    let form = move || {
        let submission = Submission::default();
        let submit = move |fields: Fields| {
            let typed = ["name", "relation", "email", "phone", "locale", "id"]
                .map(|name| (name.to_owned(), fields.text(name).trim().to_owned()));
            let given = typed.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name, text.into()));
            submission.run(add_guardian(id.get_value(), given.collect()), move |()| loads.refresh());
        };
        view! {
            <Form submission on_submit=submit>
                <TextField name="name" label=t!("roster-field-name") />
                <TextField name="relation" label=t!("guardian-relation") hint=t!("guardian-relation-hint") />
                <TextField name="email" label=t!("roster-field-email") />
                <TextField name="phone" label=t!("roster-field-phone") />
                <TextField name="locale" label=t!("roster-field-locale") hint=t!("recipient-locale-hint") />
                <TextField name="id" label=t!("guardian-known-id") hint=t!("guardian-known-id-hint") />
                <SubmitButton text=t!("guardian-add") />
            </Form>
        }
    };
    view! {
        <Button text=t!("guardian-add") on_click=move || open.set(true) />
        <Dialog open title=t!("guardian-add")>{form()}</Dialog>
    }
    .into_any()
}
