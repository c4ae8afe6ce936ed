//! A gate groups the deliveries that wait for the same providers or for a pause to end, so they block no others.
//! A lane checks its few gates, and not the thousands of deliveries that wait at them.

use domain::history::Reason;
use domain::scenario::Priority;
use domain::{Channel, Code, OrganisationId};
use serde::{Deserialize, Serialize};

use super::{COLUMNS, QueueRow, is_in_turn, owners};
use crate::{Reader, Result, Transaction, sql};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub priority: Priority,
    /// In order of preference. Empty for a pause.
    pub providers: Vec<Code>,
    /// `None` if the only reason is that all concurrency slots are in use.
    pub reason: Option<Reason>,
    /// The revision of the organisation's catalogue that this gate was calculated from.
    pub revision: i64,
}

/// One organisation's gate, at which deliveries wait.
pub struct StoredGate {
    pub organisation: OrganisationId,
    pub gate: Gate,
    text: String,
}

/// A damaged gate reads as one from before the first revision, so its deliveries are decided again.
fn read(text: &str) -> Gate {
    serde_json::from_str(text).unwrap_or(Gate { revision: -1, ..Gate::default() })
}

/// Lists a channel's gates in the organisations that the handle spans, with one index lookup per gate.
pub async fn on(db: &mut Reader, channel: Channel) -> Result<Vec<StoredGate>> {
    let parked = format!("channel = '{channel}' AND gate IS NOT NULL");
    let gates = format!(
        "WITH RECURSIVE {}, found (org, last) AS (
             SELECT org, (SELECT min(gate) FROM queue WHERE {parked} AND org_id = org) FROM owners WHERE org IS NOT NULL
             UNION ALL
             SELECT org, (SELECT min(gate) FROM queue WHERE {parked} AND org_id = org AND gate > last)
             FROM found WHERE last IS NOT NULL
         )
         SELECT org, last FROM found WHERE last IS NOT NULL",
        owners(db, &parked)
    );
    let gates: Vec<(OrganisationId, String)> = db.all(sql(gates, [])).await?;
    Ok(gates.into_iter().map(|(organisation, text)| StoredGate { organisation, gate: read(&text), text }).collect())
}

const AT_THE_GATE: &str = "channel = $1 AND gate = $2 AND org_id = $3";

/// Fewest attempts first, so that a message which always fails is not used for every probe.
pub async fn lock_first(tx: &mut Transaction, channel: Channel, at: &StoredGate, limit: u32) -> Result<Vec<QueueRow>> {
    let first = format!(
        "SELECT {COLUMNS} FROM queue WHERE {AT_THE_GATE} AND {} ORDER BY attempts, task_id LIMIT @any_limit($4) {}",
        is_in_turn("e.gate = $2"),
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.all(sql(first, values![channel, at.text, at.organisation, limit])).await
}

/// The newest row among those with the fewest attempts. Adjacent roster rows may all be refused for the same reason.
pub async fn lock_newest(tx: &mut Transaction, channel: Channel, at: &StoredGate) -> Result<Vec<QueueRow>> {
    let newest = format!(
        "SELECT {COLUMNS} FROM queue
         WHERE {AT_THE_GATE} AND attempts = (SELECT min(attempts) FROM queue WHERE {AT_THE_GATE})
         ORDER BY task_id DESC LIMIT 1 {}",
        tx.locking("FOR UPDATE SKIP LOCKED")
    );
    tx.all(sql(newest, values![channel, at.text, at.organisation])).await
}

pub async fn count(db: &mut Reader, channel: Channel) -> Result<Vec<(Gate, u64)>> {
    let count =
        "SELECT gate, count(*) FROM queue WHERE channel = $1 AND org_id = $org AND gate IS NOT NULL GROUP BY gate";
    let counts: Vec<(String, u64)> = db.all(sql(count, values![channel])).await?;
    Ok(counts.into_iter().map(|(text, count)| (read(&text), count)).collect())
}
