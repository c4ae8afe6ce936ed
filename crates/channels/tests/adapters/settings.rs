use domain::Period;
use domain::provider::Outcome;
use serde_json::{Value, json};

use crate::harness::*;

fn refused(kind: &str, settings: Value) -> Vec<String> {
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
        refused("smtp", settings).join(" "),
        "host port ca_certificate password from reply_to dkim/domain dkim/selector dkim/private_key"
    );
}

#[tokio::test]
async fn capture_takes_any_message() {
    let capture = |channel| adapter("capture", json!({"channel": channel}));
    assert_eq!(send_mail(&capture("email")).await.outcome, Outcome::Sent);
    assert_eq!(send(&capture("sms")).await.outcome, Outcome::Sent);
}

#[test]
fn every_faulty_vendor_setting_is_named() {
    for (kind, settings, expected) in [
        (
            "wechat",
            json!({"app_id": "", "app_secret": " ", "aes_key": "short", "base_url": "ftp://127.0.0.1"}),
            "app_id app_secret aes_key callback_token base_url",
        ),
        (
            "aliyun_sms",
            json!({"access_key_id": "a\nb", "access_key_secret": "", "sign_name": "", "callback_token": "guess", "base_url": "http://a:b@127.0.0.1"}),
            "access_key_id access_key_secret sign_name callback_token base_url",
        ),
        (
            "tencent_sms",
            json!({"secret_id": "", "secret_key": "", "sdk_app_id": "", "sign_name": "", "region": "广州", "base_url": "http://127.0.0.1?a"}),
            "secret_id secret_key sdk_app_id sign_name region base_url",
        ),
        (
            "twilio",
            json!({"account_sid": "../AC1", "auth_token": "", "from": "", "callback_key": "", "base_url": "127.0.0.1"}),
            "account_sid auth_token from callback_key base_url",
        ),
    ] {
        assert_eq!(refused(kind, settings).join(" "), expected);
    }
}
