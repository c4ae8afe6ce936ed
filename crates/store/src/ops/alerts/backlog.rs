//! The size of each channel's backlog, minute by minute. A minute with no backlog has no row.

use domain::{Channel, OrganisationId, Time};

use crate::{Reader, Result, Transaction, insert, sql};

record! {
    pub struct Sample {
        pub organisation: OrganisationId,
        pub channel: Channel,
        pub minute: Time,
        pub ready: u32,
    }
}

/// If several nodes sample the same minute, the first sample is kept.
pub async fn add(tx: &mut Transaction, samples: &[Sample], forget_before: Time) -> Result<()> {
    tx.run(sql("DELETE FROM backlog_samples WHERE minute < $1", values![forget_before])).await?;
    let rows = samples.iter().map(|sample| values![sample.organisation, sample.channel, sample.minute, sample.ready]);
    tx.run(insert("backlog_samples", "org_id, channel, minute, ready", rows, "ON CONFLICT DO NOTHING")).await.map(drop)
}

/// In every organisation, oldest first.
pub async fn since(db: &mut Reader, minute: Time) -> Result<Vec<Sample>> {
    let find = "SELECT org_id, channel, minute, ready FROM backlog_samples WHERE minute >= $1 ORDER BY minute";
    db.all(sql(find, values![minute])).await
}
