use domain::view::inbox::InboxPage;
use domain::wire::inbox::InboxItem;
use jiff::tz::TimeZone;
use leptos::prelude::*;

use super::{INBOX, document};
use crate::kit::{Icon, Query};
use crate::words::word;

/// `query` is the page's own, which its forms carry so that they come back to the same place.
pub fn inbox(assets: &str, page: InboxPage, query: &Query) -> String {
    let InboxPage { brand, name, language, zone, unread, items } = page;
    document(assets, language, || {
        let title = t!("learner-tab", school = brand.name, #unread = unread);
        let logo = brand.logo_url.map(|logo| view! { <img src=logo alt="" /> });
        let badge = (unread > 0).then(|| {
            view! {
                <span
                    class="count"
                    role="status"
                    aria-label=t!("learner-unread-count", #count = unread)
                >
                    {unread}
                </span>
            }
        });
        let read_all = (unread > 0).then(|| {
            view! {
                <form method="post" action=format!("{INBOX}/read-all")>
                    <button>{t!("learner-read-all")}</button>
                </form>
            }
        });
        let list = if items.items.is_empty() {
            view! {
                <div class="notice">
                    {Icon::BELL.view()}<h2>{t!("learner-empty")}</h2>
                    <p>{t!("learner-empty-advice")}</p>
                </div>
            }
            .into_any()
        } else {
            let items = items.items.into_iter().map(|each| item(each, &zone, query));
            view! { <ol class="items">{items.collect_view()}</ol> }.into_any()
        };
        let link = |text: String, cursor: &str| {
            let href = query.clone().with("cursor", cursor).at(INBOX);
            view! { <a href=href>{text}</a> }
        };
        let newest = (!query.get("cursor").is_empty()).then(|| link(t!("kit-newest"), ""));
        let older = items.next.map(|cursor| link(t!("kit-older"), &cursor));
        let body = view! {
            <header class="school">
                <strong>{logo}{brand.name}</strong>
                <span>{name}</span>
            </header>
            <main>
                <div class="heading">
                    <h1>{t!("learner-inbox")}</h1>
                    {badge}
                    {read_all}
                </div>
                {list}
                <div class="pager">{newest}{older}</div>
            </main>
        };
        (title, body.into_any())
    })
}

fn item(item: InboxItem, zone: &TimeZone, query: &Query) -> AnyView {
    let unread = item.read_at.is_none();
    let when = zone.to_datetime(item.created_at.timestamp());
    let when = when.strftime(&t!("learner-time-format")).to_string();
    let link = item.link.filter(|link| is_web_address(link));
    let open = link.map(|link| view! { <a href=link>{t!("learner-open")}</a> });
    let mark = unread.then(|| {
        let action = query.at(&format!("{INBOX}/{}/read", item.id));
        view! {
            <form method="post" action=action>
                <button>{t!("learner-mark-read")}</button>
            </form>
        }
    });
    view! {
        <li id=format!("item-{}", item.id) data-unread=unread>
            <p class="about">
                {unread.then(|| view! { <strong>{t!("learner-unread")}</strong> })}
                <span>{word(item.category)}</span>
                <time datetime=item.created_at.to_string()>{when}</time>
            </p>
            <h2>{item.title}</h2>
            <p class="body">{item.body}</p>
            <div class="actions">{open}{mark}</div>
        </li>
    }
    .into_any()
}

fn is_web_address(link: &str) -> bool {
    let scheme = link.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}
