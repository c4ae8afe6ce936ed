//! Saves the letter as a draft, soon after each change.

use std::sync::Arc;
use std::time::Duration;

use domain::view::announcement::AnnouncementRequest;
use domain::view::letter::DraftKey;
use domain::{Code, ProblemCode};
use futures::lock::Mutex;
use leptos_router::hooks::use_navigate;

use super::Current;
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

#[derive(Clone, Copy)]
pub struct Saver {
    /// Locked during each call, so that they never overtake each other.
    draft: StoredValue<Arc<Mutex<DraftKey>>>,
    current: Current,
    /// The number of changes so far, and how many of them are saved.
    changes: RwSignal<(u32, u32)>,
    trouble: RwSignal<Option<String>>,
    /// Called when it is first stored under a key.
    on_stored: Callback<Code>,
}

impl Saver {
    pub fn new(key: Option<Code>, revision: u32, current: Current, on_stored: Callback<Code>) -> Self {
        let draft = DraftKey { key: key.unwrap_or_else(browser::random_key), tab: browser::random_key(), revision };
        let (changes, trouble) = (RwSignal::new((revision, revision)), RwSignal::new(None));
        let has_unsaved = move |_| changes.try_get().is_some_and(|(made, saved)| made != saved);
        wait_before_leaving(has_unsaved);
        ask_before_leaving(has_unsaved);
        Self { draft: StoredValue::new(Arc::new(Mutex::new(draft))), current, changes, trouble, on_stored }
    }

    pub fn note_change(self) {
        self.changes.write().0 += 1;
        self.save_after(PAUSE);
    }

    fn save_after(self, pause: Duration) {
        set_timeout(move || leptos::task::spawn_local(async move { _ = self.save().await }), pause);
    }

    async fn save(self) -> Option<()> {
        let draft = self.draft.try_get_value()?;
        let mut draft = draft.lock().await;
        let (made, _) = self.changes.try_get_untracked().filter(|(made, saved)| made != saved)?;
        match save_letter(draft.clone(), self.current.try_get_untracked()?.0).await {
            Ok(revision) => {
                self.changes.try_update(|changes| changes.1 = made)?;
                if std::mem::replace(&mut draft.revision, revision) == 0 {
                    self.on_stored.try_run(draft.key.clone());
                } else {
                    self.trouble.set(None);
                }
            }
            // Neither tab's words are lost.
            Err(Refusal(problem)) if problem.code == ProblemCode::Conflict => {
                (draft.key, draft.revision) = (browser::random_key(), 0);
                self.trouble.try_set(Some(t!("write-saved-apart")));
                self.save_after(Duration::ZERO);
            }
            Err(Refusal(problem)) => {
                self.trouble.try_set(Some(say(&problem.detail)));
                self.save_after(RETRY_AFTER);
            }
        }
        Some(())
    }

    /// Makes the call that ends the draft, with the draft's key if it is stored. No save comes after its success.
    pub async fn end_with<T, F: Future<Output = Result<T, Refusal>>>(
        self,
        call: impl FnOnce(Option<Code>) -> F,
    ) -> Result<T, Refusal> {
        let draft = self.draft.try_get_value().unwrap_or_default();
        let draft = draft.lock().await;
        let answer = call((draft.revision > 0).then(|| draft.key.clone())).await?;
        self.changes.try_update(|changes| changes.1 = changes.0);
        Ok(answer)
    }

    pub fn controls(self) -> AnyView {
        let (navigate, is_begun) = (use_navigate(), Memo::new(move |_| self.changes.read().0 > 0));
        let status = move || {
            let (made, saved) = self.changes.get();
            let (tone, text) = match self.trouble.get() {
                Some(trouble) if made != saved => (Tone::Bad, t!("write-not-saved", cause = trouble)),
                Some(trouble) if trouble == t!("write-saved-apart") => (Tone::Warning, trouble),
                _ if made != saved => (Tone::Neutral, t!("write-saving")),
                _ => (Tone::Good, t!("write-saved")),
            };
            is_begun.get().then(|| view! { <span class="saving" data-tone=tone.name()>{text}</span> })
        };
        let discard = Confirm {
            button: t!("write-discard"),
            question: t!("write-discard-question"),
            consequence: t!("write-discard-consequence"),
        };
        let remove = move || self.end_with(|key| discard_letter(key.unwrap_or_else(browser::random_key)));
        let discard = discard.then(remove, move || navigate(HOME, Default::default()));
        view! { <span role="status">{status}</span> <span hidden=move || !is_begun.get()>{discard}</span> }.into_any()
    }
}
