//! Builds the API's view of tasks from their rows, with addresses masked and errors translated.

use std::collections::{BTreeSet, HashMap};

use domain::history::{DeliveryStatus, TaskStatus};
use domain::provider::Outcome;
use domain::wire::history::{Attempt, Delivery, Task};
use domain::{Channel, DeliveryId, EventId, Language, Phrase, TaskId, Time, mask};
use store::Reader;

use super::{Envelope, files, unique_key};
use crate::catalogue::Catalogue;
use crate::{Purpose, Result, Vault};

/// Returns the tasks in the order of `ids`, skipping those that do not exist or are another organisation's.
#[crate::boxed]
pub(crate) async fn assemble_tasks(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    ids: &[TaskId],
    language: Language,
) -> Result<Vec<Task>> {
    let rows: HashMap<TaskId, _> = store::tasks::find(db, ids).await?.into_iter().map(|row| (row.id, row)).collect();
    let events: BTreeSet<EventId> = ids.iter().map(|id| id.event()).collect();
    let events = store::events::find(db, &Vec::from_iter(events)).await?;
    let events: HashMap<EventId, _> = events.into_iter().map(|event| (event.id, event)).collect();
    let recipients: Vec<_> = rows.values().flat_map(|row| [row.recipient, row.subject]).flatten().collect();
    let recipients = store::recipients::labels(db, &recipients).await?;
    let mut restored = HashMap::new();
    let own = Vec::from_iter(ids.iter().copied().filter(|id| events.contains_key(&id.event())));
    let mut deliveries = assemble_deliveries(vault, db, &own, language, &mut restored).await?;

    let mut files = files::of_tasks(vault, db, rows.values(), events.values()).await?;
    let mut tasks = Vec::new();
    for (row, event) in ids.iter().filter_map(|id| rows.get(id).zip(events.get(&id.event()))) {
        let recipient = row.recipient.and_then(|id| recipients.get(&id));
        let subject = row.learner().and_then(|id| recipients.get(&id));
        let scenario = catalogue.pinned().scenario(db, event).await?;
        let deliveries: Vec<Delivery> =
            scenario.used_channels().filter_map(|channel| deliveries.remove(&row.id.on(channel))).collect();
        let sending = deliveries.iter().any(|delivery| delivery.status == DeliveryStatus::Sending);
        tasks.push(Task {
            id: row.id,
            event: event.id,
            recipient: recipient.map(|(id, _)| id.clone()),
            recipient_name: recipient.and_then(|(_, name)| name.clone()),
            subject: subject.map(|(id, _)| id.clone()),
            subject_name: subject.and_then(|(_, name)| name.clone()),
            combined_into: row.combined_into,
            scenario: event.scenario.clone(),
            status: if sending { TaskStatus::Sending } else { row.status },
            biz_type: event.biz_type.clone(),
            biz_id: event.biz_id.clone(),
            occasion: Some(event.occasion.clone()).filter(|occasion| !occasion.is_empty()),
            idempotency_key: recipient
                .filter(|_| !scenario.latest_only && row.subject.is_none())
                .and_then(|(id, _)| unique_key::shown(event, id)),
            template: event.template.clone(),
            template_version: match row.status {
                TaskStatus::Pending => event.current_version(),
                _ => restored.get(&row.id).copied().unwrap_or(event.template_version),
            },
            created_at: event.created_at,
            send_at: event.send_at,
            expires_at: row.expires_at.or(event.expires_at),
            attachments: files.remove(&row.id).unwrap_or_default(),
            deliveries,
        });
    }
    Ok(tasks)
}

/// Also fills `restored` with the template version of each task that was sent with another version after a roll-back.
async fn assemble_deliveries(
    vault: &Vault,
    db: &mut Reader,
    ids: &[TaskId],
    language: Language,
    restored: &mut HashMap<TaskId, u32>,
) -> Result<HashMap<DeliveryId, Delivery>> {
    let queue: HashMap<DeliveryId, _> =
        store::queue::of_tasks(db, ids).await?.into_iter().map(|row| (row.id, row)).collect();
    let read: HashMap<TaskId, Time> = store::inbox::read_times(db, ids).await?.into_iter().collect();
    let carriers: HashMap<TaskId, TaskId> = store::digests::carriers(db, ids).await?.into_iter().collect();
    let with_carriers = Vec::from_iter(BTreeSet::from_iter(ids.iter().chain(carriers.values()).copied()));
    let mut attempts = assemble_attempts(vault, db, &with_carriers, language).await?;
    let went_to_a_sandbox = |attempts: &[Attempt]| {
        let mut sent = attempts.iter().filter(|attempt| attempt.outcome == Outcome::Sent).peekable();
        sent.peek().is_some() && sent.all(|attempt| attempt.sandbox)
    };
    let sandboxed: BTreeSet<DeliveryId> =
        attempts.iter().filter(|(_, all)| went_to_a_sandbox(all)).map(|(id, _)| *id).collect();
    let mut deliveries = HashMap::new();
    for row in store::deliveries::of_tasks(db, ids).await? {
        let (id, channel) = (row.id, row.id.channel);
        let envelope: Option<Envelope> = vault.unseal_optional(Purpose::Envelope, &row.sealed_envelope).ok().flatten();
        restored.extend(envelope.as_ref().and_then(|sent| Some((id.task, sent.restored_version?))));
        let sending = queue.get(&id).is_some_and(|entry| entry.lease_token.is_some());
        let timed = queue.get(&id).filter(|entry| !sending && entry.gate.is_none());
        let mut attempts = attempts.remove(&id).unwrap_or_default();
        if channel == Channel::InApp && row.status == DeliveryStatus::Sent {
            attempts.push(inbox_attempt(row.updated_at));
        }
        let carrier = carriers.get(&id.task).filter(|_| channel == Channel::Email && !row.status.was_dropped());
        // With several addresses, the envelope has only the one that was tried last.
        let reached = attempts
            .iter()
            .rfind(|one| row.status.got_through() && one.outcome == Outcome::Sent && one.error.is_none());
        let delivery = Delivery {
            id,
            channel,
            status: if sending { DeliveryStatus::Sending } else { row.status },
            reason: row.reason.filter(|_| !sending),
            address: reached
                .and_then(|one| one.address.clone())
                .or(envelope.map(|envelope| mask::address(channel, &envelope.address))),
            next_attempt_at: timed.map(|entry| entry.due_at).filter(|due| *due != Time::NEVER),
            shortened: row.shortened,
            sandbox: row.status == DeliveryStatus::Sent && sandboxed.contains(&carrier.unwrap_or(&id.task).on(channel)),
            read_at: read.get(&id.task).copied().filter(|_| channel == Channel::InApp),
            digest: carrier.map(|task| task.on(channel)),
            attempts,
        };
        deliveries.insert(id, delivery);
    }
    Ok(deliveries)
}

pub(crate) async fn assemble_attempts(
    vault: &Vault,
    db: &mut Reader,
    ids: &[TaskId],
    language: Language,
) -> Result<HashMap<DeliveryId, Vec<Attempt>>> {
    let mut attempts = HashMap::<DeliveryId, Vec<Attempt>>::new();
    for row in store::deliveries::attempts(db, ids).await? {
        let error: Option<Phrase> = vault.unseal_optional(Purpose::AttemptError, &row.sealed_error)?;
        attempts.entry(row.delivery).or_default().push(Attempt {
            at: row.at,
            provider: row.provider.map(|name| name.to_string()),
            sandbox: row.sandbox,
            address: vault
                .unseal_optional::<String>(Purpose::Envelope, &row.sealed_address)?
                .map(|whole| mask::address(row.delivery.channel, &whole)),
            outcome: row.outcome,
            provider_message_id: row.provider_message_id,
            error: error.map(|error| i18n::say(language, &error)),
            duration_ms: row.duration_ms,
        });
    }
    Ok(attempts)
}

/// An inbox item is written in the transaction that marks it sent, so its only attempt is not stored.
fn inbox_attempt(at: Time) -> Attempt {
    let provider = Some("inbox".to_owned());
    Attempt {
        at,
        provider,
        sandbox: false,
        address: None,
        outcome: Outcome::Sent,
        provider_message_id: None,
        error: None,
        duration_ms: 0,
    }
}
