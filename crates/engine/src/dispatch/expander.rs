//! Turns a broadcast into tasks, a chunk to a transaction. The place reached commits with the chunk, so a
//! crash neither loses nor repeats a recipient.

use domain::id::TaskId;
use store::Json;

use crate::tasks::Audience;
use crate::{Engine, Result, deadlines};

impl Engine {
    /// Answers whether there was anything to do.
    pub(super) async fn expand_chunk(&self) -> Result<bool> {
        if !store::expansions::any_due(&mut self.store.reader(), self.now()).await? {
            return Ok(false);
        }
        self.store.apart(self.clone().expand_next()).await
    }

    async fn expand_next(self) -> Result<bool> {
        self.refresh_catalogue().await?;
        let lanes = transact!(self, |tx| {
            let now = self.now();
            let Some(expansion) = store::expansions::lock_next(tx, now).await? else {
                return Ok(None);
            };
            // Before the event is read, so that a move which cancels it is seen.
            let deadline = expansion.deadline.as_ref().map(|Json((id, _))| *id);
            let deadline = store::deadlines::lock_by_row_ids(tx, deadline.as_slice()).await?.pop();
            let events = self.load_events(tx, [expansion.event].into()).await?;
            let event = &events[&expansion.event];
            let (mut targets, mut next) = match event.row.cancelled {
                true => Default::default(),
                false => {
                    self.next_targets(tx, &expansion.crowd.0, expansion.last_recipient, &expansion.passed_over.0)
                        .await?
                }
            };
            if let Some((deadline, Json((_, tidings)))) = deadline.zip(expansion.deadline) {
                targets = deadlines::concerned(tx, (&deadline, tidings), event, targets, now).await?;
            }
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
                None => drop(store::expansions::finish(tx, &[expansion.event]).await?),
            }
            Ok(Some(lanes))
        })?;
        Ok(lanes.map(|lanes| self.wake.ring(lanes)).is_some())
    }
}
