//! Every verdict, status and reason, brought about through the real pipeline and worded in both languages.

use std::collections::BTreeSet;
use std::fmt::Write;

use domain::history::{DeliveryStatus, Reason, Verdict};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::Stage;

use crate::harness::{Belfry, answer, certificate, column, drain_aside, exam, exam_reminder, with};
use crate::vendors::{notice, notice_source, reachable};

testkit::on_both_databases!(
    every_verdict_status_and_reason_has_its_sentence,
    a_question_needs_a_recipient_and_a_whole_business_key,
    a_timeline_has_messages_reads_and_changes_in_order,
);

/// Each case is about a lesson of its own, for the learner with that number.
struct Cases {
    belfry: Belfry,
    number: u32,
    said: String,
    words: BTreeSet<String>,
}

impl Cases {
    fn next(&mut self, scenario: &str) -> Value {
        self.number += 1;
        self.again(scenario)
    }

    fn again(&self, scenario: &str) -> Value {
        with(notice(scenario, json!([reachable(self.number)])), json!({"biz_type": "lesson", "biz_id": self.number}))
    }

    async fn send(&mut self, scenario: &str, more: Value) -> String {
        let event = with(self.next(scenario), more);
        let id = self.belfry.accept(event).await;
        self.belfry.drain().await;
        id
    }

    async fn ask(&mut self, case: &str, verdict: &str) {
        self.ask_of(case, verdict, &format!("recipient={0}&biz_type=lesson&biz_id={0}", self.number)).await;
    }

    async fn ask_of(&mut self, case: &str, verdict: &str, question: &str) {
        writeln!(self.said, "\n# {case}: {verdict}").unwrap();
        for language in ["en", "zh-CN"] {
            let request = self.belfry.request(Method::GET, &format!("/explain?{question}"));
            let told = answer(request.header("accept-language", language)).await.ok();
            assert_eq!(told["verdict"], verdict, "{case}: {told}");
            writeln!(self.said, "{}", told["summary"].as_str().unwrap()).unwrap();
            told["next_step"].as_str().into_iter().for_each(|step| writeln!(self.said, "  > {step}").unwrap());
            let focus = told["tasks"].as_array().unwrap().iter().filter(|task| task["id"] == told["task"]);
            let deliveries = focus.flat_map(|task| task["deliveries"].as_array().unwrap());
            let words = deliveries.flat_map(|delivery| [&delivery["status"], &delivery["reason"]]);
            self.words.extend(words.chain([&told["verdict"]]).filter_map(Value::as_str).map(str::to_owned));
        }
    }

    async fn policy(&self, code: &str, channels: &[&str], more: Value) {
        let channels: Vec<Value> = channels.iter().map(|channel| json!({"channel": channel})).collect();
        self.belfry.notice_scenario(code, with(json!({"channels": channels}), more)).await;
    }

    async fn in_the_inbox(&mut self) {
        self.policy("inbox", &["in_app"], json!({})).await;
        self.send("inbox", json!({})).await;
        self.ask("unread", "reached").await;
        self.belfry.clock.advance("5m");
        self.belfry.learner("1").await.post("/inbox/read-all", json!({})).await.ok();
        self.belfry.accept(self.again("inbox")).await;
        self.ask("read, and posted twice", "reached").await;

        let event = self.send("inbox", json!({})).await;
        self.belfry.post(&format!("/events/{event}/cancel"), json!({"withdraw": true})).await.ok();
        self.ask("withdrawn", "reached").await;
        self.send("inbox", json!({})).await;
        self.belfry
            .accept(with(self.again("inbox"), json!({"replace": true, "send_at": "2027-01-20T08:00:00Z"})))
            .await;
        self.ask("replaced", "reached").await;

        let event = self.send("inbox", json!({"send_at": "2027-01-20T08:00:00Z"})).await;
        self.ask("scheduled", "waiting").await;
        self.belfry.post(&format!("/events/{event}/cancel"), json!({})).await.ok();
        self.ask("cancelled", "not_reached").await;
        self.send("inbox", json!({"expires_at": "2027-01-10T11:00:00Z"})).await;
        self.ask("expired", "not_reached").await;

        for (then, verdict) in [("skip", "not_reached"), ("delay", "waiting")] {
            self.policy(then, &["in_app"], json!({"cap": {"limit": 1, "per": "24h", "then": then}})).await;
            self.send(then, json!({"biz_id": "earlier"})).await;
            self.belfry.accept(self.again(then)).await;
            self.ask("capped", verdict).await;
        }
    }

    async fn by_mail(&mut self) {
        self.send("email", json!({})).await;
        self.ask("no provider", "not_reached").await;
        let mail = self.belfry.mail_server("mail", json!({})).await;
        self.send("email", json!({"recipients": [self.number + 1]})).await;
        self.ask("no address", "not_reached").await;

        mail.stall_at(Stage::Message);
        let event = self.next("email");
        self.belfry.accept(event).await;
        let sending = drain_aside(&self.belfry.engine);
        mail.wait_for_stalled(1).await;
        self.ask("in flight", "waiting").await;
        mail.release();
        sending.await.unwrap();
        self.ask("sent", "reached").await;

        mail.reply_for(&format!("learner{}@example.com", self.number + 1), "550 5.1.1 no such user");
        self.send("email", json!({})).await;
        self.ask("a wrong address", "not_reached").await;
        let bounce = json!({"email": format!("learner{}@example.com", self.number + 1), "kind": "hard"});
        self.belfry.post("/bounces", bounce).await.ok();
        self.send("email", json!({})).await;
        self.ask("suppressed", "not_reached").await;

        let fallback = json!({"channels": [{"channel": "email"}, {"channel": "sms", "when": "fallback"}]});
        self.belfry.capture("sms").await;
        self.policy("fallback", &[], fallback).await;
        self.send("fallback", json!({})).await;
        self.ask("a fallback", "reached").await;
        self.send("sms", json!({})).await;
        self.ask("a sandbox", "not_reached").await;
        self.belfry.delete("/providers/sandbox-sms").await.ok();

        self.policy("quiet", &["email"], json!({"quiet_hours": {"from": "11:00", "to": "07:00"}})).await;
        self.send("quiet", json!({})).await;
        self.ask("quiet hours", "waiting").await;
        let chosen = [
            ("opted out", json!({"opt_outs": [{"category": "course", "channel": "email"}]}), "not_reached"),
            ("a digest", json!({"digests": ["course"]}), "waiting"),
        ];
        for (case, preferences, verdict) in chosen {
            self.belfry.learner(&(self.number + 1).to_string()).await.put("/inbox/preferences", preferences).await.ok();
            self.send("email", json!({})).await;
            self.ask(case, verdict).await;
        }

        self.belfry.put("/pauses/channel:email", json!({})).await.ok();
        self.send("email", json!({})).await;
        self.ask("paused", "waiting").await;
        self.belfry.delete("/pauses/channel:email").await.ok();
        self.belfry.drain().await;
        mail.reply_at(Stage::MailFrom, "530 5.7.0 Authentication required");
        self.send("email", json!({})).await;
        self.ask("an outage", "waiting").await;
    }

    async fn by_vendors(&mut self) {
        let (sms, wechat) = (self.belfry.aliyun(json!({})).await, self.belfry.wechat().await);
        for (delivered, verdict) in [(true, "reached"), (false, "not_reached")] {
            self.send("sms", json!({})).await;
            self.belfry.call_back("aliyun", &sms.receipt(sms.received().last().unwrap(), delivered)).await.ok();
            self.belfry.drain().await;
            self.ask("a receipt", verdict).await;
        }
        self.policy("once", &["sms"], json!({"retry": [], "on_unknown": "hold"})).await;
        for (case, code, scenario, verdict) in [
            ("content refused", "isv.BLACK_KEY_CONTROL_LIMIT", "once", "not_reached"),
            ("dead", "isp.SYSTEM_ERROR", "once", "not_reached"),
            ("too many to one number", "isv.BUSINESS_LIMIT_CONTROL", "sms", "waiting"),
        ] {
            sms.fail_once_with(code);
            self.send(scenario, json!({})).await;
            self.ask(case, verdict).await;
        }
        self.belfry.after("1m").await;
        sms.answer_with(504, "Gateway Timeout");
        self.send("once", json!({})).await;
        self.belfry.after("2m").await;
        self.ask("in doubt", "not_reached").await;

        self.policy("both", &["in_app", "wechat"], json!({})).await;
        wechat.fail_once_with(43004);
        self.send("both", json!({})).await;
        self.ask("not following", "reached").await;
        // It expires before its retry, whose time is partly random.
        self.policy("brief", &["wechat"], json!({"retry": ["1h"], "expires_after": "30m"})).await;
        wechat.fail_once_with(-1);
        self.send("brief", json!({})).await;
        self.ask("a retry", "waiting").await;
        wechat.fail_with(40037);
        self.send("wechat", json!({})).await;
        self.ask("a bad binding", "waiting").await;
        self.belfry.delete("/pauses/template:notice:wechat").await.ok();
        let event = self.next("wechat");
        let orphan = self.belfry.accept(event).await;
        self.belfry.delete("/providers/wechat").await.ok();
        self.belfry.drain().await;
        self.ask("a deleted provider", "waiting").await;
        let damage =
            format!("UPDATE events SET sealed_variables = {} WHERE id = {orphan}", self.belfry.database.bytes("00"));
        self.belfry.database.execute(&damage).await;
        self.belfry.capture("wechat").await;
        self.belfry.drain().await;
        self.ask("damaged", "not_reached").await;

        let mut source = notice_source("SMS_1");
        source["content"]["en"]["in_app"]["body"] = json!("{{ 60 // (recipient.name | length - 2) }}");
        self.belfry.publish("notice", source).await;
        self.send("inbox", json!({"recipients": [{"id": self.number + 1, "name": "Li"}]})).await;
        self.ask("unrenderable", "not_reached").await;
    }

    async fn without_a_task(&mut self) {
        let about = |learner: u32, lesson: &str| format!("recipient={learner}&biz_type=lesson&biz_id={lesson}");
        let to_class = |lesson: &str| {
            with(notice("inbox", json!([])), json!({"groups": ["class"], "biz_type": "lesson", "biz_id": lesson}))
        };
        self.ask_of("a stranger", "unknown_recipient", &about(999, "1")).await;
        self.ask_of("nothing posted", "no_event", &about(1, "none")).await;
        self.ask_of("for somebody else", "not_in_audience", &about(2, "1")).await;
        let refused = with(self.next("inbox"), json!({"variables": {}}));
        self.belfry.post("/events", refused).await.expect(422);
        self.ask("refused", "event_refused").await;
        self.belfry.accept(self.again("inbox")).await;
        self.ask("refused, and then mended", "reached").await;

        self.belfry.change_members(Method::PUT, "class", 1..=4).await;
        self.belfry.clock.advance("10m");
        self.belfry.change_members(Method::DELETE, "class", 4..=4).await;
        self.belfry.clock.advance("10m");
        self.belfry.post("/events", with(to_class("refused"), json!({"scenario": "none"}))).await.expect(422);
        self.ask_of("refused for a group", "event_refused", &about(1, "refused")).await;
        self.belfry.accept(to_class("wide")).await;
        self.ask_of("not expanded", "waiting", &about(1, "wide")).await;
        self.belfry.drain().await;
        self.belfry.clock.advance("10m");
        self.belfry.change_members(Method::POST, "class", 5..=5).await;
        self.ask_of("left before", "not_in_audience", &about(4, "wide")).await;
        self.ask_of("joined later", "not_in_audience", &about(5, "wide")).await;
        self.belfry.accept(to_class("wide")).await;
        self.belfry.drain().await;
        self.ask_of("posted to the group twice", "reached", &about(1, "wide")).await;
        let later = self.belfry.accept(with(to_class("later"), json!({"send_at": "2027-01-20T08:00:00Z"}))).await;
        self.ask_of("scheduled for a group", "waiting", &about(1, "later")).await;
        self.belfry.post(&format!("/events/{later}/cancel"), json!({})).await.ok();
        self.ask_of("cancelled first", "not_reached", &about(1, "later")).await;

        let (path, about) = ("/deadlines/exam/1", |learner: u32| format!("recipient={learner}&biz_type=exam&biz_id=1"));
        self.belfry.put(path, with(exam("2027-01-11T13:00:00Z"), json!({"channels": ["in_app"]}))).await.ok();
        self.belfry.put(&format!("{path}/recipients/2"), json!({"at": "2027-01-14T09:00:00Z"})).await.ok();
        self.belfry.put(&format!("{path}/recipients/3"), json!({"done": true})).await.ok();
        self.belfry.put("/recipients/2", json!({"time_zone": "Asia/Shanghai"})).await.ok();
        self.belfry.after("1h").await;
        self.ask_of("reminded", "reached", &about(1)).await;
        self.ask_of("an extension", "waiting", &about(2)).await;
        self.ask_of("done", "not_in_audience", &about(3)).await;
        self.belfry.delete(&format!("{path}?notify=false")).await.ok();
        self.ask_of("a cancelled deadline", "not_reached", &about(2)).await;
        self.belfry.delete("/recipients/1").await.ok();
        self.ask_of("erased", "unknown_recipient", &about(1)).await;
    }

    async fn with_guardians(&mut self) {
        let about = |id| format!("recipient={id}&biz_type=trip&biz_id=1");
        for twin in [901, 902] {
            self.belfry.set_guardians(twin, &["mum"]).await;
        }
        let event = json!({"biz_type": "trip", "biz_id": 1, "deliver_to": "guardians"});
        self.belfry.accept(with(notice("inbox", json!([901, 902, 903])), event)).await;
        self.belfry.drain().await;
        self.ask_of("a guardian of twins", "reached", &about(902)).await;
        self.ask_of("no guardian", "not_reached", &about(903)).await;
        self.ask_of("the guardian", "reached", "recipient=mum&biz_type=trip&biz_id=1").await;

        let later = json!({"biz_type": "trip", "biz_id": 2, "deliver_to": "guardians", "send_at": self.belfry.clock.now() + domain::Period::hours(1)});
        self.belfry.accept(with(notice("inbox", json!([901])), later)).await;
        // As if the link had ended while the task was being made.
        self.belfry.database.execute("UPDATE guardians SET ended_at = 1").await;
        self.belfry.after("1h").await;
        self.ask_of("a link that ended", "not_reached", "recipient=mum&biz_type=trip&biz_id=2").await;
        let combined = self.belfry.tasks("subject=902").await;
        self.words.extend(crate::harness::column(&combined[0]["deliveries"], "reason"));
    }
}

async fn every_verdict_status_and_reason_has_its_sentence(database: Database) {
    let belfry = Belfry::with_notice(database).await;
    let mut cases = Cases { belfry, number: 0, said: String::new(), words: BTreeSet::new() };
    Box::pin(cases.in_the_inbox()).await;
    Box::pin(cases.by_mail()).await;
    Box::pin(cases.by_vendors()).await;
    Box::pin(cases.without_a_task()).await;
    Box::pin(cases.with_guardians()).await;
    insta::assert_snapshot!("sentences", cases.said.trim());

    let verdicts = Verdict::ALL.iter().map(|word| word.as_str());
    let statuses = DeliveryStatus::ALL.iter().map(|word| word.as_str());
    let all = verdicts.chain(statuses).chain(Reason::ALL.iter().map(|word| word.as_str()));
    let unseen: Vec<&str> = all.filter(|word| !cases.words.contains(*word)).collect();
    assert!(unseen.is_empty(), "no case brings about {unseen:?}");
}

async fn a_question_needs_a_recipient_and_a_whole_business_key(database: Database) {
    let belfry = Belfry::start(database).await;
    assert_eq!(belfry.get("/explain?biz_type=exam").await.faults(), ["/recipient", "/biz_id"]);
    belfry.put("/recipients/1", json!({})).await.ok();
    assert_eq!(belfry.get("/explain?recipient=1").await.ok()["verdict"], "no_event");
    belfry.accept(certificate(json!([1]))).await;
    assert_eq!(belfry.get("/explain?recipient=1").await.ok()["verdict"], "reached");
}

async fn a_timeline_has_messages_reads_and_changes_in_order(database: Database) {
    let belfry = Belfry::start(database).await;
    let support = belfry.staff("support", domain::Role::Support).await;
    belfry.put("/recipients/1", json!({"email": "old@example.com"})).await.ok();
    let learner = belfry.learner("1").await;
    let steps = [
        (&*belfry, Method::PUT, "/groups/class/members", json!({"recipients": [1]})),
        (&*belfry, Method::PUT, "/recipients/1", json!({"email": "new@example.com", "name": "Li"})),
        (&*belfry, Method::POST, "/events", certificate(json!([1]))),
        (&learner, Method::POST, "/inbox/read-all", json!({})),
        (
            &learner,
            Method::PUT,
            "/inbox/preferences",
            json!({"opt_outs": [{"category": "course", "channel": "email"}]}),
        ),
        (&*belfry, Method::PUT, "/deadlines/exam/1", exam("2027-02-01T09:00:00Z")),
        (&*belfry, Method::PUT, "/deadlines/exam/1", exam("2027-02-02T09:00:00Z")),
        (&*belfry, Method::PUT, "/deadlines/exam/1/recipients/1", json!({"at": "2027-02-03T09:00:00Z"})),
        (&*belfry, Method::DELETE, "/groups/class/members", json!({"recipients": [1]})),
        (&*belfry, Method::PUT, "/deadlines/exam/1", exam("2027-02-04T09:00:00Z")),
    ];
    for (client, method, path, body) in steps {
        belfry.clock.advance("1m");
        answer(client.request(method, path).json(&body)).await.ok();
    }
    for _ in 0..20 {
        belfry.clock.advance("1m");
        belfry.accept(exam_reminder(json!([1]))).await;
    }
    let page = async |cursor: &str| {
        support.call("explain", json!({"query": [["recipient", "1"], ["cursor", cursor]]})).await.ok()[1].take()
    };
    let newest = page("").await;
    assert_eq!(column(&newest["items"], "title"), ["Exam reminder"; 20]);
    assert_eq!(
        column(&page(newest["next"].as_str().unwrap()).await["items"], "title"),
        [
            "Left the group class",
            "Extension for exam 1: now due on 3 Feb at 09:00",
            "The deadline of exam 1 moved: now due on 2 Feb at 09:00",
            "Turned off: Course by Email",
            "Read “Certificate issued”",
            "Certificate issued",
            "Email address set to n***@example.com",
            "Joined the group class",
        ]
    );
}
