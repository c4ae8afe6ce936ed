//! The real binary as a process: its command line, its signals, its files and its log.

#[cfg(target_os = "linux")]
mod chaos;
mod command_line;
mod crashes;
mod logs;
mod mail;
mod nodes;
mod overload;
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
