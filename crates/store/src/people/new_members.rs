//! Recipients who have joined a group or `everyone`. A row is written in the same transaction as the join, and removed
//! after the deadlines are checked. So a new member is not missed after a crash, or by a concurrent reminder.

use crate::groups::GroupRowId;
use crate::recipients::RecipientRowId;
use crate::{Json, Reader, Result, Transaction, batch, insert, sql};

const RECIPIENTS_IN_A_ROW: usize = 512;

pub struct NewMembers {
    pub id: i64,
    pub group: GroupRowId,
    /// `None` if the list cannot be read.
    pub recipients: Option<Vec<RecipientRowId>>,
}

pub async fn add(tx: &mut Transaction, joined: &[(GroupRowId, &[RecipientRowId])]) -> Result<()> {
    let mut rows = Vec::new();
    for (group, recipients) in joined {
        rows.extend(recipients.chunks(RECIPIENTS_IN_A_ROW).map(|chunk| values![group, Json(chunk)]));
    }
    tx.run(insert("new_members", "group_id, recipients", rows, "")).await.map(drop)
}

pub async fn oldest(db: &mut Reader, limit: u32) -> Result<Vec<NewMembers>> {
    let find = "SELECT id, group_id, recipients FROM new_members ORDER BY id LIMIT @any_limit($1)";
    let rows: Vec<(i64, (GroupRowId, String))> = db.all(sql(find, values![limit])).await?;
    let read =
        |(id, (group, list)): (_, (_, String))| NewMembers { id, group, recipients: serde_json::from_str(&list).ok() };
    Ok(rows.into_iter().map(read).collect())
}

pub async fn remove(tx: &mut Transaction, rows: &[NewMembers]) -> Result<()> {
    let remove = "DELETE FROM new_members WHERE id IN (SELECT wanted FROM batch)";
    tx.run(batch("wanted", rows.iter().map(|row| values![row.id]), remove)).await.map(drop)
}
