//! Cancelling by event or by business object.
//!
//! One short commit stops an event from being expanded or claimed. Its tasks are then cancelled one chunk at a time
//! (the sweep), so that a large cancellation blocks no other work. An interrupted call can safely be repeated.

pub(super) mod sweep;

use std::collections::BTreeSet;

use domain::history::TaskStatus;
use domain::pause::PauseSubject;
use domain::wire::event::{Cancellation, Cancelled, EventCancellation};
use domain::{AuditAction, EventId, Loose, Permission, Phrase, PlatformId, TaskId};
use store::recipients::RecipientRowId;

use self::sweep::Sweep;
use crate::{Caller, Engine, Result, audit};

const EVENTS_AT_ONCE: u32 = 512;

impl Engine {
    #[crate::boxed]
    pub async fn cancel_event(
        &self,
        caller: &Caller,
        id: EventId,
        request: Loose<EventCancellation>,
    ) -> Result<Cancelled> {
        let actor = self.require_for_event(caller, Permission::CancelEvents, id).await?;
        let mut sweep = Sweep::new(self, request.checked()?.withdraw);
        let events = [vec![id], store::events::following(&mut self.store.reader(), &[id]).await?].concat();
        self.stop_events(&events, &mut sweep).await?;
        let subject = PauseSubject::Event(id);
        transact!(self, |tx| {
            if self.catalogue().pauses.contains_key(&subject) {
                store::settings::revise(tx).await?;
                store::pauses::lift(tx, std::slice::from_ref(&subject)).await?;
            }
            audit(tx, self.now(), actor, AuditAction::Cancelled, &subject).await
        })?;
        sweep.events(&events).await?;
        sweep.finish().await
    }

    #[crate::boxed]
    pub async fn cancel(&self, caller: &Caller, request: Loose<Cancellation>) -> Result<Cancelled> {
        self.require(caller, Permission::CancelEvents)?;
        let Loose { value: request, mut faults } = request;
        if let Some(code) = request.scenario.as_ref().filter(|code| !self.catalogue().scenarios.contains_key(*code)) {
            faults.add("/scenario", Phrase::new("fault-no-scenario").with("code", code));
        }
        faults.into_result()?;
        let mut sweep = Sweep::new(self, request.withdraw);
        match &request.recipients {
            Some(recipients) => self.cancel_for(&request, recipients, &mut sweep).await?,
            None => self.cancel_for_everybody(&request, &mut sweep).await?,
        }
        sweep.finish().await
    }

    async fn cancel_for_everybody(&self, request: &Cancellation, sweep: &mut Sweep<'_>) -> Result<()> {
        let (object, scenario) = ((&request.biz_type, &request.biz_id), request.scenario.as_ref());
        let mut events = Vec::new();
        // Stop all the events before sweeping any of them.
        loop {
            let (db, after) = (&mut self.store.reader(), events.last().copied().unwrap_or_default());
            let more = store::cancellations::events_about(db, object, scenario, after, EVENTS_AT_ONCE).await?;
            if !more.is_empty() {
                self.stop_events(&more, sweep).await?;
            }
            events.extend(&more);
            if more.len() < EVENTS_AT_ONCE as usize {
                return sweep.events(&events).await;
            }
        }
    }

    /// Finished events are marked cancelled only when `withdraw` is set.
    async fn stop_events(&self, events: &[EventId], sweep: &mut Sweep<'_>) -> Result<()> {
        sweep.cancelled_before += transact!(self, |tx| {
            // Locks the expansion before the event, in the same order as the expander.
            let mut stopped = store::expansions::finish(tx, events).await?;
            store::questions::unschedule(tx, events).await?;
            stopped.extend(store::cancellations::unfinished(tx, events).await?);
            store::cancellations::mark_events(tx, if sweep.withdraws { events } else { &stopped }).await?;
            Ok(store::cancellations::count_cancelled_tasks(tx, events).await?)
        })?;
        Ok(())
    }

    async fn cancel_for(&self, request: &Cancellation, ids: &[PlatformId], sweep: &mut Sweep<'_>) -> Result<()> {
        let object = (&request.biz_type, &request.biz_id);
        let in_scope = |scenario: &_| request.scenario.as_ref().is_none_or(|wanted| wanted == scenario);
        let recipients: BTreeSet<RecipientRowId> = self.row_ids(ids, false).await?;
        transact!(self, |tx| {
            for mut expansion in store::expansions::lock_of_business_object(tx, object).await? {
                if store::events::find(tx, &[expansion.event]).await?.iter().any(|event| in_scope(&event.scenario)) {
                    expansion.passed_over.0.extend(recipients.range(expansion.last_recipient..));
                    store::expansions::pass_over(tx, &expansion).await?;
                }
            }
            Ok(())
        })?;
        let db = &mut self.store.reader();
        let about = store::cancellations::tasks_about(db, object, &Vec::from_iter(recipients)).await?;
        let tasks: Vec<TaskId> =
            about.iter().filter(|(_, scenario)| in_scope(scenario)).map(|(task, _)| *task).collect();
        let tasks = transact!(self, |tx| {
            let tasks = crate::delivery::spare_siblings(tx, &tasks).await?;
            store::subjects::uncombine(tx, if sweep.withdraws { &tasks } else { &[] }).await?;
            Ok(tasks)
        })?;
        let rows = store::tasks::find(db, &tasks).await?;
        sweep.cancelled_before += rows.iter().filter(|row| row.status == TaskStatus::Cancelled).count() as u64;
        sweep.tasks(&tasks).await
    }
}
