use std::collections::BTreeMap;

use crate::scenario::DeliverTo;
use crate::time::TimeOrDate;
use crate::{Code, Period, PlatformId, Secret, Time};

string_enum! {
    pub enum ConnectorKind { Moodle, Canvas, Oneroster, Icalendar }
}

impl ConnectorKind {
    /// A learning platform knows who has handed in, and can open the inbox by LTI.
    pub fn is_platform(self) -> bool {
        matches!(self, Self::Moodle | Self::Canvas)
    }

    /// The values of the setting `id_field`. The first is the default.
    pub fn id_fields(self) -> &'static [&'static str] {
        match self {
            Self::Moodle => &["id", "idnumber", "username"],
            Self::Canvas => &["id", "sis_user_id", "login_id"],
            Self::Oneroster => &["sourcedId", "identifier", "username"],
            Self::Icalendar => &[],
        }
    }

    /// The settings that it takes.
    pub fn settings(self) -> impl Iterator<Item = &'static str> {
        let own = match self {
            Self::Moodle => "token token_expires id_field courses learner_roles tell",
            Self::Canvas => "token token_expires id_field courses account tell",
            Self::Oneroster => "token_url client_id client_secret token_expires id_field organisations",
            Self::Icalendar => "groups tell",
        };
        own.split(' ').chain(["url", "prefix"])
    }
}

string_enum! {
    /// Who is told of one kind of thing.
    pub enum Told { Learner, Guardians, Both, Nobody }
}

impl Told {
    pub fn deliver_to(self) -> Option<DeliverTo> {
        match self {
            Self::Learner => Some(DeliverTo::Learner),
            Self::Guardians => Some(DeliverTo::Guardians),
            Self::Both => Some(DeliverTo::Both),
            Self::Nobody => None,
        }
    }
}

string_enum! {
    pub enum SyncStatus {
        Done,
        /// Nothing was stored, and a person must accept the changes.
        Held,
        /// The source could not be read whole. Nothing was removed.
        Failed,
    }
}

string_enum! {
    /// What a sync counts.
    pub enum SyncChange {
        PeopleAdded, PeopleChanged, PeopleRemoved, GroupsAdded, GroupsRenamed, GroupsRemoved, MembersAdded,
        MembersRemoved, GuardiansAdded, GuardiansRemoved, TeachersChanged, DeadlinesAdded, DeadlinesChanged,
        DeadlinesRemoved, ExceptionsChanged, News,
    }
}

request! {
    pub struct ConnectorRequest {
        pub kind: ConnectorKind,
        pub settings: ConnectorSettings = default,
        /// The time between syncs: 30 minutes unless given.
        pub every: Option<Period> = default,
        /// For its deadlines: `24h` and `2h` unless given.
        pub remind_before: Option<Vec<Period>> = default,
        /// When to chase work that has not been handed in.
        pub remind_after: Vec<Period> = default,
        /// `false` stops only the schedule. If omitted, the stored value is kept. A new connector is enabled.
        pub enabled: Option<bool> = default,
    }

    /// Each kind takes some of these. An omitted secret keeps its value, unless its host changes.
    pub struct ConnectorSettings {
        /// A calendar's is a secret.
        pub url: Option<String> = default,
        pub token: Option<Secret> = default,
        /// Canvas's account id: `self` unless given.
        pub account: Option<PlatformId> = default,
        pub token_url: Option<String> = default,
        pub client_id: Option<String> = default,
        pub client_secret: Option<Secret> = default,
        /// An alert begins two weeks before this day.
        pub token_expires: Option<TimeOrDate> = default,
        /// The source's field that is the recipient's id.
        pub id_field: Option<String> = default,
        /// Goes before each recipient id, group key and `biz_id`.
        pub prefix: Option<String> = default,
        /// The ids of the courses to read. If empty, all are read.
        pub courses: Vec<PlatformId> = default,
        /// The short names of Moodle's roles that make somebody a learner: `student` unless given.
        pub learner_roles: Vec<String> = default,
        /// The groups that a calendar's deadlines are for.
        pub groups: Vec<PlatformId> = default,
        /// The organisation of each OneRoster school, by its `sourcedId`. Other schools go to the connector's own.
        #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Code>))]
        pub organisations: BTreeMap<PlatformId, Code> = default,
        pub tell: Tell = default,
    }

    #[derive(Copy)]
    pub struct Tell {
        pub deadlines: Told = default,
        pub overdue: Told = default,
        pub grades: Told = default,
        pub announcements: Told = default,
        pub new_courses: Told = default,
    }

    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct SyncRequest {
        /// Reports what a sync would do, and stores nothing.
        pub dry_run: bool = default,
        /// The `accept` of a sync that was held. This sync goes ahead if it would be held for the same changes.
        pub accept: Option<String> = default,
    }
}

answer! {
    pub struct Connector {
        pub name: Code,
        pub kind: ConnectorKind,
        /// Without the secrets.
        pub settings: ConnectorSettings,
        /// The source's host. `null` if it takes only uploads.
        pub host: Option<String>,
        pub every: Period,
        pub remind_before: Vec<Period>,
        pub remind_after: Vec<Period>,
        pub enabled: bool,
        /// How its latest sync ended.
        pub status: Option<SyncStatus>,
        pub next_sync_at: Option<Time>,
        /// A platform has been registered to open the inbox by LTI.
        pub lti: bool,
        pub updated_at: Time,
    }

    pub struct SyncResult {
        pub status: SyncStatus,
        pub dry_run: bool,
        /// What it changed. For a dry run or a held sync, what it would change.
        #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, u32>))]
        pub changes: BTreeMap<SyncChange, u32>,
        /// Why it failed or is held.
        pub errors: Vec<String>,
        /// Single rows and fields that were left out.
        pub warnings: Vec<String>,
        /// Set if it is held. Send it with the next sync to accept these changes.
        pub accept: Option<String>,
        /// For a dry run: the first reminders of the next seven days.
        pub reminders: Vec<ComingReminder>,
        /// The number of requests to the source.
        pub calls: u32,
        pub began_at: Time,
        pub ended_at: Time,
    }

    pub struct ComingReminder {
        pub due_at: Time,
        pub name: String,
        pub course: Option<String>,
        /// The deadline of those who get it.
        pub at: Time,
        /// `null` if it is for whole groups.
        pub learners: Option<u32>,
    }

    #[derive(Default)]
    pub struct ConnectorTest {
        pub works: bool,
        /// Each missing permission, or another reason why it does not work.
        pub errors: Vec<String>,
        /// What it could not find, which may be because of a missing permission.
        pub warnings: Vec<String>,
        /// The courses that it can read.
        pub courses: Vec<Course>,
    }

    pub struct Course {
        pub id: PlatformId,
        pub name: String,
    }

    pub struct LtiInvitation {
        /// Paste it into the platform's form for dynamic registration. It works once.
        pub url: String,
        pub expires_at: Time,
    }
}
