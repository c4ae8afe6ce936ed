//! Uploaded files, and the events and tasks that use them. A file is removed when nothing uses it.

use domain::{AnnouncementId, EventId, FileId, TaskId, Time};

use crate::{Reader, Result, Sealed, Transaction, batch, insert, insert_own, sql};

record! {
    pub struct FileRow {
        pub id: FileId,
        pub sealed_name: Sealed,
        pub media_type: String,
        pub size: u64,
    }
}

const COLUMNS: &str = "id, sealed_name, media_type, size";

pub async fn add(tx: &mut Transaction, file: &FileRow, check_at: Time) -> Result<()> {
    let row = values![file.id, file.sealed_name, file.media_type, file.size as i64, check_at];
    tx.run(insert_own("files", "id, sealed_name, media_type, size, check_at", [row], "")).await.map(drop)
}

pub async fn add_part(tx: &mut Transaction, file: &FileId, part: &Sealed) -> Result<()> {
    tx.run(sql("INSERT INTO file_parts (file_id, sealed_bytes) VALUES ($1, $2)", values![file, part])).await.map(drop)
}

/// Finds only in the organisations that the handle spans.
pub async fn find(db: &mut Reader, ids: &[&FileId]) -> Result<Vec<FileRow>> {
    let own = if db.spans_organisations() { "" } else { "AND @no_index(org_id) = $org" };
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN files WHERE id = wanted {own}");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// The organisation's next file, in the order of their ids.
pub async fn after(db: &mut Reader, last: &FileId) -> Result<Option<FileRow>> {
    let find = format!("SELECT {COLUMNS} FROM files WHERE org_id = $org AND id > $1 ORDER BY id LIMIT 1");
    db.optional(sql(find, values![last])).await
}

/// A few parts after the part `last`, each with its id.
pub async fn parts(db: &mut Reader, file: &FileId, last: i64) -> Result<Vec<(i64, Sealed)>> {
    let find = "SELECT id, sealed_bytes FROM file_parts WHERE file_id = $1 AND id > $2 ORDER BY id LIMIT 8";
    db.all(sql(find, values![file, last])).await
}

/// Stands for the whole event where a task is expected.
pub fn whole(event: EventId) -> TaskId {
    TaskId::new(event, 0).expect("0 is below the last number")
}

/// What keeps a file before an event does.
#[derive(Clone, Copy)]
pub enum Holder {
    Draft(i64),
    /// One that repeats, or waits for approval.
    Announcement(AnnouncementId),
}

impl Holder {
    /// No real task has a negative id.
    pub fn task(self) -> TaskId {
        TaskId(match self {
            Self::Draft(id) => -2 * id,
            Self::Announcement(id) => 1 - 2 * id.0,
        })
    }
}

/// Waits for a removal that has begun, and then skips that file.
pub async fn add_uses(tx: &mut Transaction, uses: &[(TaskId, &FileId)]) -> Result<()> {
    let hold =
        format!("SELECT task, id FROM batch CROSS JOIN files WHERE id = wanted {}", tx.locking("FOR SHARE OF files"));
    let held: Vec<(TaskId, FileId)> =
        tx.all(batch("task, wanted", uses.iter().map(|(task, file)| values![task, file]), hold)).await?;
    let rows = held.iter().map(|(task, file)| values![task, file]);
    tx.run(insert("file_uses", "task_id, file_id", rows, "ON CONFLICT DO NOTHING")).await.map(drop)
}

/// Ends these tasks' uses, and removes the files that nothing else uses.
pub async fn end_uses(tx: &mut Transaction, tasks: &[TaskId]) -> Result<()> {
    let end = "DELETE FROM file_uses WHERE task_id IN (SELECT wanted FROM batch) RETURNING file_id";
    let mut files: Vec<FileId> = tx.all(batch("wanted", tasks.iter().map(|task| values![task]), end)).await?;
    files.sort();
    files.dedup();
    remove_unused(tx, &files).await
}

/// Files of any organisation that may never have been used.
pub async fn to_check(db: &mut Reader, now: Time) -> Result<Vec<FileId>> {
    db.all(sql("SELECT id FROM files WHERE check_at <= $1 ORDER BY check_at LIMIT 16", values![now])).await
}

pub async fn remove_unused(tx: &mut Transaction, files: &[FileId]) -> Result<()> {
    let wanted = |files: &[FileId]| Vec::from_iter(files.iter().map(|file| values![file]));
    // This also locks them, so the next statement sees every use.
    tx.run(batch("wanted", wanted(files), "UPDATE files SET check_at = NULL WHERE id IN (SELECT wanted FROM batch)"))
        .await?;
    let unused = "SELECT wanted FROM batch WHERE (SELECT 1 FROM file_uses WHERE file_id = wanted LIMIT 1) IS NULL";
    let unused: Vec<FileId> = tx.all(batch("wanted", wanted(files), unused)).await?;
    for (table, key) in [("file_parts", "file_id"), ("files", "id")] {
        tx.run(batch(
            "wanted",
            wanted(&unused),
            format!("DELETE FROM {table} WHERE {key} IN (SELECT wanted FROM batch)"),
        ))
        .await?;
    }
    Ok(())
}
