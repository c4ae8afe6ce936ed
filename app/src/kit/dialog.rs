use leptos::prelude::*;

use super::{Button, Icon, Look, Submission};

/// A modal. The browser keeps the focus inside, and closes it on Escape. Its content is made anew
/// at each opening, so a form in it starts clean.
#[component]
pub fn Dialog(open: RwSignal<bool>, #[prop(into)] title: String, children: ChildrenFn) -> AnyView {
    let dialog = NodeRef::<leptos::html::Dialog>::new();
    Effect::new(move || match dialog.get() {
        Some(dialog) if open.get() => _ = dialog.show_modal(),
        Some(dialog) => dialog.close(),
        None => {}
    });
    let name = title.clone();
    view! {
        <dialog node_ref=dialog aria-label=name on:close=move |_| open.set(false)>
            <h2>{title}</h2>
            {move || open.get().then(|| children())}
            // Last, so that the focus starts in the content.
            <button
                type="button"
                class="icon-button close"
                aria-label=t!("kit-close")
                on:click=move |_| open.set(false)
            >
                {Icon::CLOSE.view()}
            </button>
        </dialog>
    }
    .into_any()
}

/// The end of a dialog that asks before it acts: a refusal's place, and the two buttons.
pub fn ending(open: RwSignal<bool>, submission: Submission, text: String, look: Look, act: Callback<()>) -> AnyView {
    view! {
        {submission.note()}
        <div class="row ending">
            <Button text=t!("kit-cancel") on_click=move || open.set(false) />
            <Button text look submission on_click=act />
        </div>
    }
    .into_any()
}
