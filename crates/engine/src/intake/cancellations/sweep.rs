//! Cancels the unsent deliveries of many tasks, frees their unique keys, and counts the tasks by final status.

use std::collections::BTreeSet;
use std::time::Duration;

use domain::history::{Reason, TaskStatus};
use domain::wire::event::Cancelled;
use domain::{EventId, TaskId};
use store::Transaction;
use store::events::EventRow;

use crate::delivery::cancel_unsent;
use crate::people::RECIPIENTS_IN_A_CHUNK;
use crate::{Engine, Result};

/// A claim that gets no concurrency slot is released within this many polls, and is then cancelled too.
const IN_FLIGHT_POLLS: u32 = 10;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct Sweep<'a> {
    engine: &'a Engine,
    pub withdraws: bool,
    /// How many of the tasks were already cancelled by an earlier call.
    pub cancelled_before: u64,
    counts: Cancelled,
    /// Tasks that are being sent. They are counted at the end, when most of the sends have finished.
    in_flight: BTreeSet<TaskId>,
}

impl<'a> Sweep<'a> {
    pub fn new(engine: &'a Engine, withdraws: bool) -> Self {
        Self { engine, withdraws, cancelled_before: 0, counts: Cancelled::default(), in_flight: BTreeSet::new() }
    }

    /// The events must already be stopped, so that they get no new tasks.
    pub async fn events(&mut self, events: &[EventId]) -> Result<()> {
        let db = &mut self.engine.store.reader();
        for events in events.chunks(RECIPIENTS_IN_A_CHUNK) {
            let (mut ranges, mut size) = (Vec::new(), 0);
            for event in store::events::find(db, events).await? {
                if event.reached as usize >= RECIPIENTS_IN_A_CHUNK {
                    self.large_event(&event).await?;
                    continue;
                }
                ranges.push(event.id.tasks().into_inner());
                size += event.reached as usize;
                if size >= RECIPIENTS_IN_A_CHUNK {
                    self.tasks(&store::tasks::within(db, &ranges).await?).await?;
                    (ranges, size) = Default::default();
                }
            }
            self.tasks(&store::tasks::within(db, &ranges).await?).await?;
        }
        Ok(())
    }

    /// A task that has succeeded is read only to withdraw its inbox item.
    async fn large_event(&mut self, event: &EventRow) -> Result<()> {
        let (db, mut unread) = (&mut self.engine.store.reader(), u64::from(event.reached - event.duplicates));
        let (mut after, last) = event.id.tasks().into_inner();
        loop {
            let tasks = store::tasks::page(db, (after, last), self.withdraws, RECIPIENTS_IN_A_CHUNK).await?;
            let Some(&latest) = tasks.last() else { break };
            self.tasks(&tasks).await?;
            (after, unread) = (latest, unread.saturating_sub(tasks.len() as u64));
        }
        self.counts.already_sent += if self.withdraws { 0 } else { unread };
        Ok(())
    }

    pub async fn tasks(&mut self, tasks: &[TaskId]) -> Result<()> {
        for chunk in tasks.chunks(RECIPIENTS_IN_A_CHUNK) {
            let (in_flight, counts) = transact!(self.engine, |tx| {
                let uncancellable =
                    cancel_unsent(&self.engine.vault, &self.engine.catalogue(), tx, chunk, self.engine.now()).await?;
                let in_flight: BTreeSet<TaskId> = uncancellable.into_iter().map(|id| id.task).collect();
                if self.withdraws {
                    store::inbox::withdraw(tx, chunk, Reason::Withdrawn).await?;
                }
                let settled: Vec<TaskId> = chunk.iter().copied().filter(|id| !in_flight.contains(id)).collect();
                Ok((in_flight, free_and_count(tx, &settled).await?))
            })?;
            self.in_flight.extend(in_flight);
            self.add(counts);
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Cancelled> {
        let (tasks, db) = (Vec::from_iter(self.in_flight.iter().copied()), &mut self.engine.store.reader());
        if !tasks.is_empty() {
            for _ in 0..IN_FLIGHT_POLLS {
                if store::queue::of_tasks(db, &tasks).await?.iter().all(|row| row.lease_token.is_none()) {
                    break;
                }
                tokio::time::sleep(POLL_INTERVAL).await;
            }
            let counts = transact!(self.engine, |tx| free_and_count(tx, &tasks).await)?;
            self.add(counts);
        }
        Ok(Cancelled { cancelled: self.counts.cancelled.saturating_sub(self.cancelled_before), ..self.counts })
    }

    fn add(&mut self, more: Cancelled) {
        self.counts.cancelled += more.cancelled;
        self.counts.already_sent += more.already_sent;
    }
}

async fn free_and_count(tx: &mut Transaction, tasks: &[TaskId]) -> Result<Cancelled> {
    store::tasks::lock(tx, tasks).await?;
    store::cancellations::free_keys(tx, tasks).await?;
    let cancelled =
        store::tasks::find(tx, tasks).await?.iter().filter(|row| row.status == TaskStatus::Cancelled).count();
    let already_sent = store::cancellations::possibly_sent(tx, tasks).await?.len();
    Ok(Cancelled { cancelled: cancelled as u64, already_sent: already_sent as u64 })
}
