//! Walks the routes of `access_rules.txt` as another organisation and as a teacher of another group.
//!
//! `default` names its things 1 and `north` 2, and their rows have those ids too. They and `south` each have things
//! named 3. `access_rules.rs` checks that the file lists every route.

use std::collections::{BTreeMap, BTreeSet};

use domain::view::access::Assignment;
use domain::{Role, Scope};
use regex::{Captures, Regex};
use reqwest::Method;
use serde_json::json;
use testkit::database::Database;
use testkit::webhook::WebhookReceiver;

use crate::access_rules::{Caller, Proof, Rule, rules};
use crate::browser::Browser;
use crate::harness::{Belfry, Client, certificate, exam, with};
use crate::vendors::notice_source;

testkit::on_both_databases!(nothing_of_another_organisation_or_group_is_read_changed_or_counted);

/// It is in everything that the walkers must not see.
const MARK: &str = "hushed";
/// These would end or replace the walker's session.
const LEFT_OUT: [&str; 3] = ["/sign-in", "/sign-out", "/change-password"];
/// These show the walker's own calls, or a new secret, so they differ from one walk to the next.
const GROWING: [&str; 5] = ["/calls", "/audit", "/metrics", "/embedding", "/begin-second-factor"];

struct School {
    key: &'static str,
    api: Client,
    admin: Browser,
    mark: &'static str,
}

async fn nothing_of_another_organisation_or_group_is_read_changed_or_counted(database: Database) {
    let (belfry, receiver) = (Belfry::start(database).await, WebhookReceiver::start().await);
    let mut schools = Vec::new();
    for (key, mark) in [("default", MARK), ("north", MARK), ("south", "open")] {
        belfry.put(&format!("/organisations/{key}"), json!({"name": key})).await.ok();
        let api = if key == "default" { belfry.clone() } else { belfry.key_of(key, Scope::Admin).await };
        let admin = belfry.staff_of(key, &format!("{mark}-{key}"), Role::Admin).await;
        schools.push(School { key, api, admin, mark });
    }
    let [default, north, south] = &schools[..] else { unreachable!() };
    // An announcement comes first, so that the announcement, its event and its task all have the school's number.
    for school in &schools {
        school.announce().await;
    }
    for (school, name) in [(default, "1"), (north, "2"), (default, "3"), (north, "3"), (south, "3")] {
        school.fill(name, &receiver).await;
    }
    let mut walkers = walkers(&belfry, south).await;
    belfry.drain().await;

    let before = [export(&belfry, "default").await, export(&belfry, "north").await];
    for id in ["3", "1", "2"] {
        walk(&belfry, &mut walkers, id).await;
    }
    for (before, key) in before.iter().zip(["default", "north"]) {
        let after = export(&belfry, key).await;
        assert!(*before == after, "{key} changed: {:?}", before.symmetric_difference(&after));
    }

    // What is counted would differ once the others have more, or nothing.
    let first = walk(&belfry, &mut walkers, "2").await;
    default.announce().await;
    default.fill("4", &receiver).await;
    belfry.delete("/organisations/north").await.ok();
    belfry.drain().await;
    let second = walk(&belfry, &mut walkers, "2").await;
    let differing = first.iter().filter(|(call, answer)| second[*call] != **answer);
    let differing = Vec::from_iter(differing.map(|(call, answer)| format!("{call}:\n  {answer}\n  {}", second[call])));
    assert!(first.len() > 500 && differing.is_empty(), "{}", differing.join("\n"));
}

impl School {
    async fn announce(&self) {
        let words = json!({"title": self.mark, "body": self.mark});
        self.api.put("/recipients/first", json!({"name": self.mark})).await.ok();
        let request =
            json!({"scenario": "system.announcement", "recipients": ["first"], "variables": words, "question": {}});
        self.admin.call("announce", json!({"request": request})).await.ok();
    }

    async fn fill(&self, name: &str, receiver: &WebhookReceiver) {
        let (Self { api, mark, .. }, url) = (self, format!("{}/{}", receiver.url(), self.mark));
        let email = format!("{name}@{mark}.example.com");
        let about = json!({"groups": [name], "variables": {"exam_name": mark}});
        for (path, body) in [
            ("/recipients/ID", json!({"name": mark, "email": email})),
            ("/recipients/ID/guardians", json!({"guardians": [{"id": "guardian", "name": mark}]})),
            ("/groups/ID", json!({"name": mark})),
            ("/groups/ID/members", json!({"recipients": [name]})),
            ("/deadlines/ID/ID", with(exam("2027-01-11T08:00:00Z"), about)),
            ("/providers/ID", json!({"kind": "capture", "settings": {"channel": "email"}})),
            ("/webhooks/ID", json!({"url": url})),
            ("/connectors/ID", json!({"kind": "oneroster", "settings": {"prefix": mark}})),
            ("/alert-targets/ID", json!({"kind": "email", "settings": {"to": [email]}})),
            ("/pauses/provider:ID", json!({})),
        ] {
            api.put(&path.replace("ID", name), body).await.ok();
        }
        let users = format!("sourcedId,role,givenName,familyName\n{name},teacher,{mark},{mark}\n");
        let (classes, teaching) = (
            format!("sourcedId,title\n{name},{mark}\n"),
            format!("classSourcedId,userSourcedId,role\n{name},{name},teacher\n"),
        );
        let zip = testkit::source::oneroster::export(
            "bulk",
            &[("users", &users), ("classes", &classes), ("enrollments", &teaching)],
        );
        crate::harness::answer(api.request(Method::POST, &format!("/connectors/{name}/upload")).body(zip)).await.ok();
        let award = json!({"biz_type": name, "biz_id": name, "variables": {"certificate_name": mark}});
        api.accept(with(certificate(json!([name])), award.clone())).await;
        api.accept(with(
            with(certificate(json!([name])), award),
            json!({"biz_type": mark, "send_at": "2028-01-01T00:00:00Z"}),
        ))
        .await;
        api.post("/events", json!({"scenario": mark, "recipients": [name], "biz_type": name, "biz_id": name}))
            .await
            .expect(422);
        api.post("/bounces", json!({"email": format!("gone{email}")})).await.ok();
        api.post(&format!("/templates/{name}/versions"), with(notice_source("SMS_1"), json!({"name": mark})))
            .await
            .ok();
        if self.key != "default" {
            let scenario = json!({"name": mark, "template": "certificate.issued", "channels": [{"channel": "in_app"}]});
            api.scenario(name, scenario).await;
            api.put("/brand", json!({"name": mark})).await.ok();
        }
    }
}

async fn walkers(belfry: &Belfry, south: &School) -> Vec<Caller> {
    for api in [&south.api, belfry] {
        api.change_members(Method::PUT, "class", [50]).await;
    }
    let walker = |name: &str, browser, proof| Caller { name: name.to_owned(), browser, proof };
    let teacher =
        Assignment { roles: vec![Role::Teacher], groups: vec!["class".parse().unwrap()], whole_install: None };
    let mut walkers = vec![walker("teacher", belfry.add_staff("default", "colleague", teacher).await, Proof::Staff)];
    let token = south.api.learner("first").await.bearer;
    walkers.push(walker("learner", belfry.browser(), Proof::InboxLink(format!("/inbox?token={token}"))));
    walkers[1].start_session().await;
    walkers.push(walker("token", belfry.browser(), Proof::Bearer(token)));
    for &role in Role::ALL {
        walkers.push(walker(role.as_str(), belfry.staff_of("south", role.as_str(), role).await, Proof::Staff));
    }
    for &scope in Scope::ALL {
        let key = belfry.key_of("south", scope).await.bearer;
        walkers.push(walker(&format!("key:{scope}"), belfry.browser(), Proof::Bearer(key)));
    }
    walkers
}

async fn export(belfry: &Belfry, key: &str) -> BTreeSet<String> {
    let text = belfry.get(&format!("/organisations/{key}/export")).await.ok();
    let lines = text.as_str().unwrap().lines().filter(|line| !line.contains("organisation_exported"));
    lines.map(String::from).collect()
}

/// Puts `id` where the rules name something that does not exist. Answers what each walker was told.
async fn walk(belfry: &Belfry, walkers: &mut [Caller], id: &str) -> BTreeMap<String, String> {
    let parameter = Regex::new(r"\{\*?(\w+)(?:=(.*?))?\}").unwrap();
    let missing = Regex::new(r#"\b(999|none)\b|\b1(-1\b)"#).unwrap();
    // Tokens, and the numbers that the walk itself raises.
    let varying =
        Regex::new(r#"field-server-[\w-]+|[\w+/=%-]{22,}|(data-version="|\nid: )\d+|\d+ events without"#).unwrap();
    let organisation = ["default", "north", "south"][id.parse::<usize>().unwrap() - 1];
    let mut told = BTreeMap::new();
    let is_walked =
        |rule: &&Rule| !rule.path.starts_with("/assets") && !LEFT_OUT.iter().any(|end| rule.path.ends_with(end));
    for rule in rules().iter().filter(is_walked) {
        let value = |found: &Captures<'_>| match &found[1] {
            "key" if rule.path.contains("organisations") => organisation.to_owned(),
            "version" => "1".to_owned(),
            _ => found.get(2).map_or("999", |value| value.as_str()).to_owned(),
        };
        let named = |text: &str| missing.replace_all(text, format!("{id}${{2}}")).into_owned();
        let (path, body) = (named(&parameter.replace_all(rule.path, value)), named(rule.body));
        let query = match path.rsplit('/').next().unwrap() {
            "explain" => format!("?recipient={id}&biz_type={id}&biz_id={id}"),
            "answers.csv" => format!("?event={id}"),
            "recipient.json" => format!("?id={id}"),
            "organisation.jsonl" => format!("?key={organisation}"),
            _ => String::new(),
        };
        for (number, walker) in walkers.iter().enumerate() {
            // Row 3 is `south`'s own administrator, and its own key.
            let ends_own = id == "3" && ["staff", "sessions-of", "revoke-key"].iter().any(|part| path.contains(part));
            let is_admitted = walker.is_among(&rule.admits);
            if ends_own || !(is_admitted || id == "1") {
                continue;
            }
            let request = || walker.request(rule, &format!("{path}{query}"), &body);
            let naming =
                (id != "3" && number > 0 && is_admitted).then(|| request().header("Belfry-Organisation", organisation));
            for (named, request) in [Some(request()), naming].into_iter().flatten().enumerate() {
                let mut response = request.send().await.unwrap();
                let status = response.status();
                let text = match path.ends_with("/stream") {
                    true => String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap_or_default()).into_owned(),
                    false => response.text().await.unwrap(),
                };
                let call = format!("{} {number}, named {named}: {}", walker.name, rule.line);
                let shows_mark = text.contains(MARK);
                assert!(!status.is_server_error() && !shows_mark, "{call} with {id}: {status} {text}");
                if !GROWING.iter().any(|end| rule.path.ends_with(end)) {
                    told.insert(call, format!("{status} {}", varying.replace_all(&text, "")));
                }
            }
        }
        // It has ended the learner's session.
        if rule.path.ends_with("/remove-signing-secret") {
            walkers[1].start_session().await;
        }
    }
    belfry.drain().await;
    told
}
