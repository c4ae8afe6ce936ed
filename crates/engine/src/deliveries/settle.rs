//! The one way in which a queued delivery changes. It keeps the queue, the delivery, its task's status and
//! its fallbacks in step.

use std::collections::{BTreeMap, BTreeSet};

use domain::decide::Earlier;
use domain::history::{DeliveryStatus, Reason, TaskStatus};
use domain::id::TaskId;
use domain::scenario::When;
use domain::{Channel, Time};
use store::Transaction;
use store::deliveries::{AttemptRow, DeliveryState};
use store::inbox::NewItem;
use store::queue::QueueRow;

use crate::wake::Lanes;
use crate::{Engine, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Next {
    End(DeliveryStatus, Option<Reason>),
    Wait(Time, Option<Reason>),
}

#[derive(Default)]
pub(crate) struct Changes {
    states: Vec<DeliveryState>,
    waiting: Vec<QueueRow>,
    pub attempts: Vec<AttemptRow>,
    pub inbox: Vec<NewItem>,
}

impl Changes {
    /// The transaction must have locked `row`.
    pub fn add(&mut self, mut row: QueueRow, next: Next, shortened: bool) {
        let id = row.id;
        let (status, reason) = match next {
            Next::End(status, reason) => (status, reason),
            Next::Wait(until, reason) => {
                row.due_at = until;
                self.waiting.push(row);
                (DeliveryStatus::Queued, reason)
            }
        };
        self.states.push(DeliveryState { id, status, reason, shortened });
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    async fn write(&self, tx: &mut Transaction, lanes: &mut Lanes, now: Time) -> Result<()> {
        let ended: Vec<_> = self.states.iter().filter(|state| state.status.is_final()).map(|state| state.id).collect();
        store::queue::remove(tx, &ended).await?;
        store::queue::put_back(tx, &self.waiting).await?;
        store::deliveries::change(tx, &self.states, now).await?;
        store::deliveries::add_attempts(tx, &self.attempts).await?;
        store::inbox::add(tx, &self.inbox, now).await?;
        self.waiting.iter().filter(|row| row.due_at <= now).for_each(|row| lanes.add(row.id.channel));
        Ok(())
    }
}

type ByTask = BTreeMap<TaskId, Vec<DeliveryState>>;

impl Engine {
    /// Answers the lanes to wake after the commit.
    pub(crate) async fn settle(&self, tx: &mut Transaction, changes: Changes, now: Time) -> Result<Lanes> {
        let tasks: BTreeSet<TaskId> = changes.states.iter().map(|state| state.id.task).collect();
        let tasks = Vec::from_iter(tasks);
        let mut lanes = Lanes::default();
        store::tasks::lock(tx, &tasks).await?;
        changes.write(tx, &mut lanes, now).await?;

        let mut by_task = ByTask::new();
        for state in store::deliveries::states(tx, &tasks).await? {
            by_task.entry(state.id.task).or_default().push(state);
        }
        let fallbacks = self.follow_fallbacks(tx, &by_task, now).await?;
        fallbacks.write(tx, &mut lanes, now).await?;
        for changed in fallbacks.states {
            let states = by_task.entry(changed.id.task).or_default();
            states.retain(|state| state.id != changed.id);
            states.push(changed);
        }
        let status =
            |states: &[DeliveryState]| TaskStatus::of(&states.iter().map(|state| state.status).collect::<Vec<_>>());
        let statuses: Vec<_> = by_task.iter().map(|(task, states)| (*task, status(states))).collect();
        store::tasks::set_statuses(tx, &statuses).await?;
        Ok(lanes)
    }

    /// Releases a fallback once all before it have ended, and drops one that is no longer needed. One that
    /// another transaction holds is passed over: that transaction will come here too.
    async fn follow_fallbacks(&self, tx: &mut Transaction, by_task: &ByTask, now: Time) -> Result<Changes> {
        let may_follow = |states: &[DeliveryState]| {
            let outside =
                |ended: bool| states.iter().any(|s| s.id.channel.is_outside() && s.status.is_final() == ended);
            outside(true) && outside(false)
        };
        let tasks: Vec<TaskId> =
            by_task.iter().filter(|(_, states)| may_follow(states)).map(|(task, _)| *task).collect();
        let events = self.load_events(tx, tasks.iter().map(|task| task.event()).collect()).await?;
        let has_fallback = |task: &TaskId| events[&task.event()].steps().any(|step| step.when == When::Fallback);
        let tasks: Vec<TaskId> = tasks.into_iter().filter(has_fallback).collect();

        let mut changes = Changes::default();
        for row in store::queue::lock_idle_of_tasks(tx, &tasks).await? {
            let (event, states) = (&events[&row.id.task.event()], &by_task[&row.id.task]);
            if event.scenario.step(row.id.channel).is_none_or(|step| step.when != When::Fallback) {
                continue;
            }
            let statuses: Vec<(Channel, DeliveryStatus)> =
                states.iter().map(|state| (state.id.channel, state.status)).collect();
            let awaits_its_turn = event.row.send_at <= now
                && states.iter().any(|state| state.id == row.id && state.reason == Some(Reason::Scheduled));
            match Earlier::of(&event.scenario, row.id.channel, &statuses) {
                Earlier::GotThrough => {
                    changes.add(row, Next::End(DeliveryStatus::Skipped, Some(Reason::NotNeeded)), false)
                }
                Earlier::AllEnded if awaits_its_turn => changes.add(row, Next::Wait(now, None), false),
                Earlier::AllEnded | Earlier::StillTrying => {}
            }
        }
        Ok(changes)
    }

    /// Cancels whatever of these tasks is not in flight.
    pub(crate) async fn cancel_unsent(&self, tx: &mut Transaction, tasks: &[TaskId], now: Time) -> Result<()> {
        let tasks = Vec::from_iter(BTreeSet::from_iter(tasks.iter().copied()));
        let mut changes = Changes::default();
        for row in store::queue::lock_of_tasks(tx, &tasks).await?.into_iter().filter(|row| row.lease_token.is_none()) {
            changes.add(row, Next::End(DeliveryStatus::Cancelled, None), false);
        }
        self.settle(tx, changes, now).await.map(drop)
    }
}
