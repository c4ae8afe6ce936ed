//! Times in the viewer's zone, which only the browser knows.

use domain::Time;
use leptos::prelude::*;
use leptos::web_sys::js_sys::{Date, JSON};

use super::browser;
use crate::words::language;

const FORMAT: &str = r#"{"dateStyle": "medium", "timeStyle": "medium", "hourCycle": "h23"}"#;

/// Reads as UTC, and says so, until the page has hydrated.
pub fn local_time(time: Time) -> AnyView {
    let hydrated = browser::hydrated();
    let text = move || {
        if hydrated.get() {
            let format = JSON::parse(FORMAT).unwrap_or_default();
            date(time).to_locale_string(language().tag(), &format).into()
        } else {
            format!("{} UTC", clock_face(time).replace('T', " "))
        }
    };
    view! {
        <time datetime=time.to_string() title=time.to_string()>
            {text}
        </time>
    }
    .into_any()
}

/// An RFC 3339 time as a `datetime-local` input takes it.
pub fn to_input(text: &str) -> String {
    let Ok(time) = text.parse::<Time>() else { return String::new() };
    let behind_utc = date(time).get_timezone_offset() * 60_000.0;
    clock_face(Time::from_millis(time.millis() - behind_utc as i64))
}

pub fn from_input(text: &str) -> String {
    let millis = Date::parse(text);
    if millis.is_nan() { String::new() } else { Time::from_millis(millis as i64).to_string() }
}

fn date(time: Time) -> Date {
    Date::new(&(time.millis() as f64).into())
}

/// Down to the minute, as `2027-01-15T09:00`.
fn clock_face(time: Time) -> String {
    time.to_string().chars().take(16).collect()
}
