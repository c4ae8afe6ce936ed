//! Uploads a file as the request body, without reading it into wasm memory.

use domain::Problem;
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use wasm_bindgen::prelude::{Closure, JsCast, JsValue, wasm_bindgen};

use super::file::Picked;
use crate::api::Refusal;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = XMLHttpRequest)]
    type Request;

    #[wasm_bindgen(constructor, js_class = "XMLHttpRequest")]
    fn new() -> Request;

    #[wasm_bindgen(method, js_class = "XMLHttpRequest")]
    fn open(this: &Request, method: &str, address: &str);

    #[wasm_bindgen(method, js_class = "XMLHttpRequest")]
    fn send(this: &Request, file: &Picked);

    #[wasm_bindgen(method, getter, js_class = "XMLHttpRequest")]
    fn status(this: &Request) -> u16;

    #[wasm_bindgen(method, getter = responseText, js_class = "XMLHttpRequest")]
    fn answer(this: &Request) -> String;

    #[wasm_bindgen(method, js_class = "XMLHttpRequest", js_name = addEventListener)]
    fn listen(this: &Request, event: &str, listener: &JsValue);
}

/// Calls `watch` with the partial response whenever more of it arrives. `read` parses the complete response.
pub async fn upload<T>(
    address: &str,
    file: &Picked,
    watch: impl Fn(&str) + 'static,
    read: impl FnOnce(&str) -> Option<T>,
) -> Result<T, Refusal> {
    let (request, (ended, end)) = (Request::new(), futures::channel::oneshot::channel());
    let watched: Request = request.clone().unchecked_into();
    request.listen("progress", &Closure::<dyn Fn()>::new(move || watch(&watched.answer())).into_js_value());
    request.listen("loadend", &Closure::once_into_js(move || _ = ended.send(())));
    request.open("POST", &super::button::own_address(address));
    request.send(file);
    _ = end.await;
    let unread = || Refusal::from_server_fn_error(ServerFnErrorErr::Deserialization(String::new()));
    let cut_off = || Refusal::from_server_fn_error(ServerFnErrorErr::Request(String::new()));
    match request.status() {
        0 => Err(cut_off()),
        // An interrupted stream also has status 200, so a response that cannot be parsed counts as interrupted.
        200 => read(&request.answer()).ok_or_else(cut_off),
        _ => Err(serde_json::from_slice::<Problem>(request.answer().as_bytes()).map_or_else(|_| unread(), Refusal)),
    }
}
