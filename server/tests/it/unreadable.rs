//! One row that cannot be read fails only its own delivery.

use reqwest::Method;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, certificate, exam, mailbox, with};

testkit::on_both_databases!(
    a_damaged_row_fails_only_its_own_mail,
    a_damaged_recipient_stops_no_broadcast,
    damaged_text_in_the_queue_stops_nothing,
    upcoming_shows_what_it_can_read,
    a_damaged_deadline_or_broadcast_stops_no_other,
);

async fn damage(belfry: &Belfry, table: &str, column: &str, rows: &str) {
    let database = &belfry.database;
    database.execute(&format!("UPDATE {table} SET {column} = {} WHERE {rows}", database.bytes("00"))).await;
}

async fn a_damaged_row_fails_only_its_own_mail(database: Database) {
    let belfry = Belfry::start(database).await;
    let (server, mut events) = (belfry.mail_server("main", json!({})).await, Vec::new());
    for id in 1..=6 {
        events
            .push(belfry.accept(certificate(json!([with(mailbox(id), json!({"variables": {"note": "Own"}}))]))).await);
    }
    damage(&belfry, "events", "sealed_variables", "id = 1").await;
    damage(&belfry, "tasks", "sealed_personal", "id >> 24 = 2").await;
    belfry.database.execute("UPDATE recipients SET preferences = '{' WHERE id = 3").await;
    damage(&belfry, "addresses", "sealed_value", "recipient_id = 4").await;
    belfry.drain().await;
    assert_eq!(server.count(), 2);
    let support = belfry.staff("desk", domain::Role::Support).await;
    for event in &events[..4] {
        support.call("task", json!({"id": format!("{event}-1")})).await.ok();
        assert_eq!(belfry.state(event, "email").await, "failed unreadable");
    }
    assert_eq!(
        (belfry.open_alerts().await, belfry.database.count("dead_letters").await),
        (vec!["unreadable".to_owned()], 4)
    );
    belfry.delete("/recipients/4").await.expect(204);
}

async fn a_damaged_recipient_stops_no_broadcast(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "class", 1..=5).await;
    belfry.database.execute("UPDATE recipients SET preferences = '{' WHERE platform_id = '3'").await;
    let event = belfry.accept(with(certificate(json!([])), json!({"groups": ["class"], "channels": ["in_app"]}))).await;
    belfry.drain().await;
    assert_eq!(belfry.states(&event).await, json!({"sent": 4, "failed unreadable": 1}));
}

async fn a_damaged_deadline_or_broadcast_stops_no_other(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "class", [1]).await;
    for id in 1..=2 {
        belfry.accept(with(certificate(json!([])), json!({"groups": ["class"]}))).await;
        belfry.put(&format!("/deadlines/exam/{id}"), exam("2027-01-11T08:00:00Z")).await.ok();
    }
    damage(&belfry, "events", "sealed_variables", "id = 1").await;
    damage(&belfry, "deadlines", "sealed_variables", "biz_id = '1'").await;
    belfry.drain().await;
    assert_eq!(belfry.learner("1").await.unread().await, 2);
    assert_eq!(belfry.open_alerts().await, ["unreadable"]);
}

async fn damaged_text_in_the_queue_stops_nothing(database: Database) {
    let belfry = Belfry::start(database).await;
    let server = belfry.mail_server("main", json!({})).await;
    let event = belfry.accept(certificate((1..=5).map(mailbox).collect())).await;
    for (place, column) in (1..).zip(["tried", "refused_by", "gate", "doubt"]) {
        belfry.database.execute(&format!("UPDATE queue SET {column} = '{{' WHERE task_id % 16 = {place}")).await;
    }
    belfry.drain().await;
    belfry.after("1h").await;
    assert_eq!((belfry.states(&event).await, server.count()), (json!({"sent": 10}), 5));
}

async fn upcoming_shows_what_it_can_read(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "class", [1]).await;
    for id in 1..=2 {
        belfry.accept(with(certificate(json!([1])), json!({"send_at": "2028-01-01T00:00:00Z"}))).await;
        belfry.put(&format!("/deadlines/exam/{id}"), exam("2028-01-11T08:00:00Z")).await.ok();
    }
    damage(&belfry, "events", "sealed_variables", "id = 1").await;
    damage(&belfry, "deadlines", "sealed_variables", "biz_id = '1'").await;
    let support = belfry.staff("desk", domain::Role::Support).await;
    let planned = support.call("planned", json!({"most": 10})).await.ok();
    assert_eq!(crate::harness::column(&planned, "title"), ["certificate.issued", "First aid", "Algebra"]);
}
