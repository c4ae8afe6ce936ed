//! The overview and the metrics.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use domain::Role;
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use tokio_util::sync::CancellationToken;

use crate::harness::{Belfry, answer, eventually, with};
use crate::vendors::{notice, reachable};

testkit::on_both_databases!(
    each_number_of_the_overview_is_the_count_of_its_rows,
    promtool_accepts_the_metrics_and_the_rules_that_read_them,
    the_metrics_tell_organisations_apart,
    a_throttled_address_is_counted_as_rate_limited,
);

/// Of six learners' SMS three are sent, one is refused, one waits for a retry and one has no number.
async fn a_mixed_day(database: Database) -> (Belfry, testkit::aliyun::AliyunServer) {
    let belfry = Belfry::with_notice(database).await;
    let sms = belfry.aliyun(json!({})).await;
    belfry
        .notice_scenario("both", json!({"channels": [{"channel": "in_app"}, {"channel": "sms"}], "retry": ["2h"]}))
        .await;
    for (learner, code) in [(4, "isv.BLACK_KEY_CONTROL_LIMIT"), (5, "isp.SYSTEM_ERROR")] {
        sms.fail_once_with(code);
        belfry.accept(notice("both", json!([reachable(learner)]))).await;
        belfry.drain().await;
    }
    let event = with(
        notice("both", json!([reachable(1), reachable(2), reachable(3), 6])),
        json!({"biz_type": "lesson", "biz_id": 1}),
    );
    belfry.accept(event.clone()).await;
    belfry.accept(event).await;
    belfry.after("2m").await;
    belfry.learner("1").await.post("/inbox/read-all", json!({})).await.ok();
    (belfry, sms)
}

async fn each_number_of_the_overview_is_the_count_of_its_rows(database: Database) {
    let (belfry, sms) = a_mixed_day(database).await;
    let support = belfry.staff("support", Role::Support).await;
    let overview = async |span: &str| support.call("overview", json!({"span": span})).await.ok();
    for span in ["day", "week", "month"] {
        let shown = overview(span).await;
        let from = shown["bars"][0]["from"].as_str().unwrap();
        for (number, filter, count) in [
            ("/total/by_measure/tasks", "", 6),
            ("/total/by_measure/read", "read=true", 1),
            ("/channels/in_app/by_measure/sent", "channel=in_app&result=sent", 6),
            ("/channels/sms/by_measure/sent", "channel=sms&result=sent", 3),
            ("/channels/sms/by_measure/skipped", "channel=sms&result=skipped", 1),
            ("/channels/sms/by_measure/over_a_minute", "channel=sms&slower_than=1m", 3),
            ("/templates/notice/by_measure/failed", "template=notice&result=failed", 1),
            ("/providers/aliyun/by_measure/failed", "provider=aliyun&result=failed", 2),
            ("/retries_waiting", "reason=retry", 1),
            ("/dead_letters", "delivery_status=failed", 1),
            ("/backlog", "result=backlog", 0),
        ] {
            let rows = belfry.tasks(&format!("from={from}&{filter}")).await.as_array().unwrap().len();
            assert_eq!((shown.pointer(number), rows), (Some(&json!(count)), count), "{span} {number}");
        }
        assert_eq!(shown["bars"].as_array().unwrap().last().unwrap()["counts"], shown["total"]);
    }

    // A failure that is fixed is one no longer, and a receipt can take a success back.
    let of_sms = async || {
        let counts = overview("week").await["channels"]["sms"]["by_measure"].take();
        json!([counts["sent"], counts["failed"]])
    };
    belfry.resend("1", "sms").await.ok();
    assert_eq!(of_sms().await, json!([4, 0]));
    for (message, delivered) in sms.received().iter().zip([true, false]) {
        belfry.call_back("aliyun", &sms.receipt(message, delivered)).await.ok();
    }
    belfry.drain().await;
    assert_eq!(of_sms().await, json!([3, 1]));
    belfry.clock.advance("2d");
    assert_eq!(overview("day").await["total"]["by_measure"], json!({}));
    belfry.leaves_work();
}

/// `scripts/install-tools` unpacks it there, unless the system has one.
fn promtool(arguments: &[&str], input: &Path) {
    let unpacked = Path::new("../target/tools/promtool");
    let mut command = Command::new(if unpacked.exists() { unpacked } else { Path::new("promtool") });
    let output = command.args(arguments).stdin(std::fs::File::open(input).unwrap()).output();
    let output = output.expect("promtool is missing: run scripts/install-tools test");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

async fn promtool_accepts_the_metrics_and_the_rules_that_read_them(database: Database) {
    let (belfry, _sms) = a_mixed_day(database).await;
    belfry.get("/recipients/made-up-1").await.expect(404);
    belfry.get("/made-up-2").await.expect(404);
    belfry.post("/events", notice("made-up-3", json!(["made-up-4"]))).await.expect(422);
    let scrape = async || {
        let text = answer(belfry.page(Method::GET, "/metrics").bearer_auth(&belfry.bearer)).await.ok();
        text.as_str().unwrap().to_owned()
    };
    let stop = CancellationToken::new();
    tokio::join!(belfry.engine.dispatch(stop.clone()), async {
        eventually(async || scrape().await.contains(r#"belfry_chore_duration_seconds_count{chore="prune"}"#)).await;
        stop.cancel();
    });
    belfry.accept(notice("sms", json!([1]))).await;
    belfry.clock.advance("90s");

    let (text, file) = (scrape().await, belfry.database.folder().join("metrics"));
    for line in [
        r#"belfry_tasks_created_total{template="notice"} 7"#,
        r#"belfry_attempts_total{channel="sms",outcome="sent",provider="aliyun"} 3"#,
        r#"belfry_delivery_failures_total{channel="sms",template="notice"} 1"#,
        r#"belfry_delivery_latency_seconds_count{channel="sms",provider="aliyun"} 3"#,
        r#"belfry_queue_depth{channel="sms",state="ready"} 1"#,
        r#"belfry_queue_depth{channel="sms",state="retry"} 1"#,
        r#"belfry_queue_age_seconds{channel="sms"} 90"#,
        r#"belfry_dead_letters{channel="sms"} 1"#,
    ] {
        assert!(text.lines().any(|have| have == line), "{line} is not in:\n{text}");
    }
    let found = |pattern: &str, text: &str| -> BTreeSet<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let labels = ["channel", "chore", "le", "outcome", "provider", "route", "state", "status", "template"];
    assert_eq!(Vec::from_iter(found(r#"(\w+)=""#, &text)), labels);
    assert!(!text.contains("made-up"), "a caller can make up label values");

    std::fs::write(&file, &text).unwrap();
    promtool(&["check", "metrics"], &file);
    promtool(&["check", "rules", "../monitoring/alerts.yml"], &file);
    promtool(&["test", "rules", "../monitoring/alerts.test.yml"], &file);

    // The dashboard's queries are checked as rules.
    let dashboard: Value = serde_json::from_str(include_str!("../../../monitoring/dashboard.json")).unwrap();
    let targets = dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    let rule = |(number, target): (usize, &Value)| json!({"record": format!("panel{number}"), "expr": target["expr"].as_str().unwrap().replace("$__rate_interval", "5m")});
    let rules = json!({"groups": [{"name": "dashboard", "rules": targets.enumerate().map(rule).collect::<Value>()}]})
        .to_string();
    std::fs::write(&file, &rules).unwrap();
    promtool(&["check", "rules", file.to_str().unwrap()], &file);
    let (read, served) = (
        found(r"(belfry_\w+)", &(rules + include_str!("../../../monitoring/alerts.yml"))),
        found(r"(belfry_\w+)", &text),
    );
    assert!(read.is_subset(&served), "{:?}", read.difference(&served));
    belfry.leaves_work();
}

async fn the_metrics_tell_organisations_apart(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let (north, _sms) = (belfry.organisation("north", "North").await, belfry.aliyun(json!({"shared": true})).await);
    north.accept(notice("sms", json!([reachable(1), reachable(2)]))).await;
    belfry.accept(notice("sms", json!([reachable(1)]))).await;
    belfry.drain().await;
    let text = answer(belfry.page(Method::GET, "/metrics").bearer_auth(&belfry.bearer)).await.ok();
    let created = text
        .as_str()
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("belfry_tasks_created_total") && !line.ends_with(" 0"));
    let expected =
        [r#"belfry_tasks_created_total{organisation="north"} 2"#, r#"belfry_tasks_created_total{template="notice"} 1"#];
    assert_eq!(BTreeSet::from_iter(created), expected.into());
    for whose in ["", r#"organisation="(other)","#] {
        let line = format!(r#"belfry_calls_total{{{whose}route="/api/v1/events",status="202"}} 1"#);
        assert!(text.as_str().unwrap().lines().any(|have| have == line), "{line} is not in:\n{text}");
    }
}

async fn a_throttled_address_is_counted_as_rate_limited(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let sms = belfry.aliyun(json!({})).await;
    sms.fail_once_with("isv.BUSINESS_LIMIT_CONTROL");
    belfry.accept(notice("sms", json!([reachable(1)]))).await;
    belfry.drain().await;
    let text = answer(belfry.page(Method::GET, "/metrics").bearer_auth(&belfry.bearer)).await.ok();
    let waiting =
        text.as_str().unwrap().lines().filter(|line| line.starts_with("belfry_queue_depth") && !line.ends_with(" 0"));
    assert_eq!(Vec::from_iter(waiting), [r#"belfry_queue_depth{channel="sms",state="rate_limited"} 1"#]);
    belfry.leaves_work();
}
