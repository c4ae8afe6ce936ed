//! Hourly and daily totals for the overview.

use std::collections::{BTreeSet, HashMap};

use domain::statistics::{Grain, Measure, Observation, Observed};
use domain::{Channel, Code, EventId, OrganisationId, TaskId, Time};

use crate::{Reader, Result, Transaction, batch, insert, sql};

record! {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Key {
        pub organisation: OrganisationId,
        pub start: Time,
        pub template: Code,
        pub channel: Option<Channel>,
        pub provider: Option<Code>,
        pub measure: Measure,
    }

    /// The event's fields that its tasks' statistics need.
    pub struct Origin {
        pub organisation: OrganisationId,
        pub template: Code,
        pub created_at: Time,
        pub send_at: Time,
        pub expires_at: Option<Time>,
    }
}

impl Origin {
    pub fn observation(&self, what: Observed) -> Observation {
        Observation {
            organisation: self.organisation,
            template: self.template.clone(),
            accepted_at: self.created_at,
            what,
            times: 1,
        }
    }
}

pub async fn origins(db: &mut Reader, events: BTreeSet<EventId>) -> Result<HashMap<EventId, Origin>> {
    let find =
        "SELECT id, org_id, template, created_at, send_at, expires_at FROM batch CROSS JOIN events WHERE id = wanted";
    let origins: Vec<(EventId, Origin)> = db.all(batch("wanted", events.iter().map(|id| values![id]), find)).await?;
    Ok(origins.into_iter().collect())
}

pub(crate) async fn observe_each(tx: &mut Transaction, tasks: &[TaskId], what: Observed) -> Result<()> {
    let origins = origins(tx, tasks.iter().map(|task| task.event()).collect()).await?;
    tx.observe(tasks.iter().filter_map(|task| Some(origins.get(&task.event())?.observation(what.clone()))));
    Ok(())
}

/// Pass each key once, in sorted order.
pub async fn add(tx: &mut Transaction, counts: &[(&(Grain, Key), &i64)]) -> Result<()> {
    let rows = counts.iter().map(|((grain, key), count)| {
        let (channel, provider) = (key.channel.map_or("", Channel::as_str), key.provider.as_deref().unwrap_or(""));
        values![key.organisation, grain, key.start, key.template, channel, provider, key.measure, count]
    });
    let add_up = "ON CONFLICT (org_id, grain, start, template, channel, provider, measure)
                  DO UPDATE SET count = statistics.count + excluded.count";
    tx.run(insert("statistics", "org_id, grain, start, template, channel, provider, measure, count", rows, add_up))
        .await
        .map(drop)
}

pub async fn since(db: &mut Reader, grain: Grain, start: Time) -> Result<Vec<(Key, i64)>> {
    let find =
        "SELECT org_id, start, template, nullif(channel, ''), nullif(provider, ''), measure, count FROM statistics
                WHERE org_id = $org AND grain = $1 AND start >= $2";
    db.all(sql(find, values![grain, start])).await
}

/// Removes the oldest hour or day, if it began before `before`. Returns the number of rows removed.
pub async fn forget(tx: &mut Transaction, grain: Grain, before: Time) -> Result<u64> {
    let forget = "DELETE FROM statistics WHERE org_id = $org AND grain = $1
                  AND start = (SELECT min(start) FROM statistics WHERE org_id = $org AND grain = $1 AND start < $2)";
    tx.run(sql(forget, values![grain, before])).await
}
