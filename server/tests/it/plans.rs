//! On a grown PostgreSQL, no statement reads many more rows than it is given or answers.
//!
//! `auto_explain` logs the plan of every statement, with the rows that each of its steps read.

use std::collections::{BTreeMap, HashMap};

use domain::Role;
use engine::Overrides;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::postgres::Postgres;

use crate::harness::{Belfry, answer, certificate, exam, mailbox, with};

const LEARNERS: u32 = 3_000;
/// Any statement may read this many rows, and this many more for each that it is given or answers.
const FREE_ROWS: f64 = 1_100.;
const ROWS_FOR_EACH: f64 = 30.;

/// Parts of the statements that are meant to read much, each with the reason.
const MEANT_TO_READ_MUCH: [(&str, &str); 16] = [
    ("SELECT count(*) FROM groups WHERE", "it is a list's total"),
    ("SELECT count(*) FROM recipients WHERE", "it is a list's total"),
    ("SELECT deadline_id, remind_at FROM deadline_exceptions", "it passes over the extensions of deadlines to come"),
    ("DELETE FROM group_members WHERE group_id = $1", "it removes them all"),
    ("SELECT count(*) FROM group_members", "it counts one group"),
    ("count(*) FILTER (WHERE done)", "it counts one deadline's exceptions"),
    ("SELECT lane, (SELECT count(*) FROM queue", "it counts the queue"),
    ("SELECT count(*) FROM queue WHERE channel = $1", "it counts the queue"),
    ("SELECT gate, count(*) FROM queue", "it counts the queue"),
    ("WHERE biz_id = $1 AND org_id = $2 LIMIT 2000", "it has a limit of its own"),
    ("ORDER BY org_id, id LIMIT 1 OFFSET 20000", "it has a limit of its own"),
    ("FROM deadline_exceptions WHERE remind_at <= $1", "it passes over those that wait for a notice"),
    ("SELECT id FROM deadlines WHERE org_id = $2 AND at < $1", "it reads an old deadline's exceptions once"),
    ("strpos(search_key,", "no index finds a part of a name"),
    (") unfinished GROUP BY event", "a roll-back counts all that waits"),
    ("d.channel = $1 AND d.reason = $2", "`reason` has no index"),
];

/// Rows for the tables that events do not fill. `n` counts from 1, and `h` is unique.
const FILLERS: [&str; 12] = [
    "audit_log (at, actor, action, subject) SELECT now, 'belfry', 'paused', n",
    "groups (key, created_at) SELECT 'filler-' || n, now",
    "suppressions (address_hash, sealed_address, cause, created_at) SELECT h, (SELECT sealed_address FROM suppressions LIMIT 1), 'bounced', now",
    "address_opt_outs SELECT h, 'exam', 1",
    "sessions (id_hash, recipient_id, expires_at) SELECT h, n, 2 * now",
    "sign_in_tries SELECT h, 1, 2 * now",
    "callback_nonces SELECT n, 2 * now",
    "past_members (recipient_id, group_id, added_at, removed_at) SELECT n, n, now, now",
    "notes (recipient_id, at) SELECT n, now",
    "wechat_codes SELECT n, h, h, 0",
    "alerts (cause, sealed_detail, occurrences, began_at, announced_at, ends_at, ended)
     SELECT cause, sealed_detail, 1, now, now, now, TRUE",
    "deadlines (biz_type, biz_id, scenario, at, remind_before, crowd, sealed_variables, caller, updated_at, cancelled, remind_at, unswept)
     SELECT 'filler', n, scenario, 2 * now, remind_before, crowd, sealed_variables, caller, now, FALSE, 2 * now, unswept",
];

#[tokio::test(flavor = "multi_thread")]
async fn no_statement_reads_rows_that_are_not_its_own() {
    let cluster = Postgres::start(false);
    let database = Database::on(&cluster).await;
    database.execute("ALTER ROLE belfry SET session_preload_libraries = auto_explain").await;
    let belfry = Belfry::start_with(database, Overrides { self_approval: Some(true), ..Overrides::default() }).await;
    grow(&belfry).await;
    for setting in ["log_analyze = on", "log_timing = off", "log_format = json", "log_min_duration = 0"] {
        belfry.database.execute(&format!("ALTER SYSTEM SET auto_explain.{setting}")).await;
    }
    belfry.database.execute("SELECT pg_reload_conf()::text").await;
    change_a_large_deadline(&belfry).await;
    call_every_route(&belfry).await;
    let indexes = indexes(&belfry.database).await;
    prune_everything(&belfry).await;

    let log = std::fs::read_to_string(cluster.folder().join("log")).unwrap();
    let mut worst = BTreeMap::<String, f64>::new();
    for logged in log.split(" plan:\n").skip(1) {
        let logged: Value = serde_json::Deserializer::from_str(logged).into_iter().next().unwrap().unwrap();
        let text = Vec::from_iter(logged["Query Text"].as_str().unwrap().split_whitespace()).join(" ");
        let excess = rows_read(&logged["Plan"], &indexes) - FREE_ROWS - ROWS_FOR_EACH * rows_used(&logged["Plan"]);
        let worst = worst.entry(text).or_insert(excess);
        *worst = worst.max(excess);
    }
    assert!(worst.len() > 250, "only {} statements were seen", worst.len());
    worst.retain(|text, excess| *excess > 0. && !MEANT_TO_READ_MUCH.iter().any(|(part, _)| text.contains(part)));
    assert!(worst.is_empty(), "these read too many rows: {worst:#?}");
}

/// Each learner has an event of their own about one exam, a reminder of it, and mail that waits. Half have extensions.
async fn grow(belfry: &Belfry) {
    belfry.capture("email").await;
    belfry.put("/pauses/channel:email", json!({})).await.ok();
    for first in (1..=LEARNERS).step_by(1_000) {
        let about = |id| json!({"biz_type": "exam", "biz_id": 1, "idempotency_key": format!("seat-{id}")});
        let event =
            |id| with(certificate(json!([with(mailbox(id), json!({"name": format!("Learner {id}")}))])), about(id));
        belfry.post("/events/batch", json!({"events": Vec::from_iter((first..first + 1_000).map(event))})).await.ok();
    }
    belfry.change_members(Method::PUT, "class", 1..=LEARNERS).await;
    belfry.put("/deadlines/exam/1", exam("2027-01-11T08:00:00Z")).await.ok();
    belfry.post("/bounces", json!({"email": "gone@example.com"})).await.ok();
    belfry.post("/events", json!({"scenario": "none"})).await.expect(422);
    belfry.drain().await;
    let now = belfry.clock.now().millis();
    let extensions = "deadline_exceptions SELECT 1, n, now + 48 * 3600000, FALSE, now + 24 * 3600000, now";
    for rows in FILLERS.into_iter().chain([extensions]) {
        let each = format!(
            "(SELECT n, {now}::bigint AS now, sha256(n::text::bytea) AS h FROM generate_series(1, {LEARNERS}) n) each,
             (SELECT cause, sealed_detail FROM alerts LIMIT 1) alert,
             (SELECT scenario, remind_before, crowd, sealed_variables, caller, unswept FROM deadlines LIMIT 1) deadline"
        );
        let half = if rows == extensions { "WHERE n % 2 = 0" } else { "" };
        belfry.database.execute(&format!("INSERT INTO {rows} FROM {each} {half}")).await;
    }
    belfry.database.execute("ANALYZE").await;
}

async fn change_a_large_deadline(belfry: &Belfry) {
    belfry.put("/deadlines/exam/1", exam("2027-01-12T00:00:00Z")).await.ok();
    belfry.drain().await;
    assert_eq!(belfry.learner("1").await.titles("").await[0], "New time: Algebra");
    belfry.after("24h").await;
    assert_eq!(belfry.learner("2").await.titles("").await.len(), 3);
    belfry.change_members(Method::POST, "class", [LEARNERS + 1]).await;
    belfry.put("/deadlines/exam/1/recipients/3", json!({"at": "2027-01-12T06:00:00Z"})).await.ok();
    belfry.put("/deadlines/exam/1/recipients/5", json!({"done": true})).await.ok();
    belfry
        .post("/cancellations", json!({"biz_type": "exam", "biz_id": 1, "recipients": [7], "withdraw": true}))
        .await
        .ok();
    belfry.prefer(9, json!({"digests": ["certificate"]})).await;
    belfry.get("/explain?recipient=9&biz_type=exam&biz_id=1").await.ok();
    belfry.get("/recipients/11/export").await.ok();
    belfry.delete("/recipients/11").await.ok();
    belfry.drain().await;
}

/// The reference's examples, and then every page and server function. What they answer does not matter here.
async fn call_every_route(belfry: &Belfry) {
    let (learner, admin) = (belfry.learner("1").await, belfry.staff("admin", Role::Admin).await);
    let examples: Vec<Value> =
        serde_json::from_slice(&std::fs::read("../crates/api/src/document/examples.json").unwrap()).unwrap();
    for example in examples {
        let (method, path) = example["call"].as_str().unwrap().split_once(' ').unwrap();
        // The other ones name hosts, or never end.
        if !["/providers", "/webhooks", "/alert-targets", "/inbox/stream", "/pauses"]
            .iter()
            .any(|start| path.starts_with(start))
        {
            let body = example.get("body").map(|body| body.as_str().map_or_else(|| body.to_string(), str::to_owned));
            let client = if path.starts_with("/inbox") { &learner } else { &**belfry };
            answer(client.request(method.parse().unwrap(), path).body(body.unwrap_or_default())).await;
        }
    }
    for rule in crate::access_rules::rules()
        .iter()
        .filter(|rule| rule.path.starts_with("/console/api/") && !rule.path.contains("sign-"))
    {
        admin.call(&rule.path["/console/api/".len()..], serde_json::from_str(rule.body).unwrap_or_default()).await;
    }
    for text in ["13", "learner13@example.com", "+8613800000001", "exam 1"] {
        admin.call("look-up", json!({"text": text})).await.ok();
    }
    belfry.drain().await;
}

async fn prune_everything(belfry: &Belfry) {
    // Events stay while their mail waits, and sending it all would take long.
    belfry.database.execute("DELETE FROM queue").await;
    belfry.after("800d").await;
    assert!(belfry.database.count("events").await < 100);
}

/// For each index, the name in its first column and how many rows it has.
async fn indexes(database: &Database) -> HashMap<String, (String, f64)> {
    let each = "SELECT json_build_array(relname, substring(pg_get_indexdef(oid, 1, TRUE) FROM '\\w+'), reltuples)::text
                FROM pg_class WHERE relkind = 'i' AND relnamespace = 'public'::regnamespace";
    let read = |row: &String| serde_json::from_str(row).map(|(name, first, rows)| (name, (first, rows))).unwrap();
    database.texts(each).await.iter().map(read).collect()
}

fn steps(plan: &Value) -> &[Value] {
    plan["Plans"].as_array().map_or(&[], Vec::as_slice)
}

fn total(step: &Value, rows: &str) -> f64 {
    step[rows].as_f64().unwrap_or(0.) * step["Actual Loops"].as_f64().unwrap_or(0.)
}

fn rows_read(step: &Value, indexes: &HashMap<String, (String, f64)>) -> f64 {
    let own = match (step["Index Name"].as_str().and_then(|name| indexes.get(name)), step["Index Cond"].as_str()) {
        // Without its first column the whole index is read, though the plan counts only the matches.
        (Some((first, rows)), Some(condition)) if !condition.contains(first) => {
            rows * step["Actual Loops"].as_f64().unwrap()
        }
        _ if step["Relation Name"].is_string() => total(step, "Actual Rows") + total(step, "Rows Removed by Filter"),
        _ => 0.,
    };
    own + steps(step).iter().map(|step| rows_read(step, indexes)).sum::<f64>()
}

/// The larger of the rows that it was given and those that it answered or changed.
fn rows_used(plan: &Value) -> f64 {
    fn given(step: &Value) -> f64 {
        let own = if step["Node Type"] == "Function Scan" { step["Actual Rows"].as_f64().unwrap() } else { 0. };
        steps(step).iter().map(given).fold(own, f64::max)
    }
    let source =
        steps(plan).iter().find(|step| plan["Node Type"] == "ModifyTable" && step["Parent Relationship"] == "Outer");
    given(plan).max(total(source.unwrap_or(plan), "Actual Rows"))
}

#[tokio::test(flavor = "multi_thread")]
async fn an_event_is_committed_in_three_statements() {
    let cluster = Postgres::start(false);
    let database = Database::on(&cluster).await;
    database.execute("ALTER ROLE belfry SET log_statement = 'all'").await;
    let belfry = Belfry::start(database).await;
    let event = |number: u32| {
        with(
            certificate(json!([1])),
            json!({"channels": ["in_app"], "biz_type": "a", "biz_id": number, "idempotency_key": number.to_string()}),
        )
    };
    let statements = || {
        let log = std::fs::read_to_string(cluster.folder().join("log")).unwrap();
        let all = log
            .lines()
            .filter(|line| line.contains("LOG:  execute") || line.ends_with("BEGIN") || line.ends_with("COMMIT"));
        Vec::from_iter(all.map(str::to_owned))
    };
    belfry.accept(event(1)).await;
    let before = statements().len();
    let id = belfry.accept(event(2)).await;
    // One more reads the catalogue's revision, before the key is checked.
    assert_eq!(statements().len() - before, 1 + 3, "{:#?}", &statements()[before..]);
    assert_eq!(belfry.accept(event(2)).await, id);
    assert_eq!(belfry.database.count("inbox_items").await, 2);
}
