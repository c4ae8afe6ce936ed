//! Files: stored once, mailed or linked, shown only to their readers, and removed with their messages.

use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::{MailServer, Stage};

use crate::harness::{Answer, Belfry, Client, answer, certificate, column, mailbox, with};

testkit::on_both_databases!(
    a_file_reaches_only_its_readers_and_ends_with_its_message,
    a_file_that_is_too_large_to_attach_is_linked,
    a_picture_or_a_pdf_must_not_be_something_else,
);

impl Client {
    async fn try_upload(&self, name: &str, content: &str) -> Answer {
        answer(self.request(Method::POST, "/files").query(&[("name", name)]).body(content.to_owned())).await
    }

    async fn upload(&self, name: &str, content: &str) -> Value {
        self.try_upload(name, content).await.expect(201)["id"].take()
    }
}

async fn a_file_reaches_only_its_readers_and_ends_with_its_message(database: Database) {
    let belfry = Belfry::start(database).await;
    let (mail, rules) = (belfry.mail_server("main", json!({})).await, "<script>rule</script>".repeat(30_000));
    let (shared, own) =
        (belfry.upload("rules.html", &rules).await, belfry.upload(r"C:\成绩\李明的成绩单.pdf", "ninety").await);
    let foreign = belfry.organisation("north", "North").await.upload("theirs.pdf", "theirs").await;
    assert_eq!(
        (belfry.try_upload("a.pdf", "").await.faults(), belfry.try_upload("", "a").await.faults()),
        (vec!["".into()], vec!["/name".into()])
    );

    let event = |first: &Value, second: &Value| {
        with(
            certificate(json!([with(mailbox(1), json!({"attachments": [second]})), mailbox(2)])),
            json!({"attachments": [first]}),
        )
    };
    assert_eq!(
        belfry.post("/events", event(&foreign, &foreign)).await.faults(),
        ["/attachments/0", "/recipients/0/attachments/0"]
    );
    belfry.accept(event(&shared, &own)).await;
    belfry.drain().await;
    let files_of = |to: &str| mail.received().into_iter().find(|one| one.to.starts_with(to)).unwrap().attachments();
    let both =
        [("rules.html".to_owned(), rules.clone().into_bytes()), ("李明的成绩单.pdf".to_owned(), b"ninety".to_vec())];
    assert!(files_of("learner1") == both && files_of("learner2") == both[..1]);
    assert_eq!(
        column(&belfry.learner("1").await.inbox().await[0]["attachments"], "name"),
        ["rules.html", "李明的成绩单.pdf"]
    );

    let path = |task, file: &Value| format!("/inbox/{task}/files/{}", file.as_str().unwrap());
    let (first, second) = (belfry.phone_of("1").await, belfry.phone_of("2").await);
    let page = second.open(&path("1-2", &shared)).await;
    let headers = ["content-type", "content-disposition"].map(|name| page.headers[name].to_str().unwrap());
    assert!(headers == ["application/octet-stream", "attachment; filename*=UTF-8''rules.html"] && page.body == *rules);
    assert_eq!(first.open(&path("1-1", &own)).await.ok(), "ninety");
    for task in ["1-1", "1-2"] {
        second.open(&path(task, &own)).await.expect(404);
    }
    let export = belfry.get("/organisations/default/export").await.ok().to_string();
    assert!(export.contains("bmluZXR5") && !export.contains("theirs.pdf"));

    belfry.delete("/recipients/1").await.ok();
    assert_eq!(belfry.database.count("files").await, 2);
    belfry.after("25h").await;
    assert_eq!(belfry.database.count("files").await, 1);
    belfry.after("800d").await;
    assert_eq!(
        belfry.database.count("(SELECT id FROM file_parts UNION ALL SELECT task_id FROM file_uses) rest").await,
        0
    );
}

async fn a_file_that_is_too_large_to_attach_is_linked(database: Database) {
    let (belfry, mail) = (Belfry::start(database).await, MailServer::start().await);
    belfry.provider("main", "smtp", with(mail.settings(), json!({"attachment_megabytes": 1})), json!({})).await;
    belfry.try_upload("film.mp4", &"x".repeat(domain::limits::FILE_BYTES + 1)).await.expect(413);
    let saved = belfry.upload("saved.eml", "Subject: Hello").await;
    let twice = certificate(json!([1, {"id": 1, "attachments": [saved]}]));
    assert_eq!(belfry.post("/events", twice).await.faults(), ["/recipients/1/id"]);
    belfry.accept(with(certificate(json!([mailbox(1)])), json!({"attachments": [saved]}))).await;
    belfry.drain().await;
    assert!(mail.received()[0].data.contains("application/octet-stream"));
    let link = Regex::new(r"/m/[\w-]+/files/\w+").unwrap();
    for size in [1_100_000, 10] {
        let file = belfry.upload("film.mp4", &"x".repeat(size)).await;
        belfry.accept(with(certificate(json!([mailbox(1)])), json!({"attachments": [file]}))).await;
        if size == 10 {
            mail.reply_once_at(Stage::Message, "552 5.3.4 Message size exceeds fixed maximum message size");
        }
        belfry.drain().await;
        let sent = mail.received().pop().unwrap();
        let link = link.find(&sent.text()).unwrap().as_str().to_owned();
        assert_eq!((belfry.browser().html(&link).await.len(), sent.attachments().len()), (size, 0));
    }
}

async fn a_picture_or_a_pdf_must_not_be_something_else(database: Database) {
    let belfry = Belfry::start(database).await;
    assert_eq!(belfry.try_upload("report.pdf", "MZ is how a program begins").await.faults(), ["/name"]);
    assert_eq!(belfry.try_upload("photo.png", "GIF89a").await.expect(201)["media_type"], "image/gif");
}
