//! A table of deadlines and of messages that will be sent.

use domain::view::upcoming::{Planned, PlannedThing};

use super::descriptions::audience_in_words;
use crate::prelude::*;

pub fn planned_path(what: &PlannedThing) -> String {
    match what {
        PlannedThing::Deadline(biz_type, biz_id, _) => deadline_path((biz_type, biz_id)),
        PlannedThing::Announcement(id) => announcement_path(*id),
        PlannedThing::Event(id) => format!("{TASKS}?event={id}"),
    }
}

pub fn planned_table(label: String, items: Vec<Planned>) -> AnyView {
    let row = |Planned { at, title, what, audience }| {
        let kind = match &what {
            PlannedThing::Deadline(.., Some(next)) => {
                view! { {t!("upcoming-next-reminder")} " " {planned_time(*next)} }.into_any()
            }
            PlannedThing::Deadline(..) => t!("upcoming-no-reminder-left").into_any(),
            _ => t!("upcoming-message").into_any(),
        };
        view! {
            <tr>
                <td class="prose"><a class="row-link" href=planned_path(&what)>{title}</a><span class="beneath">{kind}</span></td>
                <td>{planned_time(at)}</td>
                <td class="prose">{audience_in_words(&audience)}</td>
            </tr>
        }
    };
    let columns = labels!["upcoming-what", "announcement-when", "announcement-audience"];
    view! { <div class="stacked"><Table label columns>{items.into_iter().map(row).collect_view()}</Table></div> }
        .into_any()
}
