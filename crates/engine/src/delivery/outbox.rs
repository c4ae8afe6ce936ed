//! Queues webhook events in the transaction that causes them, and builds their bodies when they are sent.

use std::collections::{BTreeSet, HashMap};

use domain::wire::webhook::{WebhookBody, WebhookData, WebhookTopic};
use domain::{Channel, EventId, OrganisationId, PlatformId, TaskId, Time};
use store::events::EventRow;
use store::webhooks::messages::{self, MessageRow, WebhookEvent};
use store::{Reader, Transaction};

use crate::Result;
use crate::catalogue::Catalogue;

pub(crate) async fn queue_webhook_events(
    catalogue: &Catalogue,
    tx: &mut Transaction,
    webhook_events: impl Iterator<Item = (OrganisationId, WebhookEvent)> + Send,
    now: Time,
) -> Result<()> {
    let mut addressed = Vec::new();
    for (organisation, event) in webhook_events {
        let Some(topic) = topic_of(&event) else { continue };
        let all = catalogue.get(organisation).into_iter().flat_map(|organisation| organisation.webhooks());
        let hooks = all.filter(|one| one.row.enabled && one.settings.topics.contains(&topic));
        addressed.extend(hooks.map(|webhook| (webhook.row.id, event.clone())));
    }
    Ok(messages::add(tx, &addressed, now).await?)
}

fn topic_of(event: &WebhookEvent) -> Option<WebhookTopic> {
    match event {
        WebhookEvent::Ended(_, status, _) => WebhookTopic::of(*status),
        WebhookEvent::Answered(..) => Some(WebhookTopic::Answered),
        WebhookEvent::Read(_) => Some(WebhookTopic::Read),
        WebhookEvent::Unsubscribed(..) => Some(WebhookTopic::Unsubscribed),
    }
}

/// Returns one body for each message. The data added from the history never changes, so retries send the same body.
pub(crate) async fn bodies(db: &mut Reader, messages: &[MessageRow]) -> Result<Vec<WebhookBody>> {
    let mut bodies: Vec<WebhookBody> = messages.iter().map(bare_body).collect();
    let tasks: BTreeSet<TaskId> = bodies.iter().filter_map(|body| body.data.task).collect();
    let events: BTreeSet<EventId> = bodies.iter().filter_map(|body| body.data.event).collect();
    let events = store::events::find(db, &Vec::from_iter(events)).await?.into_iter();
    let events: HashMap<EventId, EventRow> = events.map(|event| (event.id, event)).collect();
    let recipients: HashMap<TaskId, (Option<PlatformId>, Option<PlatformId>)> =
        messages::recipients_of(db, &Vec::from_iter(tasks)).await?.into_iter().collect();
    for WebhookBody { data, .. } in &mut bodies {
        let Some(event) = data.event.and_then(|event| events.get(&event)) else { continue };
        if let Some((recipient, subject)) = data.task.map(|task| recipients[&task].clone()) {
            (data.subject, data.recipient) = (subject.or(recipient.clone()), recipient);
        }
        (data.scenario, data.biz_type) = (Some(event.scenario.clone()), event.biz_type.clone());
        data.biz_id = event.biz_id.clone();
        data.occasion = Some(event.occasion.clone()).filter(|occasion| !occasion.is_empty());
    }
    Ok(bodies)
}

fn bare_body(message: &MessageRow) -> WebhookBody {
    let of_delivery = |task: TaskId, channel| WebhookData {
        channel: Some(channel),
        delivery: Some(task.on(channel)),
        task: Some(task),
        event: Some(task.event()),
        ..WebhookData::default()
    };
    let data = match message.news.0.clone() {
        WebhookEvent::Ended(id, status, reason) => {
            WebhookData { status: Some(status), reason, ..of_delivery(id.task, id.channel) }
        }
        WebhookEvent::Answered(event, subject, by, choice) => WebhookData {
            event: Some(event),
            subject: Some(subject),
            recipient: Some(by),
            choice: Some(choice),
            ..WebhookData::default()
        },
        WebhookEvent::Read(task) => of_delivery(task, Channel::InApp),
        WebhookEvent::Unsubscribed(recipient, of) => WebhookData {
            recipient: Some(recipient),
            channel: Some(of.channel),
            category: Some(of.category),
            ..WebhookData::default()
        },
    };
    WebhookBody {
        r#type: topic_of(&message.news.0).unwrap_or_default().message_type(),
        timestamp: message.created_at,
        data,
    }
}
