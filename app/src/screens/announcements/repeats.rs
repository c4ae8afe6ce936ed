//! When a letter goes out: at once, later, or again and again.

use domain::repeat::Repeat;
use domain::time::Day;
use domain::view::announcement::{AnnouncementRequest, AnnouncementStatus};
use domain::{AnnouncementId, Time};

use super::controls::{Action, Controls};
use crate::prelude::*;

const NOW: &str = "now";
const LATER: &str = "later";
const WEEKLY: &str = "weekly";
const MONTHLY: &str = "monthly";
const LISTED: usize = 12;

fn weekdays() -> Vec<String> {
    labels!["weekday-1", "weekday-2", "weekday-3", "weekday-4", "weekday-5", "weekday-6", "weekday-7"]
}

pub fn fields(start: &AnnouncementRequest, zone: &str) -> AnyView {
    let kind = RwSignal::new(
        match &start.repeat {
            Some(repeat) => {
                if repeat.is_monthly {
                    MONTHLY
                } else {
                    WEEKLY
                }
            }
            None => {
                if start.send_at.is_some() {
                    LATER
                } else {
                    NOW
                }
            }
        }
        .to_owned(),
    );
    let kinds = [
        (NOW, t!("write-now")),
        (LATER, t!("write-later")),
        (WEEKLY, t!("repeat-weekly")),
        (MONTHLY, t!("repeat-monthly")),
    ];
    let choices = kinds.map(|(value, label)| Choice { value: value.into(), label }).into();
    let Repeat { weekdays: ticked, at, from, until, skipped, .. } = start.repeat.clone().unwrap_or_default();
    let days = (1..)
        .zip(weekdays())
        .map(|(day, label): (i8, _)| (Choice { value: day.to_string(), label }, String::new()))
        .collect();
    let text = |day: Option<Day>| day.map(|day| day.to_string()).unwrap_or_default();
    let is_not = move |kinds: &'static [&str]| move || !kinds.contains(&kind.read().as_str());
    let send_at = start.send_at.map(|at| to_input(&at.to_string())).unwrap_or_default();
    let (ticked, at) =
        (ticked.iter().map(ToString::to_string).collect(), at.map(|at| at.to_string()).unwrap_or_default());
    let zone = t!("repeat-zone", zone = zone);
    view! {
        <Radios name="repeat" label=t!("write-when") choices value=kind.get_untracked() on_change=move |chosen: String| kind.set(chosen) />
        <div class="stack" hidden=is_not(&[LATER])>
            <TextField name="send_at" kind="datetime-local" label=t!("write-send-at") hint=t!("write-own-zone") value=send_at />
        </div>
        <div class="stack weekdays" hidden=is_not(&[WEEKLY])>
            <Checkboxes name="repeat/weekdays" label=t!("repeat-weekdays") choices=days ticked />
        </div>
        <div class="stack" hidden=is_not(&[WEEKLY, MONTHLY])>
            <div class="field-pairs">
                <TextField name="repeat/from" kind="date" label=t!("repeat-from") value=text(from) />
                <TextField name="repeat/until" kind="date" label=t!("repeat-until") value=text(until) />
                <TextField name="repeat/at" kind="time" label=t!("repeat-at") hint=zone value=at />
            </div>
            {skipped_fields(skipped.into_iter().collect())}
        </div>
    }
    .into_any()
}

/// There is always one more, empty field.
fn skipped_fields(start: Vec<Day>) -> AnyView {
    let count = RwSignal::new(start.len() + 1);
    let field = move |index: String| {
        let index: usize = index.parse().unwrap_or_default();
        let value = start.get(index).map(ToString::to_string).unwrap_or_default();
        let grow = move |_: String| count.update(|count| *count = (*count).max(index + 2));
        view! { <TextField name="repeat/skipped" kind="date" label=t!("repeat-skipped") value on_input=grow /> }
            .into_any()
    };
    view! { <div class="field-pairs">{each(move || (0..count.get()).map(|index| index.to_string()).collect(), field)}</div> }.into_any()
}

pub fn read(fields: &Fields, request: &mut AnnouncementRequest) {
    let kind = fields.text("repeat");
    // With no time, "later" is in the past, and is refused.
    request.send_at = (kind == LATER).then(|| from_input(&fields.text("send_at")).parse().unwrap_or_default());
    request.repeat = [WEEKLY, MONTHLY].contains(&kind.as_str()).then(|| Repeat {
        is_monthly: kind == MONTHLY,
        weekdays: fields.ticked("repeat/weekdays"),
        at: fields.text("repeat/at").parse().ok(),
        from: fields.text("repeat/from").parse().ok(),
        until: fields.text("repeat/until").parse().ok(),
        skipped: fields.ticked("repeat/skipped").into_iter().collect(),
        ..Repeat::default()
    });
}

pub fn card(
    id: AnnouncementId,
    repeat: &Repeat,
    occurrences: Vec<(Day, Time)>,
    status: AnnouncementStatus,
    controls: Controls,
) -> AnyView {
    let (until, at) = (repeat.until.unwrap_or_default(), repeat.at.unwrap_or_default());
    let days = (1..).zip(weekdays()).filter(|(day, _)| repeat.weekdays.contains(day)).map(|(_, name)| name);
    let rule = match repeat.from.filter(|_| repeat.is_monthly) {
        Some(from) => t!("repeat-rule-monthly", day = from.0.day(), at = at, until = until),
        None => t!("repeat-rule-weekly", days = listed(days), at = at, until = until),
    };
    let (total, may_change) = (occurrences.len(), status == AnnouncementStatus::Repeating && super::may_announce());
    let row = |(day, at): (Day, Time)| {
        let buttons = may_change.then(|| {
            view! { <div class="row"><LinkButton text=t!("repeat-change") href=format!("{WRITE}?copy={id}&day={day}") />{controls.button(Action::Skip(day))}</div> }
        });
        view! { <li>{planned_time(at)}{buttons}</li> }
    };
    let rows =
        move |some: &[(Day, Time)]| view! { <ul class="people">{some.iter().copied().map(row).collect_view()}</ul> };
    let (first, rest) = occurrences.split_at(LISTED.min(total));
    let (first, rest) = (
        rows(first),
        (!rest.is_empty()).then(|| view! { <details><summary>{t!("upcoming-later")}</summary>{rows(rest)}</details> }),
    );
    let exception = |day: &Day| match repeat.changed.get(day) {
        Some(other) => {
            view! { <li><a href=announcement_path(*other)>{t!("repeat-is-changed", day = day)}</a></li> }.into_any()
        }
        None => view! { <li class="muted">{t!("repeat-is-skipped", day = day)}</li> }.into_any(),
    };
    let exceptions = (!repeat.skipped.is_empty()).then(|| {
        let days = repeat.skipped.iter().map(exception).collect_view();
        view! { <Card title=t!("repeat-exceptions")><ul class="people">{days}</ul></Card> }
    });
    view! {
        <Card title=t!("repeat-to-come", #count = total)>
            <p>{rule} " " <span class="muted">{t!("repeat-own-zone")}</span></p>
            {first}
            {rest}
        </Card>
        {exceptions}
    }
    .into_any()
}
