//! A connection's preview, the progress of its sync, and its log.

use std::time::Duration;

use domain::Code;
use domain::view::connector::{ConnectorPage, SyncProgress};
use domain::wire::connector::{ComingReminder, ConnectorKind, SyncRequest, SyncResult, SyncStatus};

use super::remarks;
use crate::prelude::*;

const WHILE_RUNNING: Duration = Duration::from_secs(1);
const WHILE_WAITING: Duration = Duration::from_secs(10);

staff_fn! {
    #[at = "syncs"]
    async fn find_syncs(engine, caller, name: Code) -> ConnectorPage {
        engine.connector_page(caller, &name).await
    }
}

staff_action! {
    #[at = "start-sync"]
    async fn start_sync(engine, caller, name: Code, request: SyncRequest) -> () {
        if !request.dry_run {
            engine.enable_connector(caller, &name, true).await?;
        }
        engine.start_sync(caller, &name, request).await
    }
}

pub fn syncs(name: StoredValue<Code>) -> AnyView {
    let (loads, again, starting) = (Loads::here(), Trigger::new(), Submission::default());
    let start = Callback::new(move |request: SyncRequest| {
        starting.run(start_sync(name.get_value(), request), move |()| loads.refresh())
    });
    let fetch = move || {
        again.track();
        find_syncs(name.get_value())
    };
    let show = move |page: ConnectorPage| {
        loads.poll(if page.progress.is_some() { WHILE_RUNNING } else { WHILE_WAITING }, move || again.notify());
        page_view(page, start)
    };
    view! { {starting.note()} {load(fetch, show)} }.into_any()
}

fn page_view(ConnectorPage { connector, progress, syncs }: ConnectorPage, start: Callback<SyncRequest>) -> AnyView {
    let button = move |text: String, look: Look, dry_run: bool, accept: Option<String>| {
        view! { <Button text look on_click=move || start.run(SyncRequest { dry_run, accept: accept.clone() }) /> }
            .into_any()
    };
    let (mut syncs, has_address) = (syncs.into_iter(), connector.host.is_some());
    let latest = syncs.next();
    let is_previewed = latest.as_ref().is_some_and(|latest| latest.status == SyncStatus::Done);
    let (words, go, looks) = match (connector.enabled, connector.status) {
        (true, _) => (
            view! { {t!("connections-next")}" "{connector.next_sync_at.map(local_time)} }.into_any(),
            t!("connections-sync-now"),
            [Look::Plain; 2],
        ),
        (false, status) => (
            if status.is_some() { t!("connections-is-off") } else { t!("connections-not-on") }.into_any(),
            t!("connections-turn-on"),
            if is_previewed { [Look::Plain, Look::Primary] } else { [Look::Primary, Look::Plain] },
        ),
    };
    let controls = match progress {
        Some(progress) => Some(bar(progress)),
        None => has_address.then(|| {
            let buttons =
                vec![button(t!("connections-preview"), looks[0], true, None), button(go, looks[1], false, None)];
            view! { <Note><p>{words}</p><div class="row">{buttons}</div></Note> }.into_any()
        }),
    };
    let latest = latest.map(|latest| {
        let accept = latest.accept.clone().filter(|_| progress.is_none()).map(|token| match has_address {
            true => {
                view! { <div class="row">{button(t!("connections-accept"), Look::Danger, false, Some(token))}</div> }
                    .into_any()
            }
            false => view! { <p>{t!("connections-held-upload")}</p> }.into_any(),
        });
        let title = if latest.dry_run { t!("connections-previewed") } else { t!("connections-latest") };
        let aside =
            view! { <span class="row muted">{local_time(latest.began_at)} {status_badge(latest.status)}</span> }
                .into_any();
        let has_week = latest.dry_run
            && connector.kind != ConnectorKind::Oneroster
            && (latest.status != SyncStatus::Failed || !latest.reminders.is_empty());
        let week = has_week.then(|| week(latest.reminders.clone()));
        view! { <Card title aside>{result(latest)} {accept} {week}</Card> }
    });
    view! { {controls} {latest} {log(syncs.filter(|one| !one.dry_run).collect())} }.into_any()
}

fn bar(SyncProgress { is_storing, count }: SyncProgress) -> AnyView {
    let words =
        if is_storing { t!("connections-storing", #count = count) } else { t!("connections-reading", #count = count) };
    view! { <label class="roster-progress"><progress />{words}</label> }.into_any()
}

fn changes(result: &SyncResult) -> impl Iterator<Item = (String, String)> {
    result
        .changes
        .iter()
        .filter(|(_, count)| **count > 0)
        .map(|(change, count)| (word(*change), grouped((*count).into())))
}

/// Why it failed or is held, what it changes, and what it leaves out.
pub fn result(result: SyncResult) -> AnyView {
    let facts = Vec::from_iter(changes(&result).map(|(label, count)| view! { <Fact label>{count}</Fact> }));
    let errors = match result.status {
        SyncStatus::Done => {
            facts.is_empty().then(|| view! { <p class="muted">{t!("connections-no-changes")}</p> }.into_any())
        }
        SyncStatus::Held => Some(remarks(Tone::Warning, t!("connections-held"), result.errors)),
        SyncStatus::Failed => Some(remarks(Tone::Bad, t!("connections-failed"), result.errors)),
    };
    let facts = (!facts.is_empty()).then(|| view! { <Facts>{facts}</Facts> });
    let warnings =
        (!result.warnings.is_empty()).then(|| remarks(Tone::Warning, t!("connections-left-out"), result.warnings));
    view! { {errors} {facts} {warnings} }.into_any()
}

fn week(reminders: Vec<ComingReminder>) -> AnyView {
    if reminders.is_empty() {
        return view! { <p class="muted">{t!("connections-no-reminders")}</p> }.into_any();
    }
    let row = |ComingReminder { due_at, name, course, at, learners }| {
        let learners = learners.map_or_else(|| t!("connections-whole-groups"), |count| grouped(count.into()));
        view! { <tr><td>{local_time(due_at)}</td><td class="prose">{name}<span class="beneath">{course}</span></td><td>{local_time(at)}</td><td>{learners}</td></tr> }
    };
    let columns = labels!["upcoming-goes-out", "upcoming-deadline", "upcoming-at", "connections-learners"];
    view! {
        <h3>{t!("connections-week")}</h3>
        <Table label=t!("connections-week") columns>{reminders.into_iter().map(row).collect_view()}</Table>
    }
    .into_any()
}

fn log(syncs: Vec<SyncResult>) -> Option<AnyView> {
    let row = |sync: SyncResult| {
        let changed = changes(&sync).filter(|_| sync.status != SyncStatus::Held);
        let changed = Vec::from_iter(changed.map(|(label, count)| format!("{label} {count}"))).join(" · ");
        view! {
            <tr>
                <td>{local_time(sync.began_at)}</td>
                <td>{status_badge(sync.status)}</td>
                <td class="prose">
                    {if changed.is_empty() && sync.errors.is_empty() { t!("connections-no-changes") } else { changed }}
                    {sync.errors.into_iter().map(|error| view! { <p class="muted">{error}</p> }).collect_view()}
                </td>
                <td>{grouped(sync.calls.into())}</td>
            </tr>
        }
    };
    let columns = labels!["connections-began", "console-status", "connections-changes", "connections-requests"];
    (!syncs.is_empty()).then(|| {
        view! { <h2>{t!("connections-log")}</h2> <Table label=t!("connections-log") columns>{syncs.into_iter().map(row).collect_view()}</Table> }.into_any()
    })
}
