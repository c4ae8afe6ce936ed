use domain::Permission;
use domain::pause::PauseSubject;
use domain::provider::ProviderState;
use domain::wire::sending::{Pause, ProviderError, ProviderHealth};

use super::switches::Switches;
use super::{by_whom, pause_of};
use crate::prelude::*;
use crate::shared::descriptions::rate_in_words;

pub fn section(all: Vec<ProviderHealth>, pauses: &[Pause], switches: Switches) -> AnyView {
    if all.is_empty() {
        let add =
            may(Permission::ManageProviders).then(|| view! { <LinkButton text=t!("providers") href=PROVIDERS /> });
        return view! {
            <EmptyState icon=Icon::PLUG title=t!("providers-none") advice=t!("sending-no-providers")>
                {add}
            </EmptyState>
        }
        .into_any();
    }
    let columns = labels![
        "sending-provider",
        "console-channel",
        "console-status",
        "providers-rate",
        "sending-quota",
        "sending-in-flight",
        "sending-backlog",
        "keys-actions"
    ];
    let rows = all.into_iter().map(|provider| rows(provider, pauses, switches)).collect_view();
    view! {
        <Section title=t!("providers") about=t!("sending-providers-about")>
            <Table label=t!("providers") columns>
                {rows}
            </Table>
        </Section>
    }
    .into_any()
}

fn rows(provider: ProviderHealth, pauses: &[Pause], switches: Switches) -> AnyView {
    let subject = PauseSubject::Provider(provider.name.clone());
    let pause = pause_of(pauses, &subject);
    let href = may(Permission::ManageProviders).then(|| format!("{}/{}", PROVIDERS, provider.name));
    let name = match href {
        Some(href) => view! { <a href=href>{provider.name.to_string()}</a> }.into_any(),
        None => provider.name.to_string().into_any(),
    };
    let next_try = provider.next_try_at.filter(|_| pause.is_none());
    let next_try =
        next_try.map(|at| view! { <span class="beneath">{t!("sending-next-try")}" "{local_time(at)}</span> });
    view! {
        <tr>
            <td>
                <strong>{name}</strong>
                <span class="beside">{if provider.inherited { t!("providers-borrowed") } else if provider.sandbox { t!("provider-kind-capture") } else { provider.kind.clone() }}</span>
            </td>
            <td>{word(provider.channel)}</td>
            <td class="prose">{status_badge(provider.state)} {pause.map(by_whom)} {next_try}</td>
            <td class="muted">{provider.rate.map_or_else(|| if provider.inherited { "–".to_owned() } else { t!("providers-unlimited") }, rate_in_words)}</td>
            <td>{quota(provider.used_today.zip(provider.daily_quota))}</td>
            <td>{provider.in_flight.to_string()}</td>
            <td>{provider.backlog.to_string()}</td>
            <td class="action">{(!provider.inherited).then(|| switches.button(subject, pause.is_some()))}</td>
        </tr>
        {provider.last_error.map(|error| last_error(error, provider.state))}
    }
    .into_any()
}

fn quota(spent: Option<(u32, u32)>) -> AnyView {
    let Some((used, quota)) = spent else {
        return view! { <span class="muted">{t!("providers-unlimited")}</span> }.into_any();
    };
    view! {
        <progress value=used.to_string() max=quota.to_string() aria-hidden="true" />
        {format!("{used} / {quota}")}
    }
    .into_any()
}

fn last_error(ProviderError { at, outcome, detail }: ProviderError, state: ProviderState) -> AnyView {
    let tone = (state != ProviderState::Healthy).then(|| state.tone().name());
    view! {
        <tr class="remark" data-tone=tone>
            <td class="prose" colspan="8">
                {t!("sending-last-error", outcome = word(outcome), detail = detail)}
                <span class="beside">{local_time(at)}</span>
            </td>
        </tr>
    }
    .into_any()
}
