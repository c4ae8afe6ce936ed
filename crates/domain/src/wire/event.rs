use super::question::EventQuestion;
use crate::scenario::DeliverTo;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::ProblemDetails;
use super::recipient::RecipientChange;
use crate::history::{EventStatus, Reason, TaskStatus};
use crate::message::Message;
use crate::{Channel, Code, Cursor, EventId, FileId, Loose, Object, Parse, Period, PlatformId, Time};

request! {
    /// One request to notify an audience.
    pub struct EventRequest {
        pub scenario: Code,
        /// A recipient with an unknown id is created before the response is sent.
        pub recipients: Vec<Addressee> = default,
        /// The groups' members are read when the event is due.
        pub groups: Vec<PlatformId> = default,
        /// Every recipient that exists when the event is due.
        pub everyone: bool = default,
        /// Forms the business key with `biz_id` and `occasion`. A recipient gets only one task for each key.
        pub biz_type: Option<PlatformId> = default,
        pub biz_id: Option<PlatformId> = default,
        pub occasion: Option<Occasion> = default,
        /// Replaces each recipient's earlier task with this business key: cancels its unsent deliveries, and replaces
        /// its inbox item.
        pub replace: bool = default,
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub variables: Object = default,
        /// Uses only these of the scenario's channels. This also applies to fallbacks.
        pub channels: Option<Vec<Channel>> = default,
        /// Overrides the scenario's.
        pub deliver_to: Option<DeliverTo> = default,
        pub question: Option<EventQuestion> = default,
        /// The ids of uploaded files.
        pub attachments: Vec<FileId> = default,
        pub send_at: Option<Time> = default,
        pub expires_at: Option<Time> = default,
        pub occurred_at: Option<Time> = default,
        /// Stores nothing, and returns what would happen.
        pub dry_run: bool = default,
        /// The same as the `Idempotency-Key` header, for batch items.
        pub idempotency_key: Option<String> = default,
    }

    /// Addresses for this event only. The recipient's stored addresses do not change.
    pub struct OneOffAddresses {
        pub email: Option<String> = default,
        pub phone: Option<String> = default,
    }

    pub struct EventCancellation {
        /// Also removes the items from inboxes.
        pub withdraw: bool = default,
    }

    /// Cancels the events about a business object.
    pub struct Cancellation {
        pub biz_type: PlatformId,
        pub biz_id: PlatformId,
        pub scenario: Option<Code> = default,
        /// Cancels only for these recipients. An empty list cancels nothing.
        pub recipients: Option<Vec<PlatformId>> = default,
        /// Also removes the items from inboxes.
        pub withdraw: bool = default,
    }

    pub struct EventBatch {
        #[cfg_attr(feature = "openapi", schema(value_type = Vec<EventRequest>))]
        pub events: Vec<Value>,
    }
}

impl EventBatch {
    /// Each event is accepted or rejected separately, so each has its own errors.
    pub fn into_events(self) -> impl Iterator<Item = Loose<EventRequest>> {
        self.events.into_iter().map(Loose::parse)
    }
}

/// Distinguishes the notices about one business object, such as `T-60m`. Empty is the same as absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Occasion(pub String);

impl Parse for Occasion {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        if value == "" { Self::default() } else { Self(PlatformId::parse(value, at).to_string()) }
    }
}

/// A recipient named in an event: an id alone, or an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Addressee {
    Id(PlatformId),
    Described(Box<DescribedAddressee>),
}

answer! {
    /// Any recipient fields given here also update the stored recipient.
    pub struct DescribedAddressee {
        /// May be omitted when `to` is given.
        pub id: Option<PlatformId>,
        pub to: Option<OneOffAddresses>,
        /// Overrides the event's variables for this recipient.
        #[serde(default)]
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub variables: Object,
        /// Files for this recipient, besides the event's.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub attachments: Vec<FileId>,
        #[serde(flatten)]
        pub change: RecipientChange,
    }
}

impl Default for Addressee {
    fn default() -> Self {
        Self::Id(PlatformId::default())
    }
}

impl Parse for Addressee {
    fn parse(value: Value, at: &mut Cursor) -> Self {
        if !value.is_object() {
            return Self::Id(PlatformId::parse(value, at));
        }
        let Some(mut fields) = at.fields(value) else { return Self::default() };
        let (id, to, variables) = (fields.optional("id"), fields.optional("to"), fields.optional("variables"));
        let attachments = fields.optional("attachments");
        Self::Described(Box::new(DescribedAddressee { id, to, variables, attachments, change: fields.the_rest() }))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum EventAnswer {
    Accepted(Accepted),
    DryRun(DryRun),
}

string_enum! {
    /// What a dry run found for one delivery.
    pub enum DryRunDecision { Send, Wait, Skip, Expire, Fail }
}

answer! {
    pub struct Accepted {
        pub id: EventId,
    }

    /// Counts of tasks. Recipients who had no task yet will not get one, and are not counted.
    #[derive(Default)]
    pub struct Cancelled {
        /// Tasks that this call cancelled before any delivery was sent.
        pub cancelled: u64,
        /// Tasks with a delivery that was sent, is being sent or may have been sent. The rest of each is cancelled.
        pub already_sent: u64,
    }

    pub struct BatchResults {
        /// In the order of the request.
        pub results: Vec<BatchResult>,
    }

    pub struct BatchResult {
        /// The status that `POST /events` would have returned: 202, 200 for a dry run, or an error status.
        pub status: u16,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub id: Option<EventId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub dry_run: Option<DryRun>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub error: Option<ProblemDetails>,
    }

    #[derive(Default)]
    pub struct DryRun {
        /// The number of tasks that would be created.
        pub total: u64,
        pub duplicates: u64,
        pub reach: BTreeMap<Channel, ChannelReach>,
        /// Only the recipients named in the request.
        pub recipients: Vec<DryRunRecipient>,
    }

    #[derive(Default)]
    pub struct ChannelReach {
        /// Deliveries that would be sent, at once or after a wait.
        pub reached: u64,
        /// How many of `reached` would go only to a sandbox, and not to a person.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub sandbox: Option<u64>,
        /// For the inbox: how many of `reached` have never opened theirs, and would get nothing else.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub unopened: Option<u64>,
        pub expired: u64,
        /// Skipped or failed, by reason.
        pub missed: BTreeMap<Reason, u64>,
        /// How many of `reached` would be delayed, by reason.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub held: BTreeMap<Reason, u64>,
        /// The number of SMS parts that would be billed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub parts: Option<u64>,
        /// How long sending would take at the providers' rate limits, if they have any.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub takes: Option<Period>,
        /// How many messages exceed what remains of the providers' quotas for today.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub over_quota: Option<u64>,
    }

    pub struct DryRunRecipient {
        pub recipient: Option<PlatformId>,
        /// The learner whom it is about.
        pub subject: Option<PlatformId>,
        pub duplicate: bool,
        pub deliveries: Vec<DryRunDelivery>,
    }

    pub struct DryRunDelivery {
        pub channel: Channel,
        pub decision: DryRunDecision,
        pub reason: Option<Reason>,
        pub until: Option<Time>,
        pub address: Option<String>,
        /// With secret variables hidden.
        pub content: Option<Message>,
        /// `content` is omitted because the response already contains 8 MB of content.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub content_omitted: bool,
        pub shortened: bool,
    }

    pub struct Event {
        pub id: EventId,
        pub scenario: Code,
        /// `done` means that every delivery is final.
        pub status: EventStatus,
        pub created_at: Time,
        pub send_at: Time,
        pub expires_at: Option<Time>,
        pub occurred_at: Option<Time>,
        /// Recipients who already had a task with this business key.
        pub duplicates: u64,
        pub tasks: TaskCounts,
    }

    pub struct TaskCounts {
        /// Excludes duplicates.
        pub total: u64,
        /// Every task status is present.
        #[serde(flatten)]
        pub by_status: BTreeMap<TaskStatus, u64>,
    }
}
