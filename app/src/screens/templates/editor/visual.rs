//! A Markdown body in the visual editor. The source stays what is stored, and changes only when the text is edited.

use std::time::Duration;

use domain::template::Variable;
use serde_json::{Value, json};

use super::checks;
use super::draft::Draft;
use crate::prelude::*;

const SYNC_EVERY: Duration = Duration::from_millis(100);

staff_fn! {
    #[at = "source-as-document"]
    async fn source_as_document(engine, caller, source: String) -> Option<Value> {
        engine.source_as_document(caller, source).await
    }

    #[at = "document-as-source"]
    async fn document_as_source(engine, caller, document: Value) -> String {
        engine.document_as_source(caller, document).await
    }
}

#[derive(Clone, Copy)]
pub struct Visual {
    /// `Some(None)` for a source that is too intricate.
    document: RwSignal<Option<Option<Value>>>,
    /// An edit that is not yet in the source.
    edit: RwSignal<Option<Value>>,
    call: Submission,
}

impl Visual {
    /// Keeps the document and the source at `pointer` in step.
    pub fn new(draft: Draft, pointer: String) -> Self {
        let visual = Self { document: RwSignal::new(None), edit: RwSignal::new(None), call: Submission::default() };
        let (pointer, known) = (StoredValue::new(pointer), StoredValue::new(None));
        check_before_leaving(move |_| visual.edit.try_get().flatten().map_or(Changes::Safe, |_| Changes::Saving));
        visual.keep_copy(draft, pointer.get_value());
        Loads::here().poll(SYNC_EVERY, move || {
            let source = untrack(|| draft.text(&pointer.read_value()));
            if let Some(edit) = visual.edit.get_untracked() {
                let at = pointer.get_value();
                visual.call.run(document_as_source(edit.clone()), move |source| {
                    draft.source.try_update(|all| all.pointer_mut(&at).map(|stored| *stored = source.clone().into()));
                    known.try_set_value(Some(source));
                    visual.edit.try_update(|latest| latest.take_if(|latest| *latest == edit));
                });
            } else if !draft.shows_source.get_untracked() && known.read_value().as_ref() != Some(&source) {
                visual.call.run(source_as_document(source.clone()), move |document| {
                    known.try_set_value(Some(source));
                    visual.document.try_set(Some(document));
                });
            } else if draft.shows_source.get_untracked() && known.read_value().is_some() {
                known.set_value(None);
                visual.document.set(None);
            }
        });
        visual
    }

    /// Lets an edit survive a reload. It is restored only to the source on which it was made.
    fn keep_copy(self, draft: Draft, pointer: String) {
        let saver = draft.saver();
        let copy = UnsavedCopy::of(&format!("{}#{pointer}", edit_path(&saver.code, saver.number)));
        Effect::new(move |before: Option<()>| {
            let source = untrack(|| draft.text(&pointer));
            let kept: Option<Value> = if before.is_none() { copy.get() } else { None };
            if let Some(kept) = kept.filter(|kept| kept[0] == source) {
                self.document.set(Some(Some(kept[1].clone())));
                self.edit.set(Some(kept[1].clone()));
            }
            copy.set(self.edit.read().as_ref().map(|edit| json!([source, edit])));
        });
    }

    pub fn is_too_intricate(self) -> bool {
        *self.document.read() == Some(None)
    }

    /// The source is shown only once it has the last edit.
    pub fn is_shown(self, draft: Draft) -> bool {
        self.edit.read().is_some() || !(draft.shows_source.get() || self.is_too_intricate())
    }

    pub fn view(self, draft: Draft, pointer: String) -> AnyView {
        let remarks = checks::remarks(draft, &pointer);
        let editor = move |document: Option<Value>| {
            let on_change = move |document: Value| self.edit.set(Some(document));
            let editor = |document| view! { <Editor name="body" label=t!("place-body") editing=Editing::Template document fields=labels(draft) on_change /> };
            document.map(editor).into_any()
        };
        view! {
            <div on:focusin=move |_| draft.last_field.set_value(String::new())>{rebuild_on(move || self.document.get().flatten(), editor)}</div>
            {self.call.note()}
            {remarks}
        }
        .into_any()
    }
}

/// The name and the label of each variable.
pub fn labels(draft: Draft) -> Vec<(String, String)> {
    let declared: Vec<Variable> = serde_json::from_value(draft.get("/variables")).unwrap_or_default();
    let built_in =
        [("recipient.name".to_owned(), t!("editor-learner-name")), ("brand.name".to_owned(), t!("editor-brand-name"))];
    declared
        .iter()
        .map(|variable| (variable.name.clone(), variable.label(&language().into())))
        .chain(built_in)
        .collect()
}

/// `tags` has only tags, such as `{% if url %}{{ url }}{% endif %}`.
pub fn insert(tags: &str) {
    let node = |tag: &str| json!({"type": if tag.starts_with('%') { "condition" } else { "field" }, "attrs": {"name": tag.trim_matches(['%', '}', ' '])}});
    insert_into_editor(&tags.split('{').filter(|tag| !tag.is_empty()).map(node).collect());
}
