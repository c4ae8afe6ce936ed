//! What a teacher and an office worker can do.

use domain::Role;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, column, with};

testkit::on_both_databases!(
    a_teacher_writes_only_to_their_groups_and_sees_only_their_own,
    one_announcement_goes_to_several_organisations_or_to_none,
    an_office_worker_imports_a_class_and_writes_to_it,
);

fn news(audience: Value) -> Value {
    let words = json!({"scenario": "system.announcement", "variables": {"title": "Trip", "body": "Bring a coat."}});
    json!({"request": with(words, audience)})
}

async fn a_teacher_writes_only_to_their_groups_and_sees_only_their_own(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "class", 1..=2).await;
    belfry.change_members(Method::PUT, "other", 2..=4).await;
    let teacher = belfry.staff_of("default", "teacher", Role::Teacher).await;
    let colleague = belfry.staff_of("default", "colleague", Role::Teacher).await;

    assert_eq!(column(&teacher.call("groups-to-choose", json!({"search": ""})).await.ok()["items"], "key"), ["class"]);
    assert_eq!(column(&teacher.call("members-to-choose", json!({"group": "class"})).await.ok(), "id"), ["1", "2"]);
    teacher.call("members-to-choose", json!({"group": "other"})).await.expect(404);
    for function in ["rehearse-announcement", "announce"] {
        for (audience, fault) in [
            (json!({"groups": ["other"]}), "/groups/0 fault-no-group"),
            (json!({"groups": ["none"]}), "/groups/0 fault-no-group"),
            (json!({"recipients": ["3"]}), "/recipients/0 fault-no-recipient"),
            (json!({"recipients": ["99"]}), "/recipients/0 fault-no-recipient"),
            (json!({"everyone": true}), "/groups fault-no-group-chosen"),
        ] {
            assert_eq!(teacher.call(function, news(audience)).await.refusal(422), [fault]);
        }
    }

    let id = json!({"id": teacher.call("announce", news(json!({"groups": ["class"]}))).await.ok()});
    belfry.drain().await;
    belfry.learner("1").await.post("/inbox/read-all", json!({})).await.ok();
    let readers = async || {
        let reached = teacher.call("announcement-recipients", id.clone()).await.ok()["items"].take();
        Value::from_iter(
            reached.as_array().unwrap().iter().map(|one| json!([one["person"]["id"], one["read_at"].is_string()])),
        )
    };
    assert_eq!(readers().await, json!([["2", false], ["1", true]]));
    for function in ["announcement", "announcement-words", "announcement-recipients"] {
        colleague.call(function, id.clone()).await.expect(404);
    }
    assert_eq!(colleague.call("announcements", json!({})).await.ok(), json!([{"items": [], "next": null}, 0]));
    let withdrawal = with(id.clone(), json!({"action": {"Cancel": {"event": "1", "withdraw": true}}}));
    colleague.call("act-on-announcement", withdrawal.clone()).await.expect(404);

    belfry.change_members(Method::PUT, "class", [1]).await;
    assert_eq!(readers().await, json!([["1", true]]));
    teacher.call("act-on-announcement", withdrawal).await.ok();
    belfry.drain().await;
    assert_eq!(belfry.learner("1").await.inbox().await, json!([]));

    // A new group of the same key is not theirs.
    belfry.delete("/groups/class").await.ok();
    belfry.change_members(Method::PUT, "class", [3]).await;
    teacher.call("announce", news(json!({"groups": ["class"]}))).await.expect(422);
}

async fn one_announcement_goes_to_several_organisations_or_to_none(database: Database) {
    let belfry = Belfry::start(database).await;
    let admin = belfry.staff("admin", Role::Admin).await;
    let mut learners = Vec::new();
    for key in ["north", "south", "west"] {
        learners.push(belfry.organisation(key, key).await.learner("1").await);
    }
    let to = |keys: Value| with(news(json!({"everyone": true})), json!({"organisations": keys}));
    belfry.put("/organisations/west", json!({"name": "West", "suspended": true})).await.ok();
    assert_eq!(admin.call("announce", to(json!(["north", "west"]))).await.refusal(403), ["problem-in-organisation"]);
    belfry.staff_of("north", "head", Role::Admin).await.call("announce", to(json!(["south"]))).await.expect(403);
    assert_eq!(admin.call("rehearse-announcement", to(json!(["north", "south"]))).await.ok()[0]["people"], 2);
    admin.call("announce", to(json!(["north", "south"]))).await.ok();
    belfry.drain().await;
    assert_eq!([learners[0].unread().await, learners[1].unread().await, learners[2].unread().await], [1, 1, 0]);
}

async fn an_office_worker_imports_a_class_and_writes_to_it(database: Database) {
    let belfry = Belfry::start(database).await;
    let north = belfry.organisation("north", "North").await;
    let office = belfry.staff_of("north", "office", Role::Office).await;
    office.submit("/console/rosters/import?group=class", "id,name\n1,Li\n").await.ok();
    office.call("announce", news(json!({"groups": ["class"]}))).await.ok();
    belfry.drain().await;
    assert_eq!((north.learner("1").await.unread().await, belfry.learner("1").await.unread().await), (1, 0));
}
