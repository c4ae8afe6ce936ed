//! A deadline in a learner's calendar: by mail, and by their own feed.

use reqwest::Method;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, exam, mailbox, with};

testkit::on_both_databases!(
    each_child_has_an_entry_which_ends_when_the_deadline_no_longer_applies,
    the_entry_and_the_feed_follow_a_move_a_personal_date_and_a_cancellation
);

fn values(calendar: &str, names: &[&str]) -> String {
    let lines = calendar.lines().filter_map(|line| line.split_once(':')).filter(|(name, _)| names.contains(name));
    Vec::from_iter(lines.map(|(_, value)| value)).join(" ")
}

async fn the_entry_and_the_feed_follow_a_move_a_personal_date_and_a_cancellation(database: Database) {
    let belfry = Belfry::start(database).await;
    let (mail, learner, browser) =
        (belfry.mail_server("main", json!({})).await, belfry.learner("1").await, belfry.browser());
    belfry.post("/recipients/bulk", json!({"recipients": [mailbox(1)]})).await.ok();
    belfry.change_members(Method::PUT, "class", [1]).await;
    _ = belfry.mail_scenario("exam", json!({"template": "exam.reminder"})).await;
    let url = learner.post("/inbox/calendar", json!({})).await.ok()["url"].take();
    assert_eq!(learner.post("/inbox/calendar", json!({})).await.ok()["url"], url);
    let feed = url.as_str().unwrap().strip_prefix(&belfry.origin).unwrap();
    let now = async || {
        belfry.drain().await;
        let mailed = mail.received().pop().and_then(|mail| mail.invitation()).unwrap_or_default();
        [
            values(&mailed, &["METHOD", "SEQUENCE", "DTSTART", "SUMMARY"]),
            values(&browser.html(feed).await, &["DTSTART"]),
        ]
    };
    let set = async |at| {
        belfry.put("/deadlines/exam/1", with(exam(at), json!({"scenario": "exam", "calendar": true}))).await.ok()
    };

    set("2027-01-12T09:00:00Z").await;
    assert_eq!(now().await, ["", "20270112T090000Z"]);
    belfry.clock.advance("22h");
    assert_eq!(now().await, ["REQUEST 0 20270112T090000Z Algebra", "20270112T090000Z"]);
    set("2027-01-14T09:00:00Z").await;
    assert_eq!(now().await, ["REQUEST 1 20270114T090000Z Algebra", "20270114T090000Z"]);
    belfry.put("/deadlines/exam/1/recipients/1", json!({"at": "2027-01-16T09:00:00Z"})).await.ok();
    assert_eq!(now().await, ["REQUEST 2 20270116T090000Z Algebra", "20270116T090000Z"]);
    belfry.delete("/deadlines/exam/1").await.ok();
    assert_eq!(now().await, ["CANCEL 3 20270116T090000Z Algebra", ""]);
    let uids = std::collections::BTreeSet::from_iter(
        mail.received().iter().map(|one| values(&one.invitation().unwrap(), &["UID"])),
    );
    assert_eq!((uids.len(), mail.count()), (1, 4));

    let learner = belfry.learner("1").await;
    learner.delete("/inbox/calendar").await.expect(204);
    browser.open(feed).await.expect(404);
    assert_ne!(learner.post("/inbox/calendar", json!({})).await.ok()["url"], url);
}

async fn each_child_has_an_entry_which_ends_when_the_deadline_no_longer_applies(database: Database) {
    let belfry = Belfry::start(database).await;
    let mail = belfry.mail_server("main", json!({})).await;
    belfry.change_members(Method::PUT, "class", [1, 2]).await;
    for child in [1, 2] {
        belfry.put(&format!("/recipients/{child}/guardians"), json!({"guardians": [mailbox(9)]})).await.ok();
    }
    _ = belfry.mail_scenario("exam", json!({"template": "exam.reminder"})).await;
    let exam =
        with(exam("2027-01-11T09:00:00Z"), json!({"scenario": "exam", "calendar": true, "deliver_to": "guardians"}));
    belfry.put("/deadlines/exam/1", exam).await.ok();
    belfry.drain().await;
    belfry.put("/deadlines/exam/1/recipients/2", json!({"applies": false})).await.ok();
    belfry.drain().await;
    let mut entries =
        Vec::from_iter(mail.received().iter().map(|one| values(&one.invitation().unwrap(), &["METHOD", "SUMMARY"])));
    entries.sort();
    assert_eq!(entries, ["CANCEL Algebra · 2", "REQUEST Algebra · 1", "REQUEST Algebra · 2"]);
}
