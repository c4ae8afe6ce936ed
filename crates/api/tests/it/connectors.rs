//! A connector's settings, its schedule and its alerts.

use domain::Scope;
use serde_json::json;
use testkit::database::Database;
use testkit::source::{Fault, SourceServer, TOKEN, moodle};

use crate::harness::{Belfry, column, with};

testkit::on_both_databases!(
    one_node_runs_each_scheduled_sync_and_a_failure_alerts,
    a_deleted_connector_leaves_its_people_and_no_deadline
);

async fn one_node_runs_each_scheduled_sync_and_a_failure_alerts(database: Database) {
    let settings = json!({"token_expires": "2027-01-25"});
    let (belfry, moodle) = Belfry::with_source(database, "moodle", moodle::school(), settings, json!({})).await;
    let statuses = async || column(&belfry.get("/connectors/source/syncs").await.ok()["items"], "status");
    belfry.clock.advance("1m");
    let other = belfry.node_ahead("0s").await;
    _ = tokio::join!(belfry.drain(), other.drain());
    assert_eq!(statuses().await, ["done"]);

    let open = async || {
        let mut alerts = belfry.get("/alerts").await.ok()["items"].take();
        alerts.as_array_mut().unwrap().retain(|alert| alert["ended_at"].is_null());
        column(&alerts, "title")
    };
    moodle.inject(|_| Some(Fault::status(500)));
    for wait in ["30m", "1m"] {
        belfry.after(wait).await;
    }
    assert_eq!(open().await, ["The connection source failed to sync"]);
    moodle.heal();
    for wait in ["30m", "36h", "1h"] {
        belfry.after(wait).await;
    }
    assert_eq!(open().await, ["The token of the connection source needs to be replaced"]);

    let synced = statuses().await.len();
    belfry
        .put("/connectors/source", json!({"kind": "moodle", "settings": {"url": moodle.url()}, "enabled": false}))
        .await
        .expect(200);
    for wait in ["1h", "1h"] {
        belfry.after(wait).await;
    }
    assert_eq!((statuses().await.len(), open().await.len()), (synced, 0));
    belfry.sync().await;
}

async fn a_deleted_connector_leaves_its_people_and_no_deadline(database: Database) {
    let (belfry, _moodle) = Belfry::with_moodle(database).await;
    belfry.sync().await;
    belfry.after("45h").await;
    belfry.delete("/connectors/source").await.expect(204);
    belfry.after("22h").await;
    assert_eq!(belfry.get("/deadlines").await.ok()["items"], json!([]));
    assert_eq!((belfry.members("moodle-course-2").await.len(), belfry.told("").await.len()), (6, 3));
    assert_eq!(belfry.database.count("synced").await + belfry.database.count("syncs").await, 0);
}

#[tokio::test]
async fn settings_are_checked_and_a_secret_stays_with_its_host() {
    let (belfry, moodle) = Belfry::with_moodle(Database::sqlite().await).await;
    assert!(!belfry.get("/connectors").await.ok().to_string().contains(TOKEN));
    belfry.sync().await;
    let other = SourceServer::start(moodle::school()).await;
    for (change, settings, pointer) in [
        (json!({}), json!({"url": other.url(), "token": null}), "/settings/token"),
        (json!({}), json!({"prefix": "north-"}), "/settings/prefix"),
        (json!({}), json!({"id_field": "email"}), "/settings/id_field"),
        (json!({}), json!({"client_id": "belfry"}), "/settings/client_id"),
        (json!({}), json!({"url": format!("{}/?token=1", moodle.url())}), "/settings/url"),
        (json!({"kind": "canvas"}), json!({}), "/kind"),
        (json!({"every": "8d"}), json!({}), "/every"),
    ] {
        let request = with(json!({"kind": "moodle", "settings": with(moodle.settings(), settings)}), change);
        assert_eq!(belfry.put("/connectors/source", request).await.faults(), [pointer]);
    }

    // A second source of one kind needs a prefix.
    let second = |prefix: &str| json!({"kind": "moodle", "settings": with(other.settings(), json!({"prefix": prefix})), "enabled": false});
    for (prefix, status) in [("", "failed"), ("b-", "done")] {
        belfry.put("/connectors/second", second(prefix)).await.ok();
        assert_eq!(belfry.post("/connectors/second/sync", json!({})).await.ok()["status"], status);
    }
    assert_eq!(belfry.members("b-moodle-group-1").await, ["b-3", "b-4", "b-7"]);

    // The harness allows 127.0.0.1, and no other private address.
    let private =
        json!({"kind": "moodle", "settings": {"url": "http://127.0.0.2:9", "token": TOKEN}, "enabled": false});
    assert_eq!(
        belfry.key_of("default", Scope::Admin).await.put("/connectors/third", private.clone()).await.faults(),
        ["/settings/url"]
    );
    belfry.put("/connectors/third", private).await.expect(201);
    belfry.drain().await;
}
