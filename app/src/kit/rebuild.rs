use leptos::prelude::*;

/// Wraps the `show` function of a [`load`](super::load), so that each response gets new DOM elements. Use it when the
/// content has its own state, such as typed text or an open dialog.
pub fn always_rebuild<T: Clone + Send + 'static>(
    show: impl Fn(T) -> AnyView + Copy + Send + Sync + 'static,
) -> impl Fn(T) -> AnyView + Send + Sync {
    move |answer| untracked(Box::new(move || show(answer.clone())))
}

fn untracked(render: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    (move || untrack(&render)).into_any()
}
