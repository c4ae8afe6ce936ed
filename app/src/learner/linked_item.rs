use domain::text::is_right_to_left;
use domain::view::inbox::LinkedItem;
use leptos::prelude::*;

use super::frame::{Document, post_button, school};
use super::item::{body, subject_names};
use super::question;

/// The page of a message's short link, whose path is `path`. It needs no session.
pub fn linked_item(assets: &str, item: LinkedItem, path: &str) -> String {
    let LinkedItem { brand, language, zone, words, subjects, question, attachments, is_over, is_read, sign_in_url } =
        item;
    Document { assets, language, brand: Some(&brand), script: None }.write(|| {
        let dir = if is_right_to_left(&format!("{} {}", words.title, words.body)) { "rtl" } else { "ltr" };
        let action = match (&question, is_read) {
            _ if is_over => ().into_any(),
(Some(question), _) => question::form(question, path, &zone),
            (None, Some(false)) => post_button("read".to_owned(), path.to_owned(), "primary", t!("learner-mark-read")),
            (None, Some(true)) => view! { <div id="question" class="question"><p class="news" role="status">{t!("learner-is-read")}</p></div> }.into_any(),
            (None, None) => ().into_any(),
        };
        let link = words.link.filter(|link| link.starts_with("https://") || link.starts_with("http://"));
        let title = format!("{} · {}", words.title, brand.name);
        let body = view! {
            {school(&brand, ().into_any())}
            <main>
                {is_over.then(|| view! { <p class="news" role="status">{t!("learner-emergency-over")}</p> })}
                <article class="card">
                    <p class="about">{subject_names(&subjects)}</p>
                    <h1 dir=dir>{words.title}</h1>
                    {body(words.body, words.html.as_deref(), &attachments, path, dir)} {link.map(|href| view! { <a href=href>{t!("learner-open")}</a> })}
                    {action}
                </article>
                <div class="pager">{sign_in_url.map(|href| view! { <a href=href>{t!("learner-all-messages")}</a> })}</div>
            </main>
        };
        (title, body.into_any())
    })
}
