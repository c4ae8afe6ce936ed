//! The languages in which messages are written, by name.

use domain::{Language, Locale};
use leptos::web_sys::js_sys::JSON;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::prelude::*;

/// Listed by name after Belfry's own two languages. Users can add any other language by its tag.
const COMMON: &[&str] = &[
    "zh-TW", "ja", "ko", "vi", "th", "id", "ar", "ru", "es", "pt", "fr", "de", "it", "pl", "ro", "uk", "tr", "fa",
    "ur", "hi", "bn", "pa", "so", "fil",
];

#[wasm_bindgen(js_namespace = Intl)]
extern "C" {
    type DisplayNames;

    #[wasm_bindgen(constructor)]
    fn new(locale: &str, options: &JsValue) -> DisplayNames;

    #[wasm_bindgen(method, catch)]
    fn of(this: &DisplayNames, tag: &str) -> Result<String, JsValue>;
}

/// Only the browser knows the names of languages that Belfry is not translated into. The server gives their tags.
pub fn name(tag: &str) -> String {
    match Language::ALL.iter().copied().find(|language| language.tag() == tag) {
        Some(language) => own_name(language),
        None if cfg!(feature = "ssr") => tag.to_owned(),
        None => {
            let options = JSON::parse(r#"{"type": "language"}"#).unwrap_or_default();
            DisplayNames::new(language().tag(), &options).of(tag).unwrap_or_else(|_| tag.to_owned())
        }
    }
}

/// For a page that the server renders too: the name comes once the page has hydrated.
pub fn name_view(tag: String) -> AnyView {
    let hydrated = browser::hydrated();
    (move || if hydrated.get() || Language::ALL.iter().any(|own| own.tag() == tag) { name(&tag) } else { tag.clone() })
        .into_any()
}

pub fn choices(tags: &[String]) -> Vec<Choice> {
    tags.iter().map(|tag| Choice { value: tag.clone(), label: name(tag) }).collect()
}

/// The organisation's languages, or the common ones, except those that are `present`.
pub fn offered(present: &[String]) -> Vec<Choice> {
    let mut absent = Vec::from_iter(organisation().languages.iter().map(Locale::to_string));
    if absent.is_empty() {
        absent.extend(
            Language::ALL.iter().map(|language| language.tag()).chain(COMMON.iter().copied()).map(str::to_owned),
        );
    }
    absent.retain(|tag| !present.contains(tag));
    choices(&absent)
}
