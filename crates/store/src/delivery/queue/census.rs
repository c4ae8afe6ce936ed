//! Queue statistics for the overview and the metrics.

use domain::history::Reason;
use domain::{Channel, Time};

use super::EVERY_RANK;
use crate::{Reader, Result, batch, sql};

record! {
    /// Counts of the deliveries that are due later, and wait at no gate.
    #[derive(Copy, Default)]
    pub struct Later {
        pub all: u64,
        pub retries: u64,
        /// A vendor asked to wait before the next message to that address or country.
        pub rate_limited: u64,
    }
}

pub async fn later(db: &mut Reader, now: Time) -> Result<Vec<(Channel, Later)>> {
    const LATER: &str = "FROM queue WHERE channel = lane AND org_id = $org AND lease_token IS NULL";
    let tried = |reason: Reason| {
        format!(
            "(SELECT count(*) {LATER} AND attempts > 0 AND gate IS NULL AND due_at > now
                AND (SELECT reason = '{reason}' FROM deliveries d WHERE d.task_id = queue.task_id AND d.channel = queue.channel))"
        )
    };
    // The first count reads only an index. The others read only the rows that they count, or that have been tried.
    let count = format!(
        "SELECT lane, (SELECT count(*) {LATER} AND {EVERY_RANK} AND due_at > now)
            - (SELECT count(*) FROM queue WHERE channel = lane AND org_id = $org AND gate IS NOT NULL AND @no_index(due_at) > now),
            {}, {} FROM batch",
        tried(Reason::Retry),
        tried(Reason::RateLimited)
    );
    db.all(batch("lane, now", Channel::ALL.iter().map(|channel| values![channel, now]), count)).await
}

/// When the longest-waiting delivery became due. A delivery at a gate counts from its event's `send_at`.
pub async fn oldest_due(db: &mut Reader, channel: Channel, now: Time) -> Result<Option<Time>> {
    let find = format!(
        "SELECT min(due_at) FROM queue WHERE channel = $1 AND org_id = $org
             AND {EVERY_RANK} AND due_at <= $2 AND lease_token IS NULL
         UNION ALL
         SELECT send_at FROM events
         WHERE id = (SELECT min(@event_of(task_id)) FROM queue WHERE channel = $1 AND org_id = $org
             AND gate IS NOT NULL)"
    );
    let times: Vec<Option<Time>> = db.all(sql(find, values![channel, now])).await?;
    Ok(times.into_iter().flatten().min())
}
