//! Tasks by the learner whom they are about.

use domain::{EventId, TaskId};

use crate::recipients::RecipientRowId;
use crate::tasks::{COLUMNS, TaskRow};
use crate::{Reader, Result, Transaction, batch, eras, sql};

/// The guardians' tasks about these learners, of the event `first` and later ones.
pub async fn tasks_about(db: &mut Reader, learners: &[RecipientRowId], first: EventId) -> Result<Vec<TaskRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN tasks
        WHERE subject_id = who AND subject_id IS NOT NULL AND @no_index(id) >= @first_task(first_event)"
    );
    db.all(batch("who, first_event", learners.iter().map(|who| values![who, first]), find)).await
}

/// These recipients' tasks of one event, whomever they are about.
pub async fn tasks_in(db: &mut Reader, event: EventId, recipients: &[RecipientRowId]) -> Result<Vec<TaskRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN tasks
        WHERE {} = {} AND recipient_id = who AND id BETWEEN low AND high",
        eras::OF_TASKS.of("id"),
        eras::OF_TASKS.of("low")
    );
    let (low, high) = event.tasks().into_inner();
    db.all(batch("who, low, high", recipients.iter().map(|who| values![who, low, high]), find)).await
}

/// The tasks that are combined into these.
pub async fn combined_into(db: &mut Reader, tasks: &[TaskId]) -> Result<Vec<TaskRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM batch CROSS JOIN tasks WHERE combined_into = wanted AND combined_into IS NOT NULL"
    );
    db.all(batch("wanted", tasks.iter().map(|task| values![task]), find)).await
}

/// Each takes the other's subject and unique key.
pub async fn swap(tx: &mut Transaction, one: &TaskRow, other: &TaskRow) -> Result<()> {
    let set = "UPDATE tasks SET subject_id = $2, unique_key = $3 WHERE id = $1";
    for (task, subject, key) in
        [(one, one.subject, &None), (other, one.subject, &one.unique_key), (one, other.subject, &other.unique_key)]
    {
        tx.run(sql(set, values![task.id, subject, key])).await?;
    }
    Ok(())
}

/// The items of the tasks that they were combined into no longer name their learners.
pub async fn uncombine(tx: &mut Transaction, tasks: &[TaskId]) -> Result<()> {
    let clear = "UPDATE tasks SET combined_into = NULL WHERE id IN (SELECT wanted FROM batch) AND @no_index(combined_into) IS NOT NULL";
    tx.run(batch("wanted", tasks.iter().map(|task| values![task]), clear)).await.map(drop)
}

/// The tasks with variables of their own. Only named recipients have those, and their tasks are among the first `among`.
pub async fn personal_tasks(db: &mut Reader, event: EventId, among: u32) -> Result<Vec<TaskRow>> {
    let find = format!("SELECT {COLUMNS} FROM tasks WHERE id BETWEEN $1 AND $1 + $2 AND sealed_personal IS NOT NULL");
    db.all(sql(find, values![event.tasks().start(), among])).await
}

record! {
    /// One task of an event, as the answers to its question need it.
    pub struct AskedRow {
        pub task: TaskId,
        pub recipient: RecipientRowId,
        pub subject: Option<RecipientRowId>,
        /// It is the recipient's own, or they are still the subject's guardian.
        pub may_answer: bool,
        pub is_read: bool,
    }
}

/// Leaves out the tasks about erased learners, and those that were cancelled, withdrawn or replaced for the learner.
pub async fn asked(db: &mut Reader, event: EventId) -> Result<Vec<AskedRow>> {
    let find = "
        SELECT * FROM (
            SELECT t.id, t.recipient_id, t.subject_id,
                t.subject_id IS NULL OR (SELECT ended_at IS NULL FROM guardians g
                    WHERE g.learner_id = t.subject_id AND g.recipient_id = t.recipient_id) IS TRUE AS may_answer,
                (SELECT read_at FROM inbox_items WHERE task_id = coalesce(t.combined_into, t.id)) IS NOT NULL AS is_read,
                t.status = 'cancelled' OR (SELECT reason IN ('withdrawn', 'replaced') FROM deliveries
                    WHERE task_id = coalesce(t.combined_into, t.id) AND channel = 'in_app') IS TRUE AS is_taken_back
            FROM tasks t WHERE t.id BETWEEN $1 AND $2
                AND (SELECT NOT deleted FROM recipients WHERE id = coalesce(t.subject_id, t.recipient_id))
        ) each_task WHERE NOT (is_taken_back AND may_answer)";
    db.all(sql(find, values![event.tasks().start(), event.tasks().end()])).await
}
