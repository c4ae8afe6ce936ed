use leptos::prelude::*;

/// For a [`load`](super::load) whose content has state of its own, such as typed text or an open dialog. Each answer
/// is then drawn anew, rather than over the elements of the one before.
pub fn afresh<T: Clone + Send + 'static>(show: fn(T) -> AnyView) -> impl Fn(T) -> AnyView + Send + Sync {
    move |answer| untracked(Box::new(move || show(answer.clone())))
}

fn untracked(draw: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    (move || untrack(&draw)).into_any()
}
