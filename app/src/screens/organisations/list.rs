use domain::view::organisation::{Figures, OrganisationSummary};
use domain::{Channel, Permission};

use super::{form, page_path, status};
use crate::prelude::*;
use crate::shared::usage::sent;

staff_fn! {
    #[at = "organisations"]
    async fn find_organisations(engine, caller, query: Query) -> Counted<OrganisationSummary> {
        counted(query, |query| {
            let (period, filter): (Vec<_>, Vec<_>) = query.0.into_iter().partition(|(name, _)| name == "from" || name == "to");
            engine.organisations_overview(caller, domain::Loose::from_query(filter), domain::Loose::from_query(period))
        })
        .await
    }
}

pub fn list() -> AnyView {
    let (query, open, manages) = (Query::here(), RwSignal::new(false), may(Permission::ManageInstall));
    let mut common = vec![Filter::text("search", t!("organisations-search"))];
    if manages {
        common.extend([Filter::date("from", t!("usage-first-day")), Filter::date("to", t!("usage-last-day"))]);
    }
    let typed = RwSignal::new(None::<Query>);
    let export = Signal::derive(move || {
        let query = typed.get().unwrap_or_else(|| query.get());
        Query::of(&[("from", query.get("from")), ("to", query.get("to"))]).at(USAGE_EXPORT)
    });
    let offers = manages.then(|| {
        view! {
            <DownloadButton text=t!("usage-export") href=export />
            <Button text=t!("organisation-new") look=Look::Primary on_click=move || open.set(true) />
        }
    });
    let about = if manages { t!("organisations-about") } else { t!("organisations-about-own") };
    view! {
        <PageHeader title=t!("organisations") about>{offers}</PageHeader>
        <Filtered common typed>{load(move || find_organisations(query.get()), table)}</Filtered>
        <Dialog open title=t!("organisation-new")>{form::new()}</Dialog>
    }
    .into_any()
}

fn table(Counted { items, next, total }: Counted<OrganisationSummary>) -> AnyView {
    if items.is_empty() {
        return view! { <EmptyState icon=Icon::SEARCH title=t!("organisations-no-match") advice=t!("organisations-no-match-advice") /> }.into_any();
    }
    let has_sent = |channel: &Channel| {
        items
            .iter()
            .flat_map(|one| &one.figures)
            .any(|figures| figures.usage.channels.get(channel).is_some_and(|used| used.sent > 0))
    };
    let channels =
        Vec::from_iter(Channel::EXTERNAL.iter().copied().filter(|channel| is_in_use(*channel) || has_sent(channel)));
    let mut columns = labels!["organisation", "console-status"];
    if may(Permission::ManageInstall) {
        columns.extend(channels.iter().map(|channel| word(*channel)).chain(labels![
            "sending-backlog",
            "organisation-open-alerts",
            "keys-actions"
        ]));
    }
    let rows = items.into_iter().map(|one| row(one, &channels)).collect_view();
    view! { <Table label=t!("organisations") columns>{rows}</Table> <Pager next total in_order=true /> }.into_any()
}

fn row(OrganisationSummary { key, name, suspended, figures }: OrganisationSummary, channels: &[Channel]) -> AnyView {
    let current =
        (organisation().key == key).then(|| view! { <span class="beside">{t!("organisation-current")}</span> });
    let figures = figures.map(|Figures { usage, backlog, open_alerts }| {
        let alerts = match open_alerts {
            0 => "0".into_any(),
            count => view! { <a href=in_organisation(&key, ALERTS) rel="external"><Badge tone=Tone::Bad text=count.to_string() /></a> }.into_any(),
        };
        view! {
            {channels.iter().map(|channel| view! { <td>{sent(usage.channels.get(channel).unwrap_or(&Default::default()))}</td> }).collect_view()}
            <td>{grouped(backlog)}</td>
            <td>{alerts}</td>
            <td class="action"><LinkButton text=t!("organisation-manage") href=page_path(&key) /></td>
        }
    });
    view! {
        <tr>
            <td>
                <a href=in_organisation(&key, HOME) rel="external"><strong>{name}</strong></a>
                {current}
                <code class="beneath">{key.to_string()}</code>
            </td>
            <td>{status(suspended)}</td>
            {figures}
        </tr>
    }
    .into_any()
}
