use super::letter::Letter;
use super::upcoming::Audience;
use crate::repeat::Repeat;
use crate::scenario::DeliverTo;
use crate::time::Day;
use crate::wire::question::EventQuestion;
use crate::wire::recipient::Person;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::history::{DeliveryStatus, Reach, Reason};
use crate::message::Message;
use crate::template::Variable;
use crate::wire::event::{ChannelReach, Event};
use crate::{AnnouncementId, Channel, Code, Locale, Object, Phrase, PlatformId, Time};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AnnouncementRequest {
    /// Exactly one of these two is given.
    pub scenario: Option<Code>,
    pub letter: Option<Letter>,
    pub variables: Object,
    pub groups: Vec<PlatformId>,
    /// Single people, besides the groups.
    pub recipients: Vec<PlatformId>,
    pub everyone: bool,
    pub deliver_to: Option<DeliverTo>,
    pub question: Option<EventQuestion>,
    /// An earlier announcement, whose question this one asks again. That question closes when this is sent.
    pub asks_again: Option<AnnouncementId>,
    pub send_at: Option<Time>,
    pub repeat: Option<Repeat>,
    /// A repeating announcement, and its day that this one takes the place of.
    pub instead_of: Option<(AnnouncementId, Day)>,
}

string_enum! {
    pub enum AnnouncementStatus { AwaitsApproval, Declined, Scheduled, Repeating, Sending, Paused, Done, Stopped, Cancelled }
}

/// A scenario that can be announced: its template is live and has no secret variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Announceable {
    pub code: Code,
    pub name: String,
    pub variables: Vec<Variable>,
    pub deliver_to: DeliverTo,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub people: u64,
    /// The same people, by the language in which they read it. Version 0.1 did not store this.
    #[serde(default)]
    pub languages: BTreeMap<Locale, u64>,
    pub reach: BTreeMap<Channel, ChannelReach>,
    /// The approval threshold, set only if `people` exceeds it.
    pub approval_above: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Announcement {
    pub id: AnnouncementId,
    /// A letter's subject, or the first of its text variables.
    pub title: String,
    pub request: AnnouncementRequest,
    pub audience: Audience,
    /// Of a repeating one: those still to come.
    pub occurrences: Vec<(Day, Time)>,
    pub status: AnnouncementStatus,
    pub author: String,
    pub decided_by: Option<String>,
    pub created_at: Time,
    /// Calculated when the announcement was submitted or approved.
    pub forecast: Forecast,
    pub event: Option<Event>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub announcement: Announcement,
    pub deliveries: Vec<DeliveryCount>,
    /// Why the viewer cannot approve this announcement, although their role allows approvals.
    pub cannot_approve: Option<Phrase>,
    pub is_own: bool,
    pub withdrawn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeliveryCount {
    pub channel: Channel,
    pub status: DeliveryStatus,
    pub reason: Option<Reason>,
    /// Sent only to a sandbox, so nothing left Belfry.
    pub is_sandbox: bool,
    /// In an inbox that was never opened, and nowhere else.
    pub is_unopened: bool,
    pub count: u64,
}

/// Whether one person got an announcement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reached {
    pub person: Person,
    /// For a guardian: the learners whom it is about.
    pub subjects: Vec<Person>,
    pub reach: Reach,
    /// It is only in an inbox that they have never opened.
    pub is_unopened: bool,
    pub read_at: Option<Time>,
}

/// A preview: the forecast, and the messages that a learner would get.
pub type AnnouncementPreview = (Forecast, Vec<Message>);

impl Progress {
    /// The number of tasks so far, without those that were skipped on every channel for one of these reasons.
    pub fn tasks_except(&self, reasons: &[Reason]) -> u64 {
        let is_left_out = |one: &&DeliveryCount| {
            one.reason.is_some_and(|reason| reasons.contains(&reason)) && one.channel == self.deliveries[0].channel
        };
        let tasks = self.announcement.event.as_ref().map_or(0, |event| event.tasks.total);
        tasks.saturating_sub(self.deliveries.iter().filter(is_left_out).map(|one| one.count).sum())
    }
}

/// Of several organisations.
impl<'a> std::iter::Sum<&'a Self> for Forecast {
    fn sum<I: Iterator<Item = &'a Self>>(forecasts: I) -> Self {
        let mut total = Self::default();
        forecasts.cloned().for_each(|one| total.add(one));
        total
    }
}

impl Forecast {
    fn add(&mut self, other: Self) {
        let sum = |one: Option<u64>, other: Option<u64>| one.into_iter().chain(other).reduce(|one, other| one + other);
        self.people += other.people;
        other.languages.into_iter().for_each(|(locale, count)| *self.languages.entry(locale).or_default() += count);
        self.approval_above = self.approval_above.or(other.approval_above);
        for (channel, more) in other.reach {
            let reach = self.reach.entry(channel).or_default();
            reach.reached += more.reached;
            reach.expired += more.expired;
            more.missed.into_iter().for_each(|(reason, count)| *reach.missed.entry(reason).or_default() += count);
            more.held.into_iter().for_each(|(reason, count)| *reach.held.entry(reason).or_default() += count);
            (reach.parts, reach.sandbox) = (sum(reach.parts, more.parts), sum(reach.sandbox, more.sandbox));
            reach.unopened = sum(reach.unopened, more.unopened);
            reach.over_quota = sum(reach.over_quota, more.over_quota);
            // A lent provider sends for one after the other.
            let takes = reach.takes.into_iter().chain(more.takes).map(|takes| takes.millis());
            reach.takes = takes.reduce(|one, other| one + other).map(crate::Period::from_millis);
        }
    }
}
