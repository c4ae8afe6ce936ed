use domain::{Permission, Role};
use leptos_router::hooks::use_location;

use crate::prelude::*;
use crate::visit::Visit;

staff_fn! {
    #[at = "approvals-waiting"]
    async fn approvals_waiting(engine, caller) -> u64 {
        engine.approvals_waiting(caller).await
    }
}

struct Entry {
    path: &'static str,
    name: fn() -> String,
    icon: Icon,
    needs: Permission,
}

impl Entry {
    fn is_open(&self) -> bool {
        match self.path {
            HOME | WRITE | ANNOUNCEMENTS | UPCOMING => may(self.needs) || may(Permission::Teach),
            DRILL => may(self.needs) || may(Permission::WriteRecipients),
            NODES if !organisation().is_default => may(Permission::ManageInstall),
            ORGANISATIONS => may(self.needs) && !organisation().is_alone,
            _ => may(self.needs),
        }
    }
}

const WORK: &[Entry] = &[
    Entry { path: HOME, name: || t!("home"), icon: Icon::HOME, needs: Permission::ReadHistory },
    Entry { path: WRITE, name: || t!("write"), icon: Icon::PEN, needs: Permission::Announce },
    Entry { path: TASKS, name: || t!("console-tasks"), icon: Icon::HISTORY, needs: Permission::ReadHistory },
    Entry { path: SUPPORT, name: || t!("support"), icon: Icon::SEARCH, needs: Permission::ReadHistory },
    Entry { path: OVERVIEW, name: || t!("overview"), icon: Icon::BARS, needs: Permission::ReadHistory },
    Entry { path: ANNOUNCEMENTS, name: || t!("announcements"), icon: Icon::HORN, needs: Permission::ReadHistory },
    Entry { path: UPCOMING, name: || t!("upcoming"), icon: Icon::CALENDAR, needs: Permission::ReadHistory },
    Entry { path: EMERGENCY, name: || t!("emergency"), icon: Icon::SIREN, needs: Permission::SendEmergencies },
    Entry { path: DRILL, name: || t!("drill"), icon: Icon::SHIELD, needs: Permission::SendEmergencies },
    Entry { path: TEMPLATES, name: || t!("templates"), icon: Icon::PAGE, needs: Permission::ReadContent },
    Entry { path: REVIEWS, name: || t!("reviews"), icon: Icon::TICK, needs: Permission::ReadContent },
    Entry { path: SCENARIOS, name: || t!("scenarios"), icon: Icon::FORK, needs: Permission::ReadContent },
    Entry { path: RECIPIENTS, name: || t!("recipients"), icon: Icon::PERSON, needs: Permission::ReadRecipients },
    Entry { path: GROUPS, name: || t!("groups"), icon: Icon::GROUP, needs: Permission::ReadRecipients },
    Entry { path: SENDING, name: || t!("sending"), icon: Icon::PULSE, needs: Permission::ReadHistory },
    Entry { path: DEAD_LETTERS, name: || t!("dead-letters"), icon: Icon::TRAY, needs: Permission::ReadHistory },
    Entry { path: CALLS, name: || t!("calls"), icon: Icon::EXCHANGE, needs: Permission::ReadHistory },
    Entry { path: ALERTS, name: || t!("alerts"), icon: Icon::WARNING, needs: Permission::ReadHistory },
    Entry { path: NODES, name: || t!("nodes"), icon: Icon::RACK, needs: Permission::ReadHistory },
    Entry { path: SUPPRESSIONS, name: || t!("suppressions"), icon: Icon::BARRED, needs: Permission::ReadRecipients },
];

const ADMINISTRATION: &[Entry] = &[
    Entry { path: BRAND, name: || t!("brand"), icon: Icon::DROP, needs: Permission::EditContent },
    Entry { path: ORGANISATIONS, name: || t!("organisations"), icon: Icon::BUILDING, needs: Permission::ManageInstall },
    Entry { path: PROVIDERS, name: || t!("providers"), icon: Icon::PLUG, needs: Permission::ManageProviders },
    Entry { path: CONNECTIONS, name: || t!("connections"), icon: Icon::LINK, needs: Permission::ManageProviders },
    Entry { path: STAFF, name: || t!("staff"), icon: Icon::PEOPLE, needs: Permission::ManageAccess },
    Entry { path: KEYS, name: || t!("keys"), icon: Icon::KEY, needs: Permission::ManageAccess },
    Entry { path: WEBHOOKS, name: || t!("webhooks"), icon: Icon::OUTWARD, needs: Permission::ManageProviders },
    Entry { path: EMBEDDING, name: || t!("embedding"), icon: Icon::BELL, needs: Permission::ManageSettings },
    Entry { path: AUDIT, name: || t!("audit"), icon: Icon::EYE, needs: Permission::ReadAudit },
    Entry { path: SETTINGS, name: || t!("settings"), icon: Icon::SLIDERS, needs: Permission::ManageSettings },
];

/// Only the search offers these.
const UNLISTED: &[Entry] = &[
    Entry { path: IMPORT_PAGE, name: || t!("roster-import"), icon: Icon::PERSON, needs: Permission::WriteRecipients },
    Entry { path: TIMETABLE, name: || t!("timetable-import"), icon: Icon::CALENDAR, needs: Permission::EditDeadlines },
];

/// With the two folds, that makes eight.
const SHOWN: usize = 6;

/// What each role opens every day, the most important first.
fn daily(role: Role) -> &'static [&'static str] {
    match role {
        Role::Teacher => &[WRITE, ANNOUNCEMENTS, UPCOMING],
        Role::Office => &[WRITE, ANNOUNCEMENTS, UPCOMING, RECIPIENTS, GROUPS],
        Role::Support => &[SUPPORT, RECIPIENTS, TASKS, DEAD_LETTERS, SUPPRESSIONS],
        Role::Operator => &[WRITE, TEMPLATES, SCENARIOS, ANNOUNCEMENTS, UPCOMING],
        Role::Approver => &[REVIEWS, TEMPLATES, ANNOUNCEMENTS, UPCOMING],
        Role::Emergency => &[EMERGENCY, DRILL],
        Role::Admin => &[WRITE, ANNOUNCEMENTS, UPCOMING, RECIPIENTS, EMERGENCY],
    }
}

fn open(entries: &'static [Entry]) -> impl Iterator<Item = &'static Entry> {
    entries.iter().filter(|entry| entry.is_open())
}

/// The name and the address of each.
pub fn screens() -> Vec<(String, String)> {
    open(WORK)
        .chain(open(ADMINISTRATION))
        .chain(open(UNLISTED))
        .map(|entry| ((entry.name)(), entry.path.to_owned()))
        .collect()
}

pub fn navigation() -> AnyView {
    let roles = Visit::current().viewer.as_ref().map(|viewer| viewer.roles.clone()).unwrap_or_default();
    // An emergency is always one press away.
    let rank = |entry: &Entry| match entry.path {
        HOME | EMERGENCY => Some(0),
        path => roles
            .iter()
            .filter_map(|role| daily(*role).iter().position(|one| *one == path))
            .min()
            .map(|place| place + 1),
    };
    let mut shown = Vec::from_iter(open(WORK).filter(|entry| rank(entry).is_some()));
    shown.sort_by_key(|entry| rank(entry));
    shown.truncate(SHOWN);
    shown.sort_by_key(|entry| entry.path == EMERGENCY);
    let others = open(WORK).filter(|entry| shown.iter().all(|one| one.path != entry.path)).collect();
    view! {
        {search_box()}
        <nav aria-label=t!("console-navigation")>
            {links(&shown)}
            {fold(t!("console-operations"), others)}
            {fold(t!("console-administration"), open(ADMINISTRATION).collect())}
        </nav>
    }
    .into_any()
}

fn search_box() -> AnyView {
    let (navigate, input) = (use_navigate(), NodeRef::<leptos::html::Input>::new());
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let text = input.get_untracked().map(|input| input.value()).unwrap_or_default();
        navigate(&Query::of(&[("q", &text)]).at(SEARCH), Default::default());
    };
    view! {
        <form class="field find" action=SEARCH on:submit=submit>
            <input name="q" enterkeyhint="search" autocomplete="off" aria-label=t!("search-all") placeholder=t!("search-all") node_ref=input />
        </form>
    }
    .into_any()
}

fn is_current(entry: &Entry, here: &str) -> bool {
    here.strip_prefix(entry.path).is_some_and(|rest| rest.is_empty() || (rest.starts_with('/') && entry.path != HOME))
}

/// It opens by itself on one of its own screens.
fn fold(name: String, entries: Vec<&'static Entry>) -> Option<AnyView> {
    let (here, links) = (use_location().pathname, (!entries.is_empty()).then(|| links(&entries))?);
    let is_open = move || entries.iter().any(|entry| is_current(entry, &here.read()));
    Some(view! { <details open=is_open><summary>{name}</summary>{links}</details> }.into_any())
}

fn links(entries: &[&'static Entry]) -> AnyView {
    let here = use_location().pathname;
    let link = |&entry: &&'static Entry| {
        view! {
            <a href=entry.path aria-current=move || is_current(entry, &here.read()).then_some("page")>
                {entry.icon.view()}
                {(entry.name)()}
                {(entry.path == REVIEWS && may(Permission::ApproveVersions)).then(waiting_count)}
            </a>
        }
    };
    entries.iter().map(link).collect_view().into_any()
}

/// Fetched again on each screen. An error is not shown, because the screen has its own.
fn waiting_count() -> AnyView {
    let here = use_location().pathname;
    let fetch = move || {
        here.track();
        async { Ok(approvals_waiting().await.unwrap_or(0)) }
    };
    load(fetch, |count: u64| (count > 0).then(|| view! { <span class="count">{count}</span> }).into_any())
}
