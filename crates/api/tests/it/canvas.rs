//! The Canvas connector. No live Canvas was recorded, so the answers follow its API documentation.

use serde_json::{Value, json};
use testkit::database::Database;
use testkit::source::{Answers, Fault, SourceServer};

use crate::harness::Belfry;
use crate::sources::{assert_ended, item};

testkit::on_both_databases!(learners_observers_dates_and_posted_grades_are_followed);

pub const COURSE: &str = "/api/v1/courses/1";

pub fn school() -> Answers {
    let enrolment = |user: u32, kind: &str, section: u32| json!({"user_id": user.to_string(), "type": format!("{kind}Enrollment"), "course_section_id": section});
    let mut enrolments = Vec::from_iter((1..=6).map(|user| enrolment(user, "Student", 1 + user % 2)));
    enrolments.extend([enrolment(7, "Teacher", 1), enrolment(8, "StudentView", 1), enrolment(9, "Observer", 1)]);
    enrolments.push(json!({"user_id": 10, "type": "ObserverEnrollment", "associated_user_id": 1}));
    let user = |id: u32| json!({"id": id, "name": format!("User {id}"), "email": format!("user{id}@example.com"), "sis_user_id": (id < 7).then(|| format!("S{id}"))});
    let due = |day: u32| json!({"due_at": format!("2027-01-{day}T09:00:00Z")});
    let assignment = |id: u32, published: bool| json!({"id": id, "name": format!("Essay {id}"), "published": published, "due_at": due(20)["due_at"], "submission_types": ["online_upload"]});
    let submissions = json!([
        {"id": 1, "assignment_id": 1, "user_id": 1, "submitted_at": "2027-01-09T10:00:00Z", "score": 9, "posted_at": null},
        {"id": 2, "assignment_id": 1, "user_id": 2, "workflow_state": "graded", "score": 0},
        {"id": 3, "assignment_id": 1, "user_id": 5, "excused": true},
        {"id": 4, "assignment_id": 1, "user_id": 6, "submitted_at": "2027-01-09T10:00:00Z", "redo_request": true},
    ]);
    let of_course = [
        ("enrollments", enrolments.into()),
        ("users", (1..=10).map(user).collect()),
        ("sections", json!([{"id": 1, "name": "A"}, {"id": 2, "name": "B"}])),
        ("assignments", json!([assignment(1, true), assignment(2, false)])),
        (
            "effective_due_dates",
            json!({"1": {"1": due(20), "2": due(18), "3": {"due_at": null}, "5": due(20), "6": due(22)}, "2": {"1": due(20)}}),
        ),
        ("students/submissions", submissions),
    ];
    let mut answers =
        Answers::from_iter(of_course.map(|(list, answer): (_, Value)| (format!("{COURSE}/{list}"), answer)));
    answers.insert("/api/v1/accounts/self/courses".into(), json!([{"id": 1, "name": "Biology"}]));
    answers.insert("/api/v1/announcements".into(), json!([]));
    answers
}

async fn learners_observers_dates_and_posted_grades_are_followed(database: Database) {
    let (belfry, canvas) =
        Belfry::with_source(database, "canvas", school(), json!({"tell": {"grades": "both"}}), json!({})).await;
    assert_eq!(belfry.sync().await["people_added"], 7);
    assert_eq!(belfry.days("canvas-assignment/1", 1..=6).await, "20+ 18 - - 20+ 22");
    belfry.get("/deadlines/canvas-assignment/2").await.expect(404);
    assert_eq!(belfry.members("canvas-section-1").await, ["2", "4", "6"]);
    assert_eq!(belfry.guardians_of("1").await, ["10"]);

    let post =
        json!({"id": 1, "title": "Trip", "message": "Boots", "is_section_specific": true, "sections": [{"id": 2}]});
    canvas.set(
        "/api/v1/announcements",
        json!([post, {"id": 2, "title": "Later", "delayed_post_at": "2027-02-01T00:00:00Z"}]),
    );
    belfry.sync().await;
    assert_eq!(belfry.told("").await, ["1", "3", "5"]);
    canvas.change(&format!("{COURSE}/students/submissions"), |all| {
        item(all, 1)["posted_at"] = "2027-01-10T11:00:00Z".into()
    });
    assert_eq!([belfry.sync().await, belfry.sync().await], [json!({"news": 1}), json!({})]);
    assert_eq!(belfry.told("template=grade.released").await, ["1", "10"]);
}

#[tokio::test]
async fn it_waits_when_it_is_throttled_and_sends_the_token_to_no_other_host() {
    let (belfry, canvas) =
        Belfry::with_source(Database::sqlite().await, "canvas", school(), json!({}), json!({})).await;
    let mut throttles =
        [Fault::throttled(0), Fault::Answer(403, None, "403 Forbidden (Rate Limit Exceeded)".into())].into_iter();
    canvas.inject(move |_| throttles.next());
    belfry.sync().await;
    canvas.inject(|_| Some(Fault::throttled(7_200)));
    assert_ended(&belfry.try_sync(json!({})).await, "failed", "fewer requests");
    assert_eq!(belfry.get("/connectors/source").await.ok()["next_sync_at"], "2027-01-10T14:00:00Z");

    let other = SourceServer::start(school()).await;
    let next = format!("<{}{COURSE}/users>; rel=\"next\"", other.url());
    for (status, header, words) in
        [(200, ("link", next), "another host"), (302, ("location", other.url().to_owned()), "redirects")]
    {
        canvas.inject(move |_| {
            Some(Fault::Answer(status, Some(header.clone()), r#"[{"id": 1, "name": "Biology"}]"#.into()))
        });
        assert_ended(&belfry.try_sync(json!({})).await, "failed", words);
    }
    assert_eq!(other.take_requests(), [""; 0]);

    canvas.inject(|path| path.ends_with("submissions").then(|| Fault::status(403)));
    assert_ended(&belfry.try_sync(json!({})).await, "failed", "Grades - view all grades");
    canvas.inject(|_| Some(Fault::Answer(200, None, " ".repeat(33 << 20))));
    assert_ended(&belfry.try_sync(json!({})).await, "failed", "larger than 32 MB");
    assert_eq!(belfry.members("canvas-course-1").await.len(), 6);
}
