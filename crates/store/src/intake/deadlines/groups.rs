//! Finds the deadlines of a group or a recipient, without reading every audience.

use domain::Time;

use super::{COLUMNS, DeadlineRow, DeadlineRowId};
use crate::groups::GroupRowId;
use crate::recipients::RecipientRowId;
use crate::{Reader, Result, Transaction, batch, insert, sql};

/// Call it when a deadline is added, and when its audience or its times change.
pub async fn save(tx: &mut Transaction, deadline: &DeadlineRow) -> Result<()> {
    tx.run(sql("DELETE FROM deadline_groups WHERE deadline_id = $1", values![deadline.id])).await?;
    let audience_spec = &deadline.audience_spec.0;
    let reminds_from = deadline.at - deadline.remind_before.0.first().copied().unwrap_or_default();
    let groups = audience_spec
        .groups
        .iter()
        .copied()
        .chain(audience_spec.everyone.then_some(GroupRowId::everyone(tx.organisation())));
    let rows: Vec<_> = groups.map(|group| values![group, deadline.id, reminds_from]).collect();
    tx.run(insert("deadline_groups", "group_id, deadline_id, reminds_from", rows, "")).await?;
    tx.run(sql("DELETE FROM deadline_recipients WHERE deadline_id = $1", values![deadline.id])).await?;
    let rows: Vec<_> = audience_spec.listed.iter().map(|recipient| values![recipient, deadline.id]).collect();
    tx.run(insert("deadline_recipients", "recipient_id, deadline_id", rows, "")).await.map(drop)
}

/// The recipient's upcoming deadlines, soonest first, including cancelled deadlines.
pub async fn upcoming_for(
    db: &mut Reader,
    recipient: RecipientRowId,
    now: Time,
    limit: u32,
) -> Result<Vec<DeadlineRow>> {
    let find = format!(
        "SELECT id, {COLUMNS} FROM (
            SELECT deadline_id FROM deadline_recipients WHERE recipient_id = $1
            UNION SELECT deadline_id FROM deadline_groups WHERE group_id = $2
            UNION SELECT deadline_id FROM group_members m CROSS JOIN deadline_groups d
                WHERE m.recipient_id = $1 AND d.group_id = m.group_id
         ) theirs CROSS JOIN deadlines WHERE id = deadline_id AND @no_index(at) > $3
         ORDER BY @no_index(at), id LIMIT @any_limit($4)"
    );
    db.all(sql(find, values![recipient, GroupRowId::everyone(db.organisation()), now, limit])).await
}

/// The groups' deadlines whose reminders have started, except those about to remind their whole audience.
pub async fn reminding(db: &mut Reader, groups: &[GroupRowId], now: Time) -> Result<Vec<(GroupRowId, DeadlineRowId)>> {
    let find = "
        SELECT group_id, deadline_id FROM batch CROSS JOIN deadline_groups WHERE group_id = wanted AND reminds_from <= now
            AND (SELECT NOT cancelled AND at > now AND coalesce(remind_at > now, TRUE) FROM deadlines WHERE id = deadline_id)";
    db.all(batch("wanted, now", groups.iter().map(|group| values![group, now]), find)).await
}
