//! Removes the rows of a deleted organisation, a few at a time.

use domain::EventId;

use super::schema::TABLES;
use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Statement, Transaction, batch, sql};

/// The tables whose rows belong to an organisation through a parent, other than a task or a recipient.
const CHILDREN: [(&str, &str, &str); 3] = [
    ("file_parts", "file_id", "files"),
    ("webhook_messages", "webhook_id", "webhooks"),
    ("new_members", "group_id", "groups"),
];

/// These have a `recipient_id`, but their rows are removed in another way.
const NOT_BY_RECIPIENT: [&str; 3] = ["tasks", "inbox_items", "names"];

/// Usage is kept for billing, and the others go with their tasks and events.
const NOT_BY_ORGANISATION: [&str; 3] = ["usage_counts", "queue", "question_reminders"];

pub async fn some_events(db: &mut Reader, limit: u32) -> Result<Vec<EventId>> {
    db.all(first_ids(db, "events", limit)).await
}

/// Deleted recipients are included.
pub async fn some_recipients(db: &mut Reader, limit: u32) -> Result<Vec<RecipientRowId>> {
    db.all(first_ids(db, "recipients", limit)).await
}

fn first_ids(db: &Reader, table: &str, limit: u32) -> Statement {
    let own = db.leading("org_id", "$org");
    sql(format!("SELECT id FROM {table} WHERE {own} ORDER BY org_id, id LIMIT {limit}"), [])
}

/// The recipients must have no task left.
pub async fn remove_recipients(tx: &mut Transaction, ids: &[RecipientRowId]) -> Result<()> {
    crate::recipients::names::replace(tx, Vec::from_iter(ids.iter().map(|id| (*id, None)))).await?;
    let tables = TABLES.iter().filter(|table| table.has("recipient_id") && !NOT_BY_RECIPIENT.contains(&&*table.name));
    for (table, key) in Vec::from_iter(tables.map(|table| (&*table.name, "recipient_id")).chain([("recipients", "id")]))
    {
        let remove = format!("DELETE FROM {table} WHERE {key} IN (SELECT wanted FROM batch)");
        tx.run(batch("wanted", ids.iter().map(|id| values![id]), remove)).await?;
    }
    crate::inbox::state::notify_streams(tx).await
}

/// For when no event or recipient is left. Returns whether it removed anything.
pub async fn remove_some_other_rows(tx: &mut Transaction, limit: u32) -> Result<bool> {
    let child = |(table, key, parent)| (table, "id", format!("{key} IN (SELECT id FROM {parent} WHERE org_id = $org)"));
    let mut tables = CHILDREN.map(child).to_vec();
    tables.push(("file_uses", "task_id", "file_id IN (SELECT id FROM files WHERE org_id = $org)".to_owned()));
    // Backwards, so that a table comes before those that it references.
    for table in TABLES.iter().rev().filter(|table| !NOT_BY_ORGANISATION.contains(&&*table.name) && table.has("org_id"))
    {
        tables.push((&table.name, &table.columns[0].0, "org_id = $org".to_owned()));
    }
    for (table, key, condition) in tables {
        let some = format!("SELECT {key} FROM {table} WHERE {condition} LIMIT {limit}");
        if tx.run(sql(format!("DELETE FROM {table} WHERE {condition} AND {key} IN ({some})"), [])).await? > 0 {
            return Ok(true);
        }
    }
    Ok(false)
}
