//! Makes a superseded version live again, also for messages that are still queued.

use domain::template::VersionStatus;
use domain::view::template::Waiting;
use domain::wire::template::{Restoration, Version};
use domain::{AuditAction, Code, EventId, Loose, Permission};
use render::Template;
use store::Reader;

use super::review::make_live;
use super::{lock_version, own_version, subject};
use crate::catalogue::Catalogue;
use crate::delivery::{PinnedEvent, load_readable_events};
use crate::{Caller, Engine, Result, Vault, audit};

const EVENTS_AT_ONCE: usize = 512;

impl Engine {
    /// The version was approved before, so it needs no new approval.
    #[crate::boxed]
    pub async fn roll_back(
        &self,
        caller: &Caller,
        code: &Code,
        number: u32,
        request: Loose<Restoration>,
    ) -> Result<Version> {
        let (actor, now) = (self.require(caller, Permission::SwitchVersions)?, self.now());
        let Restoration { keep_waiting_wording } = request.checked()?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            let row = lock_version(tx, code, number, VersionStatus::Superseded).await?;
            if !keep_waiting_wording {
                let (events, _) = find_waiting(&self.vault, &self.catalogue(), tx, code, number).await?;
                store::events::restore_version(tx, &events, number, now).await?;
            }
            make_live(tx, row, now).await?;
            audit(tx, now, actor, AuditAction::VersionRestored, subject(code, number)).await
        })?;
        self.version(caller, code, number).await
    }

    #[crate::boxed]
    pub async fn waiting_for_roll_back(&self, caller: &Caller, code: &Code, number: u32) -> Result<Waiting> {
        self.require(caller, Permission::ReadContent)?;
        let db = &mut self.store.snapshot().await?;
        own_version(db, code, number).await?;
        Ok(find_waiting(&self.vault, &self.catalogue(), db, code, number).await?.1)
    }
}

/// Returns the unfinished events that can switch to `restored` from the live version or any version after `restored`.
async fn find_waiting(
    vault: &Vault,
    catalogue: &Catalogue,
    db: &mut Reader,
    code: &Code,
    restored: u32,
) -> Result<(Vec<EventId>, Waiting)> {
    let versions = store::templates::versions(db, code).await?.into_iter();
    let replaced = versions.filter(|row| row.status == VersionStatus::Live || row.version > restored);
    let unfinished = store::events::unfinished_in(db, code, &Vec::from_iter(replaced.map(|row| row.version))).await?;
    let template = catalogue.pinned().template(db, catalogue.id(), code, restored).await?;
    // Organisations that inherit the template have waiting messages too.
    db.span_organisations();
    let (mut fitting, mut waiting) = (Vec::new(), Waiting::default());
    for chunk in unfinished.chunks(EVENTS_AT_ONCE) {
        let events = load_readable_events(vault, catalogue, db, chunk.iter().map(|(id, _)| *id).collect()).await?;
        let fits = |(id, _): &&(EventId, u64)| events.get(id).is_some_and(|event| can_switch_to(&template, event));
        let (ids, messages): (Vec<EventId>, Vec<u64>) = chunk.iter().filter(fits).copied().unzip();
        waiting.messages += messages.iter().sum::<u64>();
        let parts = store::expansions::of_events(db, &ids).await?;
        waiting.broadcasts += std::collections::BTreeSet::from_iter(parts.iter().map(|part| part.event)).len() as u64;
        waiting.unfit_events += (chunk.len() - ids.len()) as u64;
        fitting.extend(ids);
    }
    Ok((fitting, waiting))
}

/// Whether the event has every variable that `template` needs, and its secret variables stay secret.
fn can_switch_to(template: &Template, event: &PinnedEvent) -> bool {
    let (variables, faults) = template.variables(&event.given);
    // Required variables that the event itself lacks were given for each recipient.
    let personal = event.template.missing(&event.variables, None);
    let own = &event.template.source().variables;
    let stays_secret = template
        .source()
        .variables
        .iter()
        .all(|new| new.secret || !own.iter().any(|old| old.secret && old.name == new.name));
    faults.is_empty() && stays_secret && template.missing(&variables, None).iter().all(|name| personal.contains(name))
}
