use std::process::Command;

use anyhow::Result;
use engine::SecretKey;
use reqwest::Method;
use serde_json::json;
use testkit::database::Database;
use trials::{Api, Install};

use crate::{BINARY, assert_refused, install};

testkit::on_both_databases!(empty:
    keys_are_made_before_the_first_serve_and_beside_a_running_one,
    accounts_are_made_before_the_first_serve_and_beside_a_running_one,
    commands_that_start_together_on_an_empty_database_agree,
    a_wrong_secret_key_stops_start_up_and_harms_nothing,
    the_demo_prints_a_curl_line_that_reaches_the_inbox_and_the_history,
    the_demo_refuses_real_data,
    organisations_are_managed_beside_a_running_server,
    a_roster_is_imported_beside_a_running_server,
);

const PASSWORD: &str = "bell, book and 蜡烛";

async fn signs_in(api: &Api, email: &str, password: &str) -> Result<bool> {
    let request = api.page(Method::POST, "/console/api/sign-in").header("origin", &api.origin);
    Ok(request.json(&json!({"email": email, "password": password})).send().await?.status().is_success())
}

async fn keys_are_made_before_the_first_serve_and_beside_a_running_one(database: Database) -> Result<()> {
    let install = install(&database)?;
    let printed = install.run(&["key", "create", "exams", "--scope", "send", "--scope", "read"], "")?;
    let [before] = printed.lines().collect::<Vec<_>>()[..] else { panic!("more than the key was printed: {printed}") };
    let node = install.serve().await?;
    let event = json!({"scenario": "certificate.issued", "recipients": [1], "variables": {"certificate_name": "CPR"}});
    node.api(before).succeeded(&node.api(before).accept(&event).await?, 1).await?;

    let beside = node.api(&install.create_key("read")?);
    assert_eq!(beside.list("/tasks?recipient=1").await?.len(), 1);
    assert_refused(beside.accept(&event).await, "403");
    assert_refused(install.create_key("everything"), "read, send, admin");
    assert_refused(install.run(&["key", "create", " ", "--scope", "send"], ""), "name must not be empty");
    Ok(())
}

async fn accounts_are_made_before_the_first_serve_and_beside_a_running_one(database: Database) -> Result<()> {
    let install = install(&database)?;
    let create = |email, role, input: &str| install.run(&["staff", "create", email, "--role", role], input);
    create("head@example.com", "admin", &format!("{PASSWORD}\n"))?;
    let mut node = install.serve().await?;
    let browser = node.api("");
    assert!(signs_in(&browser, "head@example.com", PASSWORD).await?);

    assert!(!signs_in(&browser, "desk@example.com", PASSWORD).await?);
    create("desk@example.com", "support", PASSWORD)?;
    assert!(signs_in(&browser, "desk@example.com", PASSWORD).await?);

    assert_refused(create("Desk@example.com", "admin", PASSWORD), "email already has an account");
    assert_refused(create("new@example.com", "admin", "short\n"), "password must be");
    assert_refused(create("new@example.com", "admin", ""), "give the password on standard input");
    node.stop().await?;
    assert!(!node.output()?.contains("Set up:"), "an install with an account offered its set-up link");
    Ok(())
}

async fn commands_that_start_together_on_an_empty_database_agree(database: Database) -> Result<()> {
    let install = install(&database)?;
    let keys = std::thread::scope(|threads| {
        let commands = ["admin", "read", "admin", "read"].map(|scope| threads.spawn(|| install.create_key(scope)));
        commands.map(|command| command.join().unwrap())
    });
    let node = install.serve().await?;
    for key in keys {
        node.api(&key?).get("/tasks").await?;
    }
    Ok(())
}

async fn a_wrong_secret_key_stops_start_up_and_harms_nothing(database: Database) -> Result<()> {
    let install = install(&database)?;
    let key = install.create_key("admin")?;
    install.serve().await?.api(&key).put("/recipients/1", &json!({"email": "li@example.com"})).await?;
    let file = install.folder().join("secret.key");
    let (right, wrong) = (std::fs::read_to_string(&file)?, SecretKey::generate().to_base64());

    std::fs::write(&file, wrong.expose())?;
    assert_refused(install.serve().await, "secret.key is not the secret key that this database was encrypted with");
    std::fs::remove_file(&file)?;
    assert_refused(install.serve().await, "its secret key is not here. Set BELFRY_SECRET_KEY");
    assert!(!file.exists(), "a key that opens nothing was left behind");

    let install = install.with("BELFRY_SECRET_KEY", wrong.expose());
    assert_refused(install.serve().await, "exit status: 1:\nbelfry: BELFRY_SECRET_KEY is not the secret key");
    assert_refused(install.create_key("admin"), "BELFRY_SECRET_KEY is not the secret key");
    let install = install.with("BELFRY_SECRET_KEY", "hunter2");
    assert_refused(install.serve().await, "32 bytes in base64");

    let install = install.with("BELFRY_SECRET_KEY", &right);
    assert_eq!(install.serve().await?.api(&key).get("/recipients/1").await?["email"], "li@example.com");
    Ok(())
}

async fn the_demo_prints_a_curl_line_that_reaches_the_inbox_and_the_history(database: Database) -> Result<()> {
    let install = install(&database)?;
    // The second start finds the first one's data, and must print directions that work too.
    for posted in 1..=2 {
        let mut node = install.serve_with(&["--demo"]).await?;
        let line = format!("curl {}", node.printed("curl ").await?);
        let answer = Command::new("sh").args(["-c", &line]).env("no_proxy", "*").output()?;
        let answer: serde_json::Value = serde_json::from_slice(&answer.stdout)?;
        let api = node.api(&install.create_key("admin")?);
        api.succeeded(answer["id"].as_str().unwrap_or_else(|| panic!("{answer}")), 1).await?;

        let link = node.printed("Inbox:").await?;
        let inbox = node.api(link.split_once("?token=").unwrap().1).list("/inbox?unread=true").await?;
        assert_eq!(inbox.iter().filter(|item| item["title"] == "Exam reminder: Linear Algebra").count(), posted);
        let account = node.printed("Sign in:").await?;
        let (email, password) = account.split_once(" / ").unwrap();
        assert!(signs_in(&api, email, password).await?);
        node.stop().await?;
    }
    Ok(())
}

async fn the_demo_refuses_real_data(database: Database) -> Result<()> {
    let install = install(&database)?;
    let key = install.create_key("admin")?;
    install.serve().await?.api(&key).add_learners(1).await?;
    assert_refused(install.serve_with(&["--demo"]).await, "already contains real data");

    let mut node = install.serve().await?;
    node.printed("Set up:").await?;
    assert_eq!(node.api(&key).get("/tasks").await?["items"], json!([]));
    Ok(())
}

#[tokio::test]
async fn a_second_server_on_one_sqlite_file_is_refused_until_the_first_is_gone() -> Result<()> {
    let install = Install::new(BINARY, None)?;
    let mut first = install.serve().await?;
    assert_refused(install.serve().await, "another server is using");
    let link = install.folder().join("link.db");
    std::os::unix::fs::symlink("belfry.db", &link)?;
    let install = install.with("BELFRY_DATABASE_URL", &format!("sqlite:{}", link.display()));
    assert_refused(install.serve().await, "Several nodes need PostgreSQL");

    let key = install.create_key("admin")?;
    first.api(&key).put("/recipients/1", &json!({"name": "Alex"})).await?;
    first.kill()?;
    assert_eq!(install.serve().await?.api(&key).get("/recipients/1").await?["name"], "Alex");
    Ok(())
}

#[tokio::test]
async fn a_setting_that_cannot_work_is_named() -> Result<()> {
    let taken = std::net::TcpListener::bind("127.0.0.1:0")?;
    for (variable, value, words) in [
        ("BELFRY_LISTEN", &*taken.local_addr()?.to_string(), "choose another with --listen"),
        ("BELFRY_DATABASE_URL", "belfry.db", "must start with postgres:// or sqlite:"),
        ("BELFRY_LEASE", "10ms", "must be at least"),
        ("BELFRY_TIME_ZONE", "Mars/Olympus", "--time-zone"),
        ("BELFRY_PUBLIC_URL", "notify.example.com", "must be an http or https address"),
    ] {
        assert_refused(Install::new(BINARY, None)?.with(variable, value).serve().await, words);
    }
    Ok(())
}

async fn a_roster_is_imported_beside_a_running_server(database: Database) -> Result<()> {
    let install = install(&database)?;
    let node = install.serve().await?;
    let import = |file: &str, flags: &[&str]| {
        let file = format!("{}/../end2end/rosters/{file}", env!("CARGO_MANIFEST_DIR"));
        install.run(&[&["recipients", "import", &file, "--group", "maths", "--region", "CN"], flags].concat(), "")
    };
    assert_refused(import("absent.csv", &[]), "cannot read");
    assert_refused(import("class-gb18030.csv", &[]), "is not in UTF-8");
    assert_refused(import("class-gb18030.csv", &["--encoding", "gb18030"]), "row 6: Id has been turned into 1.23E+17");
    assert_eq!(import("class.xlsx", &["--sheet", "二班"])?, "Rows imported: 1. New recipients: 1.\n");
    assert_eq!(node.api(&install.create_key("read")?).get("/groups/maths").await?["members"], 4);
    Ok(())
}

#[tokio::test]
async fn only_a_trusted_proxy_tells_who_is_signing_in() -> Result<()> {
    for (flags, status_of_the_next) in [(&[][..], 429), (&["--trusted-proxies", "127.0.0.1"], 401)] {
        let database = Database::sqlite().await;
        let install = install(&database)?;
        let node = install.serve_with(flags).await?;
        let (api, mut statuses) = (node.api(""), Vec::new());
        for client in [1, 1, 1, 1, 1, 1, 2] {
            let request = api.page(Method::POST, "/console/api/sign-in").header("origin", &api.origin);
            let request = request.header("x-forwarded-for", format!("192.0.2.{client}"));
            statuses
                .push(request.json(&json!({"email": "head@example.com", "password": "wrong"})).send().await?.status());
        }
        assert_eq!(statuses[4..], [401, 429, status_of_the_next]);
    }
    Ok(())
}

#[test]
fn completions_name_the_commands_and_their_flags() -> Result<()> {
    let install = trials::Install::new(BINARY, None)?;
    for shell in ["bash", "zsh", "fish"] {
        let script = install.run(&["completions", shell], "")?;
        assert!(["rotate-key", "amqp-url", "approver"].iter().all(|word| script.contains(word)), "{shell}");
    }
    Ok(())
}

async fn organisations_are_managed_beside_a_running_server(database: Database) -> Result<()> {
    let install = install(&database)?;
    let (node, run) = (install.serve().await?, |line: &str| install.run(&Vec::from_iter(line.split(' ')), PASSWORD));
    run("organisation create north --name North")?;
    assert_refused(run("organisation create north --name Again"), "key");
    assert_refused(run("key create lms --scope send --organisation south"), "no organisation south");
    run("staff create li@example.com --role office --organisation north")?;
    let own = node.api(run("key create lms --scope admin --organisation north")?.trim());
    let mut any = node.api(run("key create billing --scope read --all-organisations")?.trim());
    own.add_learners(1).await?;
    assert_refused(own.get("/organisations").await, "403");
    assert_refused(any.get("/recipients/1").await, "404");
    any.organisation = Some("north".into());
    any.get("/recipients/1").await?;
    node.api(&install.create_key("admin")?).add_organisation("south").await?;

    run("organisation suspend north")?;
    assert!(run("organisation list")?.contains("north\tsuspended\tNorth"));
    assert!(run("organisation usage")?.contains("north,North,false"));
    assert!(run("organisation export north")?.contains("learner1@example.com"));
    assert_refused(run("organisation delete north"), "--yes");
    run("organisation delete north --yes")?;
    assert_refused(own.get("/tasks").await, "401");
    assert!(!signs_in(&own, "li@example.com", PASSWORD).await?);
    Ok(())
}
