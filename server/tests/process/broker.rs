//! Events from a real RabbitMQ.

use std::collections::BTreeSet;

use anyhow::Result;
use futures::future::try_join_all;
use lapin::options::{BasicGetOptions, ConfirmSelectOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Connection};
use serde_json::{Value, json};
use testkit::database::Database;
use testkit::rabbitmq::RabbitMq;
use trials::until;

use crate::install_on;

testkit::on_both_databases!(empty: killing_belfry_and_then_rabbitmq_loses_no_event_and_repeats_none);

const QUEUE: &str = "belfry.events";
const EVENTS: u64 = 5_000;

fn event(recipient: u64) -> Value {
    json!({"scenario": "system.announcement", "recipients": [recipient], "variables": {"title": "Exams", "body": "Room 4"}})
}

async fn connect(broker: &RabbitMq) -> Result<(Connection, Channel)> {
    let connection = Connection::connect(&broker.url(), Default::default()).await?;
    let channel = connection.create_channel().await?;
    channel.confirm_select(ConfirmSelectOptions::default()).await?;
    Ok((connection, channel))
}

/// Each is a body and perhaps a message id.
async fn publish(channel: &Channel, messages: impl IntoIterator<Item = (String, Option<String>)>) -> Result<()> {
    let mut confirmations = Vec::new();
    for (body, id) in messages {
        let properties = BasicProperties::default().with_delivery_mode(2);
        let properties = id.into_iter().fold(properties, |properties, id| properties.with_message_id(id.into()));
        confirmations.push(
            channel.basic_publish("".into(), QUEUE.into(), Default::default(), body.as_bytes(), properties).await?,
        );
    }
    assert!(try_join_all(confirmations).await?.iter().all(|confirmation| confirmation.is_ack()));
    Ok(())
}

async fn waiting(channel: &Channel, queue: &str) -> Result<u32> {
    let durable = QueueDeclareOptions { durable: true, ..Default::default() };
    Ok(channel.queue_declare(queue.into(), durable, Default::default()).await?.message_count())
}

async fn killing_belfry_and_then_rabbitmq_loses_no_event_and_repeats_none(database: Database) -> Result<()> {
    let mut broker = RabbitMq::start();
    let (install, (_connection, channel)) =
        (install_on(&database)?.with("BELFRY_AMQP_URL", &broker.url()), connect(&broker).await?);
    let key = install.create_key("admin")?;
    assert_eq!(waiting(&channel, QUEUE).await?, 0);
    // No business key hides a repeat. Half have the key in their body, and half as their id.
    let keyed = (1..=EVENTS).map(|number| {
        let (mut event, key) = (event(number), format!("notice-{number}"));
        event["idempotency_key"] = json!((number % 2 == 0).then_some(&key));
        (event.to_string(), (number % 2 == 1).then_some(key))
    });
    publish(&channel, keyed).await?;
    let past = async |tasks| {
        until("tasks", async || Ok(Some(database.count("tasks").await).filter(|&count| count >= tasks))).await
    };

    let mut node = install.serve().await?;
    past(EVENTS / 5).await?;
    node.kill()?;
    let (mut node, stored) = (install.serve().await?, database.count("tasks").await);
    past(stored + EVENTS / 10).await?;
    broker.kill();
    node.logged("cannot read events from RabbitMQ").await?;
    assert!(database.count("tasks").await < EVENTS);
    broker.come_up();
    past(EVENTS).await?;
    let (_connection, channel) = connect(&broker).await?;
    until("the queue to empty", async || Ok((waiting(&channel, QUEUE).await? == 0).then_some(()))).await?;

    let tasks = node.api(&key).list("/tasks?status=succeeded").await?;
    node.stop().await?;
    let recipients: BTreeSet<&str> = tasks.iter().filter_map(|task| task["recipient"].as_str()).collect();
    assert_eq!([recipients.len() as u64, database.count("tasks").await], [EVENTS; 2]);
    assert_eq!([waiting(&channel, QUEUE).await?, waiting(&channel, "belfry.events.dead").await?], [0, 0]);
    assert!(!node.log()?.contains("guest:"));

    let node = install.serve().await?;
    a_bad_message_is_set_aside_with_its_reason(&channel).await?;
    assert_eq!(past(EVENTS + 1).await?, EVENTS + 1);
    a_header_names_the_organisation(&channel, &node.api(&key)).await
}

async fn a_header_names_the_organisation(channel: &Channel, api: &trials::Api) -> Result<()> {
    let north = api.add_organisation("north").await?;
    for key in ["nowhere", "north"] {
        let mut headers = FieldTable::default();
        headers.insert("Belfry-Organisation".into(), AMQPValue::LongString(key.into()));
        let (properties, body) = (BasicProperties::default().with_headers(headers), event(1).to_string());
        channel.basic_publish("".into(), QUEUE.into(), Default::default(), body.as_bytes(), properties).await?;
    }
    until("north's task", async || Ok(north.list("/tasks?").await?.pop())).await?;
    until("a dead letter", async || Ok((waiting(channel, "belfry.events.dead").await? == 1).then_some(()))).await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invalid_event_survives_on_a_quorum_queue_while_it_cannot_be_copied() -> Result<()> {
    let (mut broker, database) = (RabbitMq::start(), Database::sqlite().await);
    let (_connection, channel) = connect(&broker).await?;
    let mut arguments = FieldTable::default();
    arguments.insert("x-queue-type".into(), AMQPValue::LongString("quorum".into()));
    // RabbitMQ 4 allows 20 by default.
    arguments.insert("x-delivery-limit".into(), AMQPValue::LongInt(1));
    channel.queue_declare(QUEUE.into(), QueueDeclareOptions { durable: true, ..Default::default() }, arguments).await?;
    publish(&channel, [("not JSON".to_owned(), Some("bad-1".to_owned())), (event(1).to_string(), None)]).await?;
    broker.control("add_user belfry secret");
    broker.control("set_permissions belfry '.*' '^$' '.*'");

    let install = install_on(&database)?.with("BELFRY_AMQP_URL", &broker.url().replace("guest:guest", "belfry:secret"));
    let mut node = install.serve().await?;
    let has_one = async |rows| until(rows, async || Ok((database.count(rows).await == 1).then_some(()))).await;
    has_one("alerts WHERE cause LIKE '%broker%'").await?;
    has_one("tasks").await?;
    node.stop().await?;
    crate::assert_refused(install.run(&["doctor"], ""), "faults found: 1");

    broker.control("set_permissions belfry '.*' '.*' '.*'");
    let _node = install.serve().await?;
    let take = async || Ok(channel.basic_get("belfry.events.dead".into(), BasicGetOptions { no_ack: true }).await?);
    let letter = until("a dead letter", take).await?.delivery;
    assert_eq!((&letter.data[..], letter.properties.message_id()), (&b"not JSON"[..], &Some("bad-1".into())));
    install.run(&["doctor"], "").map(drop)
}

/// One good message follows them.
async fn a_bad_message_is_set_aside_with_its_reason(channel: &Channel) -> Result<()> {
    let bad = [
        ("not JSON".to_owned(), None, "malformed_request"),
        (json!({"scenario": "exam.reminder", "recipients": [1]}).to_string(), None, "/variables/exam_name"),
        (json!({"scenario": "exam.reminder", "dry_run": true}).to_string(), None, "/dry_run"),
        (event(2).to_string(), Some("notice-1".to_owned()), "idempotency_key_reused"),
        (" ".repeat(3 << 20), None, "too_large"),
    ];
    for (body, id, reason) in bad {
        publish(channel, [(body.clone(), id)]).await?;
        let take =
            async || Ok(channel.basic_get("belfry.events.dead".into(), BasicGetOptions { no_ack: true }).await?);
        let letter = until("a dead letter", take).await?.delivery;
        let headers = letter.properties.headers().as_ref().unwrap().inner();
        let problem = headers["x-belfry-problem"].as_long_string().unwrap().to_string();
        assert!(letter.data == body.as_bytes() && problem.contains(reason), "{problem}");
    }
    publish(channel, [(event(1).to_string(), None)]).await
}
