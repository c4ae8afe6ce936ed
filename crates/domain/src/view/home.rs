use serde::{Deserialize, Serialize};

use super::announcement::Announcement;
use super::letter::DraftSummary;
use super::upcoming::Planned;
use crate::AnnouncementId;
use crate::wire::alert::Alert;
use crate::wire::group::Group;
use crate::wire::recipient::Person;

/// Each part is empty for somebody whose role has no use for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Home {
    pub drafts: Vec<DraftSummary>,
    /// Those that the viewer may approve, and their own that wait for approval.
    pub approvals: Vec<Announcement>,
    pub versions_to_review: usize,
    pub alerts: Vec<Alert>,
    pub dead_letters: u64,
    /// The viewer's own latest announcements that failed for somebody, each with how many.
    pub troubled: Vec<(Announcement, u64)>,
    pub next: Vec<Planned>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SearchResults {
    pub people: Vec<Person>,
    pub groups: Vec<Group>,
    pub announcements: Vec<(AnnouncementId, String)>,
    pub drafts: Vec<DraftSummary>,
    pub planned: Vec<Planned>,
}
