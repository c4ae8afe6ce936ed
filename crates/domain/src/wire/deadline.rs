use super::event::Addressee;
use crate::scenario::DeliverTo;
use crate::time::TimeOrDate;
use crate::{Channel, Code, Cursor, Object, Parse, Patch, Period, PlatformId, Time};

request! {
    /// A business time, and when to send reminders for it. Send another `PUT` to move it.
    pub struct DeadlineRequest {
        pub scenario: Code,
        /// Also available to the template as the variable `at`. A date means 23:59 in the organisation's time zone.
        pub at: TimeOrDate,
        pub remind_before: Vec<Period>,
        /// Learners who are not done are told at these offsets that the work is overdue.
        pub remind_after: Vec<Period> = default,
        /// Who is told that it is overdue, if not those who get the other reminders.
        pub remind_after_to: Option<DeliverTo> = default,
        /// Only those learners have this deadline whose exception has `own_at`, or `"applies": true`.
        pub only_some: bool = default,
        /// An object entry may update the recipient's fields, but cannot have `variables`, `to` or `attachments`.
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
        /// Each reminder and notice by mail carries a calendar entry.
        pub calendar: bool = default,
        /// If `false`, recipients who were already reminded are not notified when the deadline moves.
        pub notify: Option<bool> = default,
    }

    /// An omitted field keeps its value.
    pub struct ExceptionRequest {
        /// A personal extension. It applies only if it is later than the deadline. `null` clears it.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<TimeOrDate>))]
        pub at: Patch<TimeOrDate> = default,
        /// The learner's own time, earlier or later. It stays when the deadline moves. `null` clears it.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<TimeOrDate>))]
        pub own_at: Patch<TimeOrDate> = default,
        /// `false` if the learner has no such deadline. `null` leaves that to the deadline's `only_some`.
        #[serde(skip_serializing_if = "Patch::is_keep")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<bool>))]
        pub applies: Patch<bool> = default,
        /// `true` stops the learner's reminders, and `false` resumes them.
        pub done: Option<bool> = default,
        /// If `false`, a learner who was already reminded is not notified of the new time.
        pub notify: Option<bool> = default,
    }

    /// Either all exceptions are stored, or none is.
    pub struct ExceptionBulk {
        pub recipients: Vec<ExceptionEntry>,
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
        /// The shortest first.
        pub remind_after: Vec<Period>,
        pub remind_after_to: Option<DeliverTo>,
        pub only_some: bool,
        pub calendar: bool,
        pub recipients: Vec<PlatformId>,
        pub groups: Vec<PlatformId>,
        pub everyone: bool,
        pub channels: Option<Vec<Channel>>,
        pub deliver_to: Option<DeliverTo>,
        /// Secret variables are hidden.
        #[cfg_attr(feature = "openapi", schema(value_type = Object))]
        pub variables: Object,
        /// The future reminders before the deadline, for learners without a time of their own.
        pub reminders: Vec<PlannedReminder>,
        /// The number of learners whose extension or own time is later than the deadline.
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
        pub own_at: Option<Time>,
        pub applies: Option<bool>,
        pub done: bool,
        /// Their own time or else the deadline, or their extension if that is later. `null` if they have no deadline.
        pub effective_at: Option<Time>,
    }

    #[derive(Default)]
    pub struct ExceptionEntry {
        pub id: PlatformId,
        #[serde(flatten)]
        pub change: ExceptionRequest,
    }
}

impl Parse for ExceptionEntry {
    fn parse(value: serde_json::Value, at: &mut Cursor) -> Self {
        let Some(mut fields) = at.fields(value) else { return Self::default() };
        Self { id: fields.required("id"), change: fields.the_rest() }
    }
}
