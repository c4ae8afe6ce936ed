//! A restore undoes nobody's choice.

use anyhow::Result;
use serde_json::json;
use testkit::database::Database;
use trials::Install;

use crate::{assert_refused, install_on};

testkit::on_both_databases!(empty: choices_erasures_and_revocations_are_carried_over);

fn key_of_north(install: &Install) -> Result<String> {
    Ok(install.run(&["key", "create", "north", "--scope", "admin", "--organisation", "north"], "")?.trim().to_owned())
}

/// Makes a backup, and then changes what a restore must not undo. Answers the key that was revoked.
async fn back_up_and_go_on(install: &Install, database: &Database, key: &str, backup: &str) -> Result<String> {
    let (mut node, leaked) = (install.serve().await?, install.create_key("send")?);
    let api = node.api(key);
    api.add_learners(4).await?;
    api.put("/alert-targets/ops", &json!({"kind": "email", "settings": {"to": ["ops@example.com"]}})).await?;
    install.run(&["staff", "create", "li@example.com", "--role", "admin"], "the first password\n")?;
    api.post("/bounces", &json!({"email": trials::email_of(1)})).await?;
    api.put("/recipients/2/guardians", &json!({"guardians": [{"id": "mum"}, {"id": "dad"}]})).await?;
    api.put("/organisations/north", &json!({"name": "North"})).await?;
    let north = node.api(&key_of_north(install)?);
    north.add_learners(4).await?;
    match database.postgres_url() {
        Some(url) => testkit::postgres::dump(url, backup.as_ref()),
        None => _ = install.run(&["backup", backup], "")?,
    }
    for id in [1, 99] {
        let chosen = json!({"opt_outs": [{"category": "certificate", "channel": "email"}], "locale": "fr"});
        api.put(&format!("/recipients/{id}/preferences"), &chosen).await?;
    }
    api.post("/bounces", &json!({"email": trials::email_of(2), "kind": "complaint"})).await?;
    api.delete("/suppressions/1").await?;
    api.put("/recipients/2/guardians", &json!({"guardians": [{"id": "mum"}]})).await?;
    north.delete("/recipients/1").await?;
    api.delete("/recipients/3").await?;
    api.delete("/recipients/4").await?;
    api.put("/recipients/4", &json!({})).await?;
    database.execute("DELETE FROM alert_targets").await;
    database.execute("UPDATE api_keys SET revoked_at = 1 WHERE name = 'send'").await;
    install.run(&["staff", "password", "li@example.com"], "the second password\n")?;
    node.stop().await.map(|()| leaked)
}

async fn choices_erasures_and_revocations_are_carried_over(database: Database) -> Result<()> {
    let (mut install, backup) = (install_on(&database)?, database.folder().join("backup").display().to_string());
    let key = install.create_key("admin")?;
    let leaked = back_up_and_go_on(&install, &database, &key, &backup).await?;
    let password = "SELECT password_hash FROM staff";
    let (new_password, mut restored) = (database.texts(password).await, None);
    let said = match database.postgres_url() {
        None => install.run(&["restore", &backup, "--replace"], "")?,
        Some(newer) => {
            let (url, other) = (restored.insert(Database::postgres().await).url(), Database::postgres().await);
            testkit::postgres::load(&url, backup.as_ref());
            // The dump is so fresh that its node would count as running.
            restored.as_ref().unwrap().execute("DELETE FROM nodes").await;
            install = install.with("BELFRY_DATABASE_URL", &url);
            install_on(&other)?.create_key("read")?;
            assert_refused(install.run(&["restore", "--newer", &other.url()], ""), "another install");
            assert!(install.run(&["restore"], "")?.contains("--newer"));
            install.run(&["restore", "--newer", newer], "")?
        }
    };
    assert!(said.contains("erasures 3, recipients' choices 2, suppressions 1, revoked API keys 1."), "{said}");
    assert!(!said.contains("could be read"), "{said}");

    let node = install.serve().await?;
    let api = node.api(&key);
    for id in [1, 99] {
        let chosen = api.get(&format!("/recipients/{id}/preferences")).await?;
        assert_eq!((&chosen["opt_outs"][0]["channel"], &chosen["locale"]), (&json!("email"), &json!("fr")));
    }
    let suppressions = api.list("/suppressions?").await?;
    assert_eq!(Vec::from_iter(suppressions.iter().map(|one| &one["cause"])), ["complained"]);
    assert_eq!(
        Vec::from_iter(trials::items(&api.get("/recipients/2/guardians").await?["items"]).iter().map(|one| &one["id"])),
        ["mum"]
    );
    let kept = node.api(&key_of_north(&install)?).list("/recipients?").await?;
    assert_eq!(Vec::from_iter(kept.iter().map(|one| &one["id"])), ["4", "3", "2"]);
    for id in [3, 4] {
        assert_refused(api.get(&format!("/recipients/{id}")).await, "404");
    }
    assert_eq!(api.get("/alert-targets").await?["items"], json!([]));
    assert_refused(node.api(&leaked).get("/events/1").await, "401");
    assert_eq!(restored.as_ref().unwrap_or(&database).texts(password).await, new_password);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_database_gives_what_can_still_be_read() -> Result<()> {
    let database = Database::sqlite().await;
    let (install, backup) = (install_on(&database)?, database.folder().join("backup").display().to_string());
    back_up_and_go_on(&install, &database, &install.create_key("admin")?, &backup).await?;
    let start = "SELECT CAST((rootpage - 1) * 4096 AS TEXT) FROM sqlite_schema WHERE name = 'suppressions'";
    let (start, mut bytes) = (database.texts(start).await[0].parse::<usize>()?, std::fs::read(database.sqlite_file())?);
    bytes[start..start + 4_096].fill(0xff);
    std::fs::write(database.sqlite_file(), bytes)?;
    let said = install.run(&["restore", &backup, "--replace"], "")?;
    assert!(said.contains("erasures 3") && said.contains("Not all of its suppressions could be read"), "{said}");

    std::fs::write(database.sqlite_file(), [0xff; 4_096])?;
    assert!(install.run(&["restore", &backup, "--replace"], "")?.contains("again"));
    Ok(())
}
