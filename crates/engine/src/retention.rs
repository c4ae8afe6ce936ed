//! Prunes the history, in transactions so short that intake hardly notices.

use std::collections::HashSet;
use std::time::Instant;

use domain::id::TaskId;
use domain::view::logs::CallResult;
use domain::{Period, Time};
use store::retention;

use crate::{Engine, Result};

/// A school year, with time to look back on its start.
const KEPT_FOR: Period = Period::days(400);
const WEBHOOK_MESSAGES_KEPT_FOR: Period = Period::days(30);
const ROWS_AT_ONCE: u32 = 256;
const REFUSALS_KEPT: u32 = 200_000;

fn calls_kept(result: CallResult) -> u32 {
    match result {
        CallResult::Answered => 200_000,
        CallResult::Refused => 100_000,
        CallResult::Stranger => 10_000,
    }
}

impl Engine {
    pub(crate) fn retention(&self) -> Period {
        self.config.overrides.retention.unwrap_or(KEPT_FOR)
    }

    /// Answers whether there was anything to do.
    #[crate::boxed]
    pub(crate) async fn prune(&self) -> Result<bool> {
        let (began, cutoff) = (Instant::now(), self.now() - self.retention());
        let worked = self.prune_events(cutoff).await? || self.prune_logs(cutoff).await?;
        if worked {
            // Leaves the database to everybody else for at least half of the time.
            tokio::time::sleep(began.elapsed()).await;
        }
        Ok(worked)
    }

    async fn prune_events(&self, cutoff: Time) -> Result<bool> {
        let events = retention::old_events(&mut self.store.reader(), cutoff, ROWS_AT_ONCE).await?;
        if events.is_empty() {
            return Ok(false);
        }
        transact!(self, |tx| {
            let mut tasks = retention::some_tasks(tx, &events, ROWS_AT_ONCE).await?;
            store::tasks::lock(tx, &tasks).await?;
            // Somebody may have resent one just now.
            let queued: HashSet<TaskId> =
                store::queue::of_tasks(tx, &tasks).await?.iter().map(|row| row.id.task).collect();
            tasks.retain(|task| !queued.contains(task));
            retention::remove_tasks(tx, &tasks).await?;
            retention::remove_events(tx, &events).await?;
            Ok(true)
        })
    }

    async fn prune_logs(&self, cutoff: Time) -> Result<bool> {
        let db = &mut self.store.reader();
        let mut lapsed = retention::old_rows(db, cutoff, ROWS_AT_ONCE).await?;
        // Finding the surplus takes longer than removing it, and a flood makes thousands of rows a second.
        let surplus_at_once = 8 * ROWS_AT_ONCE;
        for &result in CallResult::ALL {
            lapsed.extend(retention::surplus_calls(db, result, calls_kept(result), surplus_at_once).await?);
        }
        lapsed.extend(retention::surplus_refusals(db, REFUSALS_KEPT, surplus_at_once).await?);
        let cutoff = cutoff.max(self.now() - WEBHOOK_MESSAGES_KEPT_FOR);
        lapsed.extend(retention::old_webhook_messages(db, cutoff, ROWS_AT_ONCE).await?);
        for rows in &lapsed {
            transact!(self, |tx| Ok(retention::remove_rows(tx, rows).await?))?;
        }
        Ok(!lapsed.is_empty())
    }
}
