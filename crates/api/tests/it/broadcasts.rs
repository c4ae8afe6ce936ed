//! Large audiences: in parts on several nodes, from many groups, and cancelled.

use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, certificate, drain_aside, with};

testkit::on_both_databases!(
    three_nodes_give_each_learner_one_item,
    a_cancellation_counts_every_part,
    each_member_of_many_groups_is_reached_once,
);

const LEARNERS: u32 = 1_700;

fn to_the_school() -> Value {
    with(
        certificate(json!([3, 1_000])),
        json!({"groups": ["school"], "channels": ["in_app"], "biz_type": "news", "biz_id": 1}),
    )
}

async fn start(database: Database) -> Belfry {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "school", 1..=LEARNERS).await;
    belfry
}

async fn three_nodes_give_each_learner_one_item(database: Database) {
    let belfry = start(database).await;
    let event = belfry.accept(with(to_the_school(), json!({"biz_type": null, "biz_id": null}))).await;
    let nodes = [belfry.engine.clone(), belfry.node_ahead("1s").await, belfry.node_ahead("1s").await];
    futures::future::try_join_all(nodes.iter().map(drain_aside)).await.unwrap();
    assert_eq!(belfry.tasks_that(&event, "succeeded").await, u64::from(LEARNERS));
    for rows in ["tasks", "inbox_items", "inboxes WHERE unread = 1"] {
        assert_eq!(belfry.database.count(rows).await, u64::from(LEARNERS), "{rows}");
    }
    // Parts leave a gap for the named learner whom they pass over.
    let has_a_gap = belfry.database.count(&format!("tasks WHERE id % 16777216 > {LEARNERS}")).await > 0;
    assert_eq!(has_a_gap, belfry.database.postgres_url().is_some());
}

async fn a_cancellation_counts_every_part(database: Database) {
    let belfry = start(database).await;
    let event = belfry.accept(to_the_school()).await;
    belfry.drain().await;
    for (withdraw, items) in [(false, LEARNERS), (true, 0)] {
        let counts = belfry.post(&format!("/events/{event}/cancel"), json!({"withdraw": withdraw})).await.ok();
        assert_eq!(counts, json!({"cancelled": 0, "already_sent": LEARNERS}));
        assert_eq!(belfry.database.count("inbox_items").await, u64::from(items));
    }

    belfry.put("/pauses/channel:in_app", json!({})).await.ok();
    let event = belfry.accept(with(to_the_school(), json!({"biz_id": 2}))).await;
    belfry.drain().await;
    let counts = belfry.post(&format!("/events/{event}/cancel"), json!({})).await.ok();
    assert_eq!(counts, json!({"cancelled": LEARNERS, "already_sent": 0}));
}

async fn each_member_of_many_groups_is_reached_once(database: Database) {
    let belfry = start(database).await;
    let members = |group: u32| (1..=LEARNERS).filter(move |id| id % 31 == group || id / 40 == group);
    for group in 0..25 {
        belfry.change_members(Method::PUT, &format!("class-{group}"), members(group)).await;
    }
    let groups = Vec::from_iter((0..25).map(|group| format!("class-{group}")));
    belfry.accept(with(certificate(json!([])), json!({"groups": groups, "channels": ["in_app"]}))).await;
    belfry.drain().await;
    let reached =
        "SELECT platform_id FROM tasks JOIN recipients r ON r.id = recipient_id ORDER BY CAST(platform_id AS INTEGER)";
    let expected = std::collections::BTreeSet::from_iter((0..25).flat_map(members));
    assert_eq!(belfry.database.texts(reached).await, Vec::from_iter(expected.iter().map(u32::to_string)));
}
