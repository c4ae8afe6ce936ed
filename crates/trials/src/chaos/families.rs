//! The second organisation: its learners have guardians, who get a file and a question, also by push and WhatsApp.

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::json;

use super::vendors::Vendors;
use super::{School, VENDOR_TIMEOUT};
use crate::Api;

pub const LEARNERS: usize = 20;
pub const FILE: &[u8] = b"The form for the trip";

/// Each learner has one. Its id is also that of a learner of the other organisation.
pub fn guardian_of(learner: usize) -> usize {
    100 + learner
}

/// Returns the file's id.
pub async fn set_up(install: &Api, vendors: &Vendors) -> Result<String> {
    let api = install.add_organisation(School::North.key()).await?;
    for (name, kind, settings) in [
        ("north-mail", "smtp", vendors.north_mail.settings()),
        ("north-push", "fcm", vendors.push.settings()),
        ("north-gateway", "http", vendors.gateway.settings("whatsapp")),
    ] {
        api.put(&format!("/providers/{name}"), &json!({"kind": kind, "timeout": VENDOR_TIMEOUT, "settings": settings}))
            .await?;
    }
    api.add_learners(LEARNERS).await?;
    for learner in 1..=LEARNERS {
        let id = guardian_of(learner);
        let guardian =
            json!({"id": id, "email": format!("north{id}@example.com"), "phone": format!("+1415556{id:04}")});
        api.put(&format!("/recipients/{learner}/guardians"), &json!({"guardians": [guardian]})).await?;
        api.post(
            &format!("/recipients/{id}/addresses"),
            &json!({"channel": "push", "value": format!("fcm:device-{id}")}),
        )
        .await?;
    }
    let upload = api.request(Method::POST, "/files?name=form.txt").body(FILE).send().await?.error_for_status()?;
    Ok(upload.json::<serde_json::Value>().await?["id"].as_str().context("a file has an id")?.to_owned())
}
