//! An emergency is an event that goes by every channel at once, and asks the guardians to acknowledge it.

use crate::people::normalise;
use std::collections::BTreeSet;

use domain::history::Reason;
use domain::scenario::DeliverTo;
use domain::view::family::{Drill, Emergency, EmergencyKind, EmergencyRequest, Gap};
use domain::wire::event::EventRequest;
use domain::{Actor, AuditAction, Channel, EventId, Faults, Loose, Object, Permission, Phrase, Problem, limits};
use serde_json::json;
use store::events::EventRow;

use super::events::accept::store_event;
use super::events::check::Submission;
use super::questions::follow;
use crate::delivery::{Chunks, Situation, Target, mark_suppressed, preview_guardians};
use crate::{Caller, Engine, Purpose, Result, actor_names, audit};

const ALL_CLEAR: &str = "all_clear";
const LISTED: u32 = 100;
/// It goes by SMS too.
const DETAILS_CHARS: usize = 300;

impl Engine {
    #[crate::boxed]
    pub async fn send_emergency(&self, caller: &Caller, request: &EmergencyRequest) -> Result<EventId> {
        let actor = self.require(caller, Permission::SendEmergencies)?;
        self.require_not_suspended()?;
        if request.kind == EmergencyKind::Other && request.details.trim().is_empty() {
            return Err(Problem::invalid_at("/details", Phrase::new("fault-required")));
        }
        let mut submission = self.check_emergency(actor, request.kind.as_str(), request).await?;
        let id = transact!(self, |tx| {
            let id = store_event(&self.vault, &self.catalogue(), &self.clock, tx, &mut submission).await?;
            audit(tx, self.now(), actor, AuditAction::EmergencySent, id).await.map(|()| id)
        })?;
        self.wake.expanders();
        Ok(id)
    }

    /// Goes to the learners of the emergency and their guardians. What is unsent of the emergency is cancelled.
    #[crate::boxed]
    pub async fn send_all_clear(&self, caller: &Caller, id: EventId, details: String) -> Result<()> {
        let (actor, db) = (self.require(caller, Permission::SendEmergencies)?, &mut self.store.reader());
        self.require_not_suspended()?;
        let all_clear =
            self.check_emergency(actor, ALL_CLEAR, &EmergencyRequest { details, ..Default::default() }).await?;
        let emergency =
            store::events::find(db, &[id]).await?.pop().filter(|one| one.is_emergency && one.follows.is_none());
        emergency.ok_or_else(|| super::events::no_event(id))?;

        // First, or a late retry of the emergency could arrive after the all-clear.
        transact!(self, |tx| {
            store::expansions::finish(tx, &[id]).await?;
            super::questions::close(tx, id, self.now()).await
        })?;
        let told = BTreeSet::from_iter(
            store::subjects::asked(db, id).await?.iter().map(|row| row.subject.unwrap_or(row.recipient)),
        );
        self.stop_reminders(id).await?;
        let mut sweep = super::cancellations::sweep::Sweep::new(self, false);
        sweep.events(&[id]).await?;
        transact!(self, |tx| {
            store::events::lock(tx, id).await?;
            let followers = store::events::following(tx, &[id]).await?;
            if store::events::find(tx, &followers).await?.iter().any(|one| one.question.is_none()) {
                return Err(Problem::conflict(Phrase::new("problem-all-clear-sent")));
            }
            let row = EventRow { question: None, ..all_clear.event.row.clone() };
            follow(&self.catalogue(), tx, row, id, told.clone(), self.now()).await?;
            audit(tx, self.now(), actor, AuditAction::AllClearSent, id).await
        })?;
        self.wake.expanders();
        Ok(())
    }

    /// Newest first.
    #[crate::boxed]
    pub async fn emergencies(&self, caller: &Caller) -> Result<Vec<Emergency>> {
        self.require(caller, Permission::SendEmergencies)?;
        let db = &mut self.store.reader();
        let (rows, mut all) = (store::events::of_emergencies(db, LISTED).await?, Vec::new());
        let names = actor_names(&self.vault, db, caller, &Vec::from_iter(rows.iter().map(|row| row.caller))).await?;
        for row in rows.iter().filter(|row| row.follows.is_none()) {
            let given: Object =
                self.vault.unseal_optional(Purpose::Variables, &row.sealed_variables)?.unwrap_or_default();
            let text = |name| given.get(name).and_then(|value| value.as_str()).unwrap_or_default();
            let all_clear = rows.iter().find(|one| one.follows == Some(row.id) && one.question.is_none());
            all.push(Emergency {
                id: row.id,
                kind: text("kind").parse().unwrap_or(EmergencyKind::Other),
                details: text("details").to_owned(),
                author: names[&row.caller].clone(),
                sent_at: row.created_at,
                cleared_at: all_clear.map(|one| one.created_at),
            });
        }
        Ok(all)
    }

    /// Sends nothing. An inbox reaches nobody who is not looking at it, so only the other channels count.
    #[crate::boxed]
    pub async fn drill(&self, caller: &Caller) -> Result<Drill> {
        let actor = self
            .require(caller, Permission::SendEmergencies)
            .or_else(|_| self.require(caller, Permission::WriteRecipients))?;
        let Submission { mut event, audience_spec, .. } =
            self.check_emergency(actor, "lockdown", &Default::default()).await?;
        (event.row.deliver_to, event.row.channels) = (DeliverTo::Guardians, None);
        let (catalogue, db, nobody) = (self.catalogue(), &mut self.store.reader(), BTreeSet::new());
        let obstacle = |target: &Target, channel| {
            let situation = Situation::new(&catalogue, &event, target);
            let is_real = || situation.eligible_providers(channel).next().is_some_and(|first| !first.is_sandbox());
            let is_landline = || {
                matches!(channel, Channel::Sms | Channel::Whatsapp)
                    && target.address(channel).is_some_and(normalise::is_landline)
            };
            // Only a send shows whether a work chat knows their phone.
            let found = target
                .lookup(channel)
                .map(|_| Reason::NoAddress)
                .or_else(|| situation.obstacle(channel, self.now()))
                .or_else(|| (!is_real()).then_some(Reason::NotConfigured));
            found.or_else(|| is_landline().then_some(Reason::Unreachable))
        };
        let channels =
            Vec::from_iter(Channel::EXTERNAL.iter().copied().filter(|channel| catalogue.reports_on(*channel)));
        let (mut chunks, mut drill) = (Chunks::new(&audience_spec, &nobody), Drill::default());
        while let Some(learners) = chunks.next(&self.vault, db).await? {
            let mut targets = preview_guardians(&self.vault, db, &event, learners).await?;
            for &channel in &channels {
                mark_suppressed(
                    &self.vault,
                    db,
                    channel,
                    targets.iter_mut().map(|one| (catalogue.id(), one)).collect(),
                )
                .await?;
            }
            for family in
                targets.chunk_by(|one, next| one.learner().map(|one| one.id) == next.learner().map(|one| one.id))
            {
                drill.learners += 1;
                if family.iter().any(|one| channels.iter().any(|channel| obstacle(one, *channel).is_none())) {
                    continue;
                }
                drill.unreachable += 1;
                let guardians = family.iter().filter(|one| one.barred.is_none()).filter_map(|one| {
                    let reasons = channels.iter().filter_map(|&channel| Some((channel, obstacle(one, channel)?)));
                    Some((
                        one.recipient.as_ref()?.person(),
                        reasons.filter(|(_, why)| *why != Reason::NoAddress).collect(),
                    ))
                });
                let learner = family[0].learner().filter(|_| drill.gaps.len() < limits::ITEMS);
                drill
                    .gaps
                    .extend(learner.map(|learner| Gap { learner: learner.person(), guardians: guardians.collect() }));
            }
        }
        Ok(drill)
    }

    async fn check_emergency(&self, actor: Actor, kind: &str, request: &EmergencyRequest) -> Result<Submission> {
        let (details, mut faults) = (request.details.trim(), Faults::default());
        if details.chars().count() > DETAILS_CHARS {
            faults.add("/details", Phrase::new("fault-too-long").count("max", DETAILS_CHARS));
        }
        let value = EventRequest {
            scenario: render::EMERGENCY.parse().expect("it is a valid code"),
            everyone: request.groups.is_empty(),
            groups: request.groups.clone(),
            variables: [("kind".to_owned(), json!(kind)), ("details".to_owned(), json!(details))].into_iter().collect(),
            deliver_to: Some(DeliverTo::Both),
            question: Some(Default::default()),
            ..EventRequest::default()
        };
        let mut submission = self.check_in_advance(actor, Loose { value, faults }).await?;
        let event = &mut submission.event;
        event.scenario = event.scenario.for_an_emergency().into();
        // Recording a skipped delivery for each channel without a provider would only delay it.
        let is_in_use = |one: &Channel| !one.is_external() || self.catalogue().providers_on(*one).next().is_some();
        event.row.channels = Some(store::Json(Channel::ALL.iter().copied().filter(is_in_use).collect()));
        (event.row.is_emergency, event.row.expires_at) =
            (true, event.scenario.expires_after.map(|after| event.row.send_at + after));
        Ok(submission)
    }
}
