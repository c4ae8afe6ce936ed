//! The forms that add and edit a recipient.

use domain::PlatformId;
use domain::wire::recipient::Recipient;
use domain::wire::roster::RosterField;
use serde_json::{Value, json};

use crate::prelude::*;

staff_fn! {
    #[at = "reveal-recipient"]
    async fn reveal_recipient(engine, caller, id: PlatformId) -> Recipient {
        engine.reveal_recipient(caller, &id).await
    }
}

staff_action! {
    #[at = "add-recipient"]
    async fn add_recipient(engine, caller, entry: Value) -> PlatformId {
        Ok(engine.add_recipient(caller, domain::Loose::parse(entry)).await?.id)
    }

    #[at = "change-recipient"]
    async fn change_recipient(engine, caller, id: PlatformId, change: Value, seen: Option<Value>) -> () {
        // Only the changed fields are checked for conflicts, because the save overwrites no others.
        let names = Vec::from_iter(change.as_object().into_iter().flat_map(|fields| fields.keys().cloned()));
        let changed = |recipient: Value| Vec::from_iter(names.iter().map(|name| recipient[name].clone()));
        let stored = || async { Ok(changed(json!(engine.recipient_being_edited(caller, &id).await?))) };
        let save = async { engine.save_recipient(caller, &id, domain::Loose::parse(change)).await.map(drop) };
        engine.save_unless_changed(caller, seen.map(changed), stored, save).await.map(drop)
    }
}

pub fn add_button() -> AnyView {
    let (open, navigate) = (RwSignal::new(false), use_navigate());
    let form = move || {
        let (submission, navigate) = (Submission::default(), navigate.clone());
        let submit = move |fields: Fields| {
            let (entry, navigate) = (changes(&fields, RosterField::STORED, &Value::Null), navigate.clone());
            submission.run(add_recipient(entry), move |id| navigate(&recipient_path(&id), Default::default()));
        };
        view! {
            <Form submission on_submit=submit>
                {controls(RosterField::STORED, &Value::Null)}
                <SubmitButton text=t!("recipient-add") />
            </Form>
        }
    };
    view! {
        <Button text=t!("recipient-add") on_click=move || open.set(true) />
        <Dialog open title=t!("recipient-add")>{form()}</Dialog>
    }
    .into_any()
}

pub fn edit_button(id: &PlatformId) -> AnyView {
    let (open, id) = (RwSignal::new(false), StoredValue::new(id.clone()));
    let form = move |recipient: Recipient| {
        let (submission, loads, toasts) = (Submission::default(), Loads::here(), Toasts::here());
        let (editable, held) = (&RosterField::STORED[1..], json!(recipient));
        let shown = held.clone();
        let submit = move |fields: Fields| {
            submission.run(
                change_recipient(id.get_value(), changes(&fields, editable, &held), Some(held.clone())),
                move |()| {
                    open.try_set(false);
                    toasts.show(t!("recipient-saved"));
                    // Refresh after the dialog has closed, or its `load` would reveal the addresses again.
                    request_animation_frame(move || loads.refresh());
                },
            );
        };
        view! {
            <Form submission on_submit=submit>
                <p class="muted">{t!("recipient-edit-about")}</p>
                {controls(editable, &shown)}
                <SubmitButton text=t!("recipient-save") />
            </Form>
        }
        .into_any()
    };
    view! {
        <Button text=t!("recipient-edit") look=Look::Primary on_click=move || open.set(true) />
        <Dialog open title=t!("recipient-edit")>{load(move || reveal_recipient(id.get_value()), form)}</Dialog>
    }
    .into_any()
}

fn controls(shown: &[RosterField], held: &Value) -> AnyView {
    let control = |&field: &RosterField| {
        let (name, label, value) =
            (field.as_str(), word(field), held[field.as_str()].as_str().unwrap_or_default().to_owned());
        let hint = match field {
            RosterField::Id => t!("recipient-id-hint"),
            RosterField::Locale => t!("recipient-locale-hint"),
            RosterField::TimeZone => t!("recipient-zone-hint"),
            _ => return view! { <TextField name label value /> }.into_any(),
        };
        view! { <TextField name label value hint required=field == RosterField::Id /> }.into_any()
    };
    shown
        .iter()
        .filter(|field| super::is_offered(**field) || !held[field.as_str()].is_null())
        .map(control)
        .collect_view()
        .into_any()
}

/// Returns only the changed fields, so that the save does not overwrite the platform's changes to the others.
fn changes(fields: &Fields, shown: &[RosterField], held: &Value) -> Value {
    let typed = shown.iter().map(|field| (field.as_str(), fields.text(field.as_str()).trim().to_owned()));
    typed.filter(|(name, text)| held[*name].as_str().unwrap_or_default() != text).collect()
}
