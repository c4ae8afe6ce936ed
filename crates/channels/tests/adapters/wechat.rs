use channels::Outgoing;
use domain::Period;
use domain::message::Message;
use domain::provider::Outcome::*;
use futures::future::join_all;
use serde_json::json;
use testkit::stand_in::Stall;
use testkit::wechat::{TEMPLATE_ID, WechatServer};

use crate::harness::*;

async fn start() -> (WechatServer, Adapter) {
    let server = WechatServer::start().await;
    let wechat = adapter("wechat", server.settings());
    (server, wechat)
}

#[tokio::test]
async fn a_message_has_its_keywords_links_and_one_id_across_retries() {
    let (server, wechat) = start().await;
    for _ in 0..2 {
        assert_eq!(send(&wechat).await.provider_message_id.unwrap(), "3000000000000000001");
    }
    assert_eq!((server.tries(), server.count()), (2, 1));
    assert_eq!(
        server.received()[0].fields,
        json!({
            "touser": OPENID, "template_id": "T1", "client_msg_id": MESSAGE_ID,
            "data": {"thing1": {"value": EXAM}}, "url": "https://example.com/exam",
            "miniprogram": {"appid": "wx-mini", "pagepath": "pages/exam?id=1"},
        })
    );
}

#[test]
fn a_message_without_a_template_id_is_not_taken() {
    let Message::Wechat(mut unbound) = wechat_message() else { unreachable!() };
    unbound.template_id = None;
    assert!(!(channels::vendor("wechat").unwrap().takes)(OPENID, Some(&Message::Wechat(unbound))));
}

#[tokio::test]
async fn concurrent_sends_share_each_refresh_of_the_token() {
    let (server, wechat) = start().await;
    for refreshes in 1..=2 {
        let replies = join_all((0..16).map(|_| send(&wechat))).await;
        assert!(replies.iter().all(|reply| reply.outcome == Sent), "{replies:?}");
        assert_eq!(server.token_requests(), refreshes);
        server.revoke_token();
    }
}

#[tokio::test]
async fn the_token_is_renewed_in_its_last_minutes() {
    let (server, wechat) = start().await;
    let message = wechat_message();
    for (minutes, requests) in [(0, 1), (115, 1), (117, 2), (118, 2)] {
        wechat.send(&Outgoing { now: NOW + Period::minutes(minutes), ..outgoing(OPENID, &message) }).await;
        assert_eq!(server.token_requests(), requests, "{minutes}");
    }
}

#[tokio::test]
async fn a_rejected_token_earns_one_resend() {
    let (server, wechat) = start().await;
    for code in [40001, 40014, 42001] {
        server.fail_once_with(code);
        assert_eq!(send(&wechat).await.outcome, Sent);
    }
    server.fail_with(40001);
    assert_eq!((send(&wechat).await.outcome, server.tries()), (Temporary, 8));
}

#[tokio::test]
async fn a_stalled_token_fails_all_who_wait_at_once_and_leaves_no_doubt() {
    let server = WechatServer::start().await;
    let wechat = build("wechat", server.settings(), SHORT).unwrap();
    server.stall(Stall::OtherCalls);
    let replies = join_all((0..8).map(|_| send(&wechat))).await;
    assert!(replies.iter().all(|reply| reply.outcome == Temporary), "{replies:?}");
    assert_eq!(server.token_requests(), 1);
    server.release();
    assert_eq!(send(&wechat).await.outcome, Sent);
}

#[tokio::test]
async fn the_accounts_templates_come_with_their_keywords() {
    let (_server, wechat) = start().await;
    let template = wechat.wechat_binder().unwrap().templates(NOW).await.unwrap().remove(0);
    assert_eq!([&template.id, &template.title], [TEMPLATE_ID, "考试提醒"]);
    let keywords = template.keywords.iter().map(|word| [&word.name, &word.kind, &word.label]);
    assert_eq!(Vec::from_iter(keywords), [["thing1", "thing", "考试名称"], ["time2", "time", "考试时间"]]);
}
