//! Several addresses on a channel, and the channels that share the inbox's wording.

use serde_json::{Value, json};
use testkit::chat::{self, ChatServer};
use testkit::database::Database;
use testkit::gateway::GatewayServer;
use testkit::twilio::TwilioServer;

use crate::families::consent;
use crate::harness::{Belfry, Client, certificate, column, mailbox, with};
use crate::vendors::{PHONE, notice};

testkit::on_both_databases!(
    each_mailbox_gets_the_mail_once_and_only_a_failed_one_is_tried_again,
    a_work_chat_finds_people_and_has_preferences_and_fallbacks,
    an_emergency_calls_and_a_key_press_answers,
    a_gateways_receipt_counts_for_its_own_address,
);

impl Client {
    pub async fn add_address(&self, id: &str, channel: &str, value: impl Into<Value>) -> crate::harness::Answer {
        self.post(&format!("/recipients/{id}/addresses"), json!({"channel": channel, "value": value.into()})).await
    }

    pub async fn addresses(&self, id: &str) -> Vec<String> {
        column(&self.get(&format!("/recipients/{id}/addresses")).await.ok()["items"], "value")
    }
}

async fn each_mailbox_gets_the_mail_once_and_only_a_failed_one_is_tried_again(database: Database) {
    let belfry = Belfry::start(database).await;
    let mail = belfry.mail_server("main", json!({})).await;
    for name in ["a", "b", "c", "d", "e"] {
        belfry.add_address("1", "email", format!("{name}.x@example.com")).await.expect(201);
    }
    belfry.add_address("1", "email", "B.x@Example.com").await.expect(200);
    for (channel, value, fault) in [
        ("email", "f.x@example.com", "/value"),
        ("sms", "x", "/value"),
        ("push", "x", "/value"),
        ("in_app", "x", "/channel"),
    ] {
        assert_eq!(belfry.add_address("1", channel, value).await.faults(), [fault]);
    }
    belfry.delete("/recipients/1/addresses/B.x@example.com").await.expect(204);
    assert_eq!(belfry.get("/recipients/1").await.ok()["email"], "a.x@example.com");
    assert!(
        belfry.key("reader", domain::Scope::Read).await.addresses("1").await.iter().all(|masked| masked.contains('*'))
    );

    belfry.post("/bounces", json!({"email": "a.x@example.com"})).await.ok();
    mail.reply_for("c.x@example.com", "451 4.2.1 Try later");
    mail.reply_for("d.x@example.com", "550 5.1.1 No such user");
    let run = belfry.post("/events", with(certificate(json!([1])), json!({"dry_run": true}))).await.ok();
    assert_eq!(run["recipients"][0]["deliveries"][1]["address"], "c***@example.com");
    let event = belfry.accept(certificate(json!([1]))).await;
    belfry.drain().await;
    let explained =
        async || belfry.get(&format!("/explain?recipient=1&event={event}")).await.ok()["summary"].to_string();
    assert!(explained().await.contains("Email was sent to e***@example.com") && !explained().await.contains("resend"));
    assert_eq!((belfry.state(&event, "email").await, mail.count()), ("queued retry".into(), 1));
    mail.clear_failures();
    belfry.after("2m").await;
    let delivery = belfry.delivery(&event, "email").await;
    assert_eq!(column(&delivery["attempts"], "outcome"), ["temporary", "bad_address", "sent", "sent"]);
    assert_eq!(column(&delivery["attempts"], "address").concat().replace("***@example.com", ""), "cdec");
    assert!(
        explained().await.contains("sent to c***@example.com")
            && explained().await.contains("not reach d***@example.com.")
    );
    let [first, second] = &mail.received()[..] else { panic!() };
    assert!(
        delivery["status"] == "sent" && second.to == "c.x@example.com" && first.message_id() != second.message_id()
    );

    belfry.put("/recipients/1", json!({"email": "e.x@example.com"})).await.ok();
    assert_eq!(belfry.addresses("1").await, ["e.x@example.com", "c.x@example.com", "d.x@example.com"]);
    belfry.delete("/recipients/1").await.ok();
    assert_eq!(
        (
            belfry.database.count("addresses").await,
            belfry.database.count("attempts WHERE sealed_address IS NOT NULL").await
        ),
        (0, 0)
    );
}

async fn a_work_chat_finds_people_and_has_preferences_and_fallbacks(database: Database) {
    let (belfry, wecom) = (Belfry::with_notice(database).await, ChatServer::start("wecom").await);
    let mail = belfry.mail_server("main", json!({})).await;
    belfry.provider("wecom", "wecom", wecom.settings(), json!({})).await;
    belfry
        .notice_scenario("chat", json!({"channels": [{"channel": "wecom"}, {"channel": "email", "when": "fallback"}]}))
        .await;
    assert_eq!(belfry.add_address("2", "wecom", "@all").await.faults(), ["/value"]);
    belfry.add_address("2", "wecom", "zhang").await.expect(201);
    belfry.add_address("4", "wecom", "quiet").await.expect(201);
    belfry.prefer(4, crate::learners::opt_out("course", "wecom")).await;
    let event = notice("chat", json!([{"id": 1, "phone": chat::PHONE}, 2, mailbox(3), 4]));
    let forecast = belfry.post("/events", with(event.clone(), json!({"dry_run": true}))).await.ok();
    assert_eq!(forecast["reach"]["wecom"]["missed"], json!({"opted_out": 1}));
    belfry.accept(event).await;
    belfry.drain().await;
    let mut members = Vec::from_iter(wecom.received().into_iter().map(|message| message.to));
    members.sort();
    assert_eq!(
        (members, &*mail.received()[0].to, mail.count()),
        (vec![chat::MEMBER.into(), "zhang".into()], "learner3@example.com", 1)
    );
    assert!(wecom.received()[0].fields["text"]["content"].as_str().unwrap().starts_with("Algebra\nNews\nhttp://"));
    assert_eq!(belfry.get("/organisations/default/usage").await.ok()["channels"]["wecom"]["sent"], 2);
}

async fn an_emergency_calls_and_a_key_press_answers(database: Database) {
    let ((belfry, _mail), twilio) = (Belfry::with_families(database).await, TwilioServer::start().await);
    belfry.provider("calls", "twilio_voice", twilio.settings(), json!({})).await;
    belfry.put("/recipients/aunt", json!({"phone": PHONE, "locale": "zh-CN"})).await.ok();
    let channels = json!([{"channel": "in_app"}, {"channel": "voice"}]);
    belfry
        .scenario(
            "school.consent",
            json!({"template": "school.consent", "deliver_to": "guardians", "channels": channels}),
        )
        .await;
    let event = belfry.accept(consent(json!({"closes_at": "2027-01-11T12:00:00Z"}))).await;
    belfry.drain().await;
    let (call, press) = (&twilio.received()[0], async |call, key| {
        belfry.call_back("calls", &twilio.key_press(call, key)).await.ok().to_string()
    });
    let twiml = call.fields["Twiml"].as_str().unwrap();
    assert!(twiml.contains("cmn-CN") && twiml.contains("请按 2") && !twiml.contains("/m/"), "{twiml}");
    assert!(press(call, "7").await.contains("未被记录") && press(call, "2").await.contains("已记录"));
    assert_eq!(belfry.answers(&event).await["counts"], json!({"yes": 0, "no": 1, "conflict": 0, "none": 3}));
    belfry.after("25h").await;
    assert!(press(call, "1").await.contains("已截止"));

    belfry.provider("whatsapp", "twilio_whatsapp", twilio.settings(), json!({})).await;
    let request = domain::view::family::EmergencyRequest { details: "Stay inside".into(), ..Default::default() };
    let emergency = belfry.engine.send_emergency(&belfry.engine.command_line(), &request).await.unwrap();
    belfry.drain().await;
    let sent = twilio.received();
    assert!(sent.len() == 3 && sent.iter().any(|one| one.to == format!("whatsapp:{PHONE}")));
    belfry.call_back("calls", &twilio.key_press(sent.iter().rfind(|one| one.to == PHONE).unwrap(), "1")).await.ok();
    belfry.drain().await;
    assert_eq!(belfry.answers(&emergency.to_string()).await["counts"]["seen"], 1);
}

async fn a_gateways_receipt_counts_for_its_own_address(database: Database) {
    let (belfry, gateway) = (Belfry::with_notice(database).await, GatewayServer::start().await);
    belfry.provider("own", "http", gateway.settings("sms"), json!({})).await;
    belfry.add_address("1", "sms", PHONE).await.ok();
    belfry.add_address("1", "sms", "+447400123456").await.ok();
    let event = belfry.accept(notice("sms", json!([1]))).await;
    belfry.drain().await;
    let mut forged = gateway.receipt(&gateway.received()[0], "failed");
    forged.body = forged.body.replace("failed", "delivered");
    belfry.call_back("own", &forged).await.expect(403);
    for (message, state) in gateway.received().iter().zip(["sent", "failed undelivered"]) {
        belfry.call_back("own", &gateway.receipt(message, "failed")).await.ok();
        belfry.drain().await;
        assert_eq!(belfry.state(&event, "sms").await, state);
    }
}
