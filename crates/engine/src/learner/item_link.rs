//! What the short link in a mail or an SMS opens: that one message, and nothing else of its reader.

use crate::delivery::answers::is_closed;
use domain::view::inbox::LinkedItem;
use domain::wire::file::File;
use domain::wire::inbox::Mark;
use domain::wire::question::AnswerRequest;
use domain::{FileId, Loose};
use store::Hash;

use super::answers::questions_of;
use super::inbox::{no_item, report_reads};
use crate::delivery::{OpenedTask, files, item_link, subjects_of};
use crate::{Download, Engine, Purpose, Result, time_zone};

impl Engine {
    /// Changes nothing, because mail scanners open every link.
    #[crate::boxed]
    pub async fn linked_item(&self, token: &str) -> Result<LinkedItem> {
        let (engine, task, _) = self.open_link(token).await?;
        let (catalogue, db, rows) = (engine.catalogue(), &mut engine.store.reader(), std::slice::from_ref(&task.row));
        let (settings, reader) = (&catalogue.settings, task.target.recipient.as_ref());
        let zone = reader.and_then(|reader| time_zone(reader.time_zone()?).ok());
        Ok(LinkedItem {
            brand: settings.brand.clone(),
            language: reader.and_then(|reader| reader.locale()).unwrap_or(&settings.locale).language(),
            zone: zone.unwrap_or_else(|| settings.zone.clone()),
            words: task.words(&self.vault, &catalogue, db).await?,
            subjects: subjects_of(db, rows).await?.into_values().flatten().map(|(_, person)| person).collect(),
            attachments: engine.files_of(&task).await?,
            question: questions_of(&self.vault, db, rows, std::slice::from_ref(&task.event.row), self.now())
                .await?
                .remove(&task.row.id),
            is_read: store::inbox::item(db, task.row.id).await?.map(|item| item.read_at.is_some()),
            is_over: task.event.row.is_emergency
                && store::events::find(db, task.event.row.asked_in().as_slice())
                    .await?
                    .iter()
                    .any(|asked| is_closed(asked, self.now())),
            sign_in_url: engine.inbox_sign_in_url(),
        })
    }

    #[crate::boxed]
    pub async fn linked_file(&self, token: &str, file: &FileId) -> Result<Download> {
        let (engine, task, _) = self.open_link(token).await?;
        let file = engine.files_of(&task).await?.into_iter().find(|one| one.id == *file);
        Ok(engine.download(file.ok_or_else(no_item)?))
    }

    async fn files_of(&self, task: &OpenedTask) -> Result<Vec<File>> {
        let mut files = files::of_tasks(&self.vault, &mut self.store.reader(), [&task.row], [&task.event.row]).await?;
        Ok(files.remove(&task.row.id).unwrap_or_default())
    }

    /// A press on the linked page. Without an answer it only marks the item as read.
    #[crate::boxed]
    pub async fn press_linked_item(&self, token: &str, answer: Option<Loose<AnswerRequest>>) -> Result<()> {
        let (engine, task, address) = self.open_link(token).await?;
        if let Some(answer) = answer {
            return engine.answer_task(&task, Some(&address), answer).await.map(drop);
        }
        let reader = task.row.recipient.ok_or_else(no_item)?;
        transact!(engine, |tx| {
            let marked = store::inbox::marks::one(tx, reader, task.row.id, Mark::Read, self.now()).await?;
            report_reads(&engine.catalogue(), &self.clock, tx, marked.ok_or_else(no_item)?).await.map(drop)
        })
    }

    /// Returns the handle for the message's organisation, its task, and the hash of the address to which the link went.
    pub(super) async fn open_link(&self, token: &str) -> Result<(Self, OpenedTask, Hash)> {
        let (id, catalogue) = (item_link::delivery_of(token).ok_or_else(no_item)?, self.refresh_catalogue().await?);
        let task = OpenedTask::load(&self.vault, &catalogue, &mut self.store.spanning().reader(), id.task)
            .await?
            .ok_or_else(no_item)?;
        let event = &task.event.row;
        // Comparing keyed hashes prevents a timing attack.
        let hashed = |token: &str| self.vault.hash(Purpose::ItemLink, token);
        let is_signed = |address: &&str| hashed(token) == hashed(&item_link::token(&self.vault, id, event, address));
        let address = task.target.addresses(id.channel).find(is_signed).ok_or_else(no_item)?;
        let address = self.vault.hash_address(event.organisation, address);
        Ok((self.unless_deleted(event.organisation).map_err(|_| no_item())?, task, address))
    }
}
