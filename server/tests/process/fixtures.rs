//! What each released version stored opens whole in this one.

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use trials::{clock_set_back, release, school, until};

use crate::install_on;

const A_YEAR: i64 = 365 * 86_400;
/// Sentences that are worded as they are read, and that a later version may word better.
const GROWING: [&str; 4] = [" findings", " mandatory", "/templates items", "/scenarios items"];
const WORDED: [&str; 4] = [" error", " detail", " changes text", "/alerts? title"];

testkit::on_both_databases!(empty:
    the_database_of_0_1_0_opens_whole,
    the_database_of_0_2_0_opens_whole,
    the_database_of_0_1_0_opens_whole_after_a_kill_in_each_migration,
    the_keys_and_links_of_0_1_0_work_beside_a_new_organisation,
    the_addresses_of_0_1_0_move_whole_though_the_move_is_killed
);

async fn the_database_of_0_1_0_opens_whole(database: Database) -> Result<()> {
    opens_whole(&database, release::load(&database, "0.1.0")?).await
}

async fn the_database_of_0_2_0_opens_whole(database: Database) -> Result<()> {
    opens_whole(&database, release::load(&database, "0.2.0")?).await
}

/// A trigger stops each migration in turn at its last statement, which records it.
async fn the_database_of_0_1_0_opens_whole_after_a_kill_in_each_migration(database: Database) -> Result<()> {
    let (kept, on_postgres) = (release::load(&database, "0.1.0")?, database.postgres_url().is_some());
    let install = install_on(&database)?.with("BELFRY_SECRET_KEY", kept["secret_key"].as_str().unwrap());
    let (applied, all) =
        (database.count("_sqlx_migrations").await, std::fs::read_dir("../migrations/sqlite")?.count() as u64);
    let is_held = "EXISTS (SELECT 1 FROM held WHERE version = NEW.version)";
    let trigger = "CREATE TRIGGER hold BEFORE INSERT ON _sqlx_migrations FOR EACH ROW";
    database.execute("CREATE TABLE held AS SELECT 0 AS version").await;
    if on_postgres {
        let wait = format!("BEGIN WHILE {is_held} LOOP PERFORM pg_sleep(0.02); END LOOP; RETURN NEW; END");
        database.execute(&format!("CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS '{wait}'")).await;
        database.execute(&format!("{trigger} EXECUTE FUNCTION hold()")).await;
    } else {
        let tables = ["_sqlx_migrations"; 16].join(" CROSS JOIN ");
        database.execute(&format!("{trigger} WHEN {is_held} BEGIN SELECT count(*) FROM {tables}; END")).await;
    }
    for version in applied + 1..=all {
        database.execute(&format!("UPDATE held SET version = {version}")).await;
        let mut node = install.spawn(&["serve", "--role", "web"])?;
        until("the migration to be in progress", async || {
            Ok((database.count("_sqlx_migrations").await == version - 1 && database.is_held_in_a_write().await)
                .then_some(()))
        })
        .await?;
        node.kill()?;
        node.wait()?;
        assert_eq!(database.count("_sqlx_migrations").await, version - 1);
    }
    database.execute("UPDATE held SET version = 0").await;
    assert!(all > applied);
    opens_whole(&database, kept).await
}

async fn opens_whole(database: &Database, kept: Value) -> Result<()> {
    let (key, secret_key) = (kept["api_key"].as_str().unwrap(), kept["secret_key"].as_str().unwrap());
    let install = school::settled(install_on(database)?).with("BELFRY_SECRET_KEY", secret_key);
    // So that a reading that depends on the day fails on the day that its fixture is made.
    let install = clock_set_back(-A_YEAR)?.iter().fold(install, |install, (name, value)| install.with(name, value));
    assert_holds(&json!(school::read(&install, key).await?), &kept["readings"]);
    if let Some(north) = kept.get("north") {
        assert_holds(&json!(school::north::read(&install, key).await?), north);
    }

    let node = install.serve_with(&["--role", "web"]).await?;
    let api = node.api(key);
    api.succeeded(&api.accept(&json!({"scenario": "library", "recipients": [1]})).await?, 1).await
}

async fn the_keys_and_links_of_0_1_0_work_beside_a_new_organisation(database: Database) -> Result<()> {
    let kept = release::load(&database, "0.1.0")?;
    let (key, secret_key) = (kept["api_key"].as_str().unwrap(), kept["secret_key"].as_str().unwrap());
    let sealer = release::Sealer::of(&database, secret_key).await?;
    let created_at: i64 =
        database.texts("SELECT CAST(created_at AS TEXT) FROM recipients WHERE id = 1").await[0].parse()?;
    let token = |purpose, last: Value| {
        anyhow::Ok(BASE64_URL_SAFE_NO_PAD.encode(sealer.seal(purpose, &json!([1, created_at, last]))?))
    };
    let install = school::settled(install_on(&database)?).with("BELFRY_SECRET_KEY", secret_key);
    let node = install.serve_with(&["--role", "web"]).await?;
    let api = node.api(key);
    assert_eq!(api.list("/organisations?").await?[0]["key"], "default");
    let north = api.add_organisation("north").await?;

    assert!(!node.api(&token(9, 4_000_000_000_000_i64.into())?).list("/inbox?").await?.is_empty());
    api.page(Method::POST, &format!("/unsubscribe/{}", token(20, json!(["course"]))?))
        .send()
        .await?
        .error_for_status()?;
    assert_eq!(api.get("/recipients/1/preferences").await?["opt_outs"][0]["category"], "course");

    let mut award = school::award();
    assert_eq!(api.accept(&award).await?, "1");
    assert_eq!(north.get(&format!("/events/{}", north.accept(&award).await?)).await?["duplicates"], 0);
    award["idempotency_key"] = "another".into();
    assert_eq!(api.get(&format!("/events/{}", api.accept(&award).await?)).await?["duplicates"], 3);
    Ok(())
}

async fn the_addresses_of_0_1_0_move_whole_though_the_move_is_killed(database: Database) -> Result<()> {
    const ADDED: usize = 12_000;
    let kept = release::load(&database, "0.1.0")?;
    let (key, secret_key) = (kept["api_key"].as_str().unwrap(), kept["secret_key"].as_str().unwrap());
    release::add_recipients(&database, secret_key, ADDED).await?;
    // An extension whose deadline is gone, and one call that was accepted under two API keys.
    database.execute("INSERT INTO deadline_exceptions VALUES (999, 1, 1, FALSE, 1, 1)").await;
    let same_call =
        format!("idempotency_key = 'twice', request_hash = {}, caller = 'key:' || id", database.bytes("01"));
    database.execute(&format!("UPDATE events SET {same_call} WHERE id <= 2")).await;
    let install = install_on(&database)?.with("BELFRY_SECRET_KEY", secret_key);

    let mut first = install.spawn(&["serve", "--role", "web"])?;
    until("the migrations", async || Ok((database.count("_sqlx_migrations").await > 11).then_some(()))).await?;
    until("the first addresses", async || Ok((database.count("addresses").await > 0).then_some(()))).await?;
    first.kill()?;
    first.wait()?;
    assert!(database.count("unmoved_recipients").await > 0, "it was killed too late");

    let beside = install.spawn(&["key", "create", "beside", "--scope", "read"])?;
    let node = install.serve_with(&["--role", "web"]).await?;
    assert!(beside.wait_with_output()?.status.success());
    for number in (1..=ADDED).step_by(499) {
        let (api, expected) = (node.api(key), release::recipient(number));
        assert_holds(&api.get(&format!("/recipients/old-{number}")).await?, &expected);
        assert_eq!(api.list(&format!("/recipients?search=old{number}@example.com&")).await?.len(), 1);
    }
    assert_eq!(database.count("addresses WHERE recipient_id > 1000 AND channel <> 'wechat'").await, 2 * ADDED as u64);
    for rows in ["unmoved_recipients", "deadline_exceptions WHERE deadline_id = 999"] {
        assert_eq!(database.count(rows).await, 0, "{rows}");
    }
    Ok(())
}

fn assert_holds(now: &Value, then: &Value) {
    let differences = differences(now, then, "");
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// An answer may gain fields, and lose none.
fn differences(now: &Value, then: &Value, at: &str) -> Vec<String> {
    let holds = match (now, then) {
        (_, Value::Object(then)) => {
            return then
                .iter()
                .flat_map(|(name, then)| differences(&now[name], then, &format!("{at} {name}")))
                .collect();
        }
        // A template is checked when it is read, and a later version may find more. It may also have more built-ins.
        (Value::Array(now), Value::Array(then)) if GROWING.iter().any(|end| at.ends_with(end)) => {
            then.iter().all(|then| now.iter().any(|now| differences(now, then, at).is_empty()))
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            return now.iter().zip(then).flat_map(|(now, then)| differences(now, then, at)).collect();
        }
        (Value::String(_), Value::String(_)) if WORDED.iter().any(|field| at.ends_with(field)) => true,
        // An email is rendered again in today's layout, which names the direction of its language.
        (Value::String(now), Value::String(then)) if at.ends_with(" html") => {
            *now == then.replace(r#"dir="auto""#, r#"dir="ltr""#)
        }
        _ => now == then,
    };
    Vec::from_iter((!holds).then(|| format!("{at}: was {then}, is {now}")))
}
