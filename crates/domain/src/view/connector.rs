use crate::wire::connector::{Connector, SyncResult};
use crate::{PlatformId, StaffId};

answer! {
    pub struct ConnectorPage {
        pub connector: Connector,
        /// Set while a sync is running.
        pub progress: Option<SyncProgress>,
        /// Newest first.
        pub syncs: Vec<SyncResult>,
    }

    #[derive(Copy, Default)]
    pub struct SyncProgress {
        /// It has read the source.
        pub is_storing: bool,
        /// The requests made, or else the people, groups and deadlines stored.
        pub count: u32,
    }

    /// A teacher whom a connector found in its source.
    pub struct FoundTeacher {
        pub id: i64,
        pub name: String,
        pub email: Option<String>,
        /// The names of their classes.
        pub classes: Vec<String>,
        pub groups: Vec<PlatformId>,
        /// Set if their address has an account here.
        pub staff: Option<StaffId>,
    }
}

/// What an administrator allows in the source. The console and the manual list them.
pub const MOODLE_CAPABILITIES: &str = "webservice/rest:use, moodle/course:view, moodle/course:viewparticipants, \
    moodle/course:enrolreview, moodle/site:accessallgroups, moodle/site:viewuseridentity, moodle/user:viewdetails, \
    moodle/user:viewalldetails, moodle/grade:viewall, gradereport/user:view, mod/assign:view, mod/assign:viewgrades, \
    mod/quiz:view, mod/quiz:viewoverrides, mod/quiz:viewreports, mod/forum:viewdiscussion";
pub const MOODLE_FUNCTIONS: &str = "core_webservice_get_site_info, core_course_get_courses_by_field, \
    core_course_get_contents, core_enrol_get_enrolled_users, core_user_get_users_by_field, mod_assign_get_assignments, \
    mod_assign_list_participants, mod_assign_get_participant, mod_assign_get_submissions, \
    mod_assign_get_submission_status, mod_quiz_get_quizzes_by_courses, mod_quiz_get_overrides, \
    mod_quiz_get_user_attempts, gradereport_user_get_grade_items, mod_forum_get_forums_by_courses, \
    mod_forum_get_forum_discussions, tool_mobile_call_external_functions";
pub const CANVAS_PERMISSIONS: &str = "Courses - view list, Course Content - view, Users - view list, \
    Users - view primary email address, Users - view login IDs, SIS Data - read, Grades - view all grades, \
    Announcements - view";
