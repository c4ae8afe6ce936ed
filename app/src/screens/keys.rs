//! The keys with which services call the API.

use crate::visit::may_span_organisations;
use domain::view::access::ApiKey;
use domain::{KeyId, Permission, Scope, Secret};

use crate::prelude::*;
use crate::shared::descriptions::time_or_never;

staff_fn! {
    #[at = "keys"]
    async fn list_keys(engine, caller) -> Vec<ApiKey> {
        engine.keys(caller).await
    }

    #[at = "revoke-key"]
    async fn revoke_key(engine, caller, id: KeyId) -> () {
        engine.revoke_key(caller, id).await
    }
}

staff_action! {
    #[at = "create-key"]
    async fn create_key(engine, caller, name: String, scopes: Vec<Scope>, all_organisations: Option<bool>) -> Secret {
        engine.create_key(caller, &name, &scopes, all_organisations).await
    }
}

pub fn screen() -> AnyView {
    let open = RwSignal::new(false);
    let create = may(Permission::ManageAccess)
        .then(|| view! { <Button text=t!("keys-new") look=Look::Primary on_click=move || open.set(true) /> });
    view! {
        <PageHeader title=t!("keys") about=t!("keys-about")>
            {create}
        </PageHeader>
        {load(list_keys, table)}
        <Dialog open title=t!("keys-new")>
            {new_key()}
        </Dialog>
    }
    .into_any()
}

fn table(keys: Vec<ApiKey>) -> AnyView {
    if keys.is_empty() {
        return view! { <EmptyState icon=Icon::KEY title=t!("keys-none") advice=t!("keys-none-advice") /> }.into_any();
    }
    let columns = labels!["keys-name", "keys-key", "keys-scopes", "keys-created", "keys-last-used", "keys-actions"];
    view! {
        <Table label=t!("keys") columns>
            {keys.into_iter().map(row).collect_view()}
        </Table>
    }
    .into_any()
}

fn row(key: ApiKey) -> AnyView {
    let (id, loads, toasts) = (key.id, Loads::here(), Toasts::here());
    let revoked = move || {
        toasts.show(t!("keys-revoked-news"));
        loads.refresh();
    };
    let action = if key.revoked {
        view! { <Badge text=t!("keys-revoked") /> }.into_any()
    } else {
        let question = t!("keys-revoke-question", name = key.name);
        Confirm { button: t!("keys-revoke"), question, consequence: t!("keys-revoke-consequence") }
            .then(move || revoke_key(id), revoked)
    };
    let for_all = (key.all_organisations && !organisation().is_alone).then(|| t!("keys-for-all"));
    let scopes: Vec<String> = key.scopes.into_iter().map(word).chain(for_all).collect();
    view! {
        <tr class=key.revoked.then_some("muted")>
            <td>
                <strong>{key.name}</strong>
            </td>
            <td>
                <code>{format!("{}…", key.prefix)}</code>
            </td>
            <td>{scopes.join(" · ")}</td>
            <td class="muted">{local_time(key.created_at)}</td>
            <td class="muted">{time_or_never(key.last_used_at)}</td>
            <td class="action">{action}</td>
        </tr>
    }
    .into_any()
}

fn new_key() -> AnyView {
    let (submission, loads, made) = (Submission::default(), Loads::here(), RwSignal::new(None));
    let submit = move |fields: Fields| {
        let for_all = may_span_organisations().then(|| fields.checked("all_organisations"));
        submission.run(create_key(fields.text("name"), fields.ticked("scopes"), for_all), move |key| {
            made.try_set(Some(key));
            loads.refresh();
        });
    };
    let form = move || {
        let about = Scope::ALL.iter().map(|scope| match scope {
            Scope::Read => t!("keys-scope-read"),
            Scope::Send => t!("keys-scope-send"),
            Scope::Admin => t!("keys-scope-admin"),
        });
        let choices = choices(Scope::ALL).into_iter().zip(about).collect();
        view! {
            <Form submission on_submit=submit>
                <TextField name="name" label=t!("keys-name") hint=t!("keys-name-hint") required=true />
                <Checkboxes name="scopes" label=t!("keys-scopes") choices ticked=vec![Scope::Send.to_string()] />
                {may_span_organisations().then(|| view! { <Checkbox name="all_organisations" label=t!("keys-for-all") hint=t!("keys-for-all-hint") /> })}
                <SubmitButton text=t!("keys-create") />
            </Form>
        }
        .into_any()
    };
    let shown = |key: Secret| {
        view! {
            <ShownOnce label=t!("keys-key") text=key.expose().to_owned()>
                <p>{t!("keys-shown-once")}</p>
            </ShownOnce>
        }
        .into_any()
    };
    (move || made.get().map_or_else(form, shown)).into_any()
}
