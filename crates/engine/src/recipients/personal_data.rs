//! A learner's right to a copy of their data, and to its erasure.

use domain::Time;
use domain::access::{AuditAction, Permission};
use domain::id::PlatformId;
use domain::wire::history::{Correspondence, RecipientData};

use super::no_recipient;
use crate::access::{Caller, audit};
use crate::explanations::Voice;
use crate::{Engine, Result};

const TASKS_AT_ONCE: usize = 500;

impl Engine {
    #[crate::boxed]
    pub async fn export_recipient(&self, caller: &Caller, id: &PlatformId) -> Result<RecipientData> {
        let actor = caller.require(Permission::DeleteRecipients)?;
        let db = &mut self.store.reader();
        let recipient = self.find_recipient(db, id).await?.ok_or_else(|| no_recipient(id))?;
        transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::RecipientExported, id).await)?;

        let mut tasks = Vec::new();
        for ids in store::erasure::tasks_of(db, recipient.id).await?.chunks(TASKS_AT_ONCE) {
            let mut addresses = self.whole_addresses(db, ids).await?;
            for mut task in self.assemble(db, ids, caller.language()).await? {
                task.deliveries.iter_mut().for_each(|delivery| delivery.address = addresses.remove(&delivery.id));
                tasks.push(Correspondence { messages: self.messages_of(db, task.id).await?, task });
            }
        }
        let (stays, voice) =
            (store::groups::stays(db, recipient.id).await?, Voice::new(self, caller, Some(&recipient)));
        Ok(RecipientData {
            recipient: recipient.to_wire(true),
            preferences: self.preferences(caller, id).await?,
            changes: self.changes(db, (&recipient, &stays), (Time::default(), Time::NEVER), u32::MAX, &voice).await?,
            groups: stays.into_iter().filter(|stay| stay.removed_at.is_none()).map(|stay| stay.key).collect(),
            tasks,
        })
    }

    /// Erases what is personal and cancels what is unsent. The history keeps its bare facts.
    #[crate::boxed]
    pub async fn delete_recipient(&self, caller: &Caller, id: &PlatformId) -> Result<()> {
        let (actor, now) = (caller.require(Permission::DeleteRecipients)?, self.now());
        self.store_journal().await;
        transact!(self, |tx| {
            let row = store::recipients::lock(tx, &[id]).await?.pop().filter(|row| !row.deleted);
            let row = row.ok_or_else(|| no_recipient(id))?;
            let tasks = store::erasure::tasks_of(tx, row.id).await?;
            self.cancel_unsent(tx, &tasks, now).await?;
            store::erasure::erase(tx, row.id, &tasks).await?;
            audit(tx, now, actor, AuditAction::RecipientDeleted, id).await
        })
    }
}
