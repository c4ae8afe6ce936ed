//! The real binary as a process: its command line, its signals, its files and its log.

mod broker;
#[cfg(target_os = "linux")]
mod chaos;
mod command_line;
mod crashes;
mod doctor;
mod fixtures;
mod https;
mod integrators;
mod logs;
mod mail;
mod maintenance;
mod nodes;
mod overload;
mod restore;
mod secrecy;
mod stopping;
mod zones;

use serde_json::{Value, json};
use testkit::database::Database;
use trials::{Install, items};

const BINARY: &str = env!("CARGO_BIN_EXE_belfry");

fn install(database: &Database) -> anyhow::Result<Install> {
    Install::new(BINARY, database.postgres_url())
}

/// For a test that also looks into the database.
fn install_on(database: &Database) -> anyhow::Result<Install> {
    Ok(install(database)?.with("BELFRY_DATABASE_URL", &database.url()))
}

#[track_caller]
fn assert_refused<T>(result: anyhow::Result<T>, words: &str) {
    let Err(refusal) = result else { panic!("it should have been refused with: {words}") };
    let refusal = format!("{refusal:#}");
    assert!(refusal.contains(words) && !refusal.contains("panicked"), "{refusal}");
}

/// An inbox item and a mail for everyone.
fn exam_reminder() -> Value {
    json!({"scenario": "exam.reminder", "biz_type": "exam", "biz_id": 10086, "everyone": true,
           "variables": {"exam_name": "高等数学（二）", "at": "2099-01-15T09:00:00+08:00"}})
}

/// The outcomes of the attempts at a task's mail, oldest first.
fn mail_attempts(task: &Value) -> Vec<&str> {
    let mail = items(&task["deliveries"]).iter().find(|delivery| delivery["channel"] == "email").unwrap();
    items(&mail["attempts"]).iter().map(|attempt| attempt["outcome"].as_str().unwrap()).collect()
}
