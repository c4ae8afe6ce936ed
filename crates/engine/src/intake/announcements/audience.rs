//! Checks an announcement and its audience. A teacher is confined to their own groups and their members here.

use std::collections::{BTreeSet, HashMap};

use domain::view::announcement::{AnnouncementRequest, Forecast};
use domain::view::upcoming::Audience;
use domain::wire::event::EventRequest;
use domain::{AnnouncementId, Code, Faults, Loose, Period, Permission, Phrase, PlatformId, Problem};
use store::announcements::AnnouncementRow;
use store::expansions::AudienceSpec;
use store::off_thread;
use store::recipients::RecipientRowId;

use super::request_of;
use crate::delivery::Memberships;
use crate::intake::events::check::{Submission, Wording, check_worded};
use crate::{Caller, Engine, Grant, Result};

impl Engine {
    /// Checks a new announcement in each of the organisations, or in the caller's if none is given.
    pub(super) async fn check_in_each(
        &self,
        caller: &Caller,
        request: &AnnouncementRequest,
        organisations: &[Code],
    ) -> Result<Vec<(Engine, Submission, Forecast)>> {
        let grant = self.require_or_teach(caller, Permission::Announce)?;
        // The form has no seconds, so the current minute does not count as past.
        if request.send_at.is_some_and(|at| at + Period::minutes(1) <= self.now()) {
            return Err(Problem::invalid_at("/send_at", Phrase::new("fault-in-the-past")));
        }
        for earlier in request.asks_again.into_iter().chain(request.instead_of.map(|(series, _)| series)) {
            self.find_announcement(&grant, earlier).await?;
        }
        let mut ids = BTreeSet::from_iter(organisations.is_empty().then(|| self.organisation_id()));
        for key in organisations {
            self.require(caller, Permission::ManageInstall)?;
            ids.insert(self.catalogue().named(key)?.id());
        }
        let mut checked = Vec::new();
        for engine in ids.into_iter().map(|id| self.within(id)) {
            let check = async {
                engine.require_not_suspended()?;
                engine.check_announcement(&grant, request).await
            };
            let submission = check.await.map_err(|problem| match organisations {
                [] => problem,
                _ => {
                    let detail = Phrase::new("problem-in-organisation").with("name", engine.catalogue().name());
                    Problem { detail: detail.nest("problem", problem.detail.clone()), ..problem }
                }
            })?;
            let forecast = engine.forecast(&submission).await?;
            checked.push((engine, submission, forecast));
        }
        Ok(checked)
    }

    pub(super) async fn check_announcement(
        &self,
        grant: &Grant<'_>,
        request: &AnnouncementRequest,
    ) -> Result<Submission> {
        let (catalogue, mut faults) = (self.catalogue(), Faults::default());
        let AnnouncementRequest { scenario, variables, send_at, deliver_to, question, .. } = request.clone();
        // `everyone` only tells the check that there is an audience: `audience_spec` is what the event gets.
        let mut value = EventRequest {
            scenario: scenario.unwrap_or_default(),
            variables,
            everyone: true,
            send_at,
            deliver_to,
            question,
            ..Default::default()
        };
        if let Some(repeat) = &request.repeat {
            repeat.check(&catalogue.settings.zone, self.now(), &mut faults);
            let has_a_sheet = request.letter.as_ref().is_some_and(|letter| letter.sheet.is_some());
            if has_a_sheet
                || send_at.is_some()
                || value.question.as_ref().is_some_and(|question| question.closes_at.is_some())
            {
                faults.add("/repeat", Phrase::new("fault-cannot-repeat"));
            }
        }
        let has_rows = request
            .letter
            .as_ref()
            .and_then(|letter| letter.sheet.as_ref())
            .is_some_and(|sheet| !sheet.rows.is_empty());
        let audience_spec =
            if has_rows { AudienceSpec::default() } else { self.audience_of(grant, request, &mut faults).await? };
        let wording = match &request.letter {
            Some(letter) => Wording::Letter(self.check_letter(grant, letter, &mut value, &mut faults).await?),
            None => Wording::Scenario,
        };
        // Staff can read all of an announcement, so it cannot have secret variables.
        let template = catalogue.template_of(&value.scenario).filter(|_| request.letter.is_none());
        if template.is_some_and(|template| template.source().variables.iter().any(|variable| variable.secret)) {
            faults.add("/scenario", Phrase::new("fault-secret-announcement"));
        }
        if *value.scenario == *render::EMERGENCY {
            faults.add("/scenario", Phrase::new("fault-no-scenario").with("code", &value.scenario));
        }
        let (engine, author) = (self.clone(), grant.actor);
        off_thread(move || {
            check_worded(
                &engine.vault,
                &catalogue,
                &engine.clock,
                author,
                Loose { value, faults },
                audience_spec,
                wording,
            )
        })
        .await
    }

    pub(crate) async fn describe_audience(&self, request: &AnnouncementRequest) -> Result<Audience> {
        let groups = store::groups::find(&mut self.store.reader(), &Vec::from_iter(&request.groups)).await?;
        let name = |key: &PlatformId| {
            groups
                .iter()
                .find(|group| group.key == *key)
                .and_then(|group| group.name.clone())
                .unwrap_or_else(|| key.to_string())
        };
        let sheet = request.letter.as_ref().and_then(|letter| letter.sheet.as_ref());
        let named = request.recipients.len() + sheet.map_or(0, |sheet| sheet.rows.len());
        Ok(Audience { everyone: request.everyone, groups: request.groups.iter().map(name).collect(), named })
    }

    /// A group or a person outside the grant gets the same error as one that does not exist.
    pub(super) async fn audience_of(
        &self,
        grant: &Grant<'_>,
        request: &AnnouncementRequest,
        faults: &mut Faults,
    ) -> Result<AudienceSpec> {
        let AnnouncementRequest { groups, recipients, everyone, .. } = request;
        let (db, mut spec) = (&mut self.store.reader(), AudienceSpec::default());
        spec.everyone = *everyone && grant.groups.is_none();
        if !spec.everyone && (*everyone || (groups.is_empty() && recipients.is_empty())) {
            faults.add("/groups", Phrase::new("fault-no-group-chosen"));
        }
        let mut found = store::groups::find(db, &Vec::from_iter(groups)).await?;
        found.retain(|group| grant.groups.is_none_or(|own| own.contains(&group.id)));
        for (index, key) in groups.iter().enumerate() {
            let group = found.iter().find(|group| group.key == *key);
            let group = group.ok_or_else(|| Phrase::new("fault-no-group").with("key", key));
            spec.groups.extend(faults.check(format!("/groups/{index}"), group).map(|group| group.id));
        }
        let people = store::recipients::find(db, &Vec::from_iter(recipients)).await?;
        let allowed =
            self.among_granted(grant, people.iter().filter(|row| !row.deleted).map(|row| row.id).collect()).await?;
        let allowed = BTreeSet::from_iter(allowed);
        let people: HashMap<_, _> =
            people.iter().filter(|row| allowed.contains(&row.id)).map(|row| (&row.platform_id, row.id)).collect();
        for (index, id) in recipients.iter().enumerate() {
            let person = people.get(id).ok_or_else(|| Phrase::new("fault-no-recipient"));
            spec.listed.extend(faults.check(format!("/recipients/{index}"), person));
        }
        Ok(spec)
    }

    /// Returns those of the recipients whom the grant covers.
    pub(crate) async fn among_granted(
        &self,
        grant: &Grant<'_>,
        mut ids: Vec<RecipientRowId>,
    ) -> Result<Vec<RecipientRowId>> {
        if let Some(groups) = grant.groups {
            let own = AudienceSpec { groups: groups.clone(), ..AudienceSpec::default() };
            let memberships = Memberships::of(&mut self.store.reader(), &ids).await?;
            ids.retain(|id| memberships.is_in(*id, &own));
        }
        Ok(ids)
    }

    pub(crate) async fn find_announcement(&self, grant: &Grant<'_>, id: AnnouncementId) -> Result<AnnouncementRow> {
        let row = super::find(&mut self.store.reader(), id).await?;
        if self.may_see(grant, &row).await? {
            Ok(row)
        } else {
            Err(Problem::not_found(Phrase::new("problem-nothing-named")))
        }
    }

    /// A teacher sees their own announcements, for as long as one of the groups or people is still theirs.
    pub(crate) async fn may_see(&self, grant: &Grant<'_>, row: &AnnouncementRow) -> Result<bool> {
        if grant.groups.is_none() || row.author != grant.actor {
            return Ok(grant.groups.is_none());
        }
        Ok(!self
            .audience_of(grant, &super::letter::without_rows(request_of(&self.vault, row)?), &mut Faults::default())
            .await?
            .is_empty())
    }
}
