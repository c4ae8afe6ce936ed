//! Inbox items, and the unread count that changes in the same transaction as they do.

pub mod marks;
pub mod state;

use std::collections::BTreeMap;

use domain::history::Reason;
use domain::template::Category;
use domain::wire::inbox::InboxFilter;
use domain::{Arrival, EventId, TaskId, Time};

use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Sealed, Transaction, batch, counter, eras, insert, sql};

pub struct NewItem {
    pub task: TaskId,
    pub recipient: RecipientRowId,
    pub category: Category,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Own(Sealed),
    /// Stored once, and shared by all of the event's items that have this wording key.
    Shared(std::sync::Arc<(String, Sealed)>),
}

pub async fn add(tx: &mut Transaction, items: &[NewItem], now: Time) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let mut counts = BTreeMap::<RecipientRowId, u32>::new();
    let mut wordings = BTreeMap::<(EventId, &str), &Sealed>::new();
    for item in items {
        *counts.entry(item.recipient).or_default() += 1;
        if let Content::Shared(shared) = &item.content {
            wordings.insert((item.task.event(), &shared.0), &shared.1);
        }
    }
    let rows = wordings.iter().map(|((event, wording), content)| values![event, wording, content]);
    tx.defer(
        "inbox_wordings",
        insert("inbox_wordings", "event_id, wording, sealed_content", rows, "ON CONFLICT DO NOTHING"),
    )
    .await?;

    let raise = "ON CONFLICT (recipient_id) DO UPDATE SET
        unread = inboxes.unread + excluded.unread, version = inboxes.version + 1";
    tx.defer(
        "inboxes",
        insert("inboxes", "recipient_id, unread", counts.iter().map(|(id, count)| values![id, count]), raise),
    )
    .await?;

    // The number is drawn once the inboxes are locked, so that it follows the order of their commits.
    let arrival = if tx.is_postgres() {
        "(SELECT nextval('inbox_arrivals') FROM (SELECT count(*) FROM changed_inboxes) locked)"
    } else {
        counter::draw(tx, "inbox_arrivals", 1).await?;
        "(SELECT value FROM counters WHERE name = 'inbox_arrivals')"
    };
    let rows = items.iter().map(|item| {
        let (own, wording) = match &item.content {
            Content::Own(content) => (Some(content), None),
            Content::Shared(shared) => (None, Some(&shared.0)),
        };
        values![item.task, item.recipient, item.category, own, wording, now]
    });
    let columns = "task_id, recipient_id, category, sealed_content, wording, created_at";
    let add = format!("INSERT INTO inbox_items ({columns}, arrival) SELECT *, {arrival} FROM batch");
    tx.defer("inbox_items", batch(columns, rows, add)).await
}

/// Removes the tasks' items from their inboxes, and records the reason on their deliveries.
pub async fn withdraw(tx: &mut Transaction, tasks: &[TaskId], why: Reason) -> Result<()> {
    let taken = remove(tx, tasks).await?;
    let note = "UPDATE deliveries SET reason = b.why FROM batch b WHERE task_id = b.task AND channel = 'in_app'";
    tx.run(batch("task, why", taken.iter().map(|task| values![task, why]), note)).await.map(drop)
}

/// Returns the tasks that had an item.
pub(crate) async fn remove(tx: &mut Transaction, tasks: &[TaskId]) -> Result<Vec<TaskId>> {
    let wanted = || tasks.iter().map(|task| values![task]);
    if tx.is_postgres() {
        // Lock order: always the inbox before its items.
        let lock = "
            SELECT recipient_id FROM inboxes
            WHERE recipient_id IN (SELECT recipient_id FROM batch CROSS JOIN inbox_items WHERE task_id = wanted)
            ORDER BY recipient_id FOR UPDATE";
        tx.all::<RecipientRowId>(batch("wanted", wanted(), lock)).await?;
    }
    let take =
        "DELETE FROM inbox_items WHERE task_id IN (SELECT wanted FROM batch) RETURNING task_id, recipient_id, read_at";
    let taken: Vec<(TaskId, (RecipientRowId, Option<Time>))> = tx.all(batch("wanted", wanted(), take)).await?;
    let mut unread = BTreeMap::<RecipientRowId, u32>::new();
    for (_, (recipient, read_at)) in &taken {
        *unread.entry(*recipient).or_default() += u32::from(read_at.is_none());
    }
    if !taken.is_empty() {
        state::notify_streams(tx).await?;
    }
    let lower =
        "UPDATE inboxes SET unread = unread - b.taken, version = version + 1 FROM batch b WHERE recipient_id = b.whose";
    tx.run(batch("whose, taken", unread.iter().map(|(whose, taken)| values![whose, taken]), lower)).await?;
    Ok(taken.into_iter().map(|(task, _)| task).collect())
}

record! {
    pub struct ItemRow {
        pub task: TaskId,
        pub recipient: RecipientRowId,
        pub arrival: Arrival,
        pub category: Category,
        pub sealed_content: Sealed,
        pub created_at: Time,
        pub read_at: Option<Time>,
        pub archived: bool,
    }
}

const SELECT: &str = "
    SELECT i.task_id, i.recipient_id, i.arrival, i.category, coalesce(i.sealed_content, w.sealed_content), i.created_at,
        i.read_at, i.archived
    FROM inbox_items i LEFT JOIN inbox_wordings w ON w.event_id = @event_of(i.task_id) AND w.wording = i.wording";

/// Newest first, from just before the item with this arrival and task.
pub async fn page(
    db: &mut Reader,
    recipient: RecipientRowId,
    filter: &InboxFilter,
    subject: Option<RecipientRowId>,
    (arrival, task): (Arrival, TaskId),
    limit: u32,
) -> Result<Vec<ItemRow>> {
    let only = match filter.unread {
        Some(true) => "AND i.read_at IS NULL",
        Some(false) => "AND i.read_at IS NOT NULL",
        None => "",
    };
    let about = "AND ($7 OR (SELECT subject_id FROM tasks WHERE id = i.task_id) = $8
        OR (SELECT 1 FROM tasks WHERE combined_into = i.task_id AND combined_into IS NOT NULL AND @no_index(subject_id) = $8) = 1)";
    let (any_era, era) = (eras::OF_ARRIVALS.any(db, "i.arrival"), eras::OF_ARRIVALS.of("i.arrival"));
    let page = format!(
        "{SELECT} WHERE {any_era} AND i.recipient_id = $1 AND (i.arrival, i.task_id) < ($2, $3) {only} {about}
            AND i.archived = $5 AND i.category = coalesce($6, i.category)
         ORDER BY {era} DESC, i.arrival DESC, i.task_id DESC LIMIT @any_limit($4)"
    );
    db.all(
        sql(
            page,
            values![
                recipient,
                arrival,
                task,
                limit,
                filter.archived,
                filter.category,
                filter.subject.is_none(),
                subject
            ],
        )
        .in_index_order(),
    )
    .await
}

pub async fn latest_arrival(db: &mut Reader, recipient: RecipientRowId) -> Result<Arrival> {
    let (any_era, era) = (eras::OF_ARRIVALS.any(db, "arrival"), eras::OF_ARRIVALS.of("arrival"));
    let find = format!(
        "SELECT arrival FROM inbox_items WHERE {any_era} AND recipient_id = $1 ORDER BY {era} DESC, arrival DESC LIMIT 1"
    );
    Ok(db.optional(sql(find, values![recipient])).await?.unwrap_or(Arrival(0)))
}

pub async fn item(db: &mut Reader, task: TaskId) -> Result<Option<ItemRow>> {
    db.optional(sql(format!("{SELECT} WHERE i.task_id = $1"), values![task])).await
}

/// Returns the given tasks whose item has been read, each with the time.
pub async fn read_times(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<(TaskId, Time)>> {
    let find =
        "SELECT task_id, read_at FROM batch CROSS JOIN inbox_items WHERE task_id = wanted AND read_at IS NOT NULL";
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

/// Newest first: the items that were read at or after `from`, and before `to`.
pub async fn reads(
    db: &mut Reader,
    recipient: RecipientRowId,
    (from, to): (Time, Time),
    limit: u32,
) -> Result<Vec<(TaskId, Time)>> {
    let find = format!(
        "SELECT task_id, read_at FROM inbox_items WHERE {} AND recipient_id = $1 AND read_at >= $2 AND read_at < $3
         ORDER BY read_at DESC, task_id DESC LIMIT @any_limit($4)",
        eras::OF_ARRIVALS.any(db, "arrival")
    );
    db.all(sql(find, values![recipient, from, to, limit])).await
}
