//! Events that staff write in the console. An announcement to a large audience needs a second person's approval.

mod audience;
pub(super) mod describe;
mod drafts;
pub(super) mod letter;
pub(super) mod preview;
pub(super) mod recount;
mod repeats;

use crate::people::Recipient;

use domain::scenario::DeliverTo;

use domain::view::announcement::{Announceable, AnnouncementPreview, AnnouncementRequest, Forecast};
use domain::{Actor, AnnouncementId, AuditAction, Code, Locale, Object, Permission, Phrase, Problem, ProblemCode};
use store::announcements::AnnouncementRow;
use store::files::Holder;
use store::{Json, Reader, Transaction};

use super::events::accept::store_event;
use super::events::check::Submission;
use crate::catalogue::Catalogue;
use crate::delivery::{Personal, PinnedEvent, Situation, Target};
use crate::{Caller, Engine, Grant, Purpose, Result, Vault, audit};

const APPROVAL_ABOVE: &str = "announcement_approval_above";
const DEFAULT_APPROVAL_ABOVE: u32 = 1_000;

impl Engine {
    pub fn announceable(&self, caller: &Caller) -> Result<Vec<Announceable>> {
        self.require_or_teach(caller, Permission::Announce)?;
        let catalogue = self.catalogue();
        let announceable = catalogue.scenarios.iter().filter_map(|(code, scenario)| {
            let variables =
                catalogue.template_of(code).filter(|_| **code != *render::EMERGENCY)?.source().variables.clone();
            let name = scenario.value.name.clone().unwrap_or_else(|| code.to_string());
            variables.iter().all(|variable| !variable.secret).then(|| Announceable {
                code: code.clone(),
                name,
                variables,
                deliver_to: scenario.value.deliver_to,
            })
        });
        Ok(announceable.collect())
    }

    /// With `organisations`, the forecast is their sum, and the messages are the first one's.
    #[crate::boxed]
    pub async fn preview_announcement(
        &self,
        caller: &Caller,
        request: &AnnouncementRequest,
        organisations: &[Code],
    ) -> Result<AnnouncementPreview> {
        let checked = self.check_in_each(caller, request, organisations).await?;
        let (engine, first, _) = &checked[0];
        Ok((
            checked.iter().map(|(_, _, forecast)| forecast).sum(),
            messages_of(&engine.catalogue(), &first.event, request),
        ))
    }

    #[crate::boxed]
    pub async fn announce(&self, caller: &Caller, request: &AnnouncementRequest) -> Result<AnnouncementId> {
        Ok(self.announce_in(caller, request, &[], None).await?[0])
    }

    /// Makes one announcement in each of the organisations, or in the caller's if none is given. All are made or none.
    /// `draft` is removed, so another tab cannot send it again.
    #[crate::boxed]
    pub async fn announce_in(
        &self,
        caller: &Caller,
        request: &AnnouncementRequest,
        organisations: &[Code],
        draft: Option<&Code>,
    ) -> Result<Vec<AnnouncementId>> {
        let mut checked = self.check_in_each(caller, request, organisations).await?;
        let author = checked[0].1.event.row.caller;
        let ids = transact!(self, |tx| {
            let mut ids = Vec::new();

            for (engine, submission, forecast) in &mut checked {
                tx.switch_to(engine.organisation_id());
                let id = engine.add_announcement(tx, request, submission, forecast, None).await?;
                audit(tx, self.now(), author, AuditAction::Announced, id).await?;
                ids.push(id);
            }
            tx.switch_to(self.organisation_id());
            if let Some((series, day)) = request.instead_of {
                self.change_repeat(tx, series, Some(day), Some(ids[0])).await?;
            }
            match draft {
                Some(draft) if !store::drafts::remove(tx, author, draft).await? => {
                    Err(Problem::conflict(Phrase::new("problem-draft-gone")))
                }
                _ => Ok(ids),
            }
        })?;
        self.wake.expanders();
        Ok(ids)
    }

    /// Starts it, unless it needs an approval that it does not have.
    async fn add_announcement(
        &self,
        tx: &mut Transaction,
        request: &AnnouncementRequest,
        submission: &mut Submission,
        forecast: &Forecast,
        decided_by: Option<Actor>,
    ) -> Result<AnnouncementId> {
        let mut row = AnnouncementRow {
            id: AnnouncementId::default(),
            sealed_request: self.vault.seal(Purpose::Variables, request),
            forecast: Json(forecast.clone()),
            author: submission.event.row.caller,
            created_at: self.now(),
            decided_by,
            event: None,
            last_group: submission.audience_spec.groups.last().copied().unwrap_or_default(),
            next_at: None,
        };
        if forecast.approval_above.is_none() || decided_by.is_some() {
            self.start(tx, &mut row, submission).await?;
        } else {
            store::approval_notices::add(tx, row.author, self.now()).await?;
        }
        let id = store::announcements::add(tx, &row).await?;
        let held = submission.event.row.attachments().iter().filter(|_| row.event.is_none());
        store::files::add_uses(tx, &Vec::from_iter(held.map(|file| (Holder::Announcement(id).task(), file)))).await?;
        Ok(id)
    }

    /// Stores its event, or gives it its first time if it repeats.
    async fn start(&self, tx: &mut Transaction, row: &mut AnnouncementRow, submission: &mut Submission) -> Result<()> {
        let (request, catalogue) = (request_of(&self.vault, row)?, self.catalogue());
        if let Some(repeat) = &request.repeat {
            row.next_at = Some(repeats::next_time(repeat, &catalogue, self.now()));
            return Ok(());
        }
        row.event = Some(store_event(&self.vault, &catalogue, &self.clock, tx, submission).await?);
        close_earlier(tx, &request, self.now()).await?;
        row.sealed_request = self.vault.seal(Purpose::Variables, &letter::without_rows(request));
        Ok(())
    }

    /// Validates and forecasts the announcement again, then sends it with the template version that is live now.
    #[crate::boxed]
    pub async fn approve_announcement(&self, caller: &Caller, id: AnnouncementId) -> Result<()> {
        let actor = self.require(caller, Permission::ApproveAnnouncements)?;
        let mut row = find(&mut self.store.reader(), id).await?;
        let action = announcement_approval_by(&self.catalogue(), actor, &row)?;
        let mut submission = self.check_announcement(&as_author(&row), &request_of(&self.vault, &row)?).await?;
        if submission.audience_spec.groups.iter().any(|group| *group > row.last_group) {
            return Err(Problem::conflict(Phrase::new("problem-group-replaced")));
        }
        (row.forecast, row.decided_by) = (Json(self.forecast(&submission).await?), Some(actor));
        transact!(self, |tx| {
            let mut row = row.clone();
            self.start(tx, &mut row, &mut submission).await?;
            decide(tx, &row).await?;
            audit(tx, self.now(), actor, action, id).await
        })?;
        self.wake.expanders();
        Ok(())
    }

    /// An approver rejects the announcement, or its author withdraws it.
    #[crate::boxed]
    pub async fn decline_announcement(&self, caller: &Caller, id: AnnouncementId) -> Result<()> {
        let as_approver =
            self.require(caller, Permission::ApproveAnnouncements).map(|actor| Grant { actor, groups: None });
        let grant = as_approver.or_else(|_| self.require_or_teach(caller, Permission::Announce))?;
        let (actor, row) = (grant.actor, self.find_announcement(&grant, id).await?);
        let sealed_request = self.vault.seal(Purpose::Variables, &letter::without_rows(request_of(&self.vault, &row)?));
        let row = AnnouncementRow { decided_by: Some(actor), sealed_request, ..row };
        if actor != row.author {
            self.require(caller, Permission::ApproveAnnouncements)?;
        }
        transact!(self, |tx| {
            decide(tx, &row).await?;
            audit(tx, self.now(), actor, AuditAction::AnnouncementDeclined, id).await
        })
    }

    /// The number of people above which an announcement needs approval.
    #[crate::boxed]
    pub async fn approval_threshold(&self, caller: &Caller) -> Result<u32> {
        self.require(caller, Permission::ManageSettings)?;
        approval_above(&mut self.store.reader()).await
    }

    #[crate::boxed]
    pub async fn set_approval_threshold(&self, caller: &Caller, typed: &str) -> Result<()> {
        let actor = self.require(caller, Permission::ManageSettings)?;
        let no_number = |_| Problem::invalid_at("/people", Phrase::new("fault-whole-number").count("max", u32::MAX));
        let people: u32 = typed.trim().parse().map_err(no_number)?;
        transact!(self, |tx| {
            store::settings::set(tx, APPROVAL_ABOVE, &people).await?;
            audit(tx, self.now(), actor, AuditAction::SettingsChanged, format!("{APPROVAL_ABOVE}={people}")).await
        })
    }

    async fn forecast(&self, submission: &Submission) -> Result<Forecast> {
        let (run, languages) = self.dry_run(submission, &Default::default()).await?;
        let (people, threshold) = (languages.values().sum(), approval_above(&mut self.store.reader()).await?);
        let approval_above = (people > u64::from(threshold)).then_some(threshold);
        Ok(Forecast { people, languages, reach: run.reach, approval_above })
    }
}

/// Closes the question that an announcement asks again. Its answers stay, with the words that they were given to.
async fn close_earlier(tx: &mut Transaction, request: &AnnouncementRequest, now: domain::Time) -> Result<()> {
    let Some(earlier) = request.asks_again else { return Ok(()) };
    match store::announcements::find(tx, earlier).await?.and_then(|earlier| earlier.event) {
        Some(event) => super::questions::close(tx, event, now).await,
        None => Ok(()),
    }
}

/// A teacher's groups were checked when they submitted the announcement.
fn as_author(row: &AnnouncementRow) -> Grant<'static> {
    Grant { actor: row.author, groups: None }
}

fn announcement_approval_by(catalogue: &Catalogue, actor: Actor, row: &AnnouncementRow) -> Result<AuditAction> {
    if actor != row.author {
        Ok(AuditAction::AnnouncementApproved)
    } else if catalogue.settings.self_approval {
        Ok(AuditAction::AnnouncementSelfApproved)
    } else {
        Err(Problem::new(ProblemCode::Forbidden, Phrase::new("problem-own-announcement")))
    }
}

/// A reader and a learner whose names say what they stand for.
fn stand_in(event: &PinnedEvent, locale: &Locale) -> Target {
    let named = |name: Phrase, id: &str| {
        let mut one = Recipient::default();
        (one.name, one.platform_id) = (Some(i18n::say(locale.language(), &name)), id.parse().unwrap_or_default());
        one.preferences.locale = Some(locale.clone());
        one.into()
    };
    let subject =
        (event.row.deliver_to != DeliverTo::Learner).then(|| named(Phrase::new("announcement-learner-name"), "1"));
    let recipient = event.row.is_letter.then(|| named(Phrase::new("announcement-reader-name"), "2"));
    Target { subject, recipient, ..Target::default() }
}

/// Stands for a sheet's cells, which differ for each reader.
fn headings(request: &AnnouncementRequest) -> Object {
    let columns = request.letter.iter().filter_map(|letter| letter.sheet.as_ref()).flat_map(|sheet| &sheet.columns);
    columns.enumerate().map(|(index, name)| (render::column_variable(index), format!("[{name}]").into())).collect()
}

/// Renders the messages for nobody in particular, in the default time zone. A letter is given in each of its languages.
fn messages_of(
    catalogue: &Catalogue,
    event: &PinnedEvent,
    request: &AnnouncementRequest,
) -> Vec<domain::message::Message> {
    let in_language = |locale: &Locale| {
        let personal = Some(Personal::new(&event.template, headings(request), Default::default()).0.into());
        messages_for(catalogue, event, &Target { personal, ..stand_in(event, locale) })
    };
    match event.row.is_letter {
        true => event.template.source().content.keys().flat_map(in_language).collect(),
        false => in_language(&catalogue.settings.locale),
    }
}

pub(crate) fn messages_for(
    catalogue: &Catalogue,
    event: &PinnedEvent,
    target: &Target,
) -> Vec<domain::message::Message> {
    let situation = Situation::new(catalogue, event, target);
    event.steps().filter_map(|step| Some(situation.render_for_staff(step.channel).ok()?.message)).collect()
}

pub(super) fn request_of(vault: &Vault, row: &AnnouncementRow) -> Result<AnnouncementRequest> {
    vault.unseal(Purpose::Variables, &row.sealed_request)
}

async fn approval_above(db: &mut Reader) -> Result<u32> {
    Ok(store::settings::setting(db, APPROVAL_ABOVE).await?.unwrap_or(DEFAULT_APPROVAL_ABOVE))
}

async fn find(db: &mut Reader, id: AnnouncementId) -> Result<AnnouncementRow> {
    store::announcements::find(db, id).await?.ok_or_else(|| Problem::not_found(Phrase::new("problem-nothing-named")))
}

async fn decide(tx: &mut Transaction, row: &AnnouncementRow) -> Result<()> {
    let decided = store::announcements::decide(tx, row).await?;
    decided.then_some(()).ok_or_else(|| Problem::conflict(Phrase::new("problem-announcement-decided")))?;
    let holder = row.next_at.is_none().then(|| Holder::Announcement(row.id).task());
    Ok(store::files::end_uses(tx, holder.as_slice()).await?)
}
