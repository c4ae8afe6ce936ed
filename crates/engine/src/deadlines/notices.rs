//! Tells those who were already reminded that the time has changed.

use domain::Time;
use store::Transaction;
use store::deadlines::{DeadlineRow, Tidings};

use super::audience::times;
use super::own_events::Whom;
use crate::events::{About, PinnedEvent};
use crate::{Engine, Result};

impl Engine {
    pub(super) async fn tell_the_reminded(
        &self,
        tx: &mut Transaction,
        deadline: &DeadlineRow,
        tidings: Tidings,
        now: Time,
    ) -> Result<()> {
        let whom = Whom::Crowd(deadline.crowd.0.clone(), deadline.id, tidings);
        let notice = self.notice_of(deadline, tidings, deadline.at)?.map(|event| (event, whom));
        self.add_own_events(tx, Vec::from_iter(notice), now).await.map(drop)
    }

    /// `None` if operators have disabled its template, or have made it need what the deadline does not give.
    pub(super) fn notice_of(&self, deadline: &DeadlineRow, tidings: Tidings, at: Time) -> Result<Option<PinnedEvent>> {
        let (template, occasion, previous_at) = match tidings {
            Tidings::Moved { from } => (render::DEADLINE_MOVED, "moved", from),
            Tidings::Cancelled | Tidings::Reminder => (render::DEADLINE_CANCELLED, "cancelled", None),
        };
        let catalogue = self.catalogue();
        if !catalogue.templates.contains_key(template) {
            return Ok(None);
        }
        let mut request = self.own_request(deadline, occasion.to_owned(), at)?;
        let name = self.name_of(deadline, &request.variables);
        request.variables.entry("name").or_insert(name.into());
        request.variables.remove("previous_at");
        request.variables.extend(times(at, previous_at));
        let event = self.pin_own(deadline.caller, request, Some(template));
        let mut event = event.inspect_err(|problem| self.note_refusal(About::of_deadline(deadline), problem)).ok();
        event.iter_mut().for_each(|event| event.row.deadline_at = Some(at));
        Ok(event)
    }

    /// What learners know it by.
    pub(super) fn name_of(&self, deadline: &DeadlineRow, given: &domain::Object) -> String {
        let catalogue = self.catalogue();
        let named = catalogue.template_of(&deadline.scenario).and_then(|template| template.first_text(given));
        let of_the_scenario = || catalogue.scenarios.get(&deadline.scenario)?.value.name.as_deref();
        named.or_else(of_the_scenario).unwrap_or(&deadline.biz_id).to_owned()
    }
}
