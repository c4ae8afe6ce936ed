//! The history: every task, and what became of one.

mod delivery;
mod list;
mod policy;
mod task;

use domain::wire::history::Task;
use leptos::prelude::*;
pub use list::{list, task_table};
pub use task::task;

use crate::kit::Query;
use crate::words::grouped;

pub const PATH: &str = "/console/tasks";

/// A number that leads to the tasks that it counts.
pub fn count_link(count: u64, filters: Query) -> AnyView {
    match count {
        0 => view! { <span class="muted">"0"</span> }.into_any(),
        _ => view! { <a href=filters.at(PATH)>{grouped(count)}</a> }.into_any(),
    }
}

/// The best that is known of who a task is for.
fn addressee(task: &Task) -> String {
    let id = || task.recipient.as_ref().map(ToString::to_string);
    let address = || task.deliveries.iter().find_map(|delivery| delivery.address.clone());
    task.recipient_name.clone().or_else(id).or_else(address).unwrap_or_else(|| t!("console-one-off"))
}

/// The business key, as `exam 10086`.
fn business_key(task: &Task) -> Option<String> {
    let parts: Vec<&str> = [&task.biz_type, &task.biz_id].into_iter().filter_map(Option::as_deref).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}
