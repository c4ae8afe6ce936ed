//! What the console shows about guardians, answers and emergencies.

use serde::{Deserialize, Serialize};

use crate::history::Reason;
use crate::wire::guardian::Guardian;
use crate::wire::question::EventQuestion;
use crate::wire::recipient::Person;
use crate::{Channel, EventId, PlatformId, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Family {
    pub guardians: Vec<Guardian>,
    /// Those whom staff removed, each with the channels on which the learner still has their address.
    pub removed: Vec<Guardian>,
    /// The learners whose guardian this recipient is.
    pub learners: Vec<Person>,
}

/// Where a question stands for one learner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AnswerState {
    Chosen(String),
    Conflict,
    /// Somebody who may answer has read it.
    Seen,
    NotSeen,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerBoard {
    pub question: EventQuestion,
    pub closed: bool,
    /// The learners for whom somebody can answer, and nobody has.
    pub awaited: u64,
    pub lists: Vec<AnswerList>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerList {
    pub state: AnswerState,
    pub count: u64,
    /// The first of them, by name.
    pub learners: Vec<AskedLearner>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AskedLearner {
    pub person: Person,
    /// Those who may answer for the learner.
    pub answerers: Vec<Answerer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answerer {
    pub person: Person,
    pub choice: Option<String>,
    pub comment: Option<String>,
    pub on_paper: bool,
    pub shared_address: bool,
}

request! {
    pub struct PaperAnswer {
        pub subject: PlatformId,
        pub by: PlatformId,
        pub choice: String,
        pub comment: Option<String> = default,
    }

    pub struct EmergencyRequest {
        pub kind: EmergencyKind,
        pub details: String = default,
        /// Without any, it goes to everyone.
        pub groups: Vec<PlatformId> = default,
    }
}

string_enum! {
    pub enum EmergencyKind { Lockdown, Evacuation, Closure, Other }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Emergency {
    pub id: EventId,
    pub kind: EmergencyKind,
    pub details: String,
    pub author: String,
    pub sent_at: Time,
    pub cleared_at: Option<Time>,
}

/// The learners for whom an emergency would reach no adult.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drill {
    pub learners: u64,
    pub unreachable: u64,
    /// The first of them.
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub learner: Person,
    /// Each guardian, with what stops each channel on which they have an address.
    pub guardians: Vec<(Person, Vec<(Channel, Reason)>)>,
}
