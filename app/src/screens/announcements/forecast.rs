//! Tables of the expected and actual delivery counts for each channel.

use std::collections::BTreeMap;

use domain::history::{DeliveryStatus, Reason};
use domain::view::announcement::{DeliveryCount, Forecast};
use domain::wire::event::ChannelReach;
use domain::{Channel, Locale, Period};

use crate::prelude::*;
use crate::shared::locales::name_view;

pub fn forecast_table(forecast: &Forecast) -> AnyView {
    let row = |(channel, reach): (&Channel, &ChannelReach)| {
        let not_reached = reach.sandbox.unwrap_or_default() + reach.unopened.unwrap_or_default();
        // A sibling's message carries what is combined.
        let skipped = reach.missed.iter().filter(|(reason, _)| **reason != Reason::Combined).map(|(_, count)| count);
        let missed = reach.expired + not_reached + skipped.sum::<u64>();
        channel_row(*channel, vec![reach.reached - not_reached, missed], remarks(reach))
    };
    let rows: Vec<AnyView> =
        forecast.reach.iter().filter(|(channel, reach)| is_in_use(**channel) || reach.reached > 0).map(row).collect();
    let columns = labels!["console-channel", "forecast-reached", "forecast-missed", "forecast-remarks"];
    let language = |(locale, count): (&Locale, &u64)| view! { <span class="chip">{name_view(locale.to_string())}" · "{*count}</span> };
    let messages = |reach: &ChannelReach| {
        let skipped =
            reach.missed.iter().filter(|(reason, _)| !matches!(reason, Reason::Combined | Reason::NoGuardian));
        reach.reached + reach.expired + skipped.map(|(_, count)| count).sum::<u64>()
    };
    let several = forecast.reach.values().map(messages).max().filter(|messages| *messages > forecast.people);
    let several = several.map(|count| view! { <p class="muted">{t!("forecast-messages", #count = count)}</p> });
    let languages = (forecast.languages.len() > 1)
        .then(|| view! { <div class="row">{forecast.languages.iter().map(language).collect_view()}</div> });
    view! {
        <p>{t!("forecast-people", #count = forecast.people)}</p>
        {languages}
        {several}
        <Table label=t!("forecast-by-channel") columns>{rows}</Table>
    }
    .into_any()
}

pub fn result_table(deliveries: &[DeliveryCount]) -> AnyView {
    let mut channels = BTreeMap::<Channel, ([u64; 3], BTreeMap<String, u64>)>::new();
    for &DeliveryCount { channel, status, reason, is_sandbox, is_unopened, count } in deliveries {
        let (counts, causes) = channels.entry(channel).or_default();
        let column =
            if status.got_through() && !is_sandbox && !is_unopened { 0 } else { 2 - usize::from(status.is_final()) };
        counts[column] += if reason == Some(Reason::Combined) { 0 } else { count };
        let cause = is_sandbox
            .then(|| t!("forecast-sandbox"))
            .or((is_unopened && reason != Some(Reason::Withdrawn)).then(|| t!("forecast-unopened")))
            .or(reason.map(word))
            .or_else(|| (column == 1).then(|| word(status)));
        cause.into_iter().for_each(|cause| *causes.entry(cause).or_default() += count);
    }
    channels.retain(|channel, ([reached, _, waiting], _)| is_in_use(*channel) || *reached + *waiting > 0);
    let row = |(channel, (counts, causes)): (Channel, ([u64; 3], BTreeMap<String, u64>))| {
        channel_row(channel, counts.into(), causes.into_iter().map(|(cause, count)| counted(cause, count)).collect())
    };
    let columns =
        labels!["console-channel", "forecast-reached", "forecast-missed", "forecast-waiting", "forecast-remarks"];
    view! { <Table label=t!("announcement-result-by-channel") columns>{channels.into_iter().map(row).collect_view()}</Table> }
        .into_any()
}

fn channel_row(channel: Channel, counts: Vec<u64>, remarks: Vec<String>) -> AnyView {
    view! {
        <tr>
            <td><strong>{word(channel)}</strong></td>
            {counts.into_iter().map(|count| view! { <td>{count}</td> }).collect_view()}
            <td class="prose muted">{remarks.into_iter().map(|remark| view! { <p>{remark}</p> }).collect_view()}</td>
        </tr>
    }
    .into_any()
}

fn remarks(reach: &ChannelReach) -> Vec<String> {
    let by_reason = |(reason, count): (&Reason, &u64)| counted(word(*reason), *count);
    let expired = (reach.expired > 0).then(|| counted(word(DeliveryStatus::Expired), reach.expired));
    let costs = [
        reach.sandbox.map(|count| counted(t!("forecast-sandbox"), count)),
        reach.unopened.map(|count| counted(t!("forecast-unopened"), count)),
        reach.parts.map(|parts| t!("forecast-parts", #count = parts)),
        reach.takes.map(takes),
        reach.over_quota.map(|count| t!("forecast-over-quota", #count = count)),
    ];
    reach.missed.iter().chain(&reach.held).map(by_reason).chain(expired).chain(costs.into_iter().flatten()).collect()
}

fn counted(cause: String, count: u64) -> String {
    t!("forecast-cause", cause = cause, #count = count)
}

fn takes(period: Period) -> String {
    let seconds = period.millis().unsigned_abs().div_ceil(1_000);
    match seconds {
        ..120 => t!("forecast-takes-seconds", #count = seconds),
        120..7_200 => t!("forecast-takes-minutes", #count = seconds.div_ceil(60)),
        7_200.. => t!("forecast-takes-hours", #count = seconds.div_ceil(3_600)),
    }
}
