//! Reads a date and a time as people type them in a timetable.

use domain::text::clean;
use domain::time::{TimeOfDay, TimeOrDate};
use domain::{Phrase, Time};
use jiff::civil::Date;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A date must begin with its year or name its month, since `03/04/2027` is two different days. A range of times gives its start.
pub(super) fn read_time(date: &str, time: &str, zone: &jiff::tz::TimeZone) -> Result<Time, Phrase> {
    let text = clean(&format!("{date} {time}")).to_lowercase();
    let unclear = || Phrase::new("timetable-bad-time").with("value", text.trim());
    let mut numbers = Vec::from_iter(text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()));
    let is_named = |month: &usize| {
        text.split(|c: char| !c.is_alphabetic()).any(|word| word.len() > 2 && MONTHS[month - 1].starts_with(word))
    };
    let named = (1..=12).find(is_named).map(|month| month.to_string());
    if let (Some(month), [first, second, ..]) = (&named, &numbers[..]) {
        let (year, day) = if first.len() == 4 { (*first, *second) } else { (*second, *first) };
        numbers.splice(..2, [year, month, day]);
    }
    let [year, month, day, clock @ ..] = &numbers[..] else { return Err(unclear()) };
    let date =
        || Date::new(year.parse().ok().filter(|year| *year > 1999)?, month.parse().ok()?, day.parse().ok()?).ok();
    let date = date().ok_or_else(unclear)?;
    if clock.is_empty() && time.is_empty() {
        return Ok(TimeOrDate::Date(date).in_zone(zone));
    }
    let TimeOfDay(mut time) = format!("{}:{}", clock.first().ok_or_else(unclear)?, clock.get(1).unwrap_or(&"0"))
        .parse()
        .map_err(|_| unclear())?;
    let says = |words: [&str; 3]| words.iter().any(|word| text.contains(word));
    match (says(["am", "a.m", "上午"]), says(["pm", "p.m", "下午"]) || text.contains('晚')) {
        // In "11:00-1:00 pm" the start is in the morning.
        (_, true) if clock.len() > 3 && !text.contains('午') => return Err(unclear()),
        (false, true) if time.hour() < 12 => time += jiff::SignedDuration::from_hours(12),
        (true, _) if time.hour() == 12 => return Err(unclear()),
        _ => {}
    }
    zone.to_timestamp(date.to_datetime(time)).map(Time::from).map_err(|_| unclear())
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_are_read_as_people_type_them_or_refused() {
        for (date, time, read) in [
            ("2027-01-15", "09:00-11:00", "01-15T09:00"),
            ("2027/1/15 14:30", "", "01-15T14:30"),
            ("2027年1月15日", "下午2：30", "01-15T14:30"),
            ("2027-01-15", "2 PM", "01-15T14:00"),
            ("2027-01-15", "", "01-15T23:59"),
            ("Friday, 15 Jan 2027", "9:00", "01-15T09:00"),
            ("March 4th, 2027", "", "03-04T23:59"),
            ("15 Jan", "09:00", ""),
            ("03/04/2027", "09:00", ""),
            ("2027-01-15", "11:00-1:00 pm", ""),
            ("2027-01-15", "morning", ""),
        ] {
            let at = super::read_time(date, time, &jiff::tz::TimeZone::UTC).map(|at| at.to_string()[5..16].to_owned());
            assert_eq!(at.unwrap_or_default(), read, "{date} {time}");
        }
    }
}
