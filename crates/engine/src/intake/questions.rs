//! Reminds those who have not answered. A reminder is an event that follows the one that asked, in the same words.

use std::collections::{BTreeSet, HashMap, HashSet};

use domain::scenario::DeliverTo;
use domain::{AuditAction, EventId, Period, Permission, Phrase, Problem, Time, limits};
use store::events::EventRow;
use store::expansions::{AudienceSpec, ExpansionRow};
use store::questions::{self, AnswerRow};
use store::recipients::RecipientRowId;
use store::{Json, Transaction};

use super::cancellations::sweep::Sweep;
use crate::catalogue::Catalogue;
use crate::delivery::answers::{counted, is_closed, no_question, reminders_of, standings};
use crate::delivery::{Personal, PinnedEvent, Target, files};
use crate::{Caller, Engine, Grant, Result, Vault, audit, is_permanent_error};

/// So that two people who press at once send one reminder.
const BETWEEN_REMINDERS: Period = Period::minutes(10);

impl Engine {
    /// Returns whether a question was due. After downtime it sends one reminder, however many were missed.
    #[crate::boxed]
    pub(crate) async fn remind_of_questions(&self) -> Result<bool> {
        let Some((id, owner)) = questions::due(&mut self.store.reader(), self.now()).await? else { return Ok(false) };
        self.refresh_catalogue().await?;
        let (engine, now) = (self.within(owner), self.now());
        let reminded = transact!(engine, |tx| {
            let asked = store::events::lock(tx, id).await?;
            if let Some(asked) =
                questions::take(tx, id, now).await?.then_some(asked).flatten().filter(|one| !is_closed(one, now))
            {
                let next = asked.question.as_ref().and_then(|question| question.0.reminder_after(now));
                questions::schedule(tx, &Vec::from_iter(next.map(|at| (id, owner, at)))).await?;
                let learners = unanswered(tx, &asked).await?;
                add_reminder(&engine.catalogue(), tx, &asked, learners, now).await?;
            }
            Ok(())
        });
        if reminded.as_ref().is_err_and(is_permanent_error) {
            tracing::error!(event = %id, "a question cannot be read, and gets no more reminders");
            transact!(engine, |tx| Ok(questions::unschedule(tx, &[id]).await?))?;
        }
        self.wake.expanders();
        reminded.map(|()| true)
    }

    /// Returns how many learners it is for.
    #[crate::boxed]
    pub async fn remind_unanswered(&self, caller: &Caller, id: EventId) -> Result<u64> {
        let (grant, asked) = self.question_for(caller, Permission::Announce, id).await?;
        self.require_not_suspended()?;
        let learners = unanswered(&mut self.store.reader(), &asked).await?;
        let (learners, now) = (self.among_granted(&grant, learners).await?, self.now());
        transact!(self, |tx| {
            if store::events::lock(tx, id).await?.is_none_or(|asked| is_closed(&asked, now)) {
                return Err(Problem::conflict(Phrase::new("problem-question-closed")));
            }
            if reminders_of(tx, id).await?.iter().any(|one| now < one.created_at + BETWEEN_REMINDERS) {
                return Err(Problem::conflict(Phrase::new("problem-reminded-just-now")));
            }
            add_reminder(
                &self.catalogue(),
                tx,
                &EventRow { caller: grant.actor, ..asked.clone() },
                learners.clone(),
                now,
            )
            .await?;
            audit(tx, now, grant.actor, AuditAction::RemindersSent, id).await
        })?;
        self.wake.expanders();
        Ok(learners.len() as u64)
    }

    /// Finds an event that asks. A teacher finds only their own, and whoever may send an emergency finds emergencies.
    pub(crate) async fn question_for<'a>(
        &self,
        caller: &'a Caller,
        permission: Permission,
        id: EventId,
    ) -> Result<(Grant<'a>, EventRow)> {
        let asked = store::events::find(&mut self.store.reader(), &[id]).await?.pop();
        let asked = asked.filter(|event| event.asked_in() == Some(id));
        let of_emergencies =
            self.require(caller, Permission::SendEmergencies).map(|actor| Grant { actor, groups: None });
        let grant = match (of_emergencies, asked.as_ref().is_some_and(|event| event.is_emergency)) {
            (Ok(grant), true) => grant,
            (Err(refusal), true) if permission != Permission::ReadHistory => return Err(refusal),
            _ => self.require_or_teach(caller, permission)?,
        };
        let is_theirs = |event: &EventRow| grant.groups.is_none() || event.caller == grant.actor;
        asked.filter(is_theirs).ok_or_else(no_question).map(|asked| (grant, asked))
    }

    /// Cancels the reminders of a question that have not left.
    pub(super) async fn stop_reminders(&self, event: EventId) -> Result<()> {
        let reminders = reminders_of(&mut self.store.reader(), event).await?;
        let mut sweep = Sweep::new(self, false);
        sweep.events(&Vec::from_iter(reminders.iter().map(|one| one.id))).await?;
        sweep.finish().await.map(drop)
    }
}

async fn unanswered(db: &mut store::Reader, asked: &EventRow) -> Result<Vec<RecipientRowId>> {
    let all = standings(db, asked).await?.into_iter();
    Ok(all.filter(|(_, one)| one.is_awaited()).map(|(learner, _)| learner).collect())
}

async fn add_reminder(
    catalogue: &Catalogue,
    tx: &mut Transaction,
    asked: &EventRow,
    learners: Vec<RecipientRowId>,
    now: Time,
) -> Result<()> {
    let deliver_to = if asked.deliver_to == DeliverTo::Learner { DeliverTo::Learner } else { DeliverTo::Guardians };
    let expires_at =
        asked.question.as_ref().and_then(|question| question.0.closes_at).or(asked.expires_at.filter(|at| *at > now));
    let row = EventRow {
        deliver_to,
        expires_at,
        template_version: asked.current_version(),
        restored_version: None,
        ..asked.clone()
    };
    if learners.is_empty() {
        Ok(())
    } else {
        follow(catalogue, tx, row, asked.id, learners.into_iter().collect(), now).await
    }
}

/// Stores `row` as a new event about these learners, which follows the event `first`.
pub(super) async fn follow(
    catalogue: &Catalogue,
    tx: &mut Transaction,
    row: EventRow,
    first: EventId,
    listed: BTreeSet<RecipientRowId>,
    now: Time,
) -> Result<()> {
    let id = store::events::draw_ids(tx, 1).await?[0];
    let occasion = if row.biz_id.is_some() { format!("reminder-{id}") } else { String::new() };
    let (reached, duplicates, idempotency_key, request_hash, replaces) = Default::default();
    let row = EventRow {
        id,
        follows: Some(first),
        occasion,
        created_at: now,
        send_at: now,
        reached,
        duplicates,
        idempotency_key,
        request_hash,
        replaces,
        ..row
    };
    store::events::add(tx, &[&row]).await?;
    files::keep_for(tx, &[&row]).await?;
    let rank = catalogue.pinned().scenario(tx, &row).await?.priority.rank();
    let expansion = ExpansionRow::new(id, AudienceSpec { listed, ..AudienceSpec::default() });
    Ok(store::expansions::add(tx, row.organisation, &expansion, rank, now).await?)
}

pub(super) async fn close(tx: &mut Transaction, event: EventId, now: Time) -> Result<()> {
    let asked = store::events::lock(tx, event).await?.filter(|asked| !is_closed(asked, now));
    let Some(Json(mut question)) = asked.and_then(|asked| asked.question) else { return Ok(()) };
    question.closes_at = Some(now);
    Ok(store::events::set_question(tx, event, &question).await?)
}

/// For a reminder's chunk: leaves out those who have answered meanwhile, and gives the others their own variables again.
pub(super) async fn follow_question(
    vault: &Vault,
    tx: &mut Transaction,
    event: &PinnedEvent,
    mut learners: Vec<Target>,
    now: Time,
) -> Result<Vec<Target>> {
    let Some(first) = event.row.follows.filter(|_| event.row.question.is_some()) else { return Ok(learners) };
    if store::events::find(tx, &[first]).await?.pop().is_none_or(|asked| is_closed(&asked, now)) {
        return Ok(Vec::new());
    }
    let id_of = |target: &Target| target.learner().map(|learner| learner.id).unwrap_or_default();
    let answers = questions::about(tx, &Vec::from_iter(learners.iter().map(|one| (first, id_of(one))))).await?;
    let answered: HashSet<_> =
        counted(tx, answers.iter().map(AnswerRow::choice).collect()).await?.iter().map(|one| one.subject).collect();
    learners.retain(|one| !answered.contains(&id_of(one)));

    let named = store::subjects::personal_tasks(tx, first, (limits::ITEMS * (1 + limits::GUARDIANS)) as u32).await?;
    let named: HashMap<_, _> = named.into_iter().filter_map(|task| Some((task.learner()?, task))).collect();
    for learner in &mut learners {
        if let Some(task) = named.get(&id_of(learner)) {
            learner.personal = Personal::of_task(vault, &event.template, task)?;
        }
    }
    Ok(learners)
}
