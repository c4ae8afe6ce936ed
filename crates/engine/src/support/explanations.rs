//! Explains why a learner did not get a message, even when no task was created.

mod absence;
mod guardians;
pub(super) mod sentences;
mod topics;

use std::collections::BTreeSet;

use domain::history::{Reach, TaskStatus, Verdict};
use domain::view::support::{Account, BusinessObject, Case, RecentTopic};
use domain::wire::history::{Explanation, Question, Task, TaskFilter};
use domain::{Channel, Loose, Permission, Phrase, TaskId, Time};
use store::Reader;

use self::absence::{Circumstances, Refused};
use self::sentences::tell;
use self::topics::{Learner, Subject, Topic, recent_topics};
use super::history::find_task_ids;
use super::resend::check::{ResendCheck, check_resends};
use crate::catalogue::Catalogue;
use crate::delivery::assemble_tasks;
use crate::people::{Wording, find_recipient};
use crate::{Caller, Clock, Engine, Result, Vault};

pub(crate) const BROADCASTS_LOOKED_AT: u32 = 100;
const TASKS_LOOKED_AT: u32 = 50;

/// A verdict, with the sentences that explain it.
#[derive(Clone)]
struct Finding {
    verdict: Verdict,
    sentences: Vec<Phrase>,
    next_step: Option<Phrase>,
}

impl Finding {
    fn new(verdict: Verdict, sentence: Phrase, next_step: Phrase) -> Self {
        Self { verdict, sentences: vec![sentence], next_step: Some(next_step) }
    }
}

/// The learner's tasks about one subject, newest first, and whether the one in focus can be resent.
struct Evidence {
    subject: Subject,
    tasks: Vec<Task>,
    check: Option<ResendCheck>,
}

/// The answer about one subject.
struct Answer {
    finding: Finding,
    /// The task that the verdict is about, and its deliveries.
    focus: Option<(TaskId, Vec<Account>)>,
    tasks: Vec<Task>,
}

impl Engine {
    #[crate::boxed]
    pub async fn explain(&self, caller: &Caller, question: Loose<Question>) -> Result<Explanation> {
        Ok(self.investigate(caller, question, false).await?.explanation)
    }

    /// Returns the explanation, and a verdict on each of the learner's recent topics.
    #[crate::boxed]
    pub async fn case(&self, caller: &Caller, question: Loose<Question>) -> Result<Case> {
        // It runs about a hundred small statements.
        let (engine, caller) = (self.clone(), caller.clone());
        self.store.run_blocking(async move { engine.investigate(&caller, question, true).await }).await
    }

    #[crate::boxed]
    async fn investigate(&self, caller: &Caller, question: Loose<Question>, with_topics: bool) -> Result<Case> {
        self.require(caller, Permission::ReadHistory)?;
        let Loose { value: question, mut faults } = question;
        if question.biz_type.is_some() != question.biz_id.is_some() {
            faults.add(
                if question.biz_id.is_none() { "/biz_id" } else { "/biz_type" },
                Phrase::new("fault-business-key"),
            );
        }
        faults.into_result()?;
        self.store_journal().await;

        let db = &mut self.store.snapshot().await?;
        let recipient = find_recipient(&self.vault, db, &question.recipient).await?;
        let catalogue = &self.catalogue();
        let wording = Wording::new(catalogue, self.now(), caller, recipient.as_ref());
        let learner = Learner::load(db, question.recipient.clone(), recipient, wording).await?;
        let (asked, wording) = (Subject::asked_in(&question), &learner.wording);
        let (mut latest, mut topics) = (Vec::new(), Vec::new());
        if with_topics || asked.is_none() {
            let ids = tasks_about(&self.vault, catalogue, &self.clock, db, &learner, &Subject::Nothing).await?;
            latest = assemble_tasks(&self.vault, catalogue, db, &ids, wording.language).await?;
            topics = recent_topics(catalogue, db, &learner, &latest).await?;
        }
        let subject = asked.clone().or(topics.first().map(|topic| topic.subject.clone())).unwrap_or(Subject::Nothing);
        let default_name = topics.first().filter(|_| asked.is_none()).map(|topic| topic.name.clone());
        topics.retain(|_| with_topics);
        let subjects = Vec::from_iter([&subject].into_iter().chain(topics.iter().map(|topic| &topic.subject)));
        let mut evidence = gather(&self.vault, catalogue, &self.clock, db, &learner, &subjects).await?;
        let Answer { finding, focus, tasks } = answer_about(
            &self.vault,
            catalogue,
            &self.clock,
            db,
            &learner,
            evidence.remove(0),
            default_name.as_deref(),
        )
        .await?;
        let (task, accounts) = focus.unzip();
        let explanation = Explanation {
            verdict: finding.verdict,
            summary: wording.paragraph(&finding.sentences),
            next_step: finding.next_step.map(|step| wording.say(&step)),
            time_zone: wording.zone_name(),
            task,
            tasks: if asked.is_some() { tasks } else { latest },
        };
        let mut recent = Vec::new();
        for (Topic { subject, name, at }, evidence) in topics.iter().zip(evidence) {
            let Finding { verdict, sentences, .. } =
                answer_about(&self.vault, catalogue, &self.clock, db, &learner, evidence, None).await?.finding;
            let object = subject.object().map(|(biz_type, biz_id)| (biz_type.clone(), biz_id.clone()));
            let object = object.map(|(biz_type, biz_id)| BusinessObject { biz_type, biz_id });
            let summary = wording.paragraph(&sentences);
            recent.push(RecentTopic { name: name.clone(), object, event: subject.event(), at: *at, verdict, summary });
        }
        let recipient = learner.recipient.as_ref().map(|recipient| recipient.to_wire(false));
        Ok(Case { recipient, explanation, accounts: accounts.unwrap_or_default(), recent })
    }
}

/// Newest first. For `Subject::Nothing`, returns the learner's latest tasks.
async fn tasks_about(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    learner: &Learner,
    subject: &Subject,
) -> Result<Vec<TaskId>> {
    if matches!(subject, Subject::Refusal(_)) {
        return Ok(Vec::new());
    }
    let (biz_type, biz_id) = subject.object().map(|(biz_type, biz_id)| (biz_type.clone(), biz_id.clone())).unzip();
    let (recipient, event, limit) = (Some(learner.id.clone()), subject.event(), Some(TASKS_LOOKED_AT));
    let filter = TaskFilter { recipient, biz_type, biz_id, event, limit, ..TaskFilter::default() };
    find_task_ids(vault, catalogue, clock, db, filter).await
}

/// Loads the tasks of all the subjects together, which saves most of the statements.
#[crate::boxed]
async fn gather(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    learner: &Learner,
    subjects: &[&Subject],
) -> Result<Vec<Evidence>> {
    let (wording, mut found) = (&learner.wording, Vec::new());
    for subject in subjects {
        found.push(tasks_about(vault, catalogue, clock, db, learner, subject).await?);
    }
    let all: BTreeSet<TaskId> = found.iter().flatten().copied().collect();
    let all = assemble_tasks(vault, catalogue, db, &Vec::from_iter(all.into_iter().rev()), wording.language).await?;
    let of_each = Vec::from_iter(
        found.iter().map(|ids| Vec::from_iter(all.iter().filter(|task| ids.contains(&task.id)).cloned())),
    );
    let in_focus = |tasks: &Vec<Task>| focus(tasks, wording.now).map(|task| task.id);
    let ids = BTreeSet::from_iter(of_each.iter().filter_map(in_focus));
    let checks = check_resends(vault, catalogue, db, &Vec::from_iter(ids), wording.now).await?;
    let evidence = |(subject, tasks): (&&Subject, Vec<Task>)| Evidence {
        subject: (*subject).clone(),
        check: in_focus(&tasks).and_then(|id| checks.get(&id).cloned()),
        tasks,
    };
    Ok(subjects.iter().zip(of_each).map(evidence).collect())
}

/// `default_name` is the subject's name if the question gave no subject. The answer then starts by naming it.
#[crate::boxed]
async fn answer_about(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    learner: &Learner,
    evidence: Evidence,
    default_name: Option<&str>,
) -> Result<Answer> {
    let Evidence { subject, tasks, check } = evidence;
    let subject = &subject;
    let (circumstances, wording) = (Circumstances::of(vault, db, learner, subject).await?, &learner.wording);
    let of_guardians = guardians::finding(vault, catalogue, clock, db, learner, subject).await?;
    if let Some((finding, tasks)) =
        of_guardians.clone().filter(|(_, theirs)| tasks.first().is_none_or(|own| own.event < theirs[0].event))
    {
        return Ok(Answer { finding, focus: None, tasks });
    }
    let Some(task) = focus(&tasks, wording.now).filter(|_| learner.recipient.is_some()) else {
        let mut finding = circumstances.without_a_task(!tasks.is_empty());
        let name = default_name.filter(|name| !name.is_empty() && finding.verdict != Verdict::UnknownRecipient);
        finding.sentences.splice(..0, name.map(|name| Phrase::new("explain-about").with("name", name)));
        return Ok(Answer { finding, focus: None, tasks });
    };
    let name =
        (tasks.len() > 1 || default_name.is_some()).then(|| message_name(catalogue, &task.scenario, &task.template));

    let mut finding = of_task(task, check.as_ref(), name, &tasks, &circumstances, wording);
    if let Some(carrier) = tasks.iter().find(|one| Some(one.id) == task.combined_into) {
        finding.verdict = carrier.reach().into();
    }
    finding.sentences.extend(
        of_guardians
            .into_iter()
            .filter(|(_, theirs)| theirs[0].event == task.event)
            .flat_map(|(finding, _)| finding.sentences),
    );
    Ok(Answer { finding, focus: Some((task.id, accounts(task, check.as_ref(), wording))), tasks })
}

/// Returns the scenario's name, or the template's name for a deadline notice, which uses only the scenario's channels.
pub(super) fn message_name(catalogue: &Catalogue, scenario: &str, template: &str) -> String {
    let policy = catalogue.scenarios.get(scenario).map(|known| &known.value);
    let is_notice = template.starts_with("deadline.") && policy.is_some_and(|policy| *policy.template != *template);
    match catalogue.templates.get(template).filter(|_| is_notice) {
        Some(notice) => notice.value.source().name.clone(),
        None => policy.and_then(|policy| policy.name.clone()).unwrap_or_else(|| scenario.to_owned()),
    }
}

pub(crate) fn accounts(task: &Task, check: Option<&ResendCheck>, wording: &Wording) -> Vec<Account> {
    let accounts = task.deliveries.iter().map(|delivery| {
        let (told, channel) = (tell(task, delivery, check, wording), delivery.channel);
        let open = check.filter(|one| one.blocker(true).is_none() && one.channels_set_up.contains(&channel));
        let open = open.filter(|_| delivery.status.is_final());
        Account {
            delivery: delivery.id,
            sentence: wording.say(&told.sentence),
            next_step: told.next_step.map(|step| wording.say(&step)),
            can_be_resent: open.is_some_and(|check| check.channels_addressed.contains(&channel)),
            // A learner can tell staff only a mail address or a phone number.
            can_be_corrected: open.is_some_and(|check| check.recipient.is_some())
                && matches!(channel, Channel::Email | Channel::Sms)
                && !delivery.sandbox,
        }
    });
    accounts.collect()
}

/// Returns the task that the learner is most likely asking about. `tasks` are newest first.
fn focus(tasks: &[Task], now: Time) -> Option<&Task> {
    let active = || tasks.iter().filter(|task| task.status != TaskStatus::Cancelled && task.combined_into.is_none());
    let latest_due = active().filter(|task| task.send_at <= now).max_by_key(|task| (task.send_at, task.id));
    latest_due.or_else(|| active().min_by_key(|task| task.send_at)).or(tasks.first())
}

fn of_task(
    task: &Task,
    check: Option<&ResendCheck>,
    name: Option<String>,
    all: &[Task],
    circumstances: &Circumstances<'_>,
    wording: &Wording,
) -> Finding {
    let told: Vec<_> = task.deliveries.iter().map(|delivery| tell(task, delivery, check, wording)).collect();
    let advised = told.iter().filter(|told| told.next_step.is_some()).min_by_key(|told| told.urgency);
    let next_step = advised.and_then(|told| told.next_step.clone());
    let named =
        name.map(|name| Phrase::new("explain-which").with("name", name).with("when", wording.when(task.send_at)));
    let mut sentences: Vec<Phrase> = named.into_iter().chain(told.into_iter().map(|told| told.sentence)).collect();

    let earlier = all.iter().find(|other| other.send_at < task.send_at && other.reach() == Reach::Reached);
    if let Some(earlier) = earlier.filter(|_| task.reach() != Reach::Reached) {
        sentences.push(Phrase::new("explain-earlier-reached").with("when", wording.when(earlier.send_at)));
    }
    let later = all
        .iter()
        .filter(|other| other.id != task.id && other.send_at > wording.now && other.reach() == Reach::Waiting);
    sentences.extend(circumstances.besides(task, later.map(|other| other.send_at).min()));
    match circumstances.refused_since(all[0].created_at).filter(|refusal| refusal.was_meant) {
        Some(Refused { sentence, next_step, .. }) => {
            sentences.push(sentence);
            Finding { verdict: Verdict::EventRefused, sentences, next_step: Some(next_step) }
        }
        None => Finding { verdict: task.reach().into(), sentences, next_step },
    }
}
