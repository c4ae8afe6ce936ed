//! Events are validated on arrival and committed in groups. The caller gets its response only after the commit.

pub(super) mod accept;
pub(super) mod check;
mod dry_run;
mod forecast;
mod idempotency;
pub(super) mod intake;
pub(super) mod refusals;
pub(super) mod refused_messages;

use std::collections::BTreeMap;

use domain::history::{EventStatus, TaskStatus};
use domain::scenario::Priority;
use domain::wire::event::{Accepted, Event, EventAnswer, EventBatch, EventRequest, TaskCounts};
use domain::{Actor, Code, EventId, Loose, Permission, Phrase, Problem};
use store::off_thread;

use self::check::check_event;
use self::dry_run::ResponseSize;
use self::idempotency::original_response;
use self::intake::Capacity;
use crate::catalogue::Catalogue;
use crate::delivery::resolve_audience;
use crate::{Caller, Engine, RefusalContext, Result};

/// Validating more named recipients than this would block an async thread for milliseconds.
const CHECKED_INLINE: usize = 50;

impl Engine {
    #[crate::boxed]
    pub async fn post_event(&self, caller: &Caller, request: Loose<EventRequest>) -> Result<EventAnswer> {
        self.post(
            self.require(caller, Permission::PostEvents)?,
            request,
            self.intake.capacity(),
            &ResponseSize::default(),
        )
        .await
    }

    /// Whether an event gets in although [`Engine::count_request`] refused its request.
    pub fn admit_if_urgent(&self, caller: &Caller, scenario: &Code) -> bool {
        priority_of(&self.catalogue(), scenario) == Priority::Urgent
            && self.require(caller, Permission::PostEvents).is_ok()
            && self.count_urgent_event(caller).is_ok()
    }

    /// Each event succeeds or fails independently. The results are in the order of the request.
    #[crate::boxed]
    pub async fn post_events(&self, caller: &Caller, batch: Loose<EventBatch>) -> Result<Vec<Result<EventAnswer>>> {
        let actor = self.require(caller, Permission::PostEvents)?;
        // Capacity is read once, so that a batch's first events cannot cause its last events to be rejected.
        let (requests, capacity) = (Vec::from_iter(batch.checked()?.into_events()), self.intake.capacity());
        if !requests.is_empty()
            && !requests.iter().any(|request| has_capacity(&self.catalogue(), &request.value, capacity))
        {
            return Err(Problem::overloaded());
        }
        let size = ResponseSize::default();
        let posts: Vec<_> = requests.into_iter().map(|request| self.post(actor, request, capacity, &size)).collect();
        Ok(futures::future::join_all(posts).await)
    }

    async fn post(
        &self,
        actor: Actor,
        request: Loose<EventRequest>,
        capacity: Capacity,
        size: &ResponseSize,
    ) -> Result<EventAnswer> {
        let EventRequest { scenario, biz_type, biz_id, recipients, groups, everyone, dry_run, .. } = &request.value;
        let object = biz_type.as_ref().zip(biz_id.as_ref());
        let about = (!dry_run).then(|| RefusalContext::new(scenario, object, recipients, groups, *everyone));
        let answer = match has_capacity(&self.catalogue(), &request.value, capacity) {
            true => self.check_and_submit(actor, request, size).await,
            false => Err(Problem::overloaded()),
        };
        match (&answer, about) {
            (Ok(EventAnswer::Accepted(accepted)), _) => tracing::debug!(event = %accepted.id, "an event was accepted"),
            (Err(problem), Some(about)) => self.note_refusal(about, problem),
            _ => {}
        }
        answer
    }

    async fn check_and_submit(
        &self,
        actor: Actor,
        mut request: Loose<EventRequest>,
        size: &ResponseSize,
    ) -> Result<EventAnswer> {
        let dry_run = request.value.dry_run;
        let key = idempotency::Key::of(&self.vault, actor, &request).filter(|_| !dry_run);
        self.check_attachments(&mut request).await?;
        let audience_spec =
            resolve_audience(&self.store, &request.value.groups, request.value.everyone, &mut request.faults).await?;
        let checked = if request.value.recipients.len() <= CHECKED_INLINE {
            check_event(&self.vault, &self.catalogue(), &self.clock, actor, request, audience_spec, key.as_ref())
        } else {
            let (engine, key) = (self.clone(), key.clone());
            off_thread(move || {
                check_event(
                    &engine.vault,
                    &engine.catalogue(),
                    &engine.clock,
                    actor,
                    request,
                    audience_spec,
                    key.as_ref(),
                )
            })
            .await
        };
        let id = match (checked, key) {
            (Ok(submission), _) if dry_run => {
                return self.dry_run(&submission, size).await.map(|(run, _)| EventAnswer::DryRun(run));
            }
            (Ok(submission), _) => self.submit(submission).await?,
            // A repeated request gets the original response, even if the template has changed since.
            (Err(refusal), Some(key)) => original_response(&self.store, &self.clock, &key).await?.ok_or(refusal)?,
            (Err(refusal), None) => return Err(refusal),
        };
        Ok(EventAnswer::Accepted(Accepted { id }))
    }

    #[crate::boxed]
    pub async fn event(&self, caller: &Caller, id: EventId) -> Result<Event> {
        self.require(caller, Permission::ReadEvents)?;
        self.describe_event(id).await
    }

    /// Checks the permission for an operation on one event. A teacher has it for their own announcements.
    pub(crate) async fn require_for_event(
        &self,
        caller: &Caller,
        permission: Permission,
        id: EventId,
    ) -> Result<Actor> {
        let grant = self.require_or_teach(caller, permission)?;
        let event = store::events::find(&mut self.store.reader(), &[id]).await?.pop();
        let event = event.filter(|event| grant.groups.is_none() || event.caller == grant.actor);
        event.map(|_| grant.actor).ok_or_else(|| no_event(id))
    }

    #[crate::boxed]
    pub(super) async fn describe_event(&self, id: EventId) -> Result<Event> {
        let db = &mut self.store.snapshot().await?;
        let row = store::events::find(db, &[id]).await?.pop();
        let row = row.ok_or_else(|| no_event(id))?;

        let total = u64::from(row.reached - row.duplicates);
        let mut by_status: BTreeMap<TaskStatus, u64> = TaskStatus::ALL.iter().map(|status| (*status, 0)).collect();
        by_status.extend(store::tasks::count_unsucceeded(db, id).await?);
        by_status.insert(TaskStatus::Succeeded, total - by_status.values().sum::<u64>());
        let (unfinished, sending) = (by_status[&TaskStatus::Pending], store::queue::count_sending(db, id).await?);
        by_status.extend([(TaskStatus::Pending, unfinished - sending), (TaskStatus::Sending, sending)]);
        let in_progress = unfinished > 0 || store::expansions::is_unfinished(db, id).await?;
        Ok(Event {
            id,
            scenario: row.scenario,
            status: match (row.cancelled, in_progress) {
                (true, _) => EventStatus::Cancelled,
                (false, true) => EventStatus::InProgress,
                (false, false) => EventStatus::Done,
            },
            created_at: row.created_at,
            send_at: row.send_at,
            expires_at: row.expires_at,
            occurred_at: row.occurred_at,
            duplicates: row.duplicates.into(),
            tasks: TaskCounts { total, by_status },
        })
    }
}

fn priority_of(catalogue: &Catalogue, scenario: &Code) -> Priority {
    catalogue.scenarios.get(scenario).map_or(Priority::Normal, |scenario| scenario.value.priority)
}

fn has_capacity(catalogue: &Catalogue, request: &EventRequest, capacity: Capacity) -> bool {
    capacity.is_for(priority_of(catalogue, &request.scenario))
}

pub(crate) fn no_event(id: EventId) -> Problem {
    Problem::not_found(Phrase::new("problem-no-event").with("id", id))
}
