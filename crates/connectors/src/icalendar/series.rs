//! The occurrences of the events that share one `UID`.

use std::collections::BTreeMap;

use calcard::icalendar::{
    ICalendarComponent, ICalendarFrequency, ICalendarParameterName, ICalendarProperty as Property, ICalendarStatus,
};
use domain::{Period, Time};

use super::times::{Clock, Written, bad_time, rule_of, until_of};
use crate::Result;

/// An occurrence before this is over, in any zone.
const LOOKED_BACK: Period = Period::days(7);

pub struct Occurrence<'a> {
    /// Empty for an event that does not recur.
    pub suffix: String,
    pub at: Time,
    pub event: &'a ICalendarComponent,
    pub is_cancelled: bool,
}

fn is_cancelled(event: &ICalendarComponent) -> bool {
    event.status() == Some(&ICalendarStatus::Cancelled)
}

/// An event that lasts a day or more begins at midnight. A bare date is a due date, as Canvas writes 23:59.
fn time_of(event: &ICalendarComponent, start: Written<'_>, clock: &mut Clock<'_>) -> Result<Time> {
    let own = |property| Written::of(event, &property).map(|time| time.local);
    let lasts = event.has_property(&Property::Duration) || own(Property::Dtend) > own(Property::Dtstart);
    clock.instant(if start.is_date && !lasts { start.at(start.local.date().at(23, 59, 0, 0)) } else { start })
}

/// Events without a `RECURRENCE-ID` give the series. Each of the others replaces one occurrence.
pub fn occurrences<'a>(
    events: &[&'a ICalendarComponent],
    clock: &mut Clock<'_>,
    now: Time,
) -> Result<Vec<Occurrence<'a>>> {
    let start_of = |event: &'a ICalendarComponent| Written::of(event, &Property::Dtstart).ok_or_else(bad_time);
    let (changes, mut firsts): (Vec<&ICalendarComponent>, Vec<_>) =
        events.iter().partition(|event| event.has_property(&Property::RecurrenceId));
    firsts
        .sort_by_key(|event| event.property(&Property::Sequence).and_then(|entry| entry.values.first()?.as_integer()));
    // Each is found by the instant at which the rule puts it.
    let (mut all, first) = (BTreeMap::new(), firsts.pop());
    let series = first.map(start_of).transpose()?;
    if let Some((event, start)) = first.zip(series) {
        let (rule, extra) = (rule_of(event)?, Written::all(event, &Property::Rdate));
        let is_often = |rule: &&calcard::icalendar::ICalendarRecurrenceRule| {
            rule.freq as u8 > ICalendarFrequency::Daily as u8
                || rule.byhour.len().max(rule.byminute.len()).max(rule.bysecond.len()) > 1
        };
        // With only the day in its key, a series that gets another hour has moved, and is not a new one.
        let format = if rule.filter(is_often).is_some() { ":%Y%m%dT%H%M%S" } else { ":%Y%m%d" };
        let until = match rule.and_then(until_of) {
            Some(until) if until.is_date => clock.instant(start.at(until.local.date().at(23, 59, 59, 0)))?,
            Some(until) => clock.instant(until.within(start))?,
            None => Time::NEVER,
        };
        let oldest = jiff::tz::TimeZone::UTC.to_datetime((now - LOOKED_BACK).timestamp());
        let is_single = rule.is_none() && extra.is_empty();
        // The start is the first occurrence, even on a day that the rule does not give.
        let by_rule = clock
            .expand(event, start.local)?
            .into_iter()
            .chain([start.local])
            .filter(|local| is_single || *local > oldest);
        let by_rule = by_rule.map(|local| (start.at(local), format, until));
        for (written, format, until) in
            by_rule.chain(extra.into_iter().map(|one| (one.within(start), ":%Y%m%dT%H%M%S", Time::NEVER)))
        {
            let (instant, at) = (clock.instant(written)?, time_of(event, written, clock)?);
            let suffix = if is_single { String::new() } else { written.local.strftime(format).to_string() };
            if instant <= until {
                all.entry(instant).or_insert((
                    written.local.date(),
                    Occurrence { suffix, at, event, is_cancelled: is_cancelled(event) },
                ));
            }
        }
        for left_out in Written::all(event, &Property::Exdate) {
            let instant = clock.instant(left_out.within(start))?;
            let is_meant = |at: &Time, day| *at == instant || (left_out.is_date && day == left_out.local.date());
            let around = all.range_mut(instant - Period::days(2)..instant + Period::days(2));
            around.filter(|(at, (day, _))| is_meant(at, *day)).for_each(|(_, (_, one))| one.is_cancelled = true);
        }
    }
    for event in changes {
        let original = Written::of(event, &Property::RecurrenceId).ok_or_else(bad_time)?;
        let instant = clock.instant(series.map_or(original, |series| original.within(series)))?;
        let at = time_of(event, start_of(event).unwrap_or(original), clock)?;
        let is_cancelled = is_cancelled(event) || first.is_some_and(is_cancelled);
        if event
            .property(&Property::RecurrenceId)
            .is_some_and(|entry| entry.has_parameter(&ICalendarParameterName::Range))
        {
            for (planned, (_, later)) in all.range_mut(instant..) {
                let at = Time::from_millis(planned.millis() + at.millis() - instant.millis());
                (later.at, later.event, later.is_cancelled) = (at, event, later.is_cancelled || is_cancelled);
            }
        }
        let suffix = all
            .remove(&instant)
            .map_or_else(|| original.local.strftime(":%Y%m%d").to_string(), |(_, planned)| planned.suffix);
        all.insert(instant, (original.local.date(), Occurrence { suffix, at, event, is_cancelled }));
    }
    Ok(all.into_values().map(|(_, occurrence)| occurrence).collect())
}
