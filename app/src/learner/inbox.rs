use domain::TaskId;
use domain::template::Category;
use domain::view::inbox::{InboxChrome, InboxPage};
use domain::wire::inbox::{InboxItem, Mark};
use domain::wire::recipient::Person;
use leptos::prelude::*;

use super::frame::{Content, framed, post_button};
use super::item::{about, direction, files, mark_button, open_link};
use super::{INBOX, REACH, READ_ALL, question};
use crate::kit::Icon;
use crate::paths::Query;
use crate::words::{say, word};

/// `place` holds the list's filters and cursor. Forms pass it on, so that they redirect back to the same list.
pub fn inbox(assets: &str, chrome: &InboxChrome, InboxPage { items, latest }: InboxPage, place: &Query) -> String {
    framed(assets, chrome, || {
        let (first_page, archive) = (place.clone().with("cursor", ""), place.get("archived") == "true");
        // "Mark all as read" knows no learner, so it would mark more than the list shows.
        let has_unread = match place.get("category") {
            _ if !place.get("subject").is_empty() => false,
            "" => chrome.inbox.unread > 0 && !archive,
            _ => items.items.iter().any(|item| item.read_at.is_none()),
        };
        let read_all = has_unread.then(|| {
            let action = first_page.clone().with("up_to", &latest.to_string()).at(READ_ALL);
            post_button("read-all".to_owned(), action, "", t!("learner-read-all"))
        });
        let prompt = chrome.broken.map(|channel| {
            view! { <a id="broken" class="prompt" href=REACH>{t!("learner-broken", channel = word(channel))}</a> }
        });
        let list = if items.items.is_empty() {
            nothing(place)
        } else {
            let ids: Vec<TaskId> = items.items.iter().map(|item| item.id).collect();
            let neighbour = |index: usize| ids.get(index + 1).or(ids[..index].last()).copied();
            let cards = items.items.into_iter().enumerate();
            let cards = cards.map(|(index, item)| card(item, neighbour(index), archive, chrome, place));
            view! { <ol class="items">{cards.collect_view()}</ol> }.into_any()
        };
        let link = |id: &'static str, text: String, cursor: &str| {
            let href = place.clone().with("cursor", cursor).at(INBOX);
            view! { <a id=id href=href>{text}</a> }
        };
        let newest = (!place.get("cursor").is_empty()).then(|| link("newest", t!("kit-newest"), ""));
        let older = items.next.map(|cursor| link("older", t!("kit-older"), &cursor));
        let main = view! {
            <div class="heading"><h1>{t!("learner-inbox")}</h1>{read_all}</div>
            {prompt}
            {filters(&first_page, chrome)}
            {list}
            <div class="pager">{newest}{older}</div>
        };
        Content { title: t!("learner-inbox"), tab: INBOX, reload_from: Some(place.at(INBOX)), main: main.into_any() }
    })
}

fn filters(place: &Query, InboxChrome { categories, learners, .. }: &InboxChrome) -> AnyView {
    let chip = |id: &str, text: String, query: Query| {
        let same = ["unread", "archived", "category", "subject"].iter().all(|name| query.get(name) == place.get(name));
        view! { <a id=format!("filter-{id}") href=query.at(INBOX) aria-current=same.then_some("true")>{text}</a> }
    };
    let any_state = place.clone().with("unread", "").with("archived", "");
    let states = [
        chip("all", t!("learner-all"), any_state.clone()),
        chip("unread", t!("learner-only-unread"), any_state.clone().with("unread", "true")),
        chip("archived", t!("learner-archived"), any_state.with("archived", "true")),
    ];
    let any_category = chip("any", t!("learner-any-category"), place.clone().with("category", ""));
    let category = |each: &Category| {
        chip(each.as_str(), say(&categories.label(*each)), place.clone().with("category", each.as_str()))
    };
    let categories: Vec<_> = categories.all().iter().map(category).collect();
    let learners = (learners.len() > 1 || !place.get("subject").is_empty()).then(|| {
let learner = |(index, one): (usize, &Person)| chip(&format!("learner-{index}"), one.label(), place.clone().with("subject", &one.id));
let everybody = chip("everybody", t!("learner-everybody"), place.clone().with("subject", ""));
view! { <div class="chips" role="group" aria-label=t!("learner-about-whom")>{everybody}{learners.iter().enumerate().map(learner).collect_view()}</div> }
});
    view! {
        <div class="segments" role="group" aria-label=t!("learner-show")>{states}</div>
        {learners}
        <div class="chips" role="group" aria-label=t!("learner-category")>{any_category}{categories}</div>
    }
    .into_any()
}

fn nothing(place: &Query) -> AnyView {
    let (title, advice) = match place.0.is_empty() {
        true => (t!("learner-empty"), t!("learner-empty-advice")),
        false => (t!("learner-none-here"), t!("learner-none-here-advice")),
    };
    view! { <div class="notice">{Icon::BELL.view()}<h2>{title}</h2><p>{advice}</p></div> }.into_any()
}

/// If a button removes the item from the list, the reloaded page scrolls to `neighbour`.
fn card(item: InboxItem, neighbour: Option<TaskId>, archived: bool, chrome: &InboxChrome, place: &Query) -> AnyView {
    let (id, unread) = (item.id, item.read_at.is_none());
    let marks: &[Mark] = match (archived, unread) {
        (true, _) => &[Mark::Unarchive],
        (false, true) => &[Mark::Read, Mark::Archive],
        (false, false) => &[Mark::Unread, Mark::Archive],
    };
    let (about, open) = (about(&item, chrome), open_link(&item, ""));
    let button = |&mark: &Mark| {
        let leaves = matches!(mark, Mark::Archive | Mark::Unarchive) || !place.get("unread").is_empty();
        let near = neighbour.filter(|_| leaves).map(|id| id.to_string()).unwrap_or_default();
        mark_button(id, mark, &place.clone().with("near", &near))
    };
    let (marks, dir) = (marks.iter().map(button).collect_view(), direction(&item));
    let files = files(&item.attachments, item.html.as_deref(), &format!("{INBOX}/{id}"));
    let is_awaited = item.question.as_ref().is_some_and(question::is_awaited);
    let question = item.question.as_ref().map(|asked| question::buttons(asked, id, place, &chrome.zone));
    view! {
        <li id=format!("item-{id}") data-unread=unread data-awaited=is_awaited>
            {about}
            <h2 dir=dir><a id=format!("title-{id}") href=place.at(&format!("{INBOX}/{id}"))>{item.title}</a></h2>
            <p class="body" dir=dir>{item.body}</p>
            {files} {question}
            <div class="actions">{open}{marks}</div>
        </li>
    }
    .into_any()
}
