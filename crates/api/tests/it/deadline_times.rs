//! Learners' own times, deadlines for only some, and overdue work. The clock starts at noon on 10 January.

use reqwest::Method;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, exam, with};

testkit::on_both_databases!(
    each_learner_is_reminded_of_their_own_time_or_not_at_all,
    overdue_work_is_chased_once_for_each_offset
);

async fn each_learner_is_reminded_of_their_own_time_or_not_at_all(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "class", 1..=5).await;
    let on = |day: &str| with(exam(day), json!({"remind_before": ["24h"]}));
    assert_eq!(belfry.put("/deadlines/essay/1", on("2027-01-15")).await.ok()["at"], "2027-01-15T23:59:00Z");
    let own = json!([{"id": 1, "own_at": "2027-01-12"}, {"id": 2, "applies": false}, {"id": 3, "at": "2027-01-13"}, {"id": 4, "own_at": "2027-01-12", "at": "2027-01-13"}]);
    let refused =
        belfry.post("/deadlines/essay/1/recipients", json!({"recipients": [{"id": 5, "done": true}, {"id": 5}]})).await;
    assert_eq!(refused.faults(), ["/recipients/1/id"]);
    belfry.post("/deadlines/essay/1/recipients", json!({"recipients": own})).await.ok();
    assert_eq!(belfry.days("essay/1", 1..=5).await, "12 - 15 13 15");
    belfry.after("36h").await;
    assert_eq!(belfry.told("").await, ["1"]);

    belfry.put("/deadlines/essay/1", on("2027-01-16")).await.ok();
    for (wait, told) in [("24h", &["1", "4"][..]), ("72h", &["1", "3", "4", "5"])] {
        belfry.after(wait).await;
        assert_eq!(belfry.told("").await, told);
    }
    let why = belfry.get("/explain?recipient=2&biz_type=essay&biz_id=1").await.ok();
    assert!(why["summary"].as_str().unwrap().contains("does not apply"), "{why}");

    belfry.put("/deadlines/essay/2", with(on("2027-01-18"), json!({"only_some": true}))).await.ok();
    belfry.put("/deadlines/essay/2/recipients/2", json!({"applies": true})).await.ok();
    belfry.after("48h").await;
    assert_eq!(belfry.told("biz_type=essay&biz_id=2").await, ["2"]);
}

async fn overdue_work_is_chased_once_for_each_offset(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "class", 1..=3).await;
    belfry.set_guardians(1, &["manager"]).await;
    let chased = json!({"remind_before": [], "remind_after": ["2d", "1h"], "remind_after_to": "both"});
    belfry.put("/deadlines/essay/1", with(exam("2027-01-11T12:00:00Z"), chased)).await.ok();
    belfry.put("/deadlines/essay/1/recipients/2", json!({"at": "2027-01-13T12:00:00Z"})).await.ok();
    belfry.after("25h").await;
    assert_eq!(belfry.told("template=deadline.overdue").await, ["1", "3", "manager"]);
    belfry.put("/deadlines/essay/1/recipients/1", json!({"done": true})).await.ok();
    for wait in ["48h", "1h"] {
        belfry.after(wait).await;
    }
    assert_eq!(belfry.told("").await, ["1", "2", "3", "3", "manager"]);
}
