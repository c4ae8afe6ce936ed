//! Moodle's web services. An answer's key is its function, then the id of its course or activity, then the user's.

use std::collections::BTreeMap;

use domain::view::connector::MOODLE_FUNCTIONS;
use serde_json::{Value, json};

use super::{Answers, TOKEN};

const BATCH: &str = "tool_mobile_call_external_functions";
/// In the order of their ids, from 1.
const ASSIGNMENTS: [&str; 12] = [
    "essay",
    "team",
    "teamall",
    "hidden",
    "restricted",
    "nodue",
    "marked",
    "lab",
    "grouponly",
    "gated",
    "offline",
    "blind",
];

pub fn recorded_text(file: &str) -> String {
    std::fs::read_to_string(format!("{}/recordings/moodle/{file}", env!("CARGO_MANIFEST_DIR"))).expect(file)
}

pub fn recorded(name: &str) -> Value {
    serde_json::from_str(&recorded_text(&format!("{name}.json"))).expect(name)
}

fn batched(name: &str) -> Vec<Value> {
    let answer = recorded(&format!("{BATCH}.{name}"));
    items(&answer["responses"]).iter().map(|one| serde_json::from_str(one["data"].as_str().unwrap()).unwrap()).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().expect("it is a list")
}

/// The recorded site, whose service has only the functions that the manual lists.
pub fn school() -> Answers {
    let mut answers = Answers::new();
    for (name, ids) in [
        ("core_webservice_get_site_info.ok", ""),
        ("core_course_get_courses_by_field.all", ""),
        ("core_course_get_contents.course", " 2"),
        ("core_enrol_get_enrolled_users.onlyactive", " 2"),
        ("core_user_get_users_by_field.ids", ""),
        ("mod_assign_get_assignments.all", ""),
        ("mod_assign_get_submissions.all", ""),
        ("mod_assign_get_submission_status.essay_dev", " 1 6"),
        ("mod_assign_get_submission_status.lab_dev", " 8 6"),
        ("mod_quiz_get_quizzes_by_courses.all", ""),
        ("mod_quiz_get_overrides.quiz", " 1"),
        ("gradereport_user_get_grade_items.course", " 2"),
        ("mod_forum_get_forums_by_courses.all", ""),
        ("mod_forum_get_forum_discussions.announcements", " 1"),
    ] {
        answers.insert(format!("{}{ids}", name.split('.').next().unwrap()), recorded(name));
    }
    for (id, name) in (1..).zip(ASSIGNMENTS) {
        answers.insert(
            format!("mod_assign_list_participants {id}"),
            recorded(&format!("mod_assign_list_participants.{name}")),
        );
        let learners = if name == "hidden" { Vec::new() } else { batched(&format!("get_participant_{name}")) };
        answers.extend(learners.into_iter().map(|one| (format!("mod_assign_get_participant {id} {}", one["id"]), one)));
    }
    answers.extend(
        (3..)
            .zip(batched("get_user_attempts"))
            .map(|(user, one)| (format!("mod_quiz_get_user_attempts 1 {user}"), one)),
    );
    let functions = MOODLE_FUNCTIONS.split(", ").map(|name| json!({"name": name}));
    answers.get_mut("core_webservice_get_site_info").unwrap()["functions"] = functions.collect();
    answers
}

pub(super) fn answer(answers: &Answers, function: &str, form: &BTreeMap<String, String>) -> Value {
    if form["wstoken"] != TOKEN {
        return recorded("core_webservice_get_site_info.error_bad_token");
    } else if function != BATCH {
        return call(answers, function, form);
    }
    let mut responses = Vec::new();
    while let Some(function) = form.get(&format!("requests[{}][function]", responses.len())) {
        let arguments: BTreeMap<String, Value> =
            serde_json::from_str(&form[&format!("requests[{}][arguments]", responses.len())]).unwrap();
        let answer =
            call(answers, function, &arguments.into_iter().map(|(name, value)| (name, value.to_string())).collect());
        let failed = answer.get("errorcode").is_some();
        responses.push(json!({"error": failed, if failed { "exception" } else { "data" }: answer.to_string()}));
        if failed {
            break;
        }
    }
    json!({"responses": responses})
}

/// A key with fewer ids answers for everything that has no key of its own.
fn call(answers: &Answers, function: &str, arguments: &BTreeMap<String, String>) -> Value {
    if items(&answers["core_webservice_get_site_info"]["functions"]).iter().all(|one| one["name"] != function) {
        return recorded("core_user_get_users.error_not_in_service");
    }
    let ids = ["courseid", "assignid", "quizid", "forumid", "userid"]
        .into_iter()
        .filter_map(|name| arguments.get(name).map(String::as_str));
    let key = Vec::from_iter([function].into_iter().chain(ids));
    match (1..=key.len()).rev().find_map(|length| answers.get(&key[..length].join(" "))) {
        None => json!({"exception": "moodle_exception", "errorcode": "invalidrecord"}),
        Some(Value::Array(users)) if function == "core_user_get_users_by_field" => {
            let wanted = Vec::from_iter(arguments.values().filter_map(|id| id.parse::<u64>().ok()));
            users.iter().filter(|user| user["id"].as_u64().is_some_and(|id| wanted.contains(&id))).cloned().collect()
        }
        Some(answer) => answer.clone(),
    }
}
