//! The events about one business object, and their results.

use domain::history::{DeliveryStatus, Reason};
use domain::{Channel, Code, EventId, PlatformId, Time};

use super::{GOT_THROUGH, any, is_queued, is_reached};
use crate::expansions::AudienceSpec;
use crate::{Json, Reader, Result, sql};

/// A `biz_type` and a `biz_id`.
pub type Object<'a> = (&'a PlatformId, &'a PlatformId);

/// SQL condition on the event `e`. It avoids the index by type, which is far less selective than the index by id.
const ABOUT: &str = "e.biz_id = $2 AND e.org_id = $org AND @no_text_index(e.biz_type) = $1";
const BROADCAST: &str = "e.id, send_at, created_at, duplicates, cancelled, crowd";
const ITS_TASKS: &str = "BETWEEN @first_task(e.id) AND @last_task(e.id)";

record! {
    /// An event for groups, or for everyone.
    pub struct Broadcast {
        pub event: EventId,
        pub send_at: Time,
        pub created_at: Time,
        pub duplicates: u32,
        pub cancelled: bool,
        pub audience_spec: Json<AudienceSpec>,
    }

    pub struct RoundRow {
        pub scenario: Code,
        pub occasion: String,
        pub began_at: Time,
        pub tasks: u64,
        pub reached: u64,
        pub read: u64,
        pub waiting: u64,
    }

    pub struct MissRow {
        pub channel: Channel,
        pub status: DeliveryStatus,
        pub reason: Option<Reason>,
        pub deliveries: u64,
        pub not_reached: u64,
    }
}

/// When the latest event about the object was accepted.
pub async fn last_posted(db: &mut Reader, (biz_type, biz_id): Object<'_>) -> Result<Option<Time>> {
    let find = format!("SELECT created_at FROM events e WHERE {ABOUT} ORDER BY e.id DESC LIMIT 1");
    db.optional(sql(find, values![biz_type, biz_id])).await
}

/// Newest first.
pub async fn broadcasts(db: &mut Reader, (biz_type, biz_id): Object<'_>, limit: u32) -> Result<Vec<Broadcast>> {
    let find = format!(
        "SELECT {BROADCAST} FROM events e CROSS JOIN audiences
         WHERE {ABOUT} AND event_id = e.id ORDER BY e.id DESC LIMIT @any_limit($3)"
    );
    db.all(sql(find, values![biz_type, biz_id, limit])).await
}

pub async fn broadcast(db: &mut Reader, event: EventId) -> Result<Option<Broadcast>> {
    let find = format!(
        "SELECT {BROADCAST} FROM events e CROSS JOIN audiences WHERE e.id = $1 AND @no_index(e.org_id) = $org AND event_id = e.id"
    );
    db.optional(sql(find, values![event])).await
}

/// The latest `limit` broadcasts, minus those that a deadline created. Newest first.
pub async fn latest_broadcasts(db: &mut Reader, limit: u32) -> Result<Vec<Broadcast>> {
    let find = format!(
        "SELECT {BROADCAST} FROM (SELECT event_id, crowd FROM audiences WHERE org_id = $org ORDER BY event_id DESC LIMIT {limit}) latest
         CROSS JOIN events e WHERE e.id = event_id AND deadline_at IS NULL ORDER BY event_id DESC"
    );
    db.all(sql(find, [])).await
}

pub async fn rounds(db: &mut Reader, (biz_type, biz_id): Object<'_>) -> Result<Vec<RoundRow>> {
    let reached = is_reached("t.id");
    let count = format!(
        "SELECT e.scenario, e.occasion, min(e.send_at), count(*), count(*) FILTER (WHERE {reached}),
            count(*) FILTER (WHERE {read}), count(*) FILTER (WHERE t.status = 'pending' AND NOT {reached})
         FROM events e CROSS JOIN tasks t WHERE {ABOUT} AND t.id {ITS_TASKS}
         GROUP BY e.scenario, e.occasion ORDER BY 3, 1, 2",
        read = any("inbox_items", "i", "t.id", "i.read_at IS NOT NULL"),
    );
    db.all(sql(count, values![biz_type, biz_id])).await
}

/// A fallback that was not needed does not count as a miss.
pub async fn misses(db: &mut Reader, (biz_type, biz_id): Object<'_>) -> Result<Vec<MissRow>> {
    let count = format!(
        "SELECT channel, status, reason, count(*), count(*) FILTER (WHERE NOT {reached} AND NOT {queued})
         FROM (SELECT d.task_id, d.channel, d.status, d.reason FROM events e CROSS JOIN deliveries d
               WHERE {ABOUT} AND d.task_id {ITS_TASKS} AND NOT {GOT_THROUGH} AND d.status <> 'queued'
                   AND coalesce(d.reason, '') <> 'not_needed') missed
         GROUP BY channel, status, reason ORDER BY 5 DESC, 4 DESC, 1, 2, 3",
        reached = is_reached("missed.task_id"),
        queued = is_queued("missed.task_id"),
    );
    db.all(sql(count, values![biz_type, biz_id])).await
}
