//! Drafts of letters, and what Write opens with.

use std::collections::BTreeMap;

use domain::time::Day;
use domain::view::announcement::AnnouncementRequest;
use domain::view::letter::{DraftKey, DraftSummary, Letter, Opening, Words};
use domain::{AnnouncementId, Channel, Code, Faults, Period, Permission, Phrase, Problem, limits};
use render::LetterTemplate;
use store::files::Holder;

use super::request_of;
use crate::delivery::files;
use crate::{Caller, Engine, Grant, Purpose, Result};

/// A draft may hold a sheet of marks, which erasing a learner does not reach.
const KEPT_FOR: Period = Period::days(60);

impl Engine {
    /// Returns the new revision. It is a conflict if another tab has saved or sent the draft meanwhile.
    #[crate::boxed]
    pub async fn save_letter_draft(
        &self,
        caller: &Caller,
        draft: &DraftKey,
        request: &AnnouncementRequest,
    ) -> Result<u32> {
        let (author, letter) = (
            self.require_or_teach(caller, Permission::Announce)?.actor,
            request.letter.as_ref().ok_or_else(Problem::internal)?,
        );
        let sealed = [
            self.vault.seal(Purpose::Variables, &render::letter_title(letter)),
            self.vault.seal(Purpose::Variables, request),
        ];
        let pictures = LetterTemplate::new(letter, &Default::default(), &mut Faults::default()).pictures;
        let ids = letter.attachments.iter().map(|file| &file.id).chain(&pictures).take(limits::ITEMS).collect();
        let own = files::find(&self.vault, &mut self.store.reader(), ids).await?;
        transact!(self, |tx| {
            let (id, revision) = store::drafts::save(tx, author, draft, &sealed, self.now())
                .await?
                .ok_or_else(Problem::changed_meanwhile)?;
            store::files::add_uses(tx, &Vec::from_iter(own.keys().map(|file| (Holder::Draft(id).task(), file))))
                .await?;
            Ok(revision)
        })
    }

    #[crate::boxed]
    pub async fn letter_drafts(&self, caller: &Caller) -> Result<Vec<DraftSummary>> {
        let author = self.require_or_teach(caller, Permission::Announce)?.actor;
        let describe = |(key, (title, updated_at)): (Code, (store::Sealed, _))| {
            Ok(DraftSummary { key, title: self.vault.unseal(Purpose::Variables, &title)?, updated_at })
        };
        store::drafts::of_author(&mut self.store.reader(), author).await?.into_iter().map(describe).collect()
    }

    #[crate::boxed]
    pub async fn discard_letter_draft(&self, caller: &Caller, key: &Code) -> Result<()> {
        let author = self.require_or_teach(caller, Permission::Announce)?.actor;
        transact!(self, |tx| Ok(store::drafts::remove(tx, author, key).await.map(drop)?))
    }

    /// Opens a draft, or a copy of an announcement or of one of its days, or else an empty letter.
    /// A letter that the browser has kept `unsaved` comes before all of these.
    #[crate::boxed]
    pub async fn open_letter(
        &self,
        caller: &Caller,
        draft: Option<&Code>,
        copy: Option<AnnouncementId>,
        day: Option<Day>,
        unsaved: Option<AnnouncementRequest>,
    ) -> Result<Opening> {
        let (grant, catalogue, db) =
            (self.require_or_teach(caller, Permission::Announce)?, self.catalogue(), &mut self.store.reader());
        let carries = |channel: &Channel| {
            let is_bound = || {
                catalogue
                    .template_of(&render::ANNOUNCEMENT.parse().unwrap_or_default())
                    .is_some_and(|one| one.source().channels().contains(channel))
            };
            *channel != Channel::Push
                && catalogue.providers_on(*channel).next().is_some()
                && (*channel != Channel::Wechat || is_bound())
        };
        let channels = Vec::from_iter(Channel::EXTERNAL.iter().copied().filter(carries));
        let latest = store::announcements::before(db, Some(grant.actor), None, 20).await?;
        let from =
            latest.iter().find_map(|row| Some(request_of(&self.vault, row).ok()?.letter?.from)).unwrap_or_default();

        let (request, revision) = match (unsaved, draft, copy) {
            (Some(request), ..) => (request, 0),
            (None, Some(key), _) => {
                let found = store::drafts::find(db, grant.actor, key).await?;
                let (sealed, revision) = found.ok_or_else(|| Problem::not_found(Phrase::new("problem-draft-gone")))?;
                (self.vault.unseal(Purpose::Variables, &sealed)?, revision)
            }
            (None, None, Some(id)) => (self.copy_of(&grant, id, day, from).await?, 0),
            (None, None, None) => {
                let words = vec![Words { locale: catalogue.settings.locale.clone(), ..Words::default() }];
                let channels = channels.iter().copied().filter(|channel| *channel == Channel::Email).collect();
                (
                    AnnouncementRequest {
                        letter: Some(Letter { words, channels, from, ..Letter::default() }),
                        ..Default::default()
                    },
                    0,
                )
            }
        };
        let time_zone = catalogue.settings.zone.iana_name().unwrap_or("UTC").to_owned();
        Ok(Opening { names: self.names_in(&grant, &request).await?, request, revision, channels, time_zone })
    }

    async fn copy_of(
        &self,
        grant: &Grant<'_>,
        id: AnnouncementId,
        day: Option<Day>,
        from: String,
    ) -> Result<AnnouncementRequest> {
        let row = self.find_announcement(grant, id).await?;
        let mut request =
            AnnouncementRequest { asks_again: None, send_at: None, instead_of: None, ..request_of(&self.vault, &row)? };
        if let Some(day) = day {
            let time = self
                .occurrences(&row, &request)
                .into_iter()
                .find(|(one, _)| *one == day)
                .ok_or_else(super::repeats::day_is_gone)?
                .1;
            (request.repeat, request.send_at, request.instead_of) = (None, Some(time), Some((id, day)));
        }
        request.question.iter_mut().for_each(|question| question.closes_at = None);
        if let Some(letter) = &mut request.letter {
            // A sheet's cells were not kept, and its readers must not get a letter without them.
            if letter.sheet.take().is_some() {
                request.recipients.clear();
            }
            if row.author != grant.actor {
                letter.from = from;
            }
        }
        Ok(request)
    }

    async fn names_in(&self, grant: &Grant<'_>, request: &AnnouncementRequest) -> Result<BTreeMap<String, String>> {
        let (own, db) = (self.audience_of(grant, request, &mut Faults::default()).await?, &mut self.store.reader());
        let groups = store::groups::by_row_ids(db, &Vec::from_iter(own.groups))
            .await?
            .into_iter()
            .map(|group| (group.key, group.name));
        let people = store::recipients::labels(db, &Vec::from_iter(own.listed)).await?.into_values();
        Ok(groups.chain(people).filter_map(|(key, name)| Some((key.to_string(), name?))).collect())
    }

    /// Returns whether there was any work.
    pub(crate) async fn remove_old_drafts(&self) -> Result<bool> {
        let cutoff = self.now() - KEPT_FOR;
        let Some(id) = store::drafts::oldest(&mut self.store.reader(), cutoff).await? else { return Ok(false) };
        transact!(self, |tx| Ok(store::drafts::remove_old(tx, id, cutoff).await?)).map(|()| true)
    }
}
