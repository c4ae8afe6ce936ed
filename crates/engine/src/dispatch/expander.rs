//! Turns a broadcast into tasks, a chunk to a transaction. The place reached commits with the chunk, so a
//! crash neither loses nor repeats a recipient.

use std::collections::HashSet;

use domain::id::TaskId;

use crate::tasks::Audience;
use crate::{Engine, Result};

impl Engine {
    /// Answers whether there was anything to do.
    pub(super) async fn expand_chunk(&self) -> Result<bool> {
        if !store::expansions::any_due(&mut self.store.reader(), self.now()).await? {
            return Ok(false);
        }
        self.refresh_catalogue().await?;
        let lanes = transact!(self, |tx| {
            let now = self.now();
            let Some(expansion) = store::expansions::lock_next(tx, now).await? else {
                return Ok(None);
            };
            let events = self.load_events(tx, [expansion.event].into()).await?;
            let event = &events[&expansion.event];
            let named = HashSet::from_iter(expansion.named.0);
            let (mut targets, mut next) = self.next_targets(tx, expansion.last_recipient, &named).await?;
            let room = (TaskId::LAST_NUMBER - event.row.reached) as usize;
            if targets.len() > room {
                tracing::error!(event = %expansion.event, "the event has reached the most recipients that one can");
                targets.truncate(room);
                next = None;
            }

            let reached = targets.len() as u32;
            let audience = Audience { event, first_number: event.row.reached + 1, targets, alone: false };
            let (tallies, lanes) = self.fan_out(tx, &[audience], now).await?;
            store::events::count(tx, expansion.event, reached, tallies[0].duplicates).await?;
            match next {
                Some(last) => store::expansions::advance(tx, expansion.event, last).await?,
                None => store::expansions::finish(tx, expansion.event).await?,
            }
            Ok(Some(lanes))
        })?;
        Ok(lanes.map(|lanes| self.wake.ring(lanes)).is_some())
    }
}
