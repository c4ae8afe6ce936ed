//! The channels in order, each with its condition.

use domain::scenario::When;
use serde_json::{Value, json};

use super::controls::icon_button;
use super::draft::Draft;
use crate::prelude::*;

const UP: Icon = Icon("m4 10 4-4 4 4");

pub fn channels(draft: Draft) -> AnyView {
    let unused = Memo::new(move |_| {
        let scenario = draft.scenario();
        organisation().channels.into_iter().find(|channel| scenario.step(*channel).is_none())
    });
    let add = move || {
        let step = unused.get_untracked().map(|channel| json!({"channel": channel, "when": "always", "after": null}));
        draft.edit("channels", |steps| steps.extend(step));
    };
    view! {
        <fieldset>
            <legend>{t!("scenario-channels")}</legend>
            {draft.rows("channels", step)}
            <div hidden=move || unused.read().is_none()>
                <Button text=t!("scenario-add-channel") on_click=add />
            </div>
        </fieldset>
    }
    .into_any()
}

fn step(draft: Draft, index: usize) -> AnyView {
    let (at, number) = (move |field: &str| format!("channels/{index}/{field}"), index + 1);
    let when = Memo::new(move |_| draft.text(&at("when")));
    let change_when = move |when: String| {
        draft.set(&at("after"), if when == When::Unread.as_str() { "30m".into() } else { Value::Null });
        draft.set(&at("when"), when.into());
    };
    let wait = move || {
        let label = match when.read().parse().ok()? {
            When::Always => return None,
            When::Fallback => t!("scenario-wait-fallback"),
            When::Unread => t!("scenario-wait-unread"),
        };
        Some(untrack(|| draft.period(&at("after"), label, false)))
    };
    let raise = Callback::new(move |()| draft.edit("channels", |steps| steps.swap(index - 1, index)));
    let raiser = (index > 0).then(|| icon_button(UP, t!("scenario-raise-channel", #number = number), raise));
    let channel = draft.select(&at("channel"), t!("console-channel"), choices(&organisation().channels));
    // The step is kept, for when the channel gets a provider.
    let is_unused = move || draft.text(&at("channel")).parse().is_ok_and(|channel| !is_in_use(channel));
    view! {
        <div class="policy-row step" hidden=is_unused role="group" aria-label=t!("scenario-channel-number", #number = number)>
            {channel}
            <Select
                name=at("when")
                label=t!("scenario-when")
                choices=choices(When::ALL)
                value=when
                on_change=change_when
            />
            <div>{wait}</div>
            <div class="row-actions">
                {raiser}
                <span hidden=move || draft.count("channels") == 1>
                    {draft.remover("channels", index, t!("scenario-remove-channel", #number = number))}
                </span>
            </div>
        </div>
    }
    .into_any()
}
