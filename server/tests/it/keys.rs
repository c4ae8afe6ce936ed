use domain::access::Role;
use engine::Engine;
use engine::access::Credential;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, START};

testkit::on_both_databases!(a_key_is_shown_once_notes_its_use_and_is_revoked_on_every_node);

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
    other_node.authenticate(Credential::Bearer(key), None).await.unwrap();
    admin.call("revoke-key", json!({"id": "2"})).await.ok();
    service.get("/tasks").await.expect(401);
    other_node.authenticate(Credential::Bearer(key), None).await.unwrap_err();
    admin.call("revoke-key", json!({"id": "2"})).await.expect(404);
    let log = belfry.database.audit_log().await;
    assert_eq!(log[log.len() - 2..], ["staff:1 key_created 2", "staff:1 key_revoked 2"]);
}
