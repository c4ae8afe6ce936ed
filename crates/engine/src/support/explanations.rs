//! Explains why a learner did not get a message, even when no task was created.

mod absence;
mod guardians;
pub(super) mod sentences;
mod topics;

use domain::history::{Reach, TaskStatus, Verdict};
use domain::view::support::{Account, BusinessObject, Case, RecentTopic};
use domain::wire::history::{Explanation, Question, Task, TaskFilter};
use domain::{Channel, Loose, Permission, Phrase, TaskId, Time};
use store::Reader;

use self::absence::{Circumstances, Refused};
use self::sentences::tell;
use self::topics::{Learner, Subject, Topic, recent_topics};
use super::history::find_tasks;
use super::resend::check::{ResendCheck, check_resends};
use crate::catalogue::Catalogue;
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
        self.investigate(caller, question, true).await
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
        let memberships = match &recipient {
            Some(recipient) => store::groups::memberships_of(db, recipient.id).await?,
            None => Vec::new(),
        };
        let wording = Wording::new(&self.catalogue(), self.now(), caller, recipient.as_ref());
        let learner = Learner { id: question.recipient.clone(), recipient, memberships, wording };
        let (asked, wording) = (Subject::asked_in(&question), &learner.wording);
        let (mut latest, mut topics) = (Vec::new(), Vec::new());
        if with_topics || asked.is_none() {
            latest = tasks_about(&self.vault, &self.catalogue(), &self.clock, db, &learner, &Subject::Nothing).await?;
            topics = recent_topics(&self.catalogue(), db, &learner, &latest).await?;
        }
        let subject = asked.clone().or(topics.first().map(|topic| topic.subject.clone())).unwrap_or(Subject::Nothing);
        let default_name = topics.first().filter(|_| asked.is_none()).map(|topic| topic.name.as_str());
        let Answer { finding, focus, tasks } =
            answer_about(&self.vault, &self.catalogue(), &self.clock, db, &learner, &subject, default_name).await?;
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
        for Topic { subject, name, at } in topics.into_iter().filter(|_| with_topics) {
            let Finding { verdict, sentences, .. } =
                answer_about(&self.vault, &self.catalogue(), &self.clock, db, &learner, &subject, None).await?.finding;
            let object = subject.object().map(|(biz_type, biz_id)| (biz_type.clone(), biz_id.clone()));
            let object = object.map(|(biz_type, biz_id)| BusinessObject { biz_type, biz_id });
            let summary = wording.paragraph(&sentences);
            recent.push(RecentTopic { name, object, event: subject.event(), at, verdict, summary });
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
) -> Result<Vec<Task>> {
    let (biz_type, biz_id) = subject.object().map(|(biz_type, biz_id)| (biz_type.clone(), biz_id.clone())).unzip();
    let (recipient, event, limit) = (Some(learner.id.clone()), subject.event(), Some(TASKS_LOOKED_AT));
    let filter = TaskFilter { recipient, biz_type, biz_id, event, limit, ..TaskFilter::default() };
    Ok(find_tasks(vault, catalogue, clock, db, filter.into(), learner.wording.language).await?.items)
}

/// `default_name` is the subject's name if the question gave no subject. The answer then starts by naming it.
#[crate::boxed]
async fn answer_about(
    vault: &Vault,
    catalogue: &Catalogue,
    clock: &Clock,
    db: &mut Reader,
    learner: &Learner,
    subject: &Subject,
    default_name: Option<&str>,
) -> Result<Answer> {
    let tasks = match subject {
        Subject::Refusal(_) => Vec::new(),
        _ => tasks_about(vault, catalogue, clock, db, learner, subject).await?,
    };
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
    let check = check_resends(vault, catalogue, db, &[task.id], wording.now).await?.remove(&task.id);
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
