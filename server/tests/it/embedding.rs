//! JWTs that the platform signs, and the origins that may call the inbox.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use domain::Role;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Method;
use serde_json::{Value, json};
use sha2::Sha256;
use testkit::database::Database;

use crate::harness::{Belfry, answer};
use crate::learners::announcement;

testkit::on_both_databases!(
    a_jwt_opens_its_own_inbox_only_if_all_of_it_is_right,
    a_replaced_secret_works_for_a_day_and_a_removed_one_not_at_all,
    a_jwt_opens_only_the_organisation_whose_secret_signed_it,
    only_allowed_origins_may_call_and_only_the_inbox,
);

fn jwt(algorithm: &str, claims: Value, secret: &Value) -> String {
    let part = |json: Value| BASE64_URL_SAFE_NO_PAD.encode(json.to_string());
    let signed = format!("{}.{}", part(json!({"alg": algorithm, "typ": "JWT"})), part(claims));
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_str().unwrap().as_bytes()).unwrap().chain_update(&signed);
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes()))
}

async fn a_jwt_opens_its_own_inbox_only_if_all_of_it_is_right(database: Database) {
    let belfry = Belfry::start(database).await;
    let now = belfry.clock.now().millis() / 1_000;
    let claims = json!({"sub": "1", "exp": now + 60});
    belfry.bearing(&jwt("HS256", claims.clone(), &json!(""))).get("/inbox").await.expect(401);
    let secret = belfry.staff("admin", Role::Admin).await.call("make-signing-secret", json!({})).await.ok();
    belfry.accept(announcement("For 1", json!([1]))).await;

    let (good, signed) = (jwt("HS256", claims.clone(), &secret), |claims| jwt("HS256", claims, &secret));
    let learner = belfry.bearing(&good);
    assert_eq!(learner.titles("").await, ["For 1"]);
    assert_eq!(belfry.bearing(&signed(json!({"sub": 1, "exp": now + 60, "nbf": now + 30}))).unread().await, 1);
    let newcomer = signed(json!({"sub": "new", "exp": now + 60}));
    assert_eq!(belfry.bearing(&newcomer).unread().await, 0);
    learner.get("/recipients/1").await.expect(403);
    let link = format!("/inbox?token={good}&page=preferences");
    assert_eq!(belfry.browser().open(&link).await.redirect(), "/inbox/preferences");

    let with_signature = |token: &str, signature: &str| format!("{}.{signature}", token.rsplit_once('.').unwrap().0);
    for (token, cause) in [
        (jwt("HS256", claims.clone(), &json!("another secret")), "not signed"),
        (with_signature(&good, newcomer.rsplit('.').next().unwrap()), "not signed"),
        (with_signature(&good, ""), "not signed"),
        (with_signature(&jwt("none", claims.clone(), &secret), ""), "HS256"),
        (jwt("HS512", claims.clone(), &secret), "HS256"),
        (jwt("RS256", claims, &secret), "HS256"),
        (signed(json!({"sub": "1"})), "needs an exp"),
        (signed(json!({"sub": "1", "exp": "never"})), "needs an exp"),
        (signed(json!({"sub": "1", "exp": now * 1_000})), "needs an exp"),
        (signed(json!({"sub": "1", "exp": now})), "expired"),
        (signed(json!({"sub": "1", "exp": now + 900, "nbf": now + 600})), "nbf"),
        (signed(json!({"exp": now + 60})), "needs a sub"),
        ("a.b.c".to_owned(), ""),
    ] {
        let refusal = belfry.bearing(&token).get("/inbox").await.expect(401);
        assert!(refusal["detail"].as_str().unwrap().contains(cause), "{cause}: {refusal}");
        assert_eq!(belfry.browser().open(&format!("/inbox?token={token}")).await.redirect(), "/inbox/expired");
    }
    belfry.clock.advance("1m");
    learner.get("/inbox").await.expect(401);
}

async fn a_replaced_secret_works_for_a_day_and_a_removed_one_not_at_all(database: Database) {
    let belfry = Belfry::start(database).await;
    let admin = belfry.staff("admin", Role::Admin).await;
    let make = async || admin.call("make-signing-secret", json!({})).await.ok();
    let secrets = [make().await, make().await];
    let claims = json!({"sub": "1", "exp": belfry.clock.now().millis() / 1_000 + 200_000});
    let [old, new] = secrets.each_ref().map(|secret| belfry.bearing(&jwt("HS256", claims.clone(), secret)));
    let statuses = async || [old.get("/inbox").await.status, new.get("/inbox").await.status];

    assert_eq!(statuses().await, [200, 200]);
    assert!(!admin.call("embedding", json!({})).await.ok().to_string().contains(secrets[1].as_str().unwrap()));
    belfry.clock.advance("24h");
    assert_eq!(statuses().await, [401, 200]);
    let browser = belfry.phone_of("1").await;
    assert_eq!(browser.open("/inbox").await.status, 200);
    admin.call("remove-signing-secret", json!({})).await.ok();
    assert_ne!(browser.open("/inbox").await.status, 200, "the secret may have leaked");
    assert_eq!(statuses().await, [401, 401]);
    let audited = ["staff:1 signing_secret_made", "staff:1 signing_secret_made", "staff:1 signing_secret_removed"];
    assert!(belfry.database.audit_log().await.ends_with(&audited.map(String::from)));
}

async fn only_allowed_origins_may_call_and_only_the_inbox(database: Database) {
    const SITE: &str = "https://learn.example.com";
    let belfry = Belfry::start(database).await;
    let admin = belfry.staff("admin", Role::Admin).await;
    let save = async |origins: &str| admin.call("save-origins", json!({"origins": origins})).await;
    for wrong in ["*", "https://*.example.com", "learn.example.com", "null", "file:///a"] {
        assert_eq!(save(wrong).await.refusal(422), ["/origins fault-origin"], "{wrong}");
    }
    save("HTTPS://Learn.example.com:443/courses/1,\n http://localhost:8080/").await.ok();
    assert_eq!(admin.call("embedding", json!({})).await.ok()["origins"], json!(["http://localhost:8080", SITE]));

    let (learner, stranger) = (belfry.learner("1").await, belfry.bearing("none"));
    for (client, method, path, origin, status, allowed) in [
        (&stranger, Method::OPTIONS, "/inbox/stream", SITE, 204, true),
        (&learner, Method::GET, "/inbox", SITE, 200, true),
        (&stranger, Method::GET, "/inbox", SITE, 401, true),
        (&learner, Method::GET, "/inbox", "https://learn.example.com.example.org", 200, false),
        (&stranger, Method::OPTIONS, "/inbox", "http://learn.example.com", 401, false),
        (&*belfry, Method::GET, "/tasks", SITE, 200, false),
    ] {
        let got = answer(client.request(method, path).header("origin", origin)).await;
        let named = got.headers.get("access-control-allow-origin").map(|value| value.to_str().unwrap());
        assert_eq!((got.status, named), (status, allowed.then_some(origin)), "{path} from {origin}");
    }
}

async fn a_jwt_opens_only_the_organisation_whose_secret_signed_it(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.organisation("north", "North").await.accept(announcement("North", json!([1]))).await;
    belfry.accept(announcement("Default", json!([1]))).await;
    belfry.staff("admin", Role::Admin).await.call("make-signing-secret", json!({})).await.ok();
    let secret = belfry.staff_of("north", "head", Role::Admin).await.call("make-signing-secret", json!({})).await.ok();
    let exp = belfry.clock.now().millis() / 1_000 + 60;
    let learner =
        |key| belfry.bearing(&jwt("HS256", json!({"sub": "1", "exp": exp, "belfry_organisation": key}), &secret));
    assert_eq!(learner("north").titles("").await, ["North"]);
    learner("default").get("/inbox").await.expect(401);
}
