use domain::access::Permission;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::{
    HOME, alerts, announcements, audit, brand, calls, dead_letters, embedding, keys, nodes, overview, providers,
    recipients, scenarios, sending, settings, staff, support, suppressions, tasks, templates, upcoming, webhooks,
};
use crate::kit::Icon;
use crate::visit::may;

struct Entry {
    path: &'static str,
    name: fn() -> String,
    icon: Icon,
    needs: Permission,
}

/// The first is the screen that the console opens on.
const ENTRIES: &[Entry] = &[
    Entry { path: tasks::PATH, name: || t!("console-tasks"), icon: Icon::HISTORY, needs: Permission::ReadHistory },
    Entry { path: support::PATH, name: || t!("support"), icon: Icon::SEARCH, needs: Permission::ReadHistory },
    Entry { path: overview::PATH, name: || t!("overview"), icon: Icon::BARS, needs: Permission::ReadHistory },
    Entry { path: announcements::PATH, name: || t!("announcements"), icon: Icon::HORN, needs: Permission::ReadHistory },
    Entry { path: upcoming::PATH, name: || t!("upcoming"), icon: Icon::CALENDAR, needs: Permission::ReadHistory },
    Entry { path: templates::PATH, name: || t!("templates"), icon: Icon::PAGE, needs: Permission::ReadContent },
    Entry { path: templates::REVIEWS, name: || t!("reviews"), icon: Icon::TICK, needs: Permission::ReadContent },
    Entry { path: scenarios::PATH, name: || t!("scenarios"), icon: Icon::FORK, needs: Permission::ReadContent },
    Entry { path: recipients::PATH, name: || t!("recipients"), icon: Icon::PERSON, needs: Permission::ReadRecipients },
    Entry { path: recipients::GROUPS, name: || t!("groups"), icon: Icon::GROUP, needs: Permission::ReadRecipients },
    Entry { path: brand::PATH, name: || t!("brand"), icon: Icon::DROP, needs: Permission::EditContent },
];

const OPERATIONS: &[Entry] = &[
    Entry { path: sending::PATH, name: || t!("sending"), icon: Icon::PULSE, needs: Permission::ReadHistory },
    Entry { path: dead_letters::PATH, name: || t!("dead-letters"), icon: Icon::TRAY, needs: Permission::ReadHistory },
    Entry { path: calls::PATH, name: || t!("calls"), icon: Icon::EXCHANGE, needs: Permission::ReadHistory },
    Entry { path: alerts::PATH, name: || t!("alerts"), icon: Icon::WARNING, needs: Permission::ReadHistory },
    Entry { path: nodes::PATH, name: || t!("nodes"), icon: Icon::RACK, needs: Permission::ReadHistory },
    Entry {
        path: suppressions::PATH,
        name: || t!("suppressions"),
        icon: Icon::BARRED,
        needs: Permission::ReadRecipients,
    },
];

const ADMINISTRATION: &[Entry] = &[
    Entry { path: providers::PATH, name: || t!("providers"), icon: Icon::PLUG, needs: Permission::ManageProviders },
    Entry { path: staff::PATH, name: || t!("staff"), icon: Icon::PEOPLE, needs: Permission::ManageAccess },
    Entry { path: keys::PATH, name: || t!("keys"), icon: Icon::KEY, needs: Permission::ManageAccess },
    Entry { path: webhooks::PATH, name: || t!("webhooks"), icon: Icon::OUTWARD, needs: Permission::ManageProviders },
    Entry { path: embedding::PATH, name: || t!("embedding"), icon: Icon::BELL, needs: Permission::ManageSettings },
    Entry { path: audit::PATH, name: || t!("audit"), icon: Icon::EYE, needs: Permission::ReadAudit },
    Entry { path: settings::PATH, name: || t!("settings"), icon: Icon::SLIDERS, needs: Permission::ManageSettings },
];

pub fn navigation() -> AnyView {
    let group = |heading: String, entries: &'static [Entry]| {
        entries.iter().any(|entry| may(entry.needs)).then(|| view! { <p>{heading}</p> {links(entries)} })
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
    let here = use_location().pathname;
    let links = entries.iter().filter(|entry| may(entry.needs)).map(|entry| {
        let current = move || {
            let here = here.read();
            let here = if *here == HOME { ENTRIES[0].path } else { &here };
            let rest = here.strip_prefix(entry.path)?;
            (rest.is_empty() || rest.starts_with('/')).then_some("page")
        };
        view! {
            <a href=entry.path aria-current=current>
                {entry.icon.view()}
                {(entry.name)()}
            </a>
        }
    });
    links.collect_view().into_any()
}
