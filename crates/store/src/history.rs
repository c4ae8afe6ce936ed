//! Finds things in the history.

pub mod lookup;
pub mod objects;
mod search;

pub use search::{Resolved, search};

/// Of the row `d`.
const GOT_THROUGH: &str = "d.status IN ('sent', 'delivered')";

/// `inner` about the task with this id. PostgreSQL would turn an `EXISTS` into a join, and may start from its far end.
fn any(table: &str, alias: &str, task: &str, inner: &str) -> String {
    format!("((SELECT 1 FROM {table} {alias} WHERE {alias}.task_id = {task} AND {inner} LIMIT 1) IS NOT NULL)")
}

fn is_reached(task: &str) -> String {
    any("deliveries", "d", task, GOT_THROUGH)
}

fn is_queued(task: &str) -> String {
    any("deliveries", "d", task, "d.status = 'queued'")
}
