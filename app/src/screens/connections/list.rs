use domain::Permission;
use domain::wire::connector::{Connector, ConnectorKind};

use super::state;
use crate::prelude::*;

staff_fn! {
    #[at = "connectors"]
    async fn list_connectors(engine, caller) -> Vec<Connector> {
        engine.connectors(caller).await.map(|page| page.items)
    }
}

pub fn list() -> AnyView {
    let open = RwSignal::new(false);
    let actions = may(Permission::ManageProviders).then(|| {
        view! {
            <LinkButton text=t!("connections-teachers") href=FOUND_TEACHERS />
            <Button text=t!("connections-add") look=Look::Primary on_click=move || open.set(true) />
        }
    });
    view! {
        <PageHeader title=t!("connections") about=t!("connections-about")>{actions}</PageHeader>
        {load(list_connectors, table)}
        <Dialog open title=t!("connections-add")>
            <div class="options">{ConnectorKind::ALL.iter().copied().map(option).collect_view()}</div>
        </Dialog>
    }
    .into_any()
}

fn option(kind: ConnectorKind) -> AnyView {
    let (icon, about) = match kind {
        ConnectorKind::Moodle => (Icon::PAGE, t!("connections-moodle")),
        ConnectorKind::Canvas => (Icon::PAGE, t!("connections-canvas")),
        ConnectorKind::Oneroster => (Icon::PEOPLE, t!("connections-oneroster")),
        ConnectorKind::Icalendar => (Icon::CALENDAR, t!("connections-icalendar")),
    };
    view! { <a href=format!("{CONNECTIONS}/new/{kind}")>{icon.view()}<strong>{word(kind)}</strong><small>{about}</small></a> }.into_any()
}

fn table(connectors: Vec<Connector>) -> AnyView {
    if connectors.is_empty() {
        return view! { <EmptyState icon=Icon::LINK title=t!("connections-none") advice=t!("connections-none-advice") /> }.into_any();
    }
    let row = |connector: Connector| {
        let (state, Connector { name, kind, host, status, next_sync_at, .. }) = (state(&connector), connector);
        view! {
            <tr>
                <td><a class="row-link" href=format!("{CONNECTIONS}/{name}")>{name.to_string()}</a></td>
                <td>{word(kind)}<span class="beneath">{host}</span></td>
                <td>{state}</td>
                <td>{status.map(status_badge)}</td>
                <td class="muted">{next_sync_at.map(local_time)}</td>
            </tr>
        }
    };
    let columns =
        labels!["providers-name", "connections-source", "console-status", "connections-latest", "connections-next"];
    view! { <Table label=t!("connections") columns>{connectors.into_iter().map(row).collect_view()}</Table> }.into_any()
}
