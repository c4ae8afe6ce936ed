use domain::Permission;
use leptos_router::hooks::use_location;

use crate::prelude::*;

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
            ANNOUNCEMENTS => may(self.needs) || may(Permission::Teach),
            DRILL => may(self.needs) || may(Permission::WriteRecipients),
            NODES if !organisation().is_default => may(Permission::ManageInstall),
            ORGANISATIONS => may(self.needs) && !organisation().is_alone,
            _ => may(self.needs),
        }
    }
}

/// The first entry that is open to the viewer is their home screen.
const ENTRIES: &[Entry] = &[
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
    Entry { path: BRAND, name: || t!("brand"), icon: Icon::DROP, needs: Permission::EditContent },
];

const OPERATIONS: &[Entry] = &[
    Entry { path: SENDING, name: || t!("sending"), icon: Icon::PULSE, needs: Permission::ReadHistory },
    Entry { path: DEAD_LETTERS, name: || t!("dead-letters"), icon: Icon::TRAY, needs: Permission::ReadHistory },
    Entry { path: CALLS, name: || t!("calls"), icon: Icon::EXCHANGE, needs: Permission::ReadHistory },
    Entry { path: ALERTS, name: || t!("alerts"), icon: Icon::WARNING, needs: Permission::ReadHistory },
    Entry { path: NODES, name: || t!("nodes"), icon: Icon::RACK, needs: Permission::ReadHistory },
    Entry { path: SUPPRESSIONS, name: || t!("suppressions"), icon: Icon::BARRED, needs: Permission::ReadRecipients },
];

const ADMINISTRATION: &[Entry] = &[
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

pub fn navigation() -> AnyView {
    let group = |heading: String, entries: &'static [Entry]| {
        entries.iter().any(Entry::is_open).then(|| view! { <p>{heading}</p> {links(entries)} })
    };
    view! {
        <nav aria-label=t!("console-navigation")>
            {links(ENTRIES)}
            {group(t!("console-operations"), OPERATIONS)}
            {group(t!("console-administration"), ADMINISTRATION)}
        </nav>
    }
    .into_any()
}

fn links(entries: &'static [Entry]) -> AnyView {
    let (here, home) =
        (use_location().pathname, ENTRIES.iter().find(|entry| entry.is_open()).map_or(HOME, |entry| entry.path));
    let links = entries.iter().filter(|entry| entry.is_open()).map(|entry| {
        let current = move || {
            let here = here.read();
            let here = if *here == HOME { home } else { &here };
            let rest = here.strip_prefix(entry.path)?;
            (rest.is_empty() || rest.starts_with('/')).then_some("page")
        };
        view! {
            <a href=entry.path aria-current=current>
                {entry.icon.view()}
                {(entry.name)()}
                {(entry.path == REVIEWS && may(Permission::ApproveVersions)).then(waiting_count)}
            </a>
        }
    });
    links.collect_view().into_any()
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
