use crate::history::{DeliveryStatus, Reason};
use crate::template::Category;
use crate::{Channel, Code, DeliveryId, EventId, PlatformId, Secret, TaskId, Time, WebhookMessageId};

string_enum! {
    /// What a webhook can subscribe to.
    pub enum WebhookTopic { Sent, Delivered, Failed, Dead, Read, Unsubscribed, Answered }
}

string_enum! {
    pub enum WebhookMessageStatus { Queued, Sent, Dead }
}

impl WebhookTopic {
    /// Skipped and cancelled deliveries are not reported.
    pub fn of(status: DeliveryStatus) -> Option<Self> {
        use DeliveryStatus as Delivery;
        match status {
            Delivery::Sent => Some(Self::Sent),
            Delivery::Delivered => Some(Self::Delivered),
            Delivery::Failed | Delivery::Unknown | Delivery::Expired => Some(Self::Failed),
            Delivery::Dead => Some(Self::Dead),
            Delivery::Queued | Delivery::Sending | Delivery::Skipped | Delivery::Cancelled => None,
        }
    }

    /// The `type` of its messages.
    pub fn message_type(self) -> String {
        match self {
            Self::Unsubscribed => format!("recipient.{self}"),
            Self::Answered => format!("question.{self}"),
            _ => format!("delivery.{self}"),
        }
    }
}

request! {
    pub struct WebhookRequest {
        pub url: String,
        /// If omitted, the stored topics are kept. A new webhook gets all topics.
        pub topics: Option<Vec<WebhookTopic>> = default,
        /// If omitted, the stored value is kept. A new webhook is enabled. While disabled, nothing is sent or queued.
        pub enabled: Option<bool> = default,
        /// `whsec_` and 24 to 64 bytes in base64. If omitted, it is kept, or generated for a new webhook.
        pub secret: Option<Secret> = default,
        /// Generates a new secret. For a day after any change, messages are also signed with the previous secret.
        pub renew_secret: bool = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct WebhookMessageFilter {
        pub status: Option<WebhookMessageStatus> = default,
        pub limit: Option<u32> = default,
        pub cursor: Option<WebhookMessageId> = default,
    }
}

answer! {
    pub struct Webhook {
        pub name: Code,
        pub url: String,
        pub topics: Vec<WebhookTopic>,
        pub enabled: bool,
        /// Only in the response to the call that generated it.
        pub secret: Option<Secret>,
        /// The number of messages waiting to be sent.
        pub queued: u64,
        /// The number of messages that failed permanently.
        pub dead: u64,
        pub updated_at: Time,
    }

    pub struct WebhookMessage {
        pub id: WebhookMessageId,
        pub status: WebhookMessageStatus,
        pub attempts: u32,
        pub last_attempt_at: Option<Time>,
        pub next_attempt_at: Option<Time>,
        /// Why the latest attempt failed, translated according to `Accept-Language`.
        pub error: Option<String>,
        pub body: WebhookBody,
    }

    /// The body that is posted to the webhook.
    pub struct WebhookBody {
        /// Such as `delivery.sent` or `recipient.unsubscribed`.
        pub r#type: String,
        /// When it happened.
        pub timestamp: Time,
        pub data: WebhookData,
    }

    #[derive(Default)]
    pub struct WebhookData {
        pub recipient: Option<PlatformId>,
        /// The learner whom the message or the answer is about.
        pub subject: Option<PlatformId>,
        /// Set for an answer.
        pub choice: Option<String>,
        pub channel: Option<Channel>,
        /// Set for an opt-out.
        pub category: Option<Category>,
        pub delivery: Option<DeliveryId>,
        pub status: Option<DeliveryStatus>,
        pub reason: Option<Reason>,
        pub task: Option<TaskId>,
        pub event: Option<EventId>,
        pub scenario: Option<Code>,
        pub biz_type: Option<PlatformId>,
        pub biz_id: Option<PlatformId>,
        pub occasion: Option<String>,
    }

    pub struct Replayed {
        pub replayed: u64,
    }
}
