//! What integrators rely on: the manual's examples, and the OpenAPI document.

use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::Value;
use testkit::database::Database;
use tokio::process::Command;
use trials::{Api, school};

use crate::install_on;

testkit::on_both_databases!(empty: schemathesis_finds_no_server_error_and_no_answer_outside_the_schema);

async fn succeed(command: &mut Command) -> Result<String> {
    let ended = command.kill_on_drop(true).output().await?;
    let (printed, complaint) = (String::from_utf8(ended.stdout)?, String::from_utf8(ended.stderr)?);
    ensure!(ended.status.success(), "{command:?} failed:\n{printed}\n{complaint}");
    Ok(printed)
}

/// Stands before Belfry. It loses the answer to the first call, refuses the next two, and then behaves.
async fn unreliable(api: Api) -> Result<String> {
    let (listener, calls) = (tokio::net::TcpListener::bind("127.0.0.1:0").await?, Arc::new(Mutex::new(1..)));
    let origin = format!("http://{}", listener.local_addr()?);
    let forward = move |headers: HeaderMap, body: String| async move {
        let call = calls.lock().unwrap().next();
        if let Some(call @ (2 | 3)) = call {
            let status = if call == 2 { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::TOO_MANY_REQUESTS };
            return (status, [("retry-after", "1")]).into_response();
        }
        let answer = api.page(Method::POST, "/api/v1/events").headers(headers).body(body).send().await.unwrap();
        let broken = futures::stream::iter([Err::<String, _>(std::io::Error::other("the link broke"))]);
        (answer.status(), if call == Some(1) { Body::from_stream(broken) } else { answer.text().await.unwrap().into() })
            .into_response()
    };
    tokio::spawn(
        axum::serve(listener, axum::Router::new().route("/api/v1/events", axum::routing::post(forward))).into_future(),
    );
    Ok(origin)
}

#[tokio::test]
async fn each_example_posts_one_event_through_a_lost_answer_and_a_refusal() -> Result<()> {
    for (program, example) in [("sh", "post_event.sh"), ("python3", "post_event.py"), ("java", "PostEvent.java")] {
        let database = Database::sqlite().await;
        let install = install_on(&database)?;
        let node = install.serve().await?;
        let api = node.api(&install.create_key("send")?);
        let mut command = Command::new(program);
        command.arg(format!("../docs/examples/{example}")).env("BELFRY_URL", unreliable(api.clone()).await?);
        let printed = succeed(command.env("BELFRY_KEY", &api.bearer)).await?;
        let answer: Value = serde_json::from_str(&printed)?;
        assert_eq!(database.count(&format!("events WHERE id = {}", answer["id"].as_str().unwrap())).await, 1);
        assert_eq!(database.count("events").await, 1, "{example}");
        assert!(
            succeed(command.env("BELFRY_URL", &api.origin).env("BELFRY_KEY", "belfry_wrong")).await.is_err(),
            "{example}"
        );
    }
    Ok(())
}

/// The commands are the manual's. Each client's types are checked too, since a wrong schema may still run.
#[tokio::test]
async fn generated_clients_post_an_event_and_read_its_result() -> Result<()> {
    const PYTHON: &str = r#"cp "$CLIENTS/client.py" .
        openapi-python-client generate --url "$BELFRY_URL/api/openapi.json" --meta none --output-path belfry_client >log 2>&1
        ! grep 'Unable to' log >&2 || exit
        mypy --strict --follow-imports silent client.py >&2
        python client.py"#;
    const TYPESCRIPT: &str = r#"cp "$CLIENTS/client.ts" "$CLIENTS/package.json" . && ln -s "$CLIENTS/node_modules" .
        npx --no openapi-typescript -- "$BELFRY_URL/api/openapi.json" -o belfry.d.ts >&2
        npx --no tsc -- --strict --module nodenext --target es2022 --skipLibCheck client.ts >&2
        node client.js"#;
    let database = Database::sqlite().await;
    let install = install_on(&database)?;
    let (node, key) = (install.serve().await?, install.create_key("send")?);
    let tools = testkit::python::interpreter().with_file_name("");
    for script in [PYTHON, TYPESCRIPT] {
        let (folder, mut command) = (tempfile::tempdir()?, Command::new("sh"));
        command
            .args(["-ec", script])
            .current_dir(&folder)
            .env("PATH", format!("{}:{}", tools.display(), std::env::var("PATH")?));
        command.env("CLIENTS", concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/testkit/clients"));
        assert_eq!(succeed(command.env("BELFRY_URL", &node.api("").origin).env("BELFRY_KEY", &key)).await?, "done 1\n");
    }
    assert_eq!(database.count("inbox_items").await, 2);
    Ok(())
}

/// Schemathesis makes hosts up, and none must be connected to. So the node sends nothing, and the operations that store a
/// host come last, in a document that has no other.
async fn schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(database: Database) -> Result<()> {
    let install = install_on(&database)?;
    let key = school::fill(&install, 4).await?;
    let node = install.serve_with(&["--role", "web", "--self-approval"]).await?;
    let api = node.api(&key);
    let document: Value = api.page(Method::GET, "/api/openapi.json").send().await?.json().await?;
    let token = api.as_learner(1).await?.bearer;
    let examples = std::env::var("SCHEMATHESIS_EXAMPLES").unwrap_or("5".to_owned());
    for (part, bearer) in [(Part::Inbox, &token), (Part::Rest, &key), (Part::StoresHost, &key)] {
        std::fs::write(install.folder().join("part.json"), part.of(document.clone()).to_string())?;
        let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
        let mut command = Command::new(testkit::python::interpreter());
        command.args(["-m", "schemathesis.cli", "run", "part.json", "--url", &api.origin, "--checks", checks]);
        command.args(["--phases", "examples,fuzzing", "--seed", "1", "--max-examples", &examples, "--no-shrink"]);
        command.args(["--suppress-health-check", "all", "--header", &format!("Authorization: Bearer {bearer}")]);
        println!("{}", succeed(command.current_dir(install.folder())).await?);
    }
    Ok(())
}

#[derive(PartialEq)]
enum Part {
    Inbox,
    StoresHost,
    Rest,
}

impl Part {
    fn holding(method: &str, path: &str) -> Self {
        match path.split('/').nth(3) {
            // With a token the stream never ends, so it is tried only with a key.
            Some("inbox") if !path.ends_with("/stream") => Self::Inbox,
            Some("providers" | "alert-targets" | "webhooks" | "connectors") if method == "put" => Self::StoresHost,
            _ => Self::Rest,
        }
    }

    fn of(self, mut document: Value) -> Value {
        for (path, operations) in document["paths"].as_object_mut().unwrap() {
            operations.as_object_mut().unwrap().retain(|method, _| Self::holding(method, path) == self);
        }
        document
    }
}
