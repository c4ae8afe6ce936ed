//! A table of tasks, and links to one.

use domain::wire::history::{Delivery, Task};

use crate::prelude::*;

/// A count that links to the tasks that it counts.
pub fn count_link(count: u64, filters: Query) -> AnyView {
    match count {
        0 => view! { <span class="muted">"0"</span> }.into_any(),
        _ => view! { <a href=filters.at(TASKS)>{grouped(count)}</a> }.into_any(),
    }
}

/// Returns the recipient's name, else their id, else a delivery's address.
pub fn addressee(task: &Task) -> String {
    let id = || task.recipient.as_ref().map(ToString::to_string);
    let address = || task.deliveries.iter().find_map(|delivery| delivery.address.clone());
    task.recipient_name.clone().or_else(id).or_else(address).unwrap_or_else(|| t!("console-one-off"))
}

/// Returns the business key, such as `exam 10086`.
pub fn business_key(task: &Task) -> Option<String> {
    let parts: Vec<&str> = [&task.biz_type, &task.biz_id].into_iter().filter_map(Option::as_deref).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

pub fn task_table(items: Vec<Task>) -> AnyView {
    let columns =
        labels!["console-recipient", "console-status", "console-scenario", "console-deliveries", "console-accepted"];
    view! {
        <Table label=t!("console-tasks") columns>
            {items.iter().map(row).collect_view()}
        </Table>
    }
    .into_any()
}

fn row(task: &Task) -> AnyView {
    let id = match task.subject.as_deref().filter(|_| task.subject != task.recipient) {
        Some(subject) => Some(t!("guardian-of", name = task.subject_name.as_deref().unwrap_or(subject))),
        None => task.recipient_name.as_ref().and(task.recipient.as_ref()).map(ToString::to_string),
    };
    let beside = |text: Option<String>| text.map(|text| view! { <span class="beside">{text}</span> });
    view! {
        <tr>
            <td>
                <a class="row-link" href=format!("{TASKS}/{}", task.id)>
                    {addressee(task)}
                </a>
                {beside(id)}
            </td>
            <td>{status_badge(task.status)}</td>
            <td>
                {super::descriptions::scenario_name(&task.scenario)}
                {beside(business_key(task))}
            </td>
            <td>
                <div class="row">{task.deliveries.iter().map(chip).collect_view()}</div>
            </td>
            <td class="muted">{local_time(task.created_at)}</td>
        </tr>
    }
    .into_any()
}

/// Hides the status of a successful delivery, except from screen readers, so that problems are easy to see.
fn chip(delivery: &Delivery) -> AnyView {
    let class = if delivery.status.got_through() && !delivery.sandbox { "unseen" } else { "" };
    let (tone, status) = match delivery.sandbox {
        true => (Tone::Neutral, t!("forecast-sandbox")),
        false => (delivery.status.tone(), word(delivery.status)),
    };
    view! {
        <span class="chip" data-tone=tone.name()>
            {Icon::of(delivery.channel).view()}
            {word(delivery.channel)}
            <small class=class>{status}</small>
        </span>
    }
    .into_any()
}
