//! A learner's own inbox. The caller is the only source of whose it is.

use domain::id::TaskId;
use domain::message::InAppMessage;
use domain::request::Loose;
use domain::view::inbox::InboxPage;
use domain::wire::inbox::{InboxFilter, InboxItem, UnreadCount};
use domain::wire::{Page, page_size};
use domain::{Phrase, Problem};
use store::inbox::ItemRow;

use crate::access::Caller;
use crate::vault::Purpose;
use crate::{Engine, Result, time_zone};

impl Engine {
    pub async fn inbox(&self, caller: &Caller, filter: Loose<InboxFilter>) -> Result<Page<InboxItem>> {
        let recipient = caller.recipient()?;
        let Loose { value: filter, mut faults } = filter;
        let size = faults.check("/limit", page_size(filter.limit)).unwrap_or_default();
        let before = filter.cursor.and_then(|cursor| faults.check("/cursor", read_cursor(&cursor)));
        faults.into_result()?;

        let before = before.unwrap_or((i64::MAX, TaskId::default()));
        let rows = store::inbox::page(&mut self.store.reader(), recipient, filter.unread, before, size + 1).await?;
        let Page { items: rows, next } = Page::cut(rows, size, |row| format!("{}.{}", row.arrival, row.task));
        let item = |ItemRow { task, category, sealed_content, created_at, read_at, .. }| {
            let InAppMessage { title, body, link } = self.vault.unseal(Purpose::InboxContent, &sealed_content)?;
            Ok(InboxItem { id: task, title, body, link, category, created_at, read_at })
        };
        Ok(Page { items: rows.into_iter().map(item).collect::<Result<_>>()?, next })
    }

    pub async fn unread_count(&self, caller: &Caller) -> Result<UnreadCount> {
        Ok(UnreadCount { count: store::inbox::unread(&mut self.store.reader(), caller.recipient()?).await? })
    }

    pub async fn read_inbox_item(&self, caller: &Caller, id: TaskId) -> Result<UnreadCount> {
        let recipient = caller.recipient()?;
        if !store::inbox::holds(&mut self.store.reader(), recipient, id).await? {
            return Err(Problem::not_found(Phrase::new("problem-no-inbox-item")));
        }
        transact!(self, |tx| Ok(UnreadCount {
            count: store::inbox::mark_read(tx, recipient, Some(id), self.now()).await?
        }))
    }

    pub async fn read_whole_inbox(&self, caller: &Caller) -> Result<UnreadCount> {
        let recipient = caller.recipient()?;
        transact!(self, |tx| Ok(UnreadCount { count: store::inbox::mark_read(tx, recipient, None, self.now()).await? }))
    }

    pub async fn inbox_page(&self, caller: &Caller, filter: Loose<InboxFilter>) -> Result<InboxPage> {
        let row = store::recipients::by_row_ids(&mut self.store.reader(), &[caller.recipient()?]).await?.pop();
        let (name, locale, zone) = row.map(|row| (row.name, row.locale, row.time_zone)).unwrap_or_default();
        let install = &self.catalogue().install;
        Ok(InboxPage {
            brand: install.brand.clone(),
            name,
            language: locale.map_or(caller.language(), |locale| locale.language()),
            zone: zone.and_then(|zone| time_zone(&zone).ok()).unwrap_or_else(|| install.zone.clone()),
            items: self.inbox(caller, filter).await?,
            unread: self.unread_count(caller).await?.count,
        })
    }
}

fn read_cursor(cursor: &str) -> std::result::Result<(i64, TaskId), Phrase> {
    let parts = cursor.split_once('.').and_then(|(arrival, task)| Some((arrival.parse().ok()?, task.parse().ok()?)));
    parts.ok_or_else(|| Phrase::new("fault-cursor"))
}
