//! Entering the inbox with a code.

use domain::Role;
use regex::Regex;
use serde_json::json;
use testkit::database::Database;
use testkit::smtp::MailServer;

use crate::browser::Browser;
use crate::families::closure;
use crate::harness::{Answer, Belfry, eventually};

testkit::on_both_databases!(
    a_code_opens_the_inboxes_of_its_address_and_no_other,
    it_tells_nobody_who_is_known_and_limits_guesses_and_codes,
    a_code_works_only_in_its_organisation_and_while_sign_in_is_on,
    a_learner_signs_out_here_or_everywhere,
);

const PAGE: &str = "/inbox/sign-in";

/// Returns the challenge.
async fn ask(browser: &Browser, page: &str, address: &str) -> String {
    browser.submit(page, &format!("address={address}")).await.redirect().split_once("challenge=").unwrap().1.to_owned()
}

/// Waits for the mail that makes this many.
async fn code(belfry: &Belfry, mail: &MailServer, mails: usize) -> String {
    eventually(async || {
        belfry.drain().await;
        mail.count() >= mails
    })
    .await;
    Regex::new(r"\b\d{6}\b").unwrap().find(&mail.received()[mails - 1].text()).unwrap().as_str().to_owned()
}

async fn enter(browser: &mut Browser, page: &str, challenge: &str, code: &str) -> Answer {
    let answer = browser.submit(page, &format!("challenge={challenge}&code={code}")).await;
    let mut cookies = answer
        .headers
        .get_all("set-cookie")
        .iter()
        .filter_map(|cookie| cookie.to_str().unwrap().strip_prefix("belfry_inbox="));
    cookies.next().into_iter().for_each(|rest| browser.session = rest.split(';').next().unwrap().to_owned());
    answer
}

async fn a_code_opens_the_inboxes_of_its_address_and_no_other(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    belfry.accept(closure()).await;
    belfry.drain().await;
    belfry.put("/recipients/1", json!({"email": "mum@example.com"})).await.ok();
    let mut phone = belfry.browser();
    assert!(phone.open("/inbox").await.expect(401).to_string().contains(PAGE));

    // Each step is pressed twice.
    ask(&phone, PAGE, "mum@example.com").await;
    let (challenge, code) = (ask(&phone, PAGE, "+mum@Example.com+").await, code(&belfry, &mail, 4).await);
    let brief = enter(&mut belfry.browser(), PAGE, &challenge, &code).await;
    assert!(!brief.headers["set-cookie"].to_str().unwrap().contains("Max-Age"));
    assert_eq!(enter(&mut phone, PAGE, &challenge, &format!("{code}&remember=on")).await.redirect(), "/inbox");
    belfry.after("1m").await;
    enter(&mut belfry.browser(), PAGE, &challenge, &code).await.expect(422);
    assert_eq!(mail.count(), 4);

    belfry.after("20d").await;
    let page = phone.html("/inbox").await;
    assert!(page.contains("About Ann and Bob") && page.contains("Open the inbox of Ann"), "{page}");
    phone.submit("/inbox/switch?to=2", "").await.expect(401);
    let switched = phone.submit("/inbox/switch?to=1", "").await;
    phone.keep_session(&switched.headers);
    assert!(phone.html("/inbox").await.contains("Open the inbox of MUM"));
    belfry.put("/recipients/1", json!({"email": "ann@example.com"})).await.ok();
    phone.open("/inbox").await.expect(401);
}

async fn it_tells_nobody_who_is_known_and_limits_guesses_and_codes(database: Database) {
    let (belfry, mail) = Belfry::with_families(database).await;
    let (mut phone, token) = (belfry.browser(), Regex::new(r"[\w-]{40,}").unwrap());
    let mut told = Vec::new();
    for address in ["mum@example.com", "stranger@example.com"] {
        let (challenge, mut answers) = (ask(&phone, PAGE, address).await, Vec::new());
        for _ in 0..6 {
            answers.push(enter(&mut phone, PAGE, &challenge, "wrong").await);
        }
        if address.starts_with("mum") {
            let right = code(&belfry, &mail, 1).await;
            assert!(
                enter(&mut phone, PAGE, &challenge, &right).await.expect(422).to_string().contains("tried too often")
            );
        }
        for _ in 0..5 {
            belfry.after("61s").await;
            answers.push(phone.submit(PAGE, &format!("address={address}")).await);
            if address.starts_with("mum") && answers.last().unwrap().status == 303 {
                code(&belfry, &mail, answers.len() - 5).await;
            }
        }
        let shown =
            |answer: &Answer| (answer.status, token.replace_all(&answer.body.to_string(), "").replace(address, ""));
        told.push(Vec::from_iter(answers.iter().map(shown)));
    }
    assert_eq!(told[0], told[1]);
    assert_eq!(
        Vec::from_iter(told[0].iter().map(|(status, _)| *status)),
        [422, 422, 422, 422, 422, 422, 303, 303, 303, 303, 429]
    );
    assert!(mail.count() == 5 && mail.received().iter().all(|mail| mail.to == "mum@example.com"));

    belfry.after("1h").await;
    for number in 0..60 {
        ask(&phone, PAGE, &format!("%2B4474001234{number:02}")).await;
    }
    phone.submit(PAGE, "address=father@example.com").await.expect(429);
}

async fn a_code_works_only_in_its_organisation_and_while_sign_in_is_on(database: Database) {
    let (belfry, _mail) = Belfry::with_families(database).await;
    let (north, mail) =
        (belfry.organisation("north", "North").await, belfry.mail_server("lent", json!({"shared": true})).await);
    north.put("/recipients/9", json!({"name": "Northerner", "email": "mum@example.com"})).await.ok();
    let (mut phone, page) = (belfry.browser(), &format!("{PAGE}?organisation=north"));
    let (challenge, code) = (ask(&phone, page, "mum@example.com").await, code(&belfry, &mail, 1).await);
    enter(&mut phone, PAGE, &challenge, &code).await.expect(422);
    enter(&mut phone, page, &challenge, &code).await.redirect();
    let inbox = phone.html("/inbox").await;
    assert!(inbox.contains("Northerner") && !inbox.contains("MUM"), "{inbox}");

    belfry.staff_of("north", "head", Role::Admin).await.call("set-inbox-sign-in", json!({"on": false})).await.ok();
    phone.open("/inbox").await.expect(401);
    phone.submit(page, "address=mum@example.com").await.expect(401);
    phone.html(PAGE).await;
}

async fn a_learner_signs_out_here_or_everywhere(database: Database) {
    let (belfry, mut browsers) = (Belfry::start(database).await, Vec::new());
    for learner in ["1", "1", "1", "2"] {
        let (mut browser, token) = (belfry.browser(), belfry.learner(learner).await.bearer);
        let entered = browser.open(&format!("/inbox?token={token}")).await;
        browser.keep_session(&entered.headers);
        browsers.push(browser);
    }
    browsers[0].submit("/inbox/sign-out", "").await.redirect();
    browsers[2].html("/inbox").await;
    browsers[1].submit("/inbox/sign-out?everywhere=true", "").await.redirect();
    browsers[2].open("/inbox").await.expect(401);
    browsers[3].html("/inbox").await;
}
