use reqwest::Method;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, START, answer, certificate, column, with};
use crate::learners::announcement;

testkit::on_both_databases!(
    a_token_opens_an_inbox_until_it_expires,
    an_item_is_plain_text_with_its_link,
    items_are_listed_in_order_of_arrival,
    reading_lowers_the_count_once,
    an_item_is_marked_unread_archived_and_brought_back,
    read_all_keeps_to_what_was_shown
);

async fn a_token_opens_an_inbox_until_it_expires(database: Database) {
    let belfry = Belfry::start(database).await;
    let issued = answer(belfry.request(Method::POST, "/recipients/new/token")).await.ok();
    let token = issued["token"].as_str().unwrap();
    assert_eq!(issued["inbox_url"], format!("{}/inbox?token={token}", belfry.origin));
    assert_eq!(issued["expires_at"], "2027-01-10T13:00:00Z");
    let for_a_month = belfry.post("/recipients/new/token", json!({"expires_in": "30d"})).await.ok();
    for life in ["0s", "31d", "soon"] {
        assert_eq!(belfry.post("/recipients/new/token", json!({"expires_in": life})).await.faults(), ["/expires_in"]);
    }

    let learner = belfry.bearing(token);
    belfry.clock.advance("3599s");
    assert_eq!(learner.get("/inbox").await.ok(), json!({"items": [], "next": null}));
    assert_eq!(learner.post("/inbox/read-all", json!({})).await.ok(), json!({"count": 0}));
    for damaged in [&token[..token.len() - 4], &token.to_lowercase(), "new"] {
        belfry.bearing(damaged).get("/inbox").await.expect(401);
    }
    belfry.clock.advance("1s");
    assert!(learner.get("/inbox").await.expect(401)["detail"].as_str().unwrap().contains("expired"));
    assert_eq!(belfry.bearing(for_a_month["token"].as_str().unwrap()).unread().await, 0);
}

async fn an_item_is_plain_text_with_its_link(database: Database) {
    let belfry = Belfry::start(database).await;
    let variables = json!({"certificate_name": "R&D <1> {{ 2 }}", "url": "https://learn.example.com/c?a=1&b=2"});
    let id = belfry.accept(with(certificate(json!([1])), json!({"variables": variables}))).await;
    let item = json!({
        "id": format!("{id}-1"), "title": "Your certificate is ready: R&D <1> {{ 2 }}",
        "body": "Congratulations! You have earned the certificate R&D <1> {{ 2 }}.",
        "link": "https://learn.example.com/c?a=1&b=2", "category": "certificate", "created_at": START, "read_at": null,
        "arrival": "1", "subjects": [], "question": null, "attachments": [],
    });
    assert_eq!(belfry.learner("1").await.inbox().await, json!([item]));
}

async fn items_are_listed_in_order_of_arrival(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.accept(with(announcement("Scheduled", json!([1])), json!({"send_at": "2027-01-10T12:01:00Z"}))).await;
    // These share a commit, so a page may end in the middle of one arrival.
    let batch = ["A", "B", "C", "D"].map(|title| announcement(title, json!([1])));
    belfry.post("/events/batch", json!({"events": batch})).await.ok();
    belfry.after("1m").await;

    let learner = belfry.learner("1").await;
    let (mut pages, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(place) = cursor {
        let page = learner.get(&format!("/inbox?limit=2&cursor={place}")).await.ok();
        pages.push(column(&page["items"], "title").join(" "));
        cursor = page["next"].as_str().map(str::to_owned);
        belfry.accept(announcement("Newer", json!([1]))).await;
    }
    assert_eq!(pages, ["Scheduled D", "C B", "A"]);
    assert_eq!(learner.get("/inbox?unread=1&limit=0&cursor=x").await.faults(), ["/unread", "/limit", "/cursor"]);
}

async fn reading_lowers_the_count_once(database: Database) {
    let belfry = Belfry::start(database).await;
    let first = belfry.accept(announcement("A", json!([1]))).await;
    for title in ["B", "C"] {
        belfry.accept(announcement(title, json!([1]))).await;
    }
    let (learner, read) = (belfry.learner("1").await, format!("/inbox/{first}-1/read"));
    assert_eq!(learner.unread().await, 3);
    let (once, twice) = tokio::join!(learner.post(&read, json!({})), learner.post(&read, json!({})));
    assert_eq!([once.ok(), twice.ok()], [json!({"count": 2}), json!({"count": 2})]);
    assert_eq!(learner.titles("unread=true").await, ["C", "B"]);
    assert_eq!(learner.titles("unread=false").await, ["A"]);

    belfry.clock.advance("1m");
    assert_eq!(learner.post("/inbox/read-all", json!({})).await.ok(), json!({"count": 0}));
    assert_eq!(column(&learner.inbox().await, "read_at"), ["2027-01-10T12:01:00Z", "2027-01-10T12:01:00Z", START]);
    belfry.accept(announcement("D", json!([1]))).await;
    assert_eq!(learner.unread().await, 1);
}

async fn an_item_is_marked_unread_archived_and_brought_back(database: Database) {
    let belfry = Belfry::start(database).await;
    let id = belfry.accept(announcement("A", json!([1]))).await;
    belfry.accept(announcement("B", json!([1]))).await;
    let learner = belfry.learner("1").await;
    for (mark, count, listed, archived) in [
        ("archive", 1, "B", "A"),
        ("archive", 1, "B", "A"),
        ("unarchive", 1, "B A", ""),
        ("unread", 2, "B A", ""),
        ("unread", 2, "B A", ""),
        ("archive", 1, "B", "A"),
        ("unread", 2, "B A", ""),
    ] {
        assert_eq!(learner.post(&format!("/inbox/{id}-1/{mark}"), json!({})).await.ok()["count"], count, "{mark}");
        assert_eq!(learner.titles("").await.join(" "), listed, "{mark}");
        assert_eq!(learner.titles("archived=true").await.join(" "), archived, "{mark}");
    }
}

async fn read_all_keeps_to_what_was_shown(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.accept(announcement("Shown", json!([1]))).await;
    belfry.accept(certificate(json!([1]))).await;
    let learner = belfry.learner("1").await;
    let up_to = learner.inbox().await[0]["arrival"].take();
    belfry.accept(announcement("Later", json!([1]))).await;
    assert_eq!(learner.titles("category=system").await, ["Later", "Shown"]);

    let read_all = async |which| learner.post("/inbox/read-all", which).await;
    assert_eq!(read_all(json!({"up_to": up_to, "category": "system"})).await.ok()["count"], 2);
    assert_eq!(read_all(json!({"up_to": up_to})).await.ok()["count"], 1);
    assert_eq!(learner.titles("unread=true").await, ["Later"]);
    assert_eq!(read_all(json!({"up_to": "x", "category": "y"})).await.faults(), ["/up_to", "/category"]);
}
