use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use store::queue::Entry;

use domain::scenario::{ChannelStep, DeliverTo, Scenario};
use domain::{Channel, DeliveryId, EventId, Object, Problem, Time};
use render::{Template, Variables};
use store::Reader;
use store::events::EventRow;

use crate::catalogue::Catalogue;
use crate::{Purpose, Result, Vault, isolate};

/// An event with the scenario revision and the template version that it was accepted with.
pub(crate) struct PinnedEvent {
    pub row: EventRow,
    pub scenario: Arc<Scenario>,
    pub template: Arc<Template>,
    pub variables: Variables,
    /// The variables as posted. Includes those that the pinned version does not declare, since a later version may.
    pub given: Object,
}

impl PinnedEvent {
    /// A notice reports a change to a deadline. It uses the scenario's channels but its own template.
    pub fn is_notice(&self) -> bool {
        self.row.template != self.scenario.template
    }

    /// Whether a guardian of several learners may get one message for all: it names none, asks about none, and has
    /// no calendar entry.
    pub fn may_combine(&self) -> bool {
        self.row.deliver_to != DeliverTo::Learner
            && self.row.calendar.is_none()
            && self.row.question.as_ref().is_none_or(|question| question.0.choices.is_empty())
            && !self
                .steps()
                .chain(&self.push_with_inbox())
                .any(|step| self.template.reads_built_in(step.channel, "learner"))
    }

    pub fn entry(&self, id: DeliveryId, due_at: Time) -> Entry {
        Entry { organisation: self.row.organisation, id, rank: self.scenario.priority.rank(), due_at }
    }

    /// The scenario's channels that the event allows, in order.
    pub fn steps(&self) -> impl Iterator<Item = &ChannelStep> + Clone {
        let allowed = self.row.channels.as_ref();
        self.scenario
            .channels
            .iter()
            .filter(move |step| allowed.is_none_or(|allowed| allowed.0.contains(&step.channel)))
    }

    /// The push that follows the inbox item, unless the event's `channels` leave it out.
    pub fn push_with_inbox(&self) -> Option<ChannelStep> {
        let is_allowed = |channel| self.row.channels.as_ref().is_none_or(|allowed| allowed.0.contains(&channel));
        self.scenario.push_with_inbox().filter(|_| is_allowed(Channel::InApp) && is_allowed(Channel::Push))
    }

    pub fn step(&self, channel: Channel) -> Option<ChannelStep> {
        self.scenario.step(channel).cloned().or_else(|| self.push_with_inbox().filter(|step| step.channel == channel))
    }
}

#[crate::boxed]
pub(crate) async fn load_events(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    ids: BTreeSet<EventId>,
) -> Result<HashMap<EventId, Arc<PinnedEvent>>> {
    let mut events = HashMap::new();
    for row in store::events::find(db, &Vec::from_iter(ids)).await? {
        // The organisation was made after the catalogue was read, so the caller must try again.
        catalogue.get(row.organisation).ok_or_else(Problem::overloaded)?;
        let scenario = catalogue.pinned().scenario(db, &row).await?;
        let template =
            catalogue.pinned().template(db, row.template_owner, &row.template, row.current_version()).await?;
        let given = vault.unseal_optional(Purpose::Variables, &row.sealed_variables)?.unwrap_or_default();
        let template = if row.is_letter { super::letter::template(&given)?.unwrap_or(template) } else { template };
        let (variables, _) = template.variables(&given);
        events.insert(row.id, Arc::new(PinnedEvent { row, scenario, template, variables, given }));
    }
    Ok(events)
}

/// Returns a copy of the event that uses another version of its template.
pub(crate) async fn in_version(
    catalogue: &Catalogue,
    db: &mut Reader,
    event: &PinnedEvent,
    version: u32,
) -> Result<PinnedEvent> {
    let template = catalogue.pinned().template(db, event.row.template_owner, &event.row.template, version).await?;
    let template = if event.row.is_letter { event.template.clone() } else { template };
    let (variables, _) = template.variables(&event.given);
    let row = EventRow { restored_version: Some(version), ..event.row.clone() };
    Ok(PinnedEvent { row, scenario: event.scenario.clone(), template, variables, given: event.given.clone() })
}

/// Skips events that cannot be read.
pub(crate) async fn load_readable_events(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    ids: BTreeSet<EventId>,
) -> Result<HashMap<EventId, Arc<PinnedEvent>>> {
    let ids = Vec::from_iter(ids);
    let (events, _) = isolate!(ids, |ids| load_events(vault, catalogue, db, ids.iter().copied().collect()).await)?;
    Ok(events.into_iter().flatten().collect())
}
