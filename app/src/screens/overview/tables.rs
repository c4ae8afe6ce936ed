use std::cmp::Reverse;

use domain::statistics::Measure;
use domain::view::overview::{Counts, Overview};

use super::chart::parts;
use crate::prelude::*;
use crate::shared::tasks::count_link;

/// A row's name, its counts, and the filters that select its tasks.
type Row<'a> = (String, &'a Counts, Query);
/// A column's name, its measure, and the extra filter that selects a cell's tasks.
type Column = (String, Measure, (&'static str, String));

pub fn all(overview: &Overview, since: &Query) -> AnyView {
    let only = |name: &str, value: &str| since.clone().with(name, value);
    let channels =
        overview.channels.iter().filter(|(channel, counts)| is_in_use(**channel) || counts.of(Measure::Sent) > 0);
    let channels: Vec<Row<'_>> =
        channels.map(|(channel, counts)| (word(*channel), counts, only("channel", channel.as_str()))).collect();
    let named =
        |filter: &'static str| move |(name, counts): (&domain::Code, _)| (name.to_string(), counts, only(filter, name));
    let mut templates: Vec<Row<'_>> = overview.templates.iter().map(named("template")).collect();
    templates.sort_by_key(|(_, counts, _)| Reverse(counts.of(Measure::Tasks)));
    let providers: Vec<Row<'_>> = overview.providers.iter().map(named("provider")).collect();

    let result = |name, measure: Measure| (name, measure, ("result", measure.to_string()));
    let ended = [
        result(t!("delivery-result-sent"), Measure::Sent),
        result(t!("delivery-result-failed"), Measure::Failed),
        result(t!("delivery-result-skipped"), Measure::Skipped),
    ];
    let made = (t!("console-tasks"), Measure::Tasks, ("", String::new()));
    let read = (t!("console-is-read"), Measure::Read, ("read", "true".to_owned()));
    let by_template: Vec<Column> = [made].into_iter().chain(ended.clone()).chain([read]).collect();
    let slowness = Measure::SLOWNESS
        .map(|(measure, bound)| (t!("overview-over", time = bound), measure, ("slower_than", bound.to_string())));
    let timed: Vec<Column> = ended[..1].iter().cloned().chain(slowness).collect();

    let success = |counts: &Counts| (counts.of(Measure::Sent), counts.of(Measure::Sent) + counts.of(Measure::Failed));
    let prompt = |counts: &Counts| {
        let sent = counts.of(Measure::Sent);
        (sent.saturating_sub(counts.of(Measure::OverTenSeconds)), sent)
    };
    let tables = [
        (t!("overview-channels"), t!("overview-channels-about"), t!("console-channel"), &channels, &ended[..], true),
        (
            t!("overview-templates"),
            t!("overview-templates-about"),
            t!("console-template"),
            &templates,
            &by_template[..],
            true,
        ),
        (
            t!("overview-providers"),
            t!("overview-providers-about"),
            t!("overview-provider"),
            &providers,
            &ended[..2],
            true,
        ),
        (t!("overview-time"), t!("overview-time-about"), t!("console-channel"), &channels, &timed[..], false),
    ];
    let sections = tables.into_iter().filter(|table| !table.3.is_empty()).map(
        |(title, about, first, rows, columns, of_results)| {
            let last = if of_results { t!("overview-success") } else { t!("overview-prompt") };
            let names =
                [first].into_iter().chain(columns.iter().map(|column| column.0.clone())).chain([last]).collect();
            let body = rows.iter().map(|one| match of_results {
                true => row(one, columns, success(one.1), Some(parts(one.1))),
                false => row(one, columns, prompt(one.1), None),
            });
            let (body, label) = (body.collect_view(), title.clone());
            view! {
                <Section title about>
                    <Table label columns=names>
                        {body}
                    </Table>
                </Section>
            }
        },
    );
    sections.collect_view().into_any()
}

fn row(
    (name, counts, filters): &Row<'_>,
    columns: &[Column],
    (part, whole): (u64, u64),
    bar: Option<AnyView>,
) -> AnyView {
    let cell = |(_, measure, (filter, value)): &Column| view! { <td>{count_link(counts.of(*measure), filters.clone().with(filter, value))}</td> };
    let bar = bar.map(|bar| view! { <span class="parts">{bar}</span> });
    view! {
        <tr>
            <td class="first">{name.clone()}</td>
            {columns.iter().map(cell).collect_view()}
            <td class="rate">
                <span>{share(part, whole)}</span>
                {bar}
            </td>
        </tr>
    }
    .into_any()
}
