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
    /// An event's whole audience, or one part of it.
    pub struct ExpansionRow {
        pub event: EventId,
        pub audience_spec: Json<AudienceSpec>,
        /// Recipients to skip: they got their tasks at intake, or were cancelled before the expansion reached them.
        pub passed_over: Json<BTreeSet<RecipientRowId>>,
        pub deadline: Option<Json<(DeadlineRowId, NoticeKind)>>,
        pub last_recipient: RecipientRowId,
        pub up_to: RecipientRowId,
        /// Set for a part. Otherwise the event's count of recipients is its last task's number.
        pub last_number: Option<u32>,
    }
}

impl ExpansionRow {
    pub fn new(event: EventId, audience_spec: AudienceSpec) -> Self {
        let (passed_over, deadline, last_recipient, last_number) = Default::default();
        Self {
            event,
            audience_spec: Json(audience_spec),
            passed_over,
            deadline,
            last_recipient,
            up_to: RecipientRowId::LAST,
            last_number,
        }
    }

    pub fn has_yet_to_reach(&self, recipient: RecipientRowId) -> bool {
        self.last_recipient < recipient && recipient <= self.up_to
    }
}

const COLUMNS: &str = "event_id, crowd, passed_over, deadline, last_recipient_id, up_to, last_number";

pub async fn add(
    tx: &mut Transaction,
    organisation: OrganisationId,
    expansion: &ExpansionRow,
    rank: u8,
    due_at: Time,
) -> Result<()> {
    let ExpansionRow { event, audience_spec, passed_over, deadline, last_recipient, .. } = expansion;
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
    let lock = || sql(find.clone(), values![biz_type, biz_id]);
    let locked = tx.all(lock()).await?;
    // The chunk that it waited for may have divided the audience.
    if locked.iter().any(|row: &ExpansionRow| row.last_number.is_some()) { tx.all(lock()).await } else { Ok(locked) }
}

pub async fn pass_over(tx: &mut Transaction, row: &ExpansionRow) -> Result<()> {
    let set = "UPDATE expansions SET passed_over = $3 WHERE event_id = $1 AND up_to = $2";
    tx.run(sql(set, values![row.event, row.up_to, row.passed_over])).await.map(drop)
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

/// Locks the most urgent due expansion, and returns its event and its `up_to`. Skips rows that another transaction has locked.
pub async fn lock_next(tx: &mut Transaction, is_urgent: bool, now: Time) -> Result<Option<(EventId, RecipientRowId)>> {
    let next = format!(
        "SELECT event_id, up_to FROM expansions WHERE org_id = $org AND {} AND due_at <= $1
         ORDER BY rank, due_at, event_id LIMIT 1 {}",
        ranks(is_urgent),
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.optional(sql(next, values![now])).await
}

pub async fn postpone(tx: &mut Transaction, event: EventId, until: Time) -> Result<()> {
    tx.run(sql("UPDATE expansions SET due_at = $2 WHERE event_id = $1", values![event, until])).await.map(drop)
}

pub async fn advance(tx: &mut Transaction, row: &ExpansionRow) -> Result<()> {
    let advance = "UPDATE expansions SET last_recipient_id = who, last_number = number FROM batch WHERE event_id = event AND up_to = bound";
    let row = values![row.event, row.up_to, row.last_recipient, row.last_number];
    tx.defer("expansions", batch("event, bound, who, number", [row], advance)).await
}

/// Copies an event's only row for each of these parts.
pub async fn add_parts(tx: &mut Transaction, parts: &[ExpansionRow]) -> Result<()> {
    const COPIED: &str = "event_id, crowd, passed_over, rank, due_at, org_id";
    let add = format!(
        "INSERT INTO expansions ({COPIED}, up_to, last_recipient_id, last_number)
         SELECT {COPIED}, bound, who, number FROM batch CROSS JOIN expansions WHERE event_id = event"
    );
    let rows = parts.iter().map(|row| values![row.event, row.up_to, row.last_recipient, row.last_number]);
    tx.run(batch("event, bound, who, number", rows, add)).await.map(drop)
}

pub async fn finish_part(tx: &mut Transaction, row: &ExpansionRow) -> Result<()> {
    let finish = "DELETE FROM expansions WHERE (event_id, up_to) IN (SELECT event, bound FROM batch)";
    tx.defer("expansions", batch("event, bound", [values![row.event, row.up_to]], finish)).await
}

/// The highest id in an audience of groups or of everyone.
pub async fn last_member(db: &mut Reader, audience_spec: &AudienceSpec) -> Result<RecipientRowId> {
    let find = match audience_spec.everyone {
        true => sql("SELECT max(id) FROM recipients WHERE org_id = $org AND NOT deleted", []),
        false => {
            let find = "SELECT (SELECT max(recipient_id) FROM group_members WHERE group_id = wanted) FROM batch";
            batch("wanted", audience_spec.groups.iter().map(|group| values![group]), find)
        }
    };
    Ok(db.all::<Option<RecipientRowId>>(find).await?.into_iter().flatten().max().unwrap_or_default())
}

/// Returns the events whose expansion was unfinished.
pub async fn finish(tx: &mut Transaction, events: &[EventId]) -> Result<Vec<EventId>> {
    let finish = "DELETE FROM expansions WHERE event_id IN (SELECT wanted FROM batch) RETURNING event_id";
    let delete = || batch("wanted", events.iter().map(|event| values![event]), finish);
    let mut finished: Vec<EventId> = tx.all(delete()).await?;
    if tx.is_postgres() && !finished.is_empty() {
        // The chunk that it waited for may have divided the audience.
        tx.all::<EventId>(delete()).await?;
    }
    finished.sort();
    finished.dedup();
    Ok(finished)
}

pub async fn is_unfinished(db: &mut Reader, event: EventId) -> Result<bool> {
    db.one(sql("SELECT EXISTS (SELECT 1 FROM expansions WHERE event_id = $1)", values![event])).await
}
