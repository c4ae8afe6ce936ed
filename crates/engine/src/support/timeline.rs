//! Everything that happened to one learner, in order.

use std::cmp::Reverse;
use std::collections::HashMap;

use domain::view::support::{BusinessObject, TimelineEntry, TimelineMessage};
use domain::wire::Page;
use domain::wire::history::{Task, TaskFilter};
use domain::{EventId, Permission, Phrase, PlatformId, TaskId, Time};

use super::explanations::message_name;
use super::explanations::sentences::sentence;
use super::history::find_tasks;
use crate::catalogue::Catalogue;
use crate::people::{Wording, describe_changes, find_recipient};
use crate::{Caller, Engine, Result};

const TASKS_ON_A_PAGE: u32 = 20;
/// The limit for each kind of entry other than tasks, within one page's time span.
const MOST_ENTRIES: u32 = 200;

impl Engine {
    /// Newest first. A page has a fixed number of tasks, plus the other entries from the same time span.
    #[crate::boxed]
    pub async fn timeline(
        &self,
        caller: &Caller,
        id: &PlatformId,
        cursor: Option<TaskId>,
    ) -> Result<Page<TimelineEntry>> {
        self.require(caller, Permission::ReadHistory)?;
        let db = &mut self.store.snapshot().await?;
        let Some(recipient) = find_recipient(&self.vault, db, id).await? else {
            return Ok(Page { items: Vec::new(), next: None });
        };
        let wording = Wording::new(&self.catalogue(), self.now(), caller, Some(&recipient));
        let filter =
            TaskFilter { recipient: Some(id.clone()), cursor, limit: Some(TASKS_ON_A_PAGE), ..Default::default() };
        let Page { items: tasks, next } =
            find_tasks(&self.vault, &self.catalogue(), &self.clock, db, filter.into(), caller.language()).await?;
        let from = tasks.last().filter(|_| next.is_some()).map(|task| task.created_at).unwrap_or_default();
        let to = store::events::find(db, cursor.map(TaskId::event).as_slice()).await?.pop();
        let span = (from, to.map_or(Time::NEVER, |event| event.created_at));

        let reads = store::inbox::reads(db, recipient.id, span, MOST_ENTRIES).await?;
        let read_events: Vec<EventId> = reads.iter().map(|(task, _)| task.event()).collect();
        let events = store::events::find(db, &read_events).await?.into_iter();
        let names: HashMap<EventId, _> =
            events.map(|event| (event.id, message_name(&self.catalogue(), &event.scenario, &event.template))).collect();
        let read = |(task, at): (TaskId, Time)| {
            let title = Phrase::new("timeline-read").with("name", &names[&task.event()]);
            TimelineEntry { at, title: wording.say(&title), message: None }
        };
        let mut items: Vec<TimelineEntry> = reads.into_iter().map(read).collect();
        items.extend(tasks.iter().map(|task| message_entry(&self.catalogue(), task, &wording)));
        let memberships = store::groups::memberships_of(db, recipient.id).await?;
        let changes = describe_changes(&self.vault, db, &recipient, &memberships, span, MOST_ENTRIES, &wording).await?;
        items.extend(changes.into_iter().map(|note| TimelineEntry { at: note.at, title: note.text, message: None }));
        items.sort_by_key(|entry| Reverse(entry.at));
        Ok(Page { items, next })
    }
}

fn message_entry(catalogue: &Catalogue, task: &Task, wording: &Wording) -> TimelineEntry {
    let sentences: Vec<Phrase> = task.deliveries.iter().map(|delivery| sentence(task, delivery, wording)).collect();
    let object = task.biz_type.clone().zip(task.biz_id.clone());
    let message = TimelineMessage {
        task: task.id,
        object: object.map(|(biz_type, biz_id)| BusinessObject { biz_type, biz_id }),
        reach: task.reach(),
        summary: wording.paragraph(&sentences),
    };
    TimelineEntry {
        at: task.created_at,
        title: message_name(catalogue, &task.scenario, &task.template),
        message: Some(message),
    }
}
