use channels::{Networks, Robot};
use domain::Period;
use domain::provider::AlertTargetKind::*;
use domain::provider::{AlertTargetKind, Outcome};
use testkit::robot::RobotServer;

use crate::harness::*;

const LINK: &str = "https://belfry.example.com/console/alerts";

async fn start(kind: AlertTargetKind) -> (RobotServer, Robot) {
    let server = RobotServer::start(kind).await;
    let robot = Robot::new(kind, &server.url(), server.secret().map(Into::into).as_ref(), &Networks::ANY).unwrap();
    (server, robot)
}

#[tokio::test]
async fn an_alert_arrives_with_its_link_however_long_it_is() {
    for kind in [Dingtalk, Feishu, Wecom, Slack] {
        let (server, robot) = start(kind).await;
        for text in ["邮件服务器不可用".to_owned(), "长".repeat(30_000)] {
            assert_eq!(robot.send("Provider down", &text, Some(LINK), NOW).await.error, None, "{kind}");
        }
        let texts = server.texts();
        assert_eq!(texts[0], format!("Provider down\n邮件服务器不可用\n{LINK}"));
        assert!(texts[1].ends_with(&format!("长…\n{LINK}")));
    }
}

#[tokio::test]
async fn words_cannot_mention_the_group() {
    for (kind, mention, shown) in [
        (Slack, "<!channel> &", "&lt;!channel&gt; &amp;"),
        (Feishu, "<at user_id=\"all\">", "<\u{200b}at user_id=\"all\">"),
        (Wecom, "<@all>", "<\u{200b}@all>"),
    ] {
        let (server, robot) = start(kind).await;
        robot.send("Alert", mention, None, NOW).await;
        assert_eq!(server.texts(), [format!("Alert\n{shown}")]);
    }
}

#[tokio::test]
async fn a_wrong_secret_or_url_is_refused_without_being_repeated() {
    for kind in [Dingtalk, Feishu, Wecom, Slack] {
        let server = RobotServer::start(kind).await;
        let robot = match server.secret() {
            Some(_) => Robot::new(kind, &server.url(), Some(&"wrong".into()), &Networks::ANY),
            None => Robot::new(kind, &format!("{}-wrong", server.url()), None, &Networks::ANY),
        };
        let reply = robot.unwrap().send("Alert", "Text", None, NOW).await;
        assert_eq!((reply.outcome, server.count()), (Outcome::ProviderMisconfigured, 0));
        assert!(error(&reply).ends_with("denied: ••••••"), "{reply:?}");
    }
}

#[tokio::test]
async fn a_throttled_robot_says_how_long_to_wait() {
    for (kind, wait) in [(Dingtalk, Period::minutes(10)), (Slack, Period::seconds(1))] {
        let (server, robot) = start(kind).await;
        server.throttle();
        assert_eq!(robot.send("Alert", "Text", None, NOW).await.retry_after, Some(wait));
    }
}

#[test]
fn faulty_settings_are_named() {
    let pointers = |kind| {
        let faults = Robot::new(kind, "file:///hook", Some(&"secret".into()), &Networks::ANY).err().unwrap();
        Vec::from_iter(faults.into_iter().map(|fault| fault.pointer))
    };
    assert_eq!(pointers(Slack), ["/settings/url", "/settings/secret"]);
    assert_eq!(pointers(Email), ["/kind"]);
}
