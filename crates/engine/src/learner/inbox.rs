//! A learner's own inbox. The recipient always comes from the `Caller`, never from a parameter.

pub(super) mod streams;

use domain::message::InAppMessage;
use domain::view::inbox::{InboxChrome, InboxPage, InboxState, ItemPage};
use domain::wire::inbox::{InboxFilter, InboxItem, Mark, ReadAll, UnreadCount};
use domain::wire::{Page, page_size};
use domain::{Arrival, FileId, Loose, Phrase, Problem, TaskId};
use std::collections::BTreeSet;
use store::Transaction;
use store::inbox::ItemRow;
use store::inbox::marks::Marked;
use store::webhooks::messages::WebhookEvent;

use super::answers::questions_of;
use crate::catalogue::Catalogue;
use crate::delivery::{files, queue_webhook_events, subjects_of};
use crate::people::{learners_of, own_recipient};
use crate::{Caller, Clock, Download, Engine, Purpose, Result, cursor, paging, time_zone};

impl Engine {
    #[crate::boxed]
    pub async fn inbox(&self, caller: &Caller, filter: Loose<InboxFilter>) -> Result<Page<InboxItem>> {
        let recipient = caller.recipient()?;
        let Loose { value: filter, mut faults } = filter;
        let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
        faults
            .check("/category", filter.category.map_or(Ok(()), |one| self.catalogue().settings.categories.known(one)));
        faults.check("/cursor", read_cursor(filter.cursor.as_deref()));
        faults.into_result()?;

        let subject = store::recipients::find(&mut self.store.reader(), &Vec::from_iter(&filter.subject)).await?.pop();
        let (filter, subject) = (&filter, subject.map(|row| row.id));
        paging::in_steps(filter.cursor.clone(), size, |from, size| async move {
            let before = read_cursor(from.as_deref()).unwrap_or_default();
            let rows =
                store::inbox::page(&mut self.store.reader(), recipient, filter, subject, before, size + 1).await?;
            let Page { items: rows, next } = Page::cut(rows, size, |row| cursor::write(row.arrival, row.task));
            Ok(Page { items: self.open_items(&rows).await?, next })
        })
        .await
    }

    #[crate::boxed]
    pub async fn inbox_state(&self, caller: &Caller) -> Result<InboxState> {
        Ok(store::inbox::state::of(&mut self.store.reader(), caller.recipient()?).await?)
    }

    #[crate::boxed]
    pub async fn mark_inbox_item(&self, caller: &Caller, id: TaskId, mark: Mark) -> Result<UnreadCount> {
        let recipient = caller.recipient()?;
        transact!(self, |tx| {
            let marked = store::inbox::marks::one(tx, recipient, id, mark, self.now()).await?;
            report_reads(&self.catalogue(), &self.clock, tx, marked.ok_or_else(no_item)?).await
        })
    }

    #[crate::boxed]
    pub async fn read_whole_inbox(&self, caller: &Caller, which: Loose<ReadAll>) -> Result<UnreadCount> {
        let (recipient, Loose { value: which, mut faults }) = (caller.recipient()?, which);
        faults.check("/category", which.category.map_or(Ok(()), |one| self.catalogue().settings.categories.known(one)));
        faults.into_result()?;
        transact!(self, |tx| {
            let marked = store::inbox::marks::read_all(tx, recipient, &which, self.now()).await?;
            report_reads(&self.catalogue(), &self.clock, tx, marked).await
        })
    }

    #[crate::boxed]
    pub async fn chrome(&self, caller: &Caller) -> Result<InboxChrome> {
        let (inbox, recipient) =
            (self.inbox_state(caller).await?, own_recipient(&self.store, &self.vault, caller).await?);
        let catalogue = self.catalogue();
        let zone = recipient.time_zone().and_then(|zone| time_zone(zone).ok());
        let addresses = self.own_addresses(&recipient).await?;
        Ok(InboxChrome {
            brand: catalogue.settings.brand.clone(),
            categories: catalogue.settings.categories.clone(),
            name: recipient.name.clone(),
            whose: self.inbox_tag(caller)?,
            language: recipient.locale().map_or(caller.language(), |locale| locale.language()),
            zone: zone.unwrap_or_else(|| catalogue.settings.zone.clone()),
            inbox,
            learners: learners_of(&mut self.store.reader(), recipient.id).await?,
            others: self.other_holders(caller).await?,
            broken: addresses.iter().find(|address| address.obstacle.is_some()).map(|address| address.channel),
        })
    }

    /// Returns a tag that is the same in all of a learner's sessions, and does not reveal who they are.
    pub fn inbox_tag(&self, caller: &Caller) -> Result<String> {
        Ok(hex::encode(&self.vault.hash(Purpose::RecipientToken, &caller.recipient()?.0.to_string())[..8]))
    }

    #[crate::boxed]
    pub async fn inbox_page(&self, caller: &Caller, filter: Loose<InboxFilter>) -> Result<InboxPage> {
        let latest = store::inbox::latest_arrival(&mut self.store.reader(), caller.recipient()?).await?;
        Ok(InboxPage { latest, items: self.inbox(caller, filter).await? })
    }

    #[crate::boxed]
    pub async fn item_page(&self, caller: &Caller, id: TaskId) -> Result<ItemPage> {
        let recipient = caller.recipient()?;
        let row = store::inbox::item(&mut self.store.reader(), id).await?;
        let row = row.filter(|row| row.recipient == recipient).ok_or_else(no_item)?;
        Ok(ItemPage { archived: row.archived, item: self.open_items(&[row]).await?.remove(0) })
    }

    #[crate::boxed]
    pub async fn inbox_file(&self, caller: &Caller, id: TaskId, file: &FileId) -> Result<Download> {
        let file = self.item_page(caller, id).await?.item.attachments.into_iter().find(|one| one.id == *file);
        Ok(self.download(file.ok_or_else(no_item)?))
    }

    async fn open_items(&self, rows: &[ItemRow]) -> Result<Vec<InboxItem>> {
        let db = &mut self.store.reader();
        let tasks = store::tasks::find(db, &Vec::from_iter(rows.iter().map(|row| row.task))).await?;
        let events = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| row.task.event())));
        let (events, mut subjects) = (store::events::find(db, &events).await?, subjects_of(db, &tasks).await?);
        let mut questions = questions_of(&self.vault, db, &tasks, &events, self.now()).await?;
        let mut files = files::of_tasks(&self.vault, db, &tasks, &events).await?;
        let open = |row: &ItemRow| {
            let &ItemRow { task: id, category, created_at, read_at, arrival, .. } = row;
            let InAppMessage { title, body, link, html } =
                self.vault.unseal(Purpose::InboxContent, &row.sealed_content)?;
            let subjects = subjects.remove(&id).into_iter().flatten().map(|(_, person)| person).collect();
            Ok(InboxItem {
                id,
                title,
                body,
                html,
                link,
                category,
                created_at,
                read_at,
                arrival,
                subjects,
                question: questions.remove(&id),
                attachments: files.remove(&id).unwrap_or_default(),
            })
        };
        rows.iter().map(open).collect()
    }
}

pub(super) async fn report_reads(
    catalogue: &Catalogue,
    clock: &Clock,
    tx: &mut Transaction,
    Marked { unread, newly_read }: Marked,
) -> Result<UnreadCount> {
    queue_webhook_events(
        catalogue,
        tx,
        newly_read.into_iter().map(|task| (catalogue.id(), WebhookEvent::Read(task))),
        clock.now(),
    )
    .await?;
    Ok(UnreadCount { count: unread })
}

fn read_cursor(cursor: Option<&str>) -> std::result::Result<(Arrival, TaskId), Phrase> {
    cursor.map_or(Ok((Arrival(i64::MAX), TaskId::default())), cursor::read)
}

pub(super) fn no_item() -> Problem {
    Problem::not_found(Phrase::new("problem-no-inbox-item"))
}
