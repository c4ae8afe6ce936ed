use domain::{Role, Scope};
use engine::{Credential, Engine};
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, START, certificate, with};

testkit::on_both_databases!(
    a_call_repeated_under_the_key_that_replaced_the_first_is_a_repeat,
    a_key_is_shown_once_notes_its_use_and_is_revoked_on_every_node
);

async fn a_key_is_shown_once_notes_its_use_and_is_revoked_on_every_node(database: Database) {
    let belfry = Belfry::start(database).await;
    let admin = belfry.staff("admin", Role::Admin).await;
    let wrong = admin.call("create-key", json!({"name": " ", "scopes": []})).await;
    assert_eq!(wrong.refusal(422), ["/name fault-empty", "/scopes fault-choose-one"]);

    let key = admin.call("create-key", json!({"name": "Exams", "scopes": ["read"]})).await.ok();
    let key = key.as_str().unwrap();
    let listed = async || admin.call("keys", json!({})).await.ok()[0].take();
    assert!(key.starts_with(listed().await["prefix"].as_str().unwrap()));
    assert!(!listed().await.to_string().contains(key));
    assert_eq!(listed().await["last_used_at"], Value::Null);

    let service = belfry.bearing(key);
    for (wait, last_used_at) in [("0s", START), ("59s", START), ("1s", "2027-01-10T12:01:00Z")] {
        belfry.clock.advance(wait);
        service.get("/tasks").await.ok();
        assert_eq!(listed().await["last_used_at"], last_used_at);
    }

    let other_node = Engine::open(belfry.config.clone()).await.unwrap();
    other_node.authenticate(Credential::Bearer(key), None, None).await.unwrap();
    admin.call("revoke-key", json!({"id": "2"})).await.ok();
    service.get("/tasks").await.expect(401);
    other_node.authenticate(Credential::Bearer(key), None, None).await.unwrap_err();
    admin.call("revoke-key", json!({"id": "2"})).await.expect(404);
    let log = belfry.database.audit_log().await;
    assert_eq!(log[log.len() - 2..], ["staff:1 key_created 2", "staff:1 key_revoked 2"]);
}

async fn a_call_repeated_under_the_key_that_replaced_the_first_is_a_repeat(database: Database) {
    let belfry = Belfry::start(database).await;
    let (old, new) = (belfry.key("old", Scope::Send).await, belfry.key("new", Scope::Send).await);
    let call = |learner: u32, key: &str| with(certificate(json!([learner])), json!({"idempotency_key": key}));
    let first = old.accept(call(1, "1")).await;
    assert_eq!(new.accept(call(1, "1")).await, first);
    assert_ne!(new.accept(call(2, "1")).await, first);
    assert_eq!(old.post("/events", call(3, "1")).await.expect(422)["code"], "idempotency_key_reused");
    let (one, other) = tokio::join!(old.accept(call(1, "2")), new.accept(call(1, "2")));
    assert_eq!((one, belfry.learner("1").await.unread().await), (other, 2));
    belfry.clock.advance("7d");
    assert_ne!(new.accept(call(1, "1")).await, first);
}
