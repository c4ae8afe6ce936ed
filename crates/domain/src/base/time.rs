//! Instants and lengths of time, to the millisecond. Nothing here reads a clock.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use jiff::Timestamp;

use crate::Phrase;

/// Milliseconds since the Unix epoch. On the wire, RFC 3339.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

as_string!(Time, "2027-01-15T09:00:00+08:00", format = "date-time");

impl Time {
    /// Later than any time that a request can give. Used as the due time of work that waits for something else.
    pub const NEVER: Self = Self(253_370_764_800_000);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    /// Rounds down to a multiple of `period`, counted from the epoch.
    pub const fn floor(self, period: Period) -> Self {
        Self(self.0 - self.0.rem_euclid(period.0))
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_millisecond())
    }
}

impl FromStr for Time {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        match text.parse::<Timestamp>().map(Self::from) {
            Ok(time) if (0..Self::NEVER.0).contains(&time.0) => Ok(time),
            Ok(_) => Err(Phrase::new("fault-time-range")),
            Err(_) if text.parse::<jiff::civil::DateTime>().is_ok() => Err(Phrase::new("fault-time-offset")),
            Err(_) => Err(Phrase::new("fault-time")),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(f)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Add<Period> for Time {
    type Output = Self;

    fn add(self, period: Period) -> Self {
        Self(self.0 + period.0)
    }
}

impl Sub<Period> for Time {
    type Output = Self;

    fn sub(self, period: Period) -> Self {
        Self(self.0 - period.0)
    }
}

/// Zero when the other time is the later one.
impl Sub for Time {
    type Output = Period;

    fn sub(self, earlier: Self) -> Period {
        Period::from_millis(self.0 - earlier.0)
    }
}

/// An RFC 3339 time, or a calendar date, which means 23:59 on that day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeOrDate {
    Time(Time),
    Date(jiff::civil::Date),
}
as_string!(TimeOrDate, "2027-01-15T09:00:00+08:00");

impl TimeOrDate {
    pub fn in_zone(self, zone: &jiff::tz::TimeZone) -> Time {
        match self {
            Self::Time(time) => time,
            Self::Date(date) => zone.to_timestamp(date.at(23, 59, 0, 0)).map_or(Time::NEVER, Time::from),
        }
    }
}

impl Default for TimeOrDate {
    fn default() -> Self {
        Self::Time(Time::default())
    }
}

impl FromStr for TimeOrDate {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        match text.parse::<jiff::civil::Date>() {
            Ok(date) if date.to_string() == text && (1971..9998).contains(&date.year()) => Ok(Self::Date(date)),
            _ if text.len() <= "2027-01-15".len() => Err(Phrase::new("fault-date")),
            _ => text.parse().map(Self::Time),
        }
    }
}

impl fmt::Display for TimeOrDate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Date(date) => date.fmt(f),
        }
    }
}

/// A length of time, never negative. On the wire, `500ms`, `30s`, `5m`, `24h` or `7d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period(i64);

as_string!(Period, "30s");

const UNITS: [(&str, i64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1_000), ("ms", 1)];

impl Period {
    pub const ZERO: Self = Self(0);
    const LONGEST: Self = Self::days(3_650);

    pub const fn from_millis(millis: i64) -> Self {
        Self(if millis < 0 { 0 } else { millis })
    }

    pub const fn seconds(seconds: i64) -> Self {
        Self::from_millis(seconds * 1_000)
    }

    pub const fn minutes(minutes: i64) -> Self {
        Self::seconds(minutes * 60)
    }

    pub const fn hours(hours: i64) -> Self {
        Self::minutes(hours * 60)
    }

    pub const fn days(days: i64) -> Self {
        Self::hours(days * 24)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    pub const fn duration(self) -> std::time::Duration {
        std::time::Duration::from_millis(self.0.unsigned_abs())
    }

    /// The count and the largest unit that express the period exactly. One day is written as `24h`.
    pub fn in_units(self) -> (i64, &'static str) {
        let fits = |&(unit, size): &(&str, i64)| self.0 % size == 0 && self.0 >= size && (unit != "d" || self.0 > size);
        UNITS.into_iter().find(fits).map_or((0, "s"), |(unit, size)| (self.0 / size, unit))
    }
}

impl FromStr for Period {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        let text = text.trim();
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let size = UNITS.iter().find(|(name, _)| *name == unit.trim_start()).map(|(_, size)| *size);
        let (count, size) = count.parse::<i64>().ok().zip(size).ok_or_else(|| Phrase::new("fault-duration"))?;
        let period = Self(count.saturating_mul(size));
        if period > Self::LONGEST {
            return Err(Phrase::new("fault-at-most").with("max", Self::LONGEST));
        }
        Ok(period)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, unit) = self.in_units();
        write!(f, "{count}{unit}")
    }
}

/// A time on the wall clock, such as `22:00`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimeOfDay(pub jiff::civil::Time);

as_string!(TimeOfDay, "22:00");

impl FromStr for TimeOfDay {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        let read = || {
            let (hour, minute) = text.split_once(':')?;
            jiff::civil::Time::new(hour.parse().ok()?, minute.parse().ok()?, 0, 0).ok()
        };
        read().map(Self).ok_or_else(|| Phrase::new("fault-text-like").with("example", "22:00"))
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.0.hour(), self.0.minute())
    }
}

/// A date in the calendar, such as `2027-01-15`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(pub jiff::civil::Date);
as_string!(Day, "2027-01-15");

impl FromStr for Day {
    type Err = Phrase;

    fn from_str(text: &str) -> Result<Self, Phrase> {
        if let Ok(TimeOrDate::Date(date)) = text.parse() { Ok(Self(date)) } else { Err(Phrase::new("fault-date")) }
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_its_offset() {
        assert_eq!("2027-01-15T09:00:00+08:00".parse::<Time>().unwrap().to_string(), "2027-01-15T01:00:00Z");
        assert_eq!("2027-01-15T09:00:00".parse::<Time>().unwrap_err().code, "fault-time-offset");
        assert_eq!("tomorrow".parse::<Time>().unwrap_err().code, "fault-time");
        assert_eq!("1969-12-31T00:00:00Z".parse::<Time>().unwrap_err().code, "fault-time-range");
    }

    #[test]
    fn periods_read_back_as_written() {
        for text in ["0s", "500ms", "30s", "90s", "5m", "24h", "7d"] {
            assert_eq!(text.parse::<Period>().unwrap().to_string(), text);
        }
        for text in ["", "5", "m", "-5m", "1.5h", "5 minutes", "99999999999999999d"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }
}
