//! A group's heading and actions, shown above the list of its members.

use domain::view::roster::TypedIds;
use domain::wire::group::{Group, MemberCounts, MembersChange};
use domain::{Permission, PlatformId};

use super::group_title;
use crate::prelude::*;

const UNKNOWN_IDS_SHOWN: usize = 20;

staff_fn! {
    #[at = "read-member-ids"]
    async fn read_member_ids(engine, caller, key: PlatformId, typed: String) -> TypedIds {
        engine.read_member_ids(caller, &key, &typed).await
    }

    #[at = "change-members"]
    async fn change_members(engine, caller, key: PlatformId, change: MembersChange, ids: Vec<String>) -> MemberCounts {
        let members = domain::Loose::parse(serde_json::json!({"recipients": ids}));
        Ok(engine.change_members(caller, &key, change, members).await?.value)
    }

    #[at = "delete-group"]
    async fn delete_group(engine, caller, key: PlatformId) -> () {
        engine.delete_group(caller, &key).await
    }
}

staff_action! {
    #[at = "rename-group"]
    async fn rename_group(engine, caller, key: PlatformId, name: String, seen: Option<String>) -> () {
        let stored = || async { Ok(engine.group(caller, &key).await?.name.unwrap_or_default()) };
        let change = domain::Loose::parse(serde_json::json!({"name": name}));
        let save = async { engine.save_group(caller, &key, change).await.map(drop) };
        engine.save_unless_changed(caller, seen, stored, save).await.map(drop)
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
    view! {
        <Button text=t!("group-add") on_click=move || open.set(true) />
        <Dialog open title=t!("group-add")>{add_form(key, open)}</Dialog>
    }
    .into_any()
}

fn add_form(key: StoredValue<PlatformId>, open: RwSignal<bool>) -> AnyView {
    let (submission, loads, toasts) = (Submission::default(), Loads::here(), Toasts::here());
    let with_unknown = RwSignal::new(None::<TypedIds>);
    let add = move |ids: &[PlatformId]| {
        let ids = ids.iter().map(PlatformId::to_string).collect();
        submission.run(change_members(key.get_value(), MembersChange::Add, ids), move |counts| {
            open.try_set(false);
            toasts.show(t!("group-added", #count = counts.added));
            loads.refresh();
        });
    };
    let submit = move |fields: Fields| {
        submission.run(read_member_ids(key.get_value(), fields.text("recipients")), move |ids| {
            if ids.unknown.is_empty() { add(&ids.known) } else { _ = with_unknown.try_set(Some(ids)) }
        });
    };
    let actions = move |ids: Option<TypedIds>| {
        let Some(TypedIds { known, unknown }) = ids else {
            return view! { <SubmitButton text=t!("group-add") /> }.into_any();
        };
        let some = listed(unknown.iter().take(UNKNOWN_IDS_SHOWN).map(PlatformId::to_string));
        let (question, all) =
            (t!("group-unknown-ids", ids = some, #count = unknown.len()), [&known[..], &unknown].concat());
        let only_known = (!known.is_empty()).then(|| {
            let text = t!("group-add-known", #count = known.len());
            view! { <Button text look=Look::Primary submission on_click=move || add(&known) /> }
        });
        view! {
            <Note tone=Tone::Warning><p role="status">{question}</p></Note>
            <div class="row">{only_known} <Button text=t!("group-add-unknown") submission on_click=move || add(&all) /></div>
        }
        .into_any()
    };
    view! {
        <Form submission on_submit=submit>
            <TextArea name="recipients" label=t!("group-ids") hint=t!("group-ids-hint") rows=8 required=true on_input=move |_: String| with_unknown.set(None) />
            {rebuild_on(move || with_unknown.get(), actions)}
        </Form>
    }
    .into_any()
}

fn rename_button(group: &Group) -> AnyView {
    let (open, group) = (RwSignal::new(false), StoredValue::new(group.clone()));
    let (submission, loads) = (Submission::default(), Loads::here());
    let submit = move |fields: Fields| {
        let Group { key, name, .. } = group.get_value();
        submission.run(rename_group(key, fields.text("name"), Some(name.unwrap_or_default())), move |()| {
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
