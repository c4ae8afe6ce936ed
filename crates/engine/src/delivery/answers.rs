//! Stores answers, and finds where a question stands for each learner.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use domain::message::InAppMessage;
use domain::scenario::DeliverTo;
use domain::view::family::AnswerState;
use domain::wire::question::{AnswerRequest, EventQuestion, SEEN};
use domain::{Actor, EventId, Locale, Loose, Phrase, Problem, Time, limits};
use serde::{Deserialize, Serialize};
use store::events::EventRow;
use store::questions::{self, AnswerRow, ChoiceRow};
use store::recipients::RecipientRowId;
use store::webhooks::messages::WebhookEvent;
use store::{Reader, Transaction};

use super::{cancel_unsent, queue_webhook_events, spare_siblings};
use crate::catalogue::Catalogue;
use crate::people::load_people;
use crate::{Purpose, Result, Vault};

/// The encrypted part of an answer.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub comment: Option<String>,
    pub words: InAppMessage,
    pub locale: Locale,
}

pub(crate) struct NewAnswer {
    /// Each learner whom it is for, with whether it came through an address of theirs.
    pub subjects: Vec<(RecipientRowId, bool)>,
    pub by: RecipientRowId,
    pub choice: String,
    pub recorded_by: Option<Actor>,
    pub record: Record,
}

pub(crate) fn is_closed(asked: &EventRow, now: Time) -> bool {
    asked.cancelled || asked.question.as_ref().is_none_or(|question| question.0.closes_at.is_some_and(|at| at <= now))
}

pub(crate) fn no_question() -> Problem {
    Problem::not_found(Phrase::new("problem-no-question"))
}

/// Returns the choice and the comment.
pub(crate) fn check(question: &EventQuestion, request: Loose<AnswerRequest>) -> Result<(String, Option<String>)> {
    let Loose { value: AnswerRequest { choice, comment }, mut faults } = request;
    let (choice, allowed) = (choice.unwrap_or_else(|| SEEN.to_owned()), question.allowed());
    if !allowed.contains(&choice) {
        faults.add("/choice", Phrase::new("fault-one-of").with("words", allowed.join(", ")));
    }
    let comment = comment.map(|text| text.trim().replace("\r\n", "\n"));
    if comment.as_ref().is_some_and(|text| text.chars().count() > limits::COMMENT_CHARS) {
        faults.add("/comment", Phrase::new("fault-too-long").count("max", limits::COMMENT_CHARS));
    }
    faults.into_result().map(|()| (choice, comment))
}

/// Stores nothing for a repeat of the giver's latest answer. Cancels the reminders that have not left yet.
#[crate::boxed]
pub(crate) async fn store_answer(
    vault: &Vault,
    catalogue: &Catalogue,
    tx: &mut Transaction,
    event: EventId,
    new: &NewAnswer,
    now: Time,
) -> Result<()> {
    let &NewAnswer { by, recorded_by, .. } = new;
    let earlier =
        questions::about(tx, &Vec::from_iter(new.subjects.iter().map(|(subject, _)| (event, *subject)))).await?;
    let mut rows = Vec::new();
    for &(subject, shared_address) in &new.subjects {
        let latest = earlier.iter().filter(|one| (one.subject, one.by) == (subject, by)).max_by_key(|one| one.id);
        let before = latest
            .map(|one| vault.unseal::<Record>(Purpose::Answer, &one.sealed_record))
            .transpose()?
            .and_then(|one| one.comment);
        let comment = new.record.comment.clone().or(before.clone()).filter(|text| !text.is_empty());
        if comment == before && latest.is_some_and(|one| one.choice == new.choice && one.recorded_by == recorded_by) {
            continue;
        }
        let (choice, sealed_record) =
            (new.choice.clone(), vault.seal(Purpose::Answer, &Record { comment, ..new.record.clone() }));
        rows.push(AnswerRow { id: 0, event, subject, by, choice, at: now, recorded_by, shared_address, sealed_record });
    }
    questions::add(tx, &rows).await?;

    let learners = Vec::from_iter(rows.iter().map(|row| row.subject));
    let people = load_people(tx, &[&learners[..], &[by]].concat()).await?;
    let told =
        |subject| WebhookEvent::Answered(event, people[subject].id.clone(), people[&by].id.clone(), new.choice.clone());
    let told = Vec::from_iter(learners.iter().map(|subject| (tx.organisation(), told(subject))));
    queue_webhook_events(catalogue, tx, told.into_iter(), now).await?;

    let reminders = reminders_of(tx, event).await?;
    let mut tasks = store::subjects::tasks_about(tx, &learners, event).await?;
    for reminder in &reminders {
        tasks.extend(
            store::subjects::tasks_in(tx, reminder.id, &learners)
                .await?
                .into_iter()
                .filter(|own| own.subject.is_none()),
        );
    }
    let tasks = tasks.iter().map(|task| task.id).filter(|task| reminders.iter().any(|one| one.id == task.event()));
    let tasks = spare_siblings(tx, &Vec::from_iter(tasks)).await?;
    cancel_unsent(vault, catalogue, tx, &tasks, now).await.map(drop)
}

pub(crate) async fn reminders_of(db: &mut Reader, event: EventId) -> Result<Vec<EventRow>> {
    let ids = store::events::following(db, &[event]).await?;
    Ok(store::events::find(db, &ids).await?.into_iter().filter(|one| one.question.is_some()).collect())
}

/// Keeps each giver's latest answer about each learner, unless their link has ended.
pub(crate) async fn counted(db: &mut Reader, mut answers: Vec<ChoiceRow>) -> Result<Vec<ChoiceRow>> {
    let learners = BTreeSet::from_iter(answers.iter().filter(|one| one.by != one.subject).map(|one| one.subject));
    let links = store::guardians::of_learners(db, &Vec::from_iter(learners)).await?;
    let ended: HashSet<_> =
        links.iter().filter(|link| !link.is_in_force()).map(|link| (link.learner, link.guardian)).collect();
    answers.sort_by_key(|one| (one.subject, one.by, std::cmp::Reverse(one.id)));
    answers.dedup_by_key(|one| (one.subject, one.by));
    answers.retain(|one| !ended.contains(&(one.subject, one.by)));
    Ok(answers)
}

/// One learner whom a question is about.
#[derive(Default)]
pub(crate) struct Standing {
    /// Those who were asked, and still may answer.
    pub asked: BTreeSet<RecipientRowId>,
    pub answers: Vec<ChoiceRow>,
    is_read: bool,
}

impl Standing {
    /// Whether somebody was asked, and nobody has answered.
    pub fn is_awaited(&self) -> bool {
        self.answers.is_empty() && !self.asked.is_empty()
    }

    pub fn state(&self) -> AnswerState {
        match self.answers.split_first() {
            Some((first, rest)) if rest.iter().all(|one| one.choice == first.choice) => {
                AnswerState::Chosen(first.choice.clone())
            }
            Some(_) => AnswerState::Conflict,
            None if self.is_read => AnswerState::Seen,
            None => AnswerState::NotSeen,
        }
    }
}

#[crate::boxed]
pub(crate) async fn standings(db: &mut Reader, asked: &EventRow) -> Result<BTreeMap<RecipientRowId, Standing>> {
    let mut all = BTreeMap::<RecipientRowId, Standing>::new();
    let reminders = reminders_of(db, asked.id).await?;
    for event in [asked].into_iter().chain(&reminders) {
        for row in store::subjects::asked(db, event.id).await? {
            let learner = row.subject.unwrap_or(row.recipient);
            let standing =
                if event.id == asked.id { Some(all.entry(learner).or_default()) } else { all.get_mut(&learner) };
            let is_asked = row.may_answer && (asked.deliver_to == DeliverTo::Learner) == row.subject.is_none();
            if let Some(standing) = standing.filter(|_| is_asked) {
                standing.asked.insert(row.recipient);
                standing.is_read |= row.is_read;
            }
        }
    }
    let answers = questions::choices(db, asked.id).await?;
    for answer in counted(db, answers).await? {
        all.entry(answer.subject).and_modify(|standing| standing.answers.push(answer));
    }
    Ok(all)
}
