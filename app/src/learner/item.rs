use domain::TaskId;
use domain::message::{shows_picture, with_pictures_in};
use domain::text::is_right_to_left;
use domain::view::inbox::{InboxChrome, ItemPage};
use domain::wire::file::File;
use domain::wire::inbox::{InboxItem, Mark};
use domain::wire::recipient::Person;
use leptos::prelude::*;

use super::INBOX;
use super::frame::{Content, framed, moment, post_button};
use crate::kit::Icon;
use crate::paths::Query;
use crate::words::{listed, say};

/// `page` is `None` if the item is not in this inbox. `place` is the query of the list that the learner came from.
pub fn item(assets: &str, chrome: &InboxChrome, page: Option<ItemPage>, place: &Query) -> String {
    framed(assets, chrome, || {
        let back = view! { <a id="back" class="back" href=place.at(INBOX)>{Icon::BACK.view()}{t!("learner-back")}</a> };
        let Some(ItemPage { item, archived }) = page else {
            let main = view! {
                {back}
                <div class="notice">
                    {Icon::BELL.view()}<h1>{t!("learner-gone")}</h1><p>{t!("learner-gone-advice")}</p>
                </div>
            };
            return Content { title: t!("learner-gone"), tab: INBOX, reload_from: None, main: main.into_any() };
        };
        let (id, title, dir) = (item.id, item.title.clone(), direction(&item));
        let marks = [
            if item.read_at.is_some() { Mark::Unread } else { Mark::Read },
            if archived { Mark::Unarchive } else { Mark::Archive },
        ];
        let (about, open) = (about(&item, chrome), open_link(&item, "primary"));
        let body = body(item.body.clone(), item.html.as_deref(), &item.attachments, &format!("{INBOX}/{id}"), dir);
        let marks = marks.map(|mark| mark_button(id, mark, place));
        let action = place.at(&format!("{INBOX}/{id}/answer"));
        let question = item.question.as_ref().map(|question| super::question::form(question, &action, &chrome.zone));
        let main = view! {
            {back}
            <article class="card">
                {about}
                <h1 dir=dir>{item.title}</h1>
                {body} {open}
                {question}
                <div class="actions">{marks}</div>
            </article>
        };
        let reload_from = Some(place.clone().with("peek", "true").at(&format!("{INBOX}/{id}")));
        Content { title, tab: INBOX, reload_from, main: main.into_any() }
    })
}

pub(super) fn direction(item: &InboxItem) -> &'static str {
    if is_right_to_left(&format!("{} {}", item.title, item.body)) { "rtl" } else { "ltr" }
}

pub(super) fn about(item: &InboxItem, chrome: &InboxChrome) -> AnyView {
    let new = item.read_at.is_none().then(|| view! { <strong>{t!("learner-unread")}</strong> });
    view! { <p class="about">{new}{subject_names(&item.subjects)}<span>{say(&chrome.categories.label(item.category))}</span>{moment(item.created_at, &chrome.zone)}</p> }
        .into_any()
}

/// Tells a guardian which learners a message is about.
pub(super) fn subject_names(subjects: &[Person]) -> Option<AnyView> {
    (!subjects.is_empty())
        .then(|| view! { <b>{t!("learner-about", names = listed(subjects.iter().map(Person::label)))}</b> }.into_any())
}

/// The link redirects through the inbox, which marks the item as read. A platform's frame uses `data-to` instead.
pub(super) fn open_link(item: &InboxItem, class: &'static str) -> Option<AnyView> {
    let id = item.link.as_ref().map(|_| item.id)?;
    let href = format!("{INBOX}/{id}/link");
    Some(
        view! { <a id=format!("open-{id}") class=class href=href data-to=item.link.clone()>{t!("learner-open")}</a> }
            .into_any(),
    )
}

pub(super) fn mark_button(id: TaskId, mark: Mark, place: &Query) -> AnyView {
    let (kind, text) = match mark {
        Mark::Read => ("reading", t!("learner-mark-read")),
        Mark::Unread => ("reading", t!("learner-mark-unread")),
        Mark::Archive => ("archiving", t!("learner-archive")),
        Mark::Unarchive => ("archiving", t!("learner-unarchive")),
    };
    post_button(format!("{kind}-{id}"), place.at(&format!("{INBOX}/{id}/{mark}")), "quiet", text)
}

/// The words and the files. `path` is that of the message's page.
pub(super) fn body(text: String, html: Option<&str>, attachments: &[File], path: &str, dir: &'static str) -> AnyView {
    // The server wrote the HTML, and escaped all its text.
    let words = match html {
        Some(html) => {
            view! { <div class="formatted" dir=dir inner_html=with_pictures_in(&format!("{path}/files"), html) /> }
                .into_any()
        }
        None => view! { <p class="body" dir=dir>{text}</p> }.into_any(),
    };

    view! { {words} {files(attachments, html, path)} }.into_any()
}

/// Leaves out the pictures that `html` shows.
pub(super) fn files(files: &[File], html: Option<&str>, path: &str) -> Option<AnyView> {
    let files = Vec::from_iter(files.iter().filter(|file| !shows_picture(html.unwrap_or_default(), &file.id)));
    let link = |file: &File| {
        let href = format!("{path}/files/{}", file.id);
        view! { <li><a href=href download=file.name.clone()>{Icon::PAGE.view()}<span>{file.name.clone()}</span><small>{file.size_in_words()}</small></a></li> }
    };
    (!files.is_empty()).then(|| {
        view! { <ul class="files" aria-label=t!("attachments")>{files.into_iter().map(link).collect_view()}</ul> }
            .into_any()
    })
}
