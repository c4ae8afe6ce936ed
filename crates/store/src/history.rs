//! Finds the tasks that match a filter.

use domain::history::TaskStatus;
use domain::id::TaskId;
use domain::wire::history::TaskFilter;

use crate::sql::{Conditions, sql};
use crate::{Hash, Reader, Result};

/// The filters that only the engine can turn into what is stored.
#[derive(Default)]
pub struct Resolved {
    pub email_hash: Option<Hash>,
    pub phone_hash: Option<Hash>,
    /// The task whose own key is the filter's `idempotency_key`.
    pub keyed_task: Option<TaskId>,
}

const IN_FLIGHT: &str = "EXISTS (SELECT 1 FROM queue q WHERE q.task_id = t.id AND q.lease_token IS NOT NULL)";

/// Newest first.
pub async fn search(db: &mut Reader, filter: &TaskFilter, resolved: &Resolved, limit: u32) -> Result<Vec<TaskId>> {
    let mut search = Conditions::default();
    search.given("e.biz_type = ?", &filter.biz_type);
    search.given("e.biz_id = ?", &filter.biz_id);
    search.given("e.scenario = ?", &filter.scenario);
    search.given("e.template = ?", &filter.template);
    search.given("e.template_version = ?", &filter.template_version);
    search.given("e.created_at >= ?", &filter.from);
    search.given("e.created_at < ?", &filter.to);
    if resolved.keyed_task.is_none() {
        search.given("e.idempotency_key = ?", &filter.idempotency_key);
    }
    let on_events = search.sql.len();

    search.given("t.id = ?", &resolved.keyed_task);
    search.given("t.id >= ?", &filter.event.map(|event| *event.tasks().start()));
    search.given("t.id <= ?", &filter.event.map(|event| *event.tasks().end()));
    search.given("t.recipient_id = (SELECT id FROM recipients WHERE platform_id = ?)", &filter.recipient);
    search.given("t.id IN (SELECT task_id FROM attempts WHERE provider_message_id = ?)", &filter.provider_message_id);
    for (column, hash) in [("email_hash", &resolved.email_hash), ("phone_hash", &resolved.phone_hash)] {
        let to_address = format!(
            "t.id IN (SELECT task_id FROM deliveries WHERE address_hash = ? UNION
                SELECT theirs.id FROM recipients r CROSS JOIN tasks theirs WHERE r.{column} = ? AND theirs.recipient_id = r.id)"
        );
        search.given(&to_address, hash);
    }
    search.sql.extend(filter.status.filter(|status| *status != TaskStatus::Succeeded).map(|status| match status {
        TaskStatus::Sending => "t.id IN (SELECT task_id FROM queue WHERE lease_token IS NOT NULL)".to_owned(),
        TaskStatus::Pending => {
            format!("t.status = 'pending' AND t.status <> 'succeeded' AND NOT {IN_FLIGHT}")
        }
        status => format!("t.status = '{status}' AND t.status <> 'succeeded'"),
    }));
    // Start from the events only when they alone narrow the search.
    let from_events = on_events > 0 && search.sql.len() == on_events;

    search.given("t.status = ?", &filter.status.filter(|status| *status == TaskStatus::Succeeded));
    search.given("EXISTS (SELECT 1 FROM deliveries d WHERE d.task_id = t.id AND d.channel = ?)", &filter.channel);
    search.given("t.id < ?", &filter.cursor);
    let (tables, order) = if from_events {
        search.given("e.id <= ?", &filter.cursor.map(TaskId::event));
        (
            "events e CROSS JOIN tasks t WHERE t.id BETWEEN e.id << 24 AND (e.id << 24) + 16777215",
            "e.id DESC, t.id DESC",
        )
    } else {
        ("tasks t CROSS JOIN events e WHERE e.id = t.id >> 24", "t.id DESC")
    };
    let conditions = search.clause();
    db.all(sql(format!("SELECT t.id FROM {tables}{conditions} ORDER BY {order} LIMIT {limit}"), search.values)).await
}
