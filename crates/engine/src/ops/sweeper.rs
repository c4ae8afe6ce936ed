//! Deletes expired rows, such as sessions, nonces and old statistics.

use domain::Period;
use domain::statistics::Grain;

use crate::{Engine, Result};

/// How long an unsent alert notice is kept after its alert has ended.
const NOTICES_KEPT_FOR: Period = Period::days(1);
/// For longer spans the overview uses daily statistics.
const HOURS_KEPT_FOR: Period = Period::days(2);
/// Long enough for somebody to see that a node died.
const SILENT_NODES_KEPT_FOR: Period = Period::days(1);
/// A limit per table, so that the transaction stays short however many rows have expired.
const ROWS_AT_ONCE: u32 = 1_000;

impl Engine {
    /// Returns whether it removed anything, in which case more may be left.
    pub(super) async fn sweep(&self) -> Result<bool> {
        self.attachments.clear().await;
        let (now, catalogue, mut removed) = (self.now(), self.refresh_catalogue().await?, 0);
        for one in Vec::from_iter(catalogue.organisations()) {
            removed += transact!(self.within(one.id()), |tx| {
                let hours = store::statistics::forget(tx, Grain::Hour, now - HOURS_KEPT_FOR).await?;
                Ok(hours + store::statistics::forget(tx, Grain::Day, now - one.settings.retention).await?)
            })?;
        }
        transact!(self, |tx| {
            store::alerts::targets::forget_old_notices(tx, now - NOTICES_KEPT_FOR).await?;
            store::nodes::forget_silent(tx, now - SILENT_NODES_KEPT_FOR).await?;
            let removed = removed
                + store::access::staff::forget_old_tries(tx, now, ROWS_AT_ONCE).await?
                + store::access::sessions::end_expired(tx, now, ROWS_AT_ONCE).await?
                + store::receipts::forget_nonces(tx, now, ROWS_AT_ONCE).await?;
            Ok(removed > 0)
        })
    }
}
