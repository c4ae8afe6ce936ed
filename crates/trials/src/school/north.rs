//! A second organisation, with guardians, a question, a file, devices, a connector and letters.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};
use testkit::source::oneroster;

use super::{LATER, Readings};
use crate::{Api, Install, Staff, items};

const KEY: &str = "north";
const GUARDIAN: &str = "mum";

/// `key` is an `admin` key of the install. No node is left running.
pub async fn fill(install: &Install, key: &str) -> Result<()> {
    let mut node = install.serve().await?;
    let api = &node.api(key).add_organisation(KEY).await?;
    api.add_learners(2).await?;
    let guardians = json!({"guardians": [{"id": GUARDIAN, "name": "Mei", "email": "mei@example.com"}]});
    let deadline = json!({"scenario": "exam.reminder", "at": LATER, "remind_before": ["24h"], "remind_after": ["24h"],
                          "groups": ["class"], "calendar": true, "variables": {"exam_name": "Art"}});
    for (path, body) in [
        ("/providers/mail", json!({"kind": "capture", "settings": {"channel": "email"}})),
        ("/recipients/1/guardians", guardians),
        ("/groups/class/members", json!({"recipients": [1, 2]})),
        ("/deadlines/exam/1", deadline),
        ("/deadlines/exam/1/recipients/2", json!({"own_at": "2099-01-16T09:00:00Z"})),
        ("/connectors/records", json!({"kind": "oneroster", "settings": {"prefix": "sis-"}})),
    ] {
        api.put(path, &body).await?;
    }
    for (channel, value) in [("email", "mei@work.example"), ("push", "fcm:a-device")] {
        api.post(&format!("/recipients/{GUARDIAN}/addresses"), &json!({"channel": channel, "value": value})).await?;
    }
    let users = "sourcedId,role,givenName,familyName\n1,student,Amy,Stone\n";
    upload(api, "/connectors/records/upload", oneroster::export("bulk", &[("users", users)])).await?;

    let form = upload(api, "/files?name=form.txt", "The form".into()).await?;
    let consent = json!({"scenario": "school.consent", "groups": ["class"], "attachments": [form["id"]],
                         "variables": {"activity": "Trip", "details": "On Friday."}, "question": {"choices": ["yes", "no"]}});
    api.done(&api.accept(&consent).await?).await?;
    let guardian = api.as_learner(GUARDIAN).await?;
    let item = guardian.list("/inbox?").await?.remove(0);
    guardian
        .post(&format!("/inbox/{}/answer", text(&item["id"])?), &json!({"choice": "yes", "comment": "同意"}))
        .await?;
    guardian.post("/inbox/calendar", &json!({})).await?;

    write_letters(&Staff::new(install, &node, KEY, "office").await?).await?;
    crate::until("the letter", async || Ok((guardian.list("/inbox?").await?.len() == 2).then_some(()))).await?;
    node.stop().await
}

/// One is sent, one repeats, and one stays a draft.
async fn write_letters(office: &Staff) -> Result<()> {
    let line = |words: &str| json!({"content": [{"type": "text", "text": words}]});
    let words = json!({"locale": "en", "subject": line("Swimming"), "body": line("Bring a towel."), "short": null});
    let letter = json!({"words": [words], "channels": [], "from": "Office", "attachments": [], "sheet": null});
    let mut request = json!({"groups": ["class"], "deliver_to": "guardians", "letter": letter});
    office.call("announce", json!({"request": request})).await?;
    office.call("save-letter", json!({"draft": {"key": "a", "tab": "a", "revision": 0}, "request": request})).await?;
    let in_days = |days: u64| (jiff::Timestamp::now() + Duration::from_hours(24 * days)).to_string()[..10].to_owned();
    request["repeat"] = json!({"is_monthly": false, "weekdays": [1], "at": "12:00", "from": in_days(7), "until": in_days(70), "skipped": []});
    office.call("announce", json!({"request": request})).await.map(drop)
}

/// Reads through a `web` node, which sends nothing and so changes no data.
pub async fn read(install: &Install, key: &str) -> Result<Readings> {
    let mut node = install.serve_with(&["--role", "web"]).await?;
    let (api, mut readings) = (node.api(key).in_organisation(KEY), Readings::new());
    let guardian = api.as_learner(GUARDIAN).await?;
    let inbox = guardian.list("/inbox?").await?;
    let asked = inbox.iter().find(|item| !items(&item["attachments"]).is_empty()).context("an item has the form")?;
    let (item, file) = (text(&asked["id"])?, text(&asked["attachments"][0]["id"])?);
    let event = item.split('-').next().unwrap_or_default();
    let paths = format!(
        "/tasks /recipients /groups /deadlines/exam/1 /deadlines/exam/1/recipients/2 /recipients/1/guardians \
         /recipients/{GUARDIAN}/addresses /events/{event}/answers /connectors/records/syncs /organisations/{KEY}"
    );
    for path in paths.split_whitespace() {
        readings.insert(path.to_owned(), api.get(path).await?);
    }
    let form =
        guardian.request(Method::GET, &format!("/inbox/{item}/files/{file}")).send().await?.error_for_status()?;
    readings.insert("file".to_owned(), form.text().await?.into());
    readings.insert("calendar".to_owned(), guardian.get("/inbox/calendar").await?);
    readings.insert("inbox".to_owned(), inbox.into());
    node.stop().await?;
    super::without_origin(&readings, &api)
}

async fn upload(api: &Api, path: &str, bytes: Vec<u8>) -> Result<Value> {
    Ok(api.request(Method::POST, path).body(bytes).send().await?.error_for_status()?.json().await?)
}

fn text(id: &Value) -> Result<&str> {
    id.as_str().context("an id is text")
}
