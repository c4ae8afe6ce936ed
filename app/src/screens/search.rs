//! One search for people, groups, messages and screens.

use domain::Permission;
use domain::view::home::SearchResults;

use crate::prelude::*;
use crate::shared::descriptions::shown_name;

staff_fn! {
    #[at = "search"]
    async fn search(engine, caller, text: String) -> SearchResults {
        engine.search(caller, &text).await
    }
}

/// `screens` gives the name and the address of each screen that is open to the viewer.
pub fn screen(screens: fn() -> Vec<(String, String)>) -> AnyView {
    let query = Query::here();
    let typed = move || query.read().get("q").trim().to_owned();
    let show = move |SearchResults { people, groups, announcements, drafts, planned }| {
        let (text, reads) = (typed(), may(Permission::ReadRecipients));
        let matching = |all: Vec<(String, String)>| {
            Vec::from_iter(all.into_iter().filter(|(name, _)| name.to_lowercase().contains(&text.to_lowercase())))
        };
        // A teacher has no page for a person or a group, and can only write to them.
        let write_to = |name, key: &str| Query::of(&[(name, key)]).at(WRITE);
        // An id is shown only to tell people of one name apart.
        let is_shared = |name: &str| people.iter().filter(|one| one.label() == name).count() > 1;
        let people = people.iter().map(|one| {
            (
                if is_shared(&one.label()) { format!("{} · {}", one.label(), one.id) } else { one.label() },
                if reads { recipient_path(&one.id) } else { write_to("person", &one.id) },
            )
        });
        let all = (reads && people.len() > 1)
            .then(|| (t!("search-all-people"), Query::of(&[("search", &text)]).at(RECIPIENTS)));
        let groups = groups.into_iter().map(|one| {
            (
                one.name.unwrap_or_else(|| one.key.to_string()),
                if reads { group_path(&one.key) } else { write_to("group", &one.key) },
            )
        });
        let templates = organisation().template_names.into_iter().filter(|_| may(Permission::ReadContent));
        let found = [
            (t!("announcement-people"), people.chain(all).collect()),
            (t!("groups"), groups.collect()),
            (
                t!("announcements"),
                announcements.into_iter().map(|(id, title)| (title, announcement_path(id))).collect(),
            ),
            (
                t!("search-drafts"),
                drafts.into_iter().map(|one| (one.title, Query::of(&[("draft", &one.key)]).at(WRITE))).collect(),
            ),
            (
                t!("upcoming"),
                planned.into_iter().map(|one| (one.title, crate::shared::planned::planned_path(&one.what))).collect(),
            ),
            (
                t!("templates"),
                matching(templates.map(|(code, name)| (shown_name(&code, &name), template_path(&code))).collect()),
            ),
            (t!("search-screens"), matching(screens())),
        ];
        let card = |(title, links): (String, Vec<(String, String)>)| {
            let links = links.into_iter().map(|(text, href)| view! { <li><a href=href>{text}</a></li> }).collect_view();
            view! { <Card title><ul class="people">{links}</ul></Card> }
        };
        let cards = Vec::from_iter(found.into_iter().filter(|(_, links)| !links.is_empty()).map(card));
        let none = cards
            .is_empty()
            .then(|| view! { <EmptyState icon=Icon::SEARCH title=t!("support-nothing") advice=t!("search-advice") /> });
        let history = (reads && !text.is_empty()).then(
            || view! { <p><a href=Query::of(&[("q", &text)]).at(SUPPORT)>{t!("search-history", text = text)}</a></p> },
        );
        view! { <div class="stack narrow">{cards}{none}{history}</div> }.into_any()
    };
    view! { <PageHeader title=t!("search") /> {load(move || search(typed()), show)} }.into_any()
}
