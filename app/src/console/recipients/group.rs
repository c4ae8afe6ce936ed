//! What can be done with a group, above the list of its members.

use domain::access::Permission;
use domain::id::PlatformId;
use domain::wire::group::{Group, MemberCounts, MembersChange};
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use super::{GROUPS, group_title};
use crate::kit::{Button, Confirm, Dialog, Fields, Form, Loads, Submission, SubmitButton, TextArea, TextField, Toasts};
use crate::visit::may;

staff_fn! {
    #[at = "change-members"]
    async fn change_members(engine, caller, key: PlatformId, change: MembersChange, ids: Vec<String>) -> MemberCounts {
        let members = domain::request::Loose::parse(serde_json::json!({"recipients": ids}));
        Ok(engine.change_members(caller, &key, change, members).await?.value)
    }

    #[at = "rename-group"]
    async fn rename_group(engine, caller, key: PlatformId, name: String) -> () {
        engine.save_group(caller, &key, domain::request::Loose::parse(serde_json::json!({"name": name}))).await.map(drop)
    }

    #[at = "delete-group"]
    async fn delete_group(engine, caller, key: PlatformId) -> () {
        engine.delete_group(caller, &key).await
    }
}

pub fn heading(group: &Group) -> AnyView {
    let offers =
        may(Permission::EditGroups).then(|| [delete_button(group), rename_button(group), add_button(&group.key)]);
    view! {
        <div class="offer group-heading">
            <div>
                <h2>{group_title(group)}</h2>
                <p class="muted">{t!("group-size", #count = group.members)}</p>
            </div>
            <div class="row">{offers}</div>
        </div>
    }
    .into_any()
}

fn add_button(key: &PlatformId) -> AnyView {
    let (open, key) = (RwSignal::new(false), StoredValue::new(key.clone()));
    let (submission, loads, toasts) = (Submission::default(), Loads::here(), Toasts::here());
    let submit = move |fields: Fields| {
        let typed = fields.text("recipients");
        let ids =
            typed.split(['\n', '\t', ',', '，', '、']).map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned);
        submission.run(change_members(key.get_value(), MembersChange::Add, ids.collect()), move |counts| {
            open.try_set(false);
            toasts.show(t!("group-added", #count = counts.added));
            loads.refresh();
        });
    };
    view! {
        <Button text=t!("group-add") on_click=move || open.set(true) />
        <Dialog open title=t!("group-add")>
            <Form submission on_submit=submit>
                <TextArea name="recipients" label=t!("group-ids") hint=t!("group-ids-hint") rows=8 required=true />
                <SubmitButton text=t!("group-add") />
            </Form>
        </Dialog>
    }
    .into_any()
}

fn rename_button(group: &Group) -> AnyView {
    let (open, group) = (RwSignal::new(false), StoredValue::new(group.clone()));
    let (submission, loads) = (Submission::default(), Loads::here());
    let submit = move |fields: Fields| {
        submission.run(rename_group(group.get_value().key, fields.text("name")), move |()| {
            open.try_set(false);
            loads.refresh();
        });
    };
    view! {
        <Button text=t!("group-rename") on_click=move || open.set(true) />
        <Dialog open title=t!("group-rename")>
            <Form submission on_submit=submit>
                <TextField name="name" label=t!("group-name") value=group.get_value().name.unwrap_or_default() />
                <SubmitButton text=t!("group-rename") />
            </Form>
        </Dialog>
    }
    .into_any()
}

fn delete_button(group: &Group) -> AnyView {
    let (key, navigate) = (group.key.clone(), use_navigate());
    let question = t!("group-delete-question", name = group_title(group));
    Confirm { button: t!("group-delete"), question, consequence: t!("group-delete-consequence") }
        .then(move || delete_group(key.clone()), move || navigate(GROUPS, Default::default()))
}

pub fn remove_button(key: &PlatformId, id: &PlatformId) -> AnyView {
    let (key, id) = (key.clone(), id.to_string());
    let (submission, loads, toasts) = (Submission::default(), Loads::here(), Toasts::here());
    let remove = move || {
        let news = t!("group-removed", id = id);
        submission.run(change_members(key.clone(), MembersChange::Remove, vec![id.clone()]), move |_| {
            toasts.show(news);
            loads.refresh();
        });
    };
    view! { <Button text=t!("group-remove") submission on_click=remove /> {submission.note()} }.into_any()
}
