//! A scenario: the template that it names and its channel policy.

mod check;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::time::TimeOfDay;
use crate::{Channel, Code, Cursor, Parse, Period};

string_enum! {
    pub enum Priority { Normal, Urgent, Bulk }
}

impl Priority {
    /// Lower goes first.
    pub fn rank(self) -> u8 {
        match self {
            Self::Urgent => 0,
            Self::Normal => 1,
            Self::Bulk => 2,
        }
    }
}

string_enum! {
    /// Who gets the messages about a learner.
    pub enum DeliverTo { Learner, Guardians, Both }
}

string_enum! {
    pub enum When {
        Always,
        /// Sent when all earlier external channels have ended without success, or none has succeeded within `after`.
        Fallback,
        /// Sent only if the inbox item is still unread when `after` has passed.
        Unread,
    }
}

string_enum! {
    /// What to do when it is unknown whether a message was sent.
    pub enum OnUnknown { Resend, Hold }
}

string_enum! {
    /// What happens to a task that exceeds a cap.
    pub enum OverCap { Skip, Delay, InAppOnly, Reject }
}

string_enum! {
    pub enum CapSubject {
        /// Counts per recipient, or per address where there is no id.
        Recipient,
        /// Counts per address, whatever the id.
        Address,
    }
}

request! {
    pub struct Scenario {
        pub name: Option<String> = default,
        pub template: Code,
        pub priority: Priority = default,
        /// Learners cannot opt out of it.
        pub mandatory: bool = default,
        pub deliver_to: DeliverTo = default,
        pub channels: Vec<ChannelStep>,
        pub retry: RetrySchedule = default,
        pub expires_after: Option<Period> = default,
        /// The name of a `datetime` variable. Tasks expire at that time.
        pub expires_with: Option<String> = default,
        pub on_unknown: OnUnknown = default,
        /// For verification codes: a task is never a duplicate, and cancels the previous unsent task to its address.
        pub latest_only: bool = default,
        pub cap: Caps = default,
        pub quiet_hours: Option<QuietHours> = default,
    }

    pub struct ChannelStep {
        pub channel: Channel,
        pub when: When = default,
        pub after: Option<Period> = default,
    }

    pub struct Cap {
        pub limit: u32,
        pub per: Period,
        pub then: OverCap = default,
        pub by: CapSubject = default,
    }

    /// In the recipient's time zone. The period may cross midnight.
    pub struct QuietHours {
        pub from: TimeOfDay,
        pub to: TimeOfDay,
    }
}

impl Scenario {
    /// An emergency goes by every channel at once, whatever an operator has made of its scenario.
    pub fn for_an_emergency(&self) -> Self {
        let at_once = |&channel: &Channel| ChannelStep { channel, ..ChannelStep::default() };
        Self {
            name: self.name.clone(),
            template: self.template.clone(),
            priority: Priority::Urgent,
            mandatory: true,
            deliver_to: DeliverTo::Both,
            // Push follows the inbox, so those without a device get no skipped delivery.
            channels: Channel::ALL.iter().filter(|channel| **channel != Channel::Push).map(at_once).collect(),
            retry: RetrySchedule([10, 30, 60, 300].map(Period::seconds).to_vec()),
            expires_after: Some(Period::hours(12)),
            ..Self::default()
        }
    }

    /// A letter's author chooses its channels, and the rest of the policy holds.
    pub fn for_a_letter(&self) -> Self {
        Self { channels: self.for_an_emergency().channels, expires_with: None, ..self.clone() }
    }

    pub fn step(&self, channel: Channel) -> Option<&ChannelStep> {
        self.channels.iter().find(|step| step.channel == channel)
    }

    /// Unless it lists push itself, an inbox item is also pushed to those who have a device, while it is unread.
    pub fn push_with_inbox(&self) -> Option<ChannelStep> {
        let has_inbox = self.step(Channel::InApp).is_some_and(|step| step.when == When::Always);
        let step = ChannelStep { channel: Channel::Push, when: When::Unread, after: None };
        (has_inbox && self.step(Channel::Push).is_none()).then_some(step)
    }

    /// Every channel that it may use, in order.
    pub fn used_channels(&self) -> impl Iterator<Item = Channel> {
        self.channels.iter().map(|step| step.channel).chain(self.push_with_inbox().map(|step| step.channel))
    }

    /// The external channels that come before `channel`.
    pub fn outside_before(&self, channel: Channel) -> impl Iterator<Item = Channel> {
        let channels = self.channels.iter().map(|step| step.channel);
        channels.take_while(move |earlier| *earlier != channel).filter(|earlier| earlier.is_external())
    }
}

/// The wait before each retry. An empty list means one attempt and no retries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RetrySchedule(pub Vec<Period>);

impl Default for RetrySchedule {
    fn default() -> Self {
        Self([1, 5, 15, 60].map(Period::minutes).to_vec())
    }
}

impl Parse for RetrySchedule {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        Self(Vec::parse(value, at))
    }
}

/// One cap, or a list of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Caps {
    Several(Vec<Cap>),
    One(Cap),
}

impl Caps {
    pub fn all(&self) -> &[Cap] {
        match self {
            Self::Several(caps) => caps,
            Self::One(cap) => std::slice::from_ref(cap),
        }
    }
}

impl PartialEq for Caps {
    fn eq(&self, other: &Self) -> bool {
        self.all() == other.all()
    }
}

impl Default for Caps {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

impl Parse for Caps {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        if value.is_array() { Self::Several(Vec::parse(value, at)) } else { Self::One(Cap::parse(value, at)) }
    }
}
