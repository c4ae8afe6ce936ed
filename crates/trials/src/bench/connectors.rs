//! Measures a large OneRoster ZIP, and counts the requests to a large Moodle.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::source::{Answers, SourceServer, moodle, oneroster};
use trials::{Api, Node, clock_set_back, email_of, items, until};

use super::report::{Figure, Target};
use super::{LEARNERS, Site};

const CLASSES: usize = 20_000;
const CLASSES_OF_A_LEARNER: usize = 5;
const MOODLE_LEARNERS: usize = 4_000;
const COURSES: usize = 300;
const IN_A_COURSE: usize = 65;
const ASSIGNMENTS_OF_A_COURSE: usize = 12;
const HOURS: i64 = 2;
const DAY: i64 = 86_400;

pub async fn oneroster(node: &Node, api: &Api) -> Result<Vec<Figure>> {
    let table = |header: &str, count, row: &dyn Fn(usize) -> String| {
        String::from_iter([format!("{header}\n")].into_iter().chain((0..count).map(|index| row(index) + "\n")))
    };
    let id = |kind: u32, index: usize| format!("{index:08x}-{kind:04x}-4000-8000-000000000000");
    let users = table("sourcedId,enabledUser,role,givenName,familyName,email,sms", LEARNERS, &|index| {
        format!("{},true,student,Learner,{index},{},+86138{index:08}", id(1, index), email_of(index))
    });
    let classes = table("sourcedId,title", CLASSES, &|index| format!("{},Class {index}", id(2, index)));
    let enrolments = table("sourcedId,classSourcedId,userSourcedId,role", LEARNERS * CLASSES_OF_A_LEARNER, &|index| {
        format!("{},{},{},student", id(3, index), id(2, index * 7_919 % CLASSES), id(1, index / CLASSES_OF_A_LEARNER))
    });
    let zip = oneroster::export("bulk", &[("users", &users), ("classes", &classes), ("enrollments", &enrolments)]);
    api.put("/connectors/records", &json!({"kind": "oneroster"})).await?;
    let upload = async |zip: Vec<u8>| {
        let (request, began) = (api.request(Method::POST, "/connectors/records/upload"), Instant::now());
        anyhow::Ok((request.body(zip).send().await?.json::<Value>().await?, began.elapsed().as_secs_f64()))
    };
    let (first, took) = upload(zip.clone()).await?;
    let memory = Figure::peak_memory("peak memory of one sync", node).map(|memory| memory.aiming(Target::Under(200.)));
    let (second, took_again) = upload(zip).await?;
    let is_whole = first["changes"]["people_added"] == LEARNERS
        && first["changes"]["members_added"] == LEARNERS * CLASSES_OF_A_LEARNER;
    let class = api.get(&format!("/groups/oneroster-class-{}", id(2, 7))).await?;
    ensure!(
        first["status"] == "done" && is_whole && class["members"] == 25,
        "the ZIP was stored wrongly: {first} {class}"
    );
    ensure!(
        second["status"] == "done"
            && second["changes"].as_object().is_some_and(|all| all.values().all(|count| count == 0)),
        "{second}"
    );
    let (refused, took_to_refuse) = upload(oneroster::export("bulk", &[("users", &"\n".repeat(201 << 20))])).await?;
    ensure!(refused["status"] == "failed", "{refused}");
    let figures = [
        Figure::new("seconds", took).aiming(Target::Under(60.)),
        Figure::new("unchanged, as a share of that", took_again / took).aiming(Target::Under(0.25)),
        Figure::new("refusing 201 MB unpacked, ms", took_to_refuse * 1e3).aiming(Target::Under(1_000.)),
    ];
    Ok(figures.into_iter().chain(memory).collect())
}

/// Each course has one assignment a week. In the holidays, the first is due in a month.
pub async fn moodle(site: &mut Site) -> Result<Vec<Figure>> {
    let (mut holidays, mut figures) = (site.start_another().await?, Vec::new());
    for (site, when, first_in) in [(site, "in term", -42 * DAY), (&mut holidays, "in the holidays", 30 * DAY)] {
        let source = SourceServer::start(school(jiff::Timestamp::now().as_second() + first_in)).await;
        let (key, api) = (site.install.create_key("admin")?, site.as_admin()?);
        api.put("/connectors/moodle", &json!({"kind": "moodle", "settings": source.settings()})).await?;
        let whole = api.post("/connectors/moodle/sync", &json!({})).await?;
        ensure!(whole["status"] == "done" && whole["changes"]["people_added"] == MOODLE_LEARNERS, "{whole}");
        requests_until_quiet(&source).await;
        // Each start is later than the last, so one sync and some reminders are due. The last one reads the site whole.
        let mut requests = Vec::new();
        for (syncs, seconds) in (2..).zip((1..=2 * HOURS).map(|step| step * 1_800).chain([DAY])) {
            site.node.stop().await?;
            site.node = site.install.serve_under(&[], &clock_set_back(-seconds)?).await?;
            let api = site.node.api(&key);
            let latest = until("a sync", async || {
                let log = api.get("/connectors/moodle/syncs").await?;
                Ok(items(&log["items"]).first().filter(|_| items(&log["items"]).len() >= syncs).cloned())
            });
            let latest = latest.await?;
            ensure!(latest["status"] == "done", "a scheduled sync failed: {latest}");
            let with_checks = requests_until_quiet(&source).await as f64;
            requests.push(if seconds == DAY {
                latest["calls"].as_f64().unwrap_or_default() / 24.
            } else {
                with_checks / HOURS as f64
            });
        }
        figures.push(Figure::new(&format!("requests an hour {when}"), requests.iter().sum()));
        figures.push(Figure::new("  of them, for the daily whole read", requests.pop().unwrap_or_default()));
        figures.push(Figure::new("  requests of the first sync", whole["calls"].as_f64().unwrap_or_default()));
    }
    Ok(figures)
}

async fn requests_until_quiet(source: &SourceServer) -> usize {
    let mut count = 0;
    loop {
        tokio::time::sleep(Duration::from_millis(1_500)).await;
        match source.take_requests().len() {
            0 => return count,
            more => count += more,
        }
    }
}

/// The courses' days and hours are spread evenly over the week.
fn school(first_due: i64) -> Answers {
    let (mut answers, courses) = (moodle::school(), || 100..100 + COURSES);
    let mut assignments = Vec::new();
    for course in courses() {
        let learners = || (0..IN_A_COURSE).map(move |place| 100 + (course * IN_A_COURSE + place) % MOODLE_LEARNERS);
        let ids = || course * ASSIGNMENTS_OF_A_COURSE..(course + 1) * ASSIGNMENTS_OF_A_COURSE;
        let due = |id: usize| {
            first_due + 7 * DAY * ((id % ASSIGNMENTS_OF_A_COURSE * COURSES + course % COURSES) as i64) / COURSES as i64
        };
        answers.insert(
            format!("core_enrol_get_enrolled_users {course}"),
            learners().map(|id| json!({"id": id, "roles": [{"shortname": "student"}]})).collect(),
        );
        for id in ids() {
            let status = |user: usize| if user.is_multiple_of(2) { "submitted" } else { "new" };
            answers.insert(
                format!("mod_assign_list_participants {id}"),
                learners().map(|user| json!({"id": user, "submissionstatus": status(user)})).collect(),
            );
            answers.insert(format!("mod_assign_get_participant {id}"), json!({"duedate": due(id)}));
        }
        let own = ids().map(|id| json!({"id": id, "cmid": id, "name": format!("Assignment {id}"), "duedate": due(id)}));
        assignments.push(json!({"id": course, "assignments": own.collect::<Value>()}));
    }
    let user =
        |id: usize| json!({"id": id, "fullname": format!("Learner {id}"), "email": email_of(id), "suspended": false});
    let forum = |id: usize| json!({"id": id, "course": id, "type": "news", "numdiscussions": 0});
    let lists = [
        (
            "core_course_get_courses_by_field",
            json!({"courses": courses().map(|id| json!({"id": id, "fullname": format!("Course {id}")})).collect::<Value>()}),
        ),
        ("core_course_get_contents", json!([])),
        ("core_user_get_users_by_field", (100..100 + MOODLE_LEARNERS).map(user).collect()),
        ("mod_assign_get_assignments", json!({"courses": assignments, "warnings": []})),
        ("mod_assign_get_submissions", json!({"assignments": [], "warnings": []})),
        ("mod_forum_get_forums_by_courses", courses().map(forum).collect()),
        ("mod_forum_get_forum_discussions", json!({"discussions": []})),
        ("gradereport_user_get_grade_items", json!({"usergrades": []})),
    ];
    answers.extend(lists.map(|(function, answer)| (function.to_owned(), answer)));
    answers
}
