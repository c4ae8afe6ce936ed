//! Times in the viewer's zone, which only the browser knows.

use domain::Time;
use leptos::prelude::*;
use leptos::web_sys::js_sys::{Date, JSON};

use super::browser;
use crate::words::language;

const FORMAT: &str = r#"{"dateStyle": "medium", "timeStyle": "medium", "hourCycle": "h23"}"#;

/// Shows the time in UTC, marked as such, until the page has hydrated.
pub fn local_time(time: Time) -> AnyView {
    in_format(time, FORMAT)
}

fn in_format(time: Time, format: &'static str) -> AnyView {
    let hydrated = browser::hydrated();
    let text = move || {
        if hydrated.get() { worded_time(time, format) } else { format!("{} UTC", to_minute(time).replace('T', " ")) }
    };
    view! {
        <time datetime=time.to_string() title=time.to_string()>
            {text}
        </time>
    }
    .into_any()
}

/// Converts an RFC 3339 time to the value of a `datetime-local` input.
pub fn to_input(text: &str) -> String {
    let Ok(time) = text.parse::<Time>() else { return String::new() };
    let behind_utc = date(time).get_timezone_offset() * 60_000.0;
    to_minute(Time::from_millis(time.millis() - behind_utc as i64))
}

pub fn from_input(text: &str) -> String {
    let millis = Date::parse(text);
    if millis.is_nan() { String::new() } else { Time::from_millis(millis as i64).to_string() }
}

fn date(time: Time) -> Date {
    Date::new(&(time.millis() as f64).into())
}

/// Formats a time without seconds or zone, such as `2027-01-15T09:00`.
fn to_minute(time: Time) -> String {
    time.to_string().chars().take(16).collect()
}

/// For a date that people plan by: with its weekday, and without seconds.
pub fn planned_time(time: Time) -> AnyView {
    const FORMAT: &str = r#"{"weekday": "short", "day": "numeric", "month": "short", "year": "numeric",
        "hour": "2-digit", "minute": "2-digit", "hourCycle": "h23"}"#;
    in_format(time, FORMAT)
}

/// `format` has the options of `Intl.DateTimeFormat`. Only for the browser.
pub fn worded_time(time: Time, format: &str) -> String {
    date(time).to_locale_string(language().tag(), &JSON::parse(format).unwrap_or_default()).into()
}
