use domain::Time;
use domain::id::EventId;

use crate::queue::EVERY_RANK;
use crate::recipients::RecipientRowId;
use crate::sql::{insert, sql};
use crate::{Json, Reader, Result, Transaction};

record! {
    pub struct ExpansionRow {
        pub event: EventId,
        pub named: Json<Vec<RecipientRowId>>,
        pub last_recipient: RecipientRowId,
    }
}

pub async fn add(tx: &mut Transaction, expansion: &ExpansionRow, rank: u8, due_at: Time) -> Result<()> {
    let row = values![expansion.event, rank, due_at, expansion.named, expansion.last_recipient];
    tx.run(insert("expansions", "event_id, rank, due_at, named, last_recipient_id", [row], "")).await.map(drop)
}

pub async fn any_due(db: &mut Reader, now: Time) -> Result<bool> {
    let any = format!("SELECT EXISTS (SELECT 1 FROM expansions WHERE {EVERY_RANK} AND due_at <= $1)");
    db.one(sql(any, values![now])).await
}

/// The most urgent expansion that is due and that no other transaction is working on.
pub async fn lock_next(tx: &mut Transaction, now: Time) -> Result<Option<ExpansionRow>> {
    let next = format!(
        "SELECT event_id, named, last_recipient_id FROM expansions WHERE {EVERY_RANK} AND due_at <= $1
         ORDER BY rank, due_at, event_id LIMIT 1 {}",
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.optional(sql(next, values![now])).await
}

pub async fn advance(tx: &mut Transaction, event: EventId, last_recipient: RecipientRowId) -> Result<()> {
    let advance = "UPDATE expansions SET last_recipient_id = $2 WHERE event_id = $1";
    tx.run(sql(advance, values![event, last_recipient])).await.map(drop)
}

pub async fn finish(tx: &mut Transaction, event: EventId) -> Result<()> {
    tx.run(sql("DELETE FROM expansions WHERE event_id = $1", values![event])).await.map(drop)
}

pub async fn is_unfinished(db: &mut Reader, event: EventId) -> Result<bool> {
    db.one(sql("SELECT EXISTS (SELECT 1 FROM expansions WHERE event_id = $1)", values![event])).await
}
