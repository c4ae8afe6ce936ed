//! Notifies learners who were already reminded that a deadline has moved or been cancelled.

use domain::Time;
use store::Transaction;
use store::deadlines::{DeadlineRow, NoticeKind};

use super::audience::times;
use super::own_events::{Addressees, add_own_events, own_request, tie_to};
use crate::catalogue::Catalogue;
use crate::delivery::PinnedEvent;
use crate::delivery::calendar::deadline_name;
use crate::intake::events::check::pin_deadline_event;
use crate::{Engine, RefusalContext, Result};

impl Engine {
    pub(super) async fn notify_reminded(
        &self,
        tx: &mut Transaction,
        deadline: &DeadlineRow,
        notice_kind: NoticeKind,
        now: Time,
    ) -> Result<()> {
        let addressees = Addressees::AudienceSpec(deadline.audience_spec.0.clone(), deadline.id, notice_kind);
        let notice = self.notice_of(deadline, notice_kind, deadline.at)?.map(|event| (event, addressees));
        add_own_events(&self.vault, &self.catalogue(), tx, Vec::from_iter(notice), now).await.map(drop)
    }

    /// Returns `None` if the notice's template is disabled, or needs a variable that the deadline does not have.
    pub(super) fn notice_of(
        &self,
        deadline: &DeadlineRow,
        notice_kind: NoticeKind,
        at: Time,
    ) -> Result<Option<PinnedEvent>> {
        let (template, occasion, previous_at) = match notice_kind {
            NoticeKind::Moved { from } => (render::DEADLINE_MOVED, "moved", from),
            NoticeKind::Cancelled | NoticeKind::Reminder => (render::DEADLINE_CANCELLED, "cancelled", None),
        };
        let catalogue = self.catalogue();
        if !catalogue.templates.contains_key(template) {
            return Ok(None);
        }
        let mut request = own_request(&self.vault, deadline, occasion.to_owned(), at)?;
        add_name(&catalogue, deadline, &mut request.variables);
        request.variables.remove("previous_at");
        request.variables.extend(times(at, previous_at));
        let event =
            pin_deadline_event(&self.vault, &self.catalogue(), &self.clock, deadline.caller, request, Some(template));
        let mut event =
            event.inspect_err(|problem| self.note_refusal(RefusalContext::of_deadline(deadline), problem)).ok();
        event.iter_mut().for_each(|event| tie_to(event, deadline, at));
        Ok(event)
    }
}

/// The notices' templates know the deadline only by the variable `name`.
pub(super) fn add_name(catalogue: &Catalogue, deadline: &DeadlineRow, variables: &mut domain::Object) {
    let name = deadline_name(catalogue, &deadline.scenario, &deadline.biz_id, variables);
    variables.entry("name").or_insert(name.into());
}
