//! Lets events that arrive together share one commit.
//!
//! Nobody waits for company: the first event starts a commit at once, and those that arrive meanwhile go in
//! the next.

use std::collections::VecDeque;
use std::sync::Mutex;

use domain::id::EventId;
use domain::scenario::Priority;
use domain::{Problem, ProblemCode};
use futures::FutureExt;
use tokio::sync::oneshot;

use super::check::Submission;
use crate::{Engine, Result};

/// Keeps a transaction short, so that an urgent event never waits long for the writer.
const TASKS_IN_A_COMMIT: usize = 500;

type Waiter = (Submission, oneshot::Sender<Result<EventId>>);

#[derive(Default)]
pub(crate) struct Intake(Mutex<Line>);

#[derive(Default)]
struct Line {
    urgent: VecDeque<Waiter>,
    others: VecDeque<Waiter>,
    committing: bool,
}

impl Intake {
    /// Answers whether the caller must start the committer.
    fn join(&self, waiter: Waiter) -> bool {
        let mut line = self.0.lock().expect("no holder panics");
        match waiter.0.event.scenario.priority {
            Priority::Urgent => line.urgent.push_back(waiter),
            Priority::Normal | Priority::Bulk => line.others.push_back(waiter),
        }
        !std::mem::replace(&mut line.committing, true)
    }

    /// `None` ends the committer.
    fn next_group(&self) -> Option<Vec<Waiter>> {
        let mut line = self.0.lock().expect("no holder panics");
        let (mut group, mut tasks) = (Vec::new(), 0);
        while tasks < TASKS_IN_A_COMMIT
            && let Some(waiter) = line.urgent.pop_front().or_else(|| line.others.pop_front())
        {
            tasks += waiter.0.named.len().max(1);
            group.push(waiter);
        }
        line.committing = !group.is_empty();
        line.committing.then_some(group)
    }
}

impl Engine {
    pub(super) async fn submit(&self, submission: Submission) -> Result<EventId> {
        let (answer, answered) = oneshot::channel();
        if self.intake.join((submission, answer)) {
            // In a task of its own, so that one caller hanging up does not abandon the others.
            tokio::spawn(self.clone().commit_groups());
        }
        answered.await.unwrap_or_else(|_| Err(Problem::internal()))
    }

    async fn commit_groups(self) {
        while let Some(group) = self.intake.next_group() {
            let (mut submissions, senders): (Vec<_>, Vec<_>) = group.into_iter().unzip();
            let answers = match self.commit(&mut submissions).await {
                Ok(answers) => answers,
                // One event that cannot be stored must not take its neighbours with it.
                Err(problem) if problem.code == ProblemCode::Internal && submissions.len() > 1 => {
                    let mut answers = Vec::new();
                    for alone in submissions.chunks_mut(1) {
                        answers.extend(self.commit(alone).await.unwrap_or_else(|problem| vec![Err(problem)]));
                    }
                    answers
                }
                Err(problem) => vec![Err(problem); submissions.len()],
            };
            for (sender, answer) in senders.into_iter().zip(answers) {
                // A caller who has hung up can ask again with the same key.
                sender.send(answer).ok();
            }
        }
    }

    async fn commit(&self, submissions: &mut [Submission]) -> Result<Vec<Result<EventId>>> {
        // A panic would otherwise leave the line with no committer, for good.
        let accepting = std::panic::AssertUnwindSafe(self.accept(submissions)).catch_unwind();
        accepting.await.unwrap_or_else(|_| Err(Problem::internal()))
    }
}
