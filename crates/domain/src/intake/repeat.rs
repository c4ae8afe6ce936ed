//! When a repeating announcement goes out. Its time is on the wall clock, so it holds across clock changes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::time::{Day, TimeOfDay};
use crate::{AnnouncementId, Faults, Phrase, Time};

const MOST_DAYS: i64 = 2 * 366;

/// The days and the time are optional only so that a draft can lack them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    /// On the day of the month of `from`, or on a shorter month's last day.
    pub is_monthly: bool,
    /// Monday is 1.
    pub weekdays: Vec<i8>,
    pub at: Option<TimeOfDay>,
    pub from: Option<Day>,
    pub until: Option<Day>,
    pub skipped: BTreeSet<Day>,
    /// The skipped days on which another announcement goes out in its place.
    #[serde(default)]
    pub changed: BTreeMap<Day, AnnouncementId>,
    /// It was ended before its last day.
    #[serde(default)]
    pub is_stopped: bool,
}

impl Repeat {
    pub fn check(&self, zone: &TimeZone, now: Time, faults: &mut Faults) {
        let given = [
            ("/repeat/weekdays", self.is_monthly || !self.weekdays.is_empty()),
            ("/repeat/at", self.at.is_some()),
            ("/repeat/from", self.from.is_some()),
            ("/repeat/until", self.until.is_some()),
        ];
        for (pointer, _) in given.into_iter().filter(|(_, is_given)| !is_given) {
            faults.add(pointer, Phrase::new("fault-required"));
        }
        let Some((from, until)) = self.from.zip(self.until).filter(|_| !faults.any_under("/repeat")) else { return };
        if until.0.duration_since(from.0).as_hours() / 24 > MOST_DAYS {
            faults.add("/repeat/until", Phrase::new("fault-repeat-too-long"));
        } else if self.after(now, zone).next().is_none() {
            faults.add("/repeat/until", Phrase::new("fault-repeat-never"));
        }
    }

    /// The occurrences after `time`. One in an hour that the clocks skip goes out an hour later.
    pub fn after(&self, time: Time, zone: &TimeZone) -> impl Iterator<Item = (Day, Time)> {
        let days = std::iter::successors(self.from, |day| day.0.tomorrow().ok().map(Day));
        let is_chosen = |Day(date): &Day| match self.from.filter(|_| self.is_monthly) {
            Some(Day(first)) => date.day() == first.day().min(date.days_in_month()),
            None => self.weekdays.contains(&date.weekday().to_monday_one_offset()),
        };
        days.take_while(|day| Some(*day) <= self.until)
            .filter(move |day| is_chosen(day) && !self.skipped.contains(day))
            .filter_map(|day| Some((day, zone.to_timestamp(day.0.to_datetime(self.at?.0)).ok()?.into())))
            .filter(move |(_, at)| *at > time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(repeat: serde_json::Value) -> Vec<String> {
        let zone = TimeZone::posix("GMT0BST,M3.5.0/1,M10.5.0").unwrap();
        let repeat: Repeat = serde_json::from_value(repeat).unwrap();
        repeat.after(Time::default(), &zone).map(|(_, at)| at.to_string()[5..16].to_owned()).collect()
    }

    #[test]
    fn the_time_holds_across_a_clock_change() {
        let weekly = serde_json::json!({"is_monthly": false, "weekdays": [7], "at": "01:30", "from": "2027-03-15",
            "until": "2027-04-11", "skipped": ["2027-04-04"]});
        assert_eq!(times(weekly), ["03-21T01:30", "03-28T01:30", "04-11T00:30"]);
    }

    #[test]
    fn a_short_month_uses_its_last_day() {
        let monthly = serde_json::json!({"is_monthly": true, "weekdays": [], "at": "08:00", "from": "2027-01-31",
            "until": "2027-03-31", "skipped": []});
        assert_eq!(times(monthly), ["01-31T08:00", "02-28T08:00", "03-31T07:00"]);
    }
}
