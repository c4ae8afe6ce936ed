//! Decides what to do with each new task, without writing anything.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use store::recipients::RecipientRowId;

use domain::cap::CapVerdict;
use domain::decide::{Decision, Others};
use domain::history::{DeliveryStatus, Reason};
use domain::scenario::When;
use domain::{Channel, EventId, TaskId, Time};
use store::{Reader, Transaction};

use super::caps::CapCounter;
use super::{Audience, Personal, PinnedEvent, Situation, Target, unique_key};
use crate::{Result, Vault};

pub(crate) struct Planner<'a> {
    vault: &'a Vault,
    audiences: &'a [Audience<'a>],
    now: Time,
    taken: HashSet<String>,
    /// Keys that a new task takes from the task it replaces. A replacement does not count against caps.
    replaced: HashSet<String>,
    cap_counter: CapCounter,
    pub first_tasks: FirstTasks,
}

/// Each recipient's first task of an event with these words. A later one is combined into it.
pub(crate) type FirstTasks = HashMap<(EventId, RecipientRowId, String), TaskId>;

pub(crate) struct Plan {
    pub unique_key: Option<String>,
    pub combined_into: Option<TaskId>,
    pub cap: CapVerdict,
    pub cap_uses: Vec<(String, Time)>,
    pub decisions: Vec<(Channel, Decision)>,
}

impl<'a> Planner<'a> {
    pub fn new(vault: &'a Vault, audiences: &'a [Audience<'a>], now: Time) -> Self {
        Self {
            vault,
            audiences,
            now,
            taken: HashSet::new(),
            replaced: HashSet::new(),
            cap_counter: CapCounter::new(vault, audiences),
            first_tasks: FirstTasks::new(),
        }
    }

    /// Locks the caps, so that concurrent transactions cannot exceed them. Call this before [`Self::load_history`].
    pub async fn lock(&self, tx: &mut Transaction) -> Result<()> {
        self.cap_counter.lock(tx).await
    }

    /// Loads the keys and cap uses of earlier tasks. The unique index stops duplicates anyway, so keys are loaded only
    /// if `for_duplicates` is set, or if a duplicate could be counted against a cap or stand for a sibling.
    pub async fn load_history(&mut self, db: &mut Reader, for_duplicates: bool) -> Result<()> {
        let mut combines = false;
        for audience in self.audiences.iter().filter(|one| one.event.may_combine()) {
            combines = true;
            self.load_first_tasks(db, audience).await?;
        }
        if for_duplicates || combines || !self.cap_counter.is_empty() {
            let mut replacing = HashMap::new();
            for Audience { event, targets, .. } in self.audiences {
                for key in targets.iter().filter_map(|target| unique_key::of(self.vault, event, target)) {
                    replacing.entry(key).or_insert(event.row.replaces);
                }
            }
            let keys: Vec<&str> = replacing.keys().map(String::as_str).collect();
            for (key, _) in store::tasks::holding(db, &keys).await? {
                if replacing[&key] { &mut self.replaced } else { &mut self.taken }.insert(key);
            }
        }
        self.cap_counter.load(db).await
    }

    /// Siblings may be in different chunks.
    async fn load_first_tasks(
        &mut self,
        db: &mut Reader,
        Audience { event, first_number, targets, .. }: &Audience<'_>,
    ) -> Result<()> {
        let ids = targets.iter().filter(|_| *first_number > 1).filter_map(|target| Some(target.recipient.as_ref()?.id));
        let mut tasks =
            store::subjects::tasks_in(db, event.row.id, &Vec::from_iter(HashSet::<_>::from_iter(ids))).await?;
        let mut stopped = store::deliveries::states(db, &Vec::from_iter(tasks.iter().map(|task| task.id))).await?;
        stopped.retain(|one| {
            one.status == DeliveryStatus::Cancelled
                || matches!(
                    one.reason,
                    Some(Reason::Withdrawn | Reason::Replaced | Reason::Combined | Reason::NoGuardian)
                )
        });
        tasks.retain(|task| stopped.iter().all(|one| one.id.task != task.id));
        for task in tasks {
            let words = words_of(
                event,
                task.subject.is_some(),
                Personal::of_task(self.vault, &event.template, &task)?.as_deref(),
            );
            self.first_tasks.extend(task.recipient.map(|recipient| ((event.row.id, recipient, words), task.id)));
        }
        Ok(())
    }

    /// Returns the recipient's earlier task with the same words. If there is none, `id` becomes it.
    fn combine(&mut self, event: &PinnedEvent, target: &Target, id: TaskId) -> Option<TaskId> {
        let recipient = target.recipient.as_ref().filter(|_| target.barred.is_none() && event.may_combine())?;
        let words = words_of(event, target.subject.is_some(), target.personal.as_deref());
        match self.first_tasks.entry((event.row.id, recipient.id, words)) {
            Entry::Occupied(first) => Some(*first.get()),
            Entry::Vacant(none) => (none.insert(id), None).1,
        }
    }

    /// `None` for a duplicate.
    pub fn plan(&mut self, situation: &Situation<'_>, id: TaskId) -> Option<Plan> {
        let Situation { event, target, .. } = situation;
        let unique_key = unique_key::of(self.vault, event, target);
        if unique_key.as_ref().is_some_and(|key| !self.taken.insert(key.clone())) {
            return None;
        }
        let combined_into = self.combine(event, target, id);
        if let Some(reason) = target.barred.or(combined_into.map(|_| Reason::Combined)) {
            let decisions = event.steps().map(|step| (step.channel, Decision::Skip(reason))).collect();
            return Some(Plan { unique_key, combined_into, cap: CapVerdict::Under, cap_uses: Vec::new(), decisions });
        }
        let expired = situation.expires_at().is_some_and(|expiry| expiry <= self.now);
        let uncounted = expired || unique_key.as_ref().is_some_and(|key| self.replaced.contains(key));
        let (cap, cap_uses) =
            if uncounted { Default::default() } else { self.cap_counter.charge(self.vault, event, target) };
        let (mut decisions, mut statuses) = (Vec::<(Channel, Decision)>::new(), Vec::new());
        for step in event.steps().chain(&situation.added_push()) {
            let before = decisions.iter().filter(|(channel, _)| step.when == When::Fallback && channel.is_external());
            let ready_at = before.filter_map(|(_, decision)| match decision {
                Decision::Wait { until, .. } => Some(*until).filter(|until| *until != Time::NEVER),
                Decision::Send | Decision::Paused(_) => Some(self.now),
                Decision::Skip(_) | Decision::Expire => None,
            });
            let others =
                Others { statuses: &statuses, inbox_item_read: false, ready_at: ready_at.min().unwrap_or(self.now) };
            let decision = situation.decide(step, cap, others, self.now);
            let ends = matches!(decision, Decision::Skip(_) | Decision::Expire);
            statuses.push((step.channel, if ends { DeliveryStatus::Skipped } else { DeliveryStatus::Queued }));
            decisions.push((step.channel, decision));
        }
        Some(Plan { unique_key, combined_into, cap, cap_uses, decisions })
    }
}

/// All that can differ between one recipient's messages of an event that [may combine](PinnedEvent::may_combine).
fn words_of(event: &PinnedEvent, is_guardian: bool, personal: Option<&Personal>) -> String {
    let own = |name: &String| personal?.given.get(name).filter(|own| event.given.get(name) != Some(own));
    let values = Vec::from_iter(event.template.source().variables.iter().map(|variable| own(&variable.name)));
    let to = personal.map(|personal| &personal.to).filter(|to| **to != Default::default());
    let files = personal.map(|personal| &personal.files).filter(|files| !files.is_empty());
    serde_json::json!([values, to, files, is_guardian && event.row.question.is_some()]).to_string()
}
