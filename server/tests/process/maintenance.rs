//! Backing up, restoring, moving to PostgreSQL, and changing the secret key.

use std::io::{BufRead, BufReader};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use engine::SecretKey;
use serde_json::json;
use testkit::database::Database;
use testkit::smtp::MailServer;
use trials::school::{self, Readings};
use trials::{Install, items};

use crate::{assert_refused, install_on};

testkit::on_both_databases!(empty:
    a_rotation_killed_half_way_is_resumed_and_every_row_reads_the_same,
    a_given_key_is_changed_to_another_given_one,
    a_newer_database_is_refused,
);

async fn filled(database: &Database, learners: usize) -> Result<(Install, String, Readings)> {
    let install = school::settled(install_on(database)?);
    let key = school::fill(&install, learners).await?;
    let readings = school::read(&install, &key).await?;
    Ok((install, key, readings))
}

async fn assert_reads_the_same(install: &Install, key: &str, before: &Readings) -> Result<()> {
    for (request, answer) in school::read(install, key).await? {
        assert_eq!(answer, before[&request], "{request}");
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_taken_under_load_restores_whole_with_outside_channels_paused() -> Result<()> {
    let (old, new) = (Database::sqlite().await, Database::sqlite().await);
    let (install, elsewhere, mail) = (install_on(&old)?, install_on(&new)?, MailServer::start_counting().await);
    let (node, key) = (install.serve().await?, install.create_key("admin")?);
    let (api, file) = (node.api(&key), old.folder().join("backup").display().to_string());
    api.send_mail_to(mail.settings(), 1).await?;
    api.add_learners(5_000).await?;
    // What is claimed waits here, so that the backup holds mail which is still to be sent.
    mail.stall_at(testkit::smtp::Stage::Message);
    let event =
        json!({"scenario": "certificate.issued", "recipients": [1, 2], "variables": {"certificate_name": "CPR"}});
    let before = api.accept(&event).await?;
    let (is_over, during) = (std::sync::Arc::new(AtomicBool::new(false)), event.clone());
    let (load_api, load_is_over) = (api.clone(), is_over.clone());
    let load = tokio::spawn(async move {
        while !load_is_over.load(Ordering::Relaxed) {
            load_api.accept(&during).await.unwrap();
        }
    });
    let acknowledged = api.accept(&event).await?;
    let said = install.run(&["backup", &file], "")?;
    is_over.store(true, Ordering::Relaxed);
    load.await?;
    let lost = api.accept(&event).await?;
    assert!(said.contains("secret key") && said.contains("secret.key"), "{said}");
    assert_refused(install.run(&["backup", &file], ""), "already exists");
    assert_refused(install.run(&["restore", &file, "--replace"], ""), "another server is using");
    drop(node);
    assert_refused(install.run(&["restore", &file], ""), "--replace");

    assert_refused(elsewhere.run(&["backup", &format!("{file}-2")], ""), "there is no database");
    assert_refused(elsewhere.run(&["export", &format!("{file}-2")], ""), "there is no database");
    assert_refused(elsewhere.run(&["staff", "password", "li@example.com"], ""), "there is no database");
    assert_refused(elsewhere.run(&["restore", &file], ""), "its secret key is not here");
    assert_refused(elsewhere.run(&["restore", "Cargo.toml"], ""), "not a database");
    assert!(!new.sqlite_file().exists());
    std::fs::copy(install.folder().join("secret.key"), elsewhere.folder().join("secret.key"))?;
    elsewhere.run(&["restore", &file], "")?;
    mail.release();
    let (node, connections) = (elsewhere.serve().await?, mail.connections());
    let api = node.api(&key);
    let tasks = api.list("/tasks?").await?;
    assert!([before, acknowledged].iter().all(|id| tasks.iter().filter(|task| task["event"] == *id).count() == 2));
    assert_eq!(api.inbox(1).await?.len() * 2, tasks.len());
    assert_eq!(api.list("/recipients?").await?.len(), 5_000);
    let paused =
        Vec::from_iter(items(&api.get("/pauses").await?["items"]).iter().map(|pause| pause["subject"].clone()));
    assert_eq!(paused, ["channel:email", "channel:wechat", "channel:sms"]);
    let next = api.accept(&event).await?;
    assert!(next.parse::<u64>()? > lost.parse()?, "{next} may be taken for a lost event");
    assert_eq!(api.list(&format!("/tasks?event={next}&reason=paused")).await?.len(), 2);
    assert_eq!(mail.connections(), connections);

    let said = install.run(&["restore", &file, "--replace"], "")?;
    let aside =
        said.lines().find_map(|line| line.strip_prefix("The previous database is now in ")?.strip_suffix('.')).unwrap();
    let kept = install.with("BELFRY_DATABASE_URL", &format!("sqlite:{aside}/belfry.db"));
    kept.serve_with(&["--role", "web"]).await?.api(&key).get(&format!("/events/{lost}")).await.map(drop)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_from_before_a_rotation_is_restored_twice_and_repeats_no_id() -> Result<()> {
    let database = Database::sqlite().await;
    let (install, file) = (install_on(&database)?, database.folder().join("backup").display().to_string());
    let (key, key_file) = (install.create_key("send")?, install.folder().join("secret.key"));
    install.run(&["backup", &file], "")?;
    let old = std::fs::read_to_string(&key_file)?;
    install.run(&["rotate-key"], "")?;
    let new = std::fs::read_to_string(&key_file)?;
    assert_refused(install.run(&["restore", &file, "--replace"], ""), "secret.key.until-");
    let mut ids = Vec::new();
    for _ in 0..2 {
        install.run(&["restore", &file, "--replace", "--secret-key", &old], "")?;
        install.run(&["rotate-key", "--secret-key", &old, "--new-secret-key", &new], "")?;
        ids.push(install.serve().await?.api(&key).accept(&school::award()).await?);
    }
    assert_ne!(ids[0], ids[1]);
    Ok(())
}

#[tokio::test]
async fn a_code_for_the_inbox_does_not_outlast_a_rotation() -> Result<()> {
    let (database, mail) = (Database::sqlite().await, testkit::smtp::MailServer::start().await);
    let install = install_on(&database)?;
    let (mut node, key) = (install.serve().await?, install.create_key("admin")?);
    let submit = async |api: trials::Api, form: String| {
        api.page(reqwest::Method::POST, "/inbox/sign-in").header("origin", &api.origin).body(form).send().await
    };
    node.api(&key).add_learners(1).await?;
    node.api(&key).send_mail_to(mail.settings(), 1).await?;
    let asked = submit(node.api(""), "address=learner1@example.com".into()).await?;
    let (_, challenge) = asked.headers()["location"].to_str()?.split_once('?').unwrap();
    mail.wait_for(1).await;
    let form = format!(
        "{challenge}&code={}",
        &regex::Regex::new(r"\b\d{6}\b")?.captures(&mail.received()[0].text()).unwrap()[0]
    );
    node.stop().await?;
    install.run(&["rotate-key"], "")?;
    let node = install.serve().await?;
    assert_eq!(submit(node.api(""), form).await?.status(), 422);
    assert!(node.log()?.contains("a sign-in was refused"));
    Ok(())
}

#[tokio::test]
async fn a_damaged_database_makes_no_backup() -> Result<()> {
    let database = Database::sqlite().await;
    let (install, file) = (install_on(&database)?, database.folder().join("backup"));
    install.create_key("send")?;
    let mut bytes = std::fs::read(database.sqlite_file())?;
    let end = bytes.len();
    bytes[end - 16_384..].fill(0xff);
    std::fs::write(database.sqlite_file(), bytes)?;
    assert_refused(install.run(&["backup", &file.display().to_string()], ""), "damaged");
    assert!(!file.exists());
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dump_of_postgresql_is_held_after_it_is_loaded() -> Result<()> {
    let (old, new) = (Database::postgres().await, Database::postgres().await);
    let ((install, key, _), dump) = (filled(&old, 4).await?, old.folder().join("dump"));
    assert_refused(install.run(&["backup", "file"], ""), "pg_dump");
    testkit::postgres::dump(old.postgres_url().unwrap(), &dump);
    let install = install.with("BELFRY_DATABASE_URL", new.postgres_url().unwrap());
    assert_refused(install.run(&["restore"], ""), "run pg_restore first");
    testkit::postgres::load(new.postgres_url().unwrap(), &dump);
    install.run(&["restore"], "")?;
    assert_eq!(items(&school::read(&install, &key).await?["/pauses"]["items"]).len(), 3);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_copy_to_postgresql_every_row_reads_the_same() -> Result<()> {
    let (from, to) = (Database::sqlite().await, Database::postgres().await);
    let ((install, key, before), url) = (filled(&from, 2_500).await?, to.postgres_url().unwrap());
    let mut node = install.serve_with(&["--role", "web"]).await?;
    assert_refused(install.run(&["copy", "--to", url], ""), "Stop it first");
    node.stop().await?;
    assert_refused(install.run(&["copy", "--to", "sqlite:other.db"], ""), "postgres://");
    install.run(&["copy", "--to", url], "")?;
    assert_refused(install.run(&["copy", "--to", url], ""), "already used that database");
    let (mut counts, mut copied) = (from.row_counts().await, to.row_counts().await);
    counts.retain(|table, _| table != "counters" && table != "sqlite_sequence");
    copied.remove("counters");
    assert_eq!(copied, counts);

    let install = install.with("BELFRY_DATABASE_URL", url);
    assert_reads_the_same(&install, &key, &before).await?;
    let node = install.serve().await?;
    let api = node.api(&install.create_key("admin")?);
    assert_eq!(node.api(&key).accept(&school::award()).await?, "1");
    api.put("/groups/new/members", &json!({"recipients": ["newcomer"]})).await?;
    api.succeeded(&api.accept(&json!({"scenario": "library", "groups": ["new"]})).await?, 1).await
}

async fn a_rotation_killed_half_way_is_resumed_and_every_row_reads_the_same(database: Database) -> Result<()> {
    let (install, key, before) = filled(&database, 2_500).await?;
    let old_key = std::fs::read_to_string(install.folder().join("secret.key"))?;
    let mut node = install.serve_with(&["--role", "web"]).await?;
    let old_token = node.api(&key).as_learner(1).await?.bearer;
    assert_refused(install.run(&["rotate-key"], ""), "first");
    node.stop().await?;

    let mut rotation = install.spawn(&["rotate-key"])?;
    let mut progress = BufReader::new(rotation.stderr.take().unwrap()).lines().map_while(Result::ok);
    // The first tables hold nothing to encrypt, and the addresses come last.
    while let (left, all) = under_the_first_key(&database).await
        && left == all
    {
        assert!(progress.any(|line| line.starts_with("Encrypting again")));
    }
    rotation.kill()?;
    rotation.wait()?;
    let (left, all) = under_the_first_key(&database).await;
    assert!((1..all).contains(&left), "{left} of {all}");
    assert_reads_the_same(&install, &key, &before).await?;

    let mut node = install.serve_with(&["--role", "web"]).await?;
    assert!(install.run(&["rotate-key"], "")?.contains("Everything is encrypted"));
    assert_refused(node.api(&old_token).get("/inbox").await, "401");
    node.stop().await?;
    assert_eq!(under_the_first_key(&database).await.0, 0);
    assert_eq!(database.count("data_keys").await, 3);
    database.execute("DELETE FROM data_keys WHERE id = 1").await;
    assert_reads_the_same(&install, &key, &before).await?;

    let files = std::fs::read_dir(install.folder())?
        .flatten()
        .filter(|file| file.file_name().display().to_string().contains("until"));
    assert_eq!(Vec::from_iter(files.map(|file| std::fs::read_to_string(file.path()).unwrap())), [old_key.as_str()]);
    assert_refused(install.with("BELFRY_SECRET_KEY", &old_key).create_key("read"), "is not the secret key");
    Ok(())
}

/// How many of the addresses and inbox items are still under the first data key, and how many there are.
async fn under_the_first_key(database: &Database) -> (u64, u64) {
    let first_key = database.bytes("00000001");
    let (mut old, mut all) = (0, 0);
    for (table, column) in [("addresses", "sealed_value"), ("inbox_items", "sealed_content")] {
        old += database.count(&format!("{table} WHERE substr({column}, 1, 4) = {first_key}")).await;
        all += database.count(&format!("{table} WHERE {column} IS NOT NULL")).await;
    }
    (old, all)
}

async fn a_given_key_is_changed_to_another_given_one(database: Database) -> Result<()> {
    let [old, new] = [(); 2].map(|()| SecretKey::generate().to_base64());
    let install = install_on(&database)?.with("BELFRY_SECRET_KEY", old.expose());
    let (mut node, key, mail) = (install.serve().await?, install.create_key("admin")?, MailServer::start().await);
    let api = node.api(&key);
    api.send_mail_to(mail.settings(), 1).await?;
    api.add_learners(1).await?;
    api.done(&api.accept(&school::award()).await?).await?;
    node.stop().await?;

    assert_refused(install.run(&["rotate-key"], ""), "set BELFRY_NEW_SECRET_KEY");
    let install = install.with("BELFRY_NEW_SECRET_KEY", new.expose());
    install.run(&["rotate-key"], "")?;
    assert!(install.run(&["rotate-key"], "")?.contains("nothing was changed"));
    assert_eq!(database.count("data_keys").await, 3);
    assert_refused(install.create_key("read"), "is not the secret key");

    let node = install.with("BELFRY_SECRET_KEY", new.expose()).serve().await?;
    let link = mail.received()[0].header("List-Unsubscribe").unwrap();
    let path = &link[link.find("/unsubscribe/").unwrap()..].trim_end_matches('>');
    assert_eq!(node.api("").page(reqwest::Method::GET, path).send().await?.status(), 200);
    Ok(())
}

async fn a_newer_database_is_refused(database: Database) -> Result<()> {
    let install = install_on(&database)?;
    install.create_key("read")?;
    let later = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                 SELECT 9999, 'later', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
    database.execute(later).await;
    assert_refused(install.serve().await, "a newer version of Belfry");
    assert_refused(install.run(&["rotate-key"], ""), "a newer version of Belfry");
    Ok(())
}
