use domain::Channel;
use domain::view::inbox::UnsubscribePage;
use leptos::prelude::*;

use super::frame::{Document, post_button, school};
use crate::kit::Icon;
use crate::words::{listed, word};

/// `path` is the link's own.
pub fn unsubscribe(assets: &str, page: UnsubscribePage, path: &str) -> String {
    let UnsubscribePage { brand, language, categories, unsubscribed } = page;
    Document { assets, language, brand: Some(&brand), script: None }.write(|| {
        let kinds = listed(categories.into_iter().map(word));
        let (title, about, button) = if unsubscribed {
            let undo = post_button("undo".to_owned(), format!("{path}/undo"), "", t!("learner-resubscribe"));
            (t!("learner-unsubscribed"), t!("learner-unsubscribed-about", kinds = kinds), undo)
        } else {
            let stop = post_button("stop".to_owned(), path.to_owned(), "primary", t!("learner-unsubscribe"));
            (t!("learner-unsubscribe-question"), t!("learner-unsubscribe-about", kinds = kinds), stop)
        };
        let heading = title.clone();
        let body = view! {
            {school(&brand, ().into_any())}
            <main class="notice">
                {Icon::of(Channel::Email).view()}
                <h1>{heading}</h1>
                <p>{about}</p>
                <p>{t!("learner-unsubscribe-mandatory")}</p>
                {button}
            </main>
        };
        (title, body.into_any())
    })
}
