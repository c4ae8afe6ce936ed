//! Counts refused events in memory and stores them once a second, so that a flood of bad calls costs few writes.

use std::sync::Mutex;
use std::time::Duration;

use domain::alert::Cause;
use domain::id::Code;
use domain::{Phrase, Problem, ProblemCode};

use super::{QUIET_FOR, Tally, Trouble};
use crate::{Engine, Result};

const STORED_AFTER: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Refusals {
    unstored: Mutex<Tally>,
    storing: tokio::sync::Mutex<()>,
}

impl Engine {
    /// Only what the caller must mend is counted: a cap's refusal is the policy at work.
    pub(crate) fn note_refusal(&self, scenario: &Code, problem: &Problem) {
        if !matches!(problem.code, ProblemCode::ValidationFailed | ProblemCode::IdempotencyKeyReused) {
            return;
        }
        let detail = match problem.faults.iter().min_by_key(|fault| fault.pointer != "/scenario") {
            Some(fault) => {
                Phrase::new("alert-fault").with("pointer", &fault.pointer).nest("fault", fault.detail.clone())
            }
            None => problem.detail.clone(),
        };
        // Callers cannot make causes without end by making up names.
        let scenario = self.catalogue().scenarios.contains_key(scenario).then(|| scenario.clone());
        let mut unstored = self.refusals.unstored.lock().expect("no holder panics");
        if unstored.0.is_empty() {
            let engine = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(STORED_AFTER).await;
                // A failure has been logged, and the next refusal raises the alert again.
                engine.store_refusals().await.ok();
            });
        }
        unstored.add(&Trouble { cause: Cause::EventsRefused { scenario }, detail });
    }

    pub(crate) async fn store_refusals(&self) -> Result<()> {
        let _storing = self.refusals.storing.lock().await;
        let tally = std::mem::take(&mut *self.refusals.unstored.lock().expect("no holder panics"));
        if tally.0.is_empty() {
            return Ok(());
        }
        let now = self.now();
        transact!(self, |tx| self.raise(tx, &tally, now + QUIET_FOR, now).await)
    }
}
