//! What became of each task.

mod assemble;

use domain::access::Permission;
use domain::history::DeliveryStatus;
use domain::id::{PlatformId, TaskId};
use domain::message::Message;
use domain::request::Loose;
use domain::view::history::TaskPage;
use domain::wire::history::{Task, TaskFilter};
use domain::wire::{Page, page_size};
use domain::{Channel, Phrase, Problem};
use store::Reader;
use store::history::Resolved;

use crate::access::Caller;
use crate::recipients::normalise;
use crate::tasks::{Envelope, Personal, Situation, Target, unique_key};
use crate::vault::Purpose;
use crate::{Engine, Result};

impl Engine {
    pub async fn tasks(&self, caller: &Caller, filter: Loose<TaskFilter>) -> Result<Page<Task>> {
        caller.require(Permission::ReadHistory)?;
        let Loose { value: mut filter, mut faults } = filter;
        // A Message-ID is copied from a header or a server's log with its brackets.
        filter.provider_message_id = filter.provider_message_id.map(|id| id.trim_matches(['<', '>']).to_owned());
        let region = self.catalogue().install.phone_region;
        let email = filter.email.as_ref().and_then(|email| faults.check("/email", normalise::email(email)));
        let phone = filter.phone.as_ref().and_then(|phone| faults.check("/phone", normalise::phone(phone, region)));
        let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
        faults.into_result()?;

        let db = &mut self.store.snapshot().await?;
        let resolved = Resolved {
            email_hash: email.map(|email| self.vault.hash_address(&email)),
            phone_hash: phone.map(|phone| self.vault.hash_address(&phone)),
            keyed_task: keyed_task(db, filter.idempotency_key.as_deref().unwrap_or_default()).await?,
        };
        let ids = store::history::search(db, &filter, &resolved, size + 1).await?;
        let Page { items: ids, next } = Page::cut(ids, size, TaskId::to_string);
        Ok(Page { items: self.assemble(db, &ids, caller.language()).await?, next })
    }

    pub async fn task(&self, caller: &Caller, id: TaskId) -> Result<Task> {
        caller.require(Permission::ReadHistory)?;
        let task = self.assemble(&mut self.store.snapshot().await?, &[id], caller.language()).await?.pop();
        task.ok_or_else(|| no_task(id))
    }

    pub async fn task_page(&self, caller: &Caller, id: TaskId) -> Result<TaskPage> {
        let task = self.task(caller, id).await?;
        let (db, catalogue) = (&mut self.store.reader(), self.catalogue());
        let row = store::tasks::find(db, &[id]).await?.pop().ok_or_else(|| no_task(id))?;
        let event = &self.load_events(db, [id.event()].into()).await?[&id.event()];
        let recipient = self.load_recipients(db, row.recipient.as_slice()).await?.into_values().next();
        let erased = row.recipient.is_some() && recipient.is_none();
        let target = Target::new(recipient, Personal::of_task(&self.vault, &event.template, &row)?);
        let has_secrets = event.template.source().variables.iter().any(|variable| variable.secret);

        let mut messages = Vec::new();
        let mut deliveries = store::deliveries::of_tasks(db, &[id]).await?;
        deliveries.sort_by_key(|delivery| event.steps().position(|step| step.channel == delivery.id.channel));
        for delivery in deliveries.iter().filter(|delivery| !erased && delivery.status != DeliveryStatus::Skipped) {
            let channel = delivery.id.channel;
            if channel == Channel::InApp
                && !has_secrets
                && let Some(item) = store::inbox::item(db, id).await?
            {
                messages.push(Message::InApp(self.vault.unseal(Purpose::InboxContent, &item.sealed_content)?));
                continue;
            }
            let envelope: Option<Envelope> =
                self.vault.unseal_optional(Purpose::Envelope, &delivery.sealed_envelope)?;
            let mut situation = Situation::new(&catalogue, event, &target);
            if let Some(envelope) = &envelope {
                situation = situation.back_to(envelope);
            }
            messages.extend(situation.render_for_staff(channel).ok().map(|rendered| rendered.message));
        }
        Ok(TaskPage { task, scenario: (*event.scenario).clone(), messages })
    }
}

/// The task whose own idempotency key this is.
async fn keyed_task(db: &mut Reader, key: &str) -> Result<Option<TaskId>> {
    let readings = unique_key::readings(key);
    let ids: Vec<&PlatformId> = readings.iter().map(|reading| &reading.recipient).collect();
    let mut keys = Vec::new();
    for row in store::recipients::find(db, &ids).await? {
        keys.extend(readings.iter().filter(|reading| reading.recipient == row.platform_id).map(|r| r.stored(row.id)));
    }
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    Ok(store::tasks::holding(db, &keys).await?.pop().map(|(_, task)| task))
}

fn no_task(id: TaskId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-task").with("id", id))
}
