//! Erases a recipient's personal data. Keeps the non-personal history, and the keys that prevent duplicates.

use std::collections::BTreeSet;

use domain::TaskId;

use crate::expansions::AudienceSpec;
use crate::recipients::{RecipientRow, RecipientRowId};
use crate::{Hash, Json, Reader, Result, Sealed, Transaction, batch, eras, sql};

/// Newest first. Includes tasks with no recipient that went to one of their addresses, such as verification codes.
pub async fn tasks_of(db: &mut Reader, id: RecipientRowId) -> Result<Vec<TaskId>> {
    let [of_task, of_delivery] = ["id", "d.task_id"].map(|column| eras::OF_TASKS.any(db, column));
    let find = format!(
        "SELECT id FROM tasks WHERE {of_task} AND recipient_id = $1
         UNION SELECT d.task_id FROM addresses a CROSS JOIN deliveries d
            WHERE a.recipient_id = $1 AND {of_delivery} AND d.address_hash = a.hash
                AND (SELECT recipient_id IS NULL FROM tasks WHERE tasks.id = d.task_id)
         ORDER BY 1 DESC"
    );
    db.all(sql(find, values![id])).await
}

/// `tasks` come from [`tasks_of`], and must have nothing left to send. `no_address` is an encrypted empty address.
pub async fn erase(tx: &mut Transaction, row: RecipientRow, tasks: &[TaskId], no_address: &Sealed) -> Result<()> {
    let id = row.id;
    let (name, locale, time_zone, sealed_overridden, preferences) = Default::default();
    let bare = RecipientRow {
        name,
        locale,
        time_zone,
        sealed_overridden,
        preferences,
        addresses: Vec::new(),
        deleted: true,
        ..row
    };
    crate::recipients::update(tx, &[bare]).await?;
    // Their guardians' tasks keep their addresses, and lose what was said about the learner.
    let about_them = "SELECT id FROM tasks WHERE subject_id = $1 AND subject_id IS NOT NULL";
    for statement in [
        "UPDATE recipients SET only_guardian = FALSE, inbox_opened = FALSE WHERE id = $1".to_owned(),
        format!("UPDATE tasks SET sealed_personal = NULL WHERE id IN ({about_them})"),
        format!(
            "UPDATE events SET sealed_variables = NULL
            WHERE id IN (SELECT @event_of(id) FROM ({about_them}) theirs)
                AND NOT EXISTS (SELECT 1 FROM expansions WHERE event_id = events.id)
                AND (SELECT 1 FROM tasks WHERE id BETWEEN @first_task(events.id) AND @last_task(events.id)
                    AND coalesce(subject_id, recipient_id, 0) <> $1 LIMIT 1) IS NULL"
        ),
        format!(
            "DELETE FROM inbox_wordings WHERE event_id IN (SELECT @event_of(id) FROM ({about_them}) theirs)
            AND (SELECT sealed_variables IS NULL FROM events WHERE id = event_id)"
        ),
    ] {
        tx.run(sql(statement, values![id])).await?;
    }
    let used =
        "SELECT address_hash FROM batch CROSS JOIN deliveries WHERE task_id = wanted AND address_hash IS NOT NULL";
    let used = BTreeSet::from_iter(tx.all(batch("wanted", tasks.iter().map(|task| values![task]), used)).await?);

    // If an event has only one recipient, its variables and content are that recipient's personal data.
    let alone = "reached = 1 AND NOT EXISTS (SELECT 1 FROM expansions WHERE event_id = events.id)";
    let theirs = "IN (SELECT wanted FROM batch)";
    let their_events = format!("SELECT id FROM batch CROSS JOIN events WHERE id = @event_of(wanted) AND {alone}");
    for statement in [
        format!("UPDATE events SET sealed_variables = NULL WHERE id IN ({their_events})"),
        format!("DELETE FROM inbox_wordings WHERE event_id IN ({their_events})"),
        format!("UPDATE tasks SET sealed_personal = NULL WHERE id {theirs} AND sealed_personal IS NOT NULL"),
        format!("UPDATE deliveries SET sealed_envelope = NULL, address_hash = NULL WHERE task_id {theirs}"),
        format!("UPDATE attempts SET sealed_error = NULL, sealed_address = NULL WHERE task_id {theirs}"),
        format!("DELETE FROM dead_letters WHERE task_id {theirs}"),
    ] {
        tx.run(batch("wanted", tasks.iter().map(|task| values![task]), statement)).await?;
    }
    let own: Vec<Hash> = row.addresses.into_iter().map(|address| address.hash).collect();
    forget_addresses(tx, &own, &used, no_address).await?;
    let repeats = format!(
        "UPDATE events SET sealed_variables = NULL
         WHERE id IN (SELECT repeat_event_id FROM notes WHERE recipient_id = $1) AND {alone}"
    );
    tx.run(sql(repeats, values![id])).await?;
    let mut erased = tasks.to_vec();
    erased.extend(tx.all::<TaskId>(sql(about_them, values![id])).await?);
    let repeats =
        "SELECT @first_task(repeat_event_id) FROM notes WHERE recipient_id = $1 AND repeat_event_id IS NOT NULL";
    erased.extend(tx.all::<TaskId>(sql(repeats, values![id])).await?);
    forget_files(tx, erased).await?;
    for statement in [
        "DELETE FROM refusals WHERE org_id = $org AND recipient = (SELECT platform_id FROM recipients WHERE id = $1)",
        "UPDATE synced SET digest = NULL WHERE key = (SELECT platform_id FROM recipients WHERE id = $1) AND org_id = $org
         AND kind <> 'link' AND kind = 'person'",
        "DELETE FROM notes WHERE recipient_id = $1",
        "DELETE FROM answers WHERE subject_id = $1",
        "DELETE FROM answers WHERE recipient_id = $1",
        "DELETE FROM group_members WHERE recipient_id = $1",
        "DELETE FROM past_members WHERE recipient_id = $1",
        "DELETE FROM deadline_exceptions WHERE recipient_id = $1",
        "DELETE FROM inboxes WHERE recipient_id = $1",
        "DELETE FROM digest_items WHERE recipient_id = $1",
        "DELETE FROM wechat_codes WHERE recipient_id = $1",
"DELETE FROM calendar_feeds WHERE recipient_id = $1",
        "DELETE FROM sessions WHERE recipient_id = $1",
    ] {
        tx.run(sql(statement, values![id])).await?;
    }
    let items = format!("DELETE FROM inbox_items WHERE {} AND recipient_id = $1", eras::OF_ARRIVALS.any(tx, "arrival"));
    tx.run(sql(items, values![id])).await?;
    let only_them = Json(AudienceSpec { listed: [id].into(), ..AudienceSpec::default() });
    // The length condition lets the partial index `deadlines_by_crowd` be used.
    tx.run(sql("DELETE FROM deadlines WHERE crowd = $1 AND length(crowd) < 80", values![only_them])).await?;
    crate::inbox::state::notify_streams(tx).await
}

/// Removes the files of erased tasks, and those of their events if these have been erased too.
async fn forget_files(tx: &mut Transaction, mut tasks: Vec<TaskId>) -> Result<()> {
    let erased =
        "SELECT @first_task(id) FROM batch CROSS JOIN events WHERE id = @event_of(wanted) AND sealed_variables IS NULL";
    let events: Vec<TaskId> = tx.all(batch("wanted", tasks.iter().map(|task| values![task]), erased)).await?;
    // An announcement holds the same words.
    let announcements = "DELETE FROM announcements WHERE event_id IN (SELECT wanted FROM batch)";
    tx.run(batch("wanted", events.iter().map(|task| values![task.event()]), announcements)).await?;
    tasks.retain(|task| *task != crate::files::whole(task.event()));
    crate::files::end_uses(tx, &[tasks, events].concat()).await
}

/// Removes the suppressions of the recipient's current and past addresses, unless another recipient has or used one.
/// A complaint from a past or one-off address may be another person's, so it is kept, with only the address's hash.
async fn forget_addresses(
    tx: &mut Transaction,
    own: &[Hash],
    used: &BTreeSet<Hash>,
    no_address: &Sealed,
) -> Result<()> {
    let unused = format!(
        "(SELECT 1 FROM addresses WHERE hash = wanted LIMIT 1) IS NULL
            AND (SELECT 1 FROM deliveries d WHERE {} AND d.address_hash = wanted LIMIT 1) IS NULL",
        eras::OF_TASKS.any(tx, "d.task_id")
    );
    let hashes = || used.iter().chain(own);
    let remove = format!(
        "DELETE FROM suppressions WHERE id IN (SELECT id FROM batch CROSS JOIN suppressions
            WHERE address_hash = wanted AND (is_own OR cause <> 'complained') AND {unused})"
    );
    tx.run(batch("wanted, is_own", hashes().map(|hash| values![hash, own.contains(hash)]), remove)).await?;
    let blank = format!(
        "UPDATE suppressions SET sealed_address = blank, sealed_detail = NULL FROM batch WHERE address_hash = wanted AND {unused}"
    );
    tx.run(batch("wanted, blank", hashes().map(|hash| values![hash, no_address]), blank)).await.map(drop)
}
