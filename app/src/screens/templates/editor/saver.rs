//! Saves the draft automatically. Unsaved changes are also kept in `sessionStorage`, so they survive a reload.

use std::sync::Arc;
use std::time::Duration;

use domain::wire::template::Version;
use domain::{Code, Problem, ProblemCode};
use futures::lock::Mutex;
use serde_json::{Value, json};

use crate::api::Refusal;
use crate::prelude::*;

/// A draft is saved on the second tick after the last edit. A failed save is retried every six ticks.
const TICK: Duration = Duration::from_millis(500);
const TICKS_TO_SAVE: u32 = 2;
const TICKS_TO_RETRY: u32 = 6;

staff_fn! {
    #[at = "save-draft"]
    async fn save_draft(engine, caller, code: Code, number: u32, revision: u32, source: Value) -> u32 {
        let change = domain::Loose::parse(json!({"revision": revision, "source": source}));
        Ok(engine.save_draft(caller, &code, number, change).await?.summary.revision)
    }
}

/// The saved revision that the current edits are based on.
#[derive(Clone)]
pub struct Base {
    pub revision: u32,
    pub source: Value,
}

impl Base {
    pub fn of(version: &Version) -> Self {
        Self { revision: version.summary.revision, source: json!(version.source) }
    }
}

/// Not owned by any screen, so that a save can finish after the user leaves the editor.
#[derive(Clone)]
pub struct Saver {
    pub code: Code,
    pub number: u32,
    pub source: ArcRwSignal<Value>,
    pub base: ArcRwSignal<Base>,
    /// The error from the last save.
    pub problem: ArcRwSignal<Option<Problem>>,
    copy: UnsavedCopy,
    /// Allows one save at a time, because each save needs the revision that the previous one returned.
    turn: Arc<Mutex<()>>,
}

impl Saver {
    pub fn open(version: &Version) -> Self {
        let (code, number) = (version.summary.template.clone(), version.summary.version);
        let copy = UnsavedCopy::of(&edit_path(&code, number));
        let stored = Base::of(version);
        let (base, source) = left_unsaved(&copy)
            .filter(|(_, source)| *source != stored.source)
            .unwrap_or_else(|| (stored.clone(), stored.source));
        let (source, base) = (ArcRwSignal::new(source), ArcRwSignal::new(base));
        Self { code, number, source, base, problem: ArcRwSignal::default(), copy, turn: Arc::default() }
    }

    pub fn has_unsaved(&self) -> bool {
        *self.source.read() != self.base.read().source
    }

    /// Whether another user has saved, submitted or discarded the draft. Retrying the save cannot succeed then.
    pub fn has_conflict(&self) -> bool {
        self.problem.read().as_ref().is_some_and(is_conflict)
    }

    /// Saves any changes, and returns the revision that contains them.
    pub async fn save(self) -> Result<u32, Refusal> {
        let _turn = self.turn.lock().await;
        let (source, base) = (self.source.get_untracked(), self.base.get_untracked());
        if source == base.source {
            return Ok(base.revision);
        }
        let answer = save_draft(self.code.clone(), self.number, base.revision, source.clone()).await;
        match &answer {
            Ok(revision) => self.begin_from(Base { revision: *revision, source }),
            Err(Refusal(problem)) if self.problem.read_untracked().as_ref() == Some(problem) => {}
            Err(Refusal(problem)) => self.problem.set(Some(problem.clone())),
        }
        answer
    }

    pub fn begin_from(&self, base: Base) {
        self.base.set(base);
        self.problem.set(None);
        self.keep_copy();
    }

    /// Stops treating the edits as unsaved. Use this after they were discarded, or saved to another draft.
    pub fn mark_as_saved(&self) {
        self.begin_from(Base { source: self.source.get_untracked(), ..self.base.get_untracked() });
    }

    /// Saves whenever typing pauses, and when the user leaves the current screen.
    pub fn keep_saving(&self) {
        let ticks = StoredValue::new(0);
        let saver = self.clone();
        Effect::new(move || {
            saver.source.track();
            ticks.set_value(0);
            saver.keep_copy();
            // Clear the error if the user has undone the edits that could not be saved.
            if untrack(|| !saver.has_unsaved() && !saver.has_conflict() && saver.problem.read().is_some()) {
                saver.problem.set(None);
            }
        });
        let saver = self.clone();
        let tick = move || {
            ticks.update_value(|ticks| *ticks += 1);
            if ticks.get_value() % TICKS_TO_RETRY == TICKS_TO_SAVE && saver.turn.try_lock().is_some() {
                saver.save_in_background();
            }
        };
        let ticking = set_interval_with_handle(tick, TICK).ok();
        let saver = self.clone();
        check_before_leaving(move |leaving| {
            Changes::of_draft(saver.has_unsaved(), saver.problem.read().is_some(), leaving)
        });
        let (saver, toasts) = (self.clone(), Toasts::here());
        on_cleanup(move || {
            ticking.iter().for_each(IntervalHandle::clear);
            leptos::task::spawn_local(saver.save_on_leaving(toasts));
        });
    }

    async fn save_on_leaving(self, toasts: Toasts) {
        let (text, href) = (t!("editor-left-unsaved", code = self.code), edit_path(&self.code, self.number));
        if self.save().await.is_err() {
            toasts.keep(text, href);
        }
    }

    fn save_in_background(&self) {
        if untrack(|| self.has_unsaved() && !self.has_conflict()) {
            let saver = self.clone();
            leptos::task::spawn_local(async move { _ = saver.save().await });
        }
    }

    fn keep_copy(&self) {
        let (base, source) = (self.base.read_untracked(), self.source.read_untracked());
        self.copy.set((*source != base.source).then(|| json!([base.revision, base.source, *source])));
    }
}

pub fn is_conflict(problem: &Problem) -> bool {
    matches!(problem.code, ProblemCode::DraftChanged | ProblemCode::Conflict | ProblemCode::NotFound)
}

fn left_unsaved(copy: &UnsavedCopy) -> Option<(Base, Value)> {
    let kept: Value = copy.get()?;
    let base = Base { revision: kept[0].as_u64()?.try_into().ok()?, source: kept[1].clone() };
    Some((base, kept[2].clone()))
}
