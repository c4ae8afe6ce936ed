//! Calls Moodle's web service functions, singly and in batches.

use domain::Phrase;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::web::{Web, unexpected};
use crate::{Failure, Result, Source};

pub const BATCH: &str = "tool_mobile_call_external_functions";
const CALLS_IN_A_BATCH: usize = 50;

/// A function, and the capabilities that it needs.
#[derive(Clone, Copy)]
pub struct Function(pub &'static str, pub &'static str);

pub const SITE_INFO: Function = Function("core_webservice_get_site_info", "webservice/rest:use");
pub const COURSES: Function = Function("core_course_get_courses_by_field", "moodle/course:view");
pub const CONTENTS: Function = Function("core_course_get_contents", "moodle/course:view");
pub const ROSTER: Function = Function(
    "core_enrol_get_enrolled_users",
    "moodle/course:view, moodle/course:viewparticipants, moodle/course:enrolreview",
);
pub const USERS: Function = Function(
    "core_user_get_users_by_field",
    "moodle/user:viewdetails, moodle/user:viewalldetails, moodle/site:viewuseridentity",
);
pub const ASSIGNMENTS: Function = Function("mod_assign_get_assignments", "moodle/course:view, mod/assign:view");
pub const PARTICIPANTS: Function =
    Function("mod_assign_list_participants", "mod/assign:viewgrades, moodle/site:accessallgroups");
pub const PARTICIPANT: Function = Function("mod_assign_get_participant", "mod/assign:viewgrades");
pub const SUBMISSIONS: Function = Function("mod_assign_get_submissions", "mod/assign:viewgrades");
pub const SUBMISSION_STATUS: Function = Function("mod_assign_get_submission_status", "mod/assign:viewgrades");
pub const QUIZZES: Function = Function("mod_quiz_get_quizzes_by_courses", "moodle/course:view, mod/quiz:view");
pub const OVERRIDES: Function = Function("mod_quiz_get_overrides", "mod/quiz:viewoverrides");
pub const ATTEMPTS: Function = Function("mod_quiz_get_user_attempts", "mod/quiz:viewreports");
/// Moodle 5.0's name for it.
pub const QUIZ_ATTEMPTS: Function = Function("mod_quiz_get_user_quiz_attempts", "mod/quiz:viewreports");
pub const GRADES: Function =
    Function("gradereport_user_get_grade_items", "gradereport/user:view, moodle/grade:viewall");
pub const FORUMS: Function = Function("mod_forum_get_forums_by_courses", "mod/forum:viewdiscussion");
pub const DISCUSSIONS: Function = Function("mod_forum_get_forum_discussions", "mod/forum:viewdiscussion");

impl Function {
    pub fn refused(self, code: &str) -> Failure {
        Failure::of_part(
            Phrase::new("sync-moodle-capability").with("function", self.0).with("capabilities", self.1),
            code,
        )
    }

    pub fn missing(self) -> Phrase {
        Phrase::new("sync-moodle-function").with("function", self.0)
    }

    /// Moodle's message is left out. It is in the site's language, and may quote the call.
    fn failure(self, code: &str) -> Failure {
        match code {
            "invalidtoken" => Phrase::new("sync-token-refused").into(),
            "accessexception" if self.0 == SITE_INFO.0 => Phrase::new("sync-moodle-access").into(),
            "accessexception" => Failure::of_part(self.missing(), code),
            "sitemaintenance" => Phrase::new("sync-maintenance").into(),
            "nopermission"
            | "nopermissions"
            | "requireloginerror"
            | "errorcoursecontextnotvalid"
            | "nopermissiontoviewgrades" => self.refused(code),
            _ => Failure::of_part(
                Phrase::new("sync-moodle-error").with("function", self.0).with("code", crate::text::name(code)),
                code,
            ),
        }
    }

    fn read<T: DeserializeOwned>(self, answer: &[u8]) -> Result<T> {
        match serde_json::from_slice::<Exception>(answer) {
            Ok(Exception { errorcode }) => Err(self.failure(&errorcode)),
            Err(_) => serde_json::from_slice(answer).map_err(|_| unexpected()),
        }
    }
}

#[derive(Deserialize)]
struct Exception {
    errorcode: String,
}

#[derive(Deserialize)]
pub struct Warning {
    #[serde(default)]
    pub item: String,
    #[serde(default)]
    pub itemid: u64,
    pub warningcode: String,
}

pub struct Service<'a> {
    pub source: &'a Source,
    web: Web<'a>,
    functions: Vec<String>,
    /// The address at which learners know the site.
    pub site: String,
}

impl<'a> Service<'a> {
    pub async fn open(source: &'a Source) -> Result<Self> {
        #[derive(Deserialize)]
        struct Site {
            siteurl: String,
            functions: Vec<Named>,
        }
        #[derive(Deserialize)]
        struct Named {
            name: String,
        }
        let service = Self { source, web: source.web(&source.url()?)?, functions: Vec::new(), site: String::new() };
        let Site { siteurl, functions } = service.call(SITE_INFO, json!({})).await?;
        Ok(Self { site: siteurl, functions: functions.into_iter().map(|one| one.name).collect(), ..service })
    }

    pub fn has(&self, function: &str) -> bool {
        self.functions.iter().any(|name| name == function)
    }

    pub fn attempts(&self) -> Function {
        if self.has(QUIZ_ATTEMPTS.0) { QUIZ_ATTEMPTS } else { ATTEMPTS }
    }

    pub async fn call<T: DeserializeOwned>(&self, function: Function, arguments: Value) -> Result<T> {
        function.read(&self.post(function.0, arguments).await?)
    }

    async fn post(&self, function: &str, mut arguments: Value) -> Result<Vec<u8>> {
        (arguments["wstoken"], arguments["wsfunction"]) = (self.source.token().into(), function.into());
        let mut form = vec![("moodlewsrestformat".to_owned(), "json".to_owned())];
        flatten("", &arguments, &mut form);
        let url = format!("{}/webservice/rest/server.php", self.source.site());
        let answer = self.web.send(|client| client.post(&url).form(&form)).await?;
        if answer.status == 403 && answer.body.is_empty() {
            return Err(Phrase::new("sync-moodle-rest-off").into());
        }
        Ok(answer.success()?.body)
    }

    /// Returns one result for each call. A batch stops at its first error, so the rest is sent again.
    pub async fn call_each<T: DeserializeOwned>(
        &self,
        function: Function,
        calls: Vec<Value>,
    ) -> Result<Vec<Result<T>>> {
        #[derive(Deserialize)]
        struct Batch {
            responses: Vec<Response>,
        }
        #[derive(Deserialize)]
        struct Response {
            data: Option<String>,
            exception: Option<String>,
        }
        let mut results: Vec<Result<T>> = Vec::new();
        while results.len() < calls.len() {
            let rest = &calls[results.len()..calls.len().min(results.len() + CALLS_IN_A_BATCH)];
            if rest.len() == 1 || !self.has(BATCH) {
                results.push(self.call(function, rest[0].clone()).await);
            } else {
                let requests = Vec::from_iter(
                    rest.iter().map(|call| json!({"function": function.0, "arguments": call.to_string()})),
                );
                let Batch { responses } = self.call(Function(BATCH, ""), json!({"requests": requests})).await?;
                if !(1..=rest.len()).contains(&responses.len()) {
                    return Err(Failure::empty());
                }
                let read =
                    |Response { data, exception }| function.read(exception.or(data).unwrap_or_default().as_bytes());
                results.extend(responses.into_iter().map(read));
            }
            // Any other error would only repeat for each of the other learners.
            if let Some(Err(failure)) = results.last()
                && !["usernotincourse", "userisfilteredout", "invaliduser", "suspended"].contains(&&*failure.code)
            {
                return Err(failure.clone());
            }
        }
        Ok(results)
    }
}

/// Writes nested values as PHP reads them: `options[0][name]`.
fn flatten(name: &str, value: &Value, form: &mut Vec<(String, String)>) {
    let inner = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}[{key}]") };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| flatten(&inner(key), value, form)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| flatten(&inner(&index.to_string()), item, form))
        }
        Value::String(text) => form.push((name.to_owned(), text.clone())),
        number => form.push((name.to_owned(), number.to_string())),
    }
}
