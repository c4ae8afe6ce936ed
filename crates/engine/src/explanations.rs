//! Answers "why didn't I get it?", also when there is no message to start from.

mod absence;
mod sentences;
mod voice;

use domain::access::Permission;
use domain::history::{Reach, TaskStatus, Verdict};
use domain::request::Loose;
use domain::view::support::{Account, Case};
use domain::wire::history::{Explanation, Question, Task, TaskFilter};
use domain::{Channel, Phrase, Time};
pub(crate) use sentences::sentence;
pub(crate) use voice::Voice;

use self::absence::Circumstances;
use self::sentences::tell;
use crate::access::Caller;
use crate::mending::Prospect;
use crate::{Engine, Result};

pub(crate) const BROADCASTS_LOOKED_AT: u32 = 100;
const TASKS_LOOKED_AT: u32 = 50;

/// A verdict, with what is to be said of it.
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

impl Engine {
    #[crate::boxed]
    pub async fn explain(&self, caller: &Caller, question: Loose<Question>) -> Result<Explanation> {
        Ok(self.case(caller, question).await?.explanation)
    }

    #[crate::boxed]
    pub async fn case(&self, caller: &Caller, question: Loose<Question>) -> Result<Case> {
        caller.require(Permission::ReadHistory)?;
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
        let Question { recipient: id, biz_type, biz_id } = question.clone();
        let recipient = self.find_recipient(db, &id).await?;
        let filter =
            TaskFilter { recipient: Some(id), biz_type, biz_id, limit: Some(TASKS_LOOKED_AT), ..Default::default() };
        let tasks = self.find_tasks(db, filter.into(), caller.language()).await?.items;
        let voice = Voice::new(self, caller, recipient.as_ref());
        let around = Circumstances::of(self, db, &question, recipient.as_ref(), &voice).await?;

        let focus = focus(&tasks, voice.now).filter(|_| recipient.is_some());
        let (finding, accounts) = match focus {
            Some(task) => {
                let name = (tasks.len() > 1 || question.biz_id.is_none())
                    .then(|| self.message_name(&task.scenario, &task.template));
                let prospect = self.prospects(db, &[task.id], voice.now).await?.remove(&task.id);
                let finding = of_task((task, prospect.as_ref()), name, &tasks, &around, &voice);
                (finding, accounts(task, prospect.as_ref(), &voice))
            }
            None => (around.without_a_task(!tasks.is_empty()), Vec::new()),
        };
        let explanation = Explanation {
            verdict: finding.verdict,
            summary: voice.paragraph(&finding.sentences),
            next_step: finding.next_step.map(|step| voice.say(&step)),
            time_zone: voice.zone_name(),
            task: focus.map(|task| task.id),
            tasks,
        };
        Ok(Case { recipient: recipient.as_ref().map(|recipient| recipient.to_wire(false)), explanation, accounts })
    }

    /// Its scenario's, unless it is a deadline's notice, which only borrows that scenario's channels.
    pub(crate) fn message_name(&self, scenario: &str, template: &str) -> String {
        let catalogue = self.catalogue();
        let policy = catalogue.scenarios.get(scenario).map(|known| &known.value);
        let is_notice = template.starts_with("deadline.") && policy.is_some_and(|policy| *policy.template != *template);
        match catalogue.templates.get(template).filter(|_| is_notice) {
            Some(notice) => notice.value.source().name.clone(),
            None => policy.and_then(|policy| policy.name.clone()).unwrap_or_else(|| scenario.to_owned()),
        }
    }
}

pub(crate) fn accounts(task: &Task, prospect: Option<&Prospect>, voice: &Voice) -> Vec<Account> {
    let hindrance = prospect.and_then(|prospect| prospect.hindrance(true));
    let prospect = prospect.filter(|_| hindrance.is_none());
    let accounts = task.deliveries.iter().map(|delivery| {
        let told = tell(task, delivery, hindrance, voice);
        let can_be_resent = prospect.is_some() && delivery.channel.is_outside() && delivery.status.is_final();
        let is_stored = prospect.is_some_and(|prospect| prospect.recipient.is_some());
        Account {
            delivery: delivery.id,
            sentence: voice.say(&told.sentence),
            next_step: told.next_step.map(|step| voice.say(&step)),
            can_be_resent,
            // Nobody can read out an openid.
            can_be_corrected: can_be_resent && is_stored && delivery.channel != Channel::Wechat,
        }
    });
    accounts.collect()
}

/// The one that a learner would be asking about. `tasks` are newest first.
fn focus(tasks: &[Task], now: Time) -> Option<&Task> {
    let standing = || tasks.iter().filter(|task| task.status != TaskStatus::Cancelled);
    let latest_due = standing().filter(|task| task.send_at <= now).max_by_key(|task| (task.send_at, task.id));
    latest_due.or_else(|| standing().min_by_key(|task| task.send_at)).or(tasks.first())
}

fn of_task(
    (task, prospect): (&Task, Option<&Prospect>),
    name: Option<String>,
    all: &[Task],
    around: &Circumstances<'_>,
    voice: &Voice,
) -> Finding {
    let hindrance = prospect.and_then(|prospect| prospect.hindrance(true));
    let told: Vec<_> = task.deliveries.iter().map(|delivery| tell(task, delivery, hindrance, voice)).collect();
    let advised = told.iter().filter(|told| told.next_step.is_some()).min_by_key(|told| told.urgency);
    let mut next_step = advised.and_then(|told| told.next_step.clone());
    let named = name.map(|name| Phrase::new("explain-which").with("name", name).with("when", voice.when(task.send_at)));
    let mut sentences: Vec<Phrase> = named.into_iter().chain(told.into_iter().map(|told| told.sentence)).collect();

    let earlier = all.iter().find(|other| other.send_at < task.send_at && other.reach() == Reach::Reached);
    if let Some(earlier) = earlier.filter(|_| task.reach() != Reach::Reached) {
        sentences.push(Phrase::new("explain-earlier-reached").with("when", voice.when(earlier.send_at)));
    }
    let later =
        all.iter().filter(|other| other.id != task.id && other.send_at > voice.now && other.reach() == Reach::Waiting);
    sentences.extend(around.besides(task, later.map(|other| other.send_at).min()));
    if let Some(refusal) = around.refused_since(all[0].created_at) {
        sentences.push(refusal.sentence);
        next_step = Some(refusal.next_step);
    }
    Finding { verdict: task.reach().into(), sentences, next_step }
}
