//! How much of a source to read. Between whole reads, the calls grow with what is near its deadline.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use domain::wire::connector::Told;
use domain::{Period, PlatformId, Time};
use jiff::tz::TimeZone;

use crate::model::{Activity, Audience, BusinessKey, Feed, Memo, News, variables};

/// An activity that was due before this is not read. An extension seldom lasts longer.
const RECENT: Period = Period::days(90);
/// Work is graded within about this time.
const BEING_GRADED: Period = Period::days(30);
const WEEK: Period = Period::days(7);
/// A test reads this many courses.
const SAMPLE: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Whole,
    /// What has changed since this time, and what is near its deadline.
    ChangesSince(Time),
    /// Only the deadlines in `known`.
    Deadlines,
    /// Enough to try each permission.
    Sample,
}

#[derive(Clone)]
pub struct Request {
    pub now: Time,
    /// For dates and times that have no zone.
    pub zone: TimeZone,
    pub scope: Scope,
    /// A scheduled whole read takes each distant activity only once a week.
    pub is_scheduled: bool,
    /// A deadline is near from the first period before it until the second after it.
    pub near: (Period, Period),
    pub known: HashMap<BusinessKey, Memo>,
    pub known_groups: HashSet<PlatformId>,
    /// The stamp of each feed.
    pub known_feeds: HashMap<String, String>,
}

impl Request {
    pub(crate) fn is_near(&self, times: Option<(Time, Time)>) -> bool {
        times.is_some_and(|(first, last)| first - self.near.0 <= self.now && self.now <= last + self.near.1)
    }

    pub(crate) fn is_recent(&self, at: Option<Time>) -> bool {
        at.is_none_or(|at| at + RECENT > self.now)
    }

    /// Whether to read each learner's time and work.
    pub(crate) fn wants(&self, activity: &Activity) -> bool {
        let known = self.known.get(&activity.key);
        let times = known.and_then(|memo| memo.times);
        let matters = self.is_recent(activity.at) || times.is_some_and(|(_, last)| self.is_recent(Some(last)));
        let has_changed = known.is_none_or(|memo| memo.stamp != activity.memo.stamp);
        match self.scope {
            Scope::Whole if self.is_scheduled => {
                let is_soon = self.is_near(times.map(|(first, last)| (first - WEEK, last)));
                matters && (has_changed || is_soon || self.turn_came(&activity.key.1, WEEK, self.now - Period::days(1)))
            }
            Scope::Whole => matters,
            Scope::ChangesSince(_) => self.is_near(times) || (has_changed && matters),
            Scope::Deadlines => known.is_some(),
            Scope::Sample => true,
        }
    }

    pub(crate) fn known_in<'a>(&'a self, course: &'a str) -> impl Iterator<Item = (&'a BusinessKey, &'a Memo)> {
        self.known.iter().filter(move |(_, memo)| memo.course == course)
    }

    /// Whether work in the course may be getting its grades.
    pub(crate) fn is_grading(&self, course: &str) -> bool {
        let mut times = self.known_in(course).filter_map(|(_, memo)| memo.times);
        times.any(|(first, last)| first - self.near.0 <= self.now && self.now <= last + BEING_GRADED)
    }

    pub(crate) fn has_turn(&self, course: &str, period: Period) -> bool {
        match self.scope {
            Scope::ChangesSince(since) => self.turn_came(course, period, since),
            Scope::Whole | Scope::Sample => true,
            Scope::Deadlines => false,
        }
    }

    fn turn_came(&self, id: &str, period: Period, since: Time) -> bool {
        let mut hasher = DefaultHasher::new();
        id.hash(&mut hasher);
        let offset = Period::from_millis((hasher.finish() % period.millis().unsigned_abs()) as i64);
        (since + offset).floor(period) != (self.now + offset).floor(period)
    }

    pub(crate) fn reads_everything(&self) -> bool {
        matches!(self.scope, Scope::Whole | Scope::Sample)
    }

    pub(crate) fn most_courses(&self) -> usize {
        if self.scope == Scope::Sample { SAMPLE } else { usize::MAX }
    }

    pub(crate) fn reads_news(&self, told: Told) -> bool {
        told != Told::Nobody && self.scope != Scope::Deadlines
    }

    /// A course is new once it has started and has learners. At the first read, every started course is old.
    pub(crate) fn new_courses(&self, told: Told, started: Vec<StartedCourse>) -> Option<Feed> {
        const KEY: &str = "courses";
        let is_first = !self.known_feeds.contains_key(KEY);
        let news = |StartedCourse { key, name, url, group }| {
            (is_first || group.is_some()).then(|| News {
                key,
                variables: variables([("course_name", Some(&name)), ("url", Some(&url))]),
                audience: Audience::Groups(Vec::from_iter(group)),
            })
        };
        let items = started.into_iter().filter_map(news).collect();
        self.reads_news(told).then(|| Feed {
            key: KEY.to_owned(),
            stamp: String::new(),
            scenario: "course.published",
            told,
            items,
        })
    }
}

pub(crate) struct StartedCourse {
    pub key: BusinessKey,
    pub name: String,
    pub url: String,
    /// Set if this read found learners in it.
    pub group: Option<PlatformId>,
}
