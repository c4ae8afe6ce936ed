//! Several processes on one PostgreSQL.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::MailServer;
use trials::{clock_set_back, items, until};

use crate::{exam_reminder, install};

#[test]
fn nodes_start_together_and_what_is_done_on_one_holds_on_all() -> Result<()> {
    testkit::database::run(async {
        let database = Database::postgres().await;
        let install = install(&database)?.with("BELFRY_SELF_APPROVAL", "true");
        let start = async |role| install.serve_with(&["--role", role]).await;
        let (one, other, mut worker) = tokio::try_join!(start("web"), start("web"), start("worker"))?;
        let key = install.create_key("admin")?;
        let (one, other, mail) = (one.api(&key), other.api(&key), MailServer::start().await);
        assert_eq!(worker.api(&key).page(Method::GET, "/api/v1/tasks").send().await?.status(), 404);
        until("all to be listed", async || Ok((database.count("nodes").await == 3).then_some(()))).await?;

        one.add_learners(20).await?;
        let provider = json!({"kind": "smtp", "daily_quota": 12, "settings": mail.settings()});
        one.put("/providers/mail", &provider).await?;
        let learner = other.as_learner(1).await?;
        let mut stream = learner.page(Method::GET, "/api/v1/inbox/stream").bearer_auth(&learner.bearer).send().await?;
        let mut source = one.get("/templates/exam.reminder/versions/1").await?["source"].take();
        for locale in ["en", "zh-CN"] {
            source["content"][locale]["email"]["subject"] = json!("Reworded");
        }
        one.publish("exam.reminder", &source).await?;

        let _joined = start("worker").await?;
        other.accept(&exam_reminder()).await?;
        while !String::from_utf8_lossy(&stream.chunk().await?.unwrap()).contains(r#"{"count":1}"#) {}
        let held = async || {
            let held = one.get("/tasks?channel=email&reason=rate_limited").await?;
            Ok((items(&held["items"]).len() == 8 && mail.count() >= 12).then_some(()))
        };
        until("the quota to hold the rest", held).await?;
        assert_eq!(mail.received().iter().map(|mail| mail.subject()).collect::<Vec<_>>(), ["Reworded"; 12]);

        let capped = json!({"template": "certificate.issued", "channels": [{"channel": "in_app"}],
                            "cap": {"limit": 3, "per": "1h", "then": "reject"}});
        one.put("/scenarios/capped", &capped).await?;
        let event: Value =
            json!({"scenario": "capped", "recipients": [2], "variables": {"certificate_name": "First aid"}});
        let answers = futures::future::join_all([&one, &other].repeat(8).iter().map(|api| api.accept(&event))).await;
        assert_eq!(answers.iter().flatten().count(), 3, "{answers:?}");

        worker.stop().await?;
        until("one to leave the list", async || Ok((database.count("nodes").await == 3).then_some(()))).await
    })
}

#[test]
fn a_wrong_clock_is_reported_whether_ahead_or_behind() -> Result<()> {
    testkit::database::run(async {
        let database = Database::postgres().await;
        let install = install(&database)?;
        for (back, ahead_ms) in [(-3_600, "3500000 AND 3700000"), (3_600, "-3700000 AND -3500000")] {
            let mut node = install.serve_under(&[], &clock_set_back(back)?).await?;
            until("it to be listed", async || Ok((database.count("nodes").await == 1).then_some(()))).await?;
            assert_eq!(database.count(&format!("nodes WHERE clock_ahead_ms BETWEEN {ahead_ms}")).await, 1);
            node.logged("clock has moved").await?;
            node.stop().await?;
            until("it to leave the list", async || Ok((database.count("nodes").await == 0).then_some(()))).await?;
        }
        Ok(())
    })
}
