use std::sync::Arc;

use leptos::nonce::use_nonce;
use leptos_meta::MetaTags;

use super::console;
use crate::prelude::*;
use crate::visit::Visit;

/// The whole HTML page. `assets` is the folder that serves the styles and the bundle.
pub fn document(assets: &str, visit: Visit) -> AnyView {
    let language = visit.language.tag();
    let json = serde_json::to_string(&visit).expect("a visit is plain data");
    provide_context(Arc::new(visit));
    leptos_meta::provide_meta_context();
    let start = format!(
        "import load, {{ hydrate }} from '{assets}/console.js'; load().then(hydrate); \
         self.callEditor = (name, ...all) => self.editorCalls ? editorCalls[name](...all) : import('{assets}/editor.js').then(() => editorCalls[name](...all));"
    );
    view! {
        <!DOCTYPE html>
        <html lang=language>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <link rel="icon" href=format!("{assets}/icon.svg") />
                <link rel="stylesheet" href=format!("{assets}/console.css") />
                <script type="module" nonce=use_nonce() inner_html=start />
                <MetaTags />
            </head>
            <body data-visit=json>{console()}</body>
        </html>
    }
    .into_any()
}
