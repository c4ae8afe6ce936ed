//! The answers to a question, as staff and the platform read them, and those that were given on paper.

use std::collections::{BTreeMap, HashMap, HashSet};

use domain::view::family::{AnswerBoard, AnswerList, AnswerState, Answerer, AskedLearner, PaperAnswer};
use domain::wire::question::{AnswerFilter, AnswerRequest, Answers, CONFLICT, GivenAnswer, NONE};
use domain::wire::{Page, page_size};
use domain::{AuditAction, EventId, Loose, Permission, Phrase, Problem};
use store::events::EventRow;
use store::questions::{self, AnswerRow};
use store::recipients::RecipientRowId;

use crate::delivery::answers::{self, NewAnswer, Record, Standing, is_closed, no_question, standings};
use crate::delivery::{Personal, Situation, Target, load_events};
use crate::people::{RECIPIENTS_IN_A_CHUNK, known_recipient, load_people};
use crate::{Caller, Engine, Purpose, Result, actor_names, audit, csv_file};

/// How many learners of each list a board names. The CSV has them all.
const NAMED: usize = 300;
const HEADER: [&str; 13] = [
    "subject",
    "name",
    "result",
    "by",
    "by_name",
    "choice",
    "comment",
    "at",
    "recorded_by",
    "shared_address",
    "locale",
    "title",
    "words",
];

type Standings = BTreeMap<RecipientRowId, Standing>;

impl Engine {
    #[crate::boxed]
    pub async fn answers(&self, caller: &Caller, id: EventId, filter: Loose<AnswerFilter>) -> Result<Answers> {
        self.require(caller, Permission::ReadHistory)?;
        let (asked, all) = self.standings_for(caller, id).await?;
        let Loose { value: AnswerFilter { limit, cursor }, mut faults } = filter;
        let size = faults.check("/limit", page_size(limit)).unwrap_or_default();
        let before =
            cursor.and_then(|text| faults.check("/cursor", text.parse().map_err(|_| Phrase::new("fault-cursor"))));
        faults.into_result()?;

        let words =
            asked.question.iter().flat_map(|question| question.0.allowed()).chain([CONFLICT, NONE].map(String::from));
        let mut counts = BTreeMap::from_iter(words.map(|word| (word, 0)));
        all.values().for_each(|one| *counts.entry(result_of(one)).or_default() += 1);
        let db = &mut self.store.reader();
        let mut ids = Vec::from_iter(
            questions::choices(db, id).await?.iter().map(|one| one.id).filter(|id| *id < before.unwrap_or(i64::MAX)),
        );
        ids.sort_by(|one, other| other.cmp(one));
        let Page { items: ids, next } = Page::cut(ids, size, ToString::to_string);
        let mut items = self.describe_answers(caller, questions::find(db, &ids).await?).await?;
        items.reverse();
        Ok(Answers { counts, items: items.into_iter().map(|(_, answer)| answer).collect(), next })
    }

    /// A row for each answer that counts, and one for each learner who has none.
    #[crate::boxed]
    pub async fn answers_csv(&self, caller: &Caller, id: EventId) -> Result<Vec<u8>> {
        let (actor, (_, all)) = (
            self.question_for(caller, Permission::ReadHistory, id).await?.0.actor,
            self.standings_for(caller, id).await?,
        );
        transact!(self, |tx| audit(tx, self.now(), actor, AuditAction::AnswersExported, id).await)?;
        let (db, mut file) = (
            &mut self.store.reader(),
            [csv_file::BYTE_ORDER_MARK.as_bytes(), &csv_file::rows([HEADER.map(String::from)])].concat(),
        );
        for chunk in Vec::from_iter(&all).chunks(RECIPIENTS_IN_A_CHUNK) {
            let counted = Vec::from_iter(chunk.iter().flat_map(|(_, one)| &one.answers));
            let rows = questions::find(db, &Vec::from_iter(counted.iter().map(|one| one.id))).await?;
            let given = HashMap::<_, _>::from_iter(self.describe_answers(caller, rows).await?);
            let people = load_people(
                db,
                &Vec::from_iter(chunk.iter().map(|(id, _)| **id).chain(counted.iter().map(|one| one.by))),
            )
            .await?;
            for (learner, standing) in chunk {
                let name = |id| people[id].name.clone().unwrap_or_default();
                let mut blank: [String; 13] = Default::default();
                [blank[0], blank[1], blank[2]] = [people[*learner].id.to_string(), name(*learner), result_of(standing)];
                let answered = standing.answers.iter().filter_map(|row| {
                    let GivenAnswer { by, choice, comment, at, recorded_by, shared_address, words, locale, .. } =
                        given.get(&row.id)?.clone();
                    let [subject, own_name, result, ..] = blank.clone();
                    Some([
                        subject,
                        own_name,
                        result,
                        by.to_string(),
                        name(&row.by),
                        choice,
                        comment.unwrap_or_default(),
                        at.to_string(),
                        recorded_by.unwrap_or_default(),
                        shared_address.to_string(),
                        locale.to_string(),
                        words.title,
                        words.body,
                    ])
                });
                file.extend(csv_file::rows(answered.chain(standing.answers.is_empty().then(|| blank.clone()))));
            }
        }
        Ok(file)
    }

    #[crate::boxed]
    pub async fn answer_board(&self, caller: &Caller, id: EventId) -> Result<AnswerBoard> {
        let ((asked, all), db) = (self.standings_for(caller, id).await?, &mut self.store.reader());
        let (closed, question) = (is_closed(&asked, self.now()), asked.question.ok_or_else(no_question)?.0);
        let conflict = (!question.choices.is_empty()).then_some(AnswerState::Conflict);
        let states = question
            .allowed()
            .into_iter()
            .map(AnswerState::Chosen)
            .chain(conflict)
            .chain([AnswerState::Seen, AnswerState::NotSeen]);
        let mut lists = Vec::new();
        for state in Vec::from_iter(states) {
            let members = Vec::from_iter(all.iter().filter(|(_, one)| one.state() == state));
            let named = &members[..members.len().min(NAMED)];
            let answerers = |one: &Standing| {
                Vec::from_iter(std::collections::BTreeSet::from_iter(
                    one.asked.iter().copied().chain(one.answers.iter().map(|row| row.by)),
                ))
            };
            let people = load_people(
                db,
                &Vec::from_iter(named.iter().flat_map(|(id, one)| answerers(one).into_iter().chain([**id]))),
            )
            .await?;
            let rows =
                questions::find(db, &Vec::from_iter(named.iter().flat_map(|(_, one)| &one.answers).map(|row| row.id)))
                    .await?;
            let answerer = |subject, by| {
                let row = rows.iter().find(|row| (row.subject, row.by) == (subject, by));
                let record = row.and_then(|row| self.vault.try_unseal::<Record>(Purpose::Answer, &row.sealed_record));
                Answerer {
                    person: people[&by].clone(),
                    choice: row.map(|row| row.choice.clone()),
                    comment: record.and_then(|record| record.comment),
                    on_paper: row.is_some_and(|row| row.recorded_by.is_some()),
                    shared_address: row.is_some_and(|row| row.shared_address),
                }
            };
            let learner = |&(&id, one): &(&RecipientRowId, &Standing)| AskedLearner {
                person: people[&id].clone(),
                answerers: answerers(one).into_iter().map(|by| answerer(id, by)).collect(),
            };
            let mut learners = Vec::from_iter(named.iter().map(learner));
            learners.sort_by_cached_key(|one| domain::text::search_key(&one.person.label()));
            lists.push(AnswerList { state, count: members.len() as u64, learners });
        }
        Ok(AnswerBoard { question, closed, awaited: all.values().filter(|one| one.is_awaited()).count() as u64, lists })
    }

    /// `by` is one of those who were asked, or the learner for somebody who is not on record. Paper may arrive after the
    /// question has closed.
    #[crate::boxed]
    pub async fn record_answer(&self, caller: &Caller, id: EventId, paper: PaperAnswer) -> Result<()> {
        let (grant, asked) = self.question_for(caller, Permission::Announce, id).await?;
        let (catalogue, db, (_, all)) =
            (self.catalogue(), &mut self.store.reader(), self.standings_for(caller, id).await?);
        let not_asked = || Problem::invalid_at("/subject", Phrase::new("fault-not-asked"));
        let subject = known_recipient(&self.store, &self.vault, &paper.subject).await.map_err(|_| not_asked())?;
        let by = known_recipient(&self.store, &self.vault, &paper.by).await.map_err(|_| not_asked())?;
        all.get(&subject.id).filter(|one| by.id == subject.id || one.asked.contains(&by.id)).ok_or_else(not_asked)?;
        let request = AnswerRequest { choice: Some(paper.choice), comment: paper.comment };
        let (choice, comment) = answers::check(&asked.question.ok_or_else(no_question)?.0, request.into())?;

        let event = load_events(&self.vault, &catalogue, db, [id].into()).await?.remove(&id).ok_or_else(no_question)?;
        let task = store::subjects::tasks_in(db, id, &[by.id, subject.id])
            .await?
            .into_iter()
            .find(|task| task.learner() == Some(subject.id));
        let personal = task.map(|task| Personal::of_task(&self.vault, &event.template, &task)).transpose()?.flatten();
        let (subjects, by_id) = (vec![(subject.id, false)], by.id);
        let target = Target { subject: Some(subject.into()), ..Target::new(Some(by.into()), personal) };
        let situation = Situation::new(&catalogue, &event, &target);
        let record = Record {
            comment,
            words: situation.summary().map_err(|error| Problem::conflict(error.detail))?,
            locale: situation.summary_locale(),
        };
        let answer = NewAnswer { subjects, by: by_id, choice, recorded_by: Some(grant.actor), record };
        transact!(self, |tx| {
            answers::store_answer(&self.vault, &catalogue, tx, id, &answer, self.now()).await?;
            audit(tx, self.now(), grant.actor, AuditAction::AnswerRecorded, format!("{id} {}", paper.subject)).await
        })
    }

    /// A teacher gets only the learners who are in their groups now.
    async fn standings_for(&self, caller: &Caller, id: EventId) -> Result<(EventRow, Standings)> {
        let (grant, asked) = self.question_for(caller, Permission::ReadHistory, id).await?;
        let mut all = standings(&mut self.store.snapshot().await?, &asked).await?;
        if grant.groups.is_some() {
            let own = HashSet::<_>::from_iter(self.among_granted(&grant, all.keys().copied().collect()).await?);
            all.retain(|learner, _| own.contains(learner));
        }
        Ok((asked, all))
    }

    /// Oldest first, each with its row's id.
    pub(crate) async fn describe_answers(
        &self,
        caller: &Caller,
        mut rows: Vec<AnswerRow>,
    ) -> Result<Vec<(i64, GivenAnswer)>> {
        let db = &mut self.store.reader();
        rows.sort_by_key(|row| row.id);
        let people = load_people(db, &Vec::from_iter(rows.iter().flat_map(|row| [row.subject, row.by]))).await?;
        let staff =
            actor_names(&self.vault, db, caller, &Vec::from_iter(rows.iter().filter_map(|row| row.recorded_by)))
                .await?;
        let mut rivals = questions::about(db, &Vec::from_iter(rows.iter().map(|row| (row.event, row.subject)))).await?;
        rivals.sort_by_key(|row| row.event);
        let mut counted = HashSet::new();
        for of_one_event in rivals.chunk_by(|one, next| one.event == next.event) {
            counted.extend(
                answers::counted(db, of_one_event.iter().map(AnswerRow::choice).collect())
                    .await?
                    .iter()
                    .map(|one| one.id),
            );
        }
        let describe = |row: AnswerRow| {
            let Record { comment, words, locale } = self.vault.unseal(Purpose::Answer, &row.sealed_record)?;
            let AnswerRow { id, event, choice, at, shared_address, .. } = row;
            let (subject, by) = (people[&row.subject].id.clone(), people[&row.by].id.clone());
            let (counted, recorded_by) = (counted.contains(&id), row.recorded_by.map(|actor| staff[&actor].clone()));
            Ok((
                id,
                GivenAnswer {
                    event,
                    subject,
                    by,
                    choice,
                    comment,
                    at,
                    counted,
                    recorded_by,
                    shared_address,
                    words,
                    locale,
                },
            ))
        };
        rows.into_iter().map(describe).collect()
    }
}

fn result_of(standing: &Standing) -> String {
    match standing.state() {
        AnswerState::Chosen(choice) => choice,
        AnswerState::Conflict => CONFLICT.to_owned(),
        AnswerState::Seen | AnswerState::NotSeen => NONE.to_owned(),
    }
}
