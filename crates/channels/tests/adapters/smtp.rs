use std::sync::Arc;

use domain::provider::Outcome::*;
use domain::provider::Scope;
use serde_json::json;
use testkit::smtp::MailServer;
use testkit::smtp::Stage::*;

use crate::harness::*;

async fn start() -> (MailServer, Adapter) {
    let server = MailServer::start().await;
    let login = json!({"username": "belfry", "password": "hunter-two"});
    let smtp = adapter("smtp", with(server.settings(), login));
    (server, smtp)
}

#[tokio::test]
async fn mails_share_connections() {
    let (server, smtp) = start().await;
    let smtp = Arc::new(smtp);
    let mut senders = tokio::task::JoinSet::new();
    for smtp in std::iter::repeat_n(smtp, 4) {
        senders.spawn(async move {
            for _ in 0..25 {
                let id = send_mail(&smtp).await.provider_message_id;
                assert_eq!(id, Some(format!("{MESSAGE_ID}@example.com")));
            }
        });
    }
    senders.join_all().await;
    assert_eq!((server.count(), server.connections()), (100, 4));
    let got = &server.received()[99];
    assert_eq!([&got.from, &got.to], ["no-reply@example.com", "li.wei@example.com"]);
    assert_eq!([got.subject(), got.text(), got.html()], ["Exam", "At nine", "<p>At nine</p>"]);
}

#[tokio::test]
async fn a_stale_connection_is_replaced_within_the_send() {
    let (server, smtp) = start().await;
    send_mail(&smtp).await;
    server.close_idle().await;
    assert_eq!(send_mail(&smtp).await.outcome, Sent);
    server.time_out_idle().await;
    assert_eq!(send_mail(&smtp).await.outcome, Sent);
    server.reply_once_at(Data, "421 4.3.2 Restarting");
    assert_eq!(send_mail(&smtp).await.outcome, Sent);
    server.reply_once_at(MailFrom, "554 Too many mails on one connection");
    assert_eq!(send_mail(&smtp).await.outcome, Sent);
    assert_eq!((server.count(), server.connections()), (5, 5));
}

#[tokio::test]
async fn each_reply_is_classified_by_its_stage() {
    for (stage, said, outcome) in [
        (Greeting, "421 4.3.2 Busy", Temporary),
        (Greeting, "554 No service", ProviderMisconfigured),
        (Ehlo, "550 Bad name", ProviderMisconfigured),
        (Auth, "454 4.7.0 Try later", Temporary),
        (Auth, "535 5.7.8 Wrong", ProviderMisconfigured),
        (Auth, "534 5.7.9 Too weak", ProviderMisconfigured),
        (Auth, "538 5.7.11 Encrypt first", ProviderMisconfigured),
        (MailFrom, "553 Not yours", ProviderMisconfigured),
        (MailFrom, "552 5.3.4 Too large", ContentRefused),
        (RcptTo, "530 5.7.0 Log in first", ProviderMisconfigured),
        (RcptTo, "553 5.1.7 Bad sender", ProviderMisconfigured),
        (RcptTo, "553 5.1.8 Bad sender domain", ProviderMisconfigured),
        (RcptTo, "554 5.7.1 Relay access denied", ProviderMisconfigured),
        (RcptTo, "550 5.7.1 Not allowed to write to this user", ContentRefused),
        (RcptTo, "450 4.2.0 Greylisted", Temporary),
        (RcptTo, "452 4.5.3 Too many", Temporary),
        (RcptTo, "552 Too many recipients", Temporary),
        (RcptTo, "550 5.1.1 User unknown in relay recipient table", BadAddress),
        (RcptTo, "550 5.1.2 No such domain", BadAddress),
        (RcptTo, "501 5.1.3 Bad syntax", BadAddress),
        (RcptTo, "551 5.1.6 Moved", BadAddress),
        (RcptTo, "550 5.2.1 Disabled", BadAddress),
        (RcptTo, "550 No", Unreachable),
        (RcptTo, "551 Not local", Unreachable),
        (RcptTo, "553 Not allowed", Unreachable),
        (RcptTo, "552 5.2.2 Full", Unreachable),
        (Data, "451 4.3.0 Try later", Temporary),
        (Data, "550 5.4.5 Daily limit", QuotaSpent),
        (Message, "421 4.3.2 Closing", Temporary),
        (Message, "552 5.2.2 Full", ContentRefused),
        (Message, "554 5.2.2 mailbox full; STOREDRV.Deliver.Exception:QuotaExceededException", Unreachable),
        (Message, "552 5.2.3 Too large", ContentRefused),
        (Message, "554 5.7.1 Spam", ContentRefused),
        (Message, "571 Delivery not authorised", ContentRefused),
        (Message, "550 5.7.26 Unauthenticated", ProviderMisconfigured),
        (Message, "550 5.7.515 Unauthenticated", ProviderMisconfigured),
    ] {
        let (server, smtp) = start().await;
        server.reply_at(stage, said);
        let reply = send_mail(&smtp).await;
        assert_eq!((reply.outcome, server.count()), (outcome, 0), "{said}");
        assert!(error(&reply).ends_with(said), "{}", error(&reply));
    }
}

#[tokio::test]
async fn a_refusal_keeps_no_address_or_password() {
    let (server, smtp) = start().await;
    server.reply_for("li.wei@example.com", "550-5.1.1 <li.wei@example.com> is\r\n550 5.1.1 hunter-two");
    let reply = send_mail(&smtp).await;
    assert_eq!(reply.outcome, BadAddress);
    assert!(error(&reply).contains("<l***@example.com>"), "{reply:?}");
    assert!(!error(&reply).contains("hunter"), "{reply:?}");
}

#[tokio::test]
async fn odd_replies_are_survived() {
    for (stage, said, outcome) in [
        (Auth, b"535 \xc7\xeb\xca\xb9\xd3\xc3".to_vec(), ProviderMisconfigured),
        (Greeting, vec![b'2'; 1_000_000], Temporary),
        (Ehlo, b"250-stand-in\r\n250 auth plain".to_vec(), Sent),
        (Ehlo, b"250-stand-in\r\n250- \t\r\n250 AUTH PLAIN".to_vec(), Sent),
        (Ehlo, ("250-X\r\n".repeat(199) + "250 AUTH PLAIN").into_bytes(), Sent),
        (Ehlo, ("250-X\r\n".repeat(200) + "250 AUTH PLAIN").into_bytes(), Temporary),
        (Data, b"250 Ok".to_vec(), Temporary),
        (Message, b"354 More".to_vec(), Unknown),
        (Message, b"250".to_vec(), Sent),
    ] {
        let (server, smtp) = start().await;
        server.reply_at(stage, said);
        assert_eq!(send_mail(&smtp).await.outcome, outcome, "{stage:?}");
    }
}

#[tokio::test]
async fn a_stall_is_in_doubt_only_after_the_final_dot() {
    let stalls = [Greeting, Ehlo, MailFrom, RcptTo, Data, Message].map(|stage| async move {
        let server = MailServer::start().await;
        server.stall_at(stage);
        // The wait after the final dot is twenty times as long.
        let timeout = if stage == Message { "250ms".parse().unwrap() } else { SHORT };
        let reply = send_mail(&build("smtp", server.settings(), timeout).unwrap()).await;
        let expected = if stage == Message { (Unknown, 1) } else { (Temporary, 0) };
        assert_eq!((reply.outcome, server.count()), expected, "{stage:?}");
        assert!(error(&reply).contains(if stage == Message { "5s" } else { "1s" }));
    });
    tokio::task::JoinSet::from_iter(stalls).join_all().await;
}

#[tokio::test]
async fn a_mail_taken_without_a_reply_is_in_doubt_and_not_repeated() {
    let (server, smtp) = start().await;
    send_mail(&smtp).await;
    server.drop_after_taking(1);
    assert_eq!((send_mail(&smtp).await.outcome, server.count()), (Unknown, 2));
}

#[tokio::test]
async fn an_abandoned_send_does_not_answer_for_the_next() {
    let (server, smtp) = start().await;
    server.stall_at(Message);
    tokio::select! {
        reply = send_mail(&smtp) => panic!("{reply:?}"),
        () = server.wait_for_stalled(1) => server.release(),
    }
    server.reply_at(Message, "554 No");
    assert_eq!((send_mail(&smtp).await.outcome, server.connections()), (ContentRefused, 2));
}

#[tokio::test]
async fn an_outage_is_temporary() {
    let (server, smtp) = start().await;
    send_mail(&smtp).await;
    server.go_down().await;
    assert_eq!(send_mail(&smtp).await.outcome, Temporary);
    assert!(english(&smtp.check().await.unwrap_err()).starts_with("Could not connect to 127.0.0.1:"));
    server.come_up();
    assert_eq!((smtp.check().await, server.count()), (Ok(()), 1));
    assert_eq!(send_mail(&smtp).await.outcome, Sent);
}

#[tokio::test]
async fn what_the_server_does_not_offer_is_not_done_without() {
    let (server, smtp) = start().await;
    let starttls = adapter("smtp", with(server.settings(), json!({"tls": "starttls"})));
    assert_eq!(send_mail(&starttls).await.outcome, ProviderMisconfigured);
    server.reply_at(Ehlo, "250-stand-in\r\n250 AUTH PLAIN");
    let reply = smtp.send(&outgoing("李伟@example.com", &mail("", "", ""))).await;
    assert_eq!((reply.outcome, reply.scope, server.count()), (ProviderMisconfigured, Scope::Address, 0));
}

#[tokio::test]
async fn an_address_cannot_carry_a_command() {
    let (server, smtp) = start().await;
    for address in ["a@example.com>\r\nRCPT TO:<b@example.com", "\"a> b\"@example.com", ""] {
        assert_eq!(smtp.send(&outgoing(address, &mail("", "", ""))).await.outcome, BadAddress);
    }
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn a_refused_recipient_costs_no_new_login_and_a_connection_ends_with_quit() {
    let (server, smtp) = start().await;
    server.reply_once_at(RcptTo, "550 5.1.1 No such user");
    assert_eq!([send_mail(&smtp).await.outcome, send_mail(&smtp).await.outcome], [BadAddress, Sent]);
    assert_eq!(server.connections(), 1);
    drop(smtp);
    server.wait_for_quits(1).await;
}

#[tokio::test]
async fn the_connection_test_fails_where_relaying_is_denied() {
    let (server, smtp) = start().await;
    server.reply_at(RcptTo, "550 5.1.1 No such user");
    assert_eq!(smtp.check().await, Ok(()));
    server.reply_at(RcptTo, "454 4.7.1 Relay access denied");
    assert!(english(&smtp.check().await.unwrap_err()).contains("Relay access denied"));
}
