use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::smtp::MailServer;
use trials::Api;

use super::report::Figure;

const MAILS: usize = 10_000;
const CONNECTIONS: usize = 32;

/// A mail that greets each learner by name, timed from the post until the last outcome is committed.
pub async fn to_a_sink(api: &Api) -> Result<Vec<Figure>> {
    let sink = MailServer::start_counting().await;
    api.send_mail_to(sink.settings(), CONNECTIONS).await?;
    api.add_learners(MAILS).await?;
    let variables = json!({"certificate_name": "Laboratory Safety", "url": "https://learn.example.com/certificates"});
    let event = json!({"scenario": "certificate.issued", "biz_type": "course", "biz_id": 58, "everyone": true,
                       "channels": ["email"], "variables": variables});

    let began = Instant::now();
    let event = api.accept(&event).await?;
    // Asking the server all along would slow it.
    sink.wait_for(MAILS).await;
    api.succeeded(&event, MAILS).await?;
    let took = began.elapsed();

    ensure!(sink.count() == MAILS, "{MAILS} mails were sent, and the sink took {}", sink.count());
    Ok(vec![Figure::rate("mails a second", MAILS, took)])
}
