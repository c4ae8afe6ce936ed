use super::event::Addressee;
use crate::scenario::DeliverTo;
use crate::{Channel, Code, Object, Patch, Period, PlatformId, Time};

request! {
    /// A business time, and when to send reminders for it. Send another `PUT` to move it.
    pub struct DeadlineRequest {
        pub scenario: Code,
        /// Also available to the template as the variable `at`.
        pub at: Time,
        pub remind_before: Vec<Period>,
        /// An object entry may update the recipient's fields, but cannot have `variables` or `to`.
        pub recipients: Vec<Addressee> = default,
        /// The groups' members are read when a reminder is due.
        pub groups: Vec<PlatformId> = default,
        pub everyone: bool = default,
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub variables: Object = default,
        /// Uses only these of the scenario's channels.
        pub channels: Option<Vec<Channel>> = default,
        /// Overrides the scenario's.
        pub deliver_to: Option<DeliverTo> = default,
        /// If `false`, recipients who were already reminded are not notified when the deadline moves.
        pub notify: Option<bool> = default,
    }

    /// An omitted field keeps its value.
    pub struct ExceptionRequest {
        /// A personal extension. It applies only if it is later than the deadline. `null` clears it.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Time>))]
        pub at: Patch<Time> = default,
        /// `true` stops the learner's reminders, and `false` resumes them.
        pub done: Option<bool> = default,
        /// If `false`, a learner who was already reminded is not notified of the new time.
        pub notify: Option<bool> = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct DeadlineCancellation {
        /// If `false`, recipients who were already reminded are not notified of the cancellation.
        pub notify: Option<bool> = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct DeadlineFilter {
        pub limit: Option<u32> = default,
        pub cursor: Option<String> = default,
    }
}

answer! {
    pub struct Deadline {
        pub biz_type: PlatformId,
        pub biz_id: PlatformId,
        /// The name used for the deadline in notices.
        pub name: String,
        pub scenario: Code,
        pub at: Time,
        /// The longest first.
        pub remind_before: Vec<Period>,
        pub recipients: Vec<PlatformId>,
        pub groups: Vec<PlatformId>,
        pub everyone: bool,
        pub channels: Option<Vec<Channel>>,
        pub deliver_to: Option<DeliverTo>,
        /// Secret variables are hidden.
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub variables: Object,
        /// The future reminders for learners without an extension.
        pub reminders: Vec<PlannedReminder>,
        /// The number of learners whose extension is later than the deadline.
        pub extensions: u64,
        pub done: u64,
        pub updated_at: Time,
    }

    pub struct PlannedReminder {
        pub before: Period,
        pub due_at: Time,
        pub expires_at: Time,
    }

    /// The state of a deadline for one learner.
    pub struct Exception {
        pub recipient: PlatformId,
        /// The learner's extension.
        pub at: Option<Time>,
        pub done: bool,
        /// The deadline or the extension, whichever is later.
        pub effective_at: Time,
    }
}
