//! Saves the letter as a draft, soon after each change.

use std::sync::Arc;
use std::time::Duration;

use domain::view::announcement::AnnouncementRequest;
use domain::view::letter::DraftKey;
use domain::{Code, Problem, ProblemCode};
use futures::lock::Mutex;
use serde_json::json;

use crate::api::Refusal;
use crate::prelude::*;

const PAUSE: Duration = Duration::from_millis(800);
const RETRY_AFTER: Duration = Duration::from_secs(4);

staff_fn! {
    #[at = "save-letter"]
    async fn save_letter(engine, caller, draft: DraftKey, request: AnnouncementRequest) -> u32 {
        engine.save_letter_draft(caller, &draft, &request).await
    }

    #[at = "discard-letter"]
    async fn discard_letter(engine, caller, key: Code) -> () {
        engine.discard_letter_draft(caller, &key).await
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Saved {
    Nothing,
    InPlace,
    /// As a new draft, because another tab had changed this one.
    Separately,
}

/// Not owned by any screen, so that a save can finish after the user leaves Write.
#[derive(Clone)]
pub struct Draft {
    key: ArcRwSignal<DraftKey>,
    /// The letter, while the server lacks its last change.
    pub unsaved: ArcRwSignal<Option<AnnouncementRequest>>,
    /// The URL that opens this letter.
    address: ArcRwSignal<String>,
    /// Locked during each call, so that the calls run in order.
    turn: Arc<Mutex<()>>,
}

impl PartialEq for Draft {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.turn, &other.turn)
    }
}

impl Draft {
    /// It has the changes that were left unsaved at this URL, if there are any.
    pub fn at(address: String) -> Self {
        let (key, unsaved) = UnsavedCopy::of(&address).get().unwrap_or_else(|| (new_key(), None));
        let (key, unsaved, address) = (ArcRwSignal::new(key), ArcRwSignal::new(unsaved), ArcRwSignal::new(address));
        Self { key, unsaved, address, turn: Arc::default() }
    }

    pub fn continue_from(&self, key: Code, revision: u32) {
        self.key.set(DraftKey { key, revision, ..new_key() });
    }

    async fn save(&self) -> Result<Saved, Refusal> {
        let _turn = self.turn.lock().await;
        let Some(request) = self.unsaved.get_untracked() else { return Ok(Saved::Nothing) };
        let mut answer = save_letter(self.key.get_untracked(), request.clone()).await;
        let is_separate = matches!(&answer, Err(Refusal(problem)) if problem.code == ProblemCode::Conflict);
        if is_separate {
            self.key.set(new_key());
            answer = save_letter(self.key.get_untracked(), request.clone()).await;
        }
        let key = self.key.get_untracked().key;
        self.continue_from(key.clone(), answer?);
        self.unsaved.write().take_if(|latest| *latest == request);
        UnsavedCopy::of(&self.address.read_untracked()).set(None);
        self.address.set(Query::of(&[("draft", &key)]).at(WRITE));
        self.keep_copy();
        Ok(if is_separate { Saved::Separately } else { Saved::InPlace })
    }

    /// Makes the call that sends or discards the draft, with the draft's key if it is stored. No save comes after its success.
    async fn end_with<T, F: Future<Output = Result<T, Refusal>>>(
        self,
        call: impl FnOnce(Option<Code>) -> F,
    ) -> Result<T, Refusal> {
        let _turn = self.turn.lock().await;
        let DraftKey { key, revision, .. } = self.key.get_untracked();
        call((revision > 0).then_some(key)).await.inspect(|_| self.set_unsaved(None))
    }

    async fn save_on_leaving(self, toasts: Toasts) {
        if self.save().await.is_err() {
            toasts.keep(t!("write-left-unsaved"), self.address.get_untracked());
        }
    }

    fn set_unsaved(&self, request: Option<AnnouncementRequest>) {
        self.unsaved.set(request);
        self.keep_copy();
    }

    fn keep_copy(&self) {
        let changes =
            self.unsaved.read_untracked().as_ref().map(|request| json!([*self.key.read_untracked(), request]));
        UnsavedCopy::of(&self.address.read_untracked()).set(changes);
    }
}

fn new_key() -> DraftKey {
    DraftKey { key: browser::random_key(), tab: browser::random_key(), revision: 0 }
}

#[derive(Clone, Copy)]
pub struct Saver {
    draft: StoredValue<Draft>,
    /// The cause, if the last save failed.
    failure: RwSignal<Option<String>>,
    /// Whether the last save made a separate draft.
    is_separate: RwSignal<bool>,
    /// Called with the new URL when it is first stored under a key.
    on_stored: StoredValue<Callback<String>>,
}

impl Saver {
    pub fn new(draft: Draft, on_stored: Callback<String>) -> Self {
        let (unsaved, failure, toasts) = (draft.unsaved.clone(), RwSignal::new(None), Toasts::here());
        let (is_separate, on_stored) = (RwSignal::new(false), StoredValue::new(on_stored));
        let saver = Self { draft: StoredValue::new(draft.clone()), failure, is_separate, on_stored };
        check_before_leaving(move |leaving| {
            Changes::of_draft(unsaved.read().is_some(), failure.try_get().flatten().is_some(), leaving)
        });
        on_cleanup(move || leptos::task::spawn_local(draft.save_on_leaving(toasts)));
        // The letter may have been opened with unsaved changes.
        saver.save_after(Duration::ZERO);
        saver
    }

    pub fn note_change(self, request: AnnouncementRequest) {
        self.draft.read_value().set_unsaved(Some(request));
        self.save_after(PAUSE);
    }

    fn save_after(self, pause: Duration) {
        let save = move || {
            if let Some(draft) = self.draft.try_get_value() {
                leptos::task::spawn_local(async move { _ = self.save(&draft).await });
            }
        };
        set_timeout(save, pause);
    }

    /// Saves the draft and shows the outcome.
    async fn save(self, draft: &Draft) -> Result<Saved, Refusal> {
        let before = draft.address.get_untracked();
        let answer = draft.save().await.inspect_err(|_| self.save_after(RETRY_AFTER));
        self.failure.try_set(answer.as_ref().err().map(|Refusal(problem)| say(&problem.detail)));
        let saved = answer?;
        if saved == Saved::Nothing {
            return Ok(saved);
        }
        self.is_separate.try_set(saved == Saved::Separately);
        let address = draft.address.get_untracked();
        if let Some(on_stored) = self.on_stored.try_get_value().filter(|_| address != before) {
            on_stored.run(address);
        }
        Ok(saved)
    }

    /// Saves before it calls `send`, because the server sends a stored draft only once, even after a reload.
    pub fn send_with<T, F: Future<Output = Result<T, Refusal>>>(
        self,
        request: AnnouncementRequest,
        send: impl FnOnce(Option<Code>) -> F,
    ) -> impl Future<Output = Result<T, Refusal>> {
        let draft = self.draft.get_value();
        async move {
            if draft.key.read_untracked().revision == 0 {
                draft.set_unsaved(Some(request));
            }
            match self.save(&draft).await? {
                Saved::Separately => Err(Refusal(Problem::changed_meanwhile())),
                Saved::Nothing | Saved::InPlace => draft.end_with(send).await,
            }
        }
    }

    pub fn controls(self) -> AnyView {
        let (navigate, Draft { key, unsaved, .. }) = (use_navigate(), self.draft.get_value());
        let has_unsaved = Memo::new(move |_| unsaved.read().is_some());
        let is_begun = Memo::new(move |_| has_unsaved.get() || key.read().revision > 0);
        let status = move || {
            let (tone, text) = match (has_unsaved.get(), self.failure.get()) {
                (true, Some(cause)) => (Tone::Bad, t!("write-not-saved", cause = cause)),
                (true, None) => (Tone::Neutral, t!("write-saving")),
                _ if self.is_separate.get() => (Tone::Warning, t!("write-saved-apart")),
                _ => (Tone::Good, t!("write-saved")),
            };
            is_begun.get().then(|| view! { <span class="saving" data-tone=tone.name()>{text}</span> })
        };
        let discard = Confirm {
            button: t!("write-discard"),
            question: t!("write-discard-question"),
            consequence: t!("write-discard-consequence"),
        };
        let remove =
            move || self.draft.get_value().end_with(|key| discard_letter(key.unwrap_or_else(browser::random_key)));
        let discard = discard.then(remove, move || navigate(HOME, Default::default()));
        view! { <span role="status">{status}</span> <span hidden=move || !is_begun.get()>{discard}</span> }.into_any()
    }
}
