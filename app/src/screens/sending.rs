//! The current state of sending, and the buttons that pause it.

mod banner;
mod health;
mod switches;

use std::time::Duration;

pub use banner::banner;
use domain::Channel;
use domain::pause::PauseSubject;
use domain::provider::ProviderState;
use domain::wire::sending::{ChannelBacklog, Pause, ProviderHealth, Sending};
use switches::Switches;

use crate::prelude::*;

const REFRESH_EVERY: Duration = Duration::from_secs(3);

staff_fn! {
    #[at = "sending"]
    async fn find_sending(engine, caller) -> Sending {
        engine.sending(caller).await
    }
}

pub fn screen() -> AnyView {
    Loads::here().refresh_every(REFRESH_EVERY);
    let switches = Switches::new();
    let show = move |Sending { channels, providers, pauses }| {
        view! {
            {overall(&pauses, switches)}
            {paused_templates(&pauses, switches)}
            {backlogs(channels, &providers, &pauses, switches)}
            {health::section(providers, &pauses, switches)}
        }
        .into_any()
    };
    view! {
        <PageHeader title=t!("sending") about=t!("sending-about") />
        {switches.view()}
        {load(find_sending, show)}
    }
    .into_any()
}

fn pause_of<'a>(pauses: &'a [Pause], subject: &PauseSubject) -> Option<&'a Pause> {
    pauses.iter().find(|pause| pause.subject == *subject)
}

fn by_whom(pause: &Pause) -> AnyView {
    view! { <span class="beside">{pause.by.clone()}" · "{local_time(pause.since)}</span> }.into_any()
}

fn overall(pauses: &[Pause], switches: Switches) -> AnyView {
    let pause = pause_of(pauses, &PauseSubject::All);
    let (tone, text) = match pause {
        Some(_) => (Tone::Warning, t!("sending-all-paused")),
        None if organisation().suspended => (Tone::Warning, t!("organisation-suspended")),
        None => (Tone::Good, t!("sending-all-running")),
    };
    view! {
        <div class="card offer overall">
            <p>
                <Badge tone text />
                {pause.map(by_whom)}
            </p>
            {switches.button(PauseSubject::All, pause.is_some())}
        </div>
    }
    .into_any()
}

fn paused_templates(pauses: &[Pause], switches: Switches) -> Option<AnyView> {
    let row = |pause: &Pause| {
        let PauseSubject::Template(code, channel) = &pause.subject else { return None };
        Some(view! {
            <tr>
                <td>
                    <code>{code.to_string()}</code>
                </td>
                <td>{word(*channel)}</td>
                <td class="prose">{pause.error.clone().unwrap_or_else(|| t!("sending-paused-by", name = pause.by))}</td>
                <td class="muted">{local_time(pause.since)}</td>
                <td class="action">{switches.button(pause.subject.clone(), true)}</td>
            </tr>
        })
    };
    let rows: Vec<_> = pauses.iter().filter_map(row).collect();
    let columns = labels!["console-template", "console-channel", "sending-why", "sending-since", "keys-actions"];
    (!rows.is_empty()).then(|| {
        view! {
            <Section title=t!("sending-templates") about=t!("sending-templates-about")>
                <Table label=t!("sending-templates") columns>
                    {rows}
                </Table>
            </Section>
        }
        .into_any()
    })
}

/// An external channel counts as running only if it has a healthy provider that is not a sandbox.
fn state_of(channel: Channel, providers: &[ProviderHealth]) -> (Tone, String) {
    let own: Vec<&ProviderHealth> = providers.iter().filter(|provider| provider.channel == channel).collect();
    let any = |state: ProviderState| own.iter().any(|provider| !provider.sandbox && provider.state == state);
    match () {
        () if !channel.is_external() || any(ProviderState::Healthy) => (Tone::Good, t!("sending-running")),
        () if own.is_empty() => (Tone::Neutral, t!("sending-no-provider")),
        () if own.iter().all(|provider| provider.sandbox) => (Tone::Warning, t!("sending-sandbox-only")),
        () if any(ProviderState::Throttled) => (Tone::Warning, word(ProviderState::Throttled)),
        () if any(ProviderState::Failing) => (Tone::Warning, word(ProviderState::Failing)),
        () => (Tone::Bad, t!("sending-stopped")),
    }
}

fn backlogs(
    channels: Vec<ChannelBacklog>,
    providers: &[ProviderHealth],
    pauses: &[Pause],
    switches: Switches,
) -> AnyView {
    let all_paused = pause_of(pauses, &PauseSubject::All).is_some();
    let row = |ChannelBacklog { channel, ready, held }| {
        let subject = PauseSubject::Channel(channel);
        let pause = pause_of(pauses, &subject);
        let (tone, text) = match pause.is_some() || all_paused {
            true => (Tone::Warning, t!("provider-state-paused")),
            false => state_of(channel, providers),
        };
        let reasons =
            held.into_iter().map(|(reason, count)| t!("sending-held-for", reason = word(reason), #count = count));
        view! {
            <tr>
                <td>
                    <strong>{word(channel)}</strong>
                </td>
                <td class="prose">
                    <Badge tone text />
                    {pause.map(by_whom)}
                </td>
                <td>{ready.to_string()}</td>
                <td class="prose">{reasons.reduce(|all, next| format!("{all} · {next}")).unwrap_or_else(|| "0".into())}</td>
                <td class="action">{switches.button(subject, pause.is_some())}</td>
            </tr>
        }
    };
    let is_shown = |one: &ChannelBacklog| {
        is_in_use(one.channel)
            || one.ready > 0
            || !one.held.is_empty()
            || pause_of(pauses, &PauseSubject::Channel(one.channel)).is_some()
    };
    let rows = channels.into_iter().filter(is_shown).map(row).collect_view();
    let columns = labels!["console-channel", "console-status", "sending-ready", "sending-held", "keys-actions"];
    view! {
        <Section title=t!("sending-channels") about=t!("sending-channels-about")>
            <Table label=t!("sending-channels") columns>
                {rows}
            </Table>
        </Section>
    }
    .into_any()
}
