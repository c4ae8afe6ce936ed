//! The layout and shared components of the learner's pages.

use domain::brand::Brand;
use domain::view::inbox::InboxChrome;
use domain::wire::recipient::Person;
use domain::{Language, Time};
use jiff::tz::TimeZone;
use leptos::prelude::*;

use super::{INBOX, MANIFEST, PREFERENCES, REACH, SIGN_OUT, SWITCH, THEMES};
use crate::paths::Query;

pub(super) struct Document<'a> {
    pub assets: &'a str,
    pub language: Language,
    pub brand: Option<&'a Brand>,
    pub script: Option<String>,
}

impl Document<'_> {
    /// Renders the HTML. `page` returns the title and the body, and runs with the document's language in context.
    pub fn write(self, page: impl FnOnce() -> (String, AnyView)) -> String {
        let Self { assets, language, brand, script } = self;
        let colour = brand.and_then(|brand| brand.colour.as_deref()?.trim().strip_prefix('#'));
        let owner = Owner::new_root(None);
        let html = owner.with(|| {
            provide_context(language);
            let (title, body) = page();
            // The title uses `inner_html`: after a child, Leptos adds a marker comment that a title shows as text.
            let title = escaped(&title);
            let theme = colour.map(|colour| view! { <link rel="stylesheet" href=format!("{THEMES}{colour}") /> });
            let as_an_app = use_context::<Whose>().map(|_| view! {
<link rel="manifest" href=MANIFEST crossorigin="use-credentials" /><link rel="apple-touch-icon" href=format!("{assets}/icon.png") /> });
let script = script.map(|source| view! { <script defer=true src=source></script> });
            view! {
                <!DOCTYPE html>
                <html lang=language.tag()>
                    <head>
                        <meta charset="utf-8" />
                        <meta name="viewport" content="width=device-width, initial-scale=1" />
                        <title inner_html=title></title>
                        <link rel="icon" href=format!("{assets}/icon.svg") />
                        <link rel="stylesheet" href=format!("{assets}/learner.css") />
                        {as_an_app} {theme} {script}
                    </head>
                    <body>{body}</body>
                </html>
            }
            .to_html()
        });
        owner.unset();
        html
    }
}

/// For `inner_html`.
pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

pub(super) struct Content {
    pub title: String,
    /// The path of the navigation tab that this page belongs to.
    pub tab: &'static str,
    /// The URL from which the script reloads this content when the inbox changes.
    pub reload_from: Option<String>,
    pub main: AnyView,
}

/// Renders a page for a signed-in learner.
pub(super) fn framed(assets: &str, chrome: &InboxChrome, content: impl FnOnce() -> Content) -> String {
    let InboxChrome { brand, name, whose, language, inbox, others, .. } = chrome;
    let script = Some(format!("{assets}/inbox.js"));
    Document { assets, language: *language, brand: Some(brand), script }.write(|| {
        provide_context(Whose(whose.clone()));
        let Content { title, tab, reload_from, main } = content();
        let count = if inbox.unread > 0 { format!("({}) ", inbox.unread) } else { String::new() };
        let current = |path: &str| (path == tab).then_some("page");
        let body = view! {
            {school(brand, view! { <span>{name.clone()}</span> }.into_any())}
            <nav class="tabs" aria-label=t!("learner-pages")>
                <a href=INBOX aria-current=current(INBOX)>{t!("learner-inbox")}{badge(inbox.unread)}</a>
                <a href=PREFERENCES aria-current=current(PREFERENCES)>{t!("learner-preferences")}</a>
                <a href=REACH aria-current=current(REACH)>{t!("learner-reach")}</a>
            </nav>
            <main data-version=inbox.version.to_string() data-whose=whose.clone() data-source=reload_from.map(|source| own_action(&source))>{main}</main>
            {session_buttons(others.as_deref().unwrap_or_default())}
        };
        (format!("{count}{title} · {}", brand.name), body.into_any())
    })
}

/// `others` hold the address to which the session's code went.
fn session_buttons(others: &[Person]) -> AnyView {
    let switch = |(index, other): (usize, &Person)| {
        let action = Query::of(&[("to", &other.id)]).at(SWITCH);
        post_button(format!("switch-{index}"), action, "", t!("learner-switch", name = other.label()))
    };
    let sign_out = post_button("sign-out".to_owned(), SIGN_OUT.to_owned(), "", t!("console-sign-out"));
    let action = Query::of(&[("everywhere", "true")]).at(SIGN_OUT);
    let everywhere = post_button("sign-out-everywhere".to_owned(), action, "", t!("learner-sign-out-everywhere"));
    view! { <footer class="session">{others.iter().enumerate().map(switch).collect_view()} {sign_out} {everywhere}</footer> }
        .into_any()
}

fn badge(unread: u64) -> AnyView {
    view! {
        <span
            class="count"
            role="status"
            aria-label=t!("learner-unread-count", count = unread)
            data-label=t!("learner-unread-count", count = "#")
            hidden=unread == 0
        >
            {unread}
        </span>
    }
    .into_any()
}

pub(super) fn school(brand: &Brand, beside: AnyView) -> AnyView {
    let logo = brand.logo_url.clone().map(|logo| view! { <img src=logo alt="" /> });
    view! { <header class="school"><strong>{logo}{brand.name.clone()}</strong>{beside}</header> }.into_any()
}

pub(super) fn moment(time: Time, zone: &TimeZone) -> AnyView {
    let local = zone.to_datetime(time.timestamp()).strftime(&t!("learner-time-format")).to_string();
    view! { <time datetime=time.to_string()>{local}</time> }.into_any()
}

/// A tag that identifies the page's learner. Empty on a page that needs no session.
#[derive(Clone, Default)]
struct Whose(String);

/// Adds the learner's tag to a URL. All tabs share one session, so another learner may be signed in when it is used.
pub(super) fn own_action(address: &str) -> String {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    Query::parse(query).with("whose", &use_context::<Whose>().unwrap_or_default().0).at(path)
}

/// A form with a single button. The script uses `id` to restore the focus after it updates the page.
pub(super) fn post_button(id: String, action: String, class: &'static str, text: String) -> AnyView {
    view! { <form method="post" action=own_action(&action)><button id=id class=class>{text}</button></form> }.into_any()
}
