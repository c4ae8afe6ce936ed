//! What each kind of key or token may do with the routes that a service uses.

use domain::Scope;
use reqwest::Method;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, answer, certificate};

testkit::on_both_databases!(each_scope_opens_its_routes_and_no_others, a_call_without_a_known_key_is_told_so);

async fn each_scope_opens_its_routes_and_no_others(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.accept(certificate(json!([1]))).await;
    let both = belfry.engine.create_key(&belfry.engine.command_line(), "both", &[Scope::Send, Scope::Read], None).await;
    let callers = [
        ("send", belfry.key("lms", Scope::Send).await),
        ("read", belfry.key("reports", Scope::Read).await),
        ("both", belfry.bearing(both.unwrap().expose())),
        ("token", belfry.learner("1").await),
        ("admin", belfry.clone()),
    ];
    let (send, read, nothing) = ("send both admin", "read both admin", json!({}));
    let sandbox = json!({"kind": "capture", "settings": {"channel": "sms"}});
    for (route, body, allowed) in [
        ("POST /events", &certificate(json!([2])), send),
        ("POST /events/batch", &json!({"events": []}), send),
        ("GET /events/1", &nothing, "send read both admin"),
        ("GET /tasks", &nothing, read),
        ("GET /tasks/1-1", &nothing, read),
        ("PUT /recipients/2", &nothing, send),
        ("POST /recipients/bulk", &json!({"recipients": []}), send),
        ("POST /recipients/2/token", &nothing, send),
        ("GET /recipients/2", &nothing, read),
        ("DELETE /recipients/2", &nothing, "admin"),
        ("PUT /providers/sandbox", &sandbox, "admin"),
        ("GET /providers", &nothing, "admin"),
        ("GET /providers/sandbox", &nothing, "admin"),
        ("DELETE /providers/sandbox", &nothing, "admin"),
        ("GET /inbox", &nothing, "token"),
        ("GET /inbox/unread-count", &nothing, "token"),
        ("POST /inbox/1-1/read", &nothing, "token"),
        ("POST /inbox/read-all", &nothing, "token"),
    ] {
        let (method, path) = route.split_once(' ').unwrap();
        let mut admitted = Vec::new();
        for (name, caller) in &callers {
            match answer(caller.request(method.parse().unwrap(), path).json(body)).await {
                refusal if refusal.status == 403 => assert_eq!(refusal.body["code"], "forbidden"),
                answer => {
                    answer.ok();
                    admitted.push(*name);
                }
            }
        }
        assert_eq!(admitted.join(" "), allowed, "{route}");
    }
    let refusal = callers[0].1.get("/tasks").await.expect(403);
    assert_eq!(refusal["detail"], "This needs a key with the scope read / admin.");
}

async fn a_call_without_a_known_key_is_told_so(database: Database) {
    let belfry = Belfry::start(database).await;
    let post = || belfry.page(Method::POST, "/api/v1/events").json(&certificate(json!([1])));
    let cut_short = &belfry.bearer[..belfry.bearer.len() - 1];
    for request in [post(), post().basic_auth(&belfry.bearer, Some("")), post().bearer_auth(cut_short)] {
        let refusal = answer(request).await;
        assert_eq!(refusal.headers["www-authenticate"], "Bearer");
        assert_eq!(refusal.expect(401)["code"], "unauthorized");
    }
    assert_eq!(belfry.tasks("").await, json!([]));

    let other = belfry.node_ahead("0s").await;
    let made_elsewhere = other.create_key(&other.command_line(), "lms", &[Scope::Send], None).await.unwrap();
    answer(post().bearer_auth(made_elsewhere.expose())).await.expect(202);
}
