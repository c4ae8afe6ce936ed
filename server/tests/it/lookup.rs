//! The search box, a business object's page, the wider filters and the CSV export.

use domain::Role;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, answer, certificate, column, mailbox, with};
use crate::vendors::verification_code;

testkit::on_both_databases!(
    one_box_finds_by_whatever_is_typed,
    an_objects_page_counts_what_its_filters_list,
    every_pair_of_filters_finds_what_both_find_alone,
    an_export_has_every_page_and_keeps_text_as_text,
);

fn about(event: Value, id: &str) -> Value {
    with(event, json!({"biz_type": "award", "biz_id": id}))
}

async fn one_box_finds_by_whatever_is_typed(database: Database) {
    let belfry = Belfry::start(database).await;
    let (_mail, support) = (belfry.mail_server("mail", json!({})).await, belfry.staff("support", Role::Support).await);
    let li = json!({"id": "s-1", "name": "李明 Li Ming", "email": "Li.Ming@example.com", "phone": "+8613800001234"});
    let sam = json!({"id": "s-2", "name": "Sam 100%", "phone": "+447400123456"});
    belfry.accept(with(about(certificate(json!([li, sam])), "58"), json!({"idempotency_key": "call-1"}))).await;
    belfry.accept(verification_code(json!({"phone": "+8613900005678"}))).await;
    let later =
        belfry.accept(with(about(certificate(json!(["s-2"])), "59"), json!({"send_at": "2027-02-01T00:00:00Z"}))).await;
    belfry.post(&format!("/events/{later}/cancel"), json!({})).await.ok();
    belfry.drain().await;
    let message_id =
        format!("<{}>", belfry.delivery("1", "email").await["attempts"][0]["provider_message_id"].as_str().unwrap());

    let phones = [
        "138 0000 1234",
        "138-0000-1234",
        "+86 13800001234",
        "008613800001234",
        "１３８００００１２３４",
        "\u{202d}13800001234\u{202c}",
    ];
    let others =
        [" s-1 ", "李明", "li ming", "li.ming@EXAMPLE.com", "Li <Li.Ming@example.com>", "mailto:li.ming@example.com"];
    let cases = phones.into_iter().chain(others).map(|typed| (typed, "s-1")).chain([
        ("07400 123456", "s-2"),
        ("%", "s-2"),
        ("m", "s-2 s-1"),
        ("58", "award"),
        ("Award 58", "award"),
        ("1-2", "1-2"),
        ("1-1-email", "1-1"),
        ("call-1", "1-2 1-1"),
        ("award:59:certificate.issued:user:s-2", "3-1"),
        (&message_id, "1-1"),
        ("139 0000 5678", "2-1"),
        ("nobody\0", ""),
        ("", ""),
    ]);
    for (typed, expected) in cases {
        let found = support.call("look-up", json!({"text": typed})).await.ok();
        let all =
            [column(&found["recipients"], "id"), column(&found["objects"], "biz_type"), column(&found["tasks"], "id")];
        assert_eq!(all.concat().join(" "), expected, "{typed}");
        assert_eq!(found["case"].is_object(), ["s-1", "s-2"].contains(&expected), "{typed}");
        assert!(!found.to_string().contains("13800001234"));
    }
    assert_eq!(support.call("look-up", json!({"text": "x".repeat(5_000)})).await.refusal(422), ["/q fault-too-long"]);
}

async fn an_objects_page_counts_what_its_filters_list(database: Database) {
    let belfry = Belfry::start(database).await;
    let (mail, support) = (belfry.mail_server("mail", json!({})).await, belfry.staff("support", Role::Support).await);
    mail.reply_for("learner2@example.com", "550 5.1.1 no such user");
    belfry.accept(about(certificate(json!([mailbox(1), 3])), "58")).await;
    belfry.accept(with(about(certificate(json!([mailbox(2)])), "58"), json!({"channels": ["email"]}))).await;
    belfry.accept(with(about(certificate(json!([4])), "58"), json!({"send_at": "2027-02-01T00:00:00Z"}))).await;
    belfry.accept(about(certificate(json!([1])), "another")).await;
    belfry.drain().await;
    belfry.learner("1").await.post("/inbox/read-all", json!({})).await.ok();

    let page = support.call("object", json!({"object": {"biz_type": "award", "biz_id": "58"}})).await.ok();
    assert_eq!(
        ["tasks", "reached", "read", "waiting"].map(|count| page["rounds"][0][count].as_u64().unwrap()),
        [4, 2, 1, 1]
    );
    let miss = |reason: &str, not_reached: u32| json!({"channel": "email", "status": "skipped", "reason": reason, "deliveries": 1, "not_reached": not_reached});
    assert_eq!(page["misses"], json!([miss("unreachable", 1), miss("no_address", 0)]));
    for (filter, learners) in [
        ("reach=reached", "3 1"),
        ("reach=waiting", "4"),
        ("reach=not_reached", "2"),
        ("read=true", "1"),
        ("read=false", "3"),
        ("channel=email&delivery_status=skipped&reason=no_address", "3"),
        ("channel=in_app&reason=no_address", ""),
        ("provider=mail&result=failed", "2"),
    ] {
        let tasks = belfry.tasks(&format!("biz_type=award&biz_id=58&{filter}")).await;
        assert_eq!(column(&tasks, "recipient").join(" "), learners, "{filter}");
    }
}

/// Each pair takes another way through the indexes, and small pages make each start from a cursor.
async fn every_pair_of_filters_finds_what_both_find_alone(database: Database) {
    let belfry = Belfry::start(database).await;
    let _mail = belfry.mail_server("mail", json!({})).await;
    for (round, more) in [
        json!({"idempotency_key": "call-1"}),
        json!({"expires_at": "2027-01-01T00:00:00Z"}),
        json!({"send_at": "2027-02-01T00:00:00Z"}),
        json!({"scenario": "system.announcement", "channels": ["in_app"], "variables": {"title": "News", "body": "News"}}),
    ]
    .into_iter()
    .enumerate()
    {
        let event = with(about(certificate(json!([mailbox(1), mailbox(2), 3])), "58"), json!({"occasion": round}));
        belfry.accept(with(event, more)).await;
        belfry.after("1m").await;
    }
    let filters = [
        ("event=2", 3),
        ("recipient=1", 4),
        ("email=learner2@example.com", 4),
        ("biz_type=award", 12),
        ("biz_id=58", 12),
        ("scenario=certificate.issued", 9),
        ("template=system.announcement", 3),
        ("template_version=1", 12),
        ("idempotency_key=call-1", 3),
        ("channel=email", 9),
        ("status=pending", 3),
        ("result=failed", 3),
        ("provider=mail", 2),
        ("slower_than=10s", 2),
        ("from=2027-01-10T12:01:00Z", 9),
        ("to=2027-01-10T12:02:00Z", 6),
    ];
    let find = async |query: &str| {
        let (mut ids, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = belfry.get(&format!("/tasks?{query}&limit=4&cursor={cursor}")).await.ok();
            ids.extend(column(&page["items"], "id"));
            let Some(next) = page["next"].as_str() else { return ids };
            cursor = next.to_owned();
        }
    };
    let mut alone: Vec<(&str, Vec<String>)> = Vec::new();
    for (filter, count) in filters {
        let found = find(filter).await;
        assert_eq!(found.len(), count, "{filter}");
        for (other, theirs) in &alone {
            let both: Vec<String> = found.iter().filter(|id| theirs.contains(id)).cloned().collect();
            assert_eq!(find(&format!("{filter}&{other}")).await, both, "{filter}&{other}");
        }
        alone.push((filter, found));
    }
}

async fn an_export_has_every_page_and_keeps_text_as_text(database: Database) {
    let belfry = Belfry::start(database).await;
    let inbox_only = |recipients| with(certificate(recipients), json!({"channels": ["in_app"]}));
    belfry.accept(inbox_only(json!([{"id": "@home", "name": "=HYPERLINK(\"x\", \"李明\")"}]))).await;
    belfry.accept(inbox_only((1..=600).collect())).await;
    let response = belfry.request(Method::GET, "/tasks.csv?scenario=certificate.issued").send().await.unwrap();
    let file = String::from_utf8(response.bytes().await.unwrap().into()).unwrap();
    let lines: Vec<&str> = file.lines().collect();
    assert!(lines[0].starts_with("\u{feff}task,event,"));
    assert_eq!((lines.len(), lines[0].split(',').count()), (602, lines[1].split(',').count()));
    assert!(lines[601].contains(r#",'@home,"'=HYPERLINK(""x"", ""李明"")","#), "{}", lines[601]);
    assert_eq!(belfry.database.audit_log().await.pop().unwrap(), "key:1 history_exported");
    assert_eq!(answer(belfry.request(Method::GET, "/tasks.csv?status=lost")).await.faults(), ["/status"]);
}
