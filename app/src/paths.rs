//! The URL paths of the console's screens. Any module may import them.

mod query;

use domain::AnnouncementId;
pub use query::Query;

pub const ACCOUNT: &str = "/console/account";
pub const ALERTS: &str = "/console/alerts";
pub const ANNOUNCEMENTS: &str = "/console/announcements";
pub const ANSWERS_EXPORT: &str = "/console/answers.csv";
pub const AUDIT: &str = "/console/audit";
pub const BRAND: &str = "/console/brand";
pub const CALLS: &str = "/console/calls";
pub const CONNECTIONS: &str = "/console/connections";
pub const DEAD_LETTERS: &str = "/console/dead-letters";
pub const DRILL: &str = "/console/drill";
pub const EMBEDDING: &str = "/console/embedding";
pub const EMERGENCY: &str = "/console/emergency";
pub const EXPLAIN: &str = "/console/explain";
pub const FILES: &str = "/console/files";
pub const FORGOT_PASSWORD: &str = "/console/forgot-password";
pub const FOUND_TEACHERS: &str = "/console/staff/found";
pub const GROUPS: &str = "/console/groups";
pub const HOME: &str = "/console";
pub const IMPORT_PAGE: &str = "/console/recipients/import";
pub const IMPORT_ROSTER: &str = "/console/rosters/import";
pub const KEYS: &str = "/console/keys";
pub const LANGUAGE: &str = "/console/language";
pub const NEW_ANNOUNCEMENT: &str = "/console/announcements/new";
pub const NEW_PROVIDER: &str = "/console/providers/new";
pub const NEW_SCENARIO: &str = "/console/new-scenario";
pub const NEW_TEMPLATE: &str = "/console/new-template";
pub const NODES: &str = "/console/nodes";
pub const OBJECT: &str = "/console/object";
pub const OIDC: &str = "/console/oidc";
pub const ORGANISATIONS: &str = "/console/organisations";
pub const ORGANISATION_EXPORT: &str = "/console/organisation.jsonl";
pub const OVERVIEW: &str = "/console/overview";
pub const PASSWORD_LINK: &str = "/console/password";
pub const PREVIEW_ROSTER: &str = "/console/rosters/preview";
pub const PROVIDERS: &str = "/console/providers";
pub const RECIPIENTS: &str = "/console/recipients";
pub const RECIPIENT_EXPORT: &str = "/console/recipient.json";
pub const REVIEWS: &str = "/console/reviews";
pub const SCENARIOS: &str = "/console/scenarios";
pub const SEARCH: &str = "/console/search";
pub const SENDING: &str = "/console/sending";
pub const SETTINGS: &str = "/console/settings";
pub const SET_UP: &str = "/console/setup";
pub const SHEETS: &str = "/console/sheets";
pub const SIGN_IN: &str = "/console/sign-in";
pub const SIGN_OUT: &str = "/console/sign-out";
pub const STAFF: &str = "/console/staff";
pub const SUPPORT: &str = "/console/support";
pub const SUPPRESSIONS: &str = "/console/suppressions";
pub const TASKS: &str = "/console/tasks";
pub const TASKS_EXPORT: &str = "/console/tasks.csv";
pub const TEMPLATES: &str = "/console/templates";
pub const TIMETABLE: &str = "/console/upcoming/timetable";
pub const UPCOMING: &str = "/console/upcoming";
pub const UPLOAD_TO_CONNECTOR: &str = "/console/uploads/oneroster";
pub const USAGE_EXPORT: &str = "/console/usage.csv";
pub const WEBHOOKS: &str = "/console/webhooks";
pub const WRITE: &str = "/console/write";

/// The query parameter that opens any page or download in an organisation.
pub const ORGANISATION: &str = "organisation";
pub const ORGANISATION_COOKIE: &str = "belfry_organisation";

/// `address` as it is in another organisation. Opening it needs a full page load.
pub fn in_organisation(key: &str, address: &str) -> String {
    let (path, search) = address.split_once('?').unwrap_or((address, ""));
    Query::parse(search).with(ORGANISATION, key).at(path)
}

pub fn announcement_path(id: AnnouncementId) -> String {
    format!("{ANNOUNCEMENTS}/{id}")
}

pub fn template_path(code: &str) -> String {
    format!("{TEMPLATES}/{code}")
}

pub fn version_path(code: &str, version: u32) -> String {
    format!("{TEMPLATES}/{code}/versions/{version}")
}

pub fn edit_path(code: &str, version: u32) -> String {
    format!("{}/edit", version_path(code, version))
}

/// The page that explains a learner's message about `object`, or their latest message if `object` is `None`.
pub fn learner_path(recipient: &str, object: Option<Object<'_>>) -> String {
    object_query(object.unwrap_or_default()).with("recipient", recipient).at(EXPLAIN)
}

pub fn deadline_path(object: Object<'_>) -> String {
    object_query(object).at("/console/upcoming/deadline")
}

pub fn object_path(object: Object<'_>) -> String {
    object_query(object).at(OBJECT)
}

/// A `biz_type` and a `biz_id`.
pub type Object<'a> = (&'a str, &'a str);

pub fn object_query((biz_type, biz_id): Object<'_>) -> Query {
    Query::of(&[("biz_type", biz_type), ("biz_id", biz_id)])
}

pub fn scenario_path(code: &str) -> String {
    format!("{SCENARIOS}/{code}")
}

/// An id may contain any character, so it goes in the query string.
pub fn recipient_path(id: &str) -> String {
    Query::default().with("id", id).at("/console/recipients/one")
}

pub fn group_path(key: &str) -> String {
    Query::default().with("group", key).at(RECIPIENTS)
}

/// Where to redirect after signing in or changing language: `wanted` if it is a console page, else the home page.
pub fn return_path(wanted: &str) -> &str {
    let inside = wanted.strip_prefix(HOME).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    if inside && wanted.bytes().all(|byte| byte.is_ascii_graphic()) { wanted } else { HOME }
}
