use crate::message::Message;
use crate::provider::Outcome;
use crate::template::{Category, Severity, TemplateSource, VersionStatus};
use crate::{Channel, Code, EventId, Locale, Object, PlatformId, Time};

request! {
    pub struct DraftChange {
        /// The revision that this change is based on. If a newer revision has been saved, the response is 409.
        pub revision: u32,
        pub source: TemplateSource,
    }

    /// What the reviewer saw. If either value has changed since then, the response is 409.
    pub struct Approval {
        pub revision: Option<u32> = default,
        /// The live version that it replaces, or 0 for none. Required if approval would undo newer live changes.
        pub live_version: Option<u32> = default,
    }

    pub struct Restoration {
        /// Unsent messages use the restored version, unless this is `true`.
        pub keep_waiting_wording: bool = default,
    }

    pub struct Rejection {
        /// What the author should change.
        pub comment: String,
    }

    pub struct TemplateChange {
        /// New events for a disabled template are rejected. Events that were already accepted are still sent.
        pub disabled: bool,
    }

    pub struct PreviewRequest {
        /// The preview uses this recipient's name, locale and time zone.
        pub recipient: Option<PlatformId> = default,
        pub locale: Option<Locale> = default,
        pub time_zone: Option<String> = default,
        /// One of this template's events, whose variables are used instead of the examples. Secrets stay hidden.
        pub event: Option<EventId> = default,
        /// Overrides the examples, or the event's variables.
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub variables: Object = default,
    }

    /// A test message. It is sent at once with the examples, is marked as a test, and is not kept in the history.
    pub struct TestSend {
        pub channel: Channel,
        pub locale: Option<Locale> = default,
        /// Your own phone number or openid. A staff member's test mail always goes to their own address.
        pub to: Option<String> = default,
    }
}

answer! {
    pub struct Template {
        pub code: Code,
        /// From the live version, or from the newest version if none is live.
        pub name: String,
        pub category: Category,
        pub disabled: bool,
        /// Events use `default`'s live version, until this organisation has a live version of its own.
        pub inherited: bool,
        pub live_version: Option<u32>,
        /// The scenarios that use it.
        pub scenarios: Vec<Code>,
        /// Newest first. In a list of templates, only the versions that are drafts, in review or live.
        pub versions: Vec<VersionSummary>,
    }

    pub struct VersionSummary {
        pub template: Code,
        pub version: u32,
        pub name: String,
        pub status: VersionStatus,
        /// Increases each time a draft is saved.
        pub revision: u32,
        /// Everybody who has saved this version: staff by mail address, and API keys by name.
        pub authors: Vec<String>,
        pub created_at: Time,
        pub updated_at: Time,
        /// Who approved or rejected it.
        pub reviewer: Option<String>,
        pub reviewed_at: Option<Time>,
        /// Why it was rejected.
        pub comment: Option<String>,
    }

    pub struct Version {
        #[serde(flatten)]
        pub summary: VersionSummary,
        pub source: TemplateSource,
        pub findings: Vec<FindingDetails>,
    }

    /// A problem that a check found, translated according to `Accept-Language`.
    pub struct FindingDetails {
        pub severity: Severity,
        /// An RFC 6901 pointer into the source.
        pub pointer: String,
        /// From 1, counted in characters.
        pub line: Option<u32>,
        pub column: Option<u32>,
        pub detail: String,
    }

    pub struct Preview {
        pub locale: Locale,
        pub time_zone: String,
        /// One for each channel that could be rendered.
        pub messages: Vec<PreviewMessage>,
        pub findings: Vec<FindingDetails>,
    }

    pub struct PreviewMessage {
        #[serde(flatten)]
        pub message: Message,
        pub shortened: bool,
        /// For an SMS with a text.
        pub sms_length: Option<SmsLength>,
    }

    pub struct SmsLength {
        pub characters: u32,
        /// SMS parts on the Chinese mainland, including a signature of four characters.
        pub mainland_parts: u32,
        pub international_parts: u32,
    }

    pub struct TestResult {
        pub provider: Code,
        /// The provider is a sandbox, so nothing left Belfry.
        pub sandbox: bool,
        /// Masked.
        pub address: String,
        pub outcome: Outcome,
        pub error: Option<String>,
        pub message: Message,
    }

    /// The result of testing a version against recent real events. Secret variables stay hidden.
    #[derive(Default)]
    pub struct Replay {
        /// The number of events tested: at most the last 200.
        pub events: u32,
        /// How many events would still be accepted, but with different content.
        pub changed: u32,
        pub refused: Vec<RefusedCaller>,
        /// A few of the changed events.
        pub samples: Vec<ReplaySample>,
    }

    pub struct RefusedCaller {
        /// The name of the caller's API key.
        pub caller: String,
        pub events: u32,
        pub latest_event: EventId,
        pub latest_at: Time,
        /// The errors that the latest of these events would get.
        pub errors: Vec<super::error::FaultDetails>,
    }

    pub struct ReplaySample {
        pub event: EventId,
        pub at: Time,
        pub differences: Vec<Difference>,
    }

    /// How one field differs between two versions, or between two renderings.
    pub struct Difference {
        /// Such as `/content/en/email/subject`, `/variables/exam_name/required` or `/name`. A rendering has the
        /// same pointers as the source, with a mail's text as its `body`.
        pub pointer: String,
        pub parts: Vec<DifferencePart>,
    }

    pub struct DifferencePart {
        pub change: TextChange,
        pub text: String,
    }
}

string_enum! {
    pub enum TextChange { Same, Added, Removed }
}
