//! Push follows the inbox, to each of a learner's devices.

use reqwest::Method;
use serde_json::json;
use testkit::database::Database;
use testkit::push::{PushServer, decrypt};

use crate::harness::{Belfry, answer, certificate, column, with};
use crate::learners::opt_out;
use crate::vendors::notice_source;

testkit::on_both_databases!(
    each_device_gets_only_the_title_and_a_dead_one_is_retired,
    one_services_outage_holds_up_no_other_device,
    a_shared_device_gets_nothing_once_its_user_has_left,
);

async fn with_web_push(database: Database) -> (Belfry, PushServer) {
    let (belfry, service) = (Belfry::start(database).await, PushServer::start("web_push").await);
    belfry.provider("web", "web_push", service.settings(), json!({})).await;
    (belfry, service)
}

async fn each_device_gets_only_the_title_and_a_dead_one_is_retired(database: Database) {
    let (belfry, service) = with_web_push(database).await;
    let learner = belfry.learner("1").await;
    for name in ["phone", "old"] {
        learner.post("/inbox/devices", json!({"value": service.subscription(name), "label": name})).await.expect(201);
    }
    let elsewhere = with(service.subscription(""), json!({"endpoint": "http://127.0.0.1:1/private"}));
    assert_eq!(learner.post("/inbox/devices", json!({"value": elsewhere})).await.faults(), ["/value"]);
    // Saving the provider again keeps its key.
    let key = learner.get("/inbox/devices").await.ok()["browser_key"].take();
    belfry.provider("web", "web_push", service.settings(), json!({"concurrency": 4})).await;
    service.fail_for("old", 410);
    let event = belfry.accept(certificate(json!([1, 2]))).await;
    belfry.drain().await;
    let pushed = decrypt(&service.received()[0]);
    assert_eq!(
        [&pushed["sender"], &pushed["payload"]["body"], &pushed["payload"]["unread"]],
        [&key, &json!(""), &json!(1)]
    );
    let page =
        belfry.browser().html(pushed["payload"]["url"].as_str().unwrap().strip_prefix(&belfry.origin).unwrap()).await;
    assert!(page.contains(pushed["payload"]["title"].as_str().unwrap()));
    assert_eq!(belfry.states(&event).await, json!({"sent": 3, "skipped no_address": 2}));
    assert_eq!(column(&learner.get("/inbox/devices").await.ok()["items"], "label"), ["phone"]);

    let mut source = notice_source("1");
    source["variables"][0]["secret"] = true.into();
    source["content"]["en"]["push"] = json!({"title": "Code", "body": "It is {{ what }}"});
    belfry.publish("notice", source).await;
    belfry.notice_scenario("code", json!({"channels": [{"channel": "push"}]})).await;
    belfry.accept(crate::vendors::notice("code", json!([1]))).await;
    belfry.accept(with(certificate(json!([1])), json!({"channels": ["in_app"]}))).await;
    belfry.drain().await;
    assert_eq!(decrypt(&service.received()[1])["payload"]["body"], "It is ••••••");
    for channel in ["push", "in_app"] {
        belfry.prefer(1, opt_out("certificate", channel)).await;
        belfry.accept(certificate(json!([1]))).await;
        belfry.drain().await;
    }
    assert_eq!(service.count(), 2);
}

async fn one_services_outage_holds_up_no_other_device(database: Database) {
    let ((belfry, web), apple) = (with_web_push(database).await, PushServer::start("apns").await);
    belfry.provider("apple", "apns", apple.settings(), json!({})).await;
    belfry.add_address("1", "push", "apns:0A1B2C").await.expect(201);
    belfry.add_address("1", "push", web.subscription("phone")).await.expect(201);
    apple.fail_with("403 InvalidProviderToken");
    let events = [belfry.accept(certificate(json!([1]))).await, belfry.accept(certificate(json!([1]))).await];
    belfry.drain().await;
    assert_eq!((web.count(), belfry.state(&events[0], "push").await), (2, "queued provider_down".into()));
    belfry.learner("1").await.post(&format!("/inbox/{}-1/read", events[1]), json!({})).await.ok();
    apple.clear_failures();
    belfry.after("10m").await;
    belfry.after("10m").await;
    assert_eq!((web.count(), apple.count()), (2, 1));
    assert_eq!([belfry.state(&events[0], "push").await, belfry.state(&events[1], "push").await], ["sent", "sent"]);
}

async fn a_shared_device_gets_nothing_once_its_user_has_left(database: Database) {
    let (belfry, service) = with_web_push(database).await;
    let subscribe = async |id| {
        let request = belfry.phone_of(id).await.request(Method::POST, "/inbox/devices");
        let added = answer(request.json(&json!({"value": service.subscription("library")}))).await;
        added.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
    };
    let visit = async |method, path: &str, cookie: &str| {
        answer(belfry.browser().request(method, path).header("cookie", cookie)).await.redirect()
    };
    let enter = async |id, cookie| {
        visit(Method::GET, &format!("/inbox?token={}", belfry.learner(id).await.bearer), cookie).await
    };
    let cookie = subscribe("1").await;
    enter("1", &cookie).await;
    let id = belfry.get("/recipients/1/addresses").await.ok()["items"][0]["id"].take();
    belfry.learner("2").await.delete(&format!("/inbox/devices/{}", id.as_str().unwrap())).await.expect(404);
    enter("2", &cookie).await;
    assert!(belfry.addresses("1").await.is_empty());

    subscribe("1").await;
    subscribe("2").await;
    assert_eq!((belfry.addresses("1").await.len(), belfry.addresses("2").await.len()), (0, 1));
    visit(Method::POST, "/inbox/sign-out", &cookie).await;
    belfry.accept(certificate(json!([1, 2]))).await;
    belfry.drain().await;
    assert_eq!(service.tries(), 0);
}
