//! What each released version stored opens whole in this one.

use anyhow::Result;
use serde_json::{Value, json};
use testkit::database::Database;
use trials::{clock_set_back, school};

use crate::install_on;

const A_YEAR: i64 = 365 * 86_400;
/// Sentences that are worded as they are read, and that a later version may word better.
const WORDED: [&str; 4] = [" error", " detail", " changes text", "/alerts? title"];

testkit::on_both_databases!(the_database_of_0_1_0_opens_whole);

async fn the_database_of_0_1_0_opens_whole(database: Database) -> Result<()> {
    opens_whole(database, "0.1.0").await
}

async fn opens_whole(database: Database, version: &str) -> Result<()> {
    let folder = std::path::Path::new("tests/fixtures").join(version);
    let about = match database.postgres_url() {
        Some(url) => {
            testkit::postgres::load(url, &folder.join("postgres.sql"));
            "postgres.json"
        }
        None => std::fs::copy(folder.join("sqlite.db"), database.sqlite_file()).map(|_| "sqlite.json")?,
    };
    let kept: Value = serde_json::from_slice(&std::fs::read(folder.join(about))?)?;
    let (key, secret_key) = (kept["api_key"].as_str().unwrap(), kept["secret_key"].as_str().unwrap());
    let install = school::settled(install_on(&database)?).with("BELFRY_SECRET_KEY", secret_key);
    // So that a reading that depends on the day fails on the day that its fixture is made.
    let install = clock_set_back(-A_YEAR)?.iter().fold(install, |install, (name, value)| install.with(name, value));
    assert_holds(&json!(school::read(&install, key).await?), &kept["readings"], "");

    let node = install.serve_with(&["--role", "web"]).await?;
    let api = node.api(key);
    api.succeeded(&api.accept(&json!({"scenario": "library", "recipients": [1]})).await?, 1).await
}

/// An answer may gain fields, and lose none.
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (_, Value::Object(then)) => {
            then.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{at} {name}")))
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, at));
        }
        (Value::String(_), Value::String(_)) if WORDED.iter().any(|field| at.ends_with(field)) => {}
        _ => assert_eq!(now, then, "{at}"),
    }
}
