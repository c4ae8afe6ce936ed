//! Limits on requests a second. They do not depend on the database.

use domain::Scope;
use engine::{Config, Credential, Engine, RequestRates};
use serde_json::json;
use testkit::database::Database;

use crate::harness::Belfry;

#[tokio::test]
async fn a_key_and_an_organisation_each_have_a_rate() {
    let belfry = Belfry::start(Database::migrated_sqlite().await).await;
    let rates = RequestRates { key: 2.try_into().unwrap(), organisation: 4.try_into().unwrap() };
    let node = Engine::open(Config { rates, ..belfry.config.clone() }).await.unwrap();
    let keys = [
        belfry.key("a", Scope::Read).await,
        belfry.key("b", Scope::Read).await,
        belfry.key("c", Scope::Read).await,
        belfry.organisation("north", "North").await,
    ];
    let allowed = async |key: usize| {
        let caller = node.authenticate(Credential::Bearer(&keys[key].bearer), None, None).await.unwrap();
        (0..100).filter(|_| node.count_request(&caller).is_ok()).count()
    };
    assert_eq!([allowed(0).await, allowed(1).await, allowed(2).await, allowed(3).await], [20, 20, 0, 20]);
    belfry.clock.advance("1s");
    assert_eq!([allowed(0).await, allowed(2).await, allowed(1).await], [2, 2, 0]);

    let caller = belfry.engine.authenticate(Credential::Bearer(&belfry.bearer), None, None).await.unwrap();
    while belfry.engine.count_request(&caller).is_ok() {}
    let refusal = belfry.get("/tasks").await;
    assert_eq!(["retry-after", "cache-control"].map(|name| refusal.headers[name].clone()), ["1", "no-store"]);
    assert!(refusal.expect(429)["detail"].as_str().unwrap().contains("000 requests a second"));
}

#[tokio::test]
async fn urgent_events_have_a_rate_of_their_own() {
    let belfry = Belfry::start(Database::migrated_sqlite().await).await;
    let caller = belfry.engine.authenticate(Credential::Bearer(&belfry.bearer), None, None).await.unwrap();
    while belfry.engine.count_request(&caller).is_ok() {}
    let recipients = json!([{"id": "ada", "email": "ada@example.com"}]);
    let urgent = json!({"scenario": "account.verification_code", "recipients": recipients, "variables": {"code": "1"}});
    let normal = json!({"scenario": "system.announcement", "recipients": recipients});
    belfry.post("/events", normal).await.expect(429);
    belfry.post("/events", urgent.clone()).await.expect(202);

    while belfry.engine.admit_if_urgent(&caller, &"account.verification_code".parse().unwrap()) {}
    belfry.post("/events", urgent).await.expect(429);
}
