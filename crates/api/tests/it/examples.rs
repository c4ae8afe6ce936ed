//! Plays the API reference's examples in order, and compares their answers. `INSTA_UPDATE=always` writes them anew.

use engine::Overrides;
use regex::Regex;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::robot::RobotServer;
use testkit::smtp::MailServer;
use testkit::source::{SourceServer, TOKEN, moodle, oneroster};
use testkit::webhook::WebhookReceiver;

use crate::harness::{Belfry, answer};

const FILE: &str = "src/document/examples.json";
/// What differs from run to run, and what stands for it.
const STEADIED: [(&str, &str); 7] = [
    (r"(/calendar/)[\w-]+", "$1…"),
    (r#"("id":"(?:email|sms|wechat|wecom)-)\w+"#, "${1}5d41402abc4b2a76"),
    (r"http://127\.0\.0\.1:\d+", "https://notify.example.com"),
    (r"(token=|whsec_|/register/)[\w+/=-]+", "$1…"),
    (r#"("token":")[\w-]+"#, "$1…"),
    (r#"("duration_ms":)\d+"#, "${1}12"),
    (r#"("provider_message_id":")[^"]+"#, "${1}5f0c6e1b9a@example.com"),
];

/// The same for the ids that later examples use.
const IDS: [(&str, &str); 2] = [
    (r#""id":"([0-9a-f]{32})""#, "f3a9c1d27b6e48059a1c3e5d7f902b46"),
    (r#""id":"(push-\w+)""#, "push-7c211433f0207159"),
];

#[tokio::test]
async fn every_example_is_answered_as_the_reference_says() {
    let overrides = Overrides { self_approval: Some(true), ..Overrides::default() };
    let belfry = Belfry::start_with(Database::sqlite().await, overrides).await;
    let (mail, receiver) = (MailServer::start().await, WebhookReceiver::start().await);
    let (robot, _wechat) = (RobotServer::start(domain::provider::AlertTargetKind::Slack).await, belfry.wechat().await);
    let moodle = SourceServer::start(moodle::school()).await;
    // The examples name hosts that are not there, and stand-ins take their places.
    let mut stand_ins = vec![
        (r#""mail.example.com""#.to_owned(), r#""127.0.0.1""#.to_owned()),
        (r#""port":587"#.to_owned(), format!(r#""port":{}"#, mail.port())),
        (r#""tls":"starttls""#.to_owned(), r#""tls":"none""#.to_owned()),
        ("https://learn.example.com/belfry".to_owned(), receiver.url()),
        (r#""https://moodle.example.com""#.to_owned(), format!("{:?}", moodle.url())),
        ("MOODLE_TOKEN".to_owned(), TOKEN.to_owned()),
        ("https://chat.example.com/services/T0/B0/TOKEN".to_owned(), robot.url()),
        (r#""chat.example.com""#.to_owned(), format!("{:?}", robot.base_url().trim_start_matches("http://"))),
    ];
    let learner = belfry.learner("9527").await;
    let kept: Vec<Value> = serde_json::from_slice(&std::fs::read(FILE).unwrap()).unwrap();
    let mut played = kept.clone();
    for example in &mut played {
        let (method, path) = example["call"].as_str().unwrap().split_once(' ').unwrap();
        let path = &*stand_ins.iter().fold(path.to_owned(), |path, (named, real)| path.replace(named, real));
        let request =
            if path.starts_with("/inbox") { &learner } else { &belfry }.request(method.parse().unwrap(), path);
        let body = example.get("body").map(|body| body.as_str().map_or_else(|| body.to_string(), str::to_owned));
        let body = stand_ins.iter().fold(body.unwrap_or_default(), |body, (named, real)| body.replace(named, real));
        let (status, text) = match path {
            "/inbox/stream" => {
                (200, json!(str::from_utf8(&request.send().await.unwrap().chunk().await.unwrap().unwrap()).unwrap()))
            }
            "/connectors/records/upload" => {
                let users = "sourcedId,role,givenName,familyName\nS0009,student,Ivy,Lin\n";
                (200, answer(request.body(oneroster::export("bulk", &[("users", users)]))).await.ok())
            }
            _ => Some(answer(request.body(body)).await).map(|answer| (answer.status, answer.body)).unwrap(),
        };
        assert!(status < 300, "{method} {path}: {text}");
        for (pattern, steady) in IDS {
            stand_ins.extend(
                Regex::new(pattern)
                    .unwrap()
                    .captures(&text.to_string())
                    .map(|id| (steady.to_owned(), id[1].to_owned())),
            );
        }
        let text = stand_ins.iter().fold(text.to_string(), |text, (named, real)| text.replace(real, named));
        let text = STEADIED
            .iter()
            .fold(text, |text, (found, steady)| Regex::new(found).unwrap().replace_all(&text, *steady).into());
        (example["status"], example["answer"]) = (status.into(), shortened(serde_json::from_str(&text).unwrap()));
        belfry.drain().await;
    }
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        let lines = Vec::from_iter(played.iter().map(Value::to_string));
        return std::fs::write(FILE, format!("[\n{}\n]\n", lines.join(",\n"))).unwrap();
    }
    played.iter().zip(&kept).for_each(|(played, kept)| assert_eq!(played, kept));
}

/// One item shows what a list holds, and a whole mail is too long to show.
fn shortened(answer: Value) -> Value {
    match answer {
        Value::Object(fields) => {
            Value::from_iter(fields.into_iter().map(|(name, value)| match (name.as_str(), value) {
                ("items" | "tasks" | "inbox", Value::Array(items)) => {
                    (name, items.into_iter().take(1).map(shortened).collect())
                }
                ("html", _) => (name, "<!doctype html>…".into()),
                (_, value) => (name, shortened(value)),
            }))
        }
        Value::Array(items) => items.into_iter().map(shortened).collect(),
        other => other,
    }
}
