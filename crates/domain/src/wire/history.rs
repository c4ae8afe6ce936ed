use super::address::Address;
use super::file::File;
use super::preferences::RecipientPreferences;
use super::question::GivenAnswer;
use super::recipient::{Person, Recipient};
use crate::history::{DeliveryResult, DeliveryStatus, Reach, Reason, TaskStatus, Verdict};
use crate::message::Message;
use crate::provider::Outcome;
use crate::{Channel, Code, DeliveryId, EventId, Period, PlatformId, TaskId, Time};

request! {
    /// A task must match every filter that is given.
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct TaskFilter {
        pub event: Option<EventId> = default,
        pub recipient: Option<PlatformId> = default,
        /// The learner whom a task is about, whether it went to them or to a guardian.
        pub subject: Option<PlatformId> = default,
        /// A recipient's current address, or an address that a delivery was sent to.
        pub email: Option<String> = default,
        /// A recipient's current number, or a number that a delivery was sent to.
        pub phone: Option<String> = default,
        pub biz_type: Option<PlatformId> = default,
        pub biz_id: Option<PlatformId> = default,
        pub occasion: Option<String> = default,
        pub scenario: Option<Code> = default,
        pub template: Option<Code> = default,
        pub template_version: Option<u32> = default,
        pub status: Option<TaskStatus> = default,
        pub reach: Option<Reach> = default,
        /// Whether the inbox item has been read. A task with no inbox item matches neither value.
        pub read: Option<bool> = default,
        /// This filter and the next six must all match the same delivery.
        pub channel: Option<Channel> = default,
        pub delivery_status: Option<DeliveryStatus> = default,
        pub reason: Option<Reason> = default,
        /// With `provider`, `sent` and `failed` refer to an attempt at that provider, not to the delivery.
        pub result: Option<DeliveryResult> = default,
        /// The delivery had an attempt at this provider.
        pub provider: Option<Code> = default,
        /// Whether the delivery is a dead letter: failed or unknown, and not yet retried or dismissed.
        pub dead_letter: Option<bool> = default,
        /// The delivery succeeded, but more than this long after it was due.
        pub slower_than: Option<Period> = default,
        /// A task's own key, or the `Idempotency-Key` that its event was posted with.
        pub idempotency_key: Option<String> = default,
        pub provider_message_id: Option<String> = default,
        /// Accepted at or after this time.
        pub from: Option<Time> = default,
        /// Accepted before this time.
        pub to: Option<Time> = default,
        pub limit: Option<u32> = default,
        pub cursor: Option<TaskId> = default,
    }

    /// Without a business object or an event, the latest message meant for the recipient is explained.
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct Question {
        pub recipient: PlatformId,
        pub biz_type: Option<PlatformId> = default,
        pub biz_id: Option<PlatformId> = default,
        /// For a message that has no business object.
        pub event: Option<EventId> = default,
    }
}

answer! {
    pub struct Explanation {
        pub verdict: Verdict,
        /// Text that staff can read to the learner, translated according to `Accept-Language`.
        pub summary: String,
        /// What staff can do about it.
        pub next_step: Option<String>,
        /// The learner's time zone, which `summary` and `next_step` use.
        pub time_zone: String,
        /// The task that the verdict is about: the latest task that has become due.
        pub task: Option<TaskId>,
        /// Newest first.
        pub tasks: Vec<Task>,
    }

    /// All the data that Belfry stores about one recipient, except secret variables.
    pub struct RecipientData {
        pub recipient: Recipient,
        pub addresses: Vec<Address>,
        pub preferences: RecipientPreferences,
        pub groups: Vec<PlatformId>,
        /// Without their addresses, which are their own data.
        pub guardians: Vec<Person>,
        /// The learners whose guardian they are.
        pub learners: Vec<Person>,
        /// The answers that they gave.
        pub answers: Vec<GivenAnswer>,
        /// `changes` and `tasks` are newest first.
        pub changes: Vec<RecipientNote>,
        pub tasks: Vec<Correspondence>,
    }

    /// A change of address, group, preference or deadline.
    pub struct RecipientNote {
        pub at: Time,
        /// Translated according to `Accept-Language`.
        pub text: String,
    }

    /// A task with unmasked addresses, and the content that was sent.
    pub struct Correspondence {
        pub task: Task,
        pub messages: Vec<Message>,
    }

    /// One event for one recipient.
    pub struct Task {
        pub id: TaskId,
        pub event: EventId,
        /// `null` for a one-off address without an id.
        pub recipient: Option<PlatformId>,
        pub recipient_name: Option<String>,
        /// The learner whom it is about. It differs from `recipient` for a guardian.
        pub subject: Option<PlatformId>,
        pub subject_name: Option<String>,
        /// The recipient's task that carries the same words, if this one is skipped as `combined`.
        pub combined_into: Option<TaskId>,
        pub scenario: Code,
        pub status: TaskStatus,
        pub biz_type: Option<PlatformId>,
        pub biz_id: Option<PlatformId>,
        pub occasion: Option<String>,
        /// `null` when the event had no business key, or its scenario never counts duplicates.
        pub idempotency_key: Option<String>,
        pub template: Code,
        pub template_version: u32,
        /// When the event was accepted.
        pub created_at: Time,
        pub send_at: Time,
        pub expires_at: Option<Time>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub attachments: Vec<File>,
        /// In the scenario's order.
        pub deliveries: Vec<Delivery>,
    }

    /// One task on one channel.
    pub struct Delivery {
        pub id: DeliveryId,
        pub channel: Channel,
        pub status: DeliveryStatus,
        pub reason: Option<Reason>,
        /// Masked.
        pub address: Option<String>,
        pub next_attempt_at: Option<Time>,
        /// Some of the text was cut to fit the channel.
        pub shortened: bool,
        /// Sent only to a sandbox, so nothing left Belfry.
        pub sandbox: bool,
        /// When the learner read the inbox item.
        pub read_at: Option<Time>,
        /// For a digest member: the delivery that sends the digest and has its attempts. It may be this delivery.
        pub digest: Option<DeliveryId>,
        /// Oldest first.
        pub attempts: Vec<Attempt>,
    }

    /// One attempt to send a delivery through one provider.
    pub struct Attempt {
        pub at: Time,
        /// `inbox` for the inbox, and `null` when no provider is known to have been reached.
        pub provider: Option<String>,
        /// The provider is a sandbox, so nothing left Belfry.
        pub sandbox: bool,
        /// Masked. Given if the delivery goes to several addresses.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub address: Option<String>,
        pub outcome: Outcome,
        pub provider_message_id: Option<String>,
        /// Translated according to `Accept-Language`. Addresses in the vendor's reply are masked.
        pub error: Option<String>,
        pub duration_ms: u32,
    }
}

impl Task {
    pub fn reach(&self) -> Reach {
        Reach::of(self.deliveries.iter().filter(|delivery| !delivery.sandbox).map(|delivery| delivery.status))
    }
}
