//! A copy of unsaved changes in `sessionStorage`, so that they survive a reload.

use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::visit::Visit;

// These functions throw if storage is full or disabled.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = sessionStorage, js_name = getItem)]
    fn get_item(key: &str) -> Result<Option<String>, JsValue>;

    #[wasm_bindgen(catch, js_namespace = sessionStorage, js_name = setItem)]
    fn set_item(key: &str, text: &str) -> Result<(), JsValue>;

    #[wasm_bindgen(catch, js_namespace = sessionStorage, js_name = removeItem)]
    fn remove_item(key: &str) -> Result<(), JsValue>;
}

#[derive(Clone)]
pub struct UnsavedCopy {
    key: String,
}

impl UnsavedCopy {
    /// Each viewer has their own copy in each organisation.
    pub fn of(address: &str) -> Self {
        let owner = Visit::current().viewer.as_ref().map(|viewer| format!("{}/{}", viewer.id, viewer.place.key));
        Self { key: format!("draft/{}{address}", owner.unwrap_or_default()) }
    }

    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        let text = cfg!(feature = "hydrate").then(|| get_item(&self.key))?.ok()??;
        serde_json::from_slice(text.as_bytes()).ok()
    }

    /// `None` removes it.
    pub fn set(&self, changes: Option<Value>) {
        // An older copy must not stay if the new one does not fit.
        _ = remove_item(&self.key);
        _ = changes.map(|changes| set_item(&self.key, &changes.to_string()));
    }
}
