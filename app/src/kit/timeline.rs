use domain::Time;
use leptos::prelude::*;

use super::{Tone, local_time};

/// Its children are [`Moment`]s, in order.
#[component]
pub fn Timeline(children: Children) -> AnyView {
    view! { <ol class="timeline">{children()}</ol> }.into_any()
}

#[component]
pub fn Moment(
    at: Time,
    #[prop(into)] title: String,
    #[prop(optional)] tone: Tone,
    #[prop(optional)] children: Option<Children>,
) -> AnyView {
    view! {
        <li data-tone=tone.name()>
            <p class="moment">
                <strong>{title}</strong>
                {local_time(at)}
            </p>
            {children.map(|children| children())}
        </li>
    }
    .into_any()
}
