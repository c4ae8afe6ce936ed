//! OAuth logins, files and invitations, and Amazon's notifications.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use channels::calendar::Entry;
use channels::{Attachment, CallbackEvent, CallbackRequest, Outgoing, Refusal};
use domain::provider::Outcome::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use testkit::aiosmtpd::{IndependentMailServer, SmtpTls};
use testkit::oauth::{OauthServer, RSA};
use testkit::smtp::{MailServer, Stage};

use crate::harness::*;

#[tokio::test]
async fn oauth_logs_in_renews_a_rejected_token_once_and_shows_no_token() {
    for (setting, scope) in
        [("microsoft", "https://outlook.office365.com/.default"), ("google_key", "https://mail.google.com/")]
    {
        let (server, oauth) = (MailServer::start().await, OauthServer::start().await);
        let proof = if setting == "microsoft" { oauth.microsoft() } else { oauth.google_key().into() };
        let mailer =
            adapter("smtp", with(server.settings(), json!({"username": "office@example.com", setting: proof})));
        server.reply_once_at(Stage::Auth, "535 5.7.3 Authentication unsuccessful");
        assert_eq!(send_mail(&mailer).await.outcome, Sent);
        let login = |serial| {
            BASE64_STANDARD.encode(format!("user=office@example.com\x01auth=Bearer stand-in-token-{serial}\x01\x01"))
        };
        assert_eq!(server.logins(), [0, 1].map(|serial| format!("AUTH XOAUTH2 {}", login(serial))));
        let asked = &oauth.received()[0].fields;
        assert!(asked["scope"] == scope && (setting == "microsoft" || asked["sub"] == "office@example.com"), "{asked}");

        server.close_idle().await;
        server.reply_at(Stage::Auth, format!("535 5.7.139 No {} stand-in-token-2", login(2)));
        let reply = send_mail(&mailer).await;
        assert_eq!((reply.outcome, oauth.count()), (ProviderMisconfigured, 3));
        assert!(!error(&reply).contains("stand-in") && !error(&reply).contains(&login(2)), "{reply:?}");
        oauth.fail_with("invalid_client");
        assert_eq!(send_mail(&mailer).await.outcome, ProviderMisconfigured);
        oauth.go_down().await;
        assert_eq!(send_mail(&mailer).await.outcome, Temporary);
    }
}

#[tokio::test]
async fn two_other_parsers_read_the_files_and_the_invitation_of_a_signed_mail() {
    let (mut python, rust) = (IndependentMailServer::start(SmtpTls::None).await, MailServer::start().await);
    let files = [("实验室安全培训合格证书（二〇二七年春季学期，第一批）.pdf", 100_003), ("a \"b\"; c.pdf", 1)];
    let files =
        files.map(|(name, size)| (name.to_owned(), Vec::from_iter((0..size).map(|index: u32| (index % 251) as u8))));
    let attachments = files.clone().map(|(name, bytes)| {
        let mut attachment = Attachment::new(bytes.len().to_string(), name, "application/pdf".into(), bytes.len());
        bytes.chunks(1_000).for_each(|part| attachment.push(part));
        Arc::new(attachment.finish())
    });
    let title = "高等数学期末考试, 第一场; 请携带学生证\\准考证".repeat(3);
    let entry = Entry {
        uid: "1@belfry".into(),
        sequence: 2,
        stamped_at: NOW,
        at: NOW,
        title: title.clone(),
        link: None,
        is_cancelled: false,
    };
    let message = mail("Exam", "At nine", "<p>At nine</p>");
    // dkimpy refuses a signature from the future.
    let now = jiff::Timestamp::now().into();
    let outgoing = Outgoing {
        now,
        attachments: &attachments,
        invitation: Some(&entry),
        ..outgoing("li.wei@example.com", &message)
    };
    let dkim = json!({"dkim": {"domain": "example.com", "selector": "belfry", "private_key": python.dkim_keys()[0]}});
    for settings in [with(python.settings(), dkim), rust.settings()] {
        let reply = adapter("smtp", settings).send(&outgoing).await;
        assert_eq!(reply.outcome, Sent, "{reply:?}");
    }

    let read = python.next_mail().await;
    let hashed =
        files.clone().map(|(name, bytes)| (name, "application/pdf".to_owned(), hex::encode(Sha256::digest(bytes))));
    assert_eq!((read.attachments, read.defects, read.text.trim()), (hashed.to_vec(), Vec::new(), "At nine"));
    assert!(!read.dkim_signed_headers.is_empty());
    let fields = ["METHOD", "SUMMARY", "SEQUENCE", "DTSTART", "ATTENDEE"].map(|name| &*read.invitation[name]);
    assert_eq!(fields, ["REQUEST", &title, "2", "2027-01-15 17:30:00+00:00", "mailto:li.wei@example.com"]);
    assert_eq!(rust.received()[0].attachments(), files);
    assert!(rust.received()[0].invitation().unwrap().contains("\nUID:1@belfry\n"));
}

#[tokio::test]
async fn only_what_amazon_signed_for_our_topic_counts() {
    const ARN: &str = "arn:aws:sns:us-east-1:123456789012:bounces";
    let (amazon, own_host) = (testkit::webhook::WebhookReceiver::start().await, "https://sns.us-east-1.amazonaws.com");
    amazon.answer_with_body(RSA["certificate"].as_str().unwrap());
    let mailer = adapter(
        "smtp",
        with(MailServer::start().await.settings(), json!({"sns": {"topic_arn": ARN, "base_url": amazon.url()}})),
    );
    let bounce = json!({"notificationType": "Bounce", "mail": {"messageId": "0100-abc"},
        "bounce": {"bounceType": "Permanent", "bouncedRecipients": [{"emailAddress": "gone@example.com"}]}});
    let usual = json!({"Type": "Notification", "MessageId": "1", "TopicArn": ARN, "Timestamp": "2027-01-15T17:30:00.000Z",
        "Message": bounce.to_string(), "SignatureVersion": "2", "SigningCertURL": format!("{own_host}/key.pem")});
    let changes = [
        json!({}),
        json!({"SignatureVersion": "1", "Subject": "Bounce"}),
        json!({"Type": "SubscriptionConfirmation", "Token": "t", "SubscribeURL": format!("{own_host}/?Token=t")}),
        json!({"TopicArn": ARN.replace("1234", "9999")}),
        json!({"SigningCertURL": format!("{}/key.pem", amazon.url())}),
    ];
    let mut signed = testkit::python::peer(
        "sns",
        &json!({"key": RSA["key"], "messages": changes.map(|change| with(usual.clone(), change))}),
    );
    let receive = async |message: &Value| {
        let body = message.to_string();
        let request = CallbackRequest {
            method: "POST",
            url: RECEIPT_URL,
            query: "",
            headers: &[],
            body: body.as_bytes(),
            now: NOW,
        };
        mailer.callback(&request).await.map(|callback| callback.events)
    };
    for message in [&signed[0], &signed[1]] {
        let events = receive(message).await.unwrap();
        let [CallbackEvent::Bounce(read)] = &events[..] else { panic!("{events:?}") };
        assert_eq!(
            (&*read.message_id, read.kind.as_str(), read.address.as_deref()),
            ("0100-abc", "hard", Some("gone@example.com"))
        );
    }
    assert_eq!((receive(&signed[2]).await, amazon.take().len()), (Ok(Vec::new()), 2));
    signed[0]["Message"] = bounce.to_string().replace("gone", "other").into();
    for forged in [&signed[0], &signed[3], &signed[4]] {
        assert_eq!(receive(forged).await, Err(Refusal::Forged));
    }
    assert!(amazon.take().is_empty());
}
