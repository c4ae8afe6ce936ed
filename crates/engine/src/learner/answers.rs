//! A reader's own answer to a question.

use std::collections::HashMap;

use domain::scenario::DeliverTo;
use domain::wire::inbox::Mark;
use domain::wire::question::{AnswerRequest, ItemQuestion};
use domain::{Loose, Phrase, Problem, TaskId, Time};
use store::events::EventRow;
use store::tasks::TaskRow;
use store::{Hash, Reader};

use super::inbox::{no_item, report_reads};
use crate::delivery::answers::{self, NewAnswer, Record, is_closed, no_question};
use crate::delivery::{OpenedTask, subjects_of};
use crate::people::load_recipients;
use crate::{Caller, Engine, Purpose, Result, Vault, forbidden};

impl Engine {
    #[crate::boxed]
    pub async fn answer(&self, caller: &Caller, id: TaskId, request: Loose<AnswerRequest>) -> Result<ItemQuestion> {
        let (recipient, db) = (caller.recipient()?, &mut self.store.reader());
        let task = OpenedTask::load(&self.vault, &self.catalogue(), db, id).await?;
        let task = task.filter(|task| task.row.recipient == Some(recipient) && task.event.row.send_at <= self.now());
        self.answer_task(&task.ok_or_else(no_item)?, caller.address.as_ref(), request).await
    }

    /// `through` is the hash of the address by which the reader came. Answering also marks the item as read.
    pub(super) async fn answer_task(
        &self,
        task: &OpenedTask,
        through: Option<&Hash>,
        request: Loose<AnswerRequest>,
    ) -> Result<ItemQuestion> {
        let (catalogue, db, now) = (self.catalogue(), &mut self.store.reader(), self.now());
        let (situation, rows) = (task.situation(&catalogue), std::slice::from_ref(&task.row));
        let (event, by) = task.event.row.asked_in().zip(task.row.recipient).ok_or_else(no_question)?;
        if !situation.asks() {
            return Err(forbidden(Phrase::new("problem-guardians-answer")));
        }
        let asked = store::events::find(db, &[event]).await?.pop().filter(|asked| !is_closed(asked, now));
        let question = asked
            .and_then(|asked| asked.question)
            .ok_or_else(|| Problem::conflict(Phrase::new("problem-question-closed")))?;
        let (choice, comment) = answers::check(&question.0, request)?;

        let ids = Vec::from_iter(subjects_of(db, rows).await?.into_values().flatten().map(|(id, _)| id));
        let learners = load_recipients(&self.vault, db, &ids).await?.into_values();
        let mut subjects = Vec::from_iter(
            learners.map(|one| (one.id, through.is_some_and(|address| one.holds(&self.vault, address)))),
        );
        subjects.extend(task.row.subject.is_none().then_some((by, false)));
        let record = Record {
            comment,
            words: task.words(&self.vault, &catalogue, db).await?,
            locale: situation.summary_locale(),
        };
        let answer = NewAnswer { subjects, by, choice, recorded_by: None, record };
        transact!(self, |tx| {
            // This locks the reader's inbox, so a double press is stored once.
            if let Some(marked) = store::inbox::marks::one(tx, by, task.row.id, Mark::Read, now).await? {
                report_reads(&catalogue, &self.clock, tx, marked).await?;
            }
            store::inbox::state::touch(tx, by).await?;
            answers::store_answer(&self.vault, &catalogue, tx, event, &answer, now).await
        })?;
        let events = std::slice::from_ref(&task.event.row);
        questions_of(&self.vault, db, rows, events, now).await?.remove(&task.row.id).ok_or_else(no_question)
    }
}

/// The question of each task whose reader is asked one. `events` are those of the tasks.
pub(super) async fn questions_of(
    vault: &Vault,
    db: &mut Reader,
    tasks: &[TaskRow],
    events: &[EventRow],
    now: Time,
) -> Result<HashMap<TaskId, ItemQuestion>> {
    let asked = store::events::find(db, &Vec::from_iter(events.iter().filter_map(|event| event.asked_in()))).await?;
    let asked_of = |task: &TaskRow| {
        let first = events.iter().find(|event| event.id == task.id.event())?.asked_in()?;
        asked.iter().find(|one| one.id == first && (one.deliver_to == DeliverTo::Learner) == task.subject.is_none())
    };
    let wanted = Vec::from_iter(tasks.iter().filter_map(|task| Some((asked_of(task)?.id, task.learner()?))));
    let answers = store::questions::about(db, &wanted).await?;
    let question = |task: &TaskRow| {
        let (asked, learner) = (asked_of(task)?, task.learner()?);
        let own =
            answers.iter().filter(|one| (one.event, one.subject, Some(one.by)) == (asked.id, learner, task.recipient));
        let (question, answer) = (&asked.question.as_ref()?.0, own.max_by_key(|one| one.id));
        let comment = answer.and_then(|one| vault.try_unseal::<Record>(Purpose::Answer, &one.sealed_record)?.comment);
        let answer = answer.map(|one| one.choice.clone());
        Some((
            task.id,
            ItemQuestion {
                choices: question.allowed(),
                closes_at: question.closes_at,
                closed: is_closed(asked, now),
                answer,
                comment,
            },
        ))
    };
    Ok(tasks.iter().filter_map(question).collect())
}
