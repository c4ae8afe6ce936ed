use domain::Role;
use engine::Overrides;
use serde_json::json;
use testkit::database::Database;

use crate::harness::{Belfry, with};

testkit::on_both_databases!(settings_hold_at_once_unless_the_node_was_started_with_them);

async fn settings_hold_at_once_unless_the_node_was_started_with_them(database: Database) {
    let belfry = Belfry::start_with(database, Overrides { self_approval: Some(false), ..Overrides::default() }).await;
    let admin = belfry.staff("admin", Role::Admin).await;
    let before = belfry.database.audit_log().await.len();
    let choices = json!({"locale": "en", "time_zone": "Asia/Shanghai", "phone_region": " cn", "self_approval": true,
        "languages": ["en"], "retention": "90d", "requires_second_factor": false});

    let wrong = with(choices.clone(), json!({"time_zone": "Shanghai", "phone_region": "China"}));
    let refused = admin.call("save-settings", json!({"choices": wrong})).await;
    assert_eq!(refused.refusal(422), ["/time_zone fault-time-zone", "/phone_region fault-region"]);

    admin.call("save-settings", json!({"choices": choices})).await.ok();
    let page = admin.call("settings", json!({})).await.ok();
    assert_eq!(page["in_force"], with(choices, json!({"phone_region": "CN", "self_approval": false})));
    assert_eq!(page["fixed"], json!(["self_approval"]));
    assert_eq!(
        belfry.database.audit_log().await[before..],
        [
            "staff:1 settings_changed time_zone=Asia/Shanghai",
            "staff:1 settings_changed phone_region=CN",
            "staff:1 settings_changed languages=en",
            "staff:1 settings_changed retention=90d"
        ]
    );

    belfry.put("/recipients/1", json!({"phone": "138 0013 8000"})).await.ok();
    assert_eq!(belfry.get("/recipients/1").await.ok()["phone"], "+8613800138000");
}
