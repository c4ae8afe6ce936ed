use serde::{Deserialize, Serialize};

use super::letter::Sheet;
use crate::scenario::DeliverTo;
use crate::wire::Page;
use crate::wire::deadline::Deadline;
use crate::wire::recipient::Person;
use crate::{AnnouncementId, Code, EventId, Period, PlatformId, Time};

/// A deadline, or a message that will be sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    pub at: Time,
    pub title: String,
    pub what: PlannedThing,
    pub audience: Audience,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlannedThing {
    /// With the time of its next reminder for anybody.
    Deadline(PlatformId, PlatformId, Option<Time>),
    Announcement(AnnouncementId),
    Event(EventId),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Audience {
    pub everyone: bool,
    /// Their names.
    pub groups: Vec<String>,
    /// The number of people who are listed singly.
    pub named: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeadlinePage {
    pub deadline: Deadline,
    pub audience: Audience,
    /// A connector keeps it, and would undo a change.
    pub is_synced: bool,
    pub learners: Page<Standing>,
}

/// One learner's part in a deadline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub person: Person,
    /// `None` if they have no such deadline.
    pub at: Option<Time>,
    pub has_extension: bool,
    pub done: bool,
    /// Those still to come.
    pub reminders: Vec<Time>,
}

/// A spreadsheet of dates, and which of its columns hold what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timetable {
    pub sheet: Sheet,
    pub name: usize,
    pub date: usize,
    pub time: Option<usize>,
    pub groups: usize,
    pub scenario: Code,
    pub remind_before: Vec<Period>,
    pub deliver_to: Option<DeliverTo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimetableEntry {
    pub name: String,
    pub at: Time,
    pub groups: Vec<String>,
    /// Its time from an earlier import.
    pub earlier: Option<Time>,
}
