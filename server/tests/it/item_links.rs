//! The short link in a mail or an SMS.

use domain::Role;
use regex::Regex;
use serde_json::json;
use testkit::database::Database;

use crate::families::{consent, item_link};
use crate::harness::{Belfry, certificate, with};

testkit::on_both_databases!(
    a_scanner_that_opens_every_link_answers_reads_and_unsubscribes_nothing,
    a_forwarded_link_opens_only_its_item,
    a_link_ends_with_the_guardians_link_or_address,
    a_template_may_place_the_link_and_a_press_marks_it_read,
);

async fn a_scanner_that_opens_every_link_answers_reads_and_unsubscribes_nothing(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let event = belfry.accept(consent(json!({}))).await;
    belfry.accept(with(certificate(json!([1])), json!({"deliver_to": "guardians", "question": {}}))).await;
    belfry.drain().await;
    let export = async || belfry.get("/recipients/mum/export").await.ok();
    let (before, scanner) = (export().await, belfry.browser());
    let links = Regex::new(&format!(r#"(?:{}|href="|action=")(/[\w/?=&.-]+)"#, regex::escape(&belfry.origin))).unwrap();
    let mut texts = Vec::from_iter(
        mail.received()
            .iter()
            .flat_map(|mail| [mail.html(), mail.text(), mail.header("List-Unsubscribe").unwrap_or_default()]),
    );
    let mut opened = std::collections::BTreeSet::new();
    while let Some(text) = texts.pop() {
        for path in
            links.captures_iter(&text).map(|found| found[1].to_owned()).filter(|path| opened.insert(path.clone()))
        {
            scanner.request(reqwest::Method::HEAD, &path).send().await.unwrap();
            scanner.open(&format!("{path}?choice=yes")).await;
            texts.extend(scanner.open(&path).await.body.as_str().map(str::to_owned));
        }
    }
    let count = |start| opened.iter().filter(|path| path.starts_with(start)).count();
    assert_eq!([count("/m/"), count("/unsubscribe/")], [7, 2], "{opened:?}");
    assert_eq!(export().await, before);
    assert_eq!(
        (belfry.answers(&event).await["items"].take(), belfry.learner("mum").await.unread().await),
        (json!([]), 3)
    );
}

async fn a_forwarded_link_opens_only_its_item(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let event = belfry.accept(consent(json!({}))).await;
    belfry.drain().await;
    let (link, stranger) = (item_link(&mail, "mum", "Ann"), belfry.browser());
    let answered = stranger.submit(&link, "choice=yes&comment=%3C%2Ftextarea%3E%3Cb%3E").await;
    assert!(!answered.headers.contains_key("set-cookie"));
    // An older tab has an empty comment.
    stranger.submit(&link, "choice=yes&comment=").await.redirect();
    let page = stranger.html(&answered.redirect()).await;
    assert!(page.contains("Your answer: Yes") && page.contains("&lt;/textarea>&lt;b>"), "{page}");
    assert!(["Bob", "mum@", "FATHER", "token"].iter().all(|other| !page.contains(other)), "{page}");
    assert_eq!(belfry.answers(&event).await["counts"], json!({"yes": 1, "no": 0, "conflict": 0, "none": 3}));

    let token = &link["/m/".len()..];
    belfry.bearing(token).get("/inbox").await.expect(401);
    assert_eq!(stranger.open(&format!("/inbox?token={token}")).await.redirect(), "/inbox/expired");
    // Its first twelve characters name the message, and the rest sign it.
    let other = item_link(&mail, "mum", "Bob");
    stranger.open(&format!("{}{}", &other[..15], &link[15..])).await.expect(404);
}

async fn a_link_ends_with_the_guardians_link_or_address(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    belfry.put("/recipients/1", json!({"email": "father@example.com"})).await.ok();
    belfry.accept(consent(json!({}))).await;
    belfry.drain().await;
    let (office, stranger) = (belfry.staff("office", Role::Office).await, belfry.browser());
    stranger.submit(&item_link(&mail, "father", "Ann"), "choice=yes").await.redirect();
    assert_eq!(belfry.answers("1").await["items"][0]["shared_address"], true);

    office.call("remove-guardian", json!({"id": "1", "guardian": "father"})).await.ok();
    stranger.open(&item_link(&mail, "father", "Ann")).await.expect(404);
    stranger.submit(&item_link(&mail, "father", "Ann"), "choice=no").await.expect(404);
    stranger.html(&item_link(&mail, "father", "Bob")).await;
    assert_eq!(belfry.learner("father").await.titles("").await, ["Zoo: consent for Bob"]);
    assert_eq!(office.call("recipient", json!({"id": "1"})).await.ok()[2]["removed"][0]["shares"], json!(["email"]));
    assert_eq!(crate::harness::column(&belfry.set_guardians(1, &["mum", "father"]).await, "id"), ["mum"]);

    belfry.put("/recipients/aunt", json!({"email": "new@example.com"})).await.ok();
    stranger.open(&item_link(&mail, "aunt", "Cai")).await.expect(404);
}

async fn a_template_may_place_the_link_and_a_press_marks_it_read(database: Database) {
    let (belfry, sms) = (Belfry::start(database).await, testkit::twilio::TwilioServer::start().await);
    belfry.provider("twilio", "twilio", sms.settings(), json!({})).await;
    let words =
        json!({"en": {"in_app": {"title": "Report", "body": "It is long."}, "sms": {"text": "Read {{ item.url }}"}}});
    belfry
        .publish("report", json!({"name": "Report", "category": "system", "default_locale": "en", "content": words}))
        .await;
    belfry
        .scenario("report", json!({"template": "report", "channels": [{"channel": "in_app"}, {"channel": "sms"}]}))
        .await;
    belfry.accept(json!({"scenario": "report", "recipients": [{"id": 1, "phone": "+447400123456"}]})).await;
    belfry.drain().await;
    let text = sms.received()[0].fields["Body"].as_str().unwrap().to_owned();
    let (link, phone) = (text.strip_prefix(&format!("Read {}", belfry.origin)).unwrap(), belfry.browser());
    assert!(link.len() == 27 && phone.html(link).await.contains("It is long."));
    assert_eq!(belfry.learner("1").await.unread().await, 1);
    assert!(phone.html(&phone.submit(link, "").await.redirect()).await.contains("Marked as read."));
    assert_eq!(belfry.learner("1").await.unread().await, 0);
}
