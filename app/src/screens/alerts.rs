//! The alerts that Belfry has raised, and the targets that it sends them to.

mod target_form;
mod targets;

use domain::Permission;
use domain::alert::AlertKind;
use domain::wire::alert::Alert;

use crate::prelude::*;

staff_fn! {
    #[at = "alerts"]
    async fn find_alerts(engine, caller, query: Query) -> Counted<Alert> {
        counted(query, |query| engine.alerts(caller, domain::Loose::from_query(query.0))).await
    }
}

pub fn screen() -> AnyView {
    let (query, loads) = (Query::here(), Loads::here());
    view! {
        <PageHeader title=t!("alerts") about=t!("alerts-about")>
            <Button text=t!("console-refresh") on_click=move || loads.refresh() />
        </PageHeader>
        {may(Permission::ManageProviders).then(targets::section)}
        <Section title=t!("alerts-history") about=t!("alerts-history-about")>
            {load(move || find_alerts(query.get()), table)}
        </Section>
    }
    .into_any()
}

fn table(Counted { items, next, total }: Counted<Alert>) -> AnyView {
    if items.is_empty() {
        return view! { <EmptyState icon=Icon::WARNING title=t!("alerts-none") advice=t!("alerts-none-advice") /> }
            .into_any();
    }
    let columns = labels!["alerts-what", "console-status", "providers-kind", "alerts-began", "alerts-ended"];
    view! {
        <Table label=t!("alerts-history") columns>
            {items.into_iter().map(row).collect_view()}
        </Table>
        <Pager next total />
    }
    .into_any()
}

fn row(alert: Alert) -> AnyView {
    let (tone, text) = match alert.ended_at {
        Some(_) => (Tone::Neutral, t!("alerts-over")),
        None => (Tone::Bad, t!("alerts-open")),
    };
    // An alert about rejected events has no other page to link to.
    let title = match alert.kind {
        AlertKind::EventsRefused => view! { <strong>{alert.title}</strong> }.into_any(),
        _ => view! { <a class="row-link" href=alert.url>{alert.title}</a> }.into_any(),
    };
    view! {
        <tr>
            <td class="prose">
                {title}
                <p class="muted">{alert.detail}</p>
            </td>
            <td>
                <Badge tone text />
            </td>
            <td>{word(alert.kind)}</td>
            <td class="muted">{local_time(alert.began_at)}</td>
            <td class="muted">{alert.ended_at.map(local_time)}</td>
        </tr>
    }
    .into_any()
}
