//! What staff do with a question, and with what waits for approval.

use domain::Role;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::browser::Browser;
use crate::families::{consent, lines};
use crate::harness::{Belfry, column, with};

testkit::on_both_databases!(
    staff_see_the_lists_remind_and_record_an_answer_on_paper,
    asking_again_closes_the_earlier_question_and_keeps_its_words,
    a_teacher_sees_only_the_answers_to_their_own_question,
    what_waits_for_approval_is_counted_and_mailed_to_the_approvers,
);

/// The names in each list.
pub async fn board(staff: &Browser, event: &str) -> Vec<String> {
    let board = staff.call("answers", json!({"event": event})).await.ok();
    let names = |list: &Value| {
        Vec::from_iter(list["learners"].as_array().unwrap().iter().map(|one| one["person"]["name"].as_str().unwrap()))
            .join(" ")
    };
    board["lists"].as_array().unwrap().iter().map(names).collect()
}

async fn staff_see_the_lists_remind_and_record_an_answer_on_paper(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let (office, event) = (belfry.staff("office", Role::Office).await, belfry.accept(consent(json!({}))).await);
    belfry.drain().await;
    belfry.answer_for("mum", 1, json!({"choice": "yes"})).await.ok();
    belfry.answer_for("father", 1, json!({"choice": "no"})).await.ok();
    belfry.learner("aunt").await.post("/inbox/read-all", json!({})).await.ok();
    assert_eq!(board(&office, &event).await, ["", "", "Ann", "Cai", "Bob Dan"]);

    let paper = |subject, by| json!({"event": event, "answer": {"subject": subject, "by": by, "choice": "yes"}});
    office.call("record-answer", paper("2", "aunt")).await.expect(422);
    office.call("record-answer", paper("2", "father")).await.ok();
    assert_eq!(belfry.answers(&event).await["items"][0]["recorded_by"], "o***@example.com");
    let remind = || office.call("remind-unanswered", json!({"event": event}));
    let mut statuses = <[_; 2]>::from(tokio::join!(remind(), remind())).map(|answer| answer.status);
    statuses.sort();
    belfry.drain().await;
    assert_eq!(
        (statuses, lines(&mail.received()[5..])),
        ([200, 409], vec!["aunt: Reminder: Zoo: consent for Cai".into()])
    );
    assert_eq!(board(&office, &event).await, ["Bob", "", "Ann", "Cai", "Dan"]);
}

async fn asking_again_closes_the_earlier_question_and_keeps_its_words(database: Database) {
    let (belfry, _mail) = Belfry::with_families(database).await;
    let office = belfry.staff("office", Role::Office).await;
    let first = office.call("announce", json!({"request": consent(json!({}))})).await.ok();
    belfry.drain().await;
    belfry.answer_for("aunt", 3, json!({"choice": "yes"})).await.ok();
    let changed = json!({"asks_again": first, "variables": {"activity": "Zoo", "details": "On Monday."}});
    office.call("announce", json!({"request": with(consent(json!({})), changed)})).await.ok();
    belfry.drain().await;
    let items = belfry.learner("aunt").await.inbox().await;
    let state = |item: &Value| json!([item["question"]["closed"], item["question"]["answer"]]);
    assert_eq!([state(&items[0]), state(&items[1])], [json!([false, null]), json!([true, "yes"])]);
    assert!(belfry.answers("1").await["items"][0]["words"]["body"].as_str().unwrap().starts_with("On Friday."));
    assert_eq!(belfry.answers("2").await["counts"]["none"], 4);
}

async fn a_teacher_sees_only_the_answers_to_their_own_question(database: Database) {
    let (belfry, _mail) = Belfry::with_families(database).await;
    let (teacher, other) =
        (belfry.staff_of("default", "teacher", Role::Teacher).await, belfry.accept(consent(json!({}))).await);
    teacher.call("announce", json!({"request": consent(json!({}))})).await.ok();
    belfry.drain().await;
    teacher.call("answers", json!({"event": other})).await.expect(404);
    teacher.open(&format!("/console/answers.csv?event={other}")).await.expect(404);
    belfry.change_members(reqwest::Method::DELETE, "class", [3]).await;
    assert_eq!(board(&teacher, "2").await[4], "Ann Bob Dan");
    assert!(!teacher.html("/console/answers.csv?event=2").await.contains("Cai"));
}

async fn what_waits_for_approval_is_counted_and_mailed_to_the_approvers(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let (admin, approver) = (belfry.staff("admin", Role::Admin).await, belfry.staff("approver", Role::Approver).await);
    admin.call("save-approval-threshold", json!({"typed": "1"})).await.ok();
    admin.call("announce", json!({"request": consent(json!({}))})).await.ok();
    belfry.drain().await;
    belfry.post("/templates/notice/versions", crate::vendors::notice_source("SMS_1")).await.ok();
    belfry.post("/templates/notice/versions/1/submit", json!({})).await.ok();
    belfry.drain().await;
    let subjects =
        ["approver: Belfry: 2 items wait for your approval", "approver: Belfry: one item waits for your approval"];
    assert_eq!(lines(&mail.received()), subjects);
    assert_eq!(approver.call("approvals-waiting", json!({})).await.ok(), 2);
    let queue = approver.call("reviews", json!({})).await.ok();
    assert_eq!([column(&queue[0], "name"), column(&queue[1], "title")], [["Notice"], ["Zoo"]]);
}
