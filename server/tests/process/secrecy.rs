//! Somebody who has the database's files and the log, but not the secret key, can read nothing private.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::{Value, json};
use testkit::aiosmtpd::{self, IndependentMailServer, SmtpTls};
use testkit::postgres::Postgres;
use testkit::smtp::MailServer;
use testkit::twilio::TwilioServer;
use trials::{Api, Install, Node};

use crate::BINARY;

/// Names are stored in the clear, so finding this shows that a search has reached the data.
const NAME: &str = "Zebediah Quillfeather";
const EMAIL: &str = "zebediah.q@private.example";
const REFUSED_EMAIL: &str = "nobody.home@private.example";
const ONE_OFF_EMAIL: &str = "just.this.once@private.example";
const STAFF_EMAIL: &str = "head.of.exams@private.example";
const STAFF_PASSWORD: &str = "a staff member's own password";
/// Without their country code, which may be stored apart.
const PHONE: &str = "13912345678";
const ONE_OFF_PHONE: &str = "2025550143";
const OPENID: &str = "oPrivateOpenIdOfZebediah";
const SHARED_VARIABLE: &str = "Remedial Thaumaturgy";
const OWN_VARIABLE: &str = "补考：高等炼金术";
const REFUSED_VARIABLE: &str = "the ides of Smarch";
const CODE: &str = "7391-5520-8846";

#[tokio::test]
async fn nothing_private_is_in_sqlites_files_or_the_log() -> Result<()> {
    let install = Install::new(BINARY, None)?.with("BELFRY_LOG", "trace");
    let (mut node, secrets) = live_a_little(&install).await?;
    assert_eq!(search(&install.folder().join("belfry.db-wal"), &[NAME])?.len(), 1);
    assert_eq!(search(install.folder(), &secrets)?, BTreeSet::new());

    node.stop().await?;
    assert_eq!(search(&install.folder().join("belfry.db"), &[NAME])?.len(), 1);
    assert_eq!(search(install.folder(), &secrets)?, BTreeSet::new());
    check_log(&install, &node, secrets)
}

#[tokio::test]
async fn nothing_private_is_in_postgresqls_files_or_the_log() -> Result<()> {
    let cluster = Postgres::start(false);
    let install = Install::new(BINARY, Some(&cluster.create_database().await))?.with("BELFRY_LOG", "trace");
    let (mut node, secrets) = live_a_little(&install).await?;
    node.stop().await?;
    cluster.checkpoint().await;
    for folder in ["data/pg_wal", "data/base"] {
        assert_ne!(search(&cluster.folder().join(folder), &[NAME])?, BTreeSet::new(), "{folder}");
    }
    assert_eq!(search(cluster.folder(), &secrets)?, BTreeSet::new());
    check_log(&install, &node, secrets)
}

#[test]
fn the_search_sees_through_case_and_encodings() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let in_base64 = ["", "a", "ab"].map(|before| STANDARD_NO_PAD.encode(format!("{before}{EMAIL} and more")));
    let others =
        [EMAIL.to_uppercase(), hex::encode(EMAIL), format!("{:?}", EMAIL.as_bytes()), EMAIL.replace('@', "%40")];
    for disguised in in_base64.iter().chain(&others) {
        std::fs::write(&file, [b"\0\xff", disguised.as_bytes(), b"\xfe"].concat())?;
        assert_eq!(search(file.path(), &[OPENID, EMAIL])?.len(), 1, "{disguised}");
    }
    Ok(())
}

fn check_log(install: &Install, node: &Node, mut secrets: Vec<String>) -> Result<()> {
    secrets.push(std::fs::read_to_string(install.folder().join("secret.key"))?.trim().to_owned());
    let log = tempfile::NamedTempFile::new()?;
    std::fs::write(&log, node.log()? + &node.output()?)?;
    assert_eq!(search(log.path(), &["TRACE", "listening"])?.len(), 2);
    assert_eq!(search(log.path(), &secrets)?, BTreeSet::new());
    Ok(())
}

/// Takes private things down every path that stores or logs. Answers the node, and what must not be found.
async fn live_a_little(install: &Install) -> Result<(Node, Vec<String>)> {
    install.run(&["staff", "create", STAFF_EMAIL, "--role", "admin"], STAFF_PASSWORD)?;
    let node = install.serve().await?;
    let api = node.api(&install.create_key("admin")?);
    let (mut mail, sms) = (IndependentMailServer::start(SmtpTls::Starttls).await, TwilioServer::start().await);
    api.send_mail_to(mail.settings(), 1).await?;
    api.put("/providers/sms", &json!({"kind": "twilio", "settings": sms.settings()})).await?;
    let learner = json!({"name": NAME, "email": EMAIL, "phone": format!("+86{PHONE}"), "wechat_openid": OPENID});
    api.put("/recipients/1", &learner).await?;

    send(&api, certificate(json!([1, 2]))).await?;
    assert!(mail.next_mail().await.subject.contains(SHARED_VARIABLE));
    let own = json!({"id": 1, "to": {"email": ONE_OFF_EMAIL}, "variables": {"certificate_name": OWN_VARIABLE}});
    send(&api, certificate(json!([own]))).await?;
    assert!(mail.next_mail().await.subject.contains(OWN_VARIABLE));
    let to = json!([{"to": {"phone": format!("+1{ONE_OFF_PHONE}")}}]);
    send(&api, json!({"scenario": "account.verification_code", "recipients": to, "variables": {"code": CODE}})).await?;
    assert!(sms.received()[0].fields.to_string().contains(CODE));
    let mut later = certificate(json!([1]));
    later["send_at"] = json!("2099-01-01T00:00:00Z");
    api.accept(&later).await?;
    go_wrong(&api).await?;

    assert_eq!(api.list(&format!("/tasks?email={ONE_OFF_EMAIL}")).await?.len(), 1);
    let token = api.post("/recipients/1/token", &json!({})).await?["token"].as_str().unwrap().to_owned();
    assert!(node.api(&token).get("/inbox").await?.to_string().contains(OWN_VARIABLE));
    let sign_in = api.page(reqwest::Method::POST, "/console/api/sign-in").header("origin", &api.origin);
    sign_in.json(&json!({"email": STAFF_EMAIL, "password": STAFF_PASSWORD})).send().await?.error_for_status()?;

    let addresses = [EMAIL, REFUSED_EMAIL, ONE_OFF_EMAIL, STAFF_EMAIL, PHONE, ONE_OFF_PHONE, OPENID];
    let variables = [SHARED_VARIABLE, OWN_VARIABLE, REFUSED_VARIABLE, CODE];
    let sms = sms.settings();
    let credentials = [aiosmtpd::PASSWORD, sms["auth_token"].as_str().unwrap(), STAFF_PASSWORD, &api.bearer, &token];
    Ok((node, addresses.iter().chain(&variables).chain(&credentials).map(ToString::to_string).collect()))
}

/// Failures like to quote what they were given.
async fn go_wrong(api: &Api) -> Result<()> {
    let variables = json!({"exam_name": SHARED_VARIABLE, "at": REFUSED_VARIABLE});
    let to = json!([{"id": 3, "email": format!("{REFUSED_EMAIL} or so")}]);
    let refusal = api.accept(&json!({"scenario": "exam.reminder", "recipients": to, "variables": variables})).await;
    assert!(refusal.unwrap_err().to_string().contains("422"));

    let server = MailServer::start().await;
    server.reply_for(REFUSED_EMAIL, format!("550 5.1.1 <{REFUSED_EMAIL}>: no such user"));
    api.send_mail_to(server.settings(), 1).await?;
    send(api, certificate(json!([{"id": 3, "email": REFUSED_EMAIL}]))).await?;
    let history = api.get("/tasks?recipient=3").await?.to_string();
    assert!(history.contains("no such user") && !history.contains(REFUSED_EMAIL), "{history}");
    Ok(())
}

fn certificate(recipients: Value) -> Value {
    json!({"scenario": "certificate.issued", "recipients": recipients, "variables": {"certificate_name": SHARED_VARIABLE}})
}

async fn send(api: &Api, event: Value) -> Result<()> {
    api.done(&api.accept(&event).await?).await.map(drop)
}

/// Each file under `path` that holds one of the texts, with what it holds.
fn search(path: &Path, texts: &[impl AsRef<str>]) -> Result<BTreeSet<String>> {
    let patterns: Vec<String> = texts.iter().flat_map(|text| disguises(text.as_ref())).collect();
    let mut grep = Command::new("grep");
    grep.args(["--recursive", "--text", "--only-matching", "--ignore-case", "--fixed-strings", "-e"]);
    let found = grep.arg(patterns.join("\n")).arg(path).env("LC_ALL", "C").output()?;
    ensure!(matches!(found.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&found.stderr));
    Ok(String::from_utf8_lossy(&found.stdout).lines().map(str::to_lowercase).collect())
}

/// The text as it is, in a URL, in hex, as Rust prints bytes, and in base64 at each of its three alignments.
fn disguises(text: &str) -> Vec<String> {
    let bytes = text.as_bytes();
    let listed = format!("{bytes:?}").replace(['[', ']'], "");
    let plain = [text.to_owned(), url::form_urlencoded::byte_serialize(bytes).collect(), hex::encode(bytes), listed];
    let in_base64 = (0..3).map(|skipped| STANDARD_NO_PAD.encode(bytes[skipped..].as_chunks::<3>().0.as_flattened()));
    // A shorter one might turn up in ciphertext by chance.
    plain.into_iter().chain(in_base64.filter(|encoded| encoded.len() >= 8)).collect()
}
