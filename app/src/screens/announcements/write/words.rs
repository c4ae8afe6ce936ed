//! A letter's subject, body and short text, in each of its languages.

use domain::Locale;
use domain::view::letter::{COLUMN, Letter, Words};
use serde_json::{Value, json};

use crate::prelude::*;
use crate::shared::locales;

fn built_in_fields() -> Vec<(String, String)> {
    let fields = [
        ("learner.name", t!("write-learner-name")),
        ("recipient.name", t!("write-reader-name")),
        ("brand.name", t!("editor-brand-name")),
    ];
    fields.map(|(name, label)| (name.to_owned(), label)).into()
}

/// `shown` is the language and the learner that the preview shows.
pub fn fields(letter: RwSignal<Letter>, has_sms: Memo<bool>, shown: RwSignal<(usize, usize)>) -> AnyView {
    let tags = move || Vec::from_iter(letter.read().words.iter().map(|words| words.locale.to_string()));
    let all = move |tags: Vec<String>| {
        let (offered, open) = (locales::offered(&tags), RwSignal::new(false));
        let adding = (!offered.is_empty()).then(|| {
            let choice = move |Choice { value, label }| {
                let add = move || letter.write().words.push(Words { locale: value.parse::<Locale>().unwrap_or_default(), ..Words::default() });
                view! { <Button text=label on_click=add /> }
            };
            view! {
                <div class="row"><Button text=t!("editor-add-language") look=Look::Quiet on_click=move || open.set(true) /></div>
                <Dialog open title=t!("editor-add-language")><div class="row">{offered.iter().cloned().map(choice).collect_view()}</div></Dialog>
            }
        });
        let language = |index| view! { <div class="stack" on:focusin=move |_| shown.maybe_update(|shown| std::mem::replace(&mut shown.0, index) != index)>{in_language(letter, index, has_sms)}</div> };
        shown.write().0 = tags.len().saturating_sub(1);
        view! { {(0..tags.len()).map(language).collect_view()} {adding} }.into_any()
    };
    view! { {field_buttons(letter)} {rebuild_on(tags, all)} }.into_any()
}

fn in_language(letter: RwSignal<Letter>, index: usize, has_sms: Memo<bool>) -> AnyView {
    let (mut start, is_alone) = letter.with_untracked(|letter| (letter.words[index].clone(), letter.words.len() == 1));
    let language = locales::name(start.locale.as_str());
    let heading = (!is_alone).then(|| {
        let remove = Confirm {
            button: t!("editor-remove-language", language = language),
            question: t!("editor-remove-language-question", language = language),
            consequence: t!("write-remove-language-consequence"),
        };
        let remove = remove.then(|| std::future::ready(Ok(())), move || _ = letter.write().words.remove(index));
        view! { <div class="offer"><h3>{language.clone()}</h3>{remove}</div> }
    });
    let mut editor = |name: &str, label: String, editing, hint: String, part: fn(&mut Words) -> &mut Value| {
        let on_change = move |document: Value| {
            letter.write().words.get_mut(index).into_iter().for_each(|words| *part(words) = document.clone())
        };
        let label = if is_alone { label } else { format!("{label} · {language}") };
        view! { <Editor name=format!("letter/words/{index}/{name}") label hint editing document=part(&mut start).take() fields=built_in_fields() on_change /> }
    };
    view! {
        {heading}
        {editor("subject", t!("editor-subject"), Editing::Line, String::new(), |words| &mut words.subject)}
        {editor("body", t!("place-body"), Editing::Letter, String::new(), |words| &mut words.body)}
        <div hidden=move || !has_sms.get()>{editor("short", t!("write-short"), Editing::Line, t!("write-short-hint"), |words| &mut words.short)}</div>
    }
    .into_any()
}

fn field_buttons(letter: RwSignal<Letter>) -> AnyView {
    let columns = move || letter.read().sheet.as_ref().map(|sheet| sheet.columns.clone()).unwrap_or_default();
    let buttons = |columns: Vec<String>| {
        let button = |(name, label): (String, String)| {
            view! { <button type="button" on:click=move |_| insert_into_editor(&json!({"type": "field", "attrs": {"name": name}}))>{label}</button> }
        };
        let columns = columns.into_iter().map(|column| (format!("{COLUMN}{column}"), column));
        built_in_fields().into_iter().chain(columns).map(button).collect_view().into_any()
    };
    view! {
        // Preventing `mousedown` keeps the cursor in the text.
        <div class="inserts" role="group" aria-label=t!("editor-insert") on:mousedown=|event| event.prevent_default()>
            <span class="muted">{t!("editor-insert")}</span>
            {rebuild_on(columns, buttons)}
        </div>
    }
    .into_any()
}
