//! What staff write freely, with no template.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::announcement::{AnnouncementRequest, Forecast};
use crate::message::Message;
use crate::wire::file::File;
use crate::wire::recipient::Person;
use crate::{Channel, Code, Fault, Locale, Time};

/// Begins the name of a field that a spreadsheet's column fills.
pub const COLUMN: &str = "sheet.";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    /// The first language is for readers who have none of the others.
    pub words: Vec<Words>,
    /// Besides the inbox, and the push that follows it.
    pub channels: Vec<Channel>,
    /// The author's name, as mail shows it.
    pub from: String,
    pub attachments: Vec<File>,
    /// If given, its rows are the audience.
    pub sheet: Option<Sheet>,
}

/// Each part is a document, which only the editor and `render` read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub locale: Locale,
    pub subject: Value,
    pub body: Value,
    /// For SMS.
    pub short: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    pub name: String,
    pub columns: Vec<String>,
    /// Each row's number, and a cell for each column.
    pub rows: Vec<(u32, Vec<String>)>,
    pub id_column: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LetterPreview {
    pub messages: Vec<Message>,
    /// The learner whom the messages are about, and how many there are to step through.
    pub learner: Option<Person>,
    pub learners: usize,
    /// `None` while there are faults.
    pub forecast: Option<Forecast>,
    pub faults: Vec<Fault>,
}

/// What Write opens with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    pub request: AnnouncementRequest,
    /// The names of the request's groups and people.
    pub names: BTreeMap<String, String>,
    /// Of the draft, or 0.
    pub revision: u32,
    /// The channels that can carry a letter.
    pub channels: Vec<Channel>,
    pub time_zone: String,
}

/// One browser tab's claim on a draft.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DraftKey {
    pub key: Code,
    /// Random, and kept until a save succeeds, so that a save can be repeated after its response is lost.
    pub tab: Code,
    /// The last one that the tab has seen, or 0.
    pub revision: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DraftSummary {
    pub key: Code,
    pub title: String,
    pub updated_at: Time,
}
