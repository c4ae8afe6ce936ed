use channels::Outgoing;
use domain::provider::Outcome;
use serde_json::json;
use testkit::aiosmtpd::{IndependentMailServer, SmtpTls, USERNAME};

use crate::harness::*;

#[tokio::test]
async fn a_chinese_mail_is_read_correctly_over_each_kind_of_connection() {
    let subject = "《高等数学（二）》期末考试将于 1 月 15 日 09:00 开始 🎓 Calculus II, room 101";
    let (text, html) = ("李伟，你好：\n.\n..请准时参加。", "<p>李伟，你好：</p>\n<p>Good luck</p>");
    let message = mail(subject, text, html);
    for (tls, mechanism) in [(SmtpTls::None, "PLAIN"), (SmtpTls::Starttls, "PLAIN"), (SmtpTls::Implicit, "LOGIN")] {
        let mut server = IndependentMailServer::start_with_mechanism(tls, mechanism).await;
        let reply_to = json!({"reply_to": "Help, Desk <help@例子.example>"});
        let smtp = adapter("smtp", with(server.settings(), reply_to));
        assert_eq!(smtp.check().await, Ok(()));
        for address in ["li.wei@example.com", "李伟@example.com"] {
            let reply = smtp.send(&Outgoing { name: Some("李伟"), ..outgoing(address, &message) }).await;
            assert_eq!(reply.outcome, Outcome::Sent, "{reply:?}");

            let got = server.next_mail().await;
            assert_eq!([&got.subject, &got.text, &got.html], [subject, text, html]);
            assert_eq!([&got.sender_name, &got.sender_address], ["明德学院", "no-reply@example.com"]);
            assert_eq!([&got.recipient_name, &got.envelope_to[0]], ["李伟", address]);
            assert_eq!(got.header("Reply-To"), Some("\"Help, Desk\" <help@xn--fsqu00a.example>"));
            assert_eq!(got.header("Date"), Some("Fri, 15 Jan 2027 17:30:00 +0000"));
            assert_eq!(got.header("Message-ID").unwrap(), format!("<{MESSAGE_ID}@example.com>"));
            assert_eq!(got.header("List-Unsubscribe"), None);
            assert_eq!(got.defects, [""; 0]);
            assert_eq!(got.tls, tls != SmtpTls::None);
            assert_eq!(got.login.as_deref(), got.tls.then_some(USERNAME));
        }
    }
}

#[tokio::test]
async fn text_stays_text_in_headers_and_parts() {
    let mut server = IndependentMailServer::start(SmtpTls::None).await;
    let smtp = adapter("smtp", server.settings());
    let boundary = format!("--=_{MESSAGE_ID}--\nafter");
    let long = "x".repeat(3_000);
    for (given, header, part) in [
        ("a\r\nBcc: b@example.com", "a  Bcc: b@example.com", "a\nBcc: b@example.com"),
        ("a\r.\rQUIT\n.\nb", "a . QUIT . b", "a\n.\nQUIT\n.\nb"),
        ("=?utf-8?b?YQ==?=", "=?utf-8?b?YQ==?=", "=?utf-8?b?YQ==?="),
        ("\" <b@example.com>, \\", "\" <b@example.com>, \\", "\" <b@example.com>, \\"),
        (&boundary, &boundary.replace('\n', " "), &boundary),
        (&long, &long, &long),
    ] {
        let message = mail(given, given, given);
        let reply = smtp.send(&Outgoing { name: Some(given), ..outgoing("a@example.com", &message) }).await;
        assert_eq!(reply.outcome, Outcome::Sent, "{reply:?}");
        let got = server.next_mail().await;
        assert_eq!([&got.subject, &got.text, &got.html], [header, part, part]);
        assert_eq!(got.recipient_name.replace(' ', ""), header.replace(' ', ""));
        assert_eq!((got.header("Bcc"), got.envelope_to.len()), (None, 1));
    }
}

#[tokio::test]
async fn dkim_covers_the_unsubscribe_headers_with_either_form_of_key() {
    let mut server = IndependentMailServer::start(SmtpTls::None).await;
    let message = mail(&"新课程  上线 ".repeat(9), "One  \n.two\n\n", "<p>新课程</p>");
    let link = "https://belfry.example.com/unsubscribe/abc?x=1";
    for key in server.dkim_keys().map(str::to_owned) {
        let dkim = json!({"dkim": {"domain": "example.com", "selector": "belfry", "private_key": key}});
        let smtp = adapter("smtp", with(server.settings(), dkim));
        // dkimpy refuses a signature that is dated after its own clock.
        let now = domain::Time::from_millis(1_700_000_000_000);
        let listed = Outgoing { unsubscribe_url: Some(link), now, ..outgoing("a@example.com", &message) };
        assert_eq!(smtp.send(&listed).await.error, None);
        let got = server.next_mail().await;
        assert_eq!(got.header("List-Unsubscribe").unwrap(), format!("<{link}>"));
        assert_eq!(got.header("List-Unsubscribe-Post"), Some("List-Unsubscribe=One-Click"));
        for name in ["from", "to", "subject", "list-unsubscribe", "list-unsubscribe-post"] {
            assert!(got.dkim_signed_headers.contains(&name.to_owned()), "{name}: {got:?}");
        }
    }
}

#[tokio::test]
async fn a_wrong_setting_is_explained_and_blamed_on_the_provider() {
    let server = IndependentMailServer::start(SmtpTls::Starttls).await;
    for (change, explanation) in [
        (json!({"password": "wrong"}), "refused the username or password: 535 5.7.8"),
        (json!({"username": null, "password": null}), "530 5.7.0"),
        (json!({"ca_certificate": null}), "UnknownIssuer"),
        (json!({"tls": "implicit"}), "TLS with 127.0.0.1"),
        (json!({"tls": "none"}), "offers neither"),
    ] {
        let smtp = adapter("smtp", with(server.settings(), change));
        let reply = send_mail(&smtp).await;
        assert_eq!(reply.outcome, Outcome::ProviderMisconfigured, "{reply:?}");
        assert!(error(&reply).contains(explanation), "{}", error(&reply));
        assert_eq!(smtp.check().await.err(), reply.error);
    }
}
