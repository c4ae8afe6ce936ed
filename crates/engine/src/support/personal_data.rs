//! A learner's right to a copy of their data, and to its erasure.

use std::sync::atomic::Ordering;

use domain::wire::history::{Correspondence, RecipientData};
use domain::{AuditAction, Permission, PlatformId, TaskId, Time};
use futures::{Stream, StreamExt, stream};

use super::history::page::{messages_of, unmasked_addresses};
use crate::delivery::{assemble_tasks, cancel_unsent, end_links};
use crate::people::{Wording, describe_changes, find_recipient, guardians_of, learners_of, no_recipient};
use crate::{Caller, Engine, Purpose, Result, audit};

/// One task's messages may hold more than a megabyte.
const TASKS_AT_ONCE: usize = 16;

impl Engine {
    /// Streams a [`RecipientData`] as JSON, a few tasks at a time, so that memory use does not grow with the history.
    #[crate::boxed]
    pub async fn export_recipient(
        &self,
        caller: &Caller,
        id: &PlatformId,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send + use<>> {
        let actor = self.require(caller, Permission::DeleteRecipients)?;
        let db = &mut self.store.reader();
        let recipient = find_recipient(&self.vault, db, id).await?.ok_or_else(|| no_recipient(id))?;
        transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::RecipientExported, id).await)?;

        let (memberships, wording) = (
            store::groups::memberships_of(db, recipient.id).await?,
            Wording::new(&self.catalogue(), self.now(), caller, Some(&recipient)),
        );
        let answers = self.describe_answers(caller, store::questions::given_by(db, &[recipient.id]).await?).await?;
        let without_tasks = RecipientData {
            guardians: guardians_of(db, recipient.id).await?,
            learners: learners_of(db, recipient.id).await?,
            answers: answers.into_iter().map(|(_, answer)| answer).collect(),
            recipient: recipient.to_wire(true),
            addresses: recipient.list_addresses(&self.vault, true),
            preferences: self.preferences(caller, id).await?,
            changes: describe_changes(
                &self.vault,
                db,
                &recipient,
                &memberships,
                (Time::default(), Time::NEVER),
                u32::MAX,
                &wording,
            )
            .await?,
            groups: memberships
                .into_iter()
                .filter(|membership| membership.removed_at.is_none())
                .map(|membership| membership.key)
                .collect(),
            tasks: Vec::new(),
        };
        // `tasks` is the last field, so the tasks are streamed just before the closing `]}`.
        let mut start = serde_json::to_vec(&without_tasks).expect("it has string keys");
        let end = start.split_off(start.len() - "]}".len());

        let (engine, language) = (self.clone(), caller.language());
        let ids = stream::iter(store::erasure::tasks_of(db, recipient.id).await?).chunks(TASKS_AT_ONCE);
        let mut is_first = true;
        let tasks = ids.then(move |ids| engine.clone().correspondence(ids, language)).map(move |tasks| {
            let mut json = Vec::new();
            for task in tasks? {
                json.extend((!std::mem::take(&mut is_first)).then_some(b','));
                serde_json::to_writer(&mut json, &task).expect("it has string keys");
            }
            Ok(json)
        });
        Ok(stream::iter([Ok(start)]).chain(tasks).chain(stream::iter([Ok(end)])))
    }

    pub(crate) async fn correspondence(
        self,
        ids: Vec<TaskId>,
        language: domain::Language,
    ) -> Result<Vec<Correspondence>> {
        let (db, mut tasks) = (&mut self.store.reader(), Vec::new());
        let mut addresses = unmasked_addresses(&self.vault, db, &ids).await?;
        for mut task in assemble_tasks(&self.vault, &self.catalogue(), db, &ids, language).await? {
            task.deliveries.iter_mut().for_each(|delivery| delivery.address = addresses.remove(&delivery.id));
            tasks.push(Correspondence {
                messages: messages_of(&self.vault, &self.catalogue(), db, task.id).await?,
                task,
            });
        }
        Ok(tasks)
    }

    /// Erases personal data and cancels unsent deliveries. The history keeps only non-personal facts.
    #[crate::boxed]
    pub async fn delete_recipient(&self, caller: &Caller, id: &PlatformId) -> Result<()> {
        let (actor, now) = (self.require(caller, Permission::DeleteRecipients)?, self.now());
        self.store_journal().await;
        transact!(self, |tx| {
            let row =
                store::recipients::lock(tx, &[(self.organisation_id(), id)]).await?.pop().filter(|row| !row.deleted);
            let row = row.ok_or_else(|| no_recipient(id))?;
            let mut links = store::guardians::of_learners(tx, &[row.id]).await?;
            links.extend(store::guardians::of_guardian(tx, row.id).await?);
            links.retain(|link| link.is_in_force());
            end_links(&self.vault, &self.catalogue(), tx, &links, false, now).await?;
            let tasks = store::erasure::tasks_of(tx, row.id).await?;
            cancel_unsent(&self.vault, &self.catalogue(), tx, &tasks, now).await?;
            store::erasure::erase(tx, row, &tasks, &self.vault.seal(Purpose::Suppression, &"")).await?;
            audit(tx, now, actor, AuditAction::RecipientDeleted, id).await
        })?;
        self.attachments.clear().await;
        self.log_is_clean.store(false, Ordering::SeqCst);
        // Any error has been logged, and the node tries again in `report_presence`.
        _ = self.clean_log().await;
        Ok(())
    }

    /// Empties SQLite's write-ahead log after an erasure, and at start-up in case a crash interrupted an erasure.
    /// If a long read such as a backup prevents this, `report_presence` tries again.
    #[crate::boxed]
    pub(crate) async fn clean_log(&self) -> Result<()> {
        if !self.log_is_clean.swap(true, Ordering::SeqCst) {
            let emptied = self.store.empty_log().await;
            self.log_is_clean.fetch_and(matches!(emptied, Ok(true)), Ordering::SeqCst);
            emptied?;
        }
        Ok(())
    }
}
