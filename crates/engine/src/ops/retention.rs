//! Prunes the history in short transactions, so that intake is barely delayed.

use std::collections::HashSet;
use std::sync::MutexGuard;
use std::time::Instant;

use domain::view::logs::CallResult;
use domain::{EventId, OrganisationId, Period, TaskId, Time};
use store::deadlines::DeadlineRowId;
use store::retention::{self, ExpiredRows};

use crate::{Engine, Result, isolate};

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

/// Where pruning continues.
#[derive(Default)]
pub(crate) struct PruneCursor {
    /// The organisation that had more to remove.
    organisation: OrganisationId,
    /// Its last old event that could not be removed.
    event: EventId,
    /// Its old deadlines that are partly removed. Finding them again would read all their exceptions.
    deadlines: Vec<DeadlineRowId>,
}

impl Engine {
    /// Returns whether it made progress.
    #[crate::boxed]
    pub(crate) async fn prune(&self) -> Result<bool> {
        let (began, catalogue) = (Instant::now(), self.refresh_catalogue().await?);
        let first = self.prune_cursor().organisation;
        let mut parts = vec![self.prune_shared_logs().await];
        for one in Vec::from_iter(catalogue.organisations().filter(|one| one.id() >= first)) {
            if one.id() != first {
                *self.prune_cursor() = PruneCursor { organisation: one.id(), ..Default::default() };
            }
            let (engine, cutoff, before) = (self.within(one.id()), self.now() - one.settings.retention, Instant::now());
            let own = [
                engine.prune_events(cutoff).await,
                engine.prune_deadlines(cutoff).await,
                engine.prune_logs(cutoff).await,
            ];
            parts.push(any_progress(own));
            if parts.last() == Some(&Ok(true)) {
                // Leaves the database free for other work at least half of the time.
                tokio::time::sleep(before.elapsed()).await;
                return Ok(true);
            }
        }
        *self.prune_cursor() = Default::default();
        if parts[0] == Ok(true) {
            tokio::time::sleep(began.elapsed()).await;
        }
        any_progress(parts)
    }

    fn prune_cursor(&self) -> MutexGuard<'_, PruneCursor> {
        self.prune_cursor.lock().expect("no holder panics")
    }

    async fn prune_events(&self, cutoff: Time) -> Result<bool> {
        let after = self.prune_cursor().event;
        let old = retention::old_events(&mut self.store.reader(), cutoff, after, ROWS_AT_ONCE).await?;
        if old.is_empty() {
            self.prune_cursor().event = Default::default();
            return Ok(false);
        }

        let (progress, failed) = isolate!(old, |events| self.remove_some_of(events).await)?;
        let stuck = old.iter().take_while(|event| failed.contains(event)).last();
        if let Some(&event) = stuck {
            tracing::error!(%event, "an old event cannot be removed, and is passed over");
            self.prune_cursor().event = event;
        }
        Ok(progress.contains(&true) || stuck.is_some())
    }

    /// Returns whether it removed anything.
    async fn remove_some_of(&self, events: &[EventId]) -> Result<bool> {
        transact!(self, |tx| {
            let mut tasks = retention::some_tasks(tx, events, ROWS_AT_ONCE).await?;
            store::tasks::lock(tx, &tasks).await?;
            // Somebody may have just resent one of these tasks.
            let queued: HashSet<TaskId> =
                store::queue::of_tasks(tx, &tasks).await?.iter().map(|row| row.id.task).collect();
            tasks.retain(|task| !queued.contains(task));
            retention::remove_tasks(tx, &tasks).await?;
            Ok(retention::remove_events(tx, events).await? + tasks.len() > 0)
        })
    }

    async fn prune_deadlines(&self, cutoff: Time) -> Result<bool> {
        let mut old = std::mem::take(&mut self.prune_cursor().deadlines);
        if old.is_empty() {
            old = retention::old_deadlines(&mut self.store.reader(), cutoff, ROWS_AT_ONCE).await?;
        }
        if old.is_empty() {
            return Ok(false);
        }
        if transact!(self, |tx| Ok(retention::remove_deadlines(tx, &old, cutoff, ROWS_AT_ONCE).await?))? {
            self.prune_cursor().deadlines = old;
        }
        Ok(true)
    }

    async fn prune_logs(&self, cutoff: Time) -> Result<bool> {
        self.remove_rows(retention::old_rows(&mut self.store.reader(), cutoff, ROWS_AT_ONCE).await?).await
    }

    /// The tables whose limits are for the whole install.
    async fn prune_shared_logs(&self) -> Result<bool> {
        let (db, catalogue, mut expired) = (&mut self.store.reader(), self.catalogue(), Vec::new());
        // A larger batch: finding surplus rows is slower than deleting them, and a flood adds thousands a second.
        let surplus_at_once = 8 * ROWS_AT_ONCE;
        for &result in CallResult::ALL {
            expired.extend(retention::surplus_calls(db, result, calls_kept(result), surplus_at_once).await?);
        }
        expired.extend(retention::surplus_refusals(db, REFUSALS_KEPT, surplus_at_once).await?);
        expired.extend(retention::old_actions(db, self.now(), ROWS_AT_ONCE).await?);
        let longest = catalogue.organisations().map(|one| one.settings.retention).max().unwrap_or_default();
        let cutoff = self.now() - longest.min(WEBHOOK_MESSAGES_KEPT_FOR);
        expired.extend(retention::old_webhook_messages(db, cutoff, ROWS_AT_ONCE).await?);
        self.remove_rows(expired).await
    }

    async fn remove_rows(&self, expired: Vec<ExpiredRows>) -> Result<bool> {
        let mut parts = Vec::new();
        for rows in &expired {
            parts.push(transact!(self, |tx| Ok(retention::remove_rows(tx, rows).await.map(|()| true)?)));
        }
        any_progress(parts)
    }
}

/// A failed part does not stop the others. Its error is returned only when no other part made progress.
fn any_progress(parts: impl IntoIterator<Item = Result<bool>>) -> Result<bool> {
    let parts = Vec::from_iter(parts);
    if parts.contains(&Ok(true)) { Ok(true) } else { parts.into_iter().find(Result::is_err).unwrap_or(Ok(false)) }
}
