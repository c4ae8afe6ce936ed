use domain::Permission;
use domain::provider::ProviderKind;
use domain::wire::provider::Provider;

use super::kinds;
use crate::prelude::*;
use crate::shared::descriptions::rate_in_words;

staff_fn! {
    #[at = "providers"]
    async fn list_providers(engine, caller) -> Vec<Provider> {
        engine.providers(caller).map(|page| page.items)
    }
}

pub fn list() -> AnyView {
    let open = RwSignal::new(false);
    let add = may(Permission::ManageProviders)
        .then(|| view! { <Button text=t!("providers-add") look=Look::Primary on_click=move || open.set(true) /> });
    view! {
        <PageHeader title=t!("providers") about=t!("providers-about")>
            {add}
        </PageHeader>
        {load(list_providers, table)}
        <Dialog open title=t!("providers-add")>
            <div class="options">{ProviderKind::ALL.iter().copied().map(option).collect_view()}</div>
        </Dialog>
    }
    .into_any()
}

fn option(kind: ProviderKind) -> AnyView {
    view! {
        <a href=format!("{NEW_PROVIDER}/{kind}")>
            {kinds::channel(kind).map_or(Icon::PLUG, Icon::of).view()}
            <strong>{word(kind)}</strong>
            <small>{kinds::about(kind)}</small>
        </a>
    }
    .into_any()
}

fn table(mut providers: Vec<Provider>) -> AnyView {
    if providers.is_empty() {
        return view! { <EmptyState icon=Icon::PLUG title=t!("providers-none") advice=t!("providers-none-advice") /> }
            .into_any();
    }
    providers.sort_by_key(|provider| provider.channel);
    let columns = labels![
        "providers-name",
        "console-channel",
        "providers-kind",
        "providers-order",
        "providers-weight",
        "providers-rate",
        "providers-quota"
    ];
    view! {
        <Table label=t!("providers") columns>
            {providers.into_iter().map(row).collect_view()}
        </Table>
    }
    .into_any()
}

fn row(provider: Provider) -> AnyView {
    let limit = |limit: Option<String>| {
        let class = limit.is_none().then_some("muted");
        view! { <td class=class>{limit.unwrap_or_else(|| if provider.inherited { "–".to_owned() } else { t!("providers-unlimited") })}</td> }
    };
    let lent = if provider.inherited {
        Some(t!("providers-borrowed"))
    } else {
        (provider.shared && !organisation().is_alone).then(|| t!("providers-lent"))
    };
    let regions = (!provider.regions.is_empty()).then(|| provider.regions.join(", "));
    view! {
        <tr>
            <td>
                <a class="row-link" href=format!("{PROVIDERS}/{}", provider.name)>
                    {provider.name.to_string()}
                </a>
                <span class="beside">{lent}</span>
            </td>
            <td>{word(provider.channel)}{regions.map(|regions| view! { <span class="beside">{regions}</span> })}</td>
            <td>{word(provider.kind)}</td>
            <td>{provider.order.to_string()}</td>
            <td>{provider.weight.to_string()}</td>
            {limit(provider.rate.map(rate_in_words))}
            {limit(provider.daily_quota.map(|quota| quota.to_string()))}
        </tr>
    }
    .into_any()
}
