//! The log of services' calls.

use domain::{Loose, Role, Scope};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, answer, certificate, column};

testkit::on_both_databases!(a_call_is_logged_with_its_key_and_masked_arguments, a_flood_is_counted_and_not_stored);

async fn a_call_is_logged_with_its_key_and_masked_arguments(database: Database) {
    let belfry = Belfry::start(database).await;
    let (exams, support) = (belfry.key("exams", Scope::Send).await, belfry.staff("support", Role::Support).await);
    let calls = async |filter: &str, value: &str| {
        support.call("calls", json!({"query": [[filter, value]]})).await.ok()["items"].take()
    };
    let mut event =
        certificate(json!([{"id": 1, "name": "Li Ming", "email": "liming@example.com", "phone": "+8613800001234"}]));
    event["variables"]["id"] = json!(482916);
    let posted = answer(exams.request(Method::POST, "/events").header("x-request-id", "trace-1").json(&event)).await;
    assert_eq!(posted.headers["x-request-id"], "trace-1");
    exams.get("/tasks").await.expect(403);
    exams.post("/events/batch", json!({"events": [certificate(json!([2])), certificate(json!([]))]})).await.ok();
    belfry.bearing("nonsense").post("/events", event).await.expect(401);
    belfry.learner("1").await.inbox().await;

    let call = calls("request", "trace-1").await[0].take();
    assert_eq!(json!([call["key"][1], call["method"], call["status"]]), json!(["exams", "POST", 202]));
    let recipient = json!({"id": 1, "name": "••••••", "email": "l***@example.com", "phone": "138****1234"});
    let body = json!({"scenario": "certificate.issued", "recipients": [recipient], "variables": {"certificate_name": "••••••", "id": "••••••"}});
    let arguments: Value = serde_json::from_str(call["arguments"].as_str().unwrap()).unwrap();
    assert_eq!(arguments, json!({"path": "/api/v1/events", "body": body}));

    let refused = calls("result", "refused").await;
    assert_eq!(column(&refused, "route"), ["/api/v1/events/batch", "/api/v1/tasks"]);
    assert!(refused[0]["faults"][0].as_str().unwrap().starts_with("/recipients "));
    assert_eq!(column(&calls("result", "stranger").await, "arguments"), [r#"{"path":"/api/v1/events"}"#]);
    assert_eq!(calls("route", "/api/v1/inbox").await, json!([]));
}

async fn a_flood_is_counted_and_not_stored(database: Database) {
    let belfry = Belfry::start(database).await;
    let caller = belfry.engine.command_line();
    let call = engine::Exchange {
        request: "flood",
        caller: None,
        method: "POST",
        route: "/api/v1/events",
        path: "/api/v1/events",
        query: "",
        body: b"",
        status: 401,
        problems: &[],
        took: std::time::Duration::ZERO,
    };
    (0..5_000).for_each(|_| belfry.engine.note_call(&call));
    let page = belfry.engine.calls(&caller, Default::default()).await.unwrap();
    assert_eq!((page.items.iter().map(|call| 1 + call.more).sum::<u32>(), page.next), (5_000, None));

    // Reading the log stores what waits, so each round stands for a second of the flood.
    let none = Loose::from_query([("request".to_owned(), "none".to_owned())]);
    for _ in 0..1_001 {
        (0..11).for_each(|_| belfry.engine.note_call(&call));
        belfry.engine.calls(&caller, none.clone()).await.unwrap();
    }
    belfry.get("/tasks?status=lost").await.expect(422);
    belfry.engine.watch().await.unwrap();
    belfry.drain().await;
    assert_eq!(belfry.database.count("calls").await, 10_001);
    assert_eq!(belfry.database.count("calls WHERE result = 'refused'").await, 1);
}
