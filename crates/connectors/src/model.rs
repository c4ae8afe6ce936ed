//! What a source holds, in Belfry's words. Anything that it does not list is unknown, unless the list is whole.

use std::sync::Arc;

use domain::wire::connector::{Course, Told};
use domain::wire::recipient::RecipientChange;
use domain::{Object, Phrase, PlatformId, Time};
use serde::{Deserialize, Serialize};

use crate::{Failure, Result};

const MESSAGES_LISTED: usize = 100;

/// The source's own id for a person or a school. It is shared, because enrolments repeat it many times.
pub type SourceId = Arc<str>;
/// A `biz_type` and a `biz_id`.
pub type BusinessKey = (PlatformId, PlatformId);

#[derive(Default)]
pub struct Model {
    /// `removed` holds source ids.
    pub people: Listed<Person>,
    pub teachers: Vec<Teacher>,
    /// `removed` holds keys.
    pub groups: Listed<Group>,
    /// `removed` holds the people whose links are replaced by those that they list now.
    pub links: Listed<Link>,
    pub deadlines: Vec<Deadline>,
    pub feeds: Vec<Feed>,
    /// Every course that may be chosen.
    pub courses: Vec<Course>,
    /// The parts that could not be read. With any of these, nothing is removed.
    pub errors: Vec<Phrase>,
    /// Single rows that were left out.
    pub warnings: Vec<Phrase>,
}

impl Model {
    /// Notes the failure of one part, so that the others can still be read. Each cause is listed once.
    pub(crate) fn part<T>(&mut self, name: &str, read: Result<T>) -> Result<Option<T>> {
        match read {
            Ok(value) => return Ok(Some(value)),
            Err(failure) if failure.is_general => return Err(failure),
            Err(Failure { detail, .. }) => {
                let error = Phrase::new("sync-part-failed").with("part", name).nest("cause", detail);
                let is_new = self.errors.iter().all(|known| known.args.get("cause") != error.args.get("cause"));
                if is_new && self.errors.len() < MESSAGES_LISTED {
                    self.errors.push(error);
                }
            }
        }
        Ok(None)
    }

    pub fn warn(&mut self, warning: Phrase) {
        if self.warnings.len() < MESSAGES_LISTED && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

#[derive(Clone)]
pub struct Listed<T> {
    pub items: Vec<T>,
    /// What the source says is gone.
    pub removed: Vec<SourceId>,
    /// Whatever is not in `items` is gone too.
    pub is_whole: bool,
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Self { items: Vec::new(), removed: Vec::new(), is_whole: false }
    }
}

impl<T> Listed<T> {
    pub(crate) fn whole(items: Vec<T>) -> Self {
        Self { items, removed: Vec::new(), is_whole: true }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Learner,
    Guardian,
    /// They are changed if they are known, and are not added.
    Unknown,
}

#[derive(Clone)]
pub struct Person {
    pub source_id: SourceId,
    /// The recipient's id.
    pub id: Arc<str>,
    pub role: Role,
    /// As JSON, which takes a third of the memory.
    change: Box<[u8]>,
    pub schools: Vec<SourceId>,
}

impl Person {
    pub(crate) fn new(source_id: SourceId, id: &PlatformId, role: Role, change: &RecipientChange) -> Self {
        let id = if **id == *source_id { source_id.clone() } else { Arc::from(&**id) };
        let mut person = Self { source_id, id, role, change: Box::default(), schools: Vec::new() };
        person.set_change(change);
        person
    }

    pub fn recipient_id(&self) -> PlatformId {
        self.id.parse().expect("it was made from one")
    }

    /// A field that the source does not show is kept. One that it shows as blank is cleared.
    pub fn change(&self) -> RecipientChange {
        serde_json::from_slice(&self.change).expect("it was made from one")
    }

    pub fn set_change(&mut self, change: &RecipientChange) {
        self.change = serde_json::to_vec(change).expect("its keys are text")[..].into();
    }

    pub fn with_role(&self, role: Role) -> Self {
        Self { role, ..self.clone() }
    }
}

#[derive(Clone)]
pub struct Teacher {
    pub source_id: SourceId,
    pub name: String,
    pub email: Option<String>,
}

#[derive(Clone)]
pub struct Group {
    pub key: PlatformId,
    /// Without a name it is changed if it is known, and is not added.
    pub name: Option<String>,
    pub school: Option<SourceId>,
    pub members: Listed<SourceId>,
    pub teachers: Listed<SourceId>,
}

#[derive(Clone)]
pub struct Link {
    pub learner: SourceId,
    pub guardian: SourceId,
    /// The one of the two whose record names the other.
    pub listed_by: SourceId,
    /// A delta did not say which of the two is the learner, so they may be the other way round.
    pub is_unordered: bool,
}

pub struct Deadline {
    pub key: BusinessKey,
    pub memo: Memo,
    pub state: State,
}

/// What a connector is given back about a deadline at its next read.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memo {
    pub name: String,
    pub course: String,
    /// Moodle's id for the activity's place in its course.
    pub module: u64,
    /// Changes when the activity's settings change.
    pub stamp: String,
    /// The earliest and the latest time of any learner.
    pub times: Option<(Time, Time)>,
}

pub enum State {
    Due(Due),
    /// Nobody has a time for it, or may see it. It may come back, so nobody is told.
    Hidden,
    /// It is missing from the source.
    Deleted,
    /// The source says that it is cancelled.
    Cancelled,
    /// It is over, and need not be remembered.
    Passed,
}

pub struct Due {
    pub at: Time,
    pub scenario: &'static str,
    pub variables: Object,
    pub groups: Vec<PlatformId>,
    /// Work on paper is never handed in, so it is not chased.
    pub can_hand_in: bool,
    /// Some of the groups' members have no time for it.
    pub only_some: bool,
    /// Every member, if the source knows them.
    pub learners: Option<Vec<Learner>>,
}

pub struct Learner {
    pub id: SourceId,
    pub at: Option<Time>,
    pub work: Work,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Open,
    /// With its time, if the source gave that.
    HandedIn(Option<Time>),
    Unknown,
}

/// An assignment or a quiz.
pub(crate) struct Activity {
    pub key: BusinessKey,
    pub memo: Memo,
    pub at: Option<Time>,
    pub url: Option<String>,
    pub can_hand_in: bool,
}

impl Activity {
    pub fn for_learners(self, learners: Vec<Learner>, course_name: &str, group: PlatformId) -> Deadline {
        let Self { key, memo, at, url, can_hand_in } = self;
        let all = || learners.iter().filter_map(|learner| learner.at);
        let times = all().min().zip(all().max());
        let state = times.map_or(State::Hidden, |(earliest, _)| {
            State::Due(Due {
                at: at.unwrap_or(earliest),
                scenario: "assignment.due",
                variables: variables([
                    ("assignment_name", Some(&memo.name)),
                    ("course_name", Some(course_name)),
                    ("url", url.as_deref()),
                ]),
                groups: vec![group],
                can_hand_in,
                only_some: at.is_none() || learners.iter().any(|learner| learner.at.is_none()),
                learners: Some(learners),
            })
        });
        Deadline { key, memo: Memo { times, ..memo }, state }
    }
}

impl Deadline {
    /// For a known deadline that is no longer due. Without a stamp, it is read again when it comes back.
    pub fn ended(key: &BusinessKey, memo: &Memo, state: State) -> Self {
        Self { key: key.clone(), memo: Memo { stamp: String::new(), times: None, ..memo.clone() }, state }
    }
}

/// News of one kind from one place. What it holds when it is first read is never told.
pub struct Feed {
    pub key: String,
    /// Given back at the next read, so that an unchanged feed need not be read.
    pub stamp: String,
    pub scenario: &'static str,
    pub told: Told,
    pub items: Vec<News>,
}

pub struct News {
    pub key: BusinessKey,
    pub variables: Object,
    pub audience: Audience,
}

pub enum Audience {
    /// It is told once, to those who are members then.
    Groups(Vec<PlatformId>),
    /// Each is told once, when they are first listed.
    People(Vec<SourceId>),
}

/// Leaves out what is absent or empty.
pub(crate) fn variables<const N: usize>(all: [(&str, Option<&str>); N]) -> Object {
    let given = all.into_iter().filter_map(|(name, value)| Some((name, value.filter(|text| !text.is_empty())?)));
    given.map(|(name, value)| (name.to_owned(), value.into())).collect()
}
