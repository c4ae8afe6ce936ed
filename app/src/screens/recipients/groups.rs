use domain::wire::group::Group;
use domain::{Permission, PlatformId};

use super::group_title;
use crate::prelude::*;

staff_fn! {
    #[at = "groups"]
    async fn find_groups(engine, caller, query: Query) -> Counted<Group> {
        let fetch = |query: Query| engine.groups(caller, domain::Loose::from_query(query.0));
        match query.get("search").is_empty() && caller.require(Permission::ReadRecipients).is_ok() {
            true => Ok(Counted::new(fetch(query).await?, engine.count_groups(caller).await?)),
            false => counted(query, fetch).await,
        }
    }
}

staff_action! {
    #[at = "create-group"]
    async fn create_group(engine, caller, key: String, name: String) -> PlatformId {
        Ok(engine.create_group(caller, &key, domain::Loose::parse(serde_json::json!({"name": name}))).await?.key)
    }
}

pub fn groups() -> AnyView {
    let (query, open) = (Query::here(), RwSignal::new(false));
    let create = may(Permission::EditGroups)
        .then(|| view! { <Button text=t!("group-new") look=Look::Primary on_click=move || open.set(true) /> });
    let show = move |page: Counted<Group>| {
        let (title, advice) = match query.get().0.is_empty() {
            _ if !page.items.is_empty() => return table(page),
            true => (t!("groups-none"), t!("groups-none-advice")),
            false => (t!("groups-no-match"), t!("groups-no-match-advice")),
        };
        view! { <EmptyState icon=Icon::GROUP title advice /> }.into_any()
    };
    view! {
        <PageHeader title=t!("groups") about=t!("groups-about")>{create}</PageHeader>
        <Filtered common=vec![Filter::text("search", t!("groups-search"))]>
            {load(move || find_groups(query.get()), show)}
        </Filtered>
        <Dialog open title=t!("group-new")>{form()}</Dialog>
    }
    .into_any()
}

fn table(Counted { items, next, total }: Counted<Group>) -> AnyView {
    let row = |group: Group| {
        view! {
            <tr>
                <td><a class="row-link" href=group_path(&group.key)>{group_title(&group)}</a></td>
                <td><code>{group.key.to_string()}</code></td>
                <td>{group.members}</td>
                <td class="muted">{local_time(group.created_at)}</td>
            </tr>
        }
    };
    let columns = labels!["group", "group-key", "group-members", "keys-created"];
    view! {
        <Table label=t!("groups") columns>{items.into_iter().map(row).collect_view()}</Table>
        <Pager next total />
    }
    .into_any()
}

fn form() -> AnyView {
    let (submission, navigate) = (Submission::default(), use_navigate());
    let submit = move |fields: Fields| {
        let (call, navigate) = (create_group(fields.text("key"), fields.text("name")), navigate.clone());
        submission.run(call, move |key| navigate(&group_path(&key), Default::default()));
    };
    view! {
        <Form submission on_submit=submit>
            <TextField name="key" label=t!("group-key") hint=t!("group-key-hint") required=true />
            <TextField name="name" label=t!("group-name") />
            <SubmitButton text=t!("group-create") />
        </Form>
    }
    .into_any()
}
