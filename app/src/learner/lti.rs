//! The pages of an LTI registration and launch. Their script takes each step.

use domain::{Language, Phrase};
use leptos::prelude::*;

use super::frame::Document;
use crate::kit::Icon;
use crate::words::say;

/// `step` and `values` tell the script what to do.
pub fn lti(assets: &str, language: Language, text: &Phrase, step: &'static str, values: serde_json::Value) -> String {
    Document { assets, language, brand: None, script: Some(format!("{assets}/lti.js")) }.write(|| {
        let body = view! {
            <main class="notice" data-step=step data-values=values.to_string() data-failed=t!("lti-start-again")>
                {Icon::BELL.view()}
                <h1>{t!("lti-tool-name")}</h1>
                <p role="status">{say(text)}</p>
                <noscript>{t!("lti-needs-script")}</noscript>
            </main>
        };
        (t!("lti-tool-name"), body.into_any())
    })
}
