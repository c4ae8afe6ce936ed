use domain::Period;
use domain::provider::{Outcome, ProviderKind};
use serde_json::{Value, json};

use crate::harness::*;

fn refused(kind: ProviderKind, settings: Value) -> Vec<String> {
    let faults = build(kind, settings, Period::seconds(1)).err().unwrap();
    let name = |pointer: &str| pointer.strip_prefix("/settings/").unwrap().to_owned();
    faults.iter().map(|fault| name(&fault.pointer)).collect()
}

#[test]
fn every_faulty_smtp_setting_is_named() {
    let settings = json!({
        "host": "smtp://127.0.0.1", "port": 0, "tls": "starttls", "username": "belfry",
        "from": "A\r\nBcc: b@example.com <a@example.com>", "reply_to": "nobody", "ca_certificate": "?",
        "dkim": {"domain": "example.com; l=0", "selector": "", "private_key": "?"},
    });
    assert_eq!(
        refused(ProviderKind::Smtp, settings).join(" "),
        "host port password ca_certificate from reply_to dkim/domain dkim/selector dkim/private_key"
    );
}

#[tokio::test]
async fn capture_takes_any_message_of_its_channel() {
    let capture = |channel| adapter(ProviderKind::Capture, json!({"channel": channel}));
    assert_eq!(send_mail(&capture("email")).await.outcome, Outcome::Sent);
    assert!(!capture("sms").takes(&mail("", "", "")));
    assert_eq!(send_mail(&capture("sms")).await.outcome, Outcome::ContentRefused);
}
