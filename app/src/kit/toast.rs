use std::time::Duration;

use leptos::prelude::*;

const SHOWN_FOR: Duration = Duration::from_secs(4);

/// Brief word that something worked. A problem belongs in a note, which stays.
#[derive(Clone, Copy, Default)]
pub struct Toasts(RwSignal<Vec<String>>);

impl Toasts {
    pub fn here() -> Self {
        expect_context()
    }

    pub fn show(self, text: String) {
        self.0.write().push(text);
        set_timeout(move || _ = self.0.write().remove(0), SHOWN_FOR);
    }
}

#[component]
pub fn Toaster() -> AnyView {
    let Toasts(texts) = Toasts::here();
    let toasts = move || texts.get().into_iter().map(|text| view! { <p>{text}</p> }).collect_view();
    view! {
        <div class="toasts" role="status">
            {toasts}
        </div>
    }
    .into_any()
}
