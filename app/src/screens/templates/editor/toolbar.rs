//! Buttons that insert variables and Markdown marks at the caret.

use serde_json::Value;

use super::caret::Caret;
use super::draft::Draft;
use super::field::icon_button;
use super::visual;
use crate::prelude::*;

/// Returns labels and tags that print a variable, or each field of an object. An optional variable gets an `if`.
pub fn snippets(variable: &Value) -> Vec<(String, String)> {
    let name = variable["name"].as_str().unwrap_or_default();
    let snippet = |path: String| {
        let tag = match variable["type"].as_str() {
            _ if variable["required"] == true => format!("{{{{ {path} }}}}"),
            // `0` and `false` are valid values, but a plain `if` would skip them.
            Some("number" | "boolean") => format!("{{% if {name} is defined %}}{{{{ {path} }}}}{{% endif %}}"),
            _ => format!("{{% if {name} %}}{{{{ {path} }}}}{{% endif %}}"),
        };
        (path, tag)
    };
    match variable["example"].as_object() {
        _ if name.is_empty() => Vec::new(),
        Some(fields) if !fields.is_empty() => fields.keys().map(|field| snippet(format!("{name}.{field}"))).collect(),
        _ => vec![snippet(name.to_owned())],
    }
}

pub fn insert(draft: Draft, tag: &str) {
    let is_visual =
        document().query_selector(":not([hidden]) > div > fieldset > .visual").is_ok_and(|found| found.is_some());
    if is_visual && draft.last_field.read_value().is_empty() {
        visual::insert(tag);
    } else if let Some(caret) = Caret::last(draft) {
        caret.insert(tag);
    }
}

pub fn variables(draft: Draft) -> AnyView {
    let offered = Memo::new(move |_| {
        let declared = draft.get("/variables");
        let mut offered: Vec<_> = declared.as_array().into_iter().flatten().flat_map(snippets).collect();
        let labels = visual::labels(draft);
        for (name, _) in &mut offered {
            if let Some((_, label)) = labels.iter().find(|(known, _)| known == name) {
                name.clone_from(label);
            }
        }
        offered.push((t!("editor-learner-name"), "{{ recipient.name }}".to_owned()));
        offered.push((t!("editor-brand-name"), "{{ brand.name }}".to_owned()));
        offered
    });
    let button = move |(name, tag): (String, String)| {
        let title = tag.clone();
        view! {
            <button type="button" title=title on:click=move |_| insert(draft, &tag)>
                {name}
            </button>
        }
    };
    view! {
        // Preventing `mousedown` keeps the focus and the caret in the field.
        <div class="inserts" role="group" aria-label=t!("editor-insert") on:mousedown=|event| event.prevent_default()>
            <span class="muted">{t!("editor-insert")}</span>
            {move || offered.get().into_iter().map(button).collect_view()}
        </div>
    }
    .into_any()
}

pub fn markdown(pointer: String) -> AnyView {
    let pointer = StoredValue::new(pointer);
    let tool = move |path: &'static str, name: String, act: fn(&Caret)| {
        icon_button(Icon(path), name, move || Caret::in_field(&pointer.read_value()).iter().for_each(act))
    };
    let tools = [
        tool("M4 3v10m8-10v10M4 8h8", t!("editor-heading"), |caret| caret.mark_lines("# ")),
        tool("M4.5 8h4a2.5 2.5 0 0 0 0-5h-4v10h4.7a2.5 2.5 0 0 0 0-5", t!("editor-bold"), |caret| {
            caret.wrap("**", &t!("editor-sample-text"));
        }),
        tool("M7 3h5M4 13h5m.5-10-3 10", t!("editor-italic"), |caret| caret.wrap("*", &t!("editor-sample-text"))),
        tool("M6 4h7.5M6 8h7.5M6 12h7.5M2.8 4H3m-.2 4H3m-.2 4H3", t!("editor-bullets"), |caret| caret.mark_lines("- ")),
        tool("M7 4.5h6.5M7 11.5h6.5M2.5 3l1-.5v4m-1.2 3.3c1.4-1.2 3 .2 0 3.5h2.4", t!("editor-numbers"), |caret| {
            caret.mark_lines("1. ");
        }),
        tool("M3 3v10m3.5-8h7m-7 3h7m-7 3h4", t!("editor-quote"), |caret| caret.mark_lines("> ")),
        tool(
            "m6 10 4-4M7.3 4.3l1-1a3.1 3.1 0 0 1 4.4 4.4l-1 1m-3 3-1 1a3.1 3.1 0 0 1-4.4-4.4l1-1",
            t!("editor-add-link"),
            |caret| {
                caret.link("", &t!("editor-sample-link"));
            },
        ),
        // A link that is alone in its paragraph is rendered as a button.
        tool(
            "M3.5 4.5h9a2 2 0 0 1 2 2v3a2 2 0 0 1-2 2h-9a2 2 0 0 1-2-2v-3a2 2 0 0 1 2-2M5 8h6",
            t!("editor-add-button"),
            |caret| {
                caret.link("\n\n", &t!("editor-sample-link"));
            },
        ),
    ];
    view! {
        <div class="marks" role="group" aria-label=t!("editor-formatting") on:mousedown=|event| event.prevent_default()>
            {tools}
        </div>
    }
    .into_any()
}
