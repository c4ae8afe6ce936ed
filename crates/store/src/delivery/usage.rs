//! What each organisation has sent, for billing, and its count against its daily quotas.

use domain::provider::meter::Meter;
use domain::usage::Source;
use domain::{Channel, OrganisationId, Time};

use crate::{Json, Reader, Result, Transaction, batch, insert, sql};

record! {
    #[derive(Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub struct UsageKey {
        pub organisation: OrganisationId,
        pub channel: Channel,
        pub source: Source,
    }
}

/// Adds messages and their parts to the period that begins at `start`. Pass each key once, in sorted order.
pub async fn add(tx: &mut Transaction, counts: &[(UsageKey, (u32, u32))], start: Time, shard: u8) -> Result<()> {
    let rows = counts
        .iter()
        .map(|(key, (sent, parts))| values![key.organisation, start, key.channel, key.source, shard, sent, parts]);
    let add_up = "ON CONFLICT (org_id, start, channel, source, shard) DO UPDATE
        SET sent = usage_counts.sent + excluded.sent, parts = usage_counts.parts + excluded.parts";
    tx.run(insert("usage_counts", "org_id, start, channel, source, shard, sent, parts", rows, add_up)).await.map(drop)
}

/// Each organisation's messages and parts in the periods that begin at or after its first time, and before its second.
pub async fn sum(db: &mut Reader, spans: &[(OrganisationId, Time, Time)]) -> Result<Vec<(UsageKey, (u64, u64))>> {
    let sum = "
        SELECT org_id, channel, source, CAST(sum(sent) AS BIGINT), CAST(sum(parts) AS BIGINT)
        FROM batch CROSS JOIN usage_counts WHERE org_id = whose AND start >= since AND start < until GROUP BY 1, 2, 3";
    db.all(batch("whose, since, until", spans.iter().map(|(whose, from, to)| values![whose, from, to]), sum)).await
}

pub async fn meter(db: &mut Reader, channel: Channel) -> Result<Meter> {
    let find = "SELECT meter FROM quota_meters WHERE org_id = $org AND channel = $1";
    Ok(read(db.optional(sql(find, values![channel])).await?.flatten()))
}

/// Pass each organisation once, in sorted order.
pub async fn lock_meters(
    tx: &mut Transaction,
    channel: Channel,
    organisations: &[OrganisationId],
) -> Result<Vec<(OrganisationId, Meter)>> {
    let lock = "ON CONFLICT (org_id, channel) DO UPDATE SET meter = quota_meters.meter RETURNING org_id, meter";
    let rows = organisations.iter().map(|id| values![id, channel]);
    let meters: Vec<(OrganisationId, Option<String>)> =
        tx.all(insert("quota_meters", "org_id, channel", rows, lock)).await?;
    Ok(meters.into_iter().map(|(id, meter)| (id, read(meter))).collect())
}

pub async fn save_meters(tx: &mut Transaction, channel: Channel, meters: &[(OrganisationId, &Meter)]) -> Result<()> {
    let save = "UPDATE quota_meters SET meter = b.counted FROM batch b WHERE org_id = b.whose AND channel = b.lane";
    let rows = meters.iter().map(|(id, meter)| values![id, channel, Json(meter)]);
    tx.run(batch("whose, lane, counted", rows, save)).await.map(drop)
}

/// A damaged meter starts again at zero, so that it does not stop sending.
fn read(stored: Option<String>) -> Meter {
    stored.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}
