//! The learner's pages: plain HTML for a phone, with no script and none of the console's bundle.

mod inbox;

use domain::Language;
pub use inbox::inbox;
use leptos::prelude::*;

use crate::kit::Icon;

pub const INBOX: &str = "/inbox";

/// Says how to get back in.
pub fn locked_out(assets: &str, language: Language) -> String {
    notice(assets, language, || (t!("learner-locked-out"), t!("learner-locked-out-advice")))
}

pub fn not_found(assets: &str, language: Language) -> String {
    notice(assets, language, || (t!("kit-not-found"), t!("kit-not-found-advice")))
}

pub fn trouble(assets: &str, language: Language) -> String {
    notice(assets, language, || (t!("learner-trouble"), t!("learner-trouble-advice")))
}

fn notice(assets: &str, language: Language, words: fn() -> (String, String)) -> String {
    document(assets, language, || {
        let (title, advice) = words();
        let heading = title.clone();
        let body = view! {
            <main class="notice">{Icon::BELL.view()}<h1>{heading}</h1><p>{advice}</p></main>
        };
        (title, body.into_any())
    })
}

/// `page` gives the title and the body, and is worded in `language`.
fn document(assets: &str, language: Language, page: impl FnOnce() -> (String, AnyView)) -> String {
    let owner = Owner::new_root(None);
    let html = owner.with(|| {
        provide_context(language);
        let (title, body) = page();
        view! {
            <!DOCTYPE html>
            <html lang=language.tag()>
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{title}</title>
                    <link rel="icon" href=format!("{assets}/icon.svg") />
                    <link rel="stylesheet" href=format!("{assets}/learner.css") />
                </head>
                <body>{body}</body>
            </html>
        }
        .to_html()
    });
    owner.unset();
    html
}
