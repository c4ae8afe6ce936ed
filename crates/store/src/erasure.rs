//! Clears everything personal, and leaves the history's bare facts and the keys that stop repeats.

use domain::id::TaskId;

use crate::expansions::Crowd;
use crate::recipients::RecipientRowId;
use crate::sql::{batch, sql};
use crate::{Json, Reader, Result, Transaction, eras};

/// Newest first. With their own come those that named nobody and went to one of their addresses, as a code does.
pub async fn tasks_of(db: &mut Reader, id: RecipientRowId) -> Result<Vec<TaskId>> {
    let [of_task, of_delivery] = ["id", "d.task_id"].map(|column| eras::OF_TASKS.any(db, column));
    let one_off = |column: &str| {
        format!(
            "SELECT d.task_id FROM recipients r CROSS JOIN deliveries d
             WHERE r.id = $1 AND {of_delivery} AND d.address_hash = r.{column}
                AND (SELECT recipient_id IS NULL FROM tasks WHERE tasks.id = d.task_id)"
        )
    };
    let (by_mail, by_phone) = (one_off("email_hash"), one_off("phone_hash"));
    let find = format!(
        "SELECT id FROM tasks WHERE {of_task} AND recipient_id = $1 UNION {by_mail} UNION {by_phone} ORDER BY 1 DESC"
    );
    db.all(sql(find, values![id])).await
}

/// `tasks` are those of [`tasks_of`], with nothing left to send.
pub async fn erase(tx: &mut Transaction, id: RecipientRowId, tasks: &[TaskId]) -> Result<()> {
    // The variables and the words of an event for one recipient are about that recipient.
    let alone = "reached = 1 AND NOT EXISTS (SELECT 1 FROM expansions WHERE event_id = events.id)";
    let theirs = "IN (SELECT wanted FROM batch)";
    let their_events = format!("SELECT id FROM batch CROSS JOIN events WHERE id = wanted >> 24 AND {alone}");
    for statement in [
        "DELETE FROM suppressions
         WHERE address_hash IN (SELECT address_hash FROM batch CROSS JOIN deliveries WHERE task_id = wanted)"
            .to_owned(),
        format!("UPDATE events SET sealed_variables = NULL WHERE id IN ({their_events})"),
        format!("DELETE FROM inbox_wordings WHERE event_id IN ({their_events})"),
        format!("UPDATE tasks SET sealed_personal = NULL WHERE id {theirs} AND sealed_personal IS NOT NULL"),
        format!("UPDATE deliveries SET sealed_envelope = NULL, address_hash = NULL WHERE task_id {theirs}"),
        format!("UPDATE attempts SET sealed_error = NULL WHERE task_id {theirs}"),
        format!("DELETE FROM dead_letters WHERE task_id {theirs}"),
    ] {
        tx.run(batch("wanted", tasks.iter().map(|task| values![task]), statement)).await?;
    }
    let repeats = format!(
        "UPDATE events SET sealed_variables = NULL
         WHERE id IN (SELECT repeat_event_id FROM notes WHERE recipient_id = $1) AND {alone}"
    );
    tx.run(sql(repeats, values![id])).await?;
    for statement in [
        "DELETE FROM suppressions WHERE address_hash = (SELECT email_hash FROM recipients WHERE id = $1)",
        "DELETE FROM refusals WHERE recipient = (SELECT platform_id FROM recipients WHERE id = $1)",
        "UPDATE recipients SET name = NULL, locale = NULL, time_zone = NULL, sealed_addresses = NULL, email_hash = NULL,
            phone_hash = NULL, wechat_hash = NULL, preferences = NULL, deleted = TRUE WHERE id = $1",
        "DELETE FROM notes WHERE recipient_id = $1",
        "DELETE FROM group_members WHERE recipient_id = $1",
        "DELETE FROM past_members WHERE recipient_id = $1",
        "DELETE FROM deadline_exceptions WHERE recipient_id = $1",
        "DELETE FROM inboxes WHERE recipient_id = $1",
        "DELETE FROM digest_items WHERE recipient_id = $1",
        "DELETE FROM wechat_codes WHERE recipient_id = $1",
        "DELETE FROM sessions WHERE recipient_id = $1",
    ] {
        tx.run(sql(statement, values![id])).await?;
    }
    let items = format!("DELETE FROM inbox_items WHERE {} AND recipient_id = $1", eras::OF_ARRIVALS.any(tx, "arrival"));
    tx.run(sql(items, values![id])).await?;
    let only_them = Json(Crowd { listed: [id].into(), ..Crowd::default() });
    tx.run(sql("DELETE FROM deadlines WHERE crowd = $1", values![only_them])).await?;
    crate::inbox::state::stir(tx).await
}
