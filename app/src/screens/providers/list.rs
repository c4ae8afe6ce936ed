use domain::Permission;
use domain::provider::kind::Kind;
use domain::wire::provider::Provider;

use super::kinds::list_kinds;
use crate::prelude::*;
use crate::shared::descriptions::rate_in_words;

staff_fn! {
    #[at = "providers"]
    async fn list_providers(engine, caller) -> (Vec<Provider>, Vec<Kind>) { Ok((engine.providers(caller)?.items, engine.provider_kinds(caller)?)) }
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
            {load(list_kinds, |kinds: Vec<Kind>| view! { <div class="options">{kinds.iter().map(options).collect_view()}</div> }.into_any())}
        </Dialog>
    }
    .into_any()
}

/// The kind itself, and then each of its presets.
fn options(kind: &Kind) -> AnyView {
    let option = |preset: &str, label, about| {
        let href = Query::default().with("preset", preset).at(&format!("{NEW_PROVIDER}/{}", kind.name));
        view! { <a href=href>{kind.channel.map_or(Icon::PLUG, Icon::of).view()} <strong>{say(label)}</strong> <small>{say(about)}</small></a> }
    };
    let presets = kind.presets.iter().map(|preset| option(&preset.name, &preset.label, &preset.about));
    [option("", &kind.label, &kind.about)].into_iter().chain(presets).collect_view().into_any()
}

fn table((mut providers, kinds): (Vec<Provider>, Vec<Kind>)) -> AnyView {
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
            {providers.into_iter().map(|provider| row(provider, &kinds)).collect_view()}
        </Table>
    }
    .into_any()
}

fn row(provider: Provider, kinds: &[Kind]) -> AnyView {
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
            <td>{kinds.iter().find(|kind| kind.name == provider.kind).map(|kind| say(&kind.label))}</td>
            <td>{provider.order.to_string()}</td>
            <td>{provider.weight.to_string()}</td>
            {limit(provider.rate.map(rate_in_words))}
            {limit(provider.daily_quota.map(|quota| quota.to_string()))}
        </tr>
    }
    .into_any()
}
