//! Deadlines and scheduled messages, as a calendar and as a list.

mod calendar;
mod deadline;
mod form;
mod timetable;

pub use deadline::deadline;
use domain::view::upcoming::Planned;
use domain::{Permission, Time};
pub use timetable::timetable;

use crate::prelude::*;
use crate::shared::planned::planned_table;

#[cfg(feature = "ssr")]
const LISTED: u32 = 100;

staff_fn! {
    #[at = "planned"]
    async fn list_planned(engine, caller, from: Option<Time>, to: Option<Time>, most: u32) -> Vec<Planned> {
        engine.planned(caller, (from.unwrap_or(engine.now()), to.unwrap_or(Time::NEVER)), most).await
    }

    #[at = "planned-page"]
    async fn find_planned_page(engine, caller, query: Query) -> Counted<Planned> {
        counted(query, |query| async move {
            let from = query.get("cursor").parse().unwrap_or(engine.now());
            let mut items = engine.planned(caller, (from, Time::NEVER), LISTED + 1).await?;
            // The next page begins with all that share the time of its first.
            let next = items.get(LISTED as usize).map(|first| first.at);
            let next = next.map(|at| if items[0].at < at { Time::from_millis(at.millis() - 1) } else { at });
            items.retain(|one| next.is_none_or(|next| one.at <= next));
            Ok(domain::wire::Page { items, next: next.map(|at| at.to_string()) })
        })
        .await
    }

    #[at = "still-reminding"]
    async fn list_still_reminding(engine, caller) -> Vec<Planned> {
        engine.still_reminding(caller).await
    }
}

pub fn screen() -> AnyView {
    let (query, open, hydrated) = (Query::here(), RwSignal::new(false), browser::hydrated());
    let offers = may(Permission::EditDeadlines).then(|| {
        view! {
            <LinkButton text=t!("timetable-import") href=TIMETABLE />
            <Button text=t!("deadline-add") look=Look::Primary on_click=move || open.set(true) />
        }
    });
    let passed = |items: Vec<Planned>| {
        let table = (!items.is_empty()).then(|| planned_table(t!("upcoming-passed"), items));
        table.map(|table| view! { <Section title=t!("upcoming-passed") about=t!("upcoming-passed-about")>{table}</Section> }).into_any()
    };
    view! {
        <PageHeader title=t!("upcoming") about=t!("upcoming-about")>{offers}</PageHeader>
        // Only the browser knows the viewer's time zone, and so on which day a time falls.
        {rebuild_on(move || hydrated.get(), |hydrated| hydrated.then(calendar::calendar).into_any())}
        {may(Permission::ReadHistory).then(|| load(list_still_reminding, passed))}
        {load(move || find_planned_page(query.get()), list)}
        <Dialog open title=t!("deadline-add")>{form::new_deadline()}</Dialog>
    }
    .into_any()
}

fn list(Counted { items, next, total }: Counted<Planned>) -> AnyView {
    if items.is_empty() {
        let advice = if may(Permission::EditDeadlines) {
            t!("upcoming-none-advice")
        } else {
            t!("upcoming-none-advice-teacher")
        };
        return view! { <EmptyState icon=Icon::CALENDAR title=t!("upcoming-none") advice /> }.into_any();
    }
    view! { {planned_table(t!("upcoming"), items)} <Pager next total in_order=true /> }.into_any()
}
