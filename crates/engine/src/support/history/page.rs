//! The details of one task: its content, its policy and its unmasked addresses.

use std::collections::HashMap;

use domain::history::DeliveryStatus;
use domain::message::Message;
use domain::view::history::TaskPage;
use domain::{AuditAction, Channel, DeliveryId, Permission, Phrase, Problem, TaskId};
use store::Reader;

use super::no_task;
use crate::catalogue::Catalogue;
use crate::delivery::{Envelope, Personal, Situation, Target, in_version, is_erased, load_events};
use crate::people::{Wording, find_recipient, load_recipients};
use crate::support::explanations::accounts;
use crate::support::resend::check::check_resends;
use crate::{Caller, Engine, Purpose, Result, Vault, audit, unless_unreadable};

impl Engine {
    #[crate::boxed]
    pub async fn task_page(&self, caller: &Caller, id: TaskId) -> Result<TaskPage> {
        let task = self.task(caller, id).await?;
        let db = &mut self.store.reader();
        let event = store::events::find(db, &[id.event()]).await?.pop().ok_or_else(|| no_task(id))?;
        let recipient = match &task.recipient {
            Some(id) => unless_unreadable(find_recipient(&self.vault, db, id).await)?,
            None => None,
        };
        let wording = Wording::new(&self.catalogue(), self.now(), caller, recipient.as_ref());
        Ok(TaskPage {
            scenario: (*self.catalogue().pinned().scenario(db, &event).await?).clone(),
            messages: unless_unreadable(messages_of(&self.vault, &self.catalogue(), db, id).await)?,
            accounts: accounts(
                &task,
                check_resends(&self.vault, &self.catalogue(), db, &[id], wording.now).await?.get(&id),
                &wording,
            ),
            time_zone: wording.zone_name(),
            task,
        })
    }

    /// Returns a delivery's unmasked address.
    #[crate::boxed]
    pub async fn reveal_address(&self, caller: &Caller, id: DeliveryId) -> Result<String> {
        let actor = self.require(caller, Permission::RevealAddresses)?;
        let db = &mut self.store.reader();
        let is_own = !store::events::find(db, &[id.task.event()]).await?.is_empty();
        let address = unmasked_addresses(&self.vault, db, &[id.task]).await?.remove(&id).filter(|_| is_own);
        let address = address.ok_or_else(|| Problem::not_found(Phrase::new("problem-no-address")))?;
        transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::AddressesRevealed, id).await)?;
        Ok(address)
    }
}

#[crate::boxed]
pub(crate) async fn unmasked_addresses(
    vault: &Vault,
    db: &mut Reader,
    tasks: &[TaskId],
) -> Result<HashMap<DeliveryId, String>> {
    let mut addresses = HashMap::new();
    for delivery in store::deliveries::of_tasks(db, tasks).await? {
        let envelope: Option<Envelope> = vault.unseal_optional(Purpose::Envelope, &delivery.sealed_envelope)?;
        addresses.extend(envelope.map(|envelope| (delivery.id, envelope.address)));
    }
    Ok(addresses)
}

/// Returns the content of each delivery that was not skipped, with secret variables hidden.
#[crate::boxed]
pub(crate) async fn messages_of(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    id: TaskId,
) -> Result<Vec<Message>> {
    let row = store::tasks::find(db, &[id]).await?.pop().ok_or_else(|| no_task(id))?;
    let event =
        load_events(vault, catalogue, db, [id.event()].into()).await?.remove(&id.event()).ok_or_else(|| no_task(id))?;
    let recipient = load_recipients(vault, db, row.recipient.as_slice()).await?.into_values().next();
    if is_erased(&row, recipient.as_deref(), &event.row) {
        return Ok(Vec::new());
    }
    let subject = load_recipients(vault, db, row.subject.as_slice()).await?.into_values().next();
    if subject.is_none() && row.subject.is_some() {
        return Ok(Vec::new());
    }
    let has_secrets = event.template.source().variables.iter().any(|variable| variable.secret);

    let mut messages = Vec::new();
    let mut deliveries = store::deliveries::of_tasks(db, &[id]).await?;
    deliveries
        .sort_by_key(|delivery| event.scenario.used_channels().position(|channel| channel == delivery.id.channel));
    for delivery in deliveries.iter().filter(|delivery| delivery.status != DeliveryStatus::Skipped) {
        let channel = delivery.id.channel;
        if channel == Channel::InApp
            && !has_secrets
            && let Some(item) = store::inbox::item(db, id).await?
        {
            messages.push(Message::InApp(vault.unseal(Purpose::InboxContent, &item.sealed_content)?));
            continue;
        }
        let envelope: Option<Envelope> = vault.unseal_optional(Purpose::Envelope, &delivery.sealed_envelope)?;
        let version = match &envelope {
            Some(sent) if delivery.status.is_final() => sent.restored_version.unwrap_or(event.row.template_version),
            _ => event.row.current_version(),
        };
        let event = in_version(catalogue, db, &event, version).await?;
        let target = Target {
            subject: subject.clone(),
            ..Target::new(recipient.clone(), Personal::of_task(vault, &event.template, &row)?)
        };
        let mut situation = Situation::new(catalogue, &event, &target);
        if let Some(envelope) = &envelope {
            situation = situation.with_envelope(envelope);
        }
        messages.extend(situation.render_for_staff(channel).ok().map(|rendered| rendered.message));
    }
    Ok(messages)
}
