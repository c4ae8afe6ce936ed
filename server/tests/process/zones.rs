use anyhow::Result;
use serde_json::{Value, json};
use trials::Install;

use crate::BINARY;

/// What a server in this zone plans and words, on the days on which New York's clocks change.
async fn results_in(zone: &str) -> Result<Vec<Value>> {
    let install = Install::new(BINARY, None)?.with("TZ", zone);
    let node = install.serve().await?;
    let api = node.api(&install.create_key("admin")?);
    let learners = json!([{"id": 1, "time_zone": "America/New_York"}, {"id": 2}]);
    let mut results = Vec::new();
    for at in ["2099-03-08T09:00:00-04:00", "2099-11-01T09:00:00-05:00"] {
        let exam = json!({"scenario": "exam.reminder", "recipients": learners, "variables": {"exam_name": "Optics", "at": at}});
        let (mut deadline, mut event) = (exam.clone(), exam);
        (deadline["at"], deadline["remind_before"], event["dry_run"]) = (json!(at), json!(["24h", "60m"]), json!(true));
        results.push(api.put("/deadlines/exam/1", &deadline).await?["reminders"].take());
        results.push(api.post("/events", &event).await?);
    }
    Ok(results)
}

#[tokio::test]
async fn the_servers_own_zone_changes_nothing() -> Result<()> {
    let in_utc = results_in("UTC").await?;
    assert_eq!(in_utc[0][0]["due_at"], "2099-03-07T13:00:00Z");
    for zone in ["Pacific/Kiritimati", "America/New_York"] {
        assert_eq!(results_in(zone).await?, in_utc, "{zone}");
    }
    Ok(())
}
