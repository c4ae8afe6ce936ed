//! `kill -9`.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use domain::{Arrival, TaskId};
use engine::Location;
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::smtp::{Mail, MailServer, Stage};
use tokio::sync::watch;
use trials::{Api, Install, Node, email_of};

use crate::{exam_reminder, install, mail_attempts};

testkit::on_both_databases!(empty:
    a_send_that_is_killed_loses_nobody_and_owns_up_to_each_repeat,
    an_event_that_was_answered_survives_and_one_that_was_not_can_be_repeated,
);

const LEARNERS: usize = 5_000;
const CONNECTIONS: usize = 16;

async fn a_send_that_is_killed_loses_nobody_and_owns_up_to_each_repeat(database: Database) -> Result<()> {
    let install = install(&database)?.with("BELFRY_LEASE", "5s");
    let key = install.create_key("admin")?;
    let mut nodes = vec![install.serve().await?];
    let server = MailServer::start().await;
    let api = nodes[0].api(&key);
    api.send_mail_to(server.settings(), CONNECTIONS).await?;
    api.add_learners(LEARNERS).await?;
    let event = api.accept(&exam_reminder()).await?;

    // First wherever it happens to be, early enough that the audience is still being expanded.
    server.wait_for(1).await;
    nodes.remove(0).kill()?;
    nodes.push(install.serve().await?);
    if database.postgres_url().is_some() {
        nodes.push(install.serve().await?);
    }

    // Then at the worst moment: the mail server has taken mails, and has not said so.
    server.wait_for(LEARNERS / 2).await;
    server.stall_at(Stage::Message);
    server.wait_for_stalled(CONNECTIONS * nodes.len()).await;
    nodes.remove(0).kill()?;
    server.release();
    let api = survivor(&mut nodes, &install).await?.api(&key);
    server.wait_for(LEARNERS).await;
    api.succeeded(&event, LEARNERS).await?;

    let mut mails = HashMap::<String, Vec<Mail>>::new();
    server.received().into_iter().for_each(|mail| mails.entry(mail.to.clone()).or_default().push(mail));
    let mut repeated = 0;
    for task in api.list(&format!("/tasks?event={event}")).await? {
        let copies = mails.remove(&email_of(task["recipient"].as_str().unwrap())).unwrap_or_default();
        let attempts = mail_attempts(&task);
        let in_doubt = attempts.iter().filter(|outcome| **outcome == "unknown").count();
        assert!((1..=in_doubt + 1).contains(&copies.len()), "{} mails for {task}", copies.len());
        assert_eq!(attempts.last(), Some(&"sent"), "{task}");
        if copies.len() > 1 {
            repeated += 1;
            assert_eq!(copies.iter().map(Mail::message_id).collect::<HashSet<_>>().len(), 1);
        }
    }
    assert_eq!(mails.len(), 0, "mails without a task");
    assert!(repeated >= CONNECTIONS, "the kill left only {repeated} mails to repeat");
    assert_eq!(inbox_sizes(&install, &database).await?, HashMap::from([((1, 1), LEARNERS)]));
    Ok(())
}

/// Another node if there is one, and else a restart.
async fn survivor<'a>(nodes: &'a mut Vec<Node>, install: &Install) -> Result<&'a Node> {
    if nodes.is_empty() {
        nodes.push(install.serve().await?);
    }
    Ok(&nodes[0])
}

/// How many learners have each number of items and unread count. Over HTTP this would take 30,000 requests.
async fn inbox_sizes(install: &Install, database: &Database) -> Result<HashMap<(usize, u64), usize>> {
    let sqlite = Location::Sqlite(install.folder().join("belfry.db"));
    let store =
        store::Store::open(&database.postgres_url().map_or(sqlite, |url| Location::Postgres(url.into()))).await?;
    let db = &mut store.snapshot().await?;
    let mut sizes = HashMap::new();
    for learner in store::recipients::after(db, Default::default(), u32::MAX).await? {
        let items =
            store::inbox::page(db, learner, &Default::default(), None, (Arrival(i64::MAX), TaskId::default()), 2)
                .await?
                .len();
        *sizes.entry((items, store::inbox::state::of(db, learner).await?.unread)).or_default() += 1;
    }
    Ok(sizes)
}

async fn an_event_that_was_answered_survives_and_one_that_was_not_can_be_repeated(database: Database) -> Result<()> {
    let install = install(&database)?;
    let key = install.create_key("admin")?;
    let mut node = install.serve().await?;
    let (api, answered) = (node.api(&key), watch::Sender::new(0));
    let callers = (0..CONNECTIONS).map(|learner| post_until_cut_off(&api, learner, &answered));
    let (callers, killed) = tokio::join!(futures::future::join_all(callers), async {
        answered.subscribe().wait_for(|answered| *answered >= 200).await?;
        node.kill()
    });
    killed?;

    let node = install.serve().await?;
    let api = node.api(&key);
    for (learner, answers) in callers.into_iter().enumerate() {
        for event in &answers {
            api.succeeded(event, 1).await?;
        }
        api.succeeded(&api.accept(&notice(learner, answers.len())).await?, 1).await?;
        assert_eq!(api.inbox(learner).await?.len(), answers.len() + 1);
    }
    Ok(())
}

/// Answers the ids that it was given.
async fn post_until_cut_off(api: &Api, learner: usize, answered: &watch::Sender<usize>) -> Vec<String> {
    let mut ids = Vec::new();
    loop {
        match api.accept(&notice(learner, ids.len())).await {
            Ok(id) => ids.push(id),
            Err(error) if error.is::<reqwest::Error>() && *answered.borrow() > 0 => return ids,
            Err(error) => panic!("{error:#}"),
        }
        answered.send_modify(|answered| *answered += 1);
    }
}

fn notice(learner: usize, number: usize) -> Value {
    json!({"scenario": "system.announcement", "recipients": [learner], "idempotency_key": format!("{learner}-{number}"),
           "variables": {"title": "Room changed", "body": format!("Go to room {number}.")}})
}
