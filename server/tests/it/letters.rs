//! Letters: their drafts, their sheets, and those that repeat.

use domain::Role;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::MailServer;

use crate::browser::Browser;
use crate::harness::{Belfry, answer, column, mailbox, with};

testkit::on_both_databases!(
    a_draft_keeps_its_files_and_is_sent_once,
    a_sheet_gives_each_learner_their_own_cells_or_names_its_faults,
    a_repeat_goes_out_once_each_time_and_never_stale,
    a_forecast_counts_each_guardian_once_by_language,
    a_list_gives_its_total_on_every_page,
);

fn line(words: &str) -> Value {
    let node = |word: &str| match word.split_once(':') {
        Some(("field", name)) => json!({"type": "field", "attrs": {"name": name}}),
        Some(("cid", _)) => json!({"type": "image", "attrs": {"src": word}}),
        _ => json!({"type": "text", "text": word}),
    };
    json!({"content": Vec::from_iter(words.split('|').map(node))})
}

fn letter(body: &str, more: Value) -> Value {
    let words = json!({"locale": "en", "subject": line("Trip"), "body": line(body), "short": null});
    let letter = json!({"words": [words], "channels": ["email"], "from": "Office", "attachments": [], "sheet": null});
    json!({"groups": ["class"], "letter": with(letter, more)})
}

async fn school(database: Database) -> (Belfry, MailServer, Browser) {
    let belfry = Belfry::start(database).await;
    let mail = belfry.mail_server("main", json!({})).await;
    belfry.post("/recipients/bulk", json!({"recipients": Vec::from_iter((1..=3).map(mailbox))})).await.ok();
    belfry.change_members(Method::PUT, "class", 1..=2).await;
    let teacher = belfry.staff_of("default", "teacher", Role::Teacher).await;
    (belfry, mail, teacher)
}

async fn a_draft_keeps_its_files_and_is_sent_once(database: Database) {
    let (belfry, mail, teacher) = school(database).await;
    let upload = async |name| {
        answer(teacher.request(Method::POST, &format!("/console/files?name={name}")).body("bytes")).await.ok()
    };
    let (picture, form) = (format!("cid:{}", upload("a.png").await["id"].as_str().unwrap()), upload("form.pdf").await);
    let request = letter(&format!("<b>{{{{ 1 }}}}|{picture}"), json!({"attachments": [form]}));
    let save = async |tab, revision| {
        teacher
            .call("save-letter", json!({"draft": {"key": "a", "tab": tab, "revision": revision}, "request": request}))
            .await
    };
    assert_eq!([save("one", 0).await.ok(), save("one", 0).await.ok(), save("two", 2).await.ok()], [1, 2, 3]);
    save("one", 2).await.expect(409);
    belfry.staff("office", Role::Office).await.call("open-letter", json!({"draft": "a"})).await.expect(404);

    belfry.after("2d").await;
    teacher.call("mail-letter-to-me", json!({"request": request, "shown": [0, 0]})).await.ok();
    let send = json!({"request": request, "draft": "a"});
    let id = teacher.call("announce", send.clone()).await.ok();
    let download = |file: &str| format!("/console/files/{file}?announcement={}", id.as_str().unwrap());
    assert_eq!(teacher.open(&download(form["id"].as_str().unwrap())).await.ok(), "bytes");
    teacher.open(&download(upload("other.pdf").await["id"].as_str().unwrap())).await.expect(404);
    assert_eq!(teacher.call("announce", send).await.refusal(409), ["problem-draft-gone"]);
    belfry.drain().await;
    assert_eq!(mail.count(), 3);
    for sent in mail.received() {
        assert!(
            sent.header("From").unwrap().contains("Office")
                && sent.header("Reply-To").unwrap().contains("teacher@example.com")
        );
        assert!(
            sent.html().contains("&lt;b&gt;{{ 1 }}")
                && sent.html().contains(&picture)
                && sent.data.contains(&format!("<{}>", &picture[4..]))
        );
    }
    assert!(
        belfry.learner("1").await.inbox().await[0]["html"]
            .as_str()
            .unwrap()
            .starts_with("<p>&lt;b&gt;{{ 1 }}<img src=\"cid:")
    );
    belfry.after("401d").await;
    assert_eq!(belfry.database.count("files").await, 0);
}

async fn a_sheet_gives_each_learner_their_own_cells_or_names_its_faults(database: Database) {
    let (belfry, mail, teacher) = school(database).await;
    let marks = |rows: &[[&str; 2]]| {
        let sheet =
            json!({"name": "", "columns": ["Id", "Mark"], "id_column": 0, "rows": Vec::from_iter((2..).zip(rows))});
        json!({"request": with(letter("Mark |field:sheet.Mark", json!({"sheet": sheet})), json!({"groups": []})), "shown": [0, 1]})
    };
    let faulty = marks(&[["1", "A"], ["1", "B"], ["2", " "], ["3", "C"], ["9", "D"], ["2", "#N/A"]]);
    let refusal = teacher.call("announce", faulty).await.expect(422).to_string();
    let named = ["sheet-repeated-id", "sheet-empty-cell", "sheet-unknown-id", "sheet-failed-cell"]
        .map(|code| refusal.matches(code).count());
    assert_eq!(named, [1, 1, 2, 1]);
    assert_eq!(
        teacher.call("announce", json!({"request": letter("field:range(9)", json!({}))})).await.refusal(422),
        ["/letter/words/0/body fault-no-such-field"]
    );

    let good = marks(&[["1", "*A*"], ["2", "B"]]);
    assert_eq!(teacher.call("preview-letter", good.clone()).await.ok()["messages"][0]["body"], "Mark B");
    let id = teacher.call("announce", good).await.ok();
    belfry.drain().await;
    let mut sent =
        Vec::from_iter(mail.received().iter().map(|one| format!("{} {}", one.to, one.text().lines().next().unwrap())));
    sent.sort();
    assert_eq!(sent, ["learner1@example.com Mark *A*", "learner2@example.com Mark B"]);
    assert_eq!(teacher.call("announcement-words", json!({"id": id})).await.ok()[0]["body"], "Mark [Mark]");
    let copy = teacher.call("open-letter", json!({"copy": id})).await.ok();
    assert_eq!((&copy["request"]["letter"]["sheet"], &copy["request"]["recipients"]), (&Value::Null, &json!([])));
    assert_eq!(column(&teacher.call("search", json!({"text": "3"})).await.ok()["people"], "id"), [""; 0]);
}

async fn a_repeat_goes_out_once_each_time_and_never_stale(database: Database) {
    let (belfry, mail, teacher) = school(database).await;
    let daily = json!({"is_monthly": false, "weekdays": [1, 2, 3, 4, 5, 6], "at": "12:00", "from": "2027-01-11", "until": "2027-01-23", "skipped": ["2027-01-12"]});
    let id = teacher
        .call("announce", json!({"request": with(letter("Swim", json!({})), json!({"repeat": daily}))}))
        .await
        .ok();
    let mut changed = teacher.call("open-letter", json!({"copy": id, "day": "2027-01-13"})).await.ok();
    changed["request"]["letter"]["words"][0]["body"] = line("No swim");
    let replacement = teacher.call("announce", changed.clone()).await.ok();
    assert_eq!(teacher.call("announce", changed).await.refusal(409), ["problem-repeat-day-gone"]);

    let mut days = Vec::new();
    // The fifth wait ends three hours after Friday's time.
    for wait in ["1d", "1d", "1d", "1d", "27h", "21h"] {
        let (before, other) = (mail.count(), belfry.node_ahead("0s").await);
        belfry.clock.advance(wait);
        tokio::join!(belfry.drain(), async { other.drain().await.unwrap() });
        belfry.drain().await;
        days.push(
            Vec::from_iter(mail.received()[before..].iter().map(|one| one.text().lines().next().unwrap().to_owned()))
                .join(","),
        );
    }
    assert_eq!(days, ["Swim,Swim", "", "No swim,No swim", "Swim,Swim", "", "Swim,Swim"]);
    assert!(column(&belfry.get("/alerts").await.ok()["items"], "kind").contains(&"repeat_skipped".to_owned()));

    belfry.delete("/groups/class").await.expect(204);
    belfry.change_members(Method::PUT, "class", 3..=3).await;
    belfry.after("2d").await;
    assert_eq!(mail.count(), 8);

    belfry.change_members(Method::PUT, "class", 1..=1).await;
    let office = belfry.staff("office", Role::Office).await;
    office.call("act-on-announcement", json!({"id": id, "action": "Stop"})).await.ok();
    let stopped = office.call("announcement", json!({"id": id})).await.ok()["announcement"].take();
    assert_eq!(stopped["status"], "stopped");
    assert_eq!(stopped["request"]["repeat"]["changed"], json!({"2027-01-13": replacement}));
}

async fn a_forecast_counts_each_guardian_once_by_language(database: Database) {
    let ((belfry, _mail), shown) = (Belfry::with_families(database).await, [0, 0]);
    belfry.put("/recipients/father", json!({"locale": "zh-CN"})).await.ok();
    belfry.put("/recipients/aunt", json!({"name": "Mei"})).await.ok();
    for (text, found) in [("un", 0), ("aunt", 1), ("mei", 1)] {
        assert_eq!(column(&belfry.get(&format!("/recipients?search={text}")).await.ok()["items"], "id").len(), found);
    }
    let office = belfry.staff("office", Role::Office).await;
    // The first is one message for both twins, and the second is two.
    for body in ["Closed", "About |field:learner.name"] {
        let mut request = with(letter(body, json!({})), json!({"deliver_to": "guardians"}));
        let chinese = json!({"locale": "zh-CN", "subject": line("郊游"), "body": line(body), "short": null});
        request["letter"]["words"].as_array_mut().unwrap().push(chinese);
        let forecast =
            office.call("preview-letter", json!({"request": request, "shown": shown})).await.ok()["forecast"].take();
        assert_eq!(json!([forecast["people"], forecast["languages"]]), json!([3, {"en": 2, "zh-CN": 1}]));
        office.call("announce", json!({"request": request})).await.ok();
    }
    belfry.drain().await;
    let reached = office.call("announcement-recipients", json!({"id": "1"})).await.ok();
    let about = |one: &Value| column(&one["subjects"], "name").join(" ");
    assert_eq!(
        Vec::from_iter(reached["items"].as_array().unwrap().iter().map(about)),
        ["", "Cai", "Ann Bob", "Ann Bob"]
    );
    let words = office.call("announcement-words", json!({"id": "2"})).await.ok().to_string();
    assert!(words.contains("About [learner's name]") && words.contains("About [学员姓名]"), "{words}");
    let found = office.call("search", json!({"text": "郊"})).await.ok();
    assert_eq!(found["announcements"], json!([["2", "郊游"], ["1", "郊游"]]));
}

async fn a_list_gives_its_total_on_every_page(database: Database) {
    let belfry = Belfry::start(database).await;
    belfry.change_members(Method::PUT, "class", 1..=600).await;
    let admin = belfry.staff("admin", Role::Admin).await;
    let send = async || {
        let id = admin.call("announce", json!({"request": letter("Hello", json!({"channels": []}))})).await.ok();
        belfry.drain().await;
        id
    };
    let (id, exactly) = (send().await, json!({"Exactly": 600}));
    let first = admin.call("tasks", json!({"query": []})).await.ok();
    let second = admin.call("tasks", json!({"query": [["cursor", first["next"]]]})).await.ok();
    let reached = admin.call("announcement-recipients", json!({"id": id})).await.ok();
    let deadline = with(crate::harness::exam("2027-02-01T08:00:00Z"), json!({"groups": ["class"]}));
    belfry.put("/deadlines/exam/1", deadline).await.ok();
    let page = admin.call("deadline", json!({"key": ["exam", "1"], "query": []})).await.ok();
    assert!(page[0]["learners"]["next"].is_string());
    assert_eq!([&first["total"], &second["total"], &reached["total"], &page[1]], [&exactly; 4]);
    send().await;
    assert_eq!(admin.call("tasks", json!({"query": []})).await.ok()["total"], json!({"Above": 1_000}));
}
