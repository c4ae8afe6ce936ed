//! An audience may grow while a scheduled announcement waits, so it is counted again at send time.

use std::collections::BTreeSet;

use domain::alert::Cause;
use domain::{AnnouncementId, Phrase};
use store::announcements::AnnouncementRow;
use store::expansions::AudienceSpec;
use store::{Json, Transaction};

use super::{approval_above, as_author, find, request_of};
use crate::delivery::{Chunks, PinnedEvent, preview_guardians};
use crate::{Clock, Engine, Incident, Result, Vault, count_incidents};

impl Engine {
    /// Updates the forecast, so that the approver sees current numbers.
    #[crate::boxed]
    pub(crate) async fn refresh_forecast(&self, id: AnnouncementId) -> Result<()> {
        let row = find(&mut self.store.reader(), id).await?;
        let submission = self.check_announcement(&as_author(&row), &request_of(&self.vault, &row)?).await?;
        let row =
            AnnouncementRow { forecast: Json(self.forecast(&submission).await?), decided_by: None, event: None, ..row };
        transact!(self, |tx| Ok(store::announcements::decide(tx, &row).await.map(drop)?))
    }
}

/// If the event is an unapproved announcement that is now above the threshold, cancels it and requests approval.
#[crate::boxed]
pub(crate) async fn hold_for_approval(
    vault: &Vault,
    clock: &Clock,
    tx: &mut Transaction,
    pinned: &PinnedEvent,
    audience_spec: &AudienceSpec,
) -> Result<Option<AnnouncementId>> {
    let event = pinned.row.id;
    let Some(id) = store::announcements::unapproved(tx, event).await? else { return Ok(None) };
    let (most, nobody) = (approval_above(tx).await? as usize, BTreeSet::new());
    let (mut chunks, mut people) = (Chunks::new(audience_spec, &nobody), BTreeSet::new());
    while people.len() <= most
        && let Some(targets) = chunks.next(vault, tx).await?
    {
        let targets = preview_guardians(vault, tx, pinned, targets).await?;
        people.extend(
            targets.iter().filter(|one| one.barred.is_none()).filter_map(|one| Some(one.recipient.as_ref()?.id)),
        );
    }
    if people.len() <= most {
        return Ok(None);
    }
    store::cancellations::mark_events(tx, &[event]).await?;
    store::expansions::finish(tx, &[event]).await?;
    store::announcements::reopen(tx, id, audience_spec.groups.last().copied().unwrap_or_default()).await?;
    store::approval_notices::add(tx, pinned.row.caller, clock.now()).await?;
    let detail = Phrase::new("alert-announcement-held-detail").count("most", most);
    let held = Incident { organisation: tx.organisation(), cause: Cause::AnnouncementHeld { id }, detail };
    count_incidents(vault, tx, &[held], clock.now()).await?;
    Ok(Some(id))
}
