//! Removes a deleted organisation's data in short transactions. Only its name and its usage stay, for billing.

use std::sync::atomic::Ordering;
use std::time::Instant;

use domain::{DeliveryId, Period};
use store::maintenance::purge;
use store::organisations::OrganisationRow;
use store::{Transaction, retention};

use crate::{Engine, Result};

const ROWS_AT_ONCE: u32 = 256;
/// Longer than any request or send that was under way at the deletion, and may still add a row.
const FINAL_AFTER: Period = Period::minutes(15);

impl Engine {
    /// Returns whether it removed anything.
    #[crate::boxed]
    pub(crate) async fn purge_deleted_organisations(&self) -> Result<bool> {
        let (began, catalogue) = (Instant::now(), self.refresh_catalogue().await?);
        let unfinished = catalogue.with_deleted().filter(|one| !one.row.purged);
        for (row, deleted_at) in Vec::from_iter(unfinished.filter_map(|one| Some((&one.row, one.row.deleted_at?)))) {
            let engine = self.within(row.id);
            if transact!(engine, |tx| remove_some(tx).await)? {
                self.log_is_clean.store(false, Ordering::SeqCst);
                // Leaves the database free for other work at least half of the time.
                tokio::time::sleep(began.elapsed()).await;
                return Ok(true);
            }
            if self.now() >= deleted_at + FINAL_AFTER {
                transact!(engine, |tx| {
                    store::settings::revise(tx).await?;
                    Ok(store::organisations::update(tx, &OrganisationRow { purged: true, ..row.clone() }).await?)
                })?;
            }
        }
        Ok(false)
    }
}

async fn remove_some(tx: &mut Transaction) -> Result<bool> {
    let events = purge::some_events(tx, ROWS_AT_ONCE).await?;
    if !events.is_empty() {
        store::expansions::finish(tx, &events).await?;
        let tasks = retention::some_tasks(tx, &events, ROWS_AT_ONCE).await?;
        let queued: Vec<DeliveryId> = store::queue::lock_of_tasks(tx, &tasks).await?.iter().map(|row| row.id).collect();
        store::queue::remove(tx, &queued).await?;
        store::tasks::lock(tx, &tasks).await?;
        retention::remove_tasks(tx, &tasks).await?;
        retention::remove_events(tx, &events).await?;
        return Ok(true);
    }
    let recipients = purge::some_recipients(tx, ROWS_AT_ONCE).await?;
    if !recipients.is_empty() {
        return Ok(purge::remove_recipients(tx, &recipients).await.map(|()| true)?);
    }
    Ok(purge::remove_some_other_rows(tx, ROWS_AT_ONCE).await?)
}
