use serde_json::json;
use testkit::database::Database;
use testkit::webhook::WebhookReceiver;

use crate::families::{closure, consent, lines};
use crate::harness::{Belfry, column, with};
use crate::learners::announcement;

testkit::on_both_databases!(
    answers_are_counted_by_learner_and_never_overwritten,
    only_those_who_have_not_answered_are_reminded_until_it_closes,
    only_guardians_answer_a_question_that_goes_to_them,
    a_wrong_question_is_refused,
);

async fn answers_are_counted_by_learner_and_never_overwritten(database: Database) {
    let ((belfry, _mail), receiver) = (Belfry::with_families(database).await, WebhookReceiver::start().await);
    belfry.put("/webhooks/lms", json!({"url": receiver.url(), "topics": ["answered"]})).await.ok();
    belfry.put("/recipients/father", json!({"locale": "zh-CN"})).await.ok();
    let event = belfry.accept(consent(json!({}))).await;
    belfry.drain().await;
    let yes = || belfry.answer_for("mum", 1, json!({"choice": "yes", "comment": "=No nuts"}));
    let (first, second) = tokio::join!(yes(), yes());
    assert_eq!([&first.ok()["answer"], &second.ok()["comment"]], ["yes", "=No nuts"]);
    belfry.answer_for("father", 1, json!({"choice": "no"})).await.ok();
    belfry.answer_for("mum", 2, json!({"choice": "no"})).await.ok();
    assert_eq!(belfry.answer_for("aunt", 3, json!({"choice": "maybe"})).await.faults(), ["/choice"]);
    assert_eq!(belfry.answers(&event).await["counts"], json!({"yes": 0, "no": 1, "conflict": 1, "none": 2}));

    belfry.answer_for("father", 1, json!({"choice": "yes"})).await.ok();
    let answers = belfry.answers(&event).await;
    assert_eq!(answers["counts"], json!({"yes": 1, "no": 1, "conflict": 0, "none": 2}));
    assert_eq!(column(&answers["items"], "choice"), ["yes", "no", "no", "yes"]);
    let replaced = &answers["items"][2];
    assert_eq!(
        json!([replaced["counted"], replaced["locale"], replaced["words"]["title"]]),
        json!([false, "zh-CN", "Zoo：Ann的家长同意书"])
    );
    let csv = belfry.get(&format!("/events/{event}/answers.csv")).await.ok();
    assert!(
        csv.as_str().unwrap().contains("1,Ann,yes,mum,MUM,yes,'=No nuts,")
            && csv.as_str().unwrap().contains("4,Dan,none,"),
        "{csv}"
    );

    belfry.drain().await;
    let told = Vec::from_iter(receiver.take().iter().map(|post| post.json()));
    assert!(
        told.len() == 4
            && told.iter().all(|body| body["type"] == "question.answered" && body["data"]["event"] == event),
        "{told:?}"
    );

    let of_mum = belfry.learner("mum").await.inbox().await[0]["id"].take();
    let aunt = belfry.learner("aunt").await;
    aunt.post(&format!("/inbox/{}/answer", of_mum.as_str().unwrap()), json!({"choice": "yes"})).await.expect(404);
    belfry.set_guardians(2, &["father"]).await;
    assert_eq!(belfry.answers(&event).await["counts"], json!({"yes": 1, "no": 0, "conflict": 0, "none": 3}));
}

async fn only_those_who_have_not_answered_are_reminded_until_it_closes(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let event =
        belfry.accept(consent(json!({"closes_at": "2027-01-10T18:00:00Z", "remind_before": ["4h", "1h"]}))).await;
    belfry.drain().await;
    belfry.answer_for("mum", 1, json!({"choice": "yes"})).await.ok();
    belfry.after("2h").await;
    let reminded = [
        "aunt: Reminder: Zoo: consent for Cai",
        "father: Reminder: Zoo: consent for Bob",
        "mum: Reminder: Zoo: consent for Bob",
    ];
    assert_eq!(lines(&mail.received()[5..]), reminded);

    // The newest item is the reminder, which answers the same question.
    belfry.answer_for("father", 2, json!({"choice": "no"})).await.ok();
    belfry.after("3h").await;
    assert_eq!(lines(&mail.received()[8..]), reminded[..1]);
    belfry.after("1h").await;
    belfry.answer_for("aunt", 3, json!({"choice": "yes"})).await.expect(409);
    assert_eq!(belfry.answers(&event).await["counts"], json!({"yes": 1, "no": 1, "conflict": 0, "none": 2}));
}

async fn only_guardians_answer_a_question_that_goes_to_them(database: Database) {
    let (belfry, _mail) = Belfry::with_families(database).await;
    let (to_both, ann) = (belfry.accept(with(closure(), json!({"question": {}}))).await, belfry.learner("1").await);
    belfry.drain().await;
    let answer =
        async || ann.post(&format!("/inbox/{}/answer", ann.inbox().await[0]["id"].as_str().unwrap()), json!({})).await;
    answer().await.expect(403);
    // One acknowledgement of the same words is for both twins.
    belfry.answer_for("mum", 2, json!({})).await.ok();
    assert_eq!(belfry.answers(&to_both).await["counts"], json!({"seen": 2, "conflict": 0, "none": 2}));

    let own = belfry.accept(with(announcement("Rules", json!([1])), json!({"question": {}}))).await;
    answer().await.ok();
    assert_eq!(belfry.answers(&own).await["counts"]["seen"], 1);
}

async fn a_wrong_question_is_refused(database: Database) {
    let (belfry, _mail) = Belfry::with_families(database).await;
    for (question, pointer) in [
        (json!({"choices": ["a", "a"]}), "/question/choices/1"),
        (json!({"choices": ["none"]}), "/question/choices/0"),
        (json!({"closes_at": "2020-01-01T00:00:00Z"}), "/question/closes_at"),
        (json!({"remind_before": ["1h"]}), "/question/closes_at"),
    ] {
        assert_eq!(belfry.post("/events", consent(question)).await.faults(), [pointer]);
    }
    let plain = belfry.accept(announcement("News", json!([1]))).await;
    belfry.get(&format!("/events/{plain}/answers")).await.expect(404);
}
