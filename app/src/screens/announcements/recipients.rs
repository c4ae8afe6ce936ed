use domain::view::announcement::{DeliveryCount, Reached};
use domain::{AnnouncementId, TaskId};
use std::time::Duration;

use crate::prelude::*;

staff_fn! {
    #[at = "announcement-recipients"]
    async fn find_reached(engine, caller, id: AnnouncementId, cursor: Option<TaskId>) -> Counted<Reached> {
        let page = engine.announcement_recipients(caller, id, cursor).await?;
        let total = match cursor.is_none() && page.next.is_none() {
            true => page.items.len() as u64,
            false => engine.announcement_progress(caller, id).await?.tasks_except(&[domain::history::Reason::Combined]),
        };
        Ok(Counted::new(page, total))
    }
}

/// Reading an item changes no count.
const REFRESH_EVERY: Duration = Duration::from_secs(10);

/// The list is also fetched again whenever `counts` changes.
pub fn who_got_it(id: AnnouncementId, counts: RwSignal<Option<Vec<DeliveryCount>>>) -> AnyView {
    let (query, hydrated) = (Query::here(), browser::hydrated());
    Loads::here().poll(REFRESH_EVERY, move || counts.notify());
    let fetch = move || {
        if hydrated.get() {
            counts.track();
        }
        find_reached(id, query.read().get("cursor").parse().ok())
    };
    load(fetch, table)
}

fn table(Counted { items, next, total }: Counted<Reached>) -> AnyView {
    if items.is_empty() && next.is_none() {
        return ().into_any();
    }
    let row = |Reached { person, subjects, reach, is_unopened, read_at }| {
        let status = if is_unopened {
            view! { <Badge tone=Tone::Warning text=t!("forecast-unopened") /> }.into_any()
        } else {
            status_badge(reach)
        };
        let about = (!subjects.is_empty())
            .then(|| t!("guardian-of", name = listed(subjects.iter().map(|one| one.label()))))
            .or(person.name.as_ref().map(|_| person.id.to_string()));
        view! {
            <tr>
                <td>{person.label()}<span class="beside">{about}</span></td>
                <td>{status}</td>
                <td class="muted">{read_at.map_or_else(|| t!("announcement-not-read").into_any(), local_time)}</td>
            </tr>
        }
    };
    let columns = labels!["console-recipient", "console-status", "announcement-read-at"];
    view! {
        <Section title=t!("announcement-who-got-it") about=t!("announcement-who-got-it-about")>
            <Table label=t!("announcement-who-got-it") columns>{items.into_iter().map(row).collect_view()}</Table>
            <Pager next total in_order=true />
        </Section>
    }
    .into_any()
}
