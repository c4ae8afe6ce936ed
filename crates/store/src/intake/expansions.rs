use std::collections::BTreeSet;

use domain::{EventId, OrganisationId, PlatformId, Time};
use serde::{Deserialize, Serialize};

use crate::deadlines::{DeadlineRowId, NoticeKind};
use crate::groups::GroupRowId;
use crate::recipients::RecipientRowId;
use crate::{Json, Reader, Result, Transaction, batch, insert, sql};

/// An audience whose members are read only when needed. A recipient who is in it twice counts once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AudienceSpec {
    pub everyone: bool,
    pub groups: BTreeSet<GroupRowId>,
    pub listed: BTreeSet<RecipientRowId>,
}

impl AudienceSpec {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.everyone
            || (!other.everyone && other.groups.is_subset(&self.groups) && other.listed.is_subset(&self.listed))
    }
}

record! {
    pub struct ExpansionRow {
        pub event: EventId,
        pub audience_spec: Json<AudienceSpec>,
        /// Recipients to skip: they got their tasks at intake, or were cancelled before the expansion reached them.
        pub passed_over: Json<BTreeSet<RecipientRowId>>,
        pub deadline: Option<Json<(DeadlineRowId, NoticeKind)>>,
        pub last_recipient: RecipientRowId,
    }
}

const COLUMNS: &str = "event_id, crowd, passed_over, deadline, last_recipient_id";

pub async fn add(
    tx: &mut Transaction,
    organisation: OrganisationId,
    expansion: &ExpansionRow,
    rank: u8,
    due_at: Time,
) -> Result<()> {
    let ExpansionRow { event, audience_spec, passed_over, deadline, last_recipient } = expansion;
    let deadline_id = deadline.as_ref().map(|Json((id, _))| *id);
    let row =
        values![event, audience_spec, passed_over, deadline, last_recipient, rank, due_at, deadline_id, organisation];
    let columns = "event_id, crowd, passed_over, deadline, last_recipient_id, rank, due_at, deadline_id, org_id";
    tx.run(insert("expansions", columns, [row], "")).await?;
    let audience = Json(AudienceSpec { listed: BTreeSet::new(), ..audience_spec.0.clone() });
    tx.run(insert("audiences", "event_id, crowd, org_id", [values![event, audience, organisation]], "")).await.map(drop)
}

pub async fn of_events(db: &mut Reader, events: &[EventId]) -> Result<Vec<ExpansionRow>> {
    let find = format!("SELECT {COLUMNS} FROM batch CROSS JOIN expansions WHERE event_id = wanted");
    db.all(batch("wanted", events.iter().map(|event| values![event]), find)).await
}

/// Waits for any chunk that is being expanded.
pub async fn lock_of_business_object(
    tx: &mut Transaction,
    (biz_type, biz_id): (&PlatformId, &PlatformId),
) -> Result<Vec<ExpansionRow>> {
    let find = format!(
        "SELECT {COLUMNS} FROM expansions CROSS JOIN events
         WHERE expansions.org_id = $org AND id = event_id AND @no_text_index(biz_type) = $1 AND biz_id = $2
         ORDER BY event_id {}",
        tx.locking("FOR UPDATE OF expansions")
    );
    tx.all(sql(find, values![biz_type, biz_id])).await
}

pub async fn pass_over(tx: &mut Transaction, event: EventId, recipients: &BTreeSet<RecipientRowId>) -> Result<()> {
    let set = "UPDATE expansions SET passed_over = $2 WHERE event_id = $1";
    tx.run(sql(set, values![event, Json(recipients)])).await.map(drop)
}

fn ranks(is_urgent: bool) -> &'static str {
    if is_urgent { "rank = 0" } else { "rank IN (1, 2)" }
}

/// Each organisation that has a due expansion, with the most urgent rank that is due.
pub async fn due(db: &mut Reader, is_urgent: bool, now: Time) -> Result<Vec<(u32, OrganisationId)>> {
    let find = format!(
        "WITH RECURSIVE {}
         SELECT (SELECT min(rank) FROM expansions WHERE org_id = org AND {} AND due_at <= $1), org
         FROM owners WHERE org IS NOT NULL",
        crate::sql::owners("expansions", "TRUE"),
        ranks(is_urgent)
    );
    let all: Vec<(Option<u32>, OrganisationId)> = db.all(sql(find, values![now])).await?;
    Ok(all.into_iter().filter_map(|(rank, organisation)| Some((rank?, organisation))).collect())
}

/// Locks the most urgent due expansion. Skips rows that another transaction has locked.
pub async fn lock_next(tx: &mut Transaction, is_urgent: bool, now: Time) -> Result<Option<EventId>> {
    let next = format!(
        "SELECT event_id FROM expansions WHERE org_id = $org AND {} AND due_at <= $1
         ORDER BY rank, due_at, event_id LIMIT 1 {}",
        ranks(is_urgent),
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.optional(sql(next, values![now])).await
}

pub async fn postpone(tx: &mut Transaction, event: EventId, until: Time) -> Result<()> {
    tx.run(sql("UPDATE expansions SET due_at = $2 WHERE event_id = $1", values![event, until])).await.map(drop)
}

pub async fn advance(tx: &mut Transaction, event: EventId, last_recipient: RecipientRowId) -> Result<()> {
    let advance = "UPDATE expansions SET last_recipient_id = $2 WHERE event_id = $1";
    tx.run(sql(advance, values![event, last_recipient])).await.map(drop)
}

/// Returns the events whose expansion was unfinished.
pub async fn finish(tx: &mut Transaction, events: &[EventId]) -> Result<Vec<EventId>> {
    let finish = "DELETE FROM expansions WHERE event_id IN (SELECT wanted FROM batch) RETURNING event_id";
    tx.all(batch("wanted", events.iter().map(|event| values![event]), finish)).await
}

pub async fn is_unfinished(db: &mut Reader, event: EventId) -> Result<bool> {
    db.one(sql("SELECT EXISTS (SELECT 1 FROM expansions WHERE event_id = $1)", values![event])).await
}
