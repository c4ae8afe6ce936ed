//! Who got an announcement.

use domain::wire::recipient::Person;
use std::collections::HashMap;

use domain::view::announcement::Reached;
use domain::wire::Page;
use domain::wire::history::{Task, TaskFilter};
use domain::{AnnouncementId, Permission, TaskId};

use super::find_tasks;
use crate::people::load_people;
use crate::{Caller, Engine, Result};

impl Engine {
    /// A teacher is shown only those who are in their groups now.
    #[crate::boxed]
    pub async fn announcement_recipients(
        &self,
        caller: &Caller,
        id: AnnouncementId,
        cursor: Option<TaskId>,
    ) -> Result<Page<Reached>> {
        let grant = self.require_or_teach(caller, Permission::ReadHistory)?;
        let Some(event) = self.find_announcement(&grant, id).await?.event else {
            return Ok(Page { items: Vec::new(), next: None });
        };
        let (db, filter) =
            (&mut self.store.reader(), TaskFilter { event: Some(event), cursor, ..TaskFilter::default() });
        let Page { items, next } =
            find_tasks(&self.vault, &self.catalogue(), &self.clock, db, filter.into(), caller.language()).await?;
        let ids = Vec::from_iter(items.iter().map(|task| task.id));
        let (rows, unopened) = (store::tasks::find(db, &ids).await?, store::deliveries::unopened(db, &ids).await?);
        let whose: HashMap<_, _> = rows.iter().filter_map(|row| Some((row.id, row.learner()?))).collect();
        let siblings = store::subjects::combined_into(db, &ids).await?;
        let learners = whose.values().copied().chain(siblings.iter().filter_map(|row| row.subject));
        let shown = self.among_granted(&grant, learners.collect()).await?;
        let people = load_people(db, &Vec::from_iter(siblings.iter().filter_map(|row| row.subject))).await?;
        let siblings_in = |task| {
            let learners =
                siblings.iter().filter(move |row| row.combined_into == Some(task)).filter_map(|row| row.subject);
            learners.filter(|learner| shown.contains(learner)).filter_map(|learner| people.get(&learner).cloned())
        };
        let reached = |task: Task| {
            whose.get(&task.id).filter(|learner| shown.contains(learner) && task.combined_into.is_none())?;
            let (reach, read_at) = (task.reach(), task.deliveries.iter().find_map(|delivery| delivery.read_at));
            let subject = task
                .subject
                .filter(|id| Some(id) != task.recipient.as_ref())
                .map(|id| Person { id, name: task.subject_name });
            let (person, is_unopened) =
                (Person { id: task.recipient?, name: task.recipient_name }, unopened.contains(&task.id));
            let subjects = subject.into_iter().chain(siblings_in(task.id)).collect();
            Some(Reached { person, subjects, reach, is_unopened, read_at })
        };
        Ok(Page { items: items.into_iter().filter_map(reached).collect(), next })
    }
}
