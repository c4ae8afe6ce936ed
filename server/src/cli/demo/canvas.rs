//! A stand-in for the sample school's Canvas, on a loopback port of its own.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use domain::{Period, Time};
use serde_json::{Value, json};

use super::learners;

/// The demo reports that mail to this parent bounced.
pub const BOUNCING: &str = "anita@example.com";

const COURSES: [(u32, &str, [u32; 5]); 2] = [
    (311, "Introduction to Statistics", [9527, 9528, 9529, 9531, 9533]),
    (312, "大学物理", [9528, 9530, 9531, 9532, 9534]),
];

/// Each with their child. One address is mistyped, so that a sync has something to leave out.
const PARENTS: [(u32, &str, &str, u32); 5] = [
    (7001, "Morgan", "morgan@example.com", 9527),
    (7002, "李华", "li.hua@example.com", 9528),
    (7003, "王强", "wang.qiang@example,com", 9529),
    (7004, "Anita", BOUNCING, 9533),
    (7004, "Anita", BOUNCING, 9534),
];

/// The id, the course, the name, and the hours from the demo's first start until it is due.
const ASSIGNMENTS: [(u32, u32, &str, i64); 3] =
    [(905, 311, "Problem set 7", 22), (906, 312, "实验报告：单摆", 76), (907, 311, "Project outline", 148)];

/// Returns its origin. The first step of each path is the time of the demo's first start, so the dates never move.
pub async fn start() -> std::io::Result<String> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let origin = format!("http://{}", listener.local_addr()?);
    let respond = async |Path((began, path)): Path<(i64, String)>| {
        answer(Time::from_millis(began), &path).map(Json).ok_or(StatusCode::NOT_FOUND)
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/{began}/api/v1/{*path}", get(respond))).into_future());
    Ok(origin)
}

fn answer(began: Time, path: &str) -> Option<Value> {
    match path {
        "accounts/self/courses" => {
            return Some(COURSES.iter().map(|(id, name, _)| json!({"id": id, "name": name})).collect());
        }
        "announcements" => return Some(json!([])),
        _ => {}
    }
    let (id, list) = path.strip_prefix("courses/")?.split_once('/')?;
    let (course, _, members) = COURSES.into_iter().find(|(own, ..)| own.to_string() == id)?;
    let (teacher, due) = (course + 6_000, |hours| began + Period::hours(hours));
    let assignments = ASSIGNMENTS.into_iter().filter(|(_, own, ..)| *own == course);
    Some(match list {
        "enrollments" => {
            let parents = PARENTS.iter().filter(|(.., child)| members.contains(child));
            let parents = parents.map(
                |(id, .., child)| json!({"user_id": id, "type": "ObserverEnrollment", "associated_user_id": child}),
            );
            let learners = members.iter().map(|id| json!({"user_id": id, "type": "StudentEnrollment"}));
            learners.chain(parents).chain([json!({"user_id": teacher, "type": "TeacherEnrollment"})]).collect()
        }
        "users" => {
            let parents = PARENTS.iter().map(|(id, name, email, _)| json!({"id": id, "name": name, "email": email}));
            let name = if course == 311 { "Dana" } else { "赵敏" };
            learners()
                .into_iter()
                .chain(parents)
                .chain([json!({"id": teacher, "name": name, "email": format!("teacher{course}@example.com")})])
                .collect()
        }
        "assignments" => {
            let describe = |(id, _, name, hours)| {
                json!({"id": id, "name": name, "published": true, "due_at": due(hours), "submission_types": ["online_upload"],
                    "html_url": format!("https://learn.example.com/courses/{course}/assignments/{id}")})
            };
            assignments.map(describe).collect()
        }
        "effective_due_dates" => {
            // One learner has two more days.
            let own = |hours: i64| {
                members.map(|id| (id.to_string(), json!({"due_at": due(hours + if id == 9531 { 48 } else { 0 })})))
            };
            assignments.map(|(id, .., hours)| (id.to_string(), Value::from_iter(own(hours)))).collect()
        }
        "students/submissions" => json!([{"assignment_id": 905, "user_id": 9527, "submitted_at": due(-150)}]),
        _ => return None,
    })
}
