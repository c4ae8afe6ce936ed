//! A tab for each of the draft's locales.

use domain::{Locale, Phrase, Problem};

use serde_json::json;

use super::draft::Draft;
use super::{channels, checks};
use crate::api::Refusal;
use crate::prelude::*;
use crate::shared::locales::offered;
pub use crate::shared::locales::{choices, name};

pub fn tabs(draft: Draft) -> AnyView {
    let open = RwSignal::new(false);
    let strip = move |locales: Vec<String>| {
        if locales.is_empty() {
            return ().into_any();
        }
        if draft.locale_tab.get() >= locales.len() {
            draft.locale_tab.set(0);
        }
        let tabs = locales.iter().map(|tag| name(tag)).collect();
        let mark = move |tab: usize| {
            checks::worst_within(draft, &format!("/content/{}", locales[tab])).map(checks::sign).into_any()
        };
        view! {
            <Tabs label=t!("editor-languages") tabs selected=draft.locale_tab mark>
                {channels::tabs(draft)}
            </Tabs>
        }
        .into_any()
    };
    view! {
        <section class="card editor-content" aria-label=t!("editor-wording")>
            <div class="row language-actions" id=checks::id("/content") tabindex="-1">
                <Button text=t!("editor-add-language") look=Look::Quiet on_click=move || open.set(true) />
                <Dialog open title=t!("editor-add-language")>
                    {adding(draft, open)}
                </Dialog>
            </div>
            {rebuild_on(move || draft.keys("/content"), strip)}
        </section>
    }
    .into_any()
}

fn adding(draft: Draft, open: RwSignal<bool>) -> AnyView {
    let (submission, present, current) = untrack(|| (Submission::default(), draft.keys("/content"), draft.locale()));
    let mut offered = offered(&present);
    offered.push(Choice { value: String::new(), label: t!("editor-another-language") });
    let chosen = RwSignal::new(offered[0].value.clone());
    let tag_field = |other: bool| {
        let field =
            || view! { <TextField name="tag" label=t!("editor-tag") hint=t!("editor-tag-hint") required=true /> };
        other.then(field).into_any()
    };
    let copy = t!("editor-copy-from", language = name(&current));
    let add = move |fields: Fields| {
        let locale = (fields.text("locale") + &fields.text("tag")).parse::<Locale>().and_then(|locale| {
            let repeated = present.iter().any(|tag| tag == locale.as_str());
            if repeated { Err(Phrase::new("editor-already-there")) } else { Ok(locale) }
        });
        let copied = untrack(|| draft.get(&format!("/content/{current}")));
        let content = if fields.checked("copy") && copied.is_object() { copied } else { json!({}) };
        let locale = locale.map_err(|fault| Refusal(Problem::invalid_at("/tag", fault)));
        submission.run(std::future::ready(locale), move |locale| {
            draft.set(&format!("/content/{locale}"), content);
            draft.open_locale(locale.as_str());
            open.set(false);
        });
    };
    view! {
        <Form submission on_submit=add>
            <Select name="locale" label=t!("editor-language") choices=offered on_change=move |tag| chosen.set(tag) />
            {rebuild_on(move || chosen.read().is_empty(), tag_field)}
            <Checkbox name="copy" label=copy checked=true />
            <SubmitButton text=t!("editor-add") />
        </Form>
    }
    .into_any()
}

/// Returns `None` for the last locale, because a draft needs at least one.
pub fn remove_button(draft: Draft, locale: String) -> Option<AnyView> {
    let next_locale = draft.keys("/content").into_iter().find(|other| *other != locale)?;
    let language = name(&locale);
    let confirm = Confirm {
        button: t!("editor-remove-language", language = language),
        question: t!("editor-remove-language-question", language = language),
        consequence: t!("editor-remove-language-consequence"),
    };
    let remove = move || {
        draft.remove(&format!("/content/{locale}"));
        draft.open_locale(&next_locale);
        if untrack(|| draft.text("/default_locale")) == locale {
            draft.set("/default_locale", next_locale.as_str().into());
        }
        checks::focus("/content".to_owned(), None);
    };
    Some(confirm.then(|| std::future::ready(Ok(())), remove))
}
