//! Who got an announcement.

use std::collections::HashMap;

use domain::view::announcement::{Person, Reached};
use domain::wire::Page;
use domain::wire::history::{Task, TaskFilter};
use domain::{AnnouncementId, Permission, TaskId};

use super::find_tasks;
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
        let rows = store::tasks::find(db, &Vec::from_iter(items.iter().map(|task| task.id))).await?;
        let whose: HashMap<_, _> = rows.iter().filter_map(|row| Some((row.id, row.recipient?))).collect();
        let shown = self.among_granted(&grant, whose.values().copied().collect()).await?;
        let reached = |task: Task| {
            whose.get(&task.id).filter(|recipient| shown.contains(recipient))?;
            let (reach, read_at) = (task.reach(), task.deliveries.iter().find_map(|delivery| delivery.read_at));
            Some(Reached { person: Person { id: task.recipient?, name: task.recipient_name }, reach, read_at })
        };
        Ok(Page { items: items.into_iter().filter_map(reached).collect(), next })
    }
}
