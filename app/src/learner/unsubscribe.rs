use domain::Channel;
use domain::template::Category;
use domain::view::inbox::UnsubscribePage;
use leptos::prelude::*;

use super::frame::{Document, post_button, school};
use crate::kit::Icon;
use crate::words::{listed, say};

/// `path` is the path of the unsubscribe link. `undoing` is true on the "Subscribe again" page.
pub fn unsubscribe(assets: &str, page: UnsubscribePage, path: &str, undoing: bool) -> String {
    let UnsubscribePage { brand, language, names, categories, off, restorable } = page;
    Document { assets, language, brand: Some(&brand), script: None }.write(|| {
        let on: Vec<Category> = categories.iter().copied().filter(|category| !off.contains(category)).collect();
        let kinds = |categories: &[Category]| listed(categories.iter().map(|category| say(&names.label(*category))));
        let undo = format!("{path}/undo");
        // The page shown after a click has a link instead of a button, so that a double click changes nothing.
        let (title, about, action) = if undoing && !restorable.is_empty() {
            let button = post_button("undo".to_owned(), undo, "primary", t!("learner-resubscribe"));
            (t!("learner-resubscribe-question"), t!("learner-resubscribe-about", kinds = kinds(&restorable)), button)
        } else if undoing && !on.is_empty() {
            let link = view! { <a href=path.to_owned()>{t!("learner-unsubscribe")}</a> };
            (t!("learner-resubscribed"), t!("learner-resubscribed-about", kinds = kinds(&on)), link.into_any())
        } else if on.is_empty() {
            let link = view! { <a href=undo>{t!("learner-resubscribe")}</a> };
            (t!("learner-unsubscribed"), t!("learner-unsubscribed-about", kinds = kinds(&off)), link.into_any())
        } else {
            let stop = post_button("stop".to_owned(), path.to_owned(), "primary", t!("learner-unsubscribe"));
            (t!("learner-unsubscribe-question"), t!("learner-unsubscribe-about", kinds = kinds(&on)), stop)
        };
        let heading = title.clone();
        let body = view! {
            {school(&brand, ().into_any())}
            <main class="notice">
                {Icon::of(Channel::Email).view()}
                <h1>{heading}</h1>
                <p>{about}</p>
                <p>{t!("learner-unsubscribe-mandatory")}</p>
                {action}
            </main>
        };
        (title, body.into_any())
    })
}
