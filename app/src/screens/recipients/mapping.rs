//! A roster's first rows, with a select above each column that maps it to a field.

use domain::view::roster::{RosterOutline, RosterPreview};
use domain::wire::roster::RosterField;

use crate::prelude::*;

/// The controls are kept when a new preview arrives, so that they keep the keyboard focus.
pub fn card(preview: Signal<Option<RosterPreview>>, options: RwSignal<Query>) -> AnyView {
    let outline = Memo::new(move |_| preview.get().map(|preview| preview.outline).unwrap_or_default());
    let choose = move |name: &str, value: &str, outdated: &[&str]| {
        let kept = outdated.iter().fold(options.get_untracked(), |options, name| options.with(name, ""));
        options.set(kept.with(name, value));
    };
    let sheet = move |sheets: Vec<String>| {
        let Some(first) = outline.get().sheet.filter(|_| sheets.len() > 1) else { return ().into_any() };
        // If several sheets could be the roster, none is preselected.
        let undecided = preview
            .get()
            .and_then(|preview| preview.forecast.err())
            .is_some_and(|doubt| doubt.code == "roster-several-sheets");
        let blank = undecided.then(String::new);
        let value = blank.clone().unwrap_or(first);
        let choices = blank.into_iter().chain(sheets).map(|name| Choice { value: name.clone(), label: name }).collect();
        let on_change = move |name: String| choose("sheet", &name, &["header_row", "columns"]);
        view! { <Select name="sheet" label=t!("roster-sheet") choices value on_change /> }.into_any()
    };
    let sample = move |(headers, sample): (Vec<String>, Vec<(u32, Vec<String>)>)| {
        let width = headers.len();
        let named =
            (1..).zip(headers).map(
                |(number, header): (u32, String)| {
                    if header.is_empty() { t!("roster-column", number = number) } else { header }
                },
            );
        let columns: Vec<String> = std::iter::once(t!("roster-row")).chain(named).collect();
        let selects =
            columns[1..].iter().enumerate().map(|(column, name)| select(column, name, outline, options)).collect_view();
        let row = move |(number, mut cells): (u32, Vec<String>)| {
            cells.resize(width, String::new());
            let cell = move |(column, text): (usize, String)| {
                let unread = move || outline.read().columns.get(column).is_none_or(Option::is_none);
                view! { <td class:muted=unread>{text}</td> }
            };
            view! { <tr><td class="muted">{number}</td>{cells.into_iter().enumerate().map(cell).collect_view()}</tr> }
        };
        view! {
            <Table label=t!("roster-sample") columns>
                <tr class="mapping"><td></td>{selects}</tr>
                {sample.into_iter().map(row).collect_view()}
            </Table>
        }
        .into_any()
    };
    let card = move |shown: bool| {
        let value = Signal::derive(move || outline.read().header_row.to_string());
        let on_input = move |row: String| _ = row.parse::<u32>().map(|_| choose("header_row", &row, &["columns"]));
        let card = || {
            view! {
                <Card title=t!("roster-columns")>
                    <div class="roster-fields">
                        {rebuild_on(move || outline.get().sheets, sheet)}
                        <TextField name="header_row" label=t!("roster-header-row") hint=t!("roster-header-row-hint") kind="number" value on_input />
                    </div>
                    {rebuild_on(move || (outline.get().headers, preview.get().map(|preview| preview.sample).unwrap_or_default()), sample)}
                </Card>
            }
        };
        shown.then(card).into_any()
    };
    rebuild_on(move || preview.read().is_some(), card)
}

fn select(column: usize, name: &str, outline: Memo<RosterOutline>, options: RwSignal<Query>) -> AnyView {
    // Prefer the user's latest mapping, because the preview may not reflect it yet.
    let words = move || -> Vec<String> {
        match options.read().get("columns") {
            "" => outline
                .get()
                .columns
                .iter()
                .map(|field| field.map(|field| field.to_string()).unwrap_or_default())
                .collect(),
            chosen => chosen.split(',').map(str::to_owned).collect(),
        }
    };
    let value = Signal::derive(move || words().get(column).cloned().unwrap_or_default());
    let on_change = move |field: String| {
        // Most fields map to only one column, so they are removed from their previous column.
        let repeats = field.parse().is_ok_and(RosterField::repeats);
        let word = |(at, word): (usize, String)| match at == column {
            true => field.clone(),
            false => Some(word).filter(|word| repeats || *word != field).unwrap_or_default(),
        };
        let list: Vec<String> = untrack(words).into_iter().enumerate().map(word).collect();
        options.set(options.get_untracked().with("columns", &list.join(",")));
    };
    let mut choices = choices(RosterField::ALL);
    choices.insert(0, Choice { value: String::new(), label: t!("roster-skip") });
    view! { <td><Select name="columns" label=t!("roster-read-as", column = name) choices value on_change /></td> }
        .into_any()
}
