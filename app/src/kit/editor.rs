//! The visual editor, whose script is in `widget/editor`. It works only in the browser.

use leptos::prelude::*;
use serde_json::{Value, json};
use wasm_bindgen::prelude::{Closure, JsValue, wasm_bindgen};

use super::button::own_address;
use super::field::Frame;
use crate::paths::FILES;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = callEditor)]
    fn call(name: &str, element: &JsValue, json: &str, changed: &JsValue);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Editing {
    /// Words and fields only.
    Line,
    Letter,
    /// It has conditions, and cannot upload pictures.
    Template,
}

#[component]
pub fn Editor(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(optional, into)] hint: Option<String>,
    editing: Editing,
    document: Value,
    /// Each field's name and label.
    fields: Vec<(String, String)>,
    #[prop(into)] on_change: Callback<(Value,)>,
) -> AnyView {
    let (frame, element) = (Frame::new(&name), NodeRef::<leptos::html::Div>::new());
    let kind = ["line", "letter", "template"][editing as usize];
    let options = json!({
        "document": document, "kind": kind, "label": label, "described": frame.remarks_id(), "files": own_address(FILES),
        "fields": Value::from_iter(fields), "texts": Value::from_iter(texts()),
    });
    Effect::new(move |_| {
        let changed =
            move |json: String| _ = on_change.try_run((serde_json::from_slice(json.as_bytes()).unwrap_or_default(),));
        let changed = Closure::<dyn Fn(String)>::new(changed).into_js_value();
        if let Some(element) = element.get() {
            call("mount", &element, &options.to_string(), &changed);
        }
    });
    let control = view! { <div class="visual" data-kind=kind data-loading=t!("kit-loading") node_ref=element /> };
    frame.around_group(name, label, hint, control.into_any())
}

/// Inserts nodes into the editor that had the focus last.
pub fn insert_into_editor(nodes: &Value) {
    call("insert", &JsValue::NULL, &nodes.to_string(), &JsValue::NULL);
}

fn texts() -> [(&'static str, String); 28] {
    [
        ("formatting", t!("editor-formatting")),
        ("heading", t!("editor-heading")),
        ("subheading", t!("visual-subheading")),
        ("bold", t!("editor-bold")),
        ("italic", t!("editor-italic")),
        ("bullets", t!("editor-bullets")),
        ("numbers", t!("editor-numbers")),
        ("link", t!("editor-add-link")),
        ("button", t!("editor-add-button")),
        ("picture", t!("visual-picture")),
        ("table", t!("visual-table")),
        ("addRow", t!("visual-add-row")),
        ("addColumn", t!("visual-add-column")),
        ("removeRow", t!("visual-remove-row")),
        ("removeColumn", t!("visual-remove-column")),
        ("words", t!("visual-words")),
        ("address", t!("visual-address")),
        ("notAnAddress", t!("visual-not-an-address")),
        ("file", t!("visual-file")),
        ("description", t!("visual-description")),
        ("pictureFailed", t!("visual-picture-failed")),
        ("picturesLost", t!("visual-pictures-lost")),
        ("insert", t!("visual-insert")),
        ("cancel", t!("kit-cancel")),
        ("if", t!("visual-if")),
        ("elif", t!("visual-elif")),
        ("else", t!("visual-else")),
        ("endif", t!("visual-endif")),
    ]
}
