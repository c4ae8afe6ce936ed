use domain::{Phrase, Problem};
use leptos::prelude::*;
use leptos::web_sys::HtmlInputElement;
use wasm_bindgen::prelude::{Closure, JsCast, JsValue, wasm_bindgen};

use super::field::Frame;
use super::{Button, Submission};
use crate::api::Refusal;

#[wasm_bindgen]
extern "C" {
    type Picker;
    type Files;
    #[derive(Clone)]
    pub type Picked;
    #[wasm_bindgen(js_name = FileReader)]
    type Reader;

    #[wasm_bindgen(method, getter)]
    fn files(this: &Picker) -> Files;

    #[wasm_bindgen(method)]
    fn item(this: &Files, index: u32) -> Option<Picked>;

    #[wasm_bindgen(method, getter)]
    pub fn size(this: &Picked) -> f64;

    #[wasm_bindgen(method, getter)]
    pub fn name(this: &Picked) -> String;

    #[wasm_bindgen(constructor, js_class = "FileReader")]
    fn new() -> Reader;

    #[wasm_bindgen(method, js_class = "FileReader", js_name = readAsDataURL)]
    fn read(this: &Reader, file: &Picked);

    #[wasm_bindgen(method, getter, js_class = "FileReader")]
    fn result(this: &Reader) -> Option<String>;

    #[wasm_bindgen(method, setter, js_class = "FileReader")]
    fn set_onloadend(this: &Reader, listener: &JsValue);
}

impl Picked {
    /// Returns the picked file and clears the input, so that picking the same file again fires `change`.
    pub fn take(input: &HtmlInputElement) -> Option<Self> {
        let file = input.unchecked_ref::<Picker>().files().item(0);
        input.set_value("");
        file
    }
}

/// Picks a small file and passes it to `on_pick` in base64. Shows the errors of `submission` below the button.
#[component]
pub fn FileButton(
    name: &'static str,
    #[prop(into)] text: String,
    #[prop(into)] hint: String,
    /// Media types, as the input's `accept`.
    accept: &'static str,
    most_bytes: usize,
    submission: Submission,
    #[prop(into)] on_pick: Callback<(String,)>,
) -> AnyView {
    let input = NodeRef::<leptos::html::Input>::new();
    let pick = move |_| {
        let Some(input) = input.get_untracked() else { return };
        let Some(file) = Picked::take(&input) else { return };
        if file.size() > most_bytes as f64 {
            let fault = Phrase::new("fault-too-large").count("kilobytes", most_bytes >> 10);
            let refusal = Refusal(Problem::invalid_at(format!("/{name}"), fault));
            return submission.run(std::future::ready(Err(refusal)), |()| ());
        }
        let reader = Reader::new();
        let finished: Reader = reader.clone().unchecked_into();
        reader.set_onloadend(&Closure::once_into_js(move || {
            let url = finished.result().unwrap_or_default();
            on_pick.try_run((url.split_once(',').unwrap_or_default().1.to_owned(),));
        }));
        reader.read(&file);
    };
    let open = move || _ = input.get_untracked().map(|input| input.click());
    view! {
        <div class="field">
            <input type="file" accept=accept hidden node_ref=input on:change=pick />
            <Button text submission on_click=open />
            <div aria-live="polite">{Frame::of_call(name, submission).remarks(Some(hint))}</div>
        </div>
    }
    .into_any()
}

/// Picks a file, and leaves its upload to `on_pick`.
#[component]
pub fn PickButton(
    #[prop(into)] text: String,
    #[prop(optional)] accept: &'static str,
    submission: Submission,
    on_pick: impl Fn(Picked) + 'static,
) -> AnyView {
    let input = NodeRef::<leptos::html::Input>::new();
    let pick = move |_| input.get_untracked().and_then(|input| Picked::take(&input)).into_iter().for_each(&on_pick);
    let open = move || _ = input.get_untracked().map(|input| input.click());
    view! { <input type="file" accept=accept hidden node_ref=input on:change=pick /> <Button text submission on_click=open /> }.into_any()
}
