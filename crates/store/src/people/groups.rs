use domain::{OrganisationId, PlatformId, Time};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

use crate::recipients::RecipientRowId;
use crate::{Conditions, Reader, Result, Transaction, batch, insert, insert_own, sql};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GroupRowId(pub i64);

impl GroupRowId {
    /// Represents all of an organisation's recipients. No real group has this id.
    pub fn everyone(organisation: OrganisationId) -> Self {
        Self(1 - organisation.0)
    }
}

record! {
    pub struct GroupRow {
        pub id: GroupRowId,
        pub key: PlatformId,
        pub name: Option<String>,
        pub created_at: Time,
    }
}

const COLUMNS: &str = "id, key, name, created_at";

pub async fn find(db: &mut Reader, keys: &[&PlatformId]) -> Result<Vec<GroupRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN groups WHERE key = wanted AND org_id = $org");
    db.all(batch("wanted", keys.iter().map(|key| values![key]), find)).await
}

pub async fn by_row_ids(db: &mut Reader, ids: &[GroupRowId]) -> Result<Vec<GroupRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN groups WHERE id = wanted");
    db.all(batch("wanted", ids.iter().map(|id| values![id]), find)).await
}

/// Newest first, starting after `last`.
pub async fn page(db: &mut Reader, last: Option<GroupRowId>, limit: u32) -> Result<Vec<GroupRow>> {
    let mut search = Conditions::default();
    search.add("org_id = $org");
    search.given("id < ?", &last);
    db.all(search.between(&format!("SELECT {COLUMNS} FROM groups"), &format!("ORDER BY id DESC LIMIT {limit}"))).await
}

pub async fn rename(tx: &mut Transaction, group: GroupRowId, name: Option<&str>) -> Result<()> {
    tx.run(sql("UPDATE groups SET name = $2 WHERE id = $1", values![group, name])).await.map(drop)
}

/// The id is never reused, so anything that still refers to the group reaches nobody.
pub async fn delete(tx: &mut Transaction, group: GroupRowId) -> Result<()> {
    tx.run(sql("DELETE FROM group_members WHERE group_id = $1", values![group])).await?;
    tx.run(sql("DELETE FROM groups WHERE id = $1", values![group])).await.map(drop)
}

/// Returns whether the group is new.
pub async fn add(tx: &mut Transaction, key: &PlatformId, now: Time) -> Result<bool> {
    Ok(tx.run(insert_own("groups", "key, created_at", [values![key, now]], "ON CONFLICT DO NOTHING")).await? == 1)
}

/// Call this before changing a group's members.
pub async fn lock(tx: &mut Transaction, key: &PlatformId) -> Result<Option<GroupRowId>> {
    let lock = format!("SELECT id FROM groups WHERE key = $1 AND org_id = $org {}", tx.locking("FOR UPDATE"));
    tx.optional(sql(lock, values![key])).await
}

/// Makes the groups that are missing, and locks all of them. Returns each one's id, and whether it is new.
pub async fn add_and_lock(
    tx: &mut Transaction,
    groups: &[(&PlatformId, &str)],
    now: Time,
) -> Result<HashMap<PlatformId, (GroupRowId, bool)>> {
    let rows = groups.iter().map(|(key, name)| values![key, name, now]);
    let new: Vec<GroupRowId> =
        tx.all(insert_own("groups", "key, name, created_at", rows, "ON CONFLICT DO NOTHING RETURNING id")).await?;
    let lock = format!(
        "SELECT key, id FROM batch CROSS JOIN groups WHERE key = wanted AND org_id = $org {}",
        tx.locking("FOR UPDATE OF groups")
    );
    let all: Vec<(PlatformId, GroupRowId)> =
        tx.all(batch("wanted", groups.iter().map(|(key, _)| values![key]), lock)).await?;
    Ok(all.into_iter().map(|(key, id)| (key, (id, new.contains(&id)))).collect())
}

/// Returns the memberships that are new. The caller must note them in `new_members`, unless the group is new too.
pub async fn add_memberships(
    tx: &mut Transaction,
    new: &[(GroupRowId, RecipientRowId)],
    now: Time,
) -> Result<Vec<(GroupRowId, RecipientRowId)>> {
    let rows = new.iter().map(|(group, recipient)| values![group, recipient, now]);
    let unless_member = "ON CONFLICT DO NOTHING RETURNING group_id, recipient_id";
    tx.all(insert("group_members", "group_id, recipient_id, added_at", rows, unless_member)).await
}

/// Returns the number of members added.
pub async fn add_members(tx: &mut Transaction, group: GroupRowId, new: &[RecipientRowId], now: Time) -> Result<u64> {
    let new = Vec::from_iter(new.iter().map(|recipient| (group, *recipient)));
    let added = Vec::from_iter(add_memberships(tx, &new, now).await?.into_iter().map(|(_, recipient)| recipient));
    crate::guardians::set_only_guardian(tx, &added, false).await?;
    crate::new_members::add(tx, &[(group, &added[..])]).await?;
    Ok(added.len() as u64)
}

/// Returns the number of members removed.
pub async fn remove_members(
    tx: &mut Transaction,
    group: GroupRowId,
    leavers: &[RecipientRowId],
    now: Time,
) -> Result<u64> {
    let remember = "
        INSERT INTO past_members (org_id, recipient_id, group_id, added_at, removed_at)
        SELECT $org, who, whose, added_at, at FROM batch CROSS JOIN group_members WHERE group_id = whose AND recipient_id = who";
    tx.run(batch("whose, who, at", leavers.iter().map(|recipient| values![group, recipient, now]), remember)).await?;
    let remove = "DELETE FROM group_members WHERE (group_id, recipient_id) IN (SELECT whose, who FROM batch)";
    tx.run(batch("whose, who", leavers.iter().map(|recipient| values![group, recipient]), remove)).await
}

record! {
    /// One period during which a recipient was in a group.
    pub struct Membership {
        pub group: GroupRowId,
        pub key: PlatformId,
        pub name: Option<String>,
        pub added_at: Time,
        pub removed_at: Option<Time>,
    }
}

pub async fn memberships_of(db: &mut Reader, recipient: RecipientRowId) -> Result<Vec<Membership>> {
    let find = "
        SELECT id, key, name, added_at, removed_at FROM (
            SELECT group_id, added_at, NULL AS removed_at FROM group_members WHERE recipient_id = $1
            UNION ALL SELECT group_id, added_at, removed_at FROM past_members WHERE recipient_id = $1
        ) stays CROSS JOIN groups WHERE id = group_id ORDER BY added_at, id";
    db.all(sql(find, values![recipient])).await
}

pub async fn count_members(db: &mut Reader, group: GroupRowId) -> Result<u64> {
    db.one(sql("SELECT count(*) FROM group_members WHERE group_id = $1", values![group])).await
}

/// The members after `last`, up to and including `bound`, in id order.
pub async fn members(
    db: &mut Reader,
    group: GroupRowId,
    (last, bound): (RecipientRowId, RecipientRowId),
    limit: u32,
) -> Result<Vec<RecipientRowId>> {
    let find = "SELECT recipient_id FROM group_members WHERE group_id = $1 AND recipient_id > $2 AND recipient_id <= $3
                ORDER BY recipient_id LIMIT @any_limit($4)";
    db.all(sql(find, values![group, last, bound, limit])).await
}

/// Up to `limit` members of each group, after the one that is given with it, and up to and including `bound`.
pub async fn members_of_each(
    db: &mut Reader,
    groups: &[(RecipientRowId, GroupRowId)],
    bound: RecipientRowId,
    limit: usize,
) -> Result<Vec<RecipientRowId>> {
    const AFTER: &str = "group_members WHERE group_id = wanted AND recipient_id > last AND recipient_id <=";
    let last_one = format!("SELECT recipient_id FROM {AFTER} bound ORDER BY recipient_id LIMIT 1 OFFSET {}", limit - 1);
    let find = format!("SELECT recipient_id FROM batch CROSS JOIN {AFTER} coalesce(({last_one}), bound)");
    db.all(batch("wanted, last, bound", groups.iter().map(|(last, group)| values![group, last, bound]), find)).await
}

/// Each group's first member after `last`.
pub async fn next_members(
    db: &mut Reader,
    groups: &[GroupRowId],
    last: RecipientRowId,
) -> Result<Vec<(Option<RecipientRowId>, GroupRowId)>> {
    let find =
        "SELECT (SELECT min(recipient_id) FROM group_members WHERE group_id = wanted AND recipient_id > last), wanted
                FROM batch";
    db.all(batch("wanted, last", groups.iter().map(|group| values![group, last]), find)).await
}

pub async fn memberships(db: &mut Reader, recipients: &[RecipientRowId]) -> Result<Vec<(RecipientRowId, GroupRowId)>> {
    let find = "SELECT recipient_id, group_id FROM batch CROSS JOIN group_members WHERE recipient_id = wanted";
    db.all(batch("wanted", recipients.iter().map(|recipient| values![recipient]), find)).await
}

pub async fn count(db: &mut Reader) -> Result<u64> {
    db.one(sql("SELECT count(*) FROM groups WHERE org_id = $org", [])).await
}
