//! The OpenAPI document against the API that it describes. Neither depends on the database.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, answer, column};

async fn start() -> (Belfry, Value) {
    let belfry = Belfry::start(Database::sqlite().await).await;
    let document = answer(belfry.page(Method::GET, "/api/openapi.json")).await.ok();
    (belfry, document)
}

/// Each as `GET /tasks/{id}`.
fn operations(document: &Value) -> Vec<(String, &Value)> {
    let mut operations = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let path = path.strip_prefix("/api/v1").unwrap();
            operations.push((format!("{} {path}", method.to_uppercase()), operation));
        }
    }
    operations
}

fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => {
            fields.get("$ref").and_then(Value::as_str).into_iter().chain(fields.values().flat_map(references)).collect()
        }
        Value::Array(items) => items.iter().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn every_reference_resolves() {
    let (_belfry, document) = start().await;
    let references = BTreeSet::from_iter(references(&document));
    assert!(references.contains("#/components/schemas/Task"));
    let dangling = references.into_iter().filter(|reference| document.pointer(&reference[1..]).is_none());
    assert_eq!(Vec::from_iter(dangling), [""; 0]);
}

#[tokio::test]
async fn the_routes_that_clients_rely_on_are_described() {
    let (_belfry, document) = start().await;
    let described = Vec::from_iter(operations(&document).into_iter().map(|(route, _)| route));
    let promised = "POST /events, POST /events/batch, GET /events/{id}, GET /tasks, GET /tasks/{id}, PUT /recipients/{id}, \
        GET /recipients/{id}, DELETE /recipients/{id}, POST /recipients/bulk, POST /recipients/{id}/token, GET /inbox, \
        GET /inbox/unread-count, POST /inbox/{id}/read, POST /inbox/read-all, GET /providers, PUT /providers/{name}, \
        GET /providers/{name}, DELETE /providers/{name}";
    for route in promised.split(", ") {
        assert!(described.iter().any(|described| described == route), "{route}");
    }
}

#[tokio::test]
async fn a_path_is_served_with_the_methods_described_and_no_others() {
    let (belfry, document) = start().await;
    let nowhere = belfry.get("/nowhere").await.expect(404)["detail"].take();
    for (path, item) in document["paths"].as_object().unwrap() {
        let filled =
            Vec::from_iter(path.split('/').map(|step| if step.starts_with('{') { "1" } else { step })).join("/");
        for method in [Method::GET, Method::PUT, Method::POST, Method::PATCH, Method::DELETE] {
            let described = item.get(method.as_str().to_lowercase()).is_some();
            let answer = answer(belfry.page(method.clone(), &filled).bearer_auth(&belfry.bearer)).await;
            assert_eq!(answer.body["detail"] != nowhere, described, "{method} {path}: {answer:?}");
            if !described {
                assert_eq!(answer.status, 405, "{method} {path}");
                assert!(answer.headers.contains_key("allow"), "{method} {path}: {answer:?}");
            }
        }
    }
}

/// What a generator of clients needs.
#[tokio::test]
async fn every_operation_has_a_name_of_its_own_and_declares_its_path() {
    let (_belfry, document) = start().await;
    let mut names = BTreeSet::new();
    for (route, operation) in operations(&document) {
        assert!(names.insert(operation["operationId"].as_str().unwrap()), "{route} repeats a name");
        assert!(operation["summary"].is_string(), "{route}");
        let declared = operation["parameters"].as_array().into_iter().flatten().filter(|given| given["in"] == "path");
        let in_path = route.split('/').filter_map(|step| step.strip_prefix('{')?.strip_suffix('}'));
        assert_eq!(column(&declared.cloned().collect(), "name"), Vec::from_iter(in_path), "{route}");
    }
}

#[tokio::test]
async fn a_field_with_a_default_is_not_called_required() {
    let (_belfry, document) = start().await;
    let required = |schema: &str| document["components"]["schemas"][schema]["required"].clone();
    assert_eq!(required("EventRequest"), json!(["scenario"]));
    assert_eq!(required("ProviderRequest"), json!(["kind", "settings"]));
    assert_eq!(required("RecipientChange"), Value::Null);
}

#[tokio::test]
async fn the_reference_page_is_served_from_the_binary() {
    let (belfry, _) = start().await;
    let page = answer(belfry.page(Method::GET, "/api/docs/")).await.ok();
    assert!(
        page.as_str().unwrap().contains("swagger-ui-bundle.js") && !page.as_str().unwrap().contains("://"),
        "{page}"
    );
    let set_up = answer(belfry.page(Method::GET, "/api/docs/swagger-initializer.js")).await.ok();
    assert!(set_up.as_str().unwrap().contains("/api/openapi.json"), "{set_up}");
}

#[tokio::test]
async fn every_operation_has_an_example() {
    let (_belfry, document) = start().await;
    let is_shown = |part: &Value| {
        part["content"].as_object().is_some_and(|kinds| kinds.values().all(|kind| !kind["example"].is_null()))
    };
    for (route, operation) in operations(&document) {
        let mut in_path =
            operation["parameters"].as_array().into_iter().flatten().filter(|given| given["in"] == "path");
        assert!(in_path.all(|given| !given["example"].is_null()), "{route}");
        assert!(operation.get("requestBody").is_none_or(is_shown), "{route}");
        let responses = operation["responses"].as_object().unwrap();
        assert!(responses.contains_key("204") || responses.values().any(is_shown), "{route}");
    }
}

/// The document names a schema after its type alone, so of two with one name it would silently describe only one.
#[test]
fn no_two_wire_types_share_a_name() {
    let declared = regex::Regex::new(r"pub (?:struct|enum) (\w+)").unwrap();
    let mut names = BTreeSet::new();
    for folder in [
        "../domain/src/delivery",
        "../domain/src/base",
        "../domain/src/catalogue",
        "../domain/src/ops",
        "../domain/src/wire",
    ] {
        for file in std::fs::read_dir(folder).unwrap().flatten().filter(|file| file.path().is_file()) {
            for found in declared.captures_iter(&std::fs::read_to_string(file.path()).unwrap()) {
                assert!(names.insert(found[1].to_owned()), "{}", &found[1]);
            }
        }
    }
    assert!(names.contains("Verdict"));
}

#[tokio::test]
async fn every_response_has_the_security_headers() {
    let (belfry, _) = start().await;
    for path in ["/api/docs/", "/api/openapi.json", "/healthz", "/metrics", "/api/v1/tasks", "/nothing"] {
        let response = belfry.page(Method::GET, path).send().await.unwrap();
        let header = |name| response.headers()[name].to_str().unwrap();
        assert!(header("content-security-policy").ends_with("base-uri 'none'; frame-ancestors 'none'"), "{path}");
        assert_eq!([header("x-content-type-options"), header("referrer-policy")], ["nosniff", "same-origin"]);
    }
}
