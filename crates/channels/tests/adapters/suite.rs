//! What every adapter that speaks HTTP must do. Mail has the same cases in `smtp.rs` and `hosted_mail.rs`.

use channels::{Outgoing, Reply};
use domain::message::{InAppMessage, Message};
use domain::provider::Outcome::{self, *};
use domain::{Channel, Period};
use serde_json::{Value, json};
use testkit::stand_in::{Stall, StandIn};

use crate::harness::*;

pub struct Case<'a> {
    pub kind: &'a str,
    pub settings: Value,
    pub address: &'a str,
    /// A code for each failure class that the vendor has.
    pub codes: &'a [(&'a str, Outcome)],
    /// The code with which it rejects a token.
    pub expired: Option<&'a str>,
    /// Its success is an HTTP status alone, so a page in its place cannot be told from it.
    pub trusts_the_status: bool,
}

impl<'a> Case<'a> {
    pub fn new(kind: &'a str, settings: Value, address: &'a str, codes: &'a [(&'a str, Outcome)]) -> Self {
        Self { kind, settings, address, codes, expired: None, trusts_the_status: false }
    }

    pub async fn send(&self, adapter: &Adapter) -> Reply {
        self.send_with_id(adapter, MESSAGE_ID).await
    }

    async fn send_with_id(&self, adapter: &Adapter, message_id: &str) -> Reply {
        let words = InAppMessage {
            title: "Exam & test".into(),
            body: "At nine".into(),
            link: Some("https://example.com/exam".into()),
            html: None,
        };
        let message = match channels::vendor(self.kind).unwrap().kind.channel {
            Some(Channel::Wechat) => wechat_message(),
            channel => channel.and_then(|channel| Message::plain(channel, words)).unwrap_or_else(|| sms_text(EXAM)),
        };
        let (receipt_url, unread, keypad_token) = (Some(RECEIPT_URL), Some(3), Some("token"));
        let reply = adapter
            .send(&Outgoing { message_id, receipt_url, unread, keypad_token, ..outgoing(self.address, &message) })
            .await;
        // The error is what is stored and logged.
        let said = reply.error.as_ref().map(english).unwrap_or_default();
        let private =
            ["stand-in", "wrong-secret", "PRIVATE KEY", "数学", self.address.rsplit([':', '/']).next().unwrap()];
        assert!(private.iter().all(|text| !said.contains(text)), "{said}");
        reply
    }

    pub async fn passes<V>(&self, server: &StandIn<V>) {
        let vendor = adapter(self.kind, self.settings.clone());
        self.outage(server, &vendor).await;
        assert_eq!((self.send(&vendor).await.outcome, server.count()), (Sent, 1));
        self.agrees_with_the_sdk(&server.received()[0].fields);
        for &(code, outcome) in self.codes {
            server.fail_once_with(code);
            assert_eq!(self.send(&vendor).await.outcome, outcome, "{code}");
        }
        self.token_renewal(server, &vendor).await;
        self.pages_of_a_proxy(server).await;
        self.timeouts(server).await;
        self.wrong_secret().await;
    }

    async fn outage<V>(&self, server: &StandIn<V>, vendor: &Adapter) {
        server.go_down().await;
        let reply = self.send(vendor).await;
        assert_eq!(reply.outcome, Temporary);
        assert!(error(&reply).starts_with("Could not connect to 127.0.0.1:"), "{reply:?}");
        assert!(vendor.check().await.is_err() || self.kind == "web_push");
        server.come_up();
        assert_eq!((vendor.check().await, server.tries()), (Ok(()), 0));
    }

    /// The file has what each vendor's SDK sent for the same message. An SDK also writes out some defaults.
    fn agrees_with_the_sdk(&self, ours: &Value) {
        let all: Value = serde_json::from_str(include_str!("../sdk-requests.json")).unwrap();
        let Some(theirs) = all.get(self.kind) else { return };
        assert_eq!(ours["_path"], theirs["path"]);
        for (ours, theirs) in [(ours, &theirs["body"]), (&ours["_headers"], &theirs["headers"])] {
            for (name, value) in theirs.as_object().into_iter().flatten() {
                let is_default = ["toparty", "totag", "safe", "to_all_user", "apns-priority"].contains(&&**name);
                assert_eq!(ours.get(name), Some(value).filter(|_| !is_default), "{name}");
            }
        }
    }

    async fn token_renewal<V>(&self, server: &StandIn<V>, vendor: &Adapter) {
        let Some(code) = self.expired else { return };
        self.send(vendor).await;
        server.fail_once_with(code);
        assert_eq!(self.send(vendor).await.outcome, Sent);
        let [first, second, renewed] = [0, 1, 2].map(|index| server.received()[index].fields["_credential"].clone());
        assert!(first == second && second != renewed);
        let tries = server.tries();
        server.fail_with(code);
        assert_eq!((self.send(vendor).await.outcome, server.tries()), (ProviderMisconfigured, tries + 2));
        server.clear_failures();
    }

    /// Only the vendor's own yes is success.
    async fn pages_of_a_proxy<V>(&self, server: &StandIn<V>) {
        let (endless, vendor) = (" ".repeat(2_000_000), adapter(self.kind, self.settings.clone()));
        let pages = [
            (200, "<html>Sign in to the network</html>", Unknown),
            (200, "{}", Unknown),
            (200, &endless, Unknown),
            (502, "<html>Bad gateway</html>", Unknown),
            (429, "", Throttled),
            (302, "", ProviderMisconfigured),
            (404, "", ProviderMisconfigured),
        ];
        for (status, page, outcome) in pages.into_iter().filter(|_| !self.trusts_the_status) {
            server.answer_with(status, page);
            assert_eq!(self.send(&vendor).await.outcome, outcome, "{status}");
        }
        server.clear_failures();
    }

    /// Only a request that was written can be in doubt.
    async fn timeouts<V>(&self, server: &StandIn<V>) {
        for (stall, taken) in [(Stall::BeforeTaking, 0), (Stall::AfterTaking, 1)] {
            let (hasty, before) = (build(self.kind, self.settings.clone(), SHORT).unwrap(), server.count());
            server.stall(stall);
            // WeChat takes an id only once.
            let reply = self.send_with_id(&hasty, &"0".repeat(32)).await;
            assert_eq!((reply.outcome, server.count() - before), (Unknown, taken), "{reply:?}");
            // A server that goes down forgets the stalled request.
            server.go_down().await;
            server.come_up();
        }
        server.clear_failures();
        server.drop_after_taking(1);
        assert_eq!(self.send(&adapter(self.kind, self.settings.clone())).await.outcome, Unknown);
    }

    /// A key is checked when it is saved, so this is only for a password.
    async fn wrong_secret(&self) {
        let secret = channels::vendor(self.kind).unwrap().kind.secrets().next().unwrap().path.clone();
        let Ok(wrong) =
            build(self.kind, with(self.settings.clone(), json!({secret: "wrong-secret"})), Period::seconds(30))
        else {
            return;
        };
        let reply = self.send(&wrong).await;
        assert_eq!((reply.outcome, wrong.check().await.err()), (ProviderMisconfigured, reply.error));
    }
}
