use domain::history::{EventStatus, Reason};
use domain::message::Message;
use domain::pause::PauseSubject;
use domain::text::search_key;
use domain::view::announcement::{Announcement, AnnouncementRequest, AnnouncementStatus, DeliveryCount, Progress};
use domain::wire::{DEFAULT_PAGE_SIZE, Page, page_size};
use domain::{AnnouncementId, FileId, Permission, Phrase, Problem, Time};
use store::announcements::AnnouncementRow;
use store::deliveries::CountRow;

use super::{announcement_approval_by, as_author, messages_of, request_of};
use crate::catalogue::Catalogue;
use crate::delivery::calendar::deadline_name;
use crate::delivery::{files, load_events};
use crate::{Caller, Download, Engine, Grant, Result, actor_names};

/// Titles are encrypted, so a search reads them all.
const SEARCHED_PAGES: usize = 40;

impl Engine {
    /// Newest first.
    #[crate::boxed]
    pub async fn announcements(&self, caller: &Caller, cursor: Option<AnnouncementId>) -> Result<Page<Announcement>> {
        let grant = self.require_or_teach(caller, Permission::ReadHistory)?;
        let size = page_size(None).unwrap_or_default();
        let (author, mut items) = (grant.groups.map(|_| grant.actor), Vec::new());
        let rows = store::announcements::before(&mut self.store.reader(), author, cursor, size + 1).await?;
        let Page { items: rows, next } = Page::cut(rows, size, |last| last.id.to_string());
        for row in rows {
            if self.may_see(&grant, &row).await? {
                items.push(self.describe_announcement(caller, &row).await?);
            }
        }
        Ok(Page { items, next })
    }

    #[crate::boxed]
    pub async fn count_announcements(&self, caller: &Caller) -> Result<u64> {
        let grant = self.require_or_teach(caller, Permission::ReadHistory)?;
        Ok(store::announcements::count(&mut self.store.reader(), grant.groups.map(|_| grant.actor)).await?)
    }

    /// Finds a part of a title in any language, among the latest announcements.
    pub(crate) async fn announcements_called(
        &self,
        grant: &Grant<'_>,
        wanted: &str,
        most: usize,
    ) -> Result<Vec<(AnnouncementId, String)>> {
        let (author, catalogue, mut found, mut cursor) =
            (grant.groups.map(|_| grant.actor), self.catalogue(), Vec::new(), None);
        for _ in 0..SEARCHED_PAGES {
            let rows =
                store::announcements::before(&mut self.store.reader(), author, cursor, DEFAULT_PAGE_SIZE).await?;
            for row in &rows {
                let request = request_of(&self.vault, row)?;
                let subjects = request.letter.iter().flat_map(render::letter_titles);
                let title =
                    subjects.chain([title_of(&catalogue, &request)]).find(|one| search_key(one).contains(wanted));
                if let Some(title) = title
                    && found.len() < most
                    && self.may_see(grant, row).await?
                {
                    found.push((row.id, title));
                }
            }
            cursor = rows.last().map(|row| row.id);
            if cursor.is_none() || found.len() == most {
                break;
            }
        }
        Ok(found)
    }

    /// Oldest first.
    #[crate::boxed]
    pub async fn announcements_to_approve(&self, caller: &Caller) -> Result<Vec<Announcement>> {
        self.require(caller, Permission::ReadHistory)?;
        let mut waiting = Vec::new();
        for row in store::announcements::undecided(&mut self.store.reader()).await? {
            waiting.push(self.describe_announcement(caller, &row).await?);
        }
        Ok(waiting)
    }

    #[crate::boxed]
    pub async fn announcement_progress(&self, caller: &Caller, id: AnnouncementId) -> Result<Progress> {
        let grant = self.require_or_teach(caller, Permission::ReadHistory)?;
        let (viewer, row) = (grant.actor, self.find_announcement(&grant, id).await?);
        // Read before the deliveries, so that an announcement shown as done has its final counts.
        let announcement = self.describe_announcement(caller, &row).await?;
        let counts = match row.event {
            Some(event) => store::deliveries::count_of_event(&mut self.store.reader(), event).await?,
            None => Vec::new(),
        };
        let count = |CountRow { channel, status, reason, is_sandbox, is_unopened, count }| DeliveryCount {
            channel,
            status,
            reason,
            is_sandbox,
            is_unopened,
            count,
        };
        Ok(Progress {
            announcement,
            withdrawn: counts.iter().any(|row| row.reason == Some(Reason::Withdrawn)),
            deliveries: counts.into_iter().map(count).collect(),
            cannot_approve: announcement_approval_by(&self.catalogue(), viewer, &row)
                .err()
                .map(|refusal| refusal.detail),
            is_own: viewer == row.author,
        })
    }

    /// Renders the messages with the version that was sent, or with the live version if there is no event yet.
    #[crate::boxed]
    pub async fn announcement_words(&self, caller: &Caller, id: AnnouncementId) -> Result<Vec<Message>> {
        let row = self.find_announcement(&self.require_or_teach(caller, Permission::ReadHistory)?, id).await?;
        let (db, request) = (&mut self.store.reader(), request_of(&self.vault, &row)?);
        Ok(match row.event {
            Some(event) => load_events(&self.vault, &self.catalogue(), db, [event].into())
                .await?
                .values()
                .flat_map(|event| messages_of(&self.catalogue(), event, &request))
                .collect(),
            None => {
                // One that has ended or was rejected could no longer be sent as it is.
                let request = AnnouncementRequest { repeat: None, ..request };
                match &request.letter {
                    Some(_) => self.first_messages(&as_author(&row), &request).await?,
                    None => messages_of(
                        &self.catalogue(),
                        &self.check_announcement(&as_author(&row), &request).await?.event,
                        &request,
                    ),
                }
            }
        })
    }

    #[crate::boxed]
    pub async fn announcement_file(&self, caller: &Caller, id: AnnouncementId, file: &FileId) -> Result<Download> {
        let row = self.find_announcement(&self.require_or_teach(caller, Permission::ReadHistory)?, id).await?;
        let attached = request_of(&self.vault, &row)?.letter.unwrap_or_default().attachments;
        let wanted = attached.iter().map(|one| &one.id).filter(|one| *one == file).collect();
        let found = files::find(&self.vault, &mut self.store.reader(), wanted).await?.remove(file);
        Ok(self.download(found.ok_or_else(|| Problem::not_found(Phrase::new("problem-nothing-named")))?))
    }

    pub(crate) async fn describe_announcement(&self, caller: &Caller, row: &AnnouncementRow) -> Result<Announcement> {
        let (mut request, catalogue) = (request_of(&self.vault, row)?, self.catalogue());
        let actors = Vec::from_iter(row.decided_by.into_iter().chain([row.author]));
        let names = actor_names(&self.vault, &mut self.store.reader(), caller, &actors).await?;
        let event = match row.event {
            Some(id) => Some(self.describe_event(id).await?),
            None => None,
        };
        let status = match &event {
            None if row.next_at == Some(Time::NEVER) => match &request.repeat {
                Some(repeat) if repeat.is_stopped => AnnouncementStatus::Stopped,
                _ => AnnouncementStatus::Done,
            },
            None if row.next_at.is_some() => AnnouncementStatus::Repeating,
            None if row.decided_by.is_some() => AnnouncementStatus::Declined,
            None => AnnouncementStatus::AwaitsApproval,
            Some(event) => match event.status {
                EventStatus::Cancelled => AnnouncementStatus::Cancelled,
                EventStatus::Done => AnnouncementStatus::Done,
                _ if catalogue.pauses.contains_key(&PauseSubject::Event(event.id)) => AnnouncementStatus::Paused,
                _ if event.send_at > self.now() => AnnouncementStatus::Scheduled,
                EventStatus::InProgress => AnnouncementStatus::Sending,
            },
        };
        let (title, audience, occurrences) =
            (title_of(&catalogue, &request), self.describe_audience(&request).await?, self.occurrences(row, &request));
        // The words are fetched apart, and a sheet has learners' own cells.
        request.letter.iter_mut().for_each(|letter| (letter.words, letter.sheet) = Default::default());
        Ok(Announcement {
            id: row.id,
            title,
            audience,
            occurrences,
            status,
            author: names[&row.author].clone(),
            decided_by: row.decided_by.map(|actor| names[&actor].clone()),
            created_at: row.created_at,
            forecast: row.forecast.0.clone(),
            request,
            event,
        })
    }
}

pub(crate) fn title_of(catalogue: &Catalogue, request: &AnnouncementRequest) -> String {
    match (&request.letter, &request.scenario) {
        (Some(letter), _) => render::letter_title(letter),
        (None, scenario) => deadline_name(
            catalogue,
            &scenario.clone().unwrap_or_default(),
            scenario.as_deref().unwrap_or_default(),
            &request.variables,
        ),
    }
}
