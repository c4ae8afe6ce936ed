//! One month, in the viewer's time zone.

use domain::Time;
use domain::view::upcoming::{Planned, PlannedThing};
use leptos::web_sys::js_sys::Date;

use super::list_planned;
use crate::prelude::*;
use crate::shared::planned::planned_path;

const IN_A_DAY: usize = 4;

/// `month` counts from January of this year, and `day` from 1. Either may run over.
fn midnight(month: i32, day: i32) -> Date {
    Date::new_with_year_month_day(Date::new_0().get_full_year(), month, day)
}

fn time_of(date: &Date) -> Time {
    Time::from_millis(date.get_time() as i64)
}

/// The midnights of the whole weeks, from Monday, that cover the month, and the one after them.
fn days_of(month: i32) -> Vec<Time> {
    let (before, length) = ((midnight(month, 1).get_day() + 6) % 7, midnight(month + 1, 0).get_date());
    (0..=(before + length).next_multiple_of(7))
        .map(|day| time_of(&midnight(month, day as i32 + 1 - before as i32)))
        .collect()
}

pub fn calendar() -> AnyView {
    let month = RwSignal::new(Date::new_0().get_month() as i32);
    let title = move || worded_time(time_of(&midnight(month.get(), 1)), r#"{"month": "long", "year": "numeric"}"#);
    let fetch = move || {
        let days = days_of(month.get());
        let call = list_planned(Some(Time::from_millis(days[0].millis() - 1)), days.last().copied(), 1_000);
        async move { Ok((days, call.await?)) }
    };
    view! {
        <div class="section">
            <div class="offer">
                <h2 aria-live="polite">{title}</h2>
                <div class="row">
                    <Button text=t!("calendar-previous") on_click=move || *month.write() -= 1 />
                    <Button text=t!("calendar-next") on_click=move || *month.write() += 1 />
                </div>
            </div>
            {load(fetch, grid)}
        </div>
    }
    .into_any()
}

fn grid((days, items): (Vec<Time>, Vec<Planned>)) -> AnyView {
    let now = time_of(&Date::new_0());
    let entry = |Planned { at, title, what, .. }: &Planned| {
        let time = worded_time(*at, r#"{"timeStyle": "short", "hourCycle": "h23"}"#);
        view! { <a href=planned_path(what) data-deadline=matches!(what, PlannedThing::Deadline(..))><span>{time}</span> " " {title.clone()}</a> }
    };
    let day = |bounds: &[Time]| {
        let own = Vec::from_iter(items.iter().filter(|one| (bounds[0]..bounds[1]).contains(&one.at)));
        let (first, rest) = own.split_at(IN_A_DAY.min(own.len()));
        let rest = (!rest.is_empty()).then(|| view! { <details><summary>{t!("calendar-more", #count = rest.len())}</summary>{rest.iter().copied().map(entry).collect_view()}</details> });
        view! {
            <li aria-current=(bounds[0]..bounds[1]).contains(&now).then_some("date") data-empty=own.is_empty()>
                <time>{worded_time(bounds[0], r#"{"weekday": "short", "day": "numeric", "month": "short"}"#)}</time>
                {first.iter().copied().map(entry).collect_view()}
                {rest}
            </li>
        }
    };
    view! { <ol class="calendar" aria-label=t!("learner-calendar")>{days.windows(2).map(day).collect_view()}</ol> }
        .into_any()
}
