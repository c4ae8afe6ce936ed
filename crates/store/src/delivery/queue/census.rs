//! Queue statistics for the overview and the metrics.

use domain::history::Reason;
use domain::{Channel, Time};

use super::EVERY_RANK;
use crate::{Reader, Result, Statement, batch, sql};

const UNCLAIMED_IN_CHANNEL: &str = "channel = lane AND org_id = $org AND lease_token IS NULL";

fn for_each_channel(now: Time, text: String) -> Statement {
    batch("lane, now", Channel::ALL.iter().map(|channel| values![channel, now]), text)
}

/// Counts the deliveries that are due later, and wait at no gate.
pub async fn later(db: &mut Reader, now: Time) -> Result<Vec<(Channel, u64)>> {
    // The first count reads only an index, and the second only the rows at a gate.
    let count = format!(
        "SELECT lane, (SELECT count(*) FROM queue WHERE {UNCLAIMED_IN_CHANNEL} AND {EVERY_RANK} AND due_at > now)
            - (SELECT count(*) FROM queue WHERE channel = lane AND org_id = $org AND gate IS NOT NULL AND @no_index(due_at) > now)
         FROM batch"
    );
    db.all(for_each_channel(now, count)).await
}

record! {
    pub struct Tried {
        pub channel: Channel,
        pub reason: Option<Reason>,
        pub count: u64,
    }
}

/// Counts those of [`later`] that have been tried, by the reason for which they wait.
pub async fn tried(db: &mut Reader, now: Time) -> Result<Vec<Tried>> {
    let count = format!(
        "SELECT lane, (SELECT reason FROM deliveries d WHERE d.task_id = queue.task_id AND d.channel = queue.channel), count(*)
         FROM batch CROSS JOIN queue WHERE {UNCLAIMED_IN_CHANNEL} AND attempts > 0 AND gate IS NULL AND due_at > now GROUP BY 1, 2"
    );
    db.all(for_each_channel(now, count)).await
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
