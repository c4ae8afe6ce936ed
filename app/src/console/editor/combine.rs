//! Combines this editor's work with what somebody else saved meanwhile.

use domain::template::merge::{Clash, merge};
use leptos::prelude::*;
use serde_json::Value;

use super::draft::Draft;
use super::open_draft;
use super::saver::{Base, Saver};
use crate::console::templates::place;
use crate::kit::{Button, Dialog, Fields, Form, Look, Submission, SubmitButton, load};

const THEIRS: &str = "theirs";

pub fn button(draft: Draft) -> AnyView {
    let open = RwSignal::new(false);
    let content = move || {
        let Saver { code, number, .. } = draft.saver();
        load(move || open_draft(code.clone(), number), move |(version, _)| form(draft, Base::of(&version)))
    };
    view! {
        <Button text=t!("editor-combine") look=Look::Primary on_click=move || open.set(true) />
        <Dialog open title=t!("editor-combine")>
            {content()}
        </Dialog>
    }
    .into_any()
}

fn form(draft: Draft, theirs: Base) -> AnyView {
    let saver = draft.saver();
    let (base, mine) = (saver.base.get().source, saver.source.get());
    let proposed = merge(&base, &mine, &theirs.source, &[]);
    let contested: Vec<String> = proposed.clashes.iter().map(|clash| clash.pointer.clone()).collect();
    let about = t!("editor-clashes", #count = contested.len());
    let combine = move |fields: Fields| {
        let yielded: Vec<String> = contested.iter().filter(|at| fields.text(at) == THEIRS).cloned().collect();
        let locale = untrack(|| draft.locale());
        saver.source.set(merge(&base, &mine, &theirs.source, &yielded).source);
        draft.open_locale(&locale);
        *draft.reshuffles.write() += 1;
        saver.begin_from(theirs.clone());
    };
    let taken = (!proposed.taken.is_empty()).then(|| {
        let places = proposed.taken.iter().map(|pointer| view! { <li>{place(pointer)}</li> });
        view! {
            <div>
                <p>{t!("editor-taken")}</p>
                <ul class="taken">{places.collect_view()}</ul>
            </div>
        }
    });
    let clashes = proposed.clashes.into_iter().map(choice).collect_view();
    view! {
        <Form submission=Submission::default() on_submit=combine>
            <p>{about}</p>
            {clashes}
            {taken}
            <SubmitButton text=t!("editor-combine-and-save") />
        </Form>
    }
    .into_any()
}

fn choice(Clash { pointer, mine, theirs }: Clash) -> AnyView {
    let side = |value: &'static str, whose: String, held: &Value| {
        let text = if held.is_null() { t!("editor-removed") } else { readable(held) };
        view! {
            <label>
                <span class="tick">
                    <input type="radio" name=pointer.clone() value=value checked=value != THEIRS />
                    {whose}
                </span>
                <span class="held">{text}</span>
            </label>
        }
    };
    let sides = [side("mine", t!("editor-mine"), &mine), side(THEIRS, t!("editor-theirs"), &theirs)];
    view! {
        <fieldset class="field">
            <legend>{place(&pointer)}</legend>
            <div class="clash pair">{sides}</div>
        </fieldset>
    }
    .into_any()
}

/// The values alone, with a line for each item of a list.
fn readable(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(readable).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => {
            let part = |(key, value): (&String, &Value)| match key.as_str() {
                "required" if *value == true => t!("place-required"),
                "secret" if *value == true => t!("place-secret"),
                _ => readable(value),
            };
            fields.iter().map(part).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
        }
        _ => value.to_string(),
    }
}
