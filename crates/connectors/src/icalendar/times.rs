//! A calendar's times, zones and recurrence rules.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use calcard::common::PartialDateTime;
use calcard::common::timezone::Tz;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry, ICalendarPeriod,
    ICalendarProperty as Property, ICalendarRecurrenceRule, ICalendarValue as Value,
};
use domain::{Period, Phrase, Time};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use crate::{Failure, Request, Result};

/// Occurrences are made this far ahead.
pub const HORIZON: Period = Period::days(366);
/// From its first to the horizon. That is one a day for more than 50 years.
const MOST_OCCURRENCES: usize = 20_000;
/// A rule that matches no day is searched for a long time, and gives nothing that could be counted.
const LONGEST_EXPANSION: Duration = Duration::from_secs(20);

/// A date or a time as the feed wrote it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub local: DateTime,
    pub is_date: bool,
    offset: Option<Offset>,
    zone: Option<&'a str>,
}

impl<'a> Written<'a> {
    fn new(value: &PartialDateTime, zone: Option<&'a str>) -> Option<Self> {
        let part = |number: Option<u8>| i8::try_from(number.unwrap_or_default()).ok();
        let (year, second) = (i16::try_from(value.year?).ok()?, part(value.second)?.min(59));
        let local = DateTime::new(
            year,
            part(value.month)?,
            part(value.day)?,
            part(value.hour)?,
            part(value.minute)?,
            second,
            0,
        )
        .ok()?;
        Some(Self { local, is_date: value.hour.is_none(), offset: offset_of(value), zone })
    }

    /// Every value of a property that may be repeated.
    pub fn all(event: &'a ICalendarComponent, property: &Property) -> Vec<Self> {
        let entries = event.entries.iter().filter(|entry| entry.name == *property);
        let values = entries.flat_map(|entry| entry.values.iter().map(|value| (value, entry.tz_id())));
        let read = |(value, zone): (&Value, _)| match value {
            Value::PartialDateTime(time) => Self::new(time, zone),
            Value::Period(ICalendarPeriod::Range { start, .. } | ICalendarPeriod::Duration { start, .. }) => {
                Self::new(start, zone)
            }
            _ => None,
        };
        values.filter_map(read).collect()
    }

    pub fn of(event: &'a ICalendarComponent, property: &Property) -> Option<Self> {
        Self::all(event, property).first().copied()
    }

    /// Another time in the same zone.
    pub fn at(self, local: DateTime) -> Self {
        Self { local, ..self }
    }

    /// A time that names no zone has that of the series.
    pub fn within(self, series: Self) -> Self {
        if self.offset.is_none() && self.zone.is_none() {
            Self { offset: series.offset, zone: series.zone, ..self }
        } else {
            self
        }
    }
}

fn offset_of(value: &PartialDateTime) -> Option<Offset> {
    let seconds = i32::from(value.tz_hour?) * 3_600 + i32::from(value.tz_minute.unwrap_or_default()) * 60;
    Offset::from_seconds(if value.tz_minus { -seconds } else { seconds }).ok()
}

enum Zone {
    Named(TimeZone),
    /// The offset from each local time on, as the feed describes it. The earliest comes first.
    Described(Vec<(DateTime, Offset)>),
}

pub struct Clock<'a> {
    calendar: &'a ICalendar,
    organisation: TimeZone,
    /// For a time that has no zone.
    floating: TimeZone,
    zones: HashMap<String, Zone>,
    horizon: DateTime,
    began: Instant,
}

impl<'a> Clock<'a> {
    pub fn new(calendar: &'a ICalendar, request: &Request) -> Self {
        let own = super::text_of(&calendar.components[0], &Property::Other("X-WR-TIMEZONE".to_owned()));
        let floating = own.and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| request.zone.clone());
        let horizon = request.zone.to_datetime((request.now + HORIZON).timestamp());
        Self {
            calendar,
            organisation: request.zone.clone(),
            floating,
            zones: HashMap::new(),
            horizon,
            began: Instant::now(),
        }
    }

    /// A date is in the organisation's zone.
    pub fn instant(&mut self, written: Written<'_>) -> Result<Time> {
        let Written { local, is_date, offset, zone } = written;
        let instant = match (offset, zone) {
            _ if is_date => self.organisation.to_timestamp(local),
            (Some(offset), _) => offset.to_timestamp(local),
            (None, None) => self.floating.to_timestamp(local),
            (None, Some(name)) => {
                if !self.zones.contains_key(name) {
                    let zone = self.find_zone(name)?;
                    self.zones.insert(name.to_owned(), zone);
                }
                match &self.zones[name] {
                    Zone::Named(zone) => zone.to_timestamp(local),
                    Zone::Described(changes) => changes
                        [changes.partition_point(|(from, _)| *from <= local).saturating_sub(1)]
                    .1
                    .to_timestamp(local),
                }
            }
        };
        instant.map(Time::from).map_err(|_| bad_time())
    }

    /// Outlook uses Windows names, or names of its own that only the feed's `VTIMEZONE` explains.
    fn find_zone(&self, name: &str) -> Result<Zone> {
        if let Ok(zone) = TimeZone::get(name) {
            return Ok(Zone::Named(zone));
        }
        let (described, mut changes) =
            (self.calendar.timezones().find(|zone| super::text_of(zone, &Property::Tzid) == Some(name)), Vec::new());
        for part in
            described.iter().flat_map(|zone| &zone.component_ids).filter_map(|id| self.calendar.component_by_id(*id))
        {
            let offset = part
                .property(&Property::Tzoffsetto)
                .and_then(|entry| offset_of(entry.values.first()?.as_partial_date_time()?));
            let Some((start, offset)) = Written::of(part, &Property::Dtstart).zip(offset) else { continue };
            let starts = self
                .expand(part, start.local)?
                .into_iter()
                .chain(Written::all(part, &Property::Rdate).into_iter().map(|one| one.local));
            changes.extend(starts.map(|start| (start, offset)));
        }
        changes.sort_by_key(|(from, _)| *from);
        let known = || TimeZone::get(&name.parse::<Tz>().ok()?.name()?).ok().map(Zone::Named);
        let zone = if changes.is_empty() { known() } else { Some(Zone::Described(changes)) };
        zone.ok_or_else(|| Failure::of_part(Phrase::new("sync-unknown-zone").with("zone", crate::text::name(name)), ""))
    }

    /// The local times of a component's rule, up to the horizon. It may pass an `UNTIL` in UTC by up to a day.
    pub fn expand(&self, component: &ICalendarComponent, start: DateTime) -> Result<Vec<DateTime>> {
        let Some(mut rule) = rule_of(component)?.cloned() else { return Ok(vec![start]) };
        let until =
            until_of(&rule).and_then(|until| until.local.date().tomorrow().ok()).map(|day| day.at(23, 59, 59, 0));
        let end = until.map_or(self.horizon, |until| until.min(self.horizon));
        if end < start {
            return Ok(Vec::new());
        }
        rule.until = Some(floating(end));
        let entry = |name, value| ICalendarEntry { name, params: Vec::new(), values: vec![value] };
        let entries = vec![
            entry(Property::Dtstart, Value::PartialDateTime(floating(start).into())),
            entry(Property::Rrule, Value::RecurrenceRule(rule.into())),
        ];
        let components = vec![ICalendarComponent {
            component_type: ICalendarComponentType::VEvent,
            entries,
            component_ids: Vec::new(),
        }];
        let expanded = ICalendar { components }.expand_dates(Tz::Floating, MOST_OCCURRENCES + 1);
        if expanded.events.len() > MOST_OCCURRENCES || self.began.elapsed() > LONGEST_EXPANSION {
            return Err(Phrase::new("sync-too-many-events").count("max", MOST_OCCURRENCES).into());
        } else if !expanded.errors.is_empty() {
            return Err(bad_rule());
        }
        let local = |seconds| Timestamp::from_second(seconds).ok().map(|time| TimeZone::UTC.to_datetime(time));
        Ok(expanded.events.iter().filter_map(|event| local(event.start.timestamp())).collect())
    }
}

pub fn rule_of(component: &ICalendarComponent) -> Result<Option<&ICalendarRecurrenceRule>> {
    match component.property(&Property::Rrule).map(|entry| entry.values.first()) {
        None => Ok(None),
        Some(Some(Value::RecurrenceRule(rule))) => Ok(Some(rule)),
        Some(_) => Err(bad_rule()),
    }
}

pub fn until_of(rule: &ICalendarRecurrenceRule) -> Option<Written<'static>> {
    Written::new(rule.until.as_ref()?, None)
}

fn floating(time: DateTime) -> PartialDateTime {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| Some(part.unsigned_abs()));
    PartialDateTime {
        year: Some(time.year().unsigned_abs()),
        month,
        day,
        hour,
        minute,
        second,
        ..PartialDateTime::default()
    }
}

fn bad_rule() -> Failure {
    Failure::of_part(Phrase::new("sync-bad-rule"), "")
}

pub fn bad_time() -> Failure {
    Failure::of_part(Phrase::new("sync-bad-time"), "")
}
