//! The table of variables that a service sends with each event.

use domain::template::VariableType;
use serde_json::{Value, json};

use super::draft::Draft;
use super::field::{Bound, icon_button};
use super::{checks, example, toolbar};
use crate::prelude::*;

const AT: &str = "/variables";

pub fn table(draft: Draft) -> AnyView {
    let add = move || {
        let at = format!("{AT}/{}", untrack(|| draft.keys(AT)).len());
        draft.set(&at, json!({"name": "", "type": "text", "required": true, "secret": false, "example": null}));
        checks::focus(format!("{at}/name"), None);
    };
    let aside = view! { <Button text=t!("editor-add-variable") on_click=add /> }.into_any();
    let rows = move |(empty, _): (bool, u32)| {
        if empty {
            return ().into_any();
        }
        let columns = labels![
            "editor-variable-name",
            "place-type",
            "place-example",
            "place-required",
            "place-secret",
            "editor-actions"
        ];
        view! {
            <Table label=t!("editor-variables-table") columns>
                {each(move || draft.keys(AT), move |index| row(draft, format!("{AT}/{index}")))}
            </Table>
        }
        .into_any()
    };
    view! {
        <div class="variables" id=checks::id(AT) tabindex="-1">
            <Card title=t!("place-variables") aside>
                {rebuild_on(move || (draft.keys(AT).is_empty(), draft.rebuilds.get()), rows)}
                {checks::remarks(draft, AT)}
                <p class="muted">{t!("editor-variables-about")}</p>
            </Card>
        </div>
    }
    .into_any()
}

fn row(draft: Draft, pointer: String) -> AnyView {
    let pointer = StoredValue::new(pointer);
    let at = move |field: &str| format!("{}/{field}", *pointer.read_value());
    let kind = move || draft.text(&at("type")).parse::<VariableType>().unwrap_or_default();
    let retype = move |event| {
        let Ok(new) = event_target_value(&event).parse::<VariableType>() else { return };
        draft.set(&at("example"), untrack(|| example::retyped(&draft.get(&at("example")), kind(), new)));
        draft.set(&at("type"), new.as_str().into());
    };
    let kinds = VariableType::ALL.iter().map(|&each| {
        view! {
            <option value=each.as_str() selected=each == kind()>
                {word(each)}
            </option>
        }
    });
    let tick = move |field: &'static str, name: String| {
        let change = move |event| draft.set(&at(field), Value::Bool(event_target_checked(&event)));
        view! {
            <td>
                <label class="tick">
                    <input type="checkbox" aria-label=name checked=draft.get(&at(field)) == true on:change=change />
                </label>
            </td>
        }
    };
    let insert = move || {
        if let Some((_, tag)) = toolbar::snippets(&untrack(|| draft.get(&pointer.read_value()))).first() {
            toolbar::insert(draft, tag);
        }
    };
    let remove = move || {
        draft.remove(&pointer.read_value());
        *draft.rebuilds.write() += 1;
        checks::focus(AT.to_owned(), None);
    };
    let name = Bound::new(draft, at("name"));
    let label = move |locale: String| {
        let (value, label) = (
            draft.text(&at(&format!("labels/{locale}"))),
            t!("editor-variable-label", language = super::languages::name(&locale)),
        );
        let on_input = move |text: String| {
            let mut labels = untrack(|| draft.get(&at("labels")));
            labels[&locale] = text.into();
            draft.set(&at("labels"), labels);
        };
        view! { <TextField name="label" label value on_input /> }.into_any()
    };
    view! {
        <tr>
            <td class="field">{name.input(Some(t!("editor-variable-name")))}</td>
            <td class="field">
                <select aria-label=t!("place-type") on:change=retype>
                    {kinds.collect_view()}
                </select>
            </td>
            <td class="field">{rebuild_on(kind, move |kind| example::control(draft, at("example"), kind))}</td>
            {tick("required", t!("place-required"))}
            {tick("secret", t!("place-secret"))}
            <td>
                {icon_button(Icon::INSERT, t!("editor-insert-at-caret"), insert)}
                {icon_button(Icon::CLOSE, t!("editor-remove-variable"), remove)}
            </td>
        </tr>
        <tr class="said">
            <td colspan="6">{rebuild_on(move || draft.locale(), label)} {name.remarks(None)} {checks::remarks(draft, &at("example"))}</td>
        </tr>
    }
    .into_any()
}
