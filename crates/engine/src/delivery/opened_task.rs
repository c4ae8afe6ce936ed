//! One task, as its reader may see it now.

use std::collections::HashMap;
use std::sync::Arc;

use domain::history::{Reason, TaskStatus};
use domain::message::InAppMessage;
use domain::wire::recipient::Person;
use domain::{Problem, TaskId};
use store::Reader;
use store::recipients::RecipientRowId;
use store::tasks::TaskRow;

use super::{Personal, PinnedEvent, Situation, Target, is_erased, load_events, load_subjects};
use crate::catalogue::Catalogue;
use crate::people::{load_people, load_recipients};
use crate::{Purpose, Result, Vault};

pub(crate) struct OpenedTask {
    pub row: TaskRow,
    pub event: Arc<PinnedEvent>,
    pub target: Target,
}

impl OpenedTask {
    /// `None` if it was cancelled, withdrawn or erased, or its recipient is no longer the learner's guardian.
    #[crate::boxed]
    pub async fn load(vault: &Vault, catalogue: &Catalogue, db: &mut Reader, id: TaskId) -> Result<Option<Self>> {
        let event = load_events(vault, catalogue, db, [id.event()].into()).await?.remove(&id.event());
        let Some((row, event)) = store::tasks::find(db, &[id]).await?.pop().zip(event) else { return Ok(None) };
        let recipient = load_recipients(vault, db, row.recipient.as_slice()).await?.into_values().next();
        let mut target = Target::new(recipient, Personal::of_task(vault, &event.template, &row)?);
        load_subjects(vault, db, vec![(&row, &mut target)]).await?;
        let mut reasons = store::deliveries::states(db, &[id]).await?.into_iter().filter_map(|one| one.reason);
        let is_gone = row.status == TaskStatus::Cancelled
            || reasons.any(|reason| matches!(reason, Reason::Withdrawn | Reason::Replaced | Reason::Combined))
            || target.barred.is_some()
            || is_erased(&row, target.recipient.as_deref(), &event.row);
        Ok((!is_gone).then_some(Self { row, event, target }))
    }

    pub fn situation<'a>(&'a self, catalogue: &'a Catalogue) -> Situation<'a> {
        Situation::new(catalogue, &self.event, &self.target)
    }

    /// The inbox item's words, or else the mail's. Secrets are hidden.
    pub async fn words(&self, vault: &Vault, catalogue: &Catalogue, db: &mut Reader) -> Result<InAppMessage> {
        let has_secrets = self.event.template.source().variables.iter().any(|variable| variable.secret);
        match store::inbox::item(db, self.row.id).await?.filter(|_| !has_secrets) {
            Some(item) => vault.unseal(Purpose::InboxContent, &item.sealed_content),
            None => self.situation(catalogue).summary().map_err(|error| Problem::not_found(error.detail)),
        }
    }
}

/// For each of a guardian's tasks, the learners whom its words are about.
pub(crate) async fn subjects_of(
    db: &mut Reader,
    tasks: &[TaskRow],
) -> Result<HashMap<TaskId, Vec<(RecipientRowId, Person)>>> {
    let combined = store::subjects::combined_into(db, &Vec::from_iter(tasks.iter().map(|task| task.id))).await?;
    let pairs = Vec::from_iter(
        tasks.iter().chain(&combined).filter_map(|task| Some((task.combined_into.unwrap_or(task.id), task.subject?))),
    );
    let people = load_people(db, &Vec::from_iter(pairs.iter().map(|(_, subject)| *subject))).await?;
    let mut subjects = HashMap::<_, Vec<_>>::new();
    pairs
        .into_iter()
        .for_each(|(task, subject)| subjects.entry(task).or_default().push((subject, people[&subject].clone())));
    subjects.values_mut().for_each(|all| all.sort_by_key(|(_, person)| person.label()));
    Ok(subjects)
}
