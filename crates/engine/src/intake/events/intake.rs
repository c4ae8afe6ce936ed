//! Lets events that arrive together share one commit.
//!
//! There is no batching delay: the first event starts a commit at once. Events that arrive during it share the next.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use domain::scenario::Priority;
use domain::{EventId, Problem, ProblemCode};
use futures::FutureExt;
use tokio::sync::oneshot;

use super::check::Submission;
use crate::{Engine, Result};

/// Keeps a transaction short, so that an urgent event never waits long for the writer.
const TASKS_IN_A_COMMIT: usize = 500;
/// A queue that is this long or this slow accepts no more events. Urgent events have their own queue.
const LONGEST_QUEUE: usize = 5_000;
const LONGEST_WAIT: Duration = Duration::from_secs(5);

struct Waiter {
    submission: Submission,
    answer: oneshot::Sender<Result<EventId>>,
    since: Instant,
}

/// Which queues can accept more events.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    urgent: bool,
    others: bool,
}

impl Capacity {
    pub fn is_for(self, priority: Priority) -> bool {
        if priority == Priority::Urgent { self.urgent } else { self.others }
    }
}

#[derive(Default)]
pub(crate) struct Intake(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    urgent: VecDeque<Waiter>,
    others: VecDeque<Waiter>,
    committing: bool,
}

impl Intake {
    pub(super) fn capacity(&self) -> Capacity {
        let queue = self.queue();
        let is_slow = queue.others.front().is_some_and(|first| first.since.elapsed() > LONGEST_WAIT);
        Capacity { urgent: queue.urgent.len() < LONGEST_QUEUE, others: queue.others.len() < LONGEST_QUEUE && !is_slow }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().expect("no holder panics")
    }

    /// For when the database is unavailable. Otherwise each group would wait for its own timeout in turn.
    fn refuse_all(&self, problem: &Problem) {
        let Queue { urgent, others, .. } = &mut *self.queue();
        urgent.drain(..).chain(others.drain(..)).for_each(|waiter| _ = waiter.answer.send(Err(problem.clone())));
    }

    /// Queues the event, and returns whether the caller must start the committer.
    fn join(&self, waiter: Waiter) -> bool {
        let mut queue = self.queue();
        match waiter.submission.event.scenario.priority {
            Priority::Urgent => queue.urgent.push_back(waiter),
            Priority::Normal | Priority::Bulk => queue.others.push_back(waiter),
        }
        !std::mem::replace(&mut queue.committing, true)
    }

    /// Returns `None` when the queues are empty, and the committer must then stop.
    fn next_group(&self) -> Option<Vec<Waiter>> {
        let mut queue = self.queue();
        let (mut group, mut tasks) = (Vec::new(), 0);
        while tasks < TASKS_IN_A_COMMIT
            && let Some(waiter) = queue.urgent.pop_front().or_else(|| queue.others.pop_front())
        {
            tasks += waiter.submission.named.len().max(1);
            group.push(waiter);
        }
        queue.committing = !group.is_empty();
        queue.committing.then_some(group)
    }
}

impl Engine {
    pub(crate) async fn submit(&self, submission: Submission) -> Result<EventId> {
        let (answer, answered) = oneshot::channel();
        if self.intake.join(Waiter { submission, answer, since: Instant::now() }) {
            // Runs in its own task, so that one caller disconnecting does not cancel the commit for the others.
            let engine = self.spanning();
            tokio::spawn(async move { engine.store.run_blocking(engine.clone().commit_groups()).await });
        }
        answered.await.unwrap_or_else(|_| Err(Problem::internal()))
    }

    async fn commit_groups(self) {
        while let Some(group) = self.intake.next_group() {
            let (mut submissions, senders): (Vec<_>, Vec<_>) =
                group.into_iter().map(|waiter| (waiter.submission, waiter.answer)).unzip();
            let answers = match self.commit(&mut submissions).await {
                Ok(answers) => answers,
                // One event that cannot be stored must not fail the rest of its group.
                Err(problem) if problem.code == ProblemCode::Internal && submissions.len() > 1 => {
                    let mut answers = Vec::new();
                    for alone in submissions.chunks_mut(1) {
                        answers.extend(self.commit(alone).await.unwrap_or_else(|problem| vec![Err(problem)]));
                    }
                    answers
                }
                Err(problem) => {
                    if problem.code == ProblemCode::Unavailable && !store::Error::is_contention(&problem) {
                        self.intake.refuse_all(&problem);
                    }
                    vec![Err(problem); submissions.len()]
                }
            };
            for (sender, answer) in senders.into_iter().zip(answers) {
                // A caller that has disconnected can retry with the same idempotency key.
                sender.send(answer).ok();
            }
        }
    }

    async fn commit(&self, submissions: &mut [Submission]) -> Result<Vec<Result<EventId>>> {
        // Otherwise a panic would leave the queue without a committer permanently.
        let accepting = std::panic::AssertUnwindSafe(self.accept(submissions)).catch_unwind();
        accepting.await.unwrap_or_else(|_| Err(Problem::internal()))
    }
}
